from libc.stdint cimport int32_t


cdef struct Node:
    # Nodes are in depth-first order: the left child of node i is i + 1.
    int32_t first_leaf, leaves, parent, right
    int32_t column
    double split


cdef class KdTree:
    cdef readonly Py_ssize_t size
    cdef readonly int width
    cdef readonly object order
    cdef Py_ssize_t leaves
    cdef list arrays
    cdef Node* nodes
    cdef int32_t* node_of_leaf
    cdef double* boxes  # [node][low, high][column]
