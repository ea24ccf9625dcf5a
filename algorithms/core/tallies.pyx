"""Single passes over labels. A negative label belongs to no cluster."""

import numpy as np

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t

ctypedef fused real:
    float
    double


def lookup(const int32_t[::1] table, const int32_t[:] codes):
    """`table[codes]`, where a negative code stays as it is."""
    result = np.empty(codes.shape[0], np.int32)
    cdef int32_t[::1] values = result
    cdef int32_t code, found
    cdef Py_ssize_t i
    if table.shape[0] == 0:
        return np.array(codes)
    with nogil:
        for i in range(codes.shape[0]):
            code = codes[i]
            found = table[max(code, 0)]
            values[i] = found ^ ((found ^ code) & (code >> 31))
    return result


def tally(const int32_t[::1] labels, const int32_t[::1] counts, Py_ssize_t clusters):
    """The total count of each cluster."""
    # Consecutive points often share a label. With two alternating tallies, an addition need not wait for the last.
    result = np.zeros((2, clusters + 1), np.int64)
    cdef int64_t[:, ::1] totals = result
    cdef Py_ssize_t i
    with nogil:
        for i in range(labels.shape[0]):
            totals[i & 1, max(labels[i] + 1, 0)] += counts[i]
    return result[0, 1:] + result[1, 1:]


def lowest(const int32_t[::1] labels, const double[::1] scores, Py_ssize_t clusters, Py_ssize_t wanted):
    """For each cluster, its `wanted` members of lowest score, padded with -1. Ties go to the earlier member."""
    result = np.full((clusters + 1, wanted), -1, np.intp)
    kept_scores = np.full((clusters + 1, wanted), np.inf)
    kept_scores[0] = -INFINITY
    cdef Py_ssize_t[:, ::1] members = result
    cdef double[:, ::1] kept = kept_scores
    cdef Py_ssize_t i, row, slot
    cdef double score
    with nogil:
        for i in range(labels.shape[0]):
            row, slot, score = max(labels[i] + 1, 0), wanted - 1, min(scores[i], 1e308)
            if score < kept[row, slot]:
                while slot and score < kept[row, slot - 1]:
                    kept[row, slot], members[row, slot] = kept[row, slot - 1], members[row, slot - 1]
                    slot -= 1
                kept[row, slot], members[row, slot] = score, i
    return result[1:]


def sums(const int32_t[::1] labels, const real[:, ::1] values, Py_ssize_t clusters, const double[::1] weights=None):
    """The column sums of each cluster's rows."""
    result = np.zeros((clusters + 1, values.shape[1]))
    cdef double[:, ::1] totals = result
    cdef Py_ssize_t i, column, row
    cdef double weight
    with nogil:
        for i in range(labels.shape[0]):
            row, weight = max(labels[i] + 1, 0), 1 if weights is None else weights[i]
            for column in range(values.shape[1]):
                totals[row, column] += weight * values[i, column]
    return result[1:]
