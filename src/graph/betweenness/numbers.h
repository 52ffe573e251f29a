/*
 * The numbers of Brandes's method. They are all added as integers, so no order of the additions can
 * show in a result.
 */
#pragma once

#include "common/atomics.h"
#include "common/repeatable_math.h"

/*
 * A number of paths is digits x 2^exponent. Across a grid of 2048 x 2048 there are 2^4088 shortest
 * paths, and along its side just one, so each vertex has an exponent of its own.
 */
typedef struct PathCount {
    uint64_t digits;
    int32_t exponent;
} PathCount;

PORTABLE int32_t bits_in(uint64_t number)
{
    return GPU_OR_CPU(64 - __clzll((long long)number), number ? bit_length(number) : 0);
}

/* The least exponent at which so many counts, of at most so many bits, add up within 63 bits. */
PORTABLE int32_t exponent_for_sum(int32_t most_bits, uint32_t terms)
{
    return GREATER(most_bits + bits_in(terms) - 63, 0);
}

/* Its digits at another exponent, rounded down. They mean nothing if that is too low for them. */
PORTABLE uint64_t digits_at(PathCount count, int32_t exponent)
{
    int32_t shift = exponent - count.exponent;
    return shift >= 0 ? count.digits >> LESSER(shift, 63) : count.digits << LESSER(-shift, 63);
}

/* That fraction of an amount, to the nearest unit. The part is no more than the whole. */
PORTABLE uint64_t part_of_amount(uint64_t amount, PathCount part, PathCount whole)
{
    if (part.digits == whole.digits && part.exponent == whole.exponent)
        return amount;
    /* A part that is smaller still rounds to nothing just the same. */
    int32_t shift = GREATER(part.exponent - whole.exponent, -256);
    double fraction = (double)(int64_t)part.digits / (double)(int64_t)whole.digits *
                      double_of_bits((uint64_t)(1023 + shift) << 52);
    uint64_t halves = (int64_t)(2 * (double)(int64_t)amount * fraction);
    return (halves + 1) / 2;
}

/*
 * The bits after the point of a dependency, which is less than the number of vertices. So is the
 * number of sources, and so the fractions of a Score cannot overflow either.
 */
static inline int fraction_bits_for(uint32_t vertices)
{
    return 62 - bit_length(vertices);
}

/* A sum of dependencies, whose whole parts and fractions are added apart. */
typedef struct Score {
    int64_t wholes;
    int64_t fractions;
} Score;

PORTABLE void add_to_score(Score *score, uint64_t amount, int fraction_bits)
{
    uint64_t whole = amount >> fraction_bits;
    uint64_t fraction = amount - (whole << fraction_bits);
    if (whole)
        atomic_add64(&score->wholes, (int64_t)whole);
    if (fraction)
        atomic_add64(&score->fractions, (int64_t)fraction);
}

PORTABLE double value_of_score(Score score, int fraction_bits)
{
    return (double)score.wholes + (double)score.fractions / (double)((int64_t)1 << fraction_bits);
}
