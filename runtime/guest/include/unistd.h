#pragma once
#include <bits/getopt.h>
#include <sys/types.h>

#define STDIN_FILENO 0
#define STDOUT_FILENO 1
#define STDERR_FILENO 2
#define SEEK_SET 0
#define SEEK_CUR 1
#define SEEK_END 2
#define F_OK 0
#define X_OK 1
#define W_OK 2
#define R_OK 4
#define _SC_CLK_TCK 2
#define _SC_PAGESIZE 30
#define _SC_PAGE_SIZE 30
#define _SC_NPROCESSORS_CONF 83
#define _SC_NPROCESSORS_ONLN 84

__BEGIN_DECLS
ssize_t read(int, void *, size_t);
ssize_t write(int, const void *, size_t);
ssize_t pread(int, void *, size_t, off_t);
ssize_t pwrite(int, const void *, size_t, off_t);
off_t lseek(int, off_t, int);
int ftruncate(int, off_t);
int fsync(int);
int close(int);
int isatty(int);
int access(const char *, int);
int unlink(const char *);
int rmdir(const char *);
int chdir(const char *);
char *getcwd(char *, size_t);

void *sbrk(ptrdiff_t);
long sysconf(int);
int getpagesize(void);
unsigned sleep(unsigned);
int usleep(useconds_t);
pid_t getpid(void);
uid_t getuid(void);
uid_t geteuid(void);
gid_t getgid(void);
__NORETURN void _exit(int);

/* There is one process and one owner, so these fail with ENOSYS. */
pid_t fork(void);
int execl(const char *, const char *, ...);
int execvp(const char *, char *const[]);
int link(const char *, const char *);
int chown(const char *, uid_t, gid_t);
int fchown(int, uid_t, gid_t);
__END_DECLS
