// The three streams of the console. Nothing is buffered, so nothing is lost when a program faults.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "internal.h"

static FILE input = {.number = 0}, output = {.number = 1}, error = {.number = 2};
FILE *stdin = &input, *stdout = &output, *stderr = &error;

OUT_OF_LINE int refuse(FILE *stream, int cause) {
    if (stream) stream->failed = true;
    errno = cause;
    return EOF;
}

__attribute__((noinline)) size_t fwrite(const void *items, size_t each, size_t count, FILE *stream) {
    if (stream == &input) return stream->failed = true, 0;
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
    if (length > last) __trilane_write(1, text, length - last);
    memcpy(line, text + length - last, last);
    line[last] = '\n';
    __trilane_write(1, line, last + 1);
    return length + 1;
}

__attribute__((noinline)) int fgetc(FILE *stream) {
    if (stream != &input) return refuse(stream, EBADF);
    if (input.has_pushed_back) return input.has_pushed_back = false, input.pushed_back;
    int byte = input.ended ? EOF : __trilane_read();
    input.ended = byte == EOF;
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

ssize_t getline(char **line, size_t *size, FILE *stream) {
    size_t length = 0, added;
    do {
        if (!*line || *size < length + 2) {
            char *larger = realloc(*line, 2 * length + 64);
            if (!larger) return EOF;
            *line = larger, *size = 2 * length + 64;
        }
        length += added = read_until(*line + length, *size - length - 1, '\n', stream);
    } while (added && (*line)[length - 1] != '\n');
    (*line)[length] = 0;
    return length ? (ssize_t)length : EOF;
}

size_t fread(void *items, size_t each, size_t count, FILE *stream) {
    return each ? read_until(items, each * count, EOF, stream) / each : 0;
}

ssize_t read(int number, void *bytes, size_t count) {
    return number == 0 ? (ssize_t)read_until(bytes, count, '\n', &input) : refuse(NULL, EBADF);
}

ssize_t write(int number, const void *bytes, size_t count) {
    if (number != 1 && number != 2) return refuse(NULL, EBADF);
    __trilane_write(number, bytes, count);
    return count;
}

int feof(FILE *stream) { return stream->ended; }
int ferror(FILE *stream) { return stream->failed; }
int fileno(FILE *stream) { return stream->number; }
void clearerr(FILE *stream) { stream->ended = stream->failed = false; }
void rewind(FILE *stream) { clearerr(stream); }

// The console has no buffers, positions or files.
#pragma clang diagnostic ignored "-Wc23-extensions"
int fflush(FILE *) { return 0; }
int fclose(FILE *) { return 0; }
void setbuf(FILE *, char *) {}
int setvbuf(FILE *, char *, int, size_t) { return 0; }
int fseek(FILE *, long, int) { return refuse(NULL, ESPIPE); }
long ftell(FILE *) { return refuse(NULL, ESPIPE); }
FILE *fopen(const char *, const char *) { return refuse(NULL, ENOENT), NULL; }
FILE *freopen(const char *, const char *, FILE *) { return refuse(NULL, ENOENT), NULL; }
FILE *tmpfile(void) { return refuse(NULL, ENOSYS), NULL; }
char *tmpnam(char *) { return NULL; }
int remove(const char *) { return refuse(NULL, ENOENT); }
int rename(const char *, const char *) { return refuse(NULL, ENOENT); }
