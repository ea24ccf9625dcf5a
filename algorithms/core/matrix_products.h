/* Matrix products, a tile at a time. Each result is summed in one order, so all builds give the same bits. */
#pragma once
#include "short_dots.h"

typedef float floats __attribute__((vector_size(WIDTH * 8), aligned(4), may_alias));
typedef int32_t two_shorts __attribute__((may_alias));
enum { TILE_ROWS = 6, PANEL = 64, FLOAT_COLUMNS = 16, LANES = 2 * WIDTH, TILE_VECTORS = WIDTH == 8 ? 4 : 2 };
#define UNROLLED(index, count) _Pragma("GCC unroll 8") for (int index = 0; index < (count); index++)

ALWAYS void short_tile_by(int fused, const two_shorts *rows, const int32_t *panel, long depth, int32_t *out) {
    for (int first = 0; first < PANEL; first += TILE_VECTORS * LANES) {
        pairs sums[TILE_ROWS][TILE_VECTORS];
        UNROLLED(r, TILE_ROWS) UNROLLED(v, TILE_VECTORS) sums[r][v] = (pairs){0};
        for (long at = 0; at < depth; at++) {
            const pairs *columns = (const pairs *)(panel + at * PANEL + first);
            UNROLLED(r, TILE_ROWS) {
                pairs row = rows[r * depth + at] + (pairs){0};
                UNROLLED(v, TILE_VECTORS) sums[r][v] = add_pair_dots(fused, sums[r][v], row, columns[v]);
            }
        }
        UNROLLED(r, TILE_ROWS) UNROLLED(v, TILE_VECTORS) ((pairs *)(out + r * PANEL + first))[v] = sums[r][v];
    }
}

/* out[TILE_ROWS][PANEL] = rows[TILE_ROWS][depth] x panel[depth][PANEL], where an item is two 16-bit integers. */
static __attribute__((noinline)) void short_tile(const two_shorts *rows, const int32_t *panel, long depth, int32_t *out) {
#ifdef __AVX512F__
    if (__builtin_cpu_supports("avx512vnni")) return short_tile_by(1, rows, panel, depth, out);
#endif
    short_tile_by(0, rows, panel, depth, out);
}

/* out[TILE_ROWS][FLOAT_COLUMNS] = a[TILE_ROWS][depth] x b[depth][FLOAT_COLUMNS]. A step leads to the next row. */
ALWAYS void float_tile(const float *a, long a_step, const float *b, long b_step, long depth, float *out, long out_step) {
    for (int first = 0; first < FLOAT_COLUMNS; first += LANES) {
        floats sums[TILE_ROWS];
        UNROLLED(r, TILE_ROWS) sums[r] = (floats){0};
        for (long at = 0; at < depth; at++)
            UNROLLED(r, TILE_ROWS) sums[r] += a[r * a_step + at] * *(const floats *)(b + at * b_step + first);
        UNROLLED(r, TILE_ROWS) *(floats *)(out + r * out_step + first) = sums[r];
    }
}
