/* Dot products of 16 queries with 16 references, in 16-bit integers: exact, and twice as fast as float32.
   `queries` is [pair of coordinates][lane]; each reference is a row of pairs; `out` is [reference][lane]. */
#pragma once
#include <stdint.h>
#include "lanes.h"

typedef int32_t pairs __attribute__((vector_size(WIDTH * 8), aligned(4), may_alias));
#if defined(__AVX512F__)
#define PAIR_DOTS(a, b) (pairs) _mm512_madd_epi16((__m512i)a, (__m512i)b)
#elif defined(__AVX2__)
#define PAIR_DOTS(a, b) (pairs) _mm256_madd_epi16((__m256i)a, (__m256i)b)
#elif defined(__x86_64__)
#define PAIR_DOTS(a, b) (pairs) _mm_madd_epi16((__m128i)a, (__m128i)b)
#else
#define PAIR_DOTS(a, b) ((a << 16 >> 16) * (b << 16 >> 16) + (a >> 16) * (b >> 16))
#endif
#define UNROLLED _Pragma("GCC unroll 8") for

/* WIDTH references at a time keep eight sums in registers. `upcoming` is fetched into the cache meanwhile. */
static inline void short_dots(
    const int32_t *queries, const int32_t *const *references, int count, long length, const char *upcoming, double *out
) {
    for (int first = 0; first < count; first += WIDTH) {
        pairs sums[WIDTH][8 / WIDTH] = {0};
        const int32_t *rows[WIDTH];
        UNROLLED (int r = 0; r < WIDTH; r++) rows[r] = references[first + r < count ? first + r : first];
        for (long at = 0; at < length; at++) {
            __builtin_prefetch(upcoming + 4 * (first * length + at * WIDTH), 0, 2);
            UNROLLED (int r = 0; r < WIDTH; r++) {
                pairs reference = rows[r][at] + (pairs){0};
                UNROLLED (int i = 0; i < 8 / WIDTH; i++)
                    sums[r][i] += PAIR_DOTS(((const pairs *)(queries + 16 * at))[i], reference);
            }
        }
        int32_t spilled[WIDTH * 16];
        UNROLLED (int r = 0; r < WIDTH; r++)
            UNROLLED (int i = 0; i < 8 / WIDTH; i++) ((pairs *)(spilled + 16 * r))[i] = sums[r][i];
        for (int i = 0; i < WIDTH * 16; i++) out[16 * first + i] = spilled[i];
    }
}
