/*
 * One question to a graph. plan.c turns its ids into searches, and strategy.c decides whether a
 * hierarchy helps with them. batch.c runs as many at a time as suits the device, and trees.c,
 * paths.c or distances.c makes rows of each batch.
 */
#pragma once

#include "graph/build.h"
#include "graph/given_ids.h"
#include "graph/paths/corridor.h"
#include "graph/paths/labels.h"
#include "graph/paths/ops.h"

/* An item is one goal of one origin. A batch has only so many, so that LIMIT does not wait for
 * much. */
#define MAX_BATCH_ITEMS ((uint64_t)1 << 22)

typedef struct IdList {
    int64_t *ids;
    uint32_t *vertices; /* NO_VERTEX for an id that is in no edge */
    uint32_t count;
    bool *nulls; /* optional */
} IdList;

/* The vertex where one search starts, and the goals whose distances it must find. */
typedef struct Origin {
    uint32_t vertex;
    uint32_t first_goal;
    uint32_t goal_count;
} Origin;

typedef struct Plan {
    IdList sources;
    IdList targets;
    bool backward; /* the searches start at the targets */
    Origin *origins;
    uint32_t origin_count;
    const uint32_t *goals;
    /* For ONE_TO_ONE: the place of each pair among the goals of all origins, or NO_VERTEX. */
    uint32_t *item_of_pair;
} Plan;

typedef struct PairDistance {
    int64_t source;
    int64_t target;
    double distance;
} PairDistance;

typedef struct PairCorridor {
    uint32_t origin;
    uint32_t goal;
    Corridor corridor;
} PairCorridor;

typedef enum Strategy { BY_SEARCH, BY_CORRIDORS, BY_LABELS, BY_SWEEPS, STRATEGIES } Strategy;

typedef struct Query {
    JobResult result;
    Assignment *assignment;
    const PathParameters *asked;
    const int64_t *own_ids; /* optional: these take the place of the call's */
    bool keeps_own_pairs;   /* a vertex's distance from itself has a row whatever the format */
    Graph graph;            /* transposed if the searches need it */
    bool flips_arcs;
    Plan plan;
    Exclusions exclusions; /* with the ids in host memory */
    SearchCounts counts;
    uint32_t searches;

    Strategy strategy;
    Workspace *home; /* where the graph is; corridors may take the job from there to the CPU */
    Terrain terrain; /* without a hierarchy, only `is_transposed` is set */
    const double
        *weights; /* the hierarchy's, or the query's own once strategy_weigh has made them */
    Labels goal_labels;
    PairCorridor *corridors; /* for the items that come next */
    uint32_t corridor_room;
    uint32_t corridor_count;
    uint32_t next_corridor;
    double hierarchy_price_ms;
    bool has_swept;
    bool has_searched_far; /* in the current part */

    /* The current batch. It owns all that the device workspace holds. */
    Search search;
    uint32_t first_origin;
    uint32_t next_origin;
    uint32_t item_count;
    uint32_t scout_backoff; /* batches until scouting is tried again */
    uint32_t scout_failures;

    /* The current part of the result: rows on the device, or for distances, cells on the host. */
    uint32_t parts_made;
    bool is_last_part;
    uint64_t part_size;
    uint64_t part_used;
    uint64_t rows_given;
    Chunk part;
    double *cells;
    Scratch pairs; /* of PairDistance, in the place of cells if `has_pairs` */
    bool has_pairs;
    Graph on_host; /* for islands.c */
    double *matrix;
    uint32_t *path_lengths; /* on the host */
    uint32_t *device_path_lengths;
    uint32_t next_item;
} Query;

static inline const BuiltGraph *built_of(const Query *query)
{
    return query->assignment->prepared[GRAPH_EDGES];
}

/* One search by the query's rules, for a scout of a graph in host memory. */
static inline Search search_on_host(const Query *query, const Graph *graph)
{
    return (Search){*graph,
                    .lane_count = 1,
                    .max_distance = query->asked->max_distance,
                    .costs = graph->costs,
                    .is_restricted = true,
                    .exclusions = query->exclusions};
}

static inline int64_t query_id(const Query *query, size_t cell)
{
    return query->own_ids ? query->own_ids[cell] : given_id(query->assignment, cell);
}

/* Adds a notice if an edge that the call excludes is the id of no row. */
bool report_unknown_edges(const Query *query);

Query query_of(Assignment *assignment, const PathParameters *asked);

/* Calls plan_query, with the terrain's graph if there is one. */
bool query_plan(Query *query);

/* Finds the sources and targets in the graph, and decides which way to search. */
bool plan_query(Query *query, const Graph *graph);

uint64_t plan_items(const Plan *plan);

/* Before planning, looks for a hierarchy that fits the graph's arcs, and sets the terrain. */
bool upkeep_find_hierarchy(Query *query);
void upkeep_count_time(const Query *query, double ms);

/* Sets the way in which the query's searches follow the arcs. */
void strategy_orient(Query *query);

bool strategy_choose(Query *query);
bool strategy_fall_back(Query *query); /* on searching */
bool strategy_weigh(Query *query);
void strategy_forget(Query *query); /* what was on the device, which has been freed */

/* As a Scout, for the batch's one origin. False too if a corridor has run out of its budget. */
bool search_corridors(Query *query, const SearchEnds *ends);

/* Sets the distances of the batch's search, which has its seeds. */
bool sweep_batch(Query *query);

/* The vertices are on the device. */
bool labels_make(const Query *query, bool of_origins, const uint32_t *vertices, size_t count,
                 Labels *labels);

/* These take the place of batch_run_next, and give a cell in host memory for each item. */
void labels_choose_batch(Query *query);
bool labels_read_batch(Query *query, double *cells);

bool floyd_warshall_wins(const Query *query);

/* Makes a part of all pairs from the next origins that reach little. False if the first reaches
 * far. */
bool islands_next_part(Query *query);

/* Whether to try a scout now, after the failures so far; and its outcome, which is returned. */
bool scout_is_due(Query *query);
bool scout_has_ended(Query *query, bool succeeded);

/* How many origins a batch may have. */
uint64_t batch_lanes(const Query *query);

/* Frees the last batch of searches, and runs the next. */
bool batch_run_next(Query *query);
Exclusions exclusions_on_device(const Query *query);

/* Each makes the next part of the result. */
bool trees_next_part(Query *query);
bool paths_next_part(Query *query);
bool distances_next_part(Query *query);
void distances_write_rows(Query *query, Chunk *batch);

/* Allocates query->part, and returns a writer for it. Its values are NULL on failure. */
RowWriter query_allocate_part(Query *query, uint32_t rows);
