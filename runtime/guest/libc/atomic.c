// Atomic objects that are wider than clang handles inline. One lock serves them all.
#include <string.h>

#include "internal.h"

// Clang knows these names as builtins, so they can only be given as assembler names.
#define DEFINE(result, name, ...)                        \
    result name(__VA_ARGS__) __asm__("__atomic_" #name); \
    result name(__VA_ARGS__)

#pragma clang diagnostic ignored "-Wc23-extensions"

static Lock guard;

DEFINE(void, exchange, size_t size, void *object, void *given, void *taken, int) {
    lock(&guard);
    for (size_t at = 0; at < size; at++) {
        char old = ((char *)object)[at];
        if (given) ((char *)object)[at] = ((char *)given)[at];
        if (taken) ((char *)taken)[at] = old;
    }
    unlock(&guard);
}

DEFINE(void, load, size_t size, void *object, void *taken, int order) { exchange(size, object, NULL, taken, order); }
DEFINE(void, store, size_t size, void *object, void *given, int order) { exchange(size, object, given, NULL, order); }

DEFINE(bool, compare_exchange, size_t size, void *object, void *expected, void *given, int, int) {
    lock(&guard);
    bool is_equal = !memcmp(object, expected, size);
    memcpy(is_equal ? object : expected, is_equal ? given : object, size);
    unlock(&guard);
    return is_equal;
}
