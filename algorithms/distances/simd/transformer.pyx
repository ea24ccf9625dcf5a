"""The layers of a transformer's encoder, on float32 states with a row for each token.

A token's result depends on its own text alone, and is the same on every processor. Widths are multiples of `PANEL`.
"""

import numpy as np

cimport cython
from libc.math cimport fabsf, sqrtf
from libc.stdint cimport int16_t, int32_t, int64_t
from libc.string cimport memcpy

from isopleth.algorithms.core.memory cimport aligned


cdef extern from "matrix_products.h" nogil:
    enum:
        TILE_ROWS
        PANEL
        FLOAT_COLUMNS
    ctypedef int32_t two_shorts
    void short_tile(const two_shorts* rows, const int32_t* panel, long depth, int32_t* out)
    void float_tile(const float* a, long a_step, const float* b, long b_step, long depth, float* out, long out_step)

cdef enum:
    # The length of a vector in 16-bit integers. No product of two such, nor a part of it, overflows 32 bits.
    LENGTH = 32_000
    PARTS = 16  # of a sum, which the processor adds side by side

WIDTH_STEP, HEAD_STEP = PANEL, FLOAT_COLUMNS


cdef inline Py_ssize_t rounded_up(Py_ssize_t count, Py_ssize_t step) noexcept nogil:
    return (count + step - 1) // step * step


cdef inline float total(const float* values, Py_ssize_t count, bint squared) noexcept nogil:
    cdef float parts[PARTS]
    cdef Py_ssize_t block, at
    for at in range(PARTS):
        parts[at] = 0
    for block in range(count // PARTS):
        for at in range(PARTS):
            parts[at] += values[at] * values[at] if squared else values[at]
        values += PARTS
    for at in range(4):
        parts[at] = (parts[at] + parts[at + 4]) + (parts[at + 8] + parts[at + 12])
    return (parts[0] + parts[1]) + (parts[2] + parts[3])


cdef inline float quantize(const float* values, Py_ssize_t count, int16_t* out) noexcept nogil:
    """Returns what one unit of `out` stands for."""
    cdef float unit = sqrtf(total(values, count, True)) / <float>LENGTH + <float>1e-20, factor = <float>1 / unit
    cdef float shift = 3 << 22  # adding it rounds to a whole number
    cdef Py_ssize_t at
    for at in range(count):
        out[at] = <int16_t><int32_t>(values[at] * factor + shift - shift)
    return unit


cdef inline float sixteenth_power(float x) noexcept nogil:
    x *= x
    x *= x
    x *= x
    return x * x


cdef inline float gelu(float x) noexcept nogil:
    """By Abramowitz and Stegun's 7.1.28, which has erf within 3e-7."""
    cdef float size = fabsf(x), z = size * <float>0.70710678
    cdef float series = <float>0.0001520143 + z * (<float>0.0002765672 + z * <float>0.0000430638)
    series = <float>1 + z * (<float>0.0705230784 + z * (<float>0.0422820123 + z * (<float>0.0092705272 + z * series)))
    return <float>0.5 * (x + size - size / sixteenth_power(series))


cdef inline float decay(float x) noexcept nogil:
    """exp(-x) for x >= 0, within 2e-6. The C library's takes one number at a time, and differs between systems."""
    cdef float y = x * <float>(1.0 / 16)
    cdef float series = <float>(1.0 / 24) + y * (<float>(1.0 / 120) + y * <float>(1.0 / 720))
    series = <float>1 + y * (<float>1 + y * (<float>0.5 + y * (<float>(1.0 / 6) + y * series)))
    # The floor keeps subnormal numbers, which are slow, out of the next product.
    return <float>1 / sixteenth_power(series) + <float>1e-20


@cython.final
cdef class Linear:
    """states @ weights + bias. It multiplies 16-bit integers, which is quicker than float32.

    Each token and each column of weights has a scale of its own.
    """

    cdef object room
    cdef int32_t* panels
    cdef float[::1] units
    cdef const float[::1] bias
    cdef Py_ssize_t depth

    def __init__(self, weights, bias):
        cdef const float[:, ::1] columns = np.ascontiguousarray(weights.T)
        cdef int16_t[:, ::1] whole = np.empty(weights.T.shape, np.int16)
        cdef Py_ssize_t at
        self.depth, self.bias, self.units = len(weights), bias, np.empty(len(bias), np.float32)
        for at in range(len(columns)):
            self.units[at] = quantize(&columns[at, 0], self.depth, &whole[at, 0])
        panels = np.asarray(whole).view(np.int32).reshape(-1, PANEL, self.depth // 2).transpose(0, 2, 1)
        cdef const int32_t[::1] packed = panels.ravel()
        self.room = np.empty(len(packed) + 16, np.int32)
        self.panels = <int32_t*>aligned(self.room)
        memcpy(self.panels, &packed[0], packed.nbytes)

    def __call__(self, const float[:, ::1] states, bint with_gelu=False):
        cdef Py_ssize_t count = len(states), width = len(self.bias), pairs = self.depth // 2, panel, tile, row, at
        result = np.empty((count, width), np.float32)
        cdef float[:, ::1] out = result
        cdef int16_t[:, ::1] whole = np.zeros((rounded_up(count, TILE_ROWS), self.depth), np.int16)
        cdef float[::1] row_units = np.empty(count, np.float32)
        cdef int32_t sums[TILE_ROWS * PANEL]
        cdef const float* units
        cdef const float* bias
        cdef float* target
        cdef float unit
        with nogil:
            for row in range(count):
                row_units[row] = quantize(&states[row, 0], self.depth, &whole[row, 0])
            for panel in range(width // PANEL):
                units, bias = &self.units[panel * PANEL], &self.bias[panel * PANEL]
                for tile in range(len(whole) // TILE_ROWS):
                    short_tile(<two_shorts*>&whole[tile * TILE_ROWS, 0], self.panels + panel * PANEL * pairs, pairs, sums)
                    for row in range(min(<Py_ssize_t>TILE_ROWS, count - tile * TILE_ROWS)):
                        target, unit = &out[tile * TILE_ROWS + row, panel * PANEL], row_units[tile * TILE_ROWS + row]
                        for at in range(PANEL):
                            target[at] = <float>sums[row * PANEL + at] * unit * units[at] + bias[at]
                        for at in range(PANEL if with_gelu else 0):
                            target[at] = gelu(target[at])
        return result


def add_and_norm(float[:, ::1] states, const float[:, ::1] added, const float[::1] gain, const float[::1] bias, float epsilon):
    """Layer normalisation of `states + added`, into `states`."""
    cdef Py_ssize_t width = states.shape[1], row, at
    cdef float* state
    cdef float mean, factor
    with nogil:
        for row in range(len(states)):
            state = &states[row, 0]
            for at in range(width):
                state[at] += added[row, at]
            mean = total(state, width, False) / width
            for at in range(width):
                state[at] -= mean
            factor = <float>1 / sqrtf(total(state, width, True) / width + epsilon)
            for at in range(width):
                state[at] = state[at] * factor * gain[at] + bias[at]


cdef inline float softmax(float* scores, Py_ssize_t count, float scale) noexcept nogil:
    """Leaves the weights undivided, and returns their sum. There is room for whole `PARTS` of them."""
    cdef Py_ssize_t padded = rounded_up(count, PARTS), at
    cdef float even = scores[0], odd = scores[count - 1]
    for at in range(count // 2):
        even, odd = max(even, scores[2 * at]), max(odd, scores[2 * at + 1])
    even = max(even, odd)
    for at in range(padded):
        scores[at] = decay((even - scores[at]) * scale)
    for at in range(count, padded):
        scores[at] = 0
    return total(scores, padded, False)


def attend(const float[:, ::1] projected, const int64_t[::1] lengths, Py_ssize_t heads):
    """Self-attention within each text. A row of `projected` is a token's query, key and value."""
    cdef Py_ssize_t step = projected.shape[1], width = step // 3, size = width // heads
    cdef Py_ssize_t room = rounded_up(np.max(lengths), FLOAT_COLUMNS), first = 0, text, count, head, tile, rows, row, at
    result = np.empty((len(projected), width), np.float32)
    cdef float[:, ::1] out = result
    cdef float[:, ::1] keys = np.zeros((size, room), np.float32), values = np.empty((room, size), np.float32)
    cdef float[:, ::1] queries = np.zeros((room + TILE_ROWS, size), np.float32)
    cdef float[:, ::1] scores = np.empty((TILE_ROWS, room), np.float32), mixed = np.empty((TILE_ROWS, size), np.float32)
    cdef float factors[TILE_ROWS]
    cdef float scale = <float>1 / sqrtf(size)
    cdef const float* token
    with nogil:
        for text in range(len(lengths)):
            count = lengths[text]
            for head in range(heads):
                for row in range(count):
                    token = &projected[first + row, head * size]
                    memcpy(&queries[row, 0], token, size * sizeof(float))
                    memcpy(&values[row, 0], token + 2 * width, size * sizeof(float))
                    for at in range(size):
                        keys[at, row] = token[width + at]
                for tile in range(rounded_up(count, TILE_ROWS) // TILE_ROWS):
                    rows = min(<Py_ssize_t>TILE_ROWS, count - tile * TILE_ROWS)
                    for at in range(rounded_up(count, FLOAT_COLUMNS) // FLOAT_COLUMNS):
                        float_tile(
                            &queries[tile * TILE_ROWS, 0], size, &keys[0, at * FLOAT_COLUMNS], room, size,
                            &scores[0, at * FLOAT_COLUMNS], room,
                        )
                    for row in range(rows):
                        factors[row] = <float>1 / softmax(&scores[row, 0], count, scale)
                    for at in range(size // FLOAT_COLUMNS):
                        float_tile(
                            &scores[0, 0], room, &values[0, at * FLOAT_COLUMNS], size, count,
                            &mixed[0, at * FLOAT_COLUMNS], size,
                        )
                    for row in range(rows):
                        for at in range(size):
                            out[first + tile * TILE_ROWS + row, head * size + at] = mixed[row, at] * factors[row]
            first += count
    return result
