"""Labels for the slots of a layout, where each cluster is one run of slots."""

import numpy as np

from libc.stdint cimport INT8_MAX, INT16_MAX, int8_t, int16_t, int32_t
from libc.string cimport memset

from isopleth.algorithms.indexes.memory cimport address

ctypedef fused paint:
    int8_t
    int16_t
    int32_t

cdef struct Job:
    int32_t* starts
    int32_t* sizes
    int32_t* labels
    Py_ssize_t runs
    int32_t* slots
    int32_t* found
    Py_ssize_t count


def labels_at(slots, starts, sizes, labels, Py_ssize_t slot_count):
    """The label of the run that holds each slot, or -1, as for slot -1. Arrays are contiguous int32.

    Labels are below the number of runs. The canvas is read in no order, so it is as narrow as they allow.
    """
    cdef Py_ssize_t runs = len(starts), count = len(slots)
    cdef int width = 1 if runs <= INT8_MAX else 2 if runs <= INT16_MAX else 4
    result, canvas_array = np.empty(count, np.int32), np.empty((slot_count + 1) * width, np.uint8)
    cdef void* canvas = address(canvas_array)
    cdef Job job = Job(
        <int32_t*>address(starts), <int32_t*>address(sizes), <int32_t*>address(labels), runs,
        <int32_t*>address(slots), <int32_t*>address(result), count,
    )
    with nogil:
        memset(canvas, -1, (slot_count + 1) * width)
        if width == 1:
            paint_and_read(<int8_t*>canvas + 1, job)
        elif width == 2:
            paint_and_read(<int16_t*>canvas + 1, job)
        else:
            paint_and_read(<int32_t*>canvas + 1, job)
    return result


cdef void paint_and_read(paint* canvas, Job job) noexcept nogil:
    cdef Py_ssize_t run, i
    cdef paint label
    for run in range(job.runs):
        label = <paint>job.labels[run]
        for i in range(job.starts[run], job.starts[run] + job.sizes[run]):
            canvas[i] = label
    for i in range(job.count):
        job.found[i] = canvas[job.slots[i]]
