// flags: -fstack-protector-all -w
// What attributes and linkage mean, on every target.
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>

__attribute__((destructor(300))) static void sooner(void) { puts("sooner"); }
__attribute__((destructor(200))) static void later(void) { puts("later"); }
__attribute__((constructor(500))) static void first(void) { puts("first"); }
static void listed(void) { puts("listed"); }
__attribute__((section(".init_array"), used)) static void (*entry)(void) = listed;

static int plain(void) { return 1; }
int named(void) __attribute__((weak, alias("plain")));

struct wide { long long parts[5]; };
static _Atomic struct wide shared;

int main(int argc, char **argv) {
    shared = (struct wide){{1, 2, 3, 4, argc}};
    struct wide old = __c11_atomic_exchange(&shared, (struct wide){{6}}, __ATOMIC_SEQ_CST), now = shared;
    printf("%lld %lld %d %d\n", old.parts[4], now.parts[0], named(), FLT_ROUNDS);
    printf("%2$s %1$*3$d %4$ls\n", 7, "seven", 3, L"wide");
    printf("%.6f %.6f\n", tgamma(argc + 3.5), lgammaf(argc + 99));
    if (argc > 9) *(volatile long *)0 = 1;
}
