// Calls some functions of ops.c, and writes others out with their operands in another order.
#include <stdio.h>

#define N 500

unsigned churn(unsigned, unsigned), crc(unsigned, unsigned char), sbox(unsigned);
unsigned a[N], b[N];
int x[N];

int main(void) {
    unsigned hash = 1, sum = ~0u;
    int squares = 0;
    for (int i = 0; i < N; i++) a[i] = i * 77777 + 5, x[i] = i * 3 - 700;
    for (int i = 0; i < N; i++) b[i] = churn(a[i], i);
    for (int i = 0; i < N; i++) hash = (b[i] << 7) + 2654435761u * ((b[i] >> 3) ^ hash);
    for (int i = 0; i < N; i++) sum = crc(sum, sbox(b[i]));
    for (int i = 0; i < N; i++)
        if (a[i] & 4) squares += x[i] * x[i];
    for (int i = 0; i < N; i++) x[i] = x[i] < 0 ? 0 : x[i] > 255 ? 255 : x[i];
    printf("%u %u %d %d\n", hash, sum, squares, x[300]);
}
