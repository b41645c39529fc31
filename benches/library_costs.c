// Prints the cycles that one thread spends on an operation, with its loads and its store, once the
// caches are warm. Nyuzi only: trilane run benches/library_costs.c
#include <math.h>
#include <nyuzi.h>
#include <stdio.h>
#include <stdlib.h>

enum { REPEATS = 10 };

static volatile unsigned a = 123456789, b = 1234, word;
static volatile float f = 3.7f, g = 1.3f, single;
static volatile double x = 3.7, y = 1.3, wide;
static void *volatile block;

#define MEASURE(statement)                                                              \
    for (int is_warm = 0; is_warm < 2; is_warm++) {                                     \
        unsigned start = get_cycle_count();                                             \
        _Pragma("nounroll") for (int turn = 0; turn < REPEATS; turn++) statement;       \
        unsigned cycles = get_cycle_count() - start;                                    \
        if (is_warm) printf("%5u  %s\n", cycles / REPEATS, #statement);                 \
    }

int main(void) {
    MEASURE(word = a + b)
    MEASURE(word = a / b)
    MEASURE(single = f / g)
    MEASURE(single = sqrtf(f))
    MEASURE(single = sinf(f))
    MEASURE(single = powf(f, g))
    MEASURE(wide = x + y)
    MEASURE(wide = x * y)
    MEASURE(wide = x / y)
    MEASURE(wide = sin(x))
    MEASURE(free(block = malloc(40)))
}
