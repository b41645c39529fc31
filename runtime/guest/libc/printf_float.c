// The float conversions of `printf`, exact in every digit. They use no float arithmetic.
#include "../builtins/decimal.h"
#include "format.h"

#define put __trilane_put

typedef enum { FIXED, SCIENTIFIC, HEXADECIMAL } Style;

// Sets `number` to the hex digits of a double, rounded to `precision` after the first, and its
// `point` to 1 more than the binary exponent.
INLINE void to_hexadecimal(Decimal *number, uint64_t bits, int precision) {
    int field = magnitude(DOUBLE, bits) >> 52;
    uint64_t digits = (bits & (2 * quiet_bit(DOUBLE) - 1)) | (uint64_t)(field != 0) << 52;
    if (precision >= 0 && precision < 13) {
        uint64_t unit = 1ull << (52 - 4 * precision);
        digits = (digits + unit / 2 - !(digits & unit)) & -unit;
    }
    number->point = (field ? field : 1) - 1022;
    for (number->count = 0, digits <<= 8; digits; digits <<= 4) number->digits[number->count++] = digits >> 60;
}

// Puts the digits, with `precision` of them after the point.
INLINE int put_number(Sink *sink, const Conversion *how, int sign, const Decimal *number, Style style,
                      int precision) {
    int point = number->count ? number->point : 1, whole = style == FIXED ? point : 1, case_bit = how->letter & 32;
    bool has_point = precision || how->flags & ALTERNATE;
    char exponent[8], prefix[] = {style == HEXADECIMAL ? '0' : 0, 'X' | case_bit, 0};
    int length = 0, first = whole > 0 ? 0 : whole - 1;
    if (style != FIXED) {
        for (unsigned rest = __builtin_abs(point - 1); rest || length < (style == SCIENTIFIC ? 2 : 1); rest /= 10)
            exponent[length++] = '0' + rest % 10;
        exponent[length++] = point < 1 ? '-' : '+';
        exponent[length++] = (style == SCIENTIFIC ? 'E' : 'P') | case_bit;
    }
    int padding = __trilane_open_field(sink, how, sign, prefix, whole - first + has_point + precision + length);
    for (int at = first; at < whole + precision; at++) {
        put(sink, digit_character(how, at >= 0 && at < number->count ? number->digits[at] : 0));
        if (at == whole - 1 && has_point) put(sink, '.');
    }
    while (length--) put(sink, exponent[length]);
    return padding;
}

int __trilane_put_float(Sink *sink, const Conversion *how, uint64_t bits) {
    int sign = sign_character(how, bits >> 63), letter = how->letter | 32;
    if (!is_finite(DOUBLE, bits)) {
        Conversion plain = {.flags = how->flags & ~ZEROS, .width = how->width};
        int padding = __trilane_open_field(sink, &plain, sign, "", 3);
        for (const char *name = is_nan(DOUBLE, bits) ? "NAN" : "INF"; *name; name++)
            put(sink, *name | (how->letter & 32));
        return padding;
    }
    Decimal number;
    Style style = letter == 'a' ? HEXADECIMAL : letter == 'f' ? FIXED : SCIENTIFIC;
    int precision = how->precision;
    if (style == HEXADECIMAL) {
        to_hexadecimal(&number, bits, precision);
        if (precision < 0) precision = number.count - (number.count > 0);
    } else {
        if (precision < 0) precision = 6;
        if (letter == 'g' && precision) precision--;
        __trilane_decimal_from_f64(&number, bits);
        __trilane_decimal_round(&number, precision + (style == FIXED ? number.point : 1));
    }
    if (letter == 'g') {
        int exponent = number.count ? number.point - 1 : 0;
        if (exponent >= -4 && exponent <= precision) style = FIXED;
        if (!(how->flags & ALTERNATE)) precision = number.count - 1;
        if (style == FIXED) precision -= exponent;
        if (precision < 0) precision = 0;
    }
    return put_number(sink, how, sign, &number, style, precision);
}
