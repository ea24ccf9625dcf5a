"""Gathers values from the leaves of a condensed tree up. Parents come first, and a root's is -1."""

from libc.stdint cimport int32_t


def add_up(const int32_t[::1] parents, double[:, ::1] values):
    """In place, each row's value for a node becomes the sum over the node and its descendants."""
    cdef Py_ssize_t row, node
    for row in range(values.shape[0]):
        for node in reversed(range(parents.shape[0])):
            if parents[node] >= 0:
                values[row, parents[node]] += values[row, node]


def best_beneath(const int32_t[::1] parents, const double[::1] stabilities, double[::1] sums):
    """Adds to `sums` the stability that excess of mass finds beneath each node."""
    cdef Py_ssize_t node
    for node in reversed(range(parents.shape[0])):
        if parents[node] >= 0:
            sums[parents[node]] += max(stabilities[node], sums[node])
