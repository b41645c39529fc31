// Reads numbers from text. Floats are correctly rounded.
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "../builtins/decimal.h"
#include "internal.h"

// Passes white space and a sign, and tells whether it was a minus.
INLINE bool read_sign(const char **text) {
    while (is_space(**text)) ++*text;
    return (**text == '+' || **text == '-') && *(*text)++ == '-';
}

INLINE bool has_hex_prefix(const char *text) { return text[0] == '0' && (text[1] | 32) == 'x'; }

OUT_OF_LINE uint64_t read_integer(const char *text, char **end, int base, uint64_t largest, bool is_signed) {
    if (end) *end = (char *)text;
    if (base < 0 || base == 1 || base > 36) return errno = EINVAL, 0;
    bool negative = read_sign(&text), overflows = false;
    if ((base == 0 || base == 16) && has_hex_prefix(text) && digit_value(text[2]) < 16) text += 2, base = 16;
    if (base == 0) base = *text == '0' ? 8 : 10;
    uint64_t value = 0;
    for (int digit; (digit = digit_value(*text)) < base;) {
        uint64_t low = (uint64_t)(uint32_t)value * (uint32_t)base + (uint32_t)digit;
        uint64_t high = (value >> 32) * (uint32_t)base + (low >> 32);
        overflows |= high >> 32 != 0;
        value = high << 32 | (uint32_t)low;
        text++;
        if (end) *end = (char *)text;
    }
    largest += is_signed && negative;
    if (overflows || value > largest) return errno = ERANGE, is_signed && negative ? -largest : largest;
    return negative ? -value : value;
}

long strtol(const char *text, char **end, int base) { return read_integer(text, end, base, LONG_MAX, true); }
long long strtoll(const char *text, char **end, int base) { return read_integer(text, end, base, LLONG_MAX, true); }
unsigned long strtoul(const char *text, char **end, int base) { return read_integer(text, end, base, ULONG_MAX, false); }
unsigned long long strtoull(const char *text, char **end, int base) {
    return read_integer(text, end, base, ULLONG_MAX, false);
}

int atoi(const char *text) { return strtol(text, NULL, 10); }
long atol(const char *text) { return strtol(text, NULL, 10); }
long long atoll(const char *text) { return strtoll(text, NULL, 10); }

// Reads digits with at most one point. Returns their end, or null if there are none.
INLINE const char *read_digits(const char *text, int base, Decimal *number) {
    bool has_point = false, has_digits = false;
    number->count = number->point = number->inexact = 0;
    for (;; text++) {
        int digit = digit_value(*text);
        if (*text == '.' && !has_point) {
            has_point = true;
            continue;
        }
        if (digit >= base) return has_digits ? text : NULL;
        has_digits = true;
        if (!digit && !number->count) {
            number->point -= has_point;
            continue;
        }
        number->point += !has_point;
        if (number->count < MAX_DIGITS) number->digits[number->count++] = digit;
        else number->inexact |= digit != 0;
    }
}

INLINE int read_exponent(const char **text, int letter) {
    const char *at = *text + 1;
    if ((**text | 32) != letter || is_space(*at)) return 0;
    bool negative = read_sign(&at);
    int exponent = 0;
    for (; is_digit(*at); *text = ++at)
        if (exponent < 100000000) exponent = 10 * exponent + *at - '0';
    return negative ? -exponent : exponent;
}

// Reads a magnitude. Returns its end, or null if there is none.
INLINE const char *read_magnitude(const char *text, Format format, uint64_t *bits) {
    if (!strncasecmp(text, "inf", 3)) return *bits = infinity(format), text + (strncasecmp(text, "infinity", 8) ? 3 : 8);
    if (!strncasecmp(text, "nan", 3)) {
        const char *at = text + 4;
        while (text[3] == '(' && (digit_value(*at) < 36 || *at == '_')) at++;
        return *bits = invalid(format), text[3] == '(' && *at == ')' ? at + 1 : text + 3;
    }
    bool is_hex = has_hex_prefix(text) && digit_value(text[2 + (text[2] == '.')]) < 16;
    Decimal digits;
    if (!(text = read_digits(text + 2 * is_hex, is_hex ? 16 : 10, &digits))) return NULL;
    int exponent = read_exponent(&text, is_hex ? 'p' : 'e');
    if (!digits.count) return text;
    while (!digits.digits[digits.count - 1]) digits.count--;
    Number number = {0, 0};
    if (is_hex) {
        for (int at = 0; at < 16 && at < digits.count; at++) number.significand |= (uint64_t)digits.digits[at] << (60 - 4 * at);
        number = normalized(exponent + 4 * digits.point - 1, number.significand);
        number.significand |= digits.count > 16 || digits.inexact;
    } else {
        digits.point += exponent;
        number.significand = __trilane_decimal_to_binary(&digits, &number.exponent);
    }
    *bits = pack(format, number);
    if (*bits == infinity(format) || *bits < 2 * quiet_bit(format)) errno = ERANGE;
    return text;
}

OUT_OF_LINE uint64_t read_float(const char *text, char **end, bool is_single) {
    Format format = is_single ? SINGLE : DOUBLE;
    const char *at = text;
    bool negative = read_sign(&at);
    uint64_t bits = 0;
    at = read_magnitude(at, format, &bits);
    if (end) *end = (char *)(at ?: text);
    return at && negative ? bits | sign_bit(format) : bits;
}

float strtof(const char *text, char **end) { return FLOAT(read_float(text, end, true)); }

double strtod(const char *text, char **end) {
#if __SIZEOF_DOUBLE__ == 4
    return strtof(text, end);
#else
    return __builtin_bit_cast(double, read_float(text, end, false));
#endif
}

double atof(const char *text) { return strtod(text, NULL); }
