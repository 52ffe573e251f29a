/*
 * A bit for each small cell that may be within a distance of a mark. Most places are near none,
 * and this tells so many times quicker than a grid. Cells far apart share their bits.
 */
#pragma once

#include "hough/points/mark_grid.h"

typedef struct MarkCover {
    uint32_t *words; /* or NULL, if there is no cover */
    uint32_t mask;
    uint32_t row_stride;
    double cells_per_unit;
} MarkCover;

/* On the host. */
bool mark_cover_build(Workspace *host, Marks marks, double distance, MarkCover *cover);
/* A view for the device, which on the CPU is the cover itself. */
bool mark_cover_send(Workspaces spaces, const MarkCover *cover, MarkCover *sent);

/* Rounding towards zero is quick, and only makes the cells on the axes twice as wide. */
PORTABLE int64_t cover_line(const MarkCover *cover, double coordinate)
{
    return (int64_t)(coordinate * cover->cells_per_unit);
}

PORTABLE uint32_t cover_bit(const MarkCover *cover, int64_t column, int64_t row)
{
    return ((uint32_t)row * cover->row_stride + (uint32_t)column) & cover->mask;
}

PORTABLE uint32_t is_covered(const MarkCover *cover, Vec2d at)
{
    uint32_t bit = cover_bit(cover, cover_line(cover, at.x), cover_line(cover, at.y));
    return cover->words[bit / 32] >> bit % 32 & 1;
}
