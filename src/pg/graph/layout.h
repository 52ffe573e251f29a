/* How a call's edge table becomes a graph. Calls that agree on this share one resident graph. */
#pragma once

#include "pg/arguments/options.h"
#include "pg/graph/roles.h"
#include "pg/job/request.h"

/* Every function on an edge table lists these two among its options. */
extern const char *const negative_rules[];
#define NEGATIVE_OPTION                                                                            \
    {                                                                                              \
        "negative", CHOICE(negative_rules)                                                         \
    }
#define ONEWAY_OPTION                                                                              \
    {                                                                                              \
        "oneway_column", OPTION_JSON, .json = NULL                                                 \
    }

/* Takes the columns, by the call's <role>_column arguments and those options. */
EdgeLayout layout_of_edges(const Call *call, InputTable *edges, EdgeNeeds needs, bool directed,
                           const Option *negative, const Option *oneway);

static inline RequestInput edges_as_input(const InputTable *edges, const EdgeLayout *layout)
{
    return (RequestInput){edges, .shaping = {layout, offsetof(EdgeLayout, oneway_name)}};
}
