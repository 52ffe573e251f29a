/* The stages in which rows become Lines. All work on the host, and return false on failure. */
#pragma once

#include "graph/places/lines.h"

/* So that the tree's pieces, of which there are up to half as many again, can be counted. */
#define MAX_CORNERS 2000000000

typedef struct LineRow {
    int64_t id;
    int64_t source;
    int64_t target;
    const Point *points;
    uint32_t count;
    uint16_t part;
} LineRow;

typedef struct LineRows {
    LineRow *rows;
    uint32_t count;
    Point *points; /* of those that were read */
    int32_t srid;
} LineRows;

/* Decodes the rows that have both their ends, and leaves room for so many more. */
bool read_line_rows(Workspace *host, const Input *input, uint32_t more, LineRows *read);
bool refuse_mixed_srids(Workspace *host, int64_t id, int32_t srid, int64_t other_id,
                        int32_t other_srid);

/* These come in this order, for lines that have their ids, ends and points. */
bool decide_coordinates(Workspace *host, Coordinates asked, Lines *lines);
bool measure_lines(Workspace *host, Lines *lines);
bool find_reversed_lines(Workspace *host, Lines *lines);
bool find_twins(Workspace *host, Lines *lines);
bool build_box_tree(Workspace *host, Lines *lines);

/* For sort keys: the ids in their order, as numbers from 0. */
static inline uint64_t id_above(int64_t id, int64_t least)
{
    return (uint64_t)id - (uint64_t)least;
}
