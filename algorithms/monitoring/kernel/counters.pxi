# Running totals, which are watched by their rate.


cdef struct Counter:
    bint is_named  # whether the monitor lists the field among its counters
    int falls
    int64_t count
    double times[KEPT_TOTALS]
    double totals[KEPT_TOTALS]


cdef double watched_value(Counter* counter, const Clock* clock, double total) noexcept nogil:
    # The rate since the record before it in time. It is unknown after a reset, or a gap that may hide one.
    cdef double seconds = INFINITY, rate = NAN
    cdef int at
    if isnan(total):
        return NAN
    for at in range(min(counter.count, KEPT_TOTALS)):
        if 0 < clock.now - counter.times[at] <= seconds:
            seconds = clock.now - counter.times[at]
            rate = (total - counter.totals[at]) / seconds
    at = counter.count % KEPT_TOTALS
    counter.times[at], counter.totals[at] = clock.now, total
    counter.count += 1
    counter.falls += counter.count <= COUNTER_TRIAL + 1 and rate < 0
    if counter.count <= COUNTER_TRIAL:
        return NAN
    if counter.falls > MAX_TRIAL_FALLS:
        return total
    return rate if 0 <= rate < INFINITY and seconds <= GAP_STEPS * clock.step else NAN
