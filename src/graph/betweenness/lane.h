/* The state of the searches of brandes.c. A lane takes one source after another. */
#pragma once

#include "engine/monitor.h"
#include "graph/betweenness/links.h"
#include "graph/betweenness/numbers.h"

/* What one search knows of a vertex. It fills one sector of a GPU's cache. */
typedef struct Visit {
    double distance;
    uint64_t path_digits;
    uint64_t dependency; /* in fixed point */
    int32_t path_exponent;
    /* First the last round that queued it, and then how many predecessors it waits for. */
    uint32_t mark;
} Visit;

#define UNREACHED_DEPTH UINT32_MAX

typedef enum Stage {
    STAGE_CLEAR,
    STAGE_RELAX,  /* the arcs of the near vertices */
    STAGE_REFILL, /* the near list, from the far one */
    STAGE_COUNT_PREDECESSORS,
    STAGE_COUNT_PATHS,
    STAGE_ADD_DEPENDENCIES,
    STAGE_DONE
} Stage;

/* Work on a list of vertices, in any order or all at once. It does not change while that runs. */
typedef struct Round {
    Stage stage;
    uint32_t count;
    const uint32_t *vertices; /* NULL for all of them */
    uint32_t source;
    uint32_t number;
    uint32_t far_side;
    uint32_t counts_free_arcs; /* a flag: the labels being relaxed are those, and not distances */
    double near_limit;
    double settled_limit; /* the near limit before this one */
} Round;

/* What a round's threads add to. */
typedef struct Tallies {
    uint32_t near;
    uint32_t far;
    uint32_t reached;
    uint32_t is_shared; /* a flag: several teams do */
    double least_far;
} Tallies;

typedef struct Lane {
    Round round;
    Tallies tallies;
    double window;
    uint64_t relaxed; /* vertices, since the last refill */
    uint32_t level;
    uint32_t has_source;
} Lane;

typedef struct BrandesStatus {
    int64_t work;   /* in the unit of work_of */
    uint32_t taken; /* sources, and one more for each lane that is done */
    uint32_t finished;
    uint32_t has_overflowed;
    uint32_t wide_rounds;
} BrandesStatus;

/* A lane's lists. The near and the far one have two sides, of which one is read and one written. */
enum { LIST_REACHED, LIST_LEVELS, LISTS_BY_HOPS, LIST_NEAR = 1, LIST_FAR = 3, LISTS_BY_COST = 5 };

typedef struct Brandes {
    Links links;
    const uint32_t *sources;
    uint32_t source_count;
    bool of_edges;
    int fraction_bits;
    Score *scores; /* of the vertices, or of the links that lead out */
    BrandesStatus *status;
    Monitor *monitor; /* only for the CPU */

    Lane *lanes;
    uint32_t list_count;
    /* These hold one lane after another. */
    Visit *visits;
    uint32_t *lists;   /* each with room for one more than the vertices */
    uint32_t *depths;  /* by hops, in place of the distances, since they fit in a cache; or NULL */
    double *free_arcs; /* the fewest on a cheapest path; NULL if no arc can be free */

    double least_window;
    uint64_t work_per_vertex;
    uint64_t work_per_turn;
    uint64_t wide_from; /* the links that a round may have, from which several teams share it */
    uint32_t teams_per_lane;
} Brandes;

/* One lane's part of all that, as a round sees it. */
typedef struct LaneView {
    Round round;
    Tallies *tallies;
    Visit *visits;
    uint32_t *lists;
    uint32_t *depths;
    double *free_arcs;
    size_t list_room;
} LaneView;

PORTABLE LaneView view_of_lane(const Brandes *brandes, size_t number, Lane *lane)
{
    size_t vertices = brandes->links.out.vertex_count;
    LaneView view = {lane->round,
                     &lane->tallies,
                     brandes->visits + number * vertices,
                     brandes->lists + number * brandes->list_count * (vertices + 1),
                     brandes->depths ? brandes->depths + number * vertices : NULL,
                     brandes->free_arcs ? brandes->free_arcs + number * vertices : NULL,
                     vertices + 1};
    return view;
}

PORTABLE uint32_t *list_of(const LaneView *view, uint32_t list)
{
    return view->lists + list * view->list_room;
}

/* The side that this round writes. */
PORTABLE uint32_t *next_near_list(const LaneView *view)
{
    return list_of(view, LIST_NEAR + view->round.number % 2);
}

PORTABLE uint32_t *next_far_list(const LaneView *view)
{
    return list_of(view, LIST_FAR + view->round.far_side);
}

/* What is being relaxed. */
PORTABLE double *label_of(const LaneView *view, uint32_t vertex)
{
    return view->round.counts_free_arcs ? &view->free_arcs[vertex] : &view->visits[vertex].distance;
}
