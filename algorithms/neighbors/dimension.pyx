"""The intrinsic dimension of points, from the distances to their neighbours."""

from libc.math cimport INFINITY, log


def local_dimension(const double[:, ::1] distances):
    """Levina and Bickel's estimate from rows of ascending neighbour distances; 2 where they show nothing."""
    cdef Py_ssize_t row, i, terms = 0, last = distances.shape[1] - 1
    cdef double spread = 0, ratios
    for row in range(distances.shape[0] if last >= 2 else 0):
        if distances[row, 1] > 0 and distances[row, last] < INFINITY:
            ratios, terms = 1, terms + last - 1
            for i in range(1, last):
                ratios *= distances[row, last] / distances[row, i]
                if ratios > 1e100 or i == last - 1:
                    spread, ratios = spread + log(ratios), 1
    return min(max(terms / spread, 1.0), 50.0) if spread > 1e-9 * terms else 2.0
