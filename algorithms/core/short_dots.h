/* Dot products of 16 queries with up to 16 references, in 16-bit integers: exact, and faster than float32.
   A quad is four coordinates. `queries` is [quad][lane], a reference is a row of quads, `out` is [reference][lane]. */
#pragma once
#include <stdint.h>
#include "lanes.h"

typedef int32_t pairs __attribute__((vector_size(WIDTH * 8), aligned(4), may_alias));
typedef uint64_t unsigned_bits __attribute__((vector_size(WIDTH * 8)));
#if defined(__AVX512F__)
#define PAIR_DOTS(a, b) (pairs) _mm512_madd_epi16((__m512i)a, (__m512i)b)
#elif defined(__AVX2__)
#define PAIR_DOTS(a, b) (pairs) _mm256_madd_epi16((__m256i)a, (__m256i)b)
#elif defined(__x86_64__)
#define PAIR_DOTS(a, b) (pairs) _mm_madd_epi16((__m128i)a, (__m128i)b)
#else
#define PAIR_DOTS(a, b) ((a << 16 >> 16) * (b << 16 >> 16) + (a >> 16) * (b >> 16))
#endif
/* As many references at a time as leave their sums in registers. */
#define ROWS (WIDTH == 8 ? 8 : WIDTH / 2)
#define EACH_ROW _Pragma("GCC unroll 8") for (int r = 0; r < ROWS; r++)

/* Most processors with AVX-512 can multiply and add in one step, with the same result. */
ALWAYS pairs add_pair_dots(int fused, pairs sums, pairs a, pairs b) {
#ifdef __AVX512F__
    if (fused) {
        __asm__("vpdpwssd %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
        return sums;
    }
#endif
    return sums + PAIR_DOTS(a, b);
}

ALWAYS void dot_rows(
    int fused, int scattered, const int64_t *queries, const int64_t *const *references, int count, long quads,
    double *out
) {
    /* A scan goes on to the rows after these. Of scattered rows, only the rest of this call's are known. */
    const int64_t *upcoming = references[count - 1] + quads;
    for (int first = 0; first < count; first += ROWS) {
        pairs sums[ROWS][16 / WIDTH];
        const int64_t *rows[ROWS], *next[ROWS];
        EACH_ROW {
            rows[r] = references[first + r < count ? first + r : first];
            next[r] = references[first + ROWS + r < count ? first + ROWS + r : first];
            EACH sums[r][i] = (pairs){0};
        }
        for (long at = 0; at < quads; at++) {
            if (scattered) __builtin_prefetch(next[at & (ROWS - 1)] + (at & -ROWS));
            else __builtin_prefetch(upcoming + first * quads + at * ROWS, 0, 2);
            EACH_ROW {
                pairs reference = (pairs)(rows[r][at] + (bits){0});
                EACH sums[r][i] = add_pair_dots(fused, sums[r][i], ((const pairs *)(queries + 16 * at))[i], reference);
            }
        }
        /* Each lane has two half sums. Added and biased under the bits of 2^52, they read as a double. */
        EACH_ROW EACH {
            bits both = (bits)sums[r][i];
            bits biased = ((both + (bits)((unsigned_bits)both >> 32)) & 0xffffffff) ^ 0x4330000080000000LL;
            ((native *)(out + 16 * (first + r)))[i] = (native)biased - (0x1p52 + 0x1p31);
        }
    }
}

static void short_dots(const int64_t *queries, const int64_t *const *references, int count, long quads, double *out) {
    int scattered = (uint64_t)(references[count - 1] - references[0]) >= 16 * (uint64_t)quads;
#ifdef __AVX512F__
    if (__builtin_cpu_supports("avx512vnni")) return dot_rows(1, scattered, queries, references, count, quads, out);
#endif
    dot_rows(0, scattered, queries, references, count, quads, out);
}
