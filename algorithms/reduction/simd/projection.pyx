"""A matrix product that gives a row the same bits alone or among others, which BLAS does not promise."""

from isopleth.algorithms.distances.kernel cimport LANES
from isopleth.algorithms.lanes cimport add, every, lanes, load, mul, store


def project(const double[:, ::1] rows, const double[::1] mean, const double[:, ::1] axes, double[:, ::1] out):
    """out = (rows - mean) @ axes, whose columns are a multiple of 16."""
    cdef Py_ssize_t row, tile, column
    cdef lanes total
    with nogil:
        for row in range(rows.shape[0]):
            for tile in range(axes.shape[1] // LANES):
                total = every(0)
                for column in range(rows.shape[1]):
                    total = add(total, mul(every(rows[row, column] - mean[column]), load(&axes[column, tile * LANES])))
                store(&out[row, tile * LANES], total)
