#pragma once
#include <bits/common.h>

__BEGIN_DECLS
void warn(const char *, ...);
void warnx(const char *, ...);
__NORETURN void err(int, const char *, ...);
__NORETURN void errx(int, const char *, ...);
__END_DECLS
