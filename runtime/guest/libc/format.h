// What `printf` and `scanf` are built from.
#pragma once
#include <stdio.h>

#include "internal.h"

// Where formatted text goes: into a string, or through a buffer to a stream.
typedef struct {
    char *buffer;
    unsigned used, capacity, total;
    FILE *stream;
} Sink;

// In the order of their characters in FLAG_CHARACTERS.
enum { LEFT = 1, PLUS = 2, SPACE = 4, ALTERNATE = 8, ZEROS = 16 };
#define FLAG_CHARACTERS "-+ #0'"

typedef struct {
    // The precision is negative if none is given.
    int flags, width, precision, letter;
} Conversion;

void __trilane_put(Sink *sink, int byte);

// Puts all that comes before `length` more bytes of a field: padding, sign and prefix.
// Returns how many spaces must follow them.
int __trilane_open_field(Sink *sink, const Conversion *how, int sign, const char *prefix, int length);

// Puts a double, and returns the same.
int __trilane_put_float(Sink *sink, const Conversion *how, uint64_t bits);

INLINE int sign_character(const Conversion *how, bool negative) {
    return negative ? '-' : how->flags & PLUS ? '+' : how->flags & SPACE ? ' ' : 0;
}

INLINE int digit_character(const Conversion *how, int value) {
    return value < 10 ? '0' + value : ('A' | (how->letter & 32)) + value - 10;
}

// Passes a length modifier, and gives the bytes of the integer type that it stands for.
INLINE int read_size(const char **format) {
    switch (*(*format)++) {
    case 'h': return **format == 'h' ? (++*format, 1) : 2;
    case 'l': return **format == 'l' ? (++*format, 8) : sizeof(long);
    case 'z': case 't': return sizeof(size_t);
    case 'j': case 'q': case 'L': return 8;
    default: return --*format, 4;
    }
}

// The body of a variadic function whose last named parameter is `format`.
#define FORWARD(call)         \
    va_list values;           \
    va_start(values, format); \
    int result = call;        \
    va_end(values);           \
    return result
