// Comparisons of doubles. The result compares with 0 as the first operand does with the second.
#include "ieee.h"

INLINE int compare(uint64_t left, uint64_t right, int unordered) {
    if (RARELY(is_nan(DOUBLE, left) || is_nan(DOUBLE, right))) return unordered;
    if (left == right || is_zero(DOUBLE, left | right)) return 0;
    return (sign_of(DOUBLE, left | right) ? left > right : left < right) ? -1 : 1;
}

int __eqdf2(uint64_t left, uint64_t right) { return compare(left, right, 1) != 0; }
int __nedf2(uint64_t left, uint64_t right) { return compare(left, right, 1) != 0; }
int __ltdf2(uint64_t left, uint64_t right) { return compare(left, right, 1); }
int __ledf2(uint64_t left, uint64_t right) { return compare(left, right, 1); }
int __gtdf2(uint64_t left, uint64_t right) { return compare(left, right, -1); }
int __gedf2(uint64_t left, uint64_t right) { return compare(left, right, -1); }

int __unorddf2(uint64_t left, uint64_t right) {
    return is_nan(DOUBLE, left) || is_nan(DOUBLE, right);
}
