// Three small functions, for which each target has other rules.

__attribute__((noinline)) int element(const int *table, int index) {
    return table[index + 3];
}

__attribute__((noinline)) int scaled(int base, int count) {
    return base + count * 4 + 100000;
}

__attribute__((noinline)) int larger(int a, int b) {
    return a > b ? a : b;
}
