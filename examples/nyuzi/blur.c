/* A 3x3 blur of a grey image: 16 pixels at a time, and a share of the rows for each thread.
 * docs/tutorial.md asks why it stops scaling with cores.
 *
 *     trilane run examples/nyuzi/blur.c --region --set cores=4
 */
#include <nyuzi.h>
#include <stdio.h>

#ifndef HEIGHT
#define HEIGHT 128
#endif
enum { LANES = 16, BLOCKS = 24 };

static const veci16_t LANE = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

/* The image has two spare rows at each end. A row's neighbours wrap round to the next. */
static veci16_t image[HEIGHT + 4][BLOCKS], blurred[HEIGHT][BLOCKS];

/* Weighs three pixels 1, 2, 1. Those to the left and right are not aligned, so they are gathered. */
static veci16_t across(const veci16_t *middle) {
    veci16_t addresses = (int)middle + 4 * LANE;
    return __builtin_nyuzi_gather_loadi(addresses - 4) + 2 * *middle + __builtin_nyuzi_gather_loadi(addresses + 4);
}

static void blur_rows(void *unused, int from, int to) {
    for (int row = from; row < to; row++) {
        for (int block = 0; block < BLOCKS; block++) {
            veci16_t above = across(&image[row + 1][block]);
            veci16_t level = across(&image[row + 2][block]);
            veci16_t below = across(&image[row + 3][block]);
            blurred[row][block] = (above + 2 * level + below) >> 4;
        }
    }
}

int main(void) {
    vecu16_t noise = (vecu16_t)LANE * 2654435761u, sums = 0;
    for (int row = 0; row < HEIGHT + 4; row++)
        for (int block = 0; block < BLOCKS; block++)
            image[row][block] = (veci16_t)((noise = noise * 1664525 + 1013904223) >> 24);

    nyuzi_region_begin();
    anydsl_parallel_for(0, 0, HEIGHT, 0, blur_rows);
    nyuzi_region_end();

    unsigned sum = 0;
    for (int row = 0; row < HEIGHT; row++)
        for (int block = 0; block < BLOCKS; block++) sums = sums * 31 + (vecu16_t)blurred[row][block];
    for (int lane = 0; lane < LANES; lane++) sum = sum * 31 + sums[lane];
    printf("checksum %08x\n", sum);
}
