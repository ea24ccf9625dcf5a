from libc.math cimport INFINITY, NAN

from isopleth.algorithms.core.lanes cimport (
    add, every, first_lane, lanes, less, load, magnitude, minimum, mul, pick, store, sub,
)

# Columns are read in whole lanes, so each needs 16 readable values past its end. NaN is never near.


cdef inline Py_ssize_t nearest(
    double** columns, const double* query, const double* weights, Py_ssize_t width,
    Py_ssize_t start, Py_ssize_t stop, double* distance,
) noexcept nogil:
    # A place in [start, stop) with the least weighted sum of gaps to the query, or -1.
    cdef double[16] gap, place
    cdef Py_ssize_t column, lane, best = 0
    for lane in range(16):
        place[lane] = start + lane
    cdef lanes gaps = every(INFINITY), found = every(0), places = load(place), total, offsets
    while start < stop:
        total = pick(places, every(stop), every(0), every(NAN))
        for column in range(width):
            offsets = magnitude(sub(load(columns[column] + start), every(query[column])))
            total = add(total, mul(offsets, every(weights[column])))
        found = pick(total, gaps, places, found)
        gaps = minimum(total, gaps)
        places = add(places, every(16))
        start += 16
    store(gap, gaps)
    store(place, found)
    for lane in range(1, 16):
        if gap[lane] < gap[best]:
            best = lane
    distance[0] = gap[best] if gap[best] < INFINITY else NAN
    return <Py_ssize_t>place[best] if gap[best] < INFINITY else -1


cdef inline Py_ssize_t in_phase(
    const double* phases, double phase, double period, double tolerance,
    Py_ssize_t start, Py_ssize_t stop, Py_ssize_t* places,
) noexcept nogil:
    # Lists the places in [start, stop) whose phase is within the tolerance, and returns their number.
    cdef Py_ssize_t count = 0
    cdef lanes gaps
    cdef unsigned hits
    while start < stop:
        gaps = magnitude(sub(load(phases + start), every(phase)))
        hits = less(minimum(gaps, sub(every(period), gaps)), every(tolerance))
        while hits and start + first_lane(hits) < stop:
            places[count] = start + first_lane(hits)
            count += 1
            hits &= hits - 1
        start += 16
    return count


cdef inline double largest(double* values, Py_ssize_t count, Py_ssize_t rank) noexcept nogil:
    # The rank-th largest, from 1. Afterwards the `rank` largest come first (Hoare's selection).
    cdef Py_ssize_t low = 0, high = count - 1, left, right
    cdef double pivot
    while low < high:
        left, right, pivot = low, high, values[(low + high) // 2]
        while left <= right:
            while values[left] > pivot:
                left += 1
            while values[right] < pivot:
                right -= 1
            if left <= right:
                values[left], values[right] = values[right], values[left]
                left += 1
                right -= 1
        if rank - 1 <= right:
            high = right
        elif rank - 1 >= left:
            low = left
        else:
            break
    return values[rank - 1]
