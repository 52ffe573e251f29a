/* What a backend asks of the shortest-path algorithm. */
#pragma once

#include "common/chunk.h"

#define MAX_FIELDS 8

/* The input starts with these columns. The optional ones follow, where the layout says. */
enum { EDGE_SOURCE, EDGE_TARGET, EDGE_COLUMNS_AT_MOST = 7 };

typedef enum NegativeCosts { NEGATIVE_ERROR, NEGATIVE_SKIP, NEGATIVE_ALLOW } NegativeCosts;
typedef enum SearchMethod { METHOD_AUTO, METHOD_MASK } SearchMethod;

/* How rows become arcs. It is hashed into a resident graph's key, so it has no padding. */
typedef struct EdgeLayout {
    int cost_column;
    int reverse_cost_column;
    int id_column;
    NegativeCosts negative;
    int directed;
    /* Two other costs, in place of a reverse one. Where one is negative, its direction is closed.
     */
    int sign_columns[2];
    int oneway_column; /* 1 for forward only, -1 for backward only, 0 or NULL for both */
    int oneway_rule;
} EdgeLayout;

typedef enum OnewayRule {
    ONEWAY_MUST_AGREE, /* it was found by its name, so other signs of direction raise a question */
    ONEWAY_OVERRULES,  /* it was named */
    ONEWAY_EXPECTS_TWINS, /* its table should have a row for each direction; see twins.c */
    ONEWAY_HAS_TWINS      /* the engine has found that it does */
} OnewayRule;

/* For an initializer, after `directed`. */
#define WITHOUT_DIRECTIONS {NO_COLUMN, NO_COLUMN}, NO_COLUMN, ONEWAY_MUST_AGREE

PORTABLE bool costs_tell_directions(const EdgeLayout *layout)
{
    return layout->reverse_cost_column != NO_COLUMN || layout->sign_columns[0] != NO_COLUMN;
}

typedef enum Question {
    ASK_TREES,     /* a row for each source and each vertex that it reaches */
    ASK_FOREST,    /* a row for each vertex that any source reaches */
    ASK_PATHS,     /* a row for each vertex on the path of each pair */
    ASK_DISTANCES, /* a row for each pair */
} Question;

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
 * The job's arguments are the sources, then the targets, then the ids of the excluded edges. Last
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
    char oneway_name[16]; /* for hints, if the column has one of the usual names */
} PathParameters;

PORTABLE bool format_has(const RowFormat *format, ResultField field)
{
    for (int i = 0; i < format->field_count; i++)
        if (format->fields[i] == field)
            return true;
    return false;
}
