// Error numbers, one for each thread, and their meanings.
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "internal.h"

int *__errno_location(void) {
    static int numbers[MAX_THREADS];
    return &numbers[__trilane_thread()];
}

char *strerror(int number) {
    switch (number) {
    case 0: return "Success";
    case EPERM: return "Operation not permitted";
    case ENOENT: return "No such file or directory";
    case EINTR: return "Interrupted system call";
    case EIO: return "Input/output error";
    case EBADF: return "Bad file descriptor";
    case EAGAIN: return "Resource temporarily unavailable";
    case ENOMEM: return "Cannot allocate memory";
    case EACCES: return "Permission denied";
    case EEXIST: return "File exists";
    case EINVAL: return "Invalid argument";
    case ENOSPC: return "No space left on device";
    case ESPIPE: return "Illegal seek";
    case EDOM: return "Numerical argument out of domain";
    case ERANGE: return "Numerical result out of range";
    case ENOSYS: return "Function not implemented";
    case EOVERFLOW: return "Value too large for defined data type";
    case EILSEQ: return "Invalid or incomplete multibyte or wide character";
    default: return "Unknown error";
    }
}

void perror(const char *subject) {
    const char *cause = strerror(errno);
    if (subject && *subject) fputs(subject, stderr), fputs(": ", stderr);
    fputs(cause, stderr);
    fputs("\n", stderr);
}
