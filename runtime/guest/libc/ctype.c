// Classes of characters, in the "C" locale.
#include <ctype.h>
#include <locale.h>
#include <string.h>

#include "internal.h"

#define WITHIN(c, first, last) ((c) >= (first) && (c) <= (last))
#define UPPER(c) WITHIN(c, 'A', 'Z')
#define LOWER(c) WITHIN(c, 'a', 'z')
#define ALPHA(c) (UPPER(c) || LOWER(c))
#define DIGIT(c) WITHIN(c, '0', '9')
#define XDIGIT(c) (DIGIT(c) || WITHIN(c, 'A', 'F') || WITHIN(c, 'a', 'f'))
#define SPACE(c) ((c) == ' ' || WITHIN(c, '\t', '\r'))
#define PRINT(c) WITHIN(c, ' ', '~')
#define GRAPH(c) WITHIN(c, '!', '~')
#define BLANK(c) ((c) == ' ' || (c) == '\t')
#define CNTRL(c) (WITHIN(c, 0, 31) || (c) == 127)
#define ALNUM(c) (ALPHA(c) || DIGIT(c))
#define PUNCT(c) (GRAPH(c) && !ALNUM(c))
#define TO_LOWER(c) ((c) + 32 * UPPER(c))
#define TO_UPPER(c) ((c) - 32 * LOWER(c))

int isupper(int c) { return UPPER(c); }
int islower(int c) { return LOWER(c); }
int isalpha(int c) { return ALPHA(c); }
int isdigit(int c) { return DIGIT(c); }
int isxdigit(int c) { return XDIGIT(c); }
int isspace(int c) { return SPACE(c); }
int isprint(int c) { return PRINT(c); }
int isgraph(int c) { return GRAPH(c); }
int isblank(int c) { return BLANK(c); }
int iscntrl(int c) { return CNTRL(c); }
int isalnum(int c) { return ALNUM(c); }
int ispunct(int c) { return PUNCT(c); }
int isascii(int c) { return WITHIN(c, 0, 127); }
int tolower(int c) { return TO_LOWER(c); }
int toupper(int c) { return TO_UPPER(c); }

char *setlocale(int category, const char *name) {
    (void)category;
    return !name || !*name || !strcmp(name, "C") || !strcmp(name, "POSIX") ? "C" : NULL;
}

struct lconv *localeconv(void) {
    static struct lconv conventions = {".", "", ""};
    return &conventions;
}

#ifdef __LP64__
// IR made with Linux's headers indexes tables instead, from -128 to 255.
#define CLASSES(c)                                                                             \
    (BLANK(c) | CNTRL(c) << 1 | PUNCT(c) << 2 | ALNUM(c) << 3 | UPPER(c) << 8 | LOWER(c) << 9 | \
     ALPHA(c) << 10 | DIGIT(c) << 11 | XDIGIT(c) << 12 | SPACE(c) << 13 | PRINT(c) << 14 | GRAPH(c) << 15)
#define EACH4(f, c) f(c), f(c + 1), f(c + 2), f(c + 3)
#define EACH16(f, c) EACH4(f, c), EACH4(f, c + 4), EACH4(f, c + 8), EACH4(f, c + 12)
#define EACH64(f, c) EACH16(f, c), EACH16(f, c + 16), EACH16(f, c + 32), EACH16(f, c + 48)
#define TABLE(name, type, f)                                                            \
    const type **name(void) {                                                           \
        static const type table[] = {EACH64(f, -128), EACH64(f, -64), EACH64(f, 0),     \
                                     EACH64(f, 64),   EACH64(f, 128), EACH64(f, 192)};  \
        static const type *origin = table + 128;                                        \
        return &origin;                                                                 \
    }

TABLE(__ctype_b_loc, uint16_t, CLASSES)
TABLE(__ctype_tolower_loc, int32_t, TO_LOWER)
TABLE(__ctype_toupper_loc, int32_t, TO_UPPER)
#endif
