/* One level of the plate's multigrid, and how its nodes lie among those of the next finer. */
#pragma once

#include "poisson/plate/energy.h"

/* The nodes that follow a node and are tied to it. The matrix is symmetric. */
typedef enum Tie { TIE_E, TIE_EE, TIE_SW, TIE_S, TIE_SE, TIE_SS, TIES } Tie;

/* Work is done a strip of so many consecutive nodes at a time, which is a warp of a GPU. */
#define STRIP_NODES 32

/* A level with at most so many nodes on a side is solved directly. Halving leaves it as large. */
#define COARSEST_SIDE 3

/* This share of a row's bound is added to its diagonal there, and outweighs the rounding of the
 * ties. */
#define COARSEST_SHIFT 1e-6

/* A node's row of the upper triangle that Gaussian elimination leaves of its line's matrix. */
typedef struct LineFactor {
    double inverse_pivot;
    double near;
    double far;
} LineFactor;

typedef struct SparseRows {
    uint32_t *starts; /* of each row, and the end of the last */
    uint32_t *columns;
    double *weights;
} SparseRows;

/* What a level has in place of a lattice, if it is cut along the walls. Its nodes are one row. */
typedef struct Sheets {
    SparseRows ties;
    SparseRows children;
    SparseRows parents; /* these two have a row for each node of the finer level */
    SparseRows inverse;
} Sheets;

/*
 * Nodes are numbered as cells are. Each array has a margin of zeros at both ends, and a tie across
 * a grid's edge is 0, so a sweep needs no coordinates.
 */
typedef struct PlateLevel {
    uint32_t grids;
    uint32_t width;
    uint32_t height;
    uint32_t row_step; /* the width, or 0 if there is one row */
    bool halves_x;     /* whether it has half the nodes of the finer level, along each axis */
    bool halves_y;
    float *ties[TIES];
    float *anchor;     /* the sum of a row of the matrix, which only springs add to */
    float *compliance; /* the reciprocal of a bound on that row; 0 at a node that stays 0 */
    LineFactor *lines; /* NULL unless whole rows are swept */
    double *load;
    double *heights;
    double *spare;
    uint32_t *strips; /* those that have a node with some compliance */
    uint32_t strip_count;
    Sheets sheets;
} PlateLevel;

PORTABLE bool is_cut(const PlateLevel *level)
{
    return level->sheets.parents.starts != NULL;
}

typedef struct Node {
    uint32_t grid;
    int32_t x;
    int32_t y;
} Node;

PORTABLE size_t level_nodes(const PlateLevel *level)
{
    return (size_t)level->grids * level->width * level->height;
}

PORTABLE Node node_numbered(const PlateLevel *level, size_t number)
{
    uint32_t row = (uint32_t)number / level->width;
    Node node = {row / level->height, (int32_t)((uint32_t)number - row * level->width),
                 (int32_t)(row % level->height)};
    return node;
}

PORTABLE size_t node_number(const PlateLevel *level, Node node)
{
    return ((size_t)node.grid * level->height + node.y) * level->width + node.x;
}

PORTABLE Node node_moved(Node node, int east, int south)
{
    Node moved = {node.grid, node.x + east, node.y + south};
    return moved;
}

PORTABLE bool level_has(const PlateLevel *level, Node node)
{
    return (uint32_t)node.x < level->width && (uint32_t)node.y < level->height;
}

PORTABLE int tie_east(int tie)
{
    return tie == TIE_EE ? 2 : tie == TIE_E || tie == TIE_SE ? 1 : tie == TIE_SW ? -1 : 0;
}

PORTABLE int tie_south(int tie)
{
    return tie == TIE_SS ? 2 : tie >= TIE_SW;
}

PORTABLE ptrdiff_t tie_step(const PlateLevel *level, int tie)
{
    return tie_east(tie) + tie_south(tie) * (ptrdiff_t)level->row_step;
}

/*
 * Along an axis that is halved, coarse node j lies midway between the fine nodes 2j - 1 and 2j. So
 * fine node i lies between coarse nodes i / 2 and i / 2 + 1, and none is outside them all.
 */
PORTABLE uint32_t coarse_lines(uint32_t lines, bool halves)
{
    return halves ? (lines - 1) / 2 + 2 : lines;
}

/* The share that fine node i takes from the second of those two. */
PORTABLE double second_share(int32_t i, bool halves)
{
    return !halves ? 0 : i % 2 ? 0.75 : 0.25;
}

/* The fine nodes from 2j + FIRST_CHILD to 2j + LAST_CHILD take a share from coarse node j. */
#define FIRST_CHILD (-2)
#define LAST_CHILD 1

PORTABLE double child_share(int child, bool halves)
{
    return !halves ? child == 0 : child == FIRST_CHILD || child == LAST_CHILD ? 0.25 : 0.75;
}

PORTABLE Node child_node(const PlateLevel *coarse, Node node, int east, int south)
{
    Node child = {node.grid, (node.x << coarse->halves_x) + east,
                  (node.y << coarse->halves_y) + south};
    return child;
}

/* A coarser plate is softer. Its matrix and load are multiplied by this, so that floats hold it. */
PORTABLE double level_gain(const PlateLevel *coarse)
{
    return coarse->halves_x && coarse->halves_y ? 4 : 8;
}
