from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer


cdef extern from *:
    void prefetch "__builtin_prefetch"(const void*) nogil


cdef inline void* address(array) except? NULL:
    # Of a contiguous array that the caller keeps alive. None gives NULL.
    cdef Py_buffer view
    if array is None:
        return NULL
    PyObject_GetBuffer(array, &view, PyBUF_SIMPLE)
    cdef void* start = view.buf
    PyBuffer_Release(&view)
    return start


cdef inline void* aligned(array) except NULL:
    # The first cache line of an array that has 64 bytes to spare.
    return <void*>((<size_t>address(array) + 63) & ~<size_t>63)
