/* Turn restrictions as a prepared input. They are on the host, and know nothing of any graph. */
#pragma once

#include "engine/algorithm/algorithm.h"
#include "graph/routes/parameters.h"

/* The empty sequence, which is the first prefix. */
#define NO_PREFIX 0

/* A sequence of edges with which some restriction begins. */
typedef struct Prefix {
    int64_t last_id;
    double cost;   /* of the restriction that ends here, or NaN if none does */
    uint64_t name; /* a hash of the whole sequence */
    uint32_t parent;
    uint32_t first_child; /* they lie together, and their last ids ascend */
    uint32_t child_count;
    uint32_t fallback; /* its longest proper suffix that has children */
} Prefix;

typedef struct Restrictions {
    uint64_t serial; /* no others have the same */
    uint32_t count;
    Prefix *prefixes; /* the shorter come first */
} Restrictions;

/* It is a Restrictions. */
extern const PreparedType restrictions_type;

#define RESTRICTIONS_AS_PREFIXES                                                                   \
    [GRAPH_RESTRICTIONS] = {"restrictions", HOST_ROWS, MAX_RESTRICTIONS, &restrictions_type, true}

/* For an Algorithm's `accepts`. */
bool accepts_restrictions(const JobOrder *order);

typedef struct Turn {
    uint32_t prefix; /* the longest with children that the route now ends with */
    bool is_restricted;
    double cost; /* of all the restrictions that it completes */
} Turn;

/* Takes one more edge. `alone` is the prefix that has only that edge, or NO_PREFIX. */
Turn restrictions_follow(const Restrictions *restrictions, uint32_t prefix, int64_t id,
                         uint32_t alone);
