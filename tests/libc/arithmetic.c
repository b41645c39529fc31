// The builtins, against the host's hardware.
#include <math.h>

#include "random.h"

static unsigned long long hashes[64];

#define CHECK(value) (*hash = (*hash ^ *hash >> 29 ^ (uint64_t)(value)) * 0x9e3779b97f4a7c15, hash++)

int main(void) {
    unsigned long long *hash = hashes;
    for (int turn = 0; turn < 10 * ROUNDS; turn++) {
        hash = hashes;
        uint64_t m = random_integer(), n = random_integer();
        uint32_t i = m >> below(33), j = n >> below(33);
        if (n + 1 < 2) n = 3;
        if (j + 1 < 2) j = 3;
        CHECK(i / j), CHECK(i % j), CHECK((int)i / (int)j), CHECK((int)i % (int)j);
        CHECK(m / n), CHECK(m % n), CHECK((int64_t)m / (int64_t)n), CHECK((int64_t)m % (int64_t)n);
        CHECK(wide(m)), CHECK(wide((int64_t)m)), CHECK(wide(i)), CHECK(wide((int)i));
        CHECK(narrow(m)), CHECK(narrow((int64_t)m));

        double x = random_double(), y = random_double(), z = below(2) ? random_double() : -(x * y);
        CHECK(wide(x + y)), CHECK(wide(x - y)), CHECK(wide(x * y)), CHECK(wide(x / y)), CHECK(wide(sqrt(x)));
        CHECK(wide(fma(x, y, z))), CHECK(wide(fmod(x, y))), CHECK(narrow(x));
        CHECK(x < y | (x <= y) << 1 | (x == y) << 2 | (x >= y) << 3 | (x > y) << 4 | isunordered(x, y) << 5);
        CHECK(wide(floor(x))), CHECK(wide(ceil(x))), CHECK(wide(trunc(x))), CHECK(wide(round(x)));
        CHECK(wide(rint(x))), CHECK(fabs(x) < 0x1p63 ? (int64_t)x : 0), CHECK(fabs(x) < 0x1p31 ? (int)x : 0);
        CHECK(x >= 0 && x < 0x1p64 ? (uint64_t)x : 0), CHECK(x >= 0 && x < 0x1p32 ? (uint32_t)x : 0);

        float a = random_float(), b = random_float(), c = below(2) ? random_float() : -(a * b);
        CHECK(narrow(a / b)), CHECK(narrow(sqrtf(a))), CHECK(narrow(fmaf(a, b, c))), CHECK(narrow(fmodf(a, b)));
        CHECK(wide(a)), CHECK(narrow(floorf(a))), CHECK(narrow(ceilf(a))), CHECK(narrow(truncf(a)));
        CHECK(narrow(roundf(a))), CHECK(narrow(rintf(a))), CHECK(fabsf(a) < 0x1p63f ? (int64_t)a : 0);
    }
    for (unsigned long long *each = hashes; each < hash; each++) printf("%d %llx\n", (int)(each - hashes), *each);
}
