"""Chamfer and Hausdorff distances. The lanes hold 16 points of one track.

A record's run is its box (low corner, high corner), its centre, then its points.
"""

from libc.math cimport INFINITY, asin, sqrt

from isopleth.algorithms.core.kernel cimport LANES
from isopleth.algorithms.distances.series_kernel cimport PairKernel, Run, is_copy, loosened
from isopleth.algorithms.core.lanes cimport every, lanes, minimum, root, store
from isopleth.algorithms.neighbors.geometry cimport squares_to_point

cdef enum:
    HEADER = 3


cdef inline double to_box(const double* point, const double* box, Py_ssize_t width) noexcept nogil:
    cdef double gap, total = 0
    cdef Py_ssize_t at
    for at in range(width):
        gap = max(box[at] - point[at], point[at] - box[width + at], 0)
        total += gap * gap
    return sqrt(total)


cdef inline lanes nearest(const double* block, Run other, Py_ssize_t width) noexcept nogil:
    cdef lanes best = every(INFINITY)
    cdef Py_ssize_t point
    for point in range(HEADER, other.length):
        best = minimum(squares_to_point(block, other.values + point * width, width, 1), best)
    return root(best)


cdef class NearestPoints(PairKernel):
    cdef bint largest
    cdef double radius

    def __init__(self, queries, references, largest, radius):
        """With a `radius`, points lie on the unit sphere and distances are arcs of that radius."""
        super().__init__(queries, references)
        self.largest, self.radius = largest, radius or 0
        self.reserve(self.width * LANES + 2 * (self.longest + LANES))

    cdef double distance(self, void* scratch, Run a, Run b, double cutoff) noexcept nogil:
        # A chord is no longer than its arc, so chords can rule a pair out.
        cdef double limit = loosened(cutoff) / (self.radius or 1)
        cdef double a_to_b = to_box(a.values + 2 * self.width, b.values, self.width)
        cdef double b_to_a = to_box(b.values + 2 * self.width, a.values, self.width)
        if max(a_to_b, b_to_a) > limit:
            return INFINITY
        if is_copy(a, b, self.width):
            return 0
        if b_to_a > a_to_b:
            a, b = b, a
        cdef double* block = self.workspace(scratch)
        cdef double* from_a = block + self.width * LANES
        cdef double* from_b = from_a + self.longest + LANES
        if not (self.within(a, b, limit, block, from_a) and self.within(b, a, limit, block, from_b)):
            return INFINITY
        return max(self.gathered(from_a, a.length - HEADER), self.gathered(from_b, b.length - HEADER))

    cdef inline bint within(self, Run a, Run b, double limit, double* block, double* gaps) noexcept nogil:
        """Writes the straight gap from each point of a to b, unless they pass the limit."""
        cdef Py_ssize_t width = self.width, count = a.length - HEADER, start, lane, at
        cdef const double* points = a.values + HEADER * width
        cdef double total = 0
        start = 0
        while start < count:
            for lane in range(LANES):
                for at in range(width):
                    block[at * LANES + lane] = points[min(start + lane, count - 1) * width + at]
            # A constant width lets the compiler keep the block in registers.
            if width == 2:
                store(gaps + start, nearest(block, b, 2))
            elif width == 3:
                store(gaps + start, nearest(block, b, 3))
            else:
                store(gaps + start, nearest(block, b, width))
            for at in range(start, min(start + LANES, count)):
                total = max(total, gaps[at]) if self.largest else total + gaps[at]
            if total > (limit if self.largest else limit * count):
                return False
            start += LANES
        return True

    cdef inline double gathered(self, const double* gaps, Py_ssize_t count) noexcept nogil:
        cdef double total = 0
        cdef Py_ssize_t at
        for at in range(count):
            total = max(total, gaps[at]) if self.largest else total + self.along_ground(gaps[at])
        return self.along_ground(total) if self.largest else total / count

    cdef inline double along_ground(self, double gap) noexcept nogil:
        return 2 * self.radius * asin(min(gap / 2, 1)) if self.radius else gap
