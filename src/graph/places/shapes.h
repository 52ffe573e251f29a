/* The geometry of a table's lines with its index, in one device's memory. */
#pragma once

#include "graph/places/surface.h"

#define NO_LINE UINT32_MAX

/* A piece of the segment from a corner to the next. A long segment has several. */
typedef struct Piece {
    uint32_t line;
    uint32_t corner;
} Piece;

/* In the tree's frame, and rounded outward. */
typedef struct Box {
    float low[3];
    float high[3];
} Box;

/* Boxes are tightest where their axes lie along the ground, and floats finest near the origin. */
typedef struct Frame {
    Vector origin;
    Vector axes[3];
} Frame;

/* Box 1 is the root, and box b has the children 2b and 2b + 1. Those from `leaves` on have none. */
typedef struct BoxTree {
    Frame frame;
    uint32_t leaves; /* a power of two */
    uint32_t piece_count;
    Box *boxes;
    Piece *pieces; /* the leaves have equal shares of them, in order */
} BoxTree;

/* A line has at least two corners: those from first_corner[line] up to first_corner[line + 1]. */
typedef struct Shapes {
    bool is_on_earth;
    uint32_t corner_count;
    uint32_t *first_corner;
    Point *points; /* as the table has them */
    Vector *positions;
    double *lengths; /* of the line up to each corner */
    BoxTree tree;
} Shapes;

PORTABLE Vector in_frame(const Frame *frame, Vector position)
{
    Vector away = vector_minus(position, frame->origin);
    return vector_of(vector_dot(away, frame->axes[0]), vector_dot(away, frame->axes[1]),
                     vector_dot(away, frame->axes[2]));
}

/* Where the pieces of one of so many equal shares begin. */
PORTABLE uint32_t first_piece(const BoxTree *tree, uint32_t share, uint32_t shares)
{
    return (uint32_t)((uint64_t)share * tree->piece_count >> count_bits(shares - 1));
}

/* Where a point lies on the network. */
typedef struct Place {
    uint32_t line;   /* NO_LINE for a point without a place, and the rest is then 0 */
    double fraction; /* of the line's length, along the row's own geometry */
    double x;
    double y;
    double gap; /* from the point: in metres on the Earth, or else in the coordinates' unit */
} Place;
