// Strings that end in a zero byte.
#include <stdlib.h>
#include <strings.h>

#include "internal.h"

size_t strlen(const char *text) {
    const char *end = text;
    while (*end) end++;
    return end - text;
}

size_t strnlen(const char *text, size_t limit) {
    size_t length = 0;
    while (length < limit && text[length]) length++;
    return length;
}

char *stpcpy(char *to, const char *from) {
    while ((*to = *from++)) to++;
    return to;
}

char *strcpy(char *to, const char *from) { return stpcpy(to, from), to; }
char *strcat(char *to, const char *from) { return stpcpy(to + strlen(to), from), to; }

char *strncpy(char *to, const char *from, size_t size) {
    for (size_t at = 0; at < size; at++) to[at] = *from ? *from++ : 0;
    return to;
}

char *strncat(char *to, const char *from, size_t limit) {
    char *end = to + strlen(to);
    while (limit-- && *from) *end++ = *from++;
    *end = 0;
    return to;
}

char *strndup(const char *text, size_t limit) {
    size_t length = strnlen(text, limit);
    char *copy = malloc(length + 1);
    if (!copy) return NULL;
    copy[length] = 0;
    return memcpy(copy, text, length);
}

char *strdup(const char *text) { return strndup(text, SIZE_MAX); }

int strcmp(const char *left, const char *right) {
    while (*left && *left == *right) left++, right++;
    return (uint8_t)*left - (uint8_t)*right;
}

int strncmp(const char *left, const char *right, size_t limit) {
    for (; limit; limit--, left++, right++)
        if (!*left || *left != *right) return (uint8_t)*left - (uint8_t)*right;
    return 0;
}

int strncasecmp(const char *left, const char *right, size_t limit) {
    for (; limit; limit--, left++, right++) {
        int difference = lower_case((uint8_t)*left) - lower_case((uint8_t)*right);
        if (difference || !*left) return difference;
    }
    return 0;
}

int strcasecmp(const char *left, const char *right) { return strncasecmp(left, right, SIZE_MAX); }
int strcoll(const char *left, const char *right) { return strcmp(left, right); }

char *strchr(const char *text, int c) {
    for (; *text != (char)c; text++)
        if (!*text) return NULL;
    return (char *)text;
}

char *strrchr(const char *text, int c) {
    const char *last = NULL;
    do {
        if (*text == (char)c) last = text;
    } while (*text++);
    return (char *)last;
}

char *strstr(const char *text, const char *part) {
    for (;; text++) {
        size_t same = 0;
        while (part[same] && text[same] == part[same]) same++;
        if (!part[same]) return (char *)text;
        if (!text[same]) return NULL;
    }
}

OUT_OF_LINE size_t span(const char *text, const char *set, bool inside) {
    size_t length = 0;
    while (text[length] && (strchr(set, text[length]) != NULL) == inside) length++;
    return length;
}

size_t strspn(const char *text, const char *set) { return span(text, set, true); }
size_t strcspn(const char *text, const char *set) { return span(text, set, false); }

char *strpbrk(const char *text, const char *set) {
    text += strcspn(text, set);
    return *text ? (char *)text : NULL;
}

char *strtok_r(char *text, const char *separators, char **rest) {
    if (!text && !(text = *rest)) return NULL;
    text += strspn(text, separators);
    *rest = strpbrk(text, separators);
    if (*rest) *(*rest)++ = 0;
    return *text ? text : NULL;
}

char *strtok(char *text, const char *separators) {
    static char *rest;
    return strtok_r(text, separators, &rest);
}

char *strsep(char **rest, const char *separators) {
    char *text = *rest;
    if (text && (*rest = strpbrk(text, separators))) *(*rest)++ = 0;
    return text;
}

// BSD's older names.
void bzero(void *block, size_t count) { memset(block, 0, count); }
void bcopy(const void *from, void *to, size_t count) { memmove(to, from, count); }
char *index(const char *text, int c) { return strchr(text, c); }
char *rindex(const char *text, int c) { return strrchr(text, c); }
int ffs(int bits) { return __builtin_ffs(bits); }
