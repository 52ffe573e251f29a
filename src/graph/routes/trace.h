/* Chooses one of a corridor's shortest paths, by a rule that depends on nothing but the graph. */
#pragma once

#include "graph/routes/streets.h"

/* The last move of the chosen path to a state. */
typedef struct Parent {
    uint32_t tail;  /* NO_VERTEX at a seed, and `move.arc` is then its place in the list of seeds */
    uint32_t moves; /* on the path; NO_VERTEX if the state has none */
    Move move;
} Parent;

/* Returns a parent for each place in the corridor's table of distances. NULL on failure. */
Parent *choose_parents(const Streets *streets, const Corridor *corridor, ReachedList seeds);

static inline Parent *parent_of(const Corridor *corridor, Parent *parents, uint32_t state)
{
    return &parents[vertex_map_place(&corridor->distances, state)];
}
