# A key's rows, the columns that are scanned, and the signals that are measured from them.

cdef enum:
    MEAN_SPAN = 12
    LEVEL_SPAN = 16
    ROUGHNESS_SPAN = 32
    PATTERN_STEPS = 6  # each the mean of four values
    PATTERN_SPAN = 24
    PATTERN_REACH = 1024
    GAP_INTERVALS = 10
    NOISE_REACH = 1024
    # An episode ends after this many records with no outlier. No signal spans more, and no limits are older.
    QUIET = 32

cdef int64_t MINUTE = 60_000_000, ONE_DAY = 1440 * MINUTE, ONE_WEEK = 7 * ONE_DAY


cdef class Window:
    cdef char* rows
    cdef Py_ssize_t row_bytes, width, size, stride, day_count, week_count
    cdef bint timed, after_gap
    cdef double interval
    # By field: its values, and their means over four records.
    cdef double* values
    cdef double* smooth
    cdef double* phases
    cdef double* scratch
    # The earlier rows at this time of day, and of the week.
    cdef Py_ssize_t* same_day
    cdef Py_ssize_t* same_week
    cdef double** columns

    cdef int open(self, rows, Py_ssize_t held, Py_ssize_t capacity) except -1:
        self.rows, self.row_bytes, self.stride = <char*>address(rows), rows.itemsize, capacity + 16
        assert <size_t>self.row_bytes >= sizeof(Head) + self.width * sizeof(Field) and len(rows) >= capacity
        cdef Py_ssize_t at, numbers = (2 * self.width + 5) * self.stride + 3 * self.width + 64
        self.values = <double*>malloc(numbers * sizeof(double))
        if not self.values:
            raise MemoryError
        self.smooth = self.values + self.width * self.stride
        self.phases = self.smooth + self.width * self.stride
        self.same_day = <Py_ssize_t*>(self.phases + self.stride)
        self.same_week = self.same_day + self.stride
        self.columns = <double**>(self.same_week + self.stride)
        self.scratch = <double*>(self.columns + self.width)
        for at in range(held):
            self.enter(at, at >= held - PATTERN_REACH - PATTERN_SPAN)
        return 0

    def __dealloc__(self):
        free(self.values)

    cdef inline Head* row(self, Py_ssize_t at) noexcept nogil:
        return <Head*>(self.rows + at * self.row_bytes)

    cdef inline Field* field(self, Py_ssize_t at, Py_ssize_t field) noexcept nogil:
        return fields_of(self.row(at)) + field

    cdef inline void enter(self, Py_ssize_t at, bint smoothed) noexcept nogil:
        cdef Py_ssize_t field
        cdef double* x
        # The offset makes times before 1970 positive.
        self.phases[at] = (<uint64_t>self.row(at).time + (<uint64_t>ONE_DAY << 24)) % <uint64_t>86_400_000_000
        for field in range(self.width):
            x = self.values + field * self.stride + at
            x[0] = self.field(at, field).value
            if smoothed:
                self.smooth[field * self.stride + at] = _sum_of_four(x - 3) / 4 if at >= 3 else NAN

    cdef void place_in_time(self, Py_ssize_t at) noexcept nogil:
        cdef Head* row = self.row(at)
        cdef Py_ssize_t oldest = max(0, at - self.size), index, count = 0
        cdef double tolerance = min(1.01 * self.interval, 10.0 * MINUTE) + 1
        cdef int64_t apart
        row.run = min(self.row(at - 1).run + 1, 255) if at else 1
        self.day_count = self.week_count = 0
        self.after_gap = False
        if not (self.timed and self.interval):
            return
        if fabs(row.time - self.row(at - 1).time) > GAP_INTERVALS * self.interval:
            row.run, self.after_gap = 1, True
        if row.time - self.row(oldest).time >= 2 * ONE_DAY:
            count = in_phase(self.phases, self.phases[at], ONE_DAY, tolerance, oldest, at, self.same_day)
        for index in range(count):
            apart = llabs(row.time - self.row(self.same_day[index]).time) + ONE_DAY // 2
            if apart >= ONE_DAY:
                self.same_day[self.day_count] = self.same_day[index]
                self.day_count += 1
                if apart // ONE_DAY % 7 == 0:
                    self.same_week[self.week_count] = self.same_day[index]
                    self.week_count += 1

    cdef void measure_sudden(self, Py_ssize_t at, Py_ssize_t field) noexcept nogil:
        cdef double* x = self.values + field * self.stride
        cdef float* signals = self.field(at, field).signals
        cdef double one = 1, gap
        cdef Py_ssize_t nearest_row = nearest(&x, x + at, &one, 1, max(0, at - self.size), at, &gap)
        # After a gap, a drifting value may be one never seen, and still be normal.
        if nearest_row >= 0 and at >= 8 and not (self.after_gap or isnan(x[at - 1])):
            signals[NOVELTY] = x[at] - x[nearest_row]
        signals[JUMP] = x[at] - self.level_before(at, field)
        signals[DAY] = _least_offset(x, at, self.same_day, self.day_count, 2)
        signals[WEEK] = _least_offset(x, at, self.same_week, self.week_count, 1)

    cdef double level_before(self, Py_ssize_t at, Py_ssize_t field) noexcept nogil:
        cdef const double* x = self.values + field * self.stride
        return _median(x[at - 1], x[at - 2], x[at - 3]) if self.row(at).run >= 4 else NAN

    cdef void measure_lasting(self, Py_ssize_t at, Py_ssize_t field) noexcept nogil:
        # None looks back past a gap or a sudden outlier, or one spike would be reported for a whole span.
        cdef double* x = self.values + field * self.stride + at
        cdef float* signals = self.field(at, field).signals
        cdef Py_ssize_t run = self.row(at).run, back
        cdef double step
        if run >= MEAN_SPAN:
            for back in range(MEAN_SPAN):
                self.scratch[back] = self.field(at - back, field).signals[DAY]
                self.scratch[MEAN_SPAN + back] = self.field(at - back, field).signals[WEEK]
            signals[DAY_MEAN] = _mean(self.scratch, MEAN_SPAN)
            signals[WEEK_MEAN] = _mean(self.scratch + MEAN_SPAN, MEAN_SPAN)
        if run >= LEVEL_SPAN:
            signals[LEVEL] = _mean(x - LEVEL_SPAN + 1, LEVEL_SPAN) - x[0]
        if run >= PATTERN_SPAN:
            signals[PATTERN] = self._pattern_gap(at, field)
        if run >= ROUGHNESS_SPAN:
            step = self._mean_step(x - ROUGHNESS_SPAN + 1, ROUGHNESS_SPAN)
            signals[ROUGHNESS] = log(step + 1e-9 * fabs(x[0]) + 1e-300)

    cdef double _pattern_gap(self, Py_ssize_t at, Py_ssize_t field) noexcept nogil:
        cdef double* columns[PATTERN_STEPS]
        cdef double[PATTERN_STEPS] query, weights
        cdef Py_ssize_t step, start = max(0, at - min(self.size, <Py_ssize_t>PATTERN_REACH)) + PATTERN_SPAN
        cdef double gap
        for step in range(PATTERN_STEPS):
            columns[step] = self.smooth + field * self.stride - 4 * step
            query[step], weights[step] = columns[step][at], 1.0 / PATTERN_STEPS
        nearest(columns, query, weights, PATTERN_STEPS, start, at - LEVEL_SPAN, &gap)
        return gap

    cdef Py_ssize_t measure_together(self, Py_ssize_t at, const Limits* limits) noexcept nogil:
        # The nearest earlier row, with each field in units of its spread.
        cdef double* query = self.scratch
        cdef double* weights = self.scratch + self.width
        cdef const Limits* usual
        cdef Py_ssize_t field, used = 0, nearest_row = -1
        cdef double gap = NAN, remoteness = 0
        for field in range(self.width):
            usual = limits + field * SIGNALS + VALUE
            if usual.spread and not isnan(self.field(at, field).value):
                self.columns[used] = self.values + field * self.stride
                query[used], weights[used] = self.columns[used][at], 1 / usual.spread
                remoteness = max(remoteness, fabs(query[used] - usual.centre) / usual.spread)
                used += 1
        if used > 1 and at >= QUIET:
            nearest_row = nearest(self.columns, query, weights, used, max(0, at - self.size), at, &gap)
        # Rows thin out away from the centre, and an extreme value is for its own field to report.
        self.row(at).signals[TOGETHER] = gap / (1 + remoteness / 2)
        return nearest_row

    cdef bint is_within_wider_noise(
        self, Py_ssize_t at, Py_ssize_t field, Py_ssize_t calm, Py_ssize_t change, Py_ssize_t settled
    ) noexcept nogil:
        # Whether steps have been wider since `settled` than in [calm, change), and account for this record.
        cdef const double* x = self.values + field * self.stride
        cdef double step = self._mean_step(x + settled, at - settled)
        cdef double level = _mean(x + settled, at - settled)
        cdef double lately = self._mean_step(x + at - ROUGHNESS_SPAN, ROUGHNESS_SPAN)
        return (
            step > 1.4 * self._mean_step(x + calm, change - calm)
            and 0.5 * step < lately < 2 * step
            and fabs(x[at] - level) < 4 * step
            and fabs(_mean(x + at - LEVEL_SPAN + 1, LEVEL_SPAN) - level) < step
        )

    cdef double _mean_step(self, const double* x, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t index
        for index in range(count - 1):
            self.scratch[index] = fabs(x[index + 1] - x[index])
        return _mean(self.scratch, count - 1)

    cdef inline double signal(self, Py_ssize_t at, Py_ssize_t field, Py_ssize_t signal) noexcept nogil:
        cdef Field* measured = self.field(at, field)
        if signal == VALUE:
            return measured.value
        return measured.signals[signal] + measured.value if signal == LEVEL else measured.signals[signal]


cdef inline double _sum_of_four(const double* x) noexcept nogil:
    return x[0] + x[1] + x[2] + x[3]


cdef inline double _median(double a, double b, double c) noexcept nogil:
    return NAN if isnan(a + b + c) else max(min(a, b), min(max(a, b), c))


cdef inline double _mean(const double* values, Py_ssize_t count) noexcept nogil:
    # Of the known values, if three in four are.
    cdef Py_ssize_t index, known = 0
    cdef double total = 0
    for index in range(count):
        if not isnan(values[index]):
            total += values[index]
            known += 1
    return total / known if 4 * known >= 3 * count else NAN


cdef inline double _least_offset(
    const double* x, Py_ssize_t at, const Py_ssize_t* places, Py_ssize_t count, Py_ssize_t fewest
) noexcept nogil:
    cdef Py_ssize_t index, known = 0
    cdef double least = INFINITY, offset
    for index in range(count):
        offset = x[at] - x[places[index]]
        known += not isnan(offset)
        least = offset if fabs(offset) < fabs(least) else least
    return least if known >= fewest else NAN


cdef inline double _mean_at(const double* x, const Py_ssize_t* places, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t index, known = 0
    cdef double total = 0
    for index in range(count):
        if not isnan(x[places[index]]):
            total += x[places[index]]
            known += 1
    return total / known if known else NAN
