cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t

from isopleth.algorithms.core.memory cimport prefetch


cdef extern from *:
    """
    /* GCC takes a function that only prefetches to do nothing, and drops the calls to it. */
    #define keep_calls() __asm__ volatile("")
    """
    void keep_calls() nogil

cdef enum:
    SKETCH = 64  # bytes: one cache line, so that ranking a candidate takes one read

cdef enum Kind:
    # In the order of `TextKind`. Those from `NUMBER` on are compared by size.
    TEXT
    NAME
    COMPANY
    ADDRESS
    CODE
    CATEGORY
    NUMBER
    TIME
    PLACE


@cython.final
cdef class Values:
    cdef readonly Py_ssize_t size, width
    cdef int32_t[::1] kinds
    cdef uint8_t[::1] month_first
    cdef int32_t[::1] slots  # where a field's coordinates start among a row's quantities
    cdef int slot_count
    # Row r's field f is cell r * width + f: its letters start at starts[cell]; a blank's hash is 0.
    cdef uint8_t[::1] text
    cdef int64_t[::1] starts
    cdef uint64_t[::1] hashes
    cdef double[::1] quantities
    cdef uint64_t[::1] contents
    cdef int32_t[::1] sources
    cdef uint32_t[::1] row_ranks
    cdef uint8_t[::1] sketches

    cdef inline double* quantity(self, Py_ssize_t row, int field) noexcept nogil:
        return &self.quantities[row * self.slot_count + self.slots[field]]

    cdef inline bint precedes(self, int32_t row, int32_t other) noexcept nogil:
        """By content, so that the order of rows breaks no tie."""
        if self.contents[row] != self.contents[other]:
            return self.contents[row] < self.contents[other]
        return self.row_ranks[row] < self.row_ranks[other]

    cdef inline void fetch(self, Py_ssize_t later, Py_ssize_t sooner) noexcept nogil:
        """Asks for the memory of two rows that will be read. Finding a row's text takes its `starts`."""
        prefetch(&self.starts[later * self.width])
        prefetch(&self.starts[(later + 1) * self.width])
        prefetch(&self.hashes[later * self.width])
        prefetch(&self.hashes[(later + 1) * self.width - 1])
        prefetch(&self.contents[later])
        prefetch(&self.quantities[later * self.slot_count])
        prefetch(&self.text[self.starts[sooner * self.width]])
        prefetch(&self.text[self.starts[(sooner + 1) * self.width]])
        keep_calls()

    cdef uint64_t bucket(self, Py_ssize_t row, int field, int level) noexcept nogil
    cdef uint64_t _read(self, Py_ssize_t row, int field, const uint8_t* source, Py_ssize_t size) noexcept nogil
    cdef void _sketch(self, Py_ssize_t row) noexcept nogil
