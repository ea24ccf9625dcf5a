# Running totals, which are watched by their rate.

cdef enum:
    COUNTER_TRIAL = 12


cdef class Counters(Window):
    cdef inline double sent(self, Py_ssize_t at, Py_ssize_t field) noexcept nogil:
        return (<double*>self.field(at, self.width))[field]

    cdef void take_rate(self, Py_ssize_t at, Py_ssize_t field, int64_t position) noexcept nogil:
        # A key's first records tell whether the field is a counter. One reset among them is allowed.
        cdef Field* measured = self.field(at, field)
        cdef Py_ssize_t row, falls = 0
        measured.value = NAN
        if position < COUNTER_TRIAL:
            return
        measured.kind = self.field(at - 1, field).kind
        if position == COUNTER_TRIAL:
            for row in range(at - COUNTER_TRIAL + 1, at + 1):
                falls += (self.sent(row, field) - self.sent(row - 1, field)) * self._seconds(row - 1, row) < 0
            measured.kind = COUNTER if falls < 2 else NO_COUNTER
        measured.value = self._rate(at, field) if measured.kind == COUNTER else self.sent(at, field)

    cdef double _rate(self, Py_ssize_t at, Py_ssize_t field) noexcept nogil:
        # Since the record before it in time. It is unknown after a reset, or a gap that may hide one.
        cdef double seconds = INFINITY, before = NAN, rate
        cdef Py_ssize_t row
        for row in range(max(0, at - min(self.size, <Py_ssize_t>QUIET)), at):
            if 0 < self._seconds(row, at) <= seconds and not isnan(self.sent(row, field)):
                seconds, before = self._seconds(row, at), self.sent(row, field)
        rate = (self.sent(at, field) - before) / seconds
        return rate if 0 <= rate < INFINITY and seconds <= GAP_INTERVALS * self._usual_seconds() else NAN

    cdef inline double _seconds(self, Py_ssize_t earlier, Py_ssize_t later) noexcept nogil:
        # Without times, each record counts as a second.
        return (self.row(later).time - self.row(earlier).time) / 1e6 if self.timed else later - earlier

    cdef inline double _usual_seconds(self) noexcept nogil:
        return self.interval / 1e6 if self.timed else 1

    cdef double one_event(self, Py_ssize_t at, Py_ssize_t field) noexcept nogil:
        return 1 / self._usual_seconds() if self.field(at, field).kind == COUNTER and self.interval else 1
