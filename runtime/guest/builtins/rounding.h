// Rounding to a whole number. The includer defines `Bits`, an integer as wide as its format.
#include "ieee.h"

typedef enum { DOWN, UP, TOWARD_ZERO, TIES_AWAY, TIES_EVEN } Direction;

INLINE Bits to_whole(Format format, Bits bits, Direction direction) {
    Bits size = magnitude(format, bits), sign = bits ^ size;
    Bits one = (Bits)bias(format) << format.fraction, half = one - 2 * quiet_bit(format);
    int exponent = (int)(size >> format.fraction) - bias(format);
    if (exponent >= format.fraction) return nan_or(format, bits, bits, bits);
    bool grows = direction == (sign ? DOWN : UP);
    if (exponent < 0) {
        if (direction == TIES_AWAY) return sign | (size >= half ? one : 0);
        if (direction == TIES_EVEN) return sign | (size > half ? one : 0);
        return sign | (grows && size ? one : 0);
    }
    // A carry out of the fraction moves into the exponent, as it should.
    Bits unit = (Bits)1 << (format.fraction - exponent);
    if (direction == TIES_AWAY) bits += unit / 2;
    if (direction == TIES_EVEN) bits += unit / 2 - !(bits & unit);
    return (grows ? bits + unit - 1 : bits) & -unit;
}
