/* What every header shares. In C++ the library's names are in both `std` and the global namespace. */
#pragma once
#include <stdarg.h>
#include <stddef.h>

#ifdef __cplusplus
namespace __libc {}
using namespace __libc;
namespace std {
using namespace __libc;
using ::ptrdiff_t;
using ::size_t;
using ::va_list;
}
#define __BEGIN_DECLS namespace __libc { extern "C" {
#define __END_DECLS } }
#else
#define __BEGIN_DECLS
#define __END_DECLS
#endif

#define __NORETURN __attribute__((__noreturn__))
