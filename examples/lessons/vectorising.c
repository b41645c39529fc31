// Four loops, each of which asks something else of a vectoriser.
#include <stdio.h>

enum { LENGTH = 1000 };
int first[LENGTH], second[LENGTH];

__attribute__((noinline)) void scale(void) {
    for (int i = 0; i < LENGTH; i++)
        second[i] = 3 * first[i];
}

__attribute__((noinline)) void clip(void) {
    for (int i = 0; i < LENGTH; i++)
        if (second[i] > 100)
            second[i] = 100;
}

__attribute__((noinline)) int total(void) {
    int sum = 0;
    for (int i = 0; i < LENGTH; i++)
        sum += second[i];
    return sum;
}

__attribute__((noinline)) void follow(void) {
    for (int i = 2; i < LENGTH; i++)
        second[i] ^= second[i - 2];
}

int main(void) {
    for (int i = 0; i < LENGTH; i++)
        first[i] = i % 64;
    scale();
    clip();
    follow();
    printf("%d\n", total());
}
