// One dot product, with one running sum and with four.
#include <stdio.h>

enum { LENGTH = 256 };
float left[LENGTH], right[LENGTH];

__attribute__((noinline)) float one_sum(const float *a, const float *b, int count) {
    float sum = 0;
    for (int i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

__attribute__((noinline)) float four_sums(const float *a, const float *b, int count) {
    float s0 = 0, s1 = 0, s2 = 0, s3 = 0;
    for (int i = 0; i < count; i += 4) {
        s0 += a[i] * b[i];
        s1 += a[i + 1] * b[i + 1];
        s2 += a[i + 2] * b[i + 2];
        s3 += a[i + 3] * b[i + 3];
    }
    return (s0 + s1) + (s2 + s3);
}

int main(void) {
    for (int i = 0; i < LENGTH; i++) {
        left[i] = i;
        right[i] = 2;
    }
    printf("%d %d\n", (int)one_sum(left, right, LENGTH), (int)four_sums(left, right, LENGTH));
}
