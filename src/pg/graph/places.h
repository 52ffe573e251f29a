/* What the functions that take points share: the edges with their geometry, and the points. */
#pragma once

#include "graph/places/parameters.h"
#include "lib/stringinfo.h"
#include "pg/graph/layout.h"

/* A function's options begin with these. */
enum {
    PLACE_NEGATIVE,
    PLACE_ONEWAY,
    PLACE_SNAP,
    PLACE_MAX_GAP,
    PLACE_COORDINATES,
    PLACE_OPTION_COUNT
};

void list_place_options(Option options[PLACE_OPTION_COUNT]);

/* The argument `edges`, once for the graph and once for the lines. */
typedef struct Network {
    InputTable edges;
    InputTable lines;
} Network;

/*
 * Opens the table and takes its columns, by the call's <role>_column arguments and the parsed
 * options. The graph is directed, and has integer ids for its vertices and its edges.
 */
PlaceParameters network_open(Network *network, const Call *call, const Option *options,
                             bool adds_costs);

/* For an initializer of a request's inputs. `asked` must last until the job has run. */
#define NETWORK_AS_INPUTS(network, asked)                                                          \
    [GRAPH_EDGES] = edges_as_input(&(network)->edges, &(asked)->layout),                           \
    [GRAPH_LINES] = {&(network)->lines, .shaping = BYTES_OF((asked)->coordinates)}

/* Appends the elements of a point[] argument to a job's value, and returns how many. */
uint32_t append_points(StringInfo value, const Call *call, const char *name);
