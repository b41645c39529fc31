#pragma once
#include <bits/types.h>

typedef int pid_t;
typedef unsigned mode_t, uid_t, gid_t, useconds_t;
typedef unsigned long dev_t, ino_t, nlink_t;
typedef long blksize_t, blkcnt_t, clock_t, suseconds_t;
typedef long long time_t;
typedef char *caddr_t;

// It is here as on Linux, where programs get it from <stdlib.h>.
struct timeval {
    time_t tv_sec;
    long tv_usec;
};

typedef __INT8_TYPE__ int8_t;
typedef __INT16_TYPE__ int16_t;
typedef __INT32_TYPE__ int32_t;
typedef __INT64_TYPE__ int64_t;
typedef __UINT8_TYPE__ u_int8_t, u_char;
typedef __UINT16_TYPE__ u_int16_t, u_short, ushort;
typedef __UINT32_TYPE__ u_int32_t, u_int, uint;
typedef __UINT64_TYPE__ u_int64_t;
typedef unsigned long u_long, ulong;
