from libc.stdint cimport int32_t


cdef class Nodes:
    cdef object heights, links
    cdef (double*) birth, death, stability
    cdef (int32_t*) parent, size, child_count, start
    cdef readonly Py_ssize_t count, root_count, records
