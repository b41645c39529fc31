// Conversion between binary and decimal, by multiplying and dividing digits by powers of two.
#include "decimal.h"

// Ten times 2^28 fits a word, and 2^28 has nine digits.
enum { STEP = 28, CARRY_DIGITS = 9 };

// Moves the digits at `from..end` to the front, without zeros at either end.
OUT_OF_LINE void settle(Decimal *decimal, int from, int end) {
    while (from < end && !decimal->digits[from]) from++, decimal->point--;
    for (; end - from > MAX_DIGITS; end--) decimal->inexact |= decimal->digits[end - 1] != 0;
    while (end > from && !decimal->digits[end - 1]) end--;
    decimal->count = end - from;
    for (int at = from; from && at < end; at++) decimal->digits[at - from] = decimal->digits[at];
}

// Multiplies by 2^shift and adds `carry` to the last digit.
OUT_OF_LINE void multiply(Decimal *decimal, int shift, uint32_t carry) {
    for (int at = decimal->count + CARRY_DIGITS; at--; carry /= 10) {
        if (at >= CARRY_DIGITS) carry += (uint32_t)decimal->digits[at - CARRY_DIGITS] << shift;
        decimal->digits[at] = carry % 10;
    }
    decimal->point += CARRY_DIGITS;
    settle(decimal, 0, decimal->count + CARRY_DIGITS);
}

static void divide(Decimal *decimal, int shift) {
    uint32_t rest = 0;
    int at = 0;
    for (; (at < decimal->count || rest) && at < MAX_DIGITS + CARRY_DIGITS; at++) {
        rest = 10 * rest + (at < decimal->count ? decimal->digits[at] : 0);
        decimal->digits[at] = rest >> shift;
        rest &= (1u << shift) - 1;
    }
    decimal->inexact |= rest != 0;
    settle(decimal, 0, at);
}

// Multiplies by 2^power.
OUT_OF_LINE void scale(Decimal *decimal, int power) {
    for (; power > 0; power -= STEP) {
        multiply(decimal, power < STEP ? power : STEP, 0);
        if (power <= STEP) return;
    }
    for (; power < 0; power += STEP) divide(decimal, -power < STEP ? -power : STEP);
}

void __trilane_decimal_from_f64(Decimal *decimal, uint64_t bits) {
    decimal->count = decimal->point = decimal->inexact = 0;
    if (is_zero(DOUBLE, bits)) return;
    Number number = unpack(DOUBLE, bits);
    int power = number.exponent + 1;
    for (uint64_t rest = number.significand; rest; rest <<= STEP, power -= STEP) {
        while (decimal->count < decimal->point) decimal->digits[decimal->count++] = 0;
        multiply(decimal, STEP, rest >> (64 - STEP));
    }
    scale(decimal, power);
}

void __trilane_decimal_round(Decimal *decimal, int count) {
    if (count >= decimal->count) return;
    int next = count < 0 ? 0 : decimal->digits[count];
    bool is_odd = count > 0 && decimal->digits[count - 1] & 1;
    bool up = next > 5 || (next == 5 && (is_odd || count + 1 < decimal->count));
    while (count > 0 && decimal->digits[count - 1] == (up ? 9 : 0)) count--;
    if (up && count == 0) decimal->digits[count++] = 0, decimal->point++;
    if (up) decimal->digits[count - 1]++;
    decimal->count = count < 0 ? 0 : count;
}

uint64_t __trilane_decimal_to_binary(Decimal *decimal, int *exponent) {
    // Anything further out is infinite, or zero, all the same.
    if (decimal->point > 400) decimal->point = 400;
    if (decimal->point < -400) decimal->point = -400;
    // With 19 digits before the point, the whole part has 60 to 64 bits.
    int power = (18 - decimal->point) * 217706 >> 16;
    scale(decimal, power);
    for (; decimal->point < 19; power += 3) scale(decimal, 3);
    uint64_t whole = 0;
    for (int at = 0; at < 19; at++) whole = 10 * whole + (at < decimal->count ? decimal->digits[at] : 0);
    Number number = normalized(63 - power, whole);
    *exponent = number.exponent;
    return number.significand | (decimal->count > 19 || decimal->inexact);
}
