// A program's surroundings: arguments, input, constructors, jumps, errors and the ways out.
#include <errno.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static jmp_buf landing;
static _Thread_local int own = 7;

__attribute__((constructor)) static void begin(void) { puts("constructor"); }
static void first(void) { puts("registered first"); }
static void second(void) { puts("registered second"); }

__attribute__((noinline)) static int descend(int depth) {
    if (depth == 0) longjmp(landing, own++ - 7);
    return printf("%d ", depth) + descend(depth - 1);
}

int main(int count, char **arguments) {
    atexit(first);
    atexit(second);
    for (int at = 1; at <= count; at++) puts(arguments[at] ? arguments[at] : "no more");

    int number = 0, kept = count * 1000;
    char line[8];
    int assigned = scanf("%d", &number);
    printf("%d %d %d\n", assigned, number, ungetc(getchar(), stdin));
    char *whole = NULL;
    size_t room = 0;
    assigned = getline(&whole, &room, stdin);
    printf("%d %s", assigned, whole);
    while (fgets(line, sizeof line, stdin)) printf("[%s]", line);
    printf(" %d %d\n", feof(stdin) != 0, getchar());

    volatile int jumps = 0;
    switch (setjmp(landing)) {
    case 0: descend(3);
    case 1: if (++jumps < 3) descend(2);
    default: printf("landed %d %d\n", jumps, kept);
    }

    fputs("not on standard output\n", stderr);
    if (!fopen("no/such/file", "r")) puts(strerror(errno));
    return 0;
}
