"""The layers that run for every pair. Each sum keeps its order, so every build and batch gives the same bits."""

import numpy as np

cimport cython

cimport isopleth.algorithms.core.inlining
from isopleth.algorithms.core.memory cimport address

from isopleth.algorithms.dedup.comparison import Level

cdef extern from *:
    """
    /* A vector that is wider than the registers would be kept in memory, at a tenth of the speed. */
    #if defined(__AVX512F__)
    #define LANES 16
    #elif defined(__AVX2__)
    #define LANES 8
    #else
    #define LANES 4
    #endif
    typedef float floats __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
    #define EACH_PART _Pragma("GCC unroll 4") for (int part = 0; part < parts; part++)
    /* Adds `inputs` times `matrix` to `out`, which has `width` floats: 32 or 64. */
    static inline __attribute__((always_inline))
    void accumulate(const float *inputs, int count, const float *matrix, int width, float *out) {
        const int stride = width / LANES, parts = stride < 4 ? stride : 4;
        for (int first = 0; first < stride; first += parts) {
            floats even[4], odd[4] = {{0}}, *sums = (floats *)out + first;
            const floats *rows = (const floats *)matrix + first;
            EACH_PART even[part] = sums[part];
            int at = 0;
            for (; at + 1 < count; at += 2, rows += 2 * stride) EACH_PART {
                even[part] += inputs[at] * rows[part];
                odd[part] += inputs[at + 1] * rows[stride + part];
            }
            EACH_PART {
                if (at < count) even[part] += inputs[at] * rows[part];
                sums[part] = even[part] + odd[part];
            }
        }
    }
    """
    void accumulate(const float* inputs, int count, const float* matrix, int width, float* out) nogil

cpdef enum:
    WIDTH = 32  # of most layers
    WIDE = 64  # of the first that see a whole record, or its neighbourhood

cdef int BLANK = Level.BLANK


cdef inline void copy(const float* source, int count, float* out) noexcept nogil:
    cdef int at
    for at in range(count):
        out[at] = source[at]


cdef inline void rectify(float* values, int count) noexcept nogil:
    cdef int at
    for at in range(count):
        values[at] = values[at] if values[at] > 0 else 0


cdef inline float dot(const float* values, const float* weights) noexcept nogil:
    cdef float sums[8]
    cdef int at
    for at in range(8):
        sums[at] = (values[at] * weights[at] + values[at + 8] * weights[at + 8]) + (
            values[at + 16] * weights[at + 16] + values[at + 24] * weights[at + 24]
        )
    return ((sums[0] + sums[4]) + (sums[1] + sums[5])) + ((sums[2] + sums[6]) + (sums[3] + sums[7]))


@cython.final
cdef class Network:
    """The prior's weights, set to one table by its `Context`. Threads can share it."""

    cdef const float[:, ::1] field_1, field_2, field_out, record_1, record_sum, record_max, record_2, record_out
    cdef const float[:, ::1] neighbourhood_1, neighbourhood_pair, neighbourhood_2, neighbourhood_out
    cdef const float[::1] field_2_bias, record_2_bias, neighbourhood_2_bias, record_bias, neighbourhood_bias
    cdef const float[:, ::1] field_scale
    cdef const float[:, :, ::1] field_bias
    cdef readonly float prior

    def __init__(self, weights, context):
        self.field_1, self.field_2, self.field_out = weights["field_1"], weights["field_2"], weights["field_out"]
        self.record_1, self.record_2, self.record_out = weights["record_1"], weights["record_2"], weights["record_out"]
        self.record_sum, self.record_max = weights["record_sum"], weights["record_max"]
        self.neighbourhood_1, self.neighbourhood_2 = weights["neighbourhood_1"], weights["neighbourhood_2"]
        self.neighbourhood_pair, self.neighbourhood_out = weights["neighbourhood_pair"], weights["neighbourhood_out"]
        self.field_2_bias, self.record_2_bias = weights["field_2_bias"], weights["record_2_bias"]
        self.neighbourhood_2_bias = weights["neighbourhood_2_bias"]
        self.field_scale, self.field_bias, self.prior = context.field_scale, context.field_bias, context.prior[0]
        self.record_bias, self.neighbourhood_bias = context.record_bias, context.neighbourhood_bias

    def weigh_pairs(self, const float[:, ::1] whole, const float[:, :, ::1] fields, const signed char[:, ::1] levels):
        """Each pair's log-odds on its own, its fields' parts of those, and its summary for `weigh_neighbourhoods`."""
        cdef Py_ssize_t pair, count = len(levels)
        result = np.empty(count, np.float32), np.zeros_like(levels, np.float32), np.empty((count, WIDTH), np.float32)
        cdef float* log_odds = <float*>address(result[0])
        cdef float* evidence = <float*>address(result[1])
        cdef float* summary = <float*>address(result[2])
        cdef float hidden[WIDTH]
        cdef float total[WIDTH]
        cdef float largest[WIDTH]
        cdef float wide[WIDE]
        cdef int field, at, width = levels.shape[1]
        with nogil:
            for pair in range(count):
                log_odds[pair] = self.prior
                for at in range(WIDTH):
                    total[at] = largest[at] = 0
                for field in range(width):
                    if levels[pair, field] < BLANK:
                        continue
                    self.read_field(&fields[pair, field, 0], field, levels[pair, field], hidden)
                    for at in range(WIDTH):
                        total[at] += hidden[at]
                        largest[at] = hidden[at] if hidden[at] > largest[at] else largest[at]
                    if levels[pair, field] > BLANK:
                        evidence[field] = dot(hidden, &self.field_out[0, 0])
                        log_odds[pair] += evidence[field]
                copy(&self.record_bias[0], WIDE, wide)
                accumulate(&whole[pair, 0], whole.shape[1], &self.record_1[0, 0], WIDE, wide)
                accumulate(total, WIDTH, &self.record_sum[0, 0], WIDE, wide)
                accumulate(largest, WIDTH, &self.record_max[0, 0], WIDE, wide)
                rectify(wide, WIDE)
                copy(&self.record_2_bias[0], WIDTH, summary)
                accumulate(wide, WIDE, &self.record_2[0, 0], WIDTH, summary)
                rectify(summary, WIDTH)
                log_odds[pair] += dot(summary, &self.record_out[0, 0])
                evidence, summary = evidence + width, summary + WIDTH
        return result

    cdef inline void read_field(self, const float* features, int field, int level, float* out) noexcept nogil:
        cdef float first[WIDTH]
        cdef const float* scale = &self.field_scale[field, 0]
        cdef const float* bias = &self.field_bias[field, level, 0]
        cdef int at
        for at in range(WIDTH):
            first[at] = 0
        accumulate(features, self.field_1.shape[0], &self.field_1[0, 0], WIDTH, first)
        for at in range(WIDTH):
            first[at] = first[at] * scale[at] + bias[at]
        rectify(first, WIDTH)
        copy(&self.field_2_bias[0], WIDTH, out)
        accumulate(first, WIDTH, &self.field_2[0, 0], WIDTH, out)
        rectify(out, WIDTH)

    def weigh_neighbourhoods(self, const float[:, ::1] summaries, const float[:, ::1] neighbourhoods):
        """What the records around each pair add to its log-odds."""
        result = np.empty(len(summaries), np.float32)
        cdef float[::1] evidence = result
        cdef float wide[WIDE]
        cdef float hidden[WIDTH]
        cdef Py_ssize_t pair
        with nogil:
            for pair in range(len(summaries)):
                copy(&self.neighbourhood_bias[0], WIDE, wide)
                accumulate(&neighbourhoods[pair, 0], neighbourhoods.shape[1], &self.neighbourhood_1[0, 0], WIDE, wide)
                accumulate(&summaries[pair, 0], WIDTH, &self.neighbourhood_pair[0, 0], WIDE, wide)
                rectify(wide, WIDE)
                copy(&self.neighbourhood_2_bias[0], WIDTH, hidden)
                accumulate(wide, WIDE, &self.neighbourhood_2[0, 0], WIDTH, hidden)
                rectify(hidden, WIDTH)
                evidence[pair] = dot(hidden, &self.neighbourhood_out[0, 0])
        return result
