#include <bits/common.h>

/* Only the macro may change between inclusions: CUDA refuses a second declaration for another side. */
#ifndef __ASSERT_DECLARED
#define __ASSERT_DECLARED
__BEGIN_DECLS
__NORETURN void __assert_fail(const char *, const char *, unsigned, const char *);
__END_DECLS
#endif

#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) ((__VA_ARGS__) ? (void)0 : __assert_fail(#__VA_ARGS__, __FILE__, __LINE__, __func__))
#endif

#ifndef __cplusplus
#define static_assert _Static_assert
#endif
