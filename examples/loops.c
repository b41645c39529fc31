// Three loops for `--remarks`: one needs a test, one is a reduction, and one must stay scalar.
#include <stdio.h>

__attribute__((noinline)) void saxpy(float *y, const float *x, float a, int n) {
    for (int i = 0; i < n; i++) y[i] += a * x[i];
}

__attribute__((noinline)) int largest(const float *x, int n) {
    int best = 0;
    for (int i = 1; i < n; i++)
        if (x[i] > x[best]) best = i;
    return best;
}

__attribute__((noinline)) void count(int *bins, const float *x, int n) {
    for (int i = 0; i < n; i++) bins[(int)x[i] & 7]++;
}

int main(void) {
    static float x[1000], y[1000];
    static int bins[8];
    for (int i = 0; i < 1000; i++) x[i] = i * 37 % 101;
    saxpy(y, x, 3, 1000);
    count(bins, y, 1000);
    printf("%d %d\n", largest(y, 1000), bins[0]);
}
