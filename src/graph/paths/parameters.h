/* What a backend asks of the shortest-path algorithm. */
#pragma once

#include "graph/parameters.h"

#define MAX_FIELDS 10
#define MAX_ALTERNATIVES 100000

/* The last is `auto` with irregpu.enable_hierarchy off. */
typedef enum SearchMethod {
    METHOD_AUTO,
    METHOD_MASK,
    METHOD_HIERARCHY,
    METHOD_NO_HIERARCHY
} SearchMethod;

typedef enum Question {
    ASK_TREES,        /* a row for each source and each vertex that it reaches */
    ASK_FOREST,       /* a row for each vertex that any source reaches */
    ASK_PATHS,        /* a row for each vertex on the path of each pair */
    ASK_DISTANCES,    /* a row for each pair */
    ASK_ALTERNATIVES, /* a row for each vertex on each of a pair's shortest paths without loops */
    ASK_NEAREST,      /* paths or distances, as the format has it, of the pairs that are nearest */
    ASK_TOUR,         /* the paths from each source to the next */
} Question;

/* Among which pairs the nearest are chosen. */
typedef enum Nearness { NEAREST_TO_EACH_SOURCE, NEAREST_OF_ALL, NEAREST_TO_THE_TARGET } Nearness;

typedef enum Pairing {
    NO_TARGETS,
    EVERY_COMBINATION,
    ONE_TO_ONE, /* the i-th source with the i-th target */
    ALL_VERTICES,
} Pairing;

/* What a result column can hold. */
typedef enum ResultField {
    FIELD_SEQ,  /* the row's number in the result */
    FIELD_STEP, /* its number in its path */
    FIELD_SOURCE,
    FIELD_TARGET,
    FIELD_VERTEX,
    FIELD_PREDECESSOR,
    FIELD_EDGE,
    FIELD_FORWARD,
    FIELD_COST,
    FIELD_DISTANCE,
    FIELD_HOPS,  /* the distance as an integer */
    FIELD_DEPTH, /* in a tree */
    FIELD_PATH,  /* the number of the row's path */
    FIELD_TOTAL, /* the costs of all earlier rows */
} ResultField;

typedef struct RowFormat {
    int field_count;
    uint8_t fields[MAX_FIELDS];
    /*
     * pgRouting's conventions: no NULL in the input or the result, no row from a vertex to itself
     * or without a path, trees sorted by distance, and silence about unknown vertices.
     */
    bool pgrouting;
} RowFormat;

/*
 * The job's ids are the sources, then the targets, then the ids of the excluded edges. Last
 * come the places, among those, of any source or target that is NULL.
 */
typedef struct PathParameters {
    EdgeLayout layout;
    Question question;
    Pairing pairing;
    RowFormat format;
    SearchMethod method;
    uint32_t source_count;
    uint32_t target_count;
    uint32_t excluded_count;
    uint32_t null_count; /* only in pairs */
    double max_distance;
    double max_cost;
    bool vertices_must_exist;
    bool count_hops; /* every arc costs 1 */
    bool reverse;
    bool adds_candidates; /* to the alternatives: those that had been met by the last one */
    bool needs_every_leg; /* or else a tour has no rows */
    bool avoids_u_turns;  /* between a tour's legs */
    uint32_t path_count;  /* how many alternatives, or nearest pairs */
    Nearness nearness;
} PathParameters;

PORTABLE bool format_has(const RowFormat *format, ResultField field)
{
    for (int i = 0; i < format->field_count; i++)
        if (format->fields[i] == field)
            return true;
    return false;
}
