// POSIX's files and folders. Descriptors 0 to 2 are the console, and the machine has the others.
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "internal.h"

#pragma clang diagnostic ignored "-Wc23-extensions"

#define CALL(call, first, second, third) __trilane_result(__trilane_system(call, first, second, third))
#define AT(pointer) (uintptr_t)(pointer)

long __trilane_result(int64_t result) {
    if (result > LONG_MAX) result = -EOVERFLOW;
    return result < 0 ? (errno = -result, -1) : result;
}

INLINE bool is_console(int number) { return (unsigned)number <= STDERR_FILENO; }

int open(const char *path, int flags, ...) { return CALL(OPEN, AT(path), flags, 0); }
int creat(const char *path, mode_t) { return open(path, O_WRONLY | O_CREAT | O_TRUNC); }
int __trilane_close_file(int number) { return is_console(number) ? 0 : CALL(CLOSE, number, 0, 0); }
int ftruncate(int number, off_t size) { return CALL(TRUNCATE, number, size, 0); }
int fsync(int) { return 0; }
int isatty(int) { return errno = ENOTTY, 0; }
off_t __trilane_seek_file(int number, off_t offset, int base) { return is_console(number) ? (errno = ESPIPE, -1) : CALL(SEEK, number, offset, base); }

ssize_t __trilane_read_file(int number, void *bytes, size_t count) {
    if (number != STDIN_FILENO) return CALL(READ, number, AT(bytes), count);
    // Programs count on a file behind the console to give all that they ask for.
    size_t taken = 0;
    for (int byte; taken < count && (byte = __trilane_read()) != EOF;) {
        ((char *)bytes)[taken++] = byte;
        if (byte == '\n' && __trilane_system(STATUS, 0, STDIN_FILENO, 0) != 0) break;
    }
    return taken;
}

ssize_t __trilane_write_file(int number, const void *bytes, size_t count) {
    if (number != STDOUT_FILENO && number != STDERR_FILENO) return CALL(WRITE, number, AT(bytes), count);
    __trilane_write(number, bytes, count);
    return count;
}

int close(int number) { return __trilane_close_file(number); }
ssize_t read(int number, void *bytes, size_t count) { return __trilane_read_file(number, bytes, count); }
ssize_t write(int number, const void *bytes, size_t count) { return __trilane_write_file(number, bytes, count); }
off_t lseek(int number, off_t offset, int base) { return __trilane_seek_file(number, offset, base); }

static ssize_t transfer_at(int call, int number, const void *bytes, size_t count, off_t offset) {
    static Lock guard;
    lock(&guard);
    off_t position = __trilane_seek_file(number, 0, SEEK_CUR);
    ssize_t result = position < 0 || __trilane_seek_file(number, offset, SEEK_SET) < 0 ? -1 : CALL(call, number, AT(bytes), count);
    __trilane_system(SEEK, number, position, SEEK_SET);
    unlock(&guard);
    return result;
}

ssize_t pread(int number, void *bytes, size_t count, off_t offset) { return transfer_at(READ, number, bytes, count, offset); }
ssize_t pwrite(int number, const void *bytes, size_t count, off_t offset) { return transfer_at(WRITE, number, bytes, count, offset); }

static int status(const char *path, int number, struct stat *result) {
    struct { int64_t mode, size, changed, identity; } found = {.mode = S_IFIFO | 0600};
    if ((path || !is_console(number)) && CALL(STATUS, AT(path), number, AT(&found)) < 0) return -1;
    *result = (struct stat){.st_ino = found.identity, .st_nlink = 1, .st_mode = found.mode, .st_size = found.size};
    result->st_blksize = 4096, result->st_blocks = (found.size + 511) >> 9;
    result->st_atime = result->st_mtime = result->st_ctime = found.changed;
    return 0;
}

int stat(const char *path, struct stat *result) { return status(path, -1, result); }
int lstat(const char *path, struct stat *result) { return stat(path, result); }
int fstat(int number, struct stat *result) { return status(NULL, number, result); }

int access(const char *path, int how) {
    struct stat found;
    return stat(path, &found) ? -1 : how & ~(found.st_mode >> 6) ? (errno = EACCES, -1) : 0;
}

int unlink(const char *path) { return CALL(REMOVE, AT(path), false, 0); }
int rmdir(const char *path) { return CALL(REMOVE, AT(path), true, 0); }
int remove(const char *path) { return CALL(REMOVE, AT(path), false, 0) == 0 ? 0 : errno == EISDIR ? CALL(REMOVE, AT(path), true, 0) : -1; }
int rename(const char *from, const char *to) { return CALL(RENAME, AT(from), AT(to), 0); }
int mkdir(const char *path, mode_t) { return CALL(MAKE_FOLDER, AT(path), 0, 0); }
int chdir(const char *path) { return CALL(SET_FOLDER, AT(path), 0, 0); }

char *getcwd(char *path, size_t size) {
    if (!path && !(path = malloc(size = size ?: PATH_MAX))) return NULL;
    return CALL(GET_FOLDER, AT(path), size, 0) < 0 ? NULL : path;
}

char *mktemp(char *pattern) {
    static unsigned made;
    char *end = strstr(pattern, "XXXXXX");
    for (char *later; end && (later = strstr(end + 1, "XXXXXX"));) end = later;
    if (!end || end[6]) return errno = EINVAL, *pattern = 0, pattern;
    do {
        unsigned number = __sync_fetch_and_add(&made, 1);
        for (int at = 5; at >= 0; at--, number >>= 4) end[at] = 'a' + number % 16;
    } while (!access(pattern, F_OK));
    return pattern;
}

int mkstemp(char *pattern) { return *mktemp(pattern) ? open(pattern, O_RDWR | O_CREAT | O_EXCL) : -1; }

// The working folder is the one that a program is sure to reach.
char *tmpnam(char *name) {
    static char own[L_tmpnam];
    return mktemp(strcpy(name ?: own, "./tmp-XXXXXX"));
}

struct __folder {
    int number, index;
    struct dirent entry;
};

DIR *opendir(const char *path) {
    int number = CALL(OPEN, AT(path), O_RDONLY, true);
    DIR *folder = number < 0 ? NULL : calloc(1, sizeof *folder);
    if (folder) folder->number = number;
    return folder;
}

struct dirent *readdir(DIR *folder) {
    long type = CALL(LIST, folder->number, folder->index, AT(folder->entry.d_name));
    if (type <= 0) return NULL;
    folder->entry.d_type = type, folder->entry.d_ino = ++folder->index;
    return &folder->entry;
}

void rewinddir(DIR *folder) { folder->index = 0; }

int closedir(DIR *folder) {
    int result = __trilane_close_file(folder->number);
    return free(folder), result;
}

typedef struct Mapping {
    struct Mapping *next;
    char *start;
    size_t bytes;
} Mapping;

static Mapping *mappings;
static Lock mapping_guard;

void *mmap(void *, size_t bytes, int protection, int flags, int number, off_t offset) {
    bool has_file = !(flags & MAP_ANONYMOUS);
    if (!bytes || flags & MAP_FIXED || (has_file && flags & MAP_SHARED && protection & PROT_WRITE)) return errno = EINVAL, MAP_FAILED;
    size_t whole = (bytes + 4095) & -4096;
    char *start = whole < bytes ? NULL : aligned_alloc(4096, whole + sizeof(Mapping));
    if (!start) return errno = ENOMEM, MAP_FAILED;
    ssize_t filled = has_file ? pread(number, start, bytes, offset) : 0;
    if (filled < 0) return free(start), MAP_FAILED;
    memset(start + filled, 0, whole - filled);
    Mapping *mapping = (Mapping *)(start + whole);
    lock(&mapping_guard);
    *mapping = (Mapping){mappings, start, bytes}, mappings = mapping;
    unlock(&mapping_guard);
    return start;
}

// A part of a mapping stays until the whole is given up.
int munmap(void *start, size_t bytes) {
    lock(&mapping_guard);
    Mapping **link = &mappings;
    while (*link && ((*link)->start != start || (*link)->bytes > bytes)) link = &(*link)->next;
    if (*link) *link = (*link)->next, free(start);
    unlock(&mapping_guard);
    return 0;
}
