#pragma once

#include <metis.h>

#include "engine/workspace.h"

/* An undirected graph without loops or parallel edges, as METIS wants it. It must have an edge. */
typedef struct SimpleGraph {
    idx_t vertex_count;
    idx_t *first_neighbour;
    idx_t *neighbours;
} SimpleGraph;

typedef enum MetisQuestion {
    METIS_SIDES, /* of a small separator: 0 or 1 for each vertex, or IN_SEPARATOR */
    METIS_RANKS  /* of each vertex in a nested dissection */
} MetisQuestion;

#define IN_SEPARATOR 2

/* Fills in a number for each vertex. False if the job has stopped. */
bool metis_ask(Workspace *host, MetisQuestion question, const SimpleGraph *graph, idx_t *answers);
