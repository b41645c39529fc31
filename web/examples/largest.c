// Reads numbers from standard input, and prints the largest.
#include <stdio.h>

int main(void) {
    int number, largest = 0, count = 0;
    while (scanf("%d", &number) == 1) {
        if (count++ == 0 || number > largest)
            largest = number;
    }
    printf("The largest of %d is %d.\n", count, largest);
}
