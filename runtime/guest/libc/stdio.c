// Streams. No output is buffered, so nothing is lost when a program faults. A program that opens no
// file gets none of the code for files, which is in stream_files.c.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

static FILE input = {.number = 0}, output = {.number = 1}, error = {.number = 2};
bool __trilane_is_threaded;
FILE *stdin = &input, *stdout = &output, *stderr = &error;

__attribute__((noinline)) size_t fwrite(const void *items, size_t each, size_t count, FILE *stream) {
    if (stream->put) return each ? stream->put(stream, items, each * count) / each : 0;
    if (stream->number == 0) return stream->failed = true, 0;
    __trilane_write(stream->number, items, each * count);
    return each ? count : 0;
}

int fputc(int byte, FILE *stream) { return fwrite(&(char){byte}, 1, 1, stream) ? (uint8_t)byte : EOF; }
int putc(int byte, FILE *stream) { return fputc(byte, stream); }
int putchar(int byte) { return fputc(byte, &output); }
int fputs(const char *text, FILE *stream) { return !*text || fwrite(text, 1, strlen(text), stream) ? 1 : EOF; }

// A short line leaves in one piece, so that no other thread's output can come before its end.
int puts(const char *text) {
    char line[120];
    size_t length = strlen(text), last = length % sizeof line;
    if (length > last) fwrite(text, 1, length - last, &output);
    memcpy(line, text + length - last, last);
    line[last] = '\n';
    return fwrite(line, 1, last + 1, &output) ? (int)length + 1 : EOF;
}

__attribute__((noinline)) int fgetc(FILE *stream) {
    if (stream->has_pushed_back) return stream->has_pushed_back = false, stream->pushed_back;
    if (stream->next < stream->filled && !__trilane_is_threaded) return stream->buffer[stream->next++];
    char taken;
    if (stream->get) return stream->get(stream, &taken, 1) ? (uint8_t)taken : EOF;
    if (stream->number != 0) return stream->failed = true, errno = EBADF, EOF;
    int byte = stream->ended ? EOF : __trilane_read();
    stream->ended = byte == EOF;
    return byte;
}

int getc(FILE *stream) { return fgetc(stream); }
int getchar(void) { return fgetc(&input); }

int ungetc(int byte, FILE *stream) {
    if (byte == EOF || stream->has_pushed_back) return EOF;
    stream->has_pushed_back = true;
    stream->ended = false;
    return stream->pushed_back = (uint8_t)byte;
}

// Reads up to `limit` bytes, and no further than the first `last`.
OUT_OF_LINE size_t read_until(char *to, size_t limit, int last, FILE *stream) {
    size_t count = 0;
    for (int byte; count < limit && (byte = fgetc(stream)) != EOF;) {
        to[count++] = byte;
        if (byte == last) break;
    }
    return count;
}

char *fgets(char *line, int size, FILE *stream) {
    size_t length = size > 1 ? read_until(line, size - 1, '\n', stream) : 0;
    if (!length && size != 1) return NULL;
    line[length] = 0;
    return line;
}

ssize_t getdelim(char **line, size_t *size, int last, FILE *stream) {
    size_t length = 0, added;
    do {
        if (!*line || *size < length + 2) {
            char *larger = realloc(*line, 2 * length + 64);
            if (!larger) return EOF;
            *line = larger, *size = 2 * length + 64;
        }
        length += added = read_until(*line + length, *size - length - 1, last, stream);
    } while (added && (uint8_t)(*line)[length - 1] != last);
    (*line)[length] = 0;
    return length ? (ssize_t)length : EOF;
}

ssize_t getline(char **line, size_t *size, FILE *stream) { return getdelim(line, size, '\n', stream); }

size_t fread(void *items, size_t each, size_t count, FILE *stream) {
    size_t bytes = each * count, taken = read_until(items, stream->get ? bytes && stream->has_pushed_back : bytes, EOF, stream);
    if (stream->get) taken += stream->get(stream, (char *)items + taken, bytes - taken);
    return each ? taken / each : 0;
}

int feof(FILE *stream) { return stream->ended; }
int ferror(FILE *stream) { return stream->failed; }
int fileno(FILE *stream) { return stream->number; }
void clearerr(FILE *stream) { stream->ended = stream->failed = false; }

#pragma clang diagnostic ignored "-Wc23-extensions"
int fflush(FILE *) { return 0; }
void setbuf(FILE *, char *) {}
int setvbuf(FILE *, char *, int, size_t) { return 0; }
