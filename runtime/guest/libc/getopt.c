// Command-line options, as GNU's library reads them: other arguments are moved to the end.
#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "internal.h"

char *optarg;
int optind = 1, opterr = 1, optopt = '?';

// What is left of a group of short options, and how many other arguments lie just before `optind`.
static char *group;
static int passed;
// The words from here to `optind` are options that have yet to move ahead of those.
static int first_unmoved = 1;

static void move_options(char **words) {
    for (; first_unmoved < optind; first_unmoved++) {
        char *option = words[first_unmoved];
        for (int at = 0; at < passed; at++) words[first_unmoved - at] = words[first_unmoved - at - 1];
        words[first_unmoved - passed] = option;
    }
}

static int refuse(char **words, const char *letters, const char *format, const char *name, int answer) {
    if (opterr && *letters != ':') fprintf(stderr, "%s: ", *words), fprintf(stderr, format, name);
    return *letters == ':' ? answer : '?';
}

static int read_long(int count, char **words, const char *letters, const struct option *options, int *index) {
    char *name = words[optind++] + 2;
    size_t length = strcspn(name, "=");
    const struct option *found = NULL;
    int matches = 0;
    for (const struct option *option = options; option->name && !(found && !found->name[length]); option++)
        if (!strncmp(option->name, name, length)) found = option, matches = option->name[length] ? matches + 1 : 1;
    optopt = matches == 1 ? found->val : 0;
    if (matches != 1) return refuse(words, letters, matches ? "option '--%s' is ambiguous\n" : "unrecognized option '--%s'\n", name, '?');
    if (name[length] && !found->has_arg) return refuse(words, letters, "option '--%s' doesn't allow an argument\n", found->name, '?');
    if (name[length]) optarg = name + length + 1;
    else if (found->has_arg == required_argument && optind < count) optarg = words[optind++];
    else if (found->has_arg == required_argument) return refuse(words, letters, "option '--%s' requires an argument\n", found->name, ':');
    if (index) *index = found - options;
    return found->flag ? (*found->flag = found->val, 0) : found->val;
}

static int read_short(int count, char **words, const char *letters) {
    char name[] = {*group++, 0};
    const char *found = *name == ':' ? NULL : strchr(letters, *name);
    bool takes_one = found && found[1] == ':';
    if (takes_one && *group) optarg = group;
    if (takes_one || !*group) group = NULL, optind++;
    if (!found) return optopt = *name, refuse(words, letters, "invalid option -- '%s'\n", name, '?');
    if (takes_one && !optarg && found[2] != ':') {
        if (optind >= count) return optopt = *name, refuse(words, letters, "option requires an argument -- '%s'\n", name, ':');
        optarg = words[optind++];
    }
    return (uint8_t)*name;
}

int getopt_long(int count, char *const given[], const char *letters, const struct option *options, int *index) {
    char **words = (char **)given, order = *letters == '+' || *letters == '-' ? *letters++ : 0;
    optarg = NULL;
    // A program starts again by setting `optind` back.
    if (optind < first_unmoved) group = NULL, passed = 0, first_unmoved = optind += !optind;
    if (group) return read_short(count, words, letters);
    if (optind > count) optind = count;
    move_options(words);
    for (; optind < count && (words[optind][0] != '-' || !words[optind][1]); optind++, passed++, first_unmoved++) {
        if (order == '+') return -1;
        if (order == '-') return optarg = words[optind++], 1;
    }
    if (optind == count || !strcmp(words[optind], "--")) {
        optind += optind < count;
        move_options(words);
        first_unmoved = optind -= passed, passed = 0;
        return -1;
    }
    if (options && words[optind][1] == '-') return read_long(count, words, letters, options, index);
    group = words[optind] + 1;
    return read_short(count, words, letters);
}

int getopt(int count, char *const words[], const char *letters) { return getopt_long(count, words, letters, NULL, NULL); }
