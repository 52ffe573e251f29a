/*
 * A graph as one call travels on it: with or without turn restrictions, and between sites that may
 * lie in the middle of edges. streets.c explains it.
 */
#pragma once

#include "graph/paths/corridor.h"
#include "graph/routes/turn_graph.h"

/* A hierarchy takes about as long for any route as a search does to settle this many states. */
#define STATES_PER_GUIDED_ROUTE 4096

typedef struct Streets {
    Assignment *assignment;
    const TravelRules *rules;
    const Graph *plain;     /* on the host */
    const TurnGraph *turns; /* NULL without restrictions: states are then the plain vertices */
    Terrain terrain;        /* of the states; it has a hierarchy only if that can guide a route */
    const Hierarchy *hierarchy; /* one that fits the states, whatever its costs */
    bool has_its_costs;
    double hierarchy_price_ms;
} Streets;

/* The excluded ids ascend, and must last. False if the job has stopped. */
bool streets_open(Streets *streets, Assignment *assignment, const TravelRules *rules,
                  const int64_t *excluded);

/* Streets are opened without a hierarchy. This looks for one, and may be called again. */
bool streets_find_hierarchy(Streets *streets, SearchMethod method);

/* Counts searches that took so long and settled so many states each, towards a hierarchy. */
void streets_count_time(const Streets *streets, double ms, uint64_t settled);

/* For an Algorithm's `accepts`. */
bool accepts_travel(const JobOrder *order, const TravelRules *rules);

/* An arc that runs through a site. */
typedef struct Passage {
    uint32_t tail;
    uint32_t arc;
    double share;    /* of the arc, before the site */
    double fraction; /* the same place, as the caller measures it */
    double detour;   /* the cost between that place and the site, if the site is not on the arc */
} Passage;

/* One for each direction of a street. */
#define MAX_PASSAGES 2

/* Where a route begins or ends. With no vertex and no passage, it is nowhere. */
typedef struct Site {
    uint32_t vertex; /* NO_VERTEX for one inside an edge */
    uint32_t passage_count;
    Passage passages[MAX_PASSAGES];
} Site;

#define NOWHERE ((Site){.vertex = NO_VERTEX})

typedef struct SiteList {
    const Site *items;
    uint32_t count;
} SiteList;

typedef struct EdgePoint {
    int64_t id;
    uint32_t ends[2]; /* the row's source and target */
    double share;     /* from the source */
    double fraction;
} EdgePoint;

/* Adds the passage in one direction of a row, if that is open. */
void site_add_passage(Site *site, const Streets *streets, EdgePoint point, bool is_backward);

/* The past of a route that no restriction looks back at. Any other past is a state. */
#define NO_PAST NO_VERTEX

/* A way from a site to a state, or from a state to a site. */
typedef struct Link {
    Passage along; /* its arc is NO_ARC where the state is at the site itself */
    uint32_t past; /* for an arrival, what the route then has behind it */
} Link;

/* They start as all zeros. Each link has a place in both lists. */
typedef struct Links {
    Scratch ends; /* of Reached: the state, and the cost of the link */
    Scratch links;
    size_t count;
} Links;

/* Both add to the list. False if the job has stopped. */
bool list_departures(const Streets *streets, const Site *site, uint32_t past, Links *links);
bool list_arrivals(const Streets *streets, const Site *site, Links *links);

/* With restrictions, for a site inside an edge: the states past it, each with a negative cost. */
bool list_overshoots(const Streets *streets, const Site *site, Links *links);

void links_release(const Streets *streets, const Links *links);

static inline ReachedList ends_of(const Links *links)
{
    return (ReachedList){links->ends.memory, links->count};
}

static inline const Link *link_at(const Links *links, size_t place)
{
    return (const Link *)links->links.memory + place;
}

/* The cost of going from one passage straight on to another. Infinite if that is not ahead. */
static inline double cost_along(const Streets *streets, const Passage *from, const Passage *to)
{
    return from->arc == to->arc && from->share <= to->share
               ? from->detour + (to->share - from->share) * arc_cost(streets->plain, to->arc) +
                     to->detour
               : INFINITE_COST;
}

/* The plain graph's arc that an arc of the terrain takes. */
static inline uint32_t arc_of_move(const Streets *streets, Move move)
{
    return streets->turns ? arc_of_state(streets->turns, move.head) : move.arc;
}

/* What that move costs before it enters the arc. */
static inline double penalty_of_move(const Streets *streets, Move move)
{
    return move.cost == INFINITE_COST ? INFINITE_COST
           : streets->turns           ? penalty_of(streets->turns, move.arc)
                                      : 0;
}
