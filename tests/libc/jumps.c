// Values that only the code after a `longjmp` needs, while every register and spill slot is in demand.
#include <setjmp.h>
#include <stdio.h>

typedef int Vector __attribute__((vector_size(64)));

#define EIGHT(f, p) f(p##0) f(p##1) f(p##2) f(p##3) f(p##4) f(p##5) f(p##6) f(p##7)
#define DEFINE(name) int name = next();
#define VECTOR(name) Vector name = lanes + next();
#define PRINT(name) printf("%d ", name);
#define STORE(name) lanes ^= name;

static jmp_buf landing;
static volatile Vector lanes = {1, 2, 3};

__attribute__((noinline)) static int next(void) {
    static volatile int count;
    return count += 3;
}

__attribute__((noinline)) static void leave(void) {
    EIGHT(VECTOR, v)
    if (next()) longjmp(landing, 1);
    EIGHT(STORE, v)
}

__attribute__((noinline)) static void attempt(void) {
    EIGHT(DEFINE, a) EIGHT(DEFINE, b)
    if (!setjmp(landing)) {
        EIGHT(DEFINE, c) EIGHT(DEFINE, d)
        leave();
        EIGHT(PRINT, c) EIGHT(PRINT, d)
        return;
    }
    EIGHT(PRINT, a) EIGHT(PRINT, b)
}

int main(void) {
    EIGHT(VECTOR, v)
    attempt();
    EIGHT(STORE, v)
    printf("%d %d\n", lanes[0], lanes[15]);
}
