#pragma once

typedef int veci16_t __attribute__((__ext_vector_type__(16)));
typedef unsigned vecu16_t __attribute__((__ext_vector_type__(16)));
typedef float vecf16_t __attribute__((__ext_vector_type__(16)));
/* Bit i stands for lane i. */
typedef unsigned short vmask_t;
