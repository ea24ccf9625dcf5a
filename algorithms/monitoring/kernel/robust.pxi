# Small robust statistics.

# A Gaussian's standard deviation over its mean absolute error: the root of pi / 2.
cdef double DEVIATION_PER_NOISE = 1.25


# The last values of a series, in the order that they came and sorted.
cdef struct Recent:
    int count
    int next
    double ring[MAX_RECENT]
    double ordered[MAX_RECENT]


cdef inline double clip(double x, double low, double high) noexcept nogil:
    return min(max(x, low), high)


cdef inline double minmod(double a, double b) noexcept nogil:
    # What two estimates agree on: the one nearer to zero, or zero if their signs differ.
    return clip(a, min(b, 0.0), max(b, 0.0))


cdef inline void insert_sorted(double* ordered, int count, double value) noexcept nogil:
    while count and ordered[count - 1] > value:
        ordered[count] = ordered[count - 1]
        count -= 1
    ordered[count] = value


cdef inline double middle(const double* ordered, int count) noexcept nogil:
    return (ordered[(count - 1) // 2] + ordered[count // 2]) / 2 if count else NAN


cdef inline void remember(Recent* recent, double value) noexcept nogil:
    cdef int at = 0
    if recent.count == MAX_RECENT:
        recent.count -= 1
        while at < recent.count and recent.ordered[at] != recent.ring[recent.next]:
            at += 1
        for at in range(at, recent.count):
            recent.ordered[at] = recent.ordered[at + 1]
    insert_sorted(recent.ordered, recent.count, value)
    recent.ring[recent.next] = value
    recent.count, recent.next = recent.count + 1, (recent.next + 1) % MAX_RECENT


cdef inline void clear(Recent* recent) noexcept nogil:
    recent.count = recent.next = 0


cdef inline double back(const Recent* recent, int steps) noexcept nogil:
    return recent.ring[(recent.next - steps + MAX_RECENT) % MAX_RECENT]


cdef inline double median_of_last(const Recent* recent, int count) noexcept nogil:
    cdef double ordered[MAX_RECENT]
    cdef int at
    if count >= recent.count:
        return middle(recent.ordered, recent.count)
    for at in range(count):
        insert_sorted(ordered, at, back(recent, at + 1))
    return middle(ordered, count)


cdef double median_deviation(const Recent* recent) noexcept nogil:
    cdef double ordered[MAX_RECENT]
    cdef int at
    for at in range(recent.count):
        insert_sorted(ordered, at, fabs(recent.ordered[at] - middle(recent.ordered, recent.count)))
    return middle(ordered, recent.count) if recent.count else 0
