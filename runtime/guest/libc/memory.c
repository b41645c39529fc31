// Blocks of bytes, on any machine.
#include <string.h>

#include "internal.h"

INLINE bool are_words(const void *to, const void *from) { return ((uintptr_t)to | (uintptr_t)from) % 4 == 0; }

void *memcpy(void *destination, const void *source, size_t count) {
    char *to = destination;
    const char *from = source;
    if (are_words(to, from))
        for (; count >= 4; count -= 4, to += 4, from += 4) *(int *)to = *(const int *)from;
    while (count--) *to++ = *from++;
    return destination;
}

void *memmove(void *to, const void *from, size_t count) {
    if ((uintptr_t)to - (uintptr_t)from >= count) return memcpy(to, from, count);
    while (count--) ((char *)to)[count] = ((const char *)from)[count];
    return to;
}

void *memset(void *destination, int byte, size_t count) {
    char *to = destination;
    if (are_words(to, to))
        for (; count >= 4; count -= 4, to += 4) *(uint32_t *)to = (uint8_t)byte * 0x01010101u;
    while (count--) *to++ = byte;
    return destination;
}

int memcmp(const void *left, const void *right, size_t count) {
    for (const uint8_t *first = left, *second = right; count--; first++, second++)
        if (*first != *second) return *first - *second;
    return 0;
}

int bcmp(const void *left, const void *right, size_t count) { return memcmp(left, right, count); }

void *memchr(const void *block, int byte, size_t count) {
    for (const char *at = block; count--; at++)
        if (*at == (char)byte) return (void *)at;
    return NULL;
}
