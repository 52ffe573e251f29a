/*
 * A bit for each small cell that may be within a distance of a mark. Most places are near none,
 * and this tells so many times quicker than a grid. Cells far apart share their bits.
 */
#pragma once

#include "hough/points/mark_grid.h"

/* A mark sets about 40, so few are set by sharing. That takes as long as so many distances. */
#define BITS_PER_MARK 512

typedef struct MarkCover {
    uint32_t *words; /* on the host, or NULL if there is no cover */
    uint32_t mask;
    uint32_t row_stride;
    double cells_per_unit;
} MarkCover;

bool mark_cover_build(Workspace *host, Marks marks, double distance, MarkCover *cover);

PORTABLE uint32_t cover_bit(const MarkCover *cover, int64_t column, int64_t row)
{
    return ((uint32_t)row * cover->row_stride + (uint32_t)column) & cover->mask;
}

/* Rounding towards zero is quick, and only makes the cells on the axes twice as wide. */
PORTABLE uint32_t is_covered(const MarkCover *cover, Vec2d at)
{
    Vec2d cell = planar_scaled(at, cover->cells_per_unit);
    uint32_t bit = cover_bit(cover, (int64_t)cell.x, (int64_t)cell.y);
    return cover->words[bit / WORD_BITS] >> bit % WORD_BITS & 1;
}
