"""What stands out from chance, among the nodes of a condensed tree and among neighbour distances."""

import numpy as np

from libc.float cimport DBL_MIN
from libc.math cimport INFINITY, exp, log1p, sqrt
from libc.stdint cimport int32_t

cdef enum:
    # Log densities are counted in windows of width 1, this many to a unit, over a span of at most 100.
    WINDOWS = 8
    MAX_WINDOWS = 800
    MIN_FOR_A_VALLEY = 100


def evidence_of(tree, double dimension, double neighbours, double repeats, double floor):
    """How much denser each node is than the level where it begins, over what uniform data would show.

    Copies add no evidence, and a node that begins at or below `floor` has none.
    """
    cdef const int32_t[::1] parents = tree.parents, sizes = tree.sizes
    cdef const double[::1] births = tree.births
    result = tree.stabilities.copy()
    cdef double[::1] evidence = result
    # On a line one chance gap is enough to split, and few neighbours make a rough density.
    cdef double roughness = max(2 / (dimension * dimension), 1.0) * sqrt(6 / max(neighbours / repeats, 1.0))
    cdef double contrast, by_chance
    cdef Py_ssize_t node
    for node in reversed(range(parents.shape[0])):
        if parents[node] >= 0:
            evidence[parents[node]] += evidence[node]
        contrast = dimension * log1p(births[node] * (evidence[node] / sizes[node] + DBL_MIN))
        by_chance = roughness * (0.5 + 2.5 * sqrt(repeats / sizes[node]))
        evidence[node] = contrast / by_chance if births[node] > floor else 0
    return result


def clearest_split(tree, const double[::1] evidence, double most, double below=INFINITY):
    """Both sides must stand out, as a peak does so against any clump on its slope: it counts up to `most`."""
    cdef const int32_t[::1] parents = tree.parents
    cdef const double[::1] births = tree.births
    cdef double[::1] strongest = np.zeros(parents.shape[0])  # of each node's children so far
    cdef double clearest = 0, one, other
    cdef Py_ssize_t node
    for node in range(tree.root_count, parents.shape[0]):
        if births[node] < below:
            one, other = evidence[node], strongest[parents[node]]
            strongest[parents[node]] = max(one, other)
            clearest = max(clearest, min(one, other) * min(max(one, other), most))
    return sqrt(clearest)


def background_edge(const double[::1] cores, double dimension, bint is_certain):
    """Of ascending core distances, the one at which the sparsest crowd of records has thinned to a half.

    Unless it is certain to be a background, a valley must part it from a denser crowd. None if there is none.
    """
    cdef Py_ssize_t first = 0, stop = cores.shape[0], distinct = 0, i, windows = 0, near, far
    cdef double[MAX_WINDOWS] centres, counts, denser
    cdef double step = exp(-1 / (WINDOWS * dimension)), half = exp(0.5 / dimension), sparser = 0, rim, centre
    while first < stop and cores[first] == 0:
        first += 1
    while stop > first and cores[stop - 1] == INFINITY:
        stop -= 1
    for i in range(first + 1, stop):
        distinct += cores[i] > cores[i - 1] * (1 + 1e-7)
    # Distances that take few values have a valley between any two.
    if 2 * distinct <= stop - first or not (is_certain or stop - first >= MIN_FOR_A_VALLEY):
        return None
    centre, near, far = cores[stop - 1], stop, stop
    while centre > cores[first] and windows < MAX_WINDOWS:
        while far > first and cores[far - 1] > centre * half:
            far -= 1
        while near > first and cores[near - 1] > centre / half:
            near -= 1
        centres[windows], counts[windows] = centre, far - near
        centre, windows = centre * step, windows + 1
    for i in reversed(range(windows)):
        denser[i] = max(counts[i], denser[i + 1] if i + 1 < windows else 0)
    for i in range(windows):
        sparser = max(sparser, counts[i])
        rim = sparser if is_certain else min(sparser, denser[i])
        # The root of a count varies by about a half.
        if 2 * counts[i] < sparser and sqrt(rim) - sqrt(counts[i]) > 2:
            return centres[i]
    return None
