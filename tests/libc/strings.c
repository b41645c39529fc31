// Strings, blocks of bytes, classes of characters, sorting and the calendar.
#define _GNU_SOURCE
#include <ctype.h>
#include <stdlib.h>
#include <time.h>

#include "random.h"

static int sign(int value) { return (value > 0) - (value < 0); }
static int place(const char *found, const char *text) { return found ? found - text : -1; }
static int by_first(const void *left, const void *right) { return *(const char *)left - *(const char *)right; }

static unsigned hash(const char *bytes, size_t count) {
    unsigned sum = 0;
    while (count--) sum = 31 * sum + (uint8_t)*bytes++;
    return sum;
}

static void fill(char *text, unsigned length) {
    for (unsigned at = 0; at < length; at++) text[at] = "abAB,\xe9"[below(6)];
    text[length] = 0;
}

int main(void) {
    static _Alignas(64) char block[1024];
    for (int turn = 0; turn < ROUNDS; turn++) {
        char text[32], part[8], copy[64] = "";
        fill(text, below(20));
        fill(part, below(4));
        unsigned limit = below(6);
        printf("%d %d %d %d %d", sign(strcmp(text, part)), sign(strncmp(text, part, limit)), sign(strcasecmp(text, part)),
               sign(memcmp(text, part, 1)), (int)strnlen(text, limit));
        printf(" %d %d %d %d %d %d", place(strchr(text, *part), text), place(strrchr(text, *part), text),
               place(strstr(text, part), text), place(strpbrk(text, part), text), (int)strspn(text, part), (int)strcspn(text, part));
        strcat(strncat(strncpy(copy, text, limit), text, limit), part);
        for (char *token = strtok(copy, ","); token; token = strtok(NULL, ",")) printf(" %x", hash(token, strlen(token)));

        for (unsigned at = 0; at < sizeof block; at += 4) *(uint32_t *)(block + at) = at * 2654435761u + turn;
        unsigned to = below(200), from = below(3) ? below(200) : to % 64 + 64 * below(3), count = below(below(2) ? 12 : 300);
        memcpy(block + 512 + to, block + from, count);
        memmove(block + to, block + from, count);
        memset(block + 256 + from, turn, count);
        printf(" %x", hash(block, sizeof block));
        size_t each = 1 + below(8), items = below(turn % 10 ? 12 : 128);
        qsort(block, items, each, by_first);
        printf(" %x %d %d\n", hash(block, items * each), bsearch(block + 600, block, items, each, by_first) != NULL, rand());

        time_t when = (int64_t)random_integer() >> 30;
        struct tm date = *gmtime(&when);
        strftime(block, sizeof block, "%c|%A %B %C %D %F %I %j %p %u %U %w %W %y %%", &date);
        fputs(asctime(&date), stdout);
        date.tm_mon -= below(40);
        date.tm_sec += below(1 << 30);
        when = mktime(&date);
        printf("%s %lld %d\n", block, (long long)when, date.tm_yday);
    }
    for (int c = -1; c < 256; c++)
        printf("%d%d%d%d%d%d%d%d%d%d%d%d %d %d\n", !isalnum(c), !isalpha(c), !isblank(c), !iscntrl(c), !isdigit(c), !isgraph(c),
               !islower(c), !isprint(c), !ispunct(c), !isspace(c), !isupper(c), !isxdigit(c), tolower(c), toupper(c));
}
