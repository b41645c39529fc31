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
    case ESRCH: return "No such process";
    case ECHILD: return "No child processes";
    case EFAULT: return "Bad address";
    case EBUSY: return "Device or resource busy";
    case EXDEV: return "Invalid cross-device link";
    case ENOTDIR: return "Not a directory";
    case EISDIR: return "Is a directory";
    case EMFILE: return "Too many open files";
    case ENOTTY: return "Inappropriate ioctl for device";
    case EFBIG: return "File too large";
    case EROFS: return "Read-only file system";
    case EPIPE: return "Broken pipe";
    case EDEADLK: return "Resource deadlock avoided";
    case ENAMETOOLONG: return "File name too long";
    case ENOTEMPTY: return "Directory not empty";
    case ELOOP: return "Too many levels of symbolic links";
    case ENOTSUP: return "Operation not supported";
    case ETIMEDOUT: return "Connection timed out";
    default: return "Unknown error";
    }
}

void perror(const char *subject) {
    const char *cause = strerror(errno);
    if (subject && *subject) fputs(subject, stderr), fputs(": ", stderr);
    fputs(cause, stderr);
    fputs("\n", stderr);
}
