#pragma once
#include <bits/common.h>

typedef __PTRDIFF_TYPE__ ssize_t;
typedef long off_t;
