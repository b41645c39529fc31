// `scanf` and its family. A number's characters are gathered first, then converted.
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "format.h"

enum { MAX_NUMBER = 400 };

// A string, or else a stream, with one byte of look-ahead.
typedef struct {
    const char *text;
    FILE *stream;
    // `room` is what is left of the field's width.
    int consumed, room;
} Source;

OUT_OF_LINE int peek(Source *source) {
    if (source->room == 0) return EOF;
    if (source->stream) return ungetc(fgetc(source->stream), source->stream);
    return *source->text ? (uint8_t)*source->text : EOF;
}

OUT_OF_LINE int take(Source *source) {
    source->consumed++, source->room--;
    return source->stream ? fgetc(source->stream) : (uint8_t)*source->text++;
}

OUT_OF_LINE void skip_spaces(Source *source) {
    while (is_space(peek(source))) take(source);
}

// Moves the next byte to `*end` if its lower case is one of `set`.
OUT_OF_LINE bool accept(Source *source, const char *set, char **end) {
    int next = peek(source);
    if (next <= 0 || !strchr(set, lower_case(next))) return false;
    *(*end)++ = take(source);
    return true;
}

OUT_OF_LINE void accept_digits(Source *source, int base, char **end) {
    while (digit_value(peek(source)) < base) *(*end)++ = take(source);
}

// Returns the base, which is found from the text if it is 0.
OUT_OF_LINE int gather_number(Source *source, int base, bool is_float, char *end) {
    if (source->room > MAX_NUMBER) source->room = MAX_NUMBER;
    accept(source, "+-", &end);
    const char *word = !is_float ? NULL : accept(source, "i", &end) ? "nfinity" : accept(source, "n", &end) ? "an" : NULL;
    while (word && *word && accept(source, (char[]){*word, 0}, &end)) word++;
    if (!word) {
        if (accept(source, "0", &end) && (base == 0 || base == 16))
            base = accept(source, "x", &end) ? 16 : base || is_float ? base : 8;
        if (base == 0) base = 10;
        accept_digits(source, base, &end);
        if (is_float && accept(source, ".", &end)) accept_digits(source, base, &end);
        if (is_float && accept(source, base == 16 ? "p" : "e", &end)) {
            accept(source, "+-", &end);
            accept_digits(source, 10, &end);
        }
    }
    *end = 0;
    return base;
}

INLINE bool scan_number(Source *source, int letter, int size, bool is_long, void *result) {
    char text[MAX_NUMBER + 1], *end;
    bool is_float = strchr("aefg", letter);
    int base = is_float || letter == 'i' ? 0 : letter == 'o' ? 8 : letter == 'x' || letter == 'p' ? 16 : 10;
    base = gather_number(source, base, is_float, text);
    union { uint64_t integer; double wide; float single; } value;
    if (is_float && is_long) value.wide = strtod(text, &end), size = sizeof(double);
    else if (is_float) value.single = strtof(text, &end);
    else value.integer = letter == 'd' || letter == 'i' ? (uint64_t)strtoll(text, &end, base) : strtoull(text, &end, base);
    if (end != text && result) memcpy(result, &value, letter == 'p' ? (int)sizeof(void *) : size);
    return end != text;
}

// Whether `byte` is in the set that runs from `set`, after its `[`, to `end`.
INLINE bool is_in_set(int byte, const uint8_t *set, const uint8_t *end) {
    bool inverted = *set == '^', found = false;
    for (set += inverted; set < end; set++) {
        int first = *set;
        if (set[1] == '-' && set + 2 < end) set += 2;
        found |= byte >= first && byte <= *set;
    }
    return found != inverted;
}

INLINE bool scan_text(Source *source, int letter, const char **format, char *result) {
    const char *set = *format;
    if (letter == '[') {
        const char *first = set + (*set == '^'), *close = *first ? strchr(first + 1, ']') : NULL;
        if (!close) return false;
        *format = close + 1;
    }
    int length = 0;
    for (int next; (next = peek(source)) != EOF; take(source), length++) {
        if (letter == 's' && is_space(next)) break;
        if (letter == '[' && !is_in_set(next, (const uint8_t *)set, (const uint8_t *)*format - 1)) break;
        if (result) result[length] = next;
    }
    if (result && length && letter != 'c') result[length] = 0;
    return length;
}

OUT_OF_LINE int scan(Source *source, const char *format, va_list results) {
    int assigned = 0;
    for (uint8_t wanted; source->room = INT_MAX, (wanted = *format++);) {
        bool is_percent = wanted == '%' && *format == '%';
        if (is_space(wanted) || is_percent) skip_spaces(source);
        if (is_space(wanted)) continue;
        if (wanted != '%' || is_percent) {
            if (peek(source) != wanted) return assigned || peek(source) != EOF ? assigned : EOF;
            take(source);
            format += is_percent;
            continue;
        }
        void *result = *format == '*' ? (format++, NULL) : va_arg(results, void *);
        int width = 0;
        while (is_digit(*format)) width = 10 * width + *format++ - '0';
        bool is_long = lower_case(*format) == 'l';
        int size = read_size(&format), letter = lower_case(*format++);
        if (letter == 'n') {
            if (result) memcpy(result, &(int64_t){source->consumed}, size);
            continue;
        }
        if (!letter || !strchr("cs[diouxpaefg", letter)) break;
        if (letter != 'c' && letter != '[') skip_spaces(source);
        if (peek(source) == EOF) return assigned ?: EOF;
        source->room = width ? width : letter == 'c' ? 1 : INT_MAX;
        bool matched = strchr("cs[", letter) ? scan_text(source, letter, &format, result)
                                             : scan_number(source, letter, size, is_long, result);
        if (!matched) break;
        assigned += result != NULL;
    }
    return assigned;
}

int vfscanf(FILE *stream, const char *format, va_list results) { return scan(&(Source){.stream = stream}, format, results); }
int vsscanf(const char *text, const char *format, va_list results) { return scan(&(Source){.text = text}, format, results); }
int vscanf(const char *format, va_list results) { return vfscanf(stdin, format, results); }

int scanf(const char *format, ...) { FORWARD(vscanf(format, values)); }
int fscanf(FILE *stream, const char *format, ...) { FORWARD(vfscanf(stream, format, values)); }
int sscanf(const char *text, const char *format, ...) { FORWARD(vsscanf(text, format, values)); }
