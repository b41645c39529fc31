// What a program may ask about its process, of which there is one.
#include <err.h>
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/times.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utime.h>

#include "format.h"

#pragma clang diagnostic ignored "-Wc23-extensions"

enum { PROCESS = 1, PAGE_BYTES = 4096, TICKS_PER_SECOND = 100, MOST_VARIABLES = 64 };

pid_t getpid(void) { return PROCESS; }
uid_t getuid(void) { return 0; }
uid_t geteuid(void) { return 0; }
gid_t getgid(void) { return 0; }
int getpagesize(void) { return PAGE_BYTES; }
void *valloc(size_t bytes) { return aligned_alloc(PAGE_BYTES, bytes); }
int kill(int process, int number) { return process == PROCESS || !process ? raise(number) : (errno = ESRCH, -1); }

long sysconf(int name) {
    switch (name) {
    case _SC_CLK_TCK: return TICKS_PER_SECOND;
    case _SC_PAGESIZE: return PAGE_BYTES;
    case _SC_NPROCESSORS_CONF: case _SC_NPROCESSORS_ONLN: return __trilane_processors() ?: 1;
    default: return errno = EINVAL, -1;
    }
}

int getrusage(int, struct rusage *usage) {
    *usage = (struct rusage){0};
    return gettimeofday(&usage->ru_utime, NULL);
}

clock_t times(struct tms *usage) {
    clock_t ticks = anydsl_get_micro_time() / (1000000 / TICKS_PER_SECOND);
    if (usage) *usage = (struct tms){.tms_utime = ticks};
    return ticks;
}

static int pause_for(int64_t microseconds) {
    for (int64_t end = anydsl_get_micro_time() + microseconds; anydsl_get_micro_time() < end;) sched_yield();
    return 0;
}

unsigned sleep(unsigned seconds) { return pause_for(seconds * 1000000ll); }
int usleep(useconds_t microseconds) { return pause_for(microseconds); }
int nanosleep(const struct timespec *time, struct timespec *) { return pause_for(time->tv_sec * 1000000 + (time->tv_nsec + 999) / 1000); }

// The environment starts empty, so that a run does not depend on the host's.
static char *variables[MOST_VARIABLES];

static char **find_variable(const char *name) {
    size_t length = strcspn(name, "=");
    for (char **entry = variables; entry < variables + MOST_VARIABLES && *entry; entry++)
        if (!strncmp(*entry, name, length) && (*entry)[length] == '=') return entry;
    return NULL;
}

char *getenv(const char *name) {
    char **entry = find_variable(name);
    return entry ? strchr(*entry, '=') + 1 : NULL;
}

int unsetenv(const char *name) {
    for (char **entry = find_variable(name); entry && *entry; entry++) entry[0] = entry[1];
    return 0;
}

int putenv(char *text) {
    unsetenv(text);
    if (variables[MOST_VARIABLES - 2]) return errno = ENOMEM, -1;
    char **entry = variables;
    while (*entry) entry++;
    *entry = strchr(text, '=') ? text : NULL;
    return 0;
}

int setenv(const char *name, const char *value, int replaces) {
    if (!replaces && getenv(name)) return 0;
    char *text = malloc(strlen(name) + strlen(value) + 2);
    return text ? (stpcpy(stpcpy(stpcpy(text, name), "="), value), putenv(text)) : -1;
}

static void complain(const char *cause, const char *format, va_list values) {
    if (format) vfprintf(stderr, format, values);
    fprintf(stderr, "%s%s\n", format && *cause ? ": " : "", cause);
}

#define COMPLAIN(cause) va_list values; va_start(values, format); complain(cause, format, values); va_end(values)
void warn(const char *format, ...) { COMPLAIN(strerror(errno)); }
void warnx(const char *format, ...) { COMPLAIN(""); }
void err(int status, const char *format, ...) { COMPLAIN(strerror(errno)); exit(status); }
void errx(int status, const char *format, ...) { COMPLAIN(""); exit(status); }

// What fails says so too, since programs seldom look.
static int lacks(const char *what) {
    warnx("warning: the simulated machine has no %s", what);
    return errno = ENOSYS, -1;
}

int system(const char *command) { return command ? lacks("`system`") : 0; }
FILE *popen(const char *, const char *) { return lacks("`popen`"), NULL; }
pid_t fork(void) { return lacks("`fork`"); }
int execl(const char *, const char *, ...) { return lacks("`execl`"); }
int execvp(const char *, char *const[]) { return lacks("`execvp`"); }
int link(const char *, const char *) { return lacks("`link`"); }
int chown(const char *, uid_t, gid_t) { return lacks("`chown`"); }
int fchown(int, uid_t, gid_t) { return lacks("`fchown`"); }
int chmod(const char *, mode_t) { return lacks("`chmod`"); }
int fchmod(int, mode_t) { return lacks("`fchmod`"); }
int utime(const char *, const struct utimbuf *) { return lacks("`utime`"); }
pid_t wait(int *) { return errno = ECHILD, -1; }
pid_t waitpid(pid_t, int *, int) { return wait(NULL); }
int pclose(FILE *) { return wait(NULL); }
