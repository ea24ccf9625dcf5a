"""Copies runs of rows end to end, without an index for each row."""

from libc.stdint cimport int64_t
from libc.string cimport memcpy

from isopleth.algorithms.core.memory cimport address, prefetch

import numpy as np


def gather_runs(values, const int64_t[::1] starts, const int64_t[::1] offsets):
    """`result[offsets[i]:offsets[i + 1]]` is the run of `values` from `starts[i]`."""
    cdef Py_ssize_t run, count = starts.shape[0]
    values = np.ascontiguousarray(values)
    result = np.empty((offsets[count], *values.shape[1:]), values.dtype)
    cdef Py_ssize_t row_bytes = values.nbytes // max(len(values), 1)
    cdef const char* source = <const char*>address(values)
    cdef char* target = <char*>address(result)
    with nogil:
        for run in range(count):
            prefetch(source + starts[min(run + 16, count - 1)] * row_bytes)
            memcpy(
                target + offsets[run] * row_bytes,
                source + starts[run] * row_bytes,
                (offsets[run + 1] - offsets[run]) * row_bytes,
            )
    return result
