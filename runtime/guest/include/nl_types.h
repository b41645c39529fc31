/* The "C" locale has no message catalogues. */
#pragma once
#include <errno.h>

#define NL_SETD 1
#define NL_CAT_LOCALE 1

typedef void *nl_catd;

static __inline__ nl_catd catopen(const char *__name, int __flags) { return (void)__name, (void)__flags, errno = ENOENT, (nl_catd)-1; }
static __inline__ char *catgets(nl_catd __from, int __set, int __number, const char *__text) { return (void)__from, (void)__set, (void)__number, (char *)__text; }
static __inline__ int catclose(nl_catd __catalogue) { return (void)__catalogue, errno = EBADF, -1; }
