#pragma once
#include <limits.h>
#include <sys/types.h>

#define MAXPATHLEN 4096
#define HZ 100
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
