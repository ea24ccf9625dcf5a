# What is usual for each signal, learned from the window.

cdef struct Fit:
    # Made every few records, at fixed positions, and kept between calls. `Limits` and `Blips` follow.
    int64_t position
    double interval
    Limits whole[WHOLE_SIGNALS]


def fit_bytes(Py_ssize_t width):
    return sizeof(Fit) + width * (SIGNALS * sizeof(Limits) + sizeof(Blips))


cdef class Baseline(Counters):
    cdef Fit* fit
    cdef Limits* limits
    cdef Blips* blips

    cdef int keep_fit_in(self, fit) except -1:
        assert len(fit) == fit_bytes(self.width)
        self.fit = <Fit*>address(fit)
        self.limits = <Limits*>(self.fit + 1)
        self.blips = <Blips*>(self.limits + self.width * SIGNALS)
        return 0

    cdef void refit(self, Py_ssize_t at, int64_t first) noexcept nogil:
        cdef int64_t position = first + at, seen = min(position, self.size)
        position -= position % (4 if seen < 128 else 16 if seen < 1024 else QUIET)
        cdef Py_ssize_t stop = position - first, start = max(0, stop - self.size), field, signal, count, row
        cdef double* known = self.scratch + self.stride
        cdef double scale
        if self.fit.position != position:
            self.fit.position, count = position, min(stop - start - 1, 15)
            for row in range(count):
                known[row] = fabs(self.row(stop - row - 1).time - self.row(stop - row - 2).time)
            self.interval = self.fit.interval = largest(known, count, count // 2 + 1) if count > 0 else 0
            for signal in range(WHOLE_SIGNALS):
                count = 0
                for row in range(start, stop):
                    known[count] = self.row(row).signals[signal]
                    count += isfinite(known[count]) != 0
                scale = 0.15 if signal == TOGETHER else 0  # in spreads
                fit_limits(&self.fit.whole[signal], known, count, False, scale, self.scratch)
            for field in range(self.width):
                self._refit_field(field, start, stop)
        self.interval = self.fit.interval

    cdef void _refit_field(self, Py_ssize_t field, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        cdef Limits* limits = self.limits + field * SIGNALS
        cdef Blips* blips = self.blips + field
        cdef double* known = self.scratch + self.stride
        cdef double value, scale = 0
        cdef Py_ssize_t signal, count, row
        blips[0] = Blips(0, 1)
        for signal in range(VALUE, -1, -1):
            count = 0
            for row in range(start, stop):
                value = known[count] = self.signal(row, field, signal)
                count += isfinite(value) != 0
            fit_limits(
                limits + signal, known, count, signal in (VALUE, LEVEL, ROUGHNESS),
                _min_reach(signal, count, scale, blips.size), self.scratch,
            )
            if signal == VALUE and limits[VALUE].records_per_peak:
                # A deviation that is tiny beside the range of the values is only rounding.
                scale = max(limits[VALUE].reach[0], limits[VALUE].reach[1], 1e-6 * fabs(limits[VALUE].centre))
                if not limits[VALUE].spread:
                    blips[0] = fit_blips(
                        known, count, limits[VALUE].centre, self.one_event(stop - 1, field), self.scratch
                    )
