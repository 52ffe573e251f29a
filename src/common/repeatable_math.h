/*
 * exp and log from nothing but rounded +, * and /, so that every processor gives the same bits.
 * The C library's and CUDA's differ in the last place. These are good to about 1e-15.
 */
#pragma once

#include <string.h>

#include "common/portable.h"

#define LN2_HIGH 0x1.62e42feep-1 /* short, so that its product with an exponent is exact */
#define LN2_LOW 0x1.a39ef35793c76p-33
#define LOG2_OF_E 1.4426950408889634

PORTABLE uint64_t bits_of_double(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

PORTABLE double double_of_bits(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

PORTABLE uint32_t bits_of_float(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

PORTABLE float float_of_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Saturates, near 1e-304 and 1e304. */
PORTABLE double repeatable_exp(double x)
{
    const double rounder = 0x1.8p52;
    x = LESSER(GREATER(x, -700.0), 700.0);
    double shifted = x * LOG2_OF_E + rounder;
    double whole = shifted - rounder;
    double r = x - whole * LN2_HIGH - whole * LN2_LOW;
    double r2 = r * r;
    double r4 = r2 * r2;
    double low = (1.0 / 2 + r * (1.0 / 6)) + r2 * (1.0 / 24 + r * (1.0 / 120));
    double middle = (1.0 / 720 + r * (1.0 / 5040)) + r2 * (1.0 / 40320 + r * (1.0 / 362880));
    double high = (1.0 / 3628800 + r * (1.0 / 39916800)) + r2 * (1.0 / 479001600);
    double series = 1 + (r + r2 * (low + r4 * (middle + r4 * high)));
    return series * double_of_bits((bits_of_double(shifted) + 1023) << 52);
}

/* For a positive normal number. */
PORTABLE double repeatable_log(double x)
{
    const uint64_t root_of_half = 0x3fe6a09e667f3bcdU;
    uint64_t biased = (bits_of_double(x) + bits_of_double(1) - root_of_half) >> 52;
    double exponent = double_of_bits(bits_of_double(0x1p52) | biased) - (0x1p52 + 1023);
    double mantissa = double_of_bits(bits_of_double(x) + bits_of_double(1) - (biased << 52));
    double s = (mantissa - 1) / (mantissa + 1);
    double s2 = s * s;
    double s4 = s2 * s2;
    double s8 = s4 * s4;
    double low = (1.0 / 3 + s2 * (1.0 / 5)) + s4 * (1.0 / 7 + s2 * (1.0 / 9));
    double high = (1.0 / 11 + s2 * (1.0 / 13)) + s4 * (1.0 / 15 + s2 * (1.0 / 17));
    double series = 2 * (s + s * s2 * (low + s8 * (high + s8 * (1.0 / 19))));
    return exponent * LN2_HIGH + (series + exponent * LN2_LOW);
}
