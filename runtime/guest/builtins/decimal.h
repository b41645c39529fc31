// Exact decimal numbers, the bridge between floats and text in both directions.
#pragma once
#include "ieee.h"

// A tie between two doubles has at most 768 significant digits.
enum { MAX_DIGITS = 800 };

// 0.DIGITS * 10^point. The first and last digits are not 0, and zero has no digits.
typedef struct {
    int count, point;
    // Whether digits other than 0 were dropped from the end.
    bool inexact;
    // The spare ones take a carry.
    uint8_t digits[MAX_DIGITS + 12];
} Decimal;

// Sets `decimal` to the magnitude of a finite double.
void __trilane_decimal_from_f64(Decimal *decimal, uint64_t bits);
// Rounds to `count` significant digits, with ties to even.
void __trilane_decimal_round(Decimal *decimal, int count);
// Destroys `decimal`, which is not zero. Returns its `Number`'s significand, and stores the exponent.
uint64_t __trilane_decimal_to_binary(Decimal *decimal, int *exponent);
