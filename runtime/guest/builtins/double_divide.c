// Division of doubles: long division with two digits of 27 bits.
#include "ieee.h"
#include "reciprocal.h"

uint64_t __divdf3(uint64_t left, uint64_t right) {
    if (RARELY(!is_ordinary(DOUBLE, left) || !is_ordinary(DOUBLE, right)))
        return special_quotient(DOUBLE, left, right);
    Number above = unpack(DOUBLE, left), below = unpack(DOUBLE, right);
    uint64_t rest = above.significand >> 11, divisor = below.significand >> 11, quotient = 0;
    int exponent = above.exponent - below.exponent;
    if (rest < divisor) {
        rest <<= 1;
        exponent--;
    }
    uint32_t inverse = reciprocal(divisor >> 21);
    for (int step = 0; step < 2; step++) {
        uint32_t digit = high_product(rest >> 22, inverse) >> 3;
        for (rest = (rest << 27) - digit * divisor; rest >= divisor; rest -= divisor) digit++;
        quotient = (quotient << 27) + digit;
    }
    Number result = {exponent, quotient << 9 | (rest != 0)};
    return sign_of(DOUBLE, left ^ right) | pack(DOUBLE, result);
}
