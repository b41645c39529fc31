/* Clang's own header, and on Nyuzi the vector types, which programs expect to find here. */
#pragma once
#include_next <stdint.h>

#ifdef __NYUZI__
#include <nyuzi/types.h>
#endif
