/* The Mandelbrot set on the display: 16 pixels at a time, and a row for each thread.
 *
 *     trilane run examples/nyuzi/mandelbrot.c --set cores=4 --fast --png mandelbrot.png
 */
#include <nyuzi.h>

enum { WIDTH = 640, HEIGHT = 480, LANES = 16, STEPS = 63 };

#define FRAMEBUFFER_ADDRESS (*(void *volatile *)0xffff0188)

static veci16_t pixels[HEIGHT][WIDTH / LANES];

/* How many steps each of 16 points stays near the origin. A lane that has left is masked off. */
static veci16_t steps_to_escape(vecf16_t real, vecf16_t imaginary) {
    vecf16_t x = 0.0f, y = 0.0f;
    veci16_t steps = 0;
    vmask_t inside = 0xffff;
    for (int step = 0; step < STEPS && inside; step++) {
        vecf16_t xx = x * x, yy = y * y;
        inside &= __builtin_nyuzi_mask_cmpf_lt(xx + yy, (vecf16_t)4.0f);
        steps = __builtin_nyuzi_vector_mixi(inside, steps + 1, steps);
        y = 2.0f * x * y + imaginary;
        x = xx - yy + real;
    }
    return steps;
}

/* Red is the lowest byte. The set itself is black. */
static veci16_t colour(veci16_t steps) {
    veci16_t rest = STEPS - steps, bright = 255 - (rest * rest >> 4);
    veci16_t shade = 4 * steps | bright << 8 | (96 + (bright >> 1)) << 16;
    return __builtin_nyuzi_vector_mixi(__builtin_nyuzi_mask_cmpi_eq(rest, (veci16_t)0), (veci16_t)0, shade);
}

static void draw_rows(void *unused, int from, int to) {
    const vecf16_t lane = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const float scale = 3.2f / WIDTH;
    for (int row = from; row < to; row++) {
        for (int block = 0; block < WIDTH / LANES; block++) {
            vecf16_t real = (lane + (float)(block * LANES)) * scale - 2.3f;
            pixels[row][block] = colour(steps_to_escape(real, (row - HEIGHT / 2) * scale));
        }
    }
}

int main(void) {
    FRAMEBUFFER_ADDRESS = pixels;
    anydsl_parallel_for(0, 0, HEIGHT, 0, draw_rows);
}
