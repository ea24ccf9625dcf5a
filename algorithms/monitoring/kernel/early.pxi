# A short history cannot show its tail, but it can show a blatant outlier: Student's t on the values so far.


cdef struct Moments:
    double count
    double mean
    double squares


cdef void add_moment(Moments* moments, double value) noexcept nogil:
    cdef double change = value - moments.mean
    moments.count += 1
    moments.mean += change / moments.count
    moments.squares += change * (value - moments.mean)


cdef double early_limit(const Moments* moments, double critical) noexcept nogil:
    # The distance from the mean that has this evidence.
    # The tail of t falls as (1 + t * t / freedom) ** (-freedom / 2).
    cdef double freedom = moments.count - 1
    if moments.count < MIN_EARLY_RECORDS or not moments.squares:
        return INFINITY
    return sqrt(moments.squares / freedom * max(BLATANT * BLATANT, freedom * expm1(2 * critical / freedom)))
