// Other names for the library's functions, which IR made with Linux's headers calls.
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "format.h"

#ifdef __LP64__
#pragma clang diagnostic ignored "-Wc23-extensions"

#define STANDARD(prefix)                                                                                         \
    int prefix##scanf(const char *format, ...) { FORWARD(vscanf(format, values)); }                              \
    int prefix##fscanf(FILE *stream, const char *format, ...) { FORWARD(vfscanf(stream, format, values)); }      \
    int prefix##sscanf(const char *text, const char *format, ...) { FORWARD(vsscanf(text, format, values)); }
STANDARD(__isoc99_)
STANDARD(__isoc23_)

#define INTEGER(type, name) \
    type __isoc23_##name(const char *text, char **end, int base) { return name(text, end, base); }
INTEGER(long, strtol)
INTEGER(long long, strtoll)
INTEGER(unsigned long, strtoul)
INTEGER(unsigned long long, strtoull)

FILE *fopen64(const char *path, const char *mode) { return fopen(path, mode); }
int open64(const char *path, int flags, ...) { return open(path, flags); }
ssize_t __getdelim(char **line, size_t *size, int last, FILE *stream) { return getdelim(line, size, last, stream); }

// With _FORTIFY_SOURCE, calls also pass the size of their destination.
static void check(size_t needed, size_t room) {
    if (needed > room) __trilane_fail("a buffer overflowed\n");
}

int __printf_chk(int, const char *format, ...) { FORWARD(vprintf(format, values)); }
int __fprintf_chk(FILE *stream, int, const char *format, ...) { FORWARD(vfprintf(stream, format, values)); }
int __sprintf_chk(char *text, int, size_t room, const char *format, ...) { FORWARD(vsnprintf(text, room, format, values)); }
int __snprintf_chk(char *text, size_t size, int, size_t room, const char *format, ...) {
    check(size, room);
    FORWARD(vsnprintf(text, size, format, values));
}

void *__memcpy_chk(void *to, const void *from, size_t count, size_t room) { return check(count, room), memcpy(to, from, count); }
void *__memmove_chk(void *to, const void *from, size_t count, size_t room) { return check(count, room), memmove(to, from, count); }
void *__memset_chk(void *to, int byte, size_t count, size_t room) { return check(count, room), memset(to, byte, count); }
char *__strcpy_chk(char *to, const char *from, size_t room) { return __memcpy_chk(to, from, strlen(from) + 1, room); }
#endif
