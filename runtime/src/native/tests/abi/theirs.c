/* Each our_X in ours.ll hands its arguments on to their_X, so one check covers both directions. */
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define CHECK(condition) ((condition) ? 0 : printf("line %d: %s\n", __LINE__, #condition))
#define BOTH(result, name, ...) result our_##name(__VA_ARGS__); result their_##name(__VA_ARGS__)

typedef int int8 __attribute__((vector_size(32)));
typedef short short8 __attribute__((vector_size(16)));
struct mixed { long whole; double real; };
struct odd { char bytes[23]; };
struct large { int words[101]; };

BOTH(double, scalars, signed char a, unsigned short b, int c, long d, long e, long f, int g,
     float h, double i, double j, double k, double l, double m, double n, double o, float p, long q) {
    CHECK(a == -1 && b == 65535 && c == 3 && d == 4 && e == 5 && f == 6 && g == -7 && q == 1L << 40);
    CHECK(h == 1 && i == 2 && j == 3 && k == 4 && l == 5 && m == 6 && n == 7 && o == 8 && p == 9);
    CHECK((uintptr_t)__builtin_frame_address(0) % 16 == 0);
    return 0.25;
}

BOTH(__int128, wide, __int128 a, long b, long c, long d, __int128 e, long f) {
    CHECK(b == 2 && c == 3 && d == 4 && f == 6);
    return a - e;
}

BOTH(struct mixed, pair, struct mixed x) { return (struct mixed){x.whole + 1, x.real * 2}; }

BOTH(struct large, objects, struct odd a, int b, struct large c) {
    CHECK(strcmp(a.bytes, "twenty-two characters.") == 0 && b == 2);
    for (int i = 0; i < 101; i++) c.words[i] += i;
    return c;
}

BOTH(int8, vectors, short8 a, int8 b, int8 c, int8 d, int8 e, int8 f, int8 g, int8 h, int8 i) {
    CHECK(a[0] == -1 && a[7] == 8);
    return b + c + d + e + f + g + h + 2 * i;
}

double our_sum(int count, ...);
double our_call_of_sum(double (*)(int, ...));
double their_sum(int count, ...) {
    va_list list;
    va_start(list, count);
    double sum = 0;
    while (count--) {
        sum += va_arg(list, long);
        sum *= va_arg(list, double);
    }
    va_end(list);
    return sum;
}

int their_counter = 40;
extern int our_counter;
int our_globals(int key), our_frames(long bytes);
void their_fill(char *small, char *large, long bytes, long d, long e, long f, long on_stack) {
    CHECK((uintptr_t)small % 64 == 0 && (uintptr_t)large % 256 == 0 && on_stack == 7);
    memset(small, 1, bytes);
    memset(large, 2, 100000);
}

int main(void) {
    CHECK(our_scalars(-1, 65535, 3, 4, 5, 6, -7, 1, 2, 3, 4, 5, 6, 7, 8, 9, 1L << 40) == 0.25);
    CHECK(our_wide((__int128)9 << 70, 2, 3, 4, (__int128)1 << 70 | 5, 6) == ((__int128)8 << 70) - 5);
    struct mixed pair = our_pair((struct mixed){6, 1.5});
    CHECK(pair.whole == 7 && pair.real == 3);

    struct large large;
    for (int i = 0; i < 101; i++) large.words[i] = 2 * i + 1;
    large = our_objects((struct odd){"twenty-two characters."}, 2, large);
    for (int i = 0; i < 101; i++) CHECK(large.words[i] == 3 * i + 1);

    int8 v = {1, 2, 3, 4, 5, 6, 7, 8};
    v = our_vectors((short8){-1, 2, 3, 4, 5, 6, 7, 8}, v, v, v, v, v, v, v, 10 * v);
    CHECK(v[0] == 27 && v[7] == 216);

#define PAIRS 9, 1L, 2., 3L, 4., 5L, 6., 7L, 8., 9L, 1., 2L, 3., 4L, 5., 6L, 7., 8L, 9.
    CHECK(our_sum(PAIRS) == their_sum(PAIRS));
    CHECK(our_call_of_sum(their_sum) == their_sum(PAIRS));

    int globals[] = {40, 11, 12, 13, 0, 5, -1};
    for (int key = 0; key < 7; key++) CHECK(our_globals(key) == globals[key]);
    CHECK(our_counter == 7);
    CHECK(our_frames(1) == 3 && our_frames(50000) == 3);
    puts("done");
}
