"""Singly linked lists of rows. A link is a row plus one, so that 0 ends a list."""

import numpy as np

from libc.stdint cimport int32_t, int64_t


def chain(const int32_t[::1] rows, const int64_t[::1] list_of_row, int32_t[::1] firsts, int32_t[::1] following):
    """Puts each of the rows, which are in no list, at the head of its own."""
    cdef Py_ssize_t at
    with nogil:
        for at in range(len(rows)):
            following[rows[at]] = firsts[list_of_row[rows[at]]]
            firsts[list_of_row[rows[at]]] = rows[at] + 1


def chained_rows(const int32_t[::1] firsts, const int32_t[::1] following):
    """The rows of the lists that begin with these links."""
    cdef Py_ssize_t at, count = 0
    cdef int32_t link
    for at in range(len(firsts)):
        link = firsts[at]
        while link:
            link, count = following[link - 1], count + 1
    result = np.empty(count, np.int32)
    cdef int32_t[::1] rows = result
    for at in range(len(firsts)):
        link = firsts[at]
        while link:
            count -= 1
            rows[count], link = link - 1, following[link - 1]
    return result
