// Hashes the bits of what each optional unit computes, on all pairs of awkward operands.
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define N 16

union {
    uint32_t bits[N];
    float f[N];
    int i[N];
} w = {{1, 0x80000000, 0x7f800000, 0xff800000, 0x7f800001, 0xffc12345, 0x007fffff, 0x00800000,
        0x7f7fffff, 0x3f800000, 0xbf800001, 0x4f000000, 0x33800000, 0x40490fdb, 7, 0xfffffff3}};
union {
    uint64_t bits[N];
    double d[N];
} l = {{0, 1ull << 63, 0x7ffull << 52, 0xfffull << 52, (0x7ffull << 52) + 1, 0xfff8000012345678, 1,
        (1ull << 52) - 1, (0x7ffull << 52) - 1, 0x3ffull << 52, 0xbff0000000000001,
        0x41dfffffffc00000, 0x3ca0000000000000, 0x400921fb54442d18, 0x36a0000000000001,
        0x47effffff0000000}};
unsigned char bytes[100];
int words[100];

__attribute__((noinline)) static uint32_t mix(uint32_t hash, const void *data, size_t size) {
    for (const unsigned char *byte = data; size--;) hash = (hash ^ *byte++) * 16777619;
    return hash;
}

#define PAIRS(type, expression)                                  \
    do {                                                         \
        uint32_t hash = 1;                                       \
        for (int a = 0; a < N; a++) {                            \
            type row[N];                                         \
            for (int b = 0; b < N; b++) row[b] = expression;     \
            hash = mix(hash, row, sizeof row);                   \
        }                                                        \
        printf("%08x %s\n", (unsigned)hash, #expression);        \
    } while (0)

int main(int count, char **arguments) {
    PAIRS(int, w.i[a] / w.i[b]);
    PAIRS(int, w.i[a] % w.i[b]);
    PAIRS(uint32_t, w.bits[a] / w.bits[b]);
    PAIRS(uint32_t, w.bits[a] % w.bits[b]);
    PAIRS(float, w.f[a] / w.f[b]);
    PAIRS(float, sqrtf(w.f[b]));
    // Which of two NaNs a commutative operation gives is the compiler's choice.
    PAIRS(float, isnan(w.f[a]) ? 0 : fmaf(w.f[a], w.f[b], w.f[(a + 3) % N]));
    PAIRS(double, isnan(l.d[a]) ? 0 : l.d[a] + l.d[b]);
    PAIRS(double, isnan(l.d[a]) ? 0 : l.d[a] * l.d[b]);
    PAIRS(double, l.d[a] - l.d[b]);
    PAIRS(double, l.d[a] / l.d[b]);
    PAIRS(double, sqrt(l.d[b]));
    PAIRS(int, (l.d[a] < l.d[b]) + 2 * (l.d[a] == l.d[b]) + 4 * (l.d[a] >= l.d[b]));
    PAIRS(float, (float)l.d[b]);
    PAIRS(double, (double)w.f[b]);
    PAIRS(double, (double)w.i[b] - w.bits[a]);
    PAIRS(int, fabs(l.d[b]) < 2147483648.0 ? (int)l.d[b] : 0);
    for (int i = count; i < 99; i++) bytes[i] = i * 37, words[i] = i * i;
    for (int i = count; i < 90; i++) bytes[i] += bytes[i + 3], words[i] += words[i + 5];
    printf("%08x\n", (unsigned)mix(mix(1, bytes, sizeof bytes), words, sizeof words));
}
