/* Sixteen doubles, one point to a lane, in the widest registers of this build.
   Every operation rounds as its scalar form does, so all builds give the same bits. */
#pragma once
#include <math.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

#if defined(__AVX512F__)
#define WIDTH 8
#define NATIVE(name) _mm512_##name##_pd
#define LESS(a, b) _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ)
#define PICK_LESS(a, b, yes, no) _mm512_mask_blend_pd(LESS(a, b), no, yes)
#define PICK_BITS(mask, yes, no) _mm512_mask_blend_pd(mask, no, yes)
#elif defined(__AVX2__)
#define WIDTH 4
#define NATIVE(name) _mm256_##name##_pd
#define LESS(a, b) _mm256_movemask_pd((native)(a < b))
#define PICK_LESS(a, b, yes, no) _mm256_blendv_pd(no, yes, (native)(a < b))
#define PICK_BITS(mask, yes, no) _mm256_blendv_pd(no, yes, (native)(((mask) + (bits){0}) << (bits){63, 62, 61, 60}))
#else
#define WIDTH 2
#define LESS(a, b) ((a[0] < b[0]) | (a[1] < b[1]) << 1)
#define BLEND(ones, yes, no) ((native)((ones & (bits)yes) | (~ones & (bits)no)))
#define PICK_LESS(a, b, yes, no) BLEND((bits)(a < b), yes, no)
#define PICK_BITS(mask, yes, no) BLEND((-(bits){(mask) & 1, (mask) >> 1 & 1}), yes, no)
#endif

#ifdef NATIVE
#define LEAST(a, b) NATIVE(min)(a, b)
#define MOST(a, b) NATIVE(max)(a, b)
#define ROOT(a) NATIVE(sqrt)(a)
#else
#define LEAST(a, b) PICK_LESS(a, b, a, b)
#define MOST(a, b) PICK_LESS(b, a, a, b)
#define ROOT(a) ((native){sqrt(a[0]), sqrt(a[1])})
#endif

typedef double native __attribute__((vector_size(WIDTH * 8), aligned(8), may_alias));
typedef long long bits __attribute__((vector_size(WIDTH * 8)));
typedef int whole __attribute__((vector_size(WIDTH * 4), aligned(4), may_alias));
typedef struct { native part[16 / WIDTH]; } lanes;

#define ALWAYS static inline __attribute__((always_inline))
#define EACH _Pragma("GCC unroll 8") for (int i = 0; i < 16 / WIDTH; i++)
#define LANEWISE(expression) { lanes result; EACH result.part[i] = expression; return result; }

ALWAYS lanes lanes_load(const double *from) LANEWISE(((const native *)from)[i])
ALWAYS lanes lanes_load_whole(const int *from) LANEWISE(__builtin_convertvector(((const whole *)from)[i], native))
ALWAYS lanes lanes_all(double value) LANEWISE(value - (native){0})
ALWAYS lanes lanes_add(lanes a, lanes b) LANEWISE(a.part[i] + b.part[i])
ALWAYS lanes lanes_sub(lanes a, lanes b) LANEWISE(a.part[i] - b.part[i])
ALWAYS lanes lanes_mul(lanes a, lanes b) LANEWISE(a.part[i] * b.part[i])
ALWAYS lanes lanes_div(lanes a, lanes b) LANEWISE(a.part[i] / b.part[i])
ALWAYS lanes lanes_min(lanes a, lanes b) LANEWISE(LEAST(a.part[i], b.part[i]))
ALWAYS lanes lanes_max(lanes a, lanes b) LANEWISE(MOST(a.part[i], b.part[i]))
ALWAYS lanes lanes_sqrt(lanes a) LANEWISE(ROOT(a.part[i]))
ALWAYS lanes lanes_abs(lanes a) LANEWISE((native)((bits)a.part[i] & 0x7fffffffffffffffLL))
ALWAYS lanes lanes_pick(lanes a, lanes b, lanes yes, lanes no)
    LANEWISE(PICK_LESS(a.part[i], b.part[i], yes.part[i], no.part[i]))
ALWAYS lanes lanes_where(unsigned mask, lanes yes, lanes no)
    LANEWISE(PICK_BITS(mask >> i * WIDTH, yes.part[i], no.part[i]))
ALWAYS lanes lanes_gather(const double *const *from, long at) {
    lanes result;
    EACH _Pragma("GCC unroll 8") for (int j = 0; j < WIDTH; j++) result.part[i][j] = from[i * WIDTH + j][at];
    return result;
}
ALWAYS void lanes_store(double *to, lanes a) { EACH ((native *)to)[i] = a.part[i]; }
ALWAYS unsigned lanes_less(lanes a, lanes b) {
    unsigned mask = 0;
    EACH mask |= (unsigned)LESS(a.part[i], b.part[i]) << (i * WIDTH);
    return mask;
}
ALWAYS double lanes_lowest(lanes a) {
    native low = a.part[0];
    EACH low = LEAST(low, a.part[i]);
    _Pragma("GCC unroll 3") for (int step = WIDTH / 2; step; step /= 2) {
        native swapped;
        _Pragma("GCC unroll 8") for (int i = 0; i < WIDTH; i++) swapped[i] = low[i ^ step];
        low = LEAST(low, swapped);
    }
    return low[0];
}
ALWAYS void lanes_deal(unsigned mask, const double *from, double *yes, double *no) {
#ifdef __AVX512F__
    EACH {
        __mmask8 chosen = mask >> 8 * i;
        int count = __builtin_popcount(chosen);
        __m512d values = _mm512_loadu_pd(from + 8 * i);
        _mm512_mask_storeu_pd(yes, (1 << count) - 1, _mm512_maskz_compress_pd(chosen, values));
        _mm512_mask_storeu_pd(no, 0xff >> count, _mm512_maskz_compress_pd(~chosen, values));
        yes += count, no += 8 - count;
    }
#else
    _Pragma("GCC unroll 16") for (int i = 0; i < 16; i++) {
        long chosen = mask >> i & 1;
        no[(yes - no) & -chosen] = from[i];
        yes += chosen, no += 1 - chosen;
    }
#endif
}
