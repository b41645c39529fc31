// flags: --abi lp64
// AVX2 code runs on every target. Each line is a hash of one intrinsic's results on random lanes.
#include <immintrin.h>
#include <stdio.h>

static unsigned state = 1;

static __attribute__((noinline)) __m256i random_lanes(void) {
    static const unsigned edges[] = {0, 0x80008000, 0x7fff7fff, 0xffffffff};
    __v8su lanes;
    for (int i = 0; i < 8; i++) {
        state = state * 1664525 + 1013904223;
        lanes[i] = state >> 30 ? (state ^ state >> 13) >> (state >> 27 & 1) * 17 : edges[state >> 20 & 3];
    }
    return (__m256i)lanes;
}

static __attribute__((noinline)) unsigned mix(unsigned hash, __m256i result) {
    for (int i = 0; i < 8; i++) hash = (hash << 5 | hash >> 27) * 31 + ((__v8su)result)[i];
    return hash;
}

#define SHOW(expression)                                     \
    {                                                        \
        unsigned hash = 0;                                   \
        for (volatile int round = 0; round < 12; round++) {  \
            __m256i a = random_lanes(), b = random_lanes();  \
            hash = mix(hash, (__m256i)(expression));         \
        }                                                    \
        printf("%08x %s\n", hash, #expression);              \
    }
#define LOW(x) _mm256_castsi256_si128(x)
#define WIDE(x) _mm256_zextsi128_si256(x)
#define FLOATS(x) _mm256_cvtepi32_ps(x)
#define COUNT(x) _mm_cvtsi32_si128(((__v8su)x)[0] % 40)

int main(void) {
    SHOW(_mm256_madd_epi16(a, b))
    SHOW(_mm256_maddubs_epi16(a, b))
    SHOW(_mm256_mulhi_epi16(a, b))
    SHOW(_mm256_mulhi_epu16(a, b))
    SHOW(_mm256_mulhrs_epi16(a, b))
    SHOW(_mm256_avg_epu8(a, b))
    SHOW(_mm256_sad_epu8(a, b))
    SHOW(_mm256_sign_epi8(a, b))
    SHOW(_mm256_packs_epi16(a, b))
    SHOW(_mm256_packs_epi32(a, b))
    SHOW(_mm256_packus_epi16(a, b))
    SHOW(_mm256_packus_epi32(a, b))
    SHOW(_mm256_shuffle_epi8(a, b))
    SHOW(_mm256_permutevar_ps((__m256)a, b))
    SHOW(_mm256_sll_epi32(a, COUNT(b)))
    SHOW(_mm256_sra_epi16(a, COUNT(b)))
    SHOW(_mm256_srli_epi64(a, ((__v8su)b)[1] % 80))
    SHOW(_mm256_addsub_ps(FLOATS(a), FLOATS(b)))
    SHOW(WIDE(_mm_packus_epi16(LOW(a), LOW(b))))
    SHOW(WIDE(_mm_shuffle_epi8(LOW(a), LOW(b))))
    SHOW(WIDE(_mm_maddubs_epi16(LOW(a), LOW(b))))
    SHOW(WIDE(_mm_madd_epi16(LOW(a), LOW(b))))
}
