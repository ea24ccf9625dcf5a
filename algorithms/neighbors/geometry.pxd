# Distances from coordinates. SIMD code gives the distance or a lower bound of it; `curved` is for one pair.

from libc.math cimport asin, expm1, sqrt

from isopleth.algorithms.core.kernel cimport LANES
from isopleth.algorithms.core.lanes cimport add, div, every, lanes, load, magnitude, maximum, minimum, mul, root, sub

# These follow `Norm` and `Curve`.
cdef enum:
    SQUARES, SUM, LARGEST, POWERS, MISMATCHES, CYCLIC

cdef enum:
    IDENTITY, ROOT_OF, ARC, GAUSSIAN


cdef struct Shape:
    int norm, curve
    double parameter, stretch


cdef inline Shape shape_of(geometry):
    return Shape(geometry.norm, geometry.curve, geometry.parameter, geometry.stretch)


cdef inline lanes gap(lanes x, double low, double high) noexcept nogil:
    # A missing coordinate has no gap.
    return maximum(maximum(sub(every(low), x), sub(x, every(high))), every(0))


# These sums start at -0.0, which changes no term, so that the compiler drops the first addition.
cdef inline lanes squares_to_box(
    const double* block, const double* low, const double* high, int width
) noexcept nogil:
    cdef lanes total = every(-0.0), step
    cdef int column
    for column in range(width):
        step = gap(load(block + column * LANES), low[column], high[column])
        total = add(total, mul(step, step))
    return total


cdef inline lanes squares_to_point(const double* block, const double* point, int width, int stride) noexcept nogil:
    # `stride` is LANES where the point is a lane of another block.
    cdef lanes total = every(-0.0), step
    cdef int column
    for column in range(width):
        step = sub(load(block + column * LANES), every(point[column * stride]))
        total = add(total, mul(step, step))
    return total


cdef inline void squares_to_boxes(
    const double* x, const double* low, const double* high, Py_ssize_t width, lanes* near, lanes* far
) noexcept nogil:
    # From one point to the 16 boxes of a node of `boxes.Boxes`: the least and the greatest squared distance.
    cdef lanes nearest = every(0), farthest = every(0), below, above, step
    cdef Py_ssize_t axis
    for axis in range(width):
        below = sub(load(low + axis * LANES), every(x[axis]))
        above = sub(every(x[axis]), load(high + axis * LANES))
        step = maximum(maximum(below, above), every(0))
        nearest = add(nearest, mul(step, step))
        farthest = add(farthest, maximum(mul(below, below), mul(above, above)))
    near[0], far[0] = nearest, farthest


cdef inline lanes gap_in(int column, const double* block, const double* low, const double* high) noexcept nogil:
    # To a box or, with no `high`, to the point `low`, which is a lane of another block.
    cdef lanes x = load(block + column * LANES)
    return gap(x, low[column], high[column]) if high else magnitude(sub(x, every(low[column * LANES])))


cdef inline lanes norm_of_gaps(
    const Shape* shape, const double* block, const double* low, const double* high, int width
) noexcept nogil:
    # The norm (any but POWERS) of the gaps to a box or a point. NaN or 0 where a point's value is missing.
    cdef lanes total = every(0), x, near, far
    cdef int column
    if shape.norm == SQUARES:
        return squares_to_box(block, low, high, width) if high else squares_to_point(block, low, width, LANES)
    for column in range(width):
        near = far = gap_in(column, block, low, high)
        if shape.norm == MISMATCHES:
            near = minimum(every(1), near)
        elif shape.norm == CYCLIC:
            if high:
                x = load(block + column * LANES)
                far = maximum(sub(every(high[column]), x), sub(x, every(low[column])))
            near = minimum(near, maximum(sub(every(shape.parameter), far), every(0)))
        total = maximum(total, near) if shape.norm == LARGEST else add(total, near)
    return total


cdef inline lanes curve_bound(const Shape* shape, lanes total) noexcept nogil:
    # Exact for IDENTITY and ROOT_OF; a lower bound of the other curves.
    if shape.curve == GAUSSIAN:
        total = minimum(every(1e300), total)
        total = div(total, add(total, every(1)))
    elif shape.curve != IDENTITY:
        total = root(total)
    return mul(total, every(shape.stretch))


cdef inline double curved(const Shape* shape, double total) noexcept nogil:
    if shape.curve == ROOT_OF:
        total = sqrt(total)
    elif shape.curve == ARC:
        total = 2 * asin(sqrt(min(total, 4.0)) / 2) if total < 1e300 else total
    elif shape.curve == GAUSSIAN:
        total = -expm1(-total) if total <= 1e300 else total
    return total * shape.stretch
