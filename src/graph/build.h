#pragma once

#include "engine/algorithm/algorithm.h"
#include "graph/ops.h"

BEGIN_C_LINKAGE

/*
 * A graph, and what is kept with it from one call to the next. relocate_graph must name each of its
 * pointers to the device's memory.
 */
typedef struct BuiltGraph {
    Graph graph;
    uint64_t rows;
    Survey survey;
    IdleRow *idle_rows; /* as many as the survey counts */
    bool has_twins;
    bool is_directed;
    uint64_t serial;   /* no other graph or version has the same */
    uint64_t topology; /* the serial of the first version that had the same in all but its costs */
    uint64_t links;    /* likewise, and the same rows without arcs too */

    /* These are for revise.c, and are NULL unless the input has parts. */
    uint16_t *arc_parts;  /* the part of each arc's row */
    Survey *part_surveys; /* on the host */
} BuiltGraph;

/* Uses up the input. If that is only some rows of a graph, `whole` is an older version of that. */
bool graph_build(const Assignment *assignment, Input *input, const EdgeLayout *layout,
                 const BuiltGraph *whole, BuiltGraph *built);

/* As PreparedType's `revise`. */
bool graph_revise(const Assignment *assignment, Input *input, const EdgeLayout *layout,
                  const Revision *revision, BuiltGraph *built);

/* Decides whether the rows have twins, and updates the layout. Their ends must be numbered. */
bool detect_twins_in_rows(const Input *input, Build *build);

/* The same for the rows that a graph was made from. */
bool detect_twins_in_graph(Workspace *workspace, const BuiltGraph *built, EdgeLayout *layout);

CostRange cost_range_of(const Survey *survey);

/* Allocates the arrays of arcs that such rows need, for a graph whose counts are already set. */
bool graph_allocate_arcs(Workspace *workspace, const EdgeLayout *layout, const Survey *survey,
                         Graph *graph);

/* Replaces each array of the graph with a copy in `to`, which is on the GPU or the host. */
bool graph_copy(Workspace *gpu, Workspace *to, Graph *graph);

/* Derives from a BuiltGraph the Graph with every arc reversed, which shares the vertex ids. */
void *graph_transpose(Assignment *assignment, const void *built);

/* Allocates the arrays of arcs that `model` has, for a graph whose counts are already set. */
bool graph_allocate_like(Workspace *workspace, const Graph *model, Graph *graph);

END_C_LINKAGE
