/*
 * One question to a graph. plan.c turns its ids into searches, batch.c runs as many of those at a
 * time as suits the device, and trees.c, paths.c or distances.c makes rows of each batch.
 */
#pragma once

#include "graph/build.h"
#include "graph/paths/ops.h"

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

typedef struct Query {
    JobResult result;
    Assignment *assignment;
    const PathParameters *asked;
    Graph graph; /* transposed if the searches need it */
    bool flips_arcs;
    Plan plan;
    Exclusions exclusions; /* with the ids in host memory */
    SearchCounts counts;
    uint32_t searches;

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
    int64_t *searched_ids; /* on the host; for all pairs, the targets of those cells */
    double *matrix;
    uint32_t *path_lengths; /* on the host */
    uint32_t *device_path_lengths;
    uint32_t next_item;
} Query;

/*
 * The ids that a call names are cells of eight bytes, which for a graph with text ids are the
 * offsets of strings that follow them. A string that the graph lacks gets a negative id of its own.
 */
int64_t query_id(const Query *query, size_t cell);

/* The string behind an id, and the length of the longest that the call names. */
const char *query_word(const Query *query, int64_t id);
size_t query_longest_word(const Query *query);

IdSpelling query_spell(const Query *query, int64_t id);

/* Adds a notice if an edge that the call excludes is the id of no row. */
bool report_unknown_edges(const Query *query);

/* Finds the sources and targets in the graph, and decides which way to search. */
bool plan_query(Query *query, const Graph *graph);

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
