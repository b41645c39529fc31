// flags: --abi lp64
// Haswell's intrinsics on one number run on every target. Each line hashes one of them.
#include <immintrin.h>
#include <stdio.h>

typedef unsigned long long Word;

static Word state = 1;

static __attribute__((noinline)) Word random_word(void) {
    static const Word edges[] = {0, -1, 1ull << 63, 0x2020};
    state = state * 6364136223846793005 + 1442695040888963407;
    return state >> 62 ? (state ^ state >> 29) >> (state >> 40 & 48) : edges[state >> 50 & 3];
}

static __attribute__((noinline)) Word fold(__m128i lanes) {
    return lanes[0] * 3ull + lanes[1];
}

static Word with_carry(int subtracts, Word a, Word b) {
    Word wide;
    unsigned narrow;
    unsigned char carry = subtracts ? _subborrow_u64(a & 2, a, b, &wide) : _addcarry_u64(a & 2, a, b, &wide);
    carry += 2 * (subtracts ? _subborrow_u32(carry, a, b, &narrow) : _addcarry_u32(carry, a, b, &narrow));
    return wide * 5 + narrow * 4ull + carry;
}

static Word masked_move(__m128i value, __m128i mask) {
    char bytes[17] = {0};
    _mm_maskmoveu_si128(value, mask, bytes + 1);
    return fold(_mm_lddqu_si128((__m128i *)(bytes + 1)));
}

#define SHOW(expression)                                    \
    {                                                       \
        Word hash = 0;                                      \
        for (volatile int round = 0; round < 24; round++) { \
            Word a = random_word(), b = random_word();      \
            hash = (hash << 7 | hash >> 57) + (expression); \
        }                                                   \
        printf("%016llx %s\n", hash, #expression);          \
    }
#define PAIR(x, y) _mm_set_epi64x(x, y)
#define SINGLES(x) _mm_set_ps(1, 2, x % 7, (float)(long long)x / 2)
#define DOUBLES(x) _mm_set_pd(x % 7, (double)(long long)x * 1.5)

int main(void) {
    SHOW(_bzhi_u32(a, b % 300))
    SHOW(_bzhi_u64(a, b % 80))
    SHOW(__bextr_u32(a, b & 0x13f3f))
    SHOW(__bextr_u64(a, b & 0x7f7f))
    SHOW(_pdep_u32(a, b))
    SHOW(_pext_u64(a, b))
    SHOW(_mm_crc32_u8(a, b))
    SHOW(_mm_crc32_u32(a, b))
    SHOW(_mm_crc32_u64(a, b))
    SHOW(with_carry(0, a, b))
    SHOW(with_carry(1, a, b))
    SHOW(fold(_mm_clmulepi64_si128(PAIR(a, 3), PAIR(5, b), 0x01)))
    SHOW(masked_move(PAIR(a, b), PAIR(b, a)))
    SHOW(_mm_cvtss_si32(SINGLES(a)))
    SHOW(_mm_cvttss_si64(SINGLES(a)))
    SHOW(_mm_cvtsd_si64(DOUBLES(a)))
    SHOW(_mm_cvttsd_si32(DOUBLES(a)))
    SHOW(fold((__m128i)_mm_min_ss(SINGLES(a), SINGLES(b))))
    SHOW(fold((__m128i)_mm_max_sd(DOUBLES(a), DOUBLES(b))))
    SHOW(fold((__m128i)_mm_cmplt_ss(SINGLES(a), SINGLES(b))))
    SHOW(fold((__m128i)_mm_floor_sd(DOUBLES(a), DOUBLES(b))))
}
