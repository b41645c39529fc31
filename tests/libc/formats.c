// Numbers to text and back.
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "random.h"

static const char *conversion(const char *ending) {
    static char format[40];
    char *end = format;
    *end++ = '%';
    for (const char *flag = "-+ #0"; *flag; flag++)
        if (!below(4)) *end++ = *flag;
    if (below(2)) end += sprintf(end, "%u", 1 + below(30));
    if (below(2)) end += sprintf(end, ".%u", below(below(8) ? 20 : 400));
    sprintf(end, "%s|\n", ending);
    fputs(format, stdout);
    return format;
}

static void read_back(const char *text) {
    char *end;
    double number = strtod(text, &end);
    printf("%.30s: %llx %d %x", text, wide(number), (int)(end - text), narrow(strtof(text, NULL)));
    for (int base = 0; base <= 36; base += base ? 26 : 10) {
        errno = 0;
        long long whole = strtoll(text, &end, base);
        printf(" %lld %d %d", whole, (int)(end - text), errno);
        printf(" %llu", strtoull(text, NULL, base));
    }
    putchar('\n');
}

int main(void) {
    static const char *const words[] = {"d", "i", "u", "o", "x", "X", "hd", "hhd", "hhx", "hu"};
    static const char *const longs[] = {"lld", "llu", "llo", "llx", "jd"};
    static const char *const floats[] = {"f", "e", "g", "a", "F", "E", "G", "A"};
    char text[1200];
    for (int turn = 0; turn < ROUNDS; turn++) {
        const char *format = conversion(PICK(words));
        printf(format, (int)random_integer());
        format = conversion(PICK(longs));
        printf(format, random_integer());
        format = conversion(PICK(floats));
        printf(format, below(4) ? random_double() : (int)below(2000) / 16.0);
        printf(conversion("s"), "some text");
        int digits = below(25);
        sprintf(text, below(4) ? "%.*e" : "%.*a", digits, random_double());
        read_back(text);
    }
    static const char *const texts[] = {
        "", "-", ".", "0x", "0x.p1", " +017", "-0x1fg", "1e", "1e+", "1e 5", ".5.5", "-0.0", "INFinit", "infinity",
        "nan(abc)", "nan(", "1e999999999999", "1e-999", "9223372036854775808", "-9223372036854775809",
        "18446744073709551616", "9007199254740993", "9007199254740993.00000000000000000000001",
        "2.4703282292062327e-324", "2.4703282292062328e-324", "1.7976931348623158e308", "1.7976931348623159e308",
        "0x1.00000000000008000000001p0", "0.000000000000000000000000000000000001e36",
    };
    for (unsigned at = 0; at < COUNT(texts); at++) read_back(texts[at]);

    int count, first = 0, second = 0, length;
    length = snprintf(text, 5, "%*d|%-*d|%.*s%n%c%%", -4, 1, 3, 2, 2, "abc", &count, 'z');
    printf("%s %d %d %d %p %p %" PRId64 " %zu\n", text, length, count, snprintf(NULL, 0, "%f", 1e100), NULL,
           (void *)16, INT64_MIN, sizeof(int));
    printf("%.0f %.0f %.0f %.1f %g %g %g %#g\n", 0.5, 1.5, 2.5, 0.05, 999999.5, 1e-4, 9.9999995e-5, 100000.0);

    char word[16] = "", set[16] = "";
    double real = 0;
    float small = 0;
    count = sscanf(" 12 -0x1f,1.5e3 abc]-x 7% .25", "%d%i,%lf %2s%[]a-c-]%*c%*d%%%f%n", &first, &second, &real, word, set, &small, &length);
    printf("%d: %d %d %g %s %s %g %d\n", count, first, second, real, word, set, small, length);
    printf("%d %d %d\n", sscanf("", "%d", &first), sscanf("x", "%d", &first), sscanf("1234", "%2d%2x", &first, &second));
    printf("%d %d\n", first, second);
}
