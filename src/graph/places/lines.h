/* The geometry of an edge table as a prepared input. It is on the host, for jobs on any device. */
#pragma once

#include "engine/algorithm/algorithm.h"
#include "graph/graph.h"
#include "graph/places/parameters.h"
#include "graph/places/shapes.h"

/*
 * A row that has both its ends. The twin is another row with those ends swapped and the same shape,
 * and has this one as its twin. Fraction f here is f there if just one of the two is reversed, and
 * otherwise 1 - f.
 */
typedef struct Line {
    int64_t id;
    int64_t source;
    int64_t target;
    uint32_t twin;    /* or NO_LINE */
    bool is_reversed; /* the geometry runs from the target to the source */
} Line;

typedef struct Lines {
    uint32_t count;
    uint64_t serial; /* equal only for versions with the same lines and shapes */
    Line *lines;     /* their ids ascend, and none repeats */
    Shapes shapes;
    int32_t srid;     /* 0 for none */
    bool is_in_doubt; /* they are taken as planar, but might be degrees */
    uint16_t *parts;  /* of each line's row */
} Lines;

/* It is a Lines. The job's parameters must begin with PlaceParameters. */
extern const PreparedType lines_type;

#define LINES_AS_INDEX [GRAPH_LINES] = {"lines", HOST_ROWS, MAX_EDGE_ROWS, &lines_type}

/* For an Algorithm's `accepts`, beside accepts_edges. It checks the SnapRules too. */
bool accepts_lines(const JobOrder *order);

/* Gives a notice if the kind of the coordinates is in doubt. Every job should call it once. */
void report_lines(Assignment *assignment);

/* How far the id is above a lesser one. That always fits. */
static inline uint64_t id_above(int64_t id, int64_t lesser)
{
    return (uint64_t)id - (uint64_t)lesser;
}

/* The first line that can have the id, which is its line if the ids have no gaps. */
static inline uint32_t first_candidate(const Lines *lines, int64_t id)
{
    uint32_t last = lines->count - 1;
    return last - LESSER(id_above(lines->lines[last].id, id), last);
}

/* Returns NO_LINE if no line has the id. Only the gaps among the ids leave anything to search. */
static inline uint32_t line_of_id(const Lines *lines, int64_t id)
{
    const Line *all = lines->lines;
    uint32_t last = lines->count - 1;
    if (lines->count == 0 || id < all[0].id || id > all[last].id)
        return NO_LINE;
    uint32_t line = first_candidate(lines, id);
    BISECT(line, LESSER(id_above(id, all[0].id), last), middle, all[middle].id < id);
    return all[line].id == id ? line : NO_LINE;
}
