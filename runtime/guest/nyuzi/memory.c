// Copying and filling, in the widest aligned accesses that fit. Addresses have 32 bits in every ABI.
#include <string.h>

#include "devices.h"

#define AT(type, address) (*(type *)(uintptr_t)(address))

void __trilane_copy_lines(uint32_t to, uint32_t from, uint32_t end);

INLINE void copy_words(uint32_t to, uint32_t from, uint32_t end) {
    if (end - to >= 8) {
        while (to & 3) AT(char, to++) = AT(char, from++);
        uint32_t shift = from % 4 * 8, last = end & -4;
        if (shift == 0) {
            for (; to != last; to += 4, from += 4) AT(int, to) = AT(int, from);
        } else {
            for (uint32_t low = AT(uint32_t, from & -4); to != last; to += 4, from += 4) {
                uint32_t high = AT(uint32_t, (from & -4) + 4);
                AT(uint32_t, to) = low >> shift | high << (32 - shift);
                low = high;
            }
        }
    }
    while (to != end) AT(char, to++) = AT(char, from++);
}

OUT_OF_LINE void copy_long(uint32_t to, uint32_t from, uint32_t end) {
    uint32_t first = (to + 63) & -64, last = end & -64, distance = from - to;
    copy_words(to, from, first);
    if (distance % 64) __trilane_copy_lines(first, first + distance, last);
    else for (; first != last; first += 64) AT(veci16_t, first) = AT(veci16_t, first + distance);
    copy_words(last, last + distance, end);
}

// It reads each byte before it writes the one at the same place, so it can move bytes down.
__attribute__((noinline)) void *memcpy(void *destination, const void *source, size_t count) {
    uint32_t to = (uintptr_t)destination, from = (uintptr_t)source;
    if ((uint32_t)count >= 128) copy_long(to, from, to + count);
    else copy_words(to, from, to + count);
    return destination;
}

void *memmove(void *destination, const void *source, size_t count) {
    uint32_t to = (uintptr_t)destination, from = (uintptr_t)source, left = count;
    if (to - from >= left) return memcpy(destination, source, count);
    if ((to ^ from) % 4 == 0) {
        while (left && (to + left) & 3) left--, AT(char, to + left) = AT(char, from + left);
        while (left >= 4) left -= 4, AT(int, to + left) = AT(int, from + left);
    }
    while (left--) AT(char, to + left) = AT(char, from + left);
    return destination;
}

void *memset(void *destination, int byte, size_t count) {
    uint32_t to = (uintptr_t)destination, end = to + count, word = (uint8_t)byte * 0x01010101u;
    if ((uint32_t)count >= 8) {
        while (to & 3) AT(char, to++) = byte;
        if ((uint32_t)count >= 128) {
            for (; to & 63; to += 4) AT(uint32_t, to) = word;
            for (; to != (end & -64); to += 64) AT(vecu16_t, to) = word;
        }
        for (; to != (end & -4); to += 4) AT(uint32_t, to) = word;
    }
    while (to != end) AT(char, to++) = byte;
    return destination;
}
