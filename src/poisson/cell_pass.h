/* Passes of the kind SUM over every cell of a batch, with each grid as a segment. */
#pragma once

#include "engine/sum.h"
#include "poisson/stencil.h"

/* Whether a step, which may read cells two rows away, could leave the arrays. */
PORTABLE bool needs_guards(const Stencil *stencil, SumBlock block)
{
    size_t reach = 2 * (size_t)GREATER(stencil->row_step, 1);
    return block.begin < reach || block.end + reach > stencil_cells(stencil);
}

/*
 * Like DECLARE_TERMS, for `SumTerms step(const Type *, Place)`, where the type has a member
 * `stencil`. The loop is compiled three times, so that the blocks away from the ends of the arrays
 * run without branches. A step with no terms uses this for that loop alone.
 */
#define DECLARE_CELL_TERMS(step, Type, added, count)                                               \
    enum { step##_added = (added), step##_terms = (count) };                                       \
    PORTABLE void step##_cells(const Type *arguments, SumBlock block, SumTerms *total,             \
                               bool guarded, bool varies)                                          \
    {                                                                                              \
        Place place = {block.segment, 0, arguments->stencil.weights[block.segment], guarded,       \
                       varies};                                                                    \
        COMBINE_OVER_BLOCK(total, block, cell, (place.cell = cell, step(arguments, place)), added, \
                           count)                                                                  \
    }                                                                                              \
    PORTABLE void step##_block(const Type *arguments, SumBlock block, SumTerms *total)             \
    {                                                                                              \
        bool varies = arguments->stencil.resistivity != NULL;                                      \
        if (needs_guards(&arguments->stencil, block))                                              \
            step##_cells(arguments, block, total, true, varies);                                   \
        else if (varies)                                                                           \
            step##_cells(arguments, block, total, false, true);                                    \
        else                                                                                       \
            step##_cells(arguments, block, total, false, false);                                   \
    }
