/* Morton order, in which cells that are near in the plane are mostly near in the order. */
#pragma once

#include "common/portable.h"

/* Puts a 0 above each bit. */
PORTABLE uint64_t spread_apart(uint32_t number)
{
    uint64_t bits = (number | (uint64_t)number << 16) & 0x0000FFFF0000FFFF;
    bits = (bits | bits << 8) & 0x00FF00FF00FF00FF;
    bits = (bits | bits << 4) & 0x0F0F0F0F0F0F0F0F;
    bits = (bits | bits << 2) & 0x3333333333333333;
    return (bits | bits << 1) & 0x5555555555555555;
}

/* The column's bits alternate with the row's, so the low half has the low 16 bits of each. */
PORTABLE uint64_t morton_key(uint32_t column, uint32_t row)
{
    return spread_apart(column) | spread_apart(row) << 1;
}
