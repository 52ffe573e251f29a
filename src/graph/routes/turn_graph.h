/* A graph together with its turn restrictions. expansion.c explains it. */
#pragma once

#include "graph/routes/directory.h"
#include "graph/routes/restrictions.h"

/* Beside the flags of graph.h. It marks a U-turn of which no restriction says anything. */
#define TURN_IS_U_TURN 8

/* Restrictions that can apply to no route. */
typedef struct Strays {
    uint32_t count;
    Error first;
} Strays;

/*
 * Its vertices are called states, and its arcs turns. State a, for each arc a of the plain graph,
 * is that of a route that has just taken that arc, and has no longer past that matters. The
 * further states each stand for an arc and such a past.
 */
typedef struct TurnGraph {
    BuiltGraph built; /* on the job's device, for the hierarchy; the rest is on the host */
    Graph states;
    uint32_t plain_arcs;
    uint32_t *further_arcs;  /* the arc of each further state */
    uint32_t *first_arrival; /* for each vertex of the plain graph, and one more for the end */
    uint32_t *arrivals;      /* the states whose arc ends there */
    double *penalties;       /* of each turn; NULL if each is either free or banned */
    double dearest_penalty;  /* no finite one is greater */
    uint8_t *is_legal;       /* see legal_lines; NULL for a job without lines */
    Strays strays;
} TurnGraph;

/* It stays resident, and becomes what the job's index is of. NULL on failure. */
const TurnGraph *turn_graph_of(Assignment *assignment, const TravelRules *rules);

static inline uint32_t arc_of_state(const TurnGraph *turns, uint32_t state)
{
    return state < turns->plain_arcs ? state : turns->further_arcs[state - turns->plain_arcs];
}

/* A state has a turn for each arc that leaves its vertex, in the same order. */
static inline uint32_t turn_onto(const TurnGraph *turns, const Graph *plain, uint32_t state,
                                 uint32_t tail, uint32_t arc)
{
    return turns->states.first_arc[state] + (arc - plain->first_arc[tail]);
}

static inline double penalty_of(const TurnGraph *turns, uint32_t turn)
{
    return turns->penalties                             ? turns->penalties[turn]
           : turns->states.costs[turn] == INFINITE_COST ? INFINITE_COST
                                                        : 0;
}

/* Refuses a restriction whose edge is ambiguous, and counts those that can apply to no route. */
bool find_strays(Assignment *assignment, const Graph *graph, const Directory *directory,
                 Strays *strays);

/* Gives an error for any, or a notice if they are to be skipped. */
bool report_strays(Assignment *assignment, const Strays *strays, bool are_skipped);

/* How legal routes connect a line with the main network. */
enum { FROM_MAIN = 1, TO_MAIN = 2, BOTH_WAYS = FROM_MAIN | TO_MAIN };

/* A flag for each line that has BOTH_WAYS, and then each line's ways. NULL on failure. */
uint8_t *legal_lines(Assignment *assignment, const TurnGraph *turns, const uint32_t *tails);
