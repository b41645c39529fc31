/* Functions that the interpreter takes from the linked library, beside ones that it has itself. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int ascending(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

int main(void) {
    char text[] = "7,3,5";
    int numbers[3], count = 0, last;
    for (char *word = strtok(text, ","); word; word = strtok(0, ",")) numbers[count++] = atoi(word);
    qsort(numbers, count, sizeof *numbers, ascending);
    errno = 0;
    count = sscanf("12", "%d", &last);
    printf("%d %d %d %d %d %d %g\n", numbers[0], numbers[1], numbers[2], count, last, errno, strtod("2.5e1", 0));
    return 0;
}
