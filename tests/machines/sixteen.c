// Source that counts on sixteen lanes.
#include <nyuzi.h>
#include <setjmp.h>
#include <stdio.h>

volatile veci16_t ramp = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
veci16_t stored[2];
int table[16] = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3};
jmp_buf place;

__attribute__((noinline)) static void show(veci16_t vector) {
    for (int i = 0; i < 16; i++) printf("%d%c", vector[i], i < 15 ? ' ' : '\n');
}

int main(void) {
    veci16_t lanes = ramp, addresses = lanes * 4 + (int)table;
    veci16_t digits = __builtin_nyuzi_gather_loadi(addresses);
    vmask_t larger = __builtin_nyuzi_mask_cmpi_sgt(digits, lanes);
    printf("%x\n", larger);
    show(__builtin_nyuzi_shufflei(digits, 15 - lanes));
    show(__builtin_nyuzi_shufflei(digits, lanes * 7));
    show(__builtin_nyuzi_vector_mixi(larger, digits, -lanes));
    __builtin_nyuzi_scatter_storei_masked(addresses, lanes, 0xa5a5);
    __builtin_nyuzi_block_storei_masked(stored, __builtin_nyuzi_gather_loadi(addresses), ~larger);
    if (!setjmp(place)) longjmp(place, 1);
    show(stored[0] + digits);
    show(stored[1]);
#ifdef ASSEMBLY
    __asm__("add_i %0, %0, 1" : "+v"(digits));
    show(digits);
#endif
}
