/* Makes the states and turns of a turn graph, on the host. */
#pragma once

#include "graph/routes/turn_graph.h"

typedef struct Expanded {
    const Graph *plain;
    uint32_t *tails; /* of its arcs, for the caller to release */
    uint64_t shape;  /* a hash of the prefixes that have further states */
} Expanded;

/* Sets all but `built` and `is_legal`. False if the job has stopped. */
bool expand_graph(Assignment *assignment, double u_turn_cost, TurnGraph *turns, Expanded *expanded);
