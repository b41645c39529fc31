// `printf` and its family. Floats are in printf_float.c.
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "../builtins/ieee.h"
#include "format.h"

#define put __trilane_put

__attribute__((noinline)) void __trilane_put(Sink *sink, int byte) {
    sink->total++;
    if (sink->used == sink->capacity) {
        if (!sink->stream) return;
        fwrite(sink->buffer, 1, sink->used, sink->stream);
        sink->used = 0;
    }
    sink->buffer[sink->used++] = byte;
}

OUT_OF_LINE void repeat(Sink *sink, int byte, int count) {
    for (; count > 0; count--) put(sink, byte);
}

__attribute__((noinline)) int __trilane_open_field(Sink *sink, const Conversion *how, int sign,
                                                   const char *prefix, int length) {
    int padding = how->width - (sign != 0) - (*prefix ? 2 : 0) - length;
    if (!(how->flags & (LEFT | ZEROS))) repeat(sink, ' ', padding);
    if (sign) put(sink, sign);
    while (*prefix) put(sink, *prefix++);
    if (how->flags & LEFT) return padding;
    if (how->flags & ZEROS) repeat(sink, '0', padding);
    return 0;
}

OUT_OF_LINE int put_text(Sink *sink, Conversion *how, const char *text, int length) {
    how->flags &= ~ZEROS;
    int padding = __trilane_open_field(sink, how, 0, "", length);
    while (length--) put(sink, *text++);
    return padding;
}

OUT_OF_LINE int put_integer(Sink *sink, Conversion *how, int sign, uint64_t value) {
    int letter = how->letter | 32, count = 0;
    int shift = letter == 'x' ? 4 : letter == 'o' ? 3 : letter == 'b';
    bool marked = how->flags & ALTERNATE;
    char digits[64], prefix[] = {marked && value && shift % 3 ? '0' : 0, how->letter, 0};
    for (; shift && value; value >>= shift) digits[count++] = value & ((1 << shift) - 1);
    // Long division by 10, in steps that fit a word.
    for (uint32_t high = value >> 32, low = value; high | low; high /= 10) {
        uint32_t middle = high % 10 << 16 | low >> 16, last = middle % 10 << 16 | (low & 0xffff);
        digits[count++] = last % 10;
        low = middle / 10 << 16 | last / 10;
    }
    int zeros = (how->precision < 0 ? 1 : how->precision) - count;
    if (zeros <= 0) zeros = marked && letter == 'o';
    if (how->precision >= 0) how->flags &= ~ZEROS;
    int padding = __trilane_open_field(sink, how, sign, prefix, zeros + count);
    repeat(sink, '0', zeros);
    while (count--) put(sink, digit_character(how, digits[count]));
    return padding;
}

// The "C" locale has a byte only for the first 128 wide characters; any other makes the call fail.
OUT_OF_LINE int put_wide(Sink *sink, Conversion *how, const wchar_t *text) {
    unsigned length = 0;
    for (; length < (unsigned)how->precision && text[length]; length++)
        if ((unsigned)text[length] > 127) return sink->total = INT_MAX + 1u, 0;
    how->flags &= ~ZEROS;
    int padding = __trilane_open_field(sink, how, 0, "", length);
    while (length--) put(sink, *text++);
    return padding;
}

INLINE uint64_t bits_of(double value) {
#if __SIZEOF_DOUBLE__ == 4
    return convert(SINGLE, DOUBLE, BITS(value));
#else
    return __builtin_bit_cast(uint64_t, value);
#endif
}

// Puts one value, whose integer type has `size` bytes. Returns how many spaces must follow.
INLINE int put_value(Sink *sink, Conversion *how, int size, va_list *values) {
    switch (how->letter) {
    case 'd': case 'i': case 'u': case 'o': case 'x': case 'X': case 'b': case 'B': {
        uint64_t value = size == 8 ? va_arg(*values, uint64_t) : va_arg(*values, uint32_t);
        uint64_t top = 1ull << (8 * size - 1);
        bool is_signed = how->letter == 'd' || how->letter == 'i', negative = is_signed && value & top;
        int sign = is_signed ? sign_character(how, negative) : 0;
        return put_integer(sink, how, sign, (negative ? -value : value) & (2 * top - 1));
    }
    case 'p': {
        uintptr_t address = (uintptr_t)va_arg(*values, void *);
        how->letter = 'x';
        how->flags |= ALTERNATE;
        return address ? put_integer(sink, how, 0, address) : put_text(sink, how, "(nil)", 5);
    }
    case 'a': case 'A': case 'e': case 'E': case 'f': case 'F': case 'g': case 'G':
        return __trilane_put_float(sink, how, bits_of(va_arg(*values, double)));
    case 'S': return put_wide(sink, how, va_arg(*values, const wchar_t *) ?: L"(null)");
    case 'c': return put_text(sink, how, &(char){va_arg(*values, int)}, 1);
    case 's': {
        const char *text = va_arg(*values, const char *) ?: "(null)";
        return put_text(sink, how, text, strnlen(text, (unsigned)how->precision));
    }
    case 'n': {
        char *count = va_arg(*values, char *);
        for (uint32_t total = sink->total; size--; total >>= 8) *count++ = total;
        return 0;
    }
    default:
        if (how->letter != '%') put(sink, '%');
        put(sink, how->letter);
        return 0;
    }
}

// A format with all of its values, for conversions that say `N$` to name one.
typedef struct {
    const char *format;
    va_list first, next;
} Values;

INLINE int read_digits(const char **format) {
    int number = 0;
    for (; is_digit(**format); ++*format)
        number = number < INT_MAX / 10 ? 10 * number + (**format - '0') : INT_MAX - 1024;
    return number;
}

// Passes an `N$`, and gives N; or else 0.
INLINE int read_position(const char **format) {
    const char *at = *format;
    int position = read_digits(&at);
    return *at == '$' ? (*format = at + 1, position) : 0;
}

// Makes the value at `position` the next. Only the format knows the types of those before it.
OUT_OF_LINE void seek(Values *values, int position) {
    va_end(values->next);
    va_copy(values->next, values->first);
    for (int passed = 1; passed < position; passed++) {
        int size = 4, letter = 'd';
        for (const char *at = values->format; (at = strchr(at, '%')) && *++at; at += *at != 0) {
            if (read_position(&at) != passed) continue;
            at += strspn(at, FLAG_CHARACTERS "123456789.*$");
            size = read_size(&at), letter = *at;
            break;
        }
        if (strchr("aAeEfFgG", letter)) va_arg(values->next, double);
        else if (strchr("npsS", letter)) va_arg(values->next, void *);
        else if (size == 8) va_arg(values->next, uint64_t);
        else va_arg(values->next, uint32_t);
    }
}

OUT_OF_LINE int read_number(const char **format, Values *values) {
    if (**format != '*') return read_digits(format);
    ++*format;
    int position = read_position(format);
    if (position) seek(values, position);
    return va_arg(values->next, int);
}

OUT_OF_LINE int print(Sink *sink, const char *format, va_list given) {
    static const char flags[] = FLAG_CHARACTERS;
    Values values;
    values.format = format;
    va_copy(values.first, given);
    va_copy(values.next, given);
    while (*format) {
        if (*format++ != '%') {
            put(sink, format[-1]);
            continue;
        }
        Conversion how = {.precision = -1};
        int position = read_position(&format);
        for (const char *flag; *format && (flag = strchr(flags, *format)); format++)
            how.flags |= 1 << (flag - flags);
        how.width = read_number(&format, &values);
        if (how.width < 0) how.flags |= LEFT, how.width = -how.width;
        if (*format == '.') format++, how.precision = read_number(&format, &values);
        int size = read_size(&format);
        if (!(how.letter = *format++)) break;
        if (how.letter == 's' && format[-2] == 'l') how.letter = 'S';
        if (RARELY(position)) seek(&values, position);
        repeat(sink, ' ', put_value(sink, &how, size, &values.next));
    }
    va_end(values.next);
    va_end(values.first);
    return sink->total > INT_MAX ? -1 : (int)sink->total;
}

__attribute__((noinline)) int vfprintf(FILE *stream, const char *format, va_list values) {
    char buffer[160];
    Sink sink = {buffer, 0, sizeof buffer, 0, stream};
    int total = print(&sink, format, values);
    return fwrite(buffer, 1, sink.used, stream) == sink.used ? total : -1;
}

__attribute__((noinline)) int vsnprintf(char *text, size_t size, const char *format, va_list values) {
    Sink sink = {text, 0, size > INT_MAX ? INT_MAX : size - (size != 0), 0, NULL};
    int total = print(&sink, format, values);
    if (size) text[sink.used] = 0;
    return total;
}

int vprintf(const char *format, va_list values) { return vfprintf(stdout, format, values); }
int vsprintf(char *text, const char *format, va_list values) { return vsnprintf(text, INT_MAX, format, values); }

int printf(const char *format, ...) { FORWARD(vprintf(format, values)); }
int fprintf(FILE *stream, const char *format, ...) { FORWARD(vfprintf(stream, format, values)); }
int sprintf(char *text, const char *format, ...) { FORWARD(vsprintf(text, format, values)); }
int snprintf(char *text, size_t size, const char *format, ...) { FORWARD(vsnprintf(text, size, format, values)); }

int vasprintf(char **text, const char *format, va_list values) {
    va_list again;
    va_copy(again, values);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    return length >= 0 && (*text = malloc(length + 1u)) ? vsprintf(*text, format, values) : -1;
}

int asprintf(char **text, const char *format, ...) { FORWARD(vasprintf(text, format, values)); }
