/* What the CPU's passes over a level of histograms share. */
#pragma once

#include "engine/cpu.h"
#include "gbdt/boosting/ops.h"

/*
 * The table is cut into tiles of consecutive rows, and each tile is partitioned separately. So one
 * thread moves all of a tile's rows, within its own cache, and a node has a piece of each tile.
 */
typedef struct Tiles {
    uint32_t count;
    uint32_t rows;       /* in each but the last */
    uint32_t first_node; /* of the level */
    uint32_t node_count;
    ListRange *pieces; /* for each tile, and in it each node; NULL at the root */
} Tiles;

Tiles tiles_of_level(const HistogramLevel *level, const LevelScratch *scratch, uint32_t depth);

static inline ListRange piece_of(const HistogramLevel *level, const Tiles *tiles, size_t tile,
                                 uint32_t node)
{
    if (node > 0)
        return tiles->pieces[tile * tiles->node_count + node - tiles->first_node];
    Range rows = task_range(tile, tiles->rows, level->bins.rows);
    return (ListRange){rows.begin, rows.end};
}

/* Adds these of a node's rows, numbered from 0, to one block of its histogram's columns. */
void count_rows(const HistogramLevel *level, const Tiles *tiles, uint32_t node, Range items,
                Range columns, Sum *histogram);

/* Proposes the column's best split, unless the node already has a better one. */
void search_column(const HistogramLevel *level, uint32_t number, uint32_t place, uint32_t column);
