"""Hashes and compares whole points by their bytes."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcmp, memcpy

from isopleth.algorithms.core.memory cimport address

import numpy as np

cdef enum:
    TOGETHER = 4


cdef struct Column:
    const uint8_t* data
    const int64_t* offsets  # NULL if every row is one item
    Py_ssize_t item_bytes


cdef inline const uint8_t* cell(const Column* column, Py_ssize_t row, Py_ssize_t* length) noexcept nogil:
    if not column.offsets:
        length[0] = column.item_bytes
        return column.data + row * column.item_bytes
    length[0] = (column.offsets[row + 1] - column.offsets[row]) * column.item_bytes
    return column.data + column.offsets[row] * column.item_bytes


cdef inline uint64_t mix(uint64_t state, uint64_t word) noexcept nogil:
    state = (state ^ word ^ (word >> 32)) * 0x9E3779B97F4A7C15ULL
    return (state ^ (state >> 29)) * 0xD6E8FEB86659FD93ULL


cdef void mix_column(Column column, uint64_t* states, Py_ssize_t size) noexcept nogil:
    cdef uint64_t[TOGETHER] several
    cdef uint64_t word
    cdef const uint8_t* data
    cdef Py_ssize_t row, length = column.item_bytes, at, i, done = 0
    # A row's steps cannot overlap, so several rows are hashed at once where they consist of whole words.
    while not column.offsets and length % 8 == 0 and done + TOGETHER <= size:
        data = column.data + done * length
        for i in range(TOGETHER):
            several[i] = states[done + i]
        for at in range(0, length, 8):
            for i in range(TOGETHER):
                memcpy(&word, data + i * length + at, 8)
                several[i] = mix(several[i], word)
        for i in range(TOGETHER):
            states[done + i] = mix(several[i], length)
        done += TOGETHER
    for row in range(done, size):
        data = cell(&column, row, &length)
        for at in range(0, length - 7, 8):
            memcpy(&word, data + at, 8)
            states[row] = mix(states[row], word)
        word = length
        for at in range(length - length % 8, length):
            word = word << 8 | data[at]
        states[row] = mix(states[row], word)


cdef class Contents:
    """The rows of some (values, offsets or None) columns."""

    cdef list kept
    cdef Column* columns
    cdef Py_ssize_t count, size

    def __init__(self, list columns, Py_ssize_t size):
        self.count, self.size = len(columns), size
        self.kept = [np.empty(self.count * sizeof(Column), np.uint8)]
        self.columns = <Column*>address(self.kept[0])
        for index, (values, offsets) in enumerate(columns):
            values = np.ascontiguousarray(values)
            offsets = None if offsets is None else np.ascontiguousarray(offsets, np.int64)
            self.kept += [values, offsets]
            self.columns[index] = Column(
                <const uint8_t*>address(values), <const int64_t*>address(offsets), values.nbytes // max(len(values), 1)
            )

    cdef int compare(self, Py_ssize_t row, Contents other, Py_ssize_t other_row) noexcept nogil:
        cdef const uint8_t* data
        cdef const uint8_t* other_data
        cdef Py_ssize_t column, length, other_length
        cdef int order
        for column in range(self.count):
            data = cell(self.columns + column, row, &length)
            other_data = cell(other.columns + column, other_row, &other_length)
            if length != other_length:
                return -1 if length < other_length else 1
            order = memcmp(data, other_data, length)
            if order:
                return order
        return 0

    def hashes(self, uint64_t row_mask=0):
        """With a `row_mask`, those low bits hold the row instead."""
        result = np.ones(self.size, np.uint64)
        cdef uint64_t* states = <uint64_t*>address(result)
        cdef Py_ssize_t row, column, size = self.size
        with nogil:
            for column in range(self.count):
                mix_column(self.columns[column], states, size)
            for row in range(size):
                states[row] = states[row] & ~row_mask | row & row_mask
        return result

    def collapse(self, const uint64_t[::1] keys, uint64_t row_mask):
        """From `hashes(row_mask)`, sorted: the rows in that order, and where each run of equal ones starts.

        Different rows that share a hash are put in the order of their bytes.
        """
        cdef Py_ssize_t size = len(keys), first = 0, end, at, other, count = 0
        ordered, run_starts = np.empty(size, np.int32), np.empty(size + 1, np.int32)
        cdef int32_t[::1] rows = ordered, starts = run_starts
        cdef bint all_equal
        with nogil:
            while first < size:
                rows[first], end, all_equal = keys[first] & row_mask, first + 1, True
                while end < size and (keys[end] ^ keys[first]) <= row_mask:
                    rows[end] = keys[end] & row_mask
                    all_equal = all_equal and not self.compare(rows[end], self, rows[first])
                    end += 1
                starts[count] = first
                count += 1
                if not all_equal:
                    for at in range(first + 1, end):
                        other = at
                        while other > first and self.compare(rows[other], self, rows[other - 1]) < 0:
                            rows[other], rows[other - 1] = rows[other - 1], rows[other]
                            other -= 1
                    for at in range(first + 1, end):
                        if self.compare(rows[at], self, rows[at - 1]):
                            starts[count] = at
                            count += 1
                first = end
            starts[count] = size
        return ordered, run_starts[: count + 1]

    def number(self, const int32_t[::1] rows, const int32_t[::1] starts, const int32_t[::1] order):
        """With the runs of `collapse` numbered by `order`: the size of each, and each row's run, or -1."""
        counts, point_of_row = np.empty(len(order), np.int32), np.full(self.size, -1, np.int32)
        cdef int32_t[::1] count = counts, points = point_of_row
        cdef Py_ssize_t point, at, size = len(order)
        cdef bint has_copies = size < len(rows)
        with nogil:
            for point in range(size):
                if not has_copies:
                    count[point], points[rows[order[point]]] = 1, point
                    continue
                count[point] = starts[order[point] + 1] - starts[order[point]]
                for at in range(starts[order[point]], starts[order[point] + 1]):
                    points[rows[at]] = point
        return counts, point_of_row

    def find(self, Contents queries, sorted_keys, uint64_t row_mask):
        """For each query, a row that equals it, or -1."""
        query_keys, result = queries.hashes() & np.uint64(~row_mask), np.full(queries.size, -1, np.int32)
        cdef const uint64_t[::1] keys = sorted_keys, wanted = query_keys
        cdef const Py_ssize_t[::1] firsts = sorted_keys.searchsorted(query_keys)
        cdef int32_t[::1] found = result
        cdef Py_ssize_t size = len(keys), query, at
        with nogil:
            for query in range(queries.size):
                at = firsts[query]
                while at < size and (keys[at] ^ wanted[query]) <= row_mask and found[query] < 0:
                    if not self.compare(keys[at] & row_mask, queries, query):
                        found[query] = keys[at] & row_mask
                    at += 1
        return result
