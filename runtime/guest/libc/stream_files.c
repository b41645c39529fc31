// The streams that stand for files.
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

enum { BUFFER_BYTES = 4096 };

static size_t get(FILE *stream, char *to, size_t count) {
    size_t taken = 0;
    lock(&stream->guard);
    while (taken < count) {
        size_t wanted = count - taken, held = stream->filled - stream->next;
        if (held) {
            if (held > wanted) held = wanted;
            memcpy(to + taken, stream->buffer + stream->next, held);
            stream->next += held, taken += held;
            continue;
        }
        // The machine moves bytes in no time, so a long read passes the buffer by.
        bool is_direct = wanted >= BUFFER_BYTES / 16;
        ssize_t got = stream->ended ? 0 : __trilane_read_file(stream->number, is_direct ? to + taken : (char *)stream->buffer, is_direct ? wanted : BUFFER_BYTES);
        if (got <= 0) {
            *(got ? &stream->failed : &stream->ended) = true;
            break;
        }
        if (is_direct) taken += got;
        else stream->next = 0, stream->filled = got;
    }
    unlock(&stream->guard);
    return taken;
}

INLINE long unread(FILE *stream) { return stream->filled - stream->next + stream->has_pushed_back; }

static size_t put(FILE *stream, const char *from, size_t count) {
    if (unread(stream)) fseek(stream, 0, SEEK_CUR);
    ssize_t written = __trilane_write_file(stream->number, from, count);
    return written < 0 ? (stream->failed = true, 0) : written;
}

static int flags_of(const char *mode) {
    int flags = *mode == 'w' ? O_CREAT | O_TRUNC : *mode == 'a' ? O_CREAT | O_APPEND : 0;
    if (!flags && *mode != 'r') return errno = EINVAL, -1;
    return flags | (strchr(mode, '+') ? O_RDWR : flags ? O_WRONLY : O_RDONLY) | (strchr(mode, 'x') ? O_EXCL : 0);
}

static int open_as(const char *path, const char *mode) {
    int flags = flags_of(mode), number = flags < 0 ? -1 : __trilane_result(__trilane_system(OPEN, (uintptr_t)path, flags, 0));
    if (number > 2 && (flags & (O_APPEND | O_RDWR)) == O_APPEND) __trilane_system(SEEK, number, 0, SEEK_END);
    return number;
}

static FILE *attach(FILE *stream, int number) {
    if (!stream || (!stream->buffer && !(stream->buffer = malloc(BUFFER_BYTES)))) return __trilane_close_file(number), NULL;
    *stream = (FILE){.number = number, .get = get, .put = put, .buffer = stream->buffer};
    return stream;
}

static FILE *new_stream(int number) { return number < 0 ? NULL : attach(calloc(1, sizeof(FILE)), number); }

FILE *fopen(const char *path, const char *mode) { return new_stream(open_as(path, mode)); }
FILE *fdopen(int number, const char *mode) { return flags_of(mode) < 0 ? NULL : new_stream(number); }
FILE *tmpfile(void) { return new_stream(__trilane_result(__trilane_system(TEMPORARY, 0, 0, 0))); }

FILE *freopen(const char *path, const char *mode, FILE *stream) {
    if (!path) return stream;
    __trilane_close_file(stream->number);
    int number = open_as(path, mode);
    return number < 0 ? NULL : attach(stream, number);
}

int fclose(FILE *stream) {
    int result = __trilane_close_file(stream->number);
    if (stream != stdin && stream != stdout && stream != stderr) free(stream->buffer), free(stream);
    return result;
}

int fseek(FILE *stream, long offset, int base) {
    if (__trilane_seek_file(stream->number, base == SEEK_CUR ? offset - unread(stream) : offset, base) < 0) return -1;
    stream->next = stream->filled = stream->has_pushed_back = stream->ended = 0;
    return 0;
}

long ftell(FILE *stream) {
    long position = __trilane_seek_file(stream->number, 0, SEEK_CUR);
    return position < 0 ? -1 : position - unread(stream);
}

void rewind(FILE *stream) { fseek(stream, 0, SEEK_SET), clearerr(stream); }
int fseeko(FILE *stream, off_t offset, int base) { return fseek(stream, offset, base); }
off_t ftello(FILE *stream) { return ftell(stream); }
int fgetpos(FILE *stream, fpos_t *position) { return -((*position = ftell(stream)) < 0); }
int fsetpos(FILE *stream, const fpos_t *position) { return fseek(stream, *position, SEEK_SET); }
