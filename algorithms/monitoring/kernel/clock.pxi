# A key's sense of time: its step, its age, and the local time by which its seasons run.

cdef enum:
    HOUR = 3600
    DAY = 86400
    WEEK = 604800


cdef struct Clock:
    int64_t count
    double now  # the time of the last record, in seconds
    double step  # the median of the recent intervals; 0 until there is one
    double tick  # the time that the last record stands for. Gaps and jumps back count as one step
    double age  # the sum of the ticks
    bint follows  # whether the last record was near in time to the one before it
    Recent intervals


# The times at which a zone's offset from UTC changes, ascending, and the offset from each on.
cdef struct Zone:
    Py_ssize_t size
    const int64_t* times
    const int64_t* offsets


cdef inline void advance(Clock* clock, double now) noexcept nogil:
    cdef double interval = now - clock.now if clock.count else 0
    if interval > 0:
        remember(&clock.intervals, interval)
        clock.step = middle(clock.intervals.ordered, clock.intervals.count)
    clock.follows = fabs(interval) <= max(GAP_STEPS * clock.step, MIN_GAP_SECONDS)
    clock.tick = interval if clock.follows and interval >= 0 else clock.step
    # The first intervals may be gaps, which shows only once the step is known.
    clock.age = clock.age + clock.tick if clock.count > MIN_VOTES else clock.count * clock.step
    clock.now, clock.count = now, clock.count + 1


cdef inline int64_t offset_at(const Zone* zone, int64_t time) noexcept nogil:
    cdef Py_ssize_t low = 0, high = zone.size, at
    while high - low > 1:
        at = (low + high) // 2
        low, high = (at, high) if zone.times[at] <= time else (low, at)
    return zone.offsets[low]


cdef inline int64_t days_before(const Zone* zone, int64_t time, int64_t offset, int days) noexcept nogil:
    # The same time on the local clock, which is `offset` ahead of UTC now.
    time -= days * <int64_t>DAY
    return time + offset - offset_at(zone, time)


cdef inline int64_t whole(double seconds, int unit) noexcept nogil:
    return <int64_t>floor(seconds / unit)


cdef inline bint is_weekend(double time) noexcept nogil:
    # Day 0, 1970-01-01, was a Thursday.
    return (whole(time, DAY) % 7 + 10) % 7 >= 5


cdef inline int64_t _first_day(int64_t month) noexcept nogil:
    # Months count from March of the year 0, which puts each leap day at the end of a year.
    cdef int64_t year = month // 12
    return 365 * year + year // 4 - year // 100 + year // 400 + (153 * (month % 12) + 2) // 5 - 719468


cdef inline int days_in_months_before(int64_t day, int months) noexcept nogil:
    # The days back to the same date. The last three of a month are counted from its end.
    cdef int64_t month = <int64_t>((day + 719468) / 30.436875) + 1
    while _first_day(month) > day:
        month -= 1
    if _first_day(month + 1) - day <= 3:
        month += 1
    return _first_day(month) - _first_day(month - months)
