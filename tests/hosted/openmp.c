// OpenMP's constructs, in teams smaller and larger than the machine.
#include <omp.h>
#include <stdio.h>

static int fibonacci(int n) {
    int a, b;
    if (n < 2) return n;
#pragma omp task shared(a)
    a = fibonacci(n - 1);
    b = fibonacci(n - 2);
#pragma omp taskwait
    return a + b;
}

int main(void) {
    for (int size = 3; size < 8; size += 3) {
        long sums[4] = {0}, sum = 0, digits = 0;
        int singles = 0, members = 0, seen = 0, team = 0, largest = 0, tasks = 0;
        omp_set_num_threads(size);
#pragma omp parallel
        {
#pragma omp for schedule(static) reduction(+ : sum) reduction(max : largest)
            for (int i = 0; i < 101; i++) sum += i, largest = i * 7 % 50 > largest ? i * 7 % 50 : largest;
#pragma omp for schedule(static, 4) nowait
            for (int i = 100; i > 0; i -= 3)
#pragma omp atomic
                sums[0] += i;
#pragma omp for schedule(dynamic, 3) nowait
            for (long i = 0; i < 50; i++)
#pragma omp critical
                sums[1] += i * i;
#pragma omp for schedule(guided) collapse(2)
            for (unsigned i = 0; i < 9; i++)
                for (int j = 0; j < 5; j++)
#pragma omp atomic
                    sums[2] += i * j;
#pragma omp for ordered schedule(dynamic)
            for (int i = 1; i < 10; i++)
#pragma omp ordered
                digits = digits * 10 + i;
#pragma omp single
            singles++, team = omp_get_num_threads(), tasks = fibonacci(8);
#pragma omp atomic
            members |= 1 << omp_get_thread_num();
#pragma omp barrier
#pragma omp master
            seen = members;
        }
        printf("%ld %d %ld %ld %ld %ld %d %d %d %d\n", sum, largest, sums[0], sums[1], sums[2], digits, singles, team, seen, tasks);
    }
}
