/* Counter-based random numbers: the same seed and counter give the same value anywhere. */
#pragma once

#include "common/portable.h"

/* The output function of SplitMix64 (Steele, Lea and Flood, 2014). */
PORTABLE uint64_t random_bits(uint64_t seed, uint64_t counter)
{
    uint64_t bits = seed * 0xd1342543de82ef95U + (counter + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

/* Uniform from 0, and below 1. It takes the 53 bits that a double holds exactly. */
PORTABLE double random_share(uint64_t seed, uint64_t counter)
{
    return (double)(random_bits(seed, counter) >> 11) * 0x1p-53;
}
