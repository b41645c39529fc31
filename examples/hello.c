// Greets its arguments, and sums the squares of 0 to 15 in one vector.
#include <nyuzi.h>
#include <stdio.h>

int main(int argc, char **argv) {
    printf("Hello, %s!\n", argc > 1 ? argv[1] : "world");

    volatile veci16_t numbers = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    veci16_t squares = numbers * numbers;
    int sum = 0;
    for (int lane = 0; lane < 16; lane++) sum += squares[lane];
    printf("The squares add up to %d, and average %.1f.\n", sum, sum / 16.0);
}
