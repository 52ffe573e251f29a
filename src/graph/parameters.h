/* How a backend asks for the rows of an edge table to become a graph. */
#pragma once

#include "common/chunk.h"

/* The inputs of a job on a graph. Each algorithm says what ids it takes, if any. */
enum { GRAPH_EDGES, GRAPH_IDS, GRAPH_LINES, GRAPH_RESTRICTIONS };

/* The input starts with these columns. The optional ones follow, where the layout says. */
enum { EDGE_SOURCE, EDGE_TARGET, EDGE_COLUMNS_AT_MOST = 7 };

typedef enum NegativeCosts { NEGATIVE_ERROR, NEGATIVE_SKIP, NEGATIVE_ALLOW } NegativeCosts;

/* What a function does with costs. That decides what it asks about them, and what it advises. */
typedef enum CostUse {
    COSTS_OF_ROUTES,
    COSTS_OF_BETWEENNESS,
    COSTS_OF_FORESTS,
    COSTS_ONLY_CLOSE, /* they say which directions are open, and no more */
    COSTS_OF_PLACES   /* as for routes, but none may be negative */
} CostUse;

/*
 * How rows become arcs. The parameters of every job on a graph begin with it. All that comes before
 * the name is hashed into a resident graph's key, so it has no padding.
 */
typedef struct EdgeLayout {
    int cost_column;
    int reverse_cost_column;
    int id_column;
    NegativeCosts negative;
    int directed;
    /* A pair of other costs, used only for their signs: a negative one closes its direction. */
    int sign_columns[2];
    int oneway_column; /* 1 for forward only, -1 for backward only, 0 or NULL for both */
    int oneway_rule;
    /*
     * The pair of costs, or of signs, is of weights. So they add up where the row has no direction,
     * and a great one closes nothing. It is left unset where it cannot change the graph.
     */
    int pairs_weights;
    char oneway_name[16]; /* for hints; the usual names fit */
    /* The graph's costs are weights, none negative. Otherwise every arc weighs 1 to such a job. */
    int is_weighted;
    CostUse cost_use;
} EdgeLayout;

typedef enum OnewayRule {
    ONEWAY_MUST_AGREE,    /* it was guessed from its name, so costs that disagree are an error */
    ONEWAY_OVERRULES,     /* the caller named it, so it decides */
    ONEWAY_EXPECTS_TWINS, /* its table should have a row for each direction; see twins.c */
    ONEWAY_HAS_TWINS      /* the engine has found that it does */
} OnewayRule;

PORTABLE bool costs_tell_directions(const EdgeLayout *layout)
{
    return layout->reverse_cost_column != NO_COLUMN || layout->sign_columns[0] != NO_COLUMN;
}

static inline const char *word_for_cost(const EdgeLayout *layout)
{
    return layout->is_weighted ? "weight" : "cost";
}

/* Whether only the rows can tell if each is a street or one direction. */
PORTABLE bool may_have_twins(const EdgeLayout *layout)
{
    return layout->oneway_column != NO_COLUMN && layout->oneway_rule != ONEWAY_OVERRULES &&
           !costs_tell_directions(layout);
}
