#pragma once

#include "engine/algorithm/indexes.h"
#include "graph/build.h"
#include "graph/hierarchy/contraction.h"
#include "graph/hierarchy/steps.h"

/* The index of a graph. Its memory is on the host, but for what is said to be on the graph's
 * device. */
typedef struct Hierarchy {
    uint64_t serial; /* these two are those of the version that it was built for */
    uint64_t topology;
    bool is_unsuitable; /* then only the next two are set, and any version between them is too */
    double least_arcs;
    double most_arcs;

    /* Of a graph on the host, this keeps only the ids and the costs. See hierarchy_adjacency. */
    Adjacency adjacency;
    const int64_t *names;    /* see OldOrder */
    uint32_t promoted;       /* since the last nested dissection */
    Contraction contraction; /* for a GPU, its skeleton has only what walks need */
    Skeleton on_device;

    const double *costs; /* on the device */
    double *weights;     /* on the device */
    const PrunedNode *pruned_nodes;
    const PrunedEdge *pruned_edges;
    bool has_exact_sums; /* the costs are whole numbers, and so small that no sum is rounded */

    uint32_t arc_count;
    double customize_ms;
    double renew_ms; /* all that its building took, but for any nested dissection */
    double built_at;
} Hierarchy;

extern const IndexType hierarchy_type;

IndexTest hierarchy_is_current;

/* The arcs of a version with the hierarchy's topology, on the host, with its old costs. */
Adjacency hierarchy_adjacency(const Hierarchy *hierarchy, const BuiltGraph *built, bool is_on_gpu);

/* Returns new weights on the device. NULL if an arc lacks an edge, or if the job has stopped. */
double *hierarchy_customize(Workspace *device, const Hierarchy *hierarchy, const Graph *graph,
                            Exclusions exclusions, CostFlags *flags);

bool relax_level(Workspace *device, const Hierarchy *hierarchy, Customization customization,
                 uint32_t level);

/* Sets the pruned edges from the weights. */
bool hierarchy_prune(Workspace *device, Workspace *host, Hierarchy *hierarchy);

#define DRIFT_FILTER_BITS 32768

/* How a version's costs differ from those of a hierarchy with the same topology. */
typedef struct Drift {
    uint32_t count; /* more than MAX_DRIFTED_ARCS if nothing else is set */
    double slack;   /* no path has become shorter by more than this */
    uint8_t filter[DRIFT_FILTER_BITS / 8];
    ArcCost changes[]; /* by arc */
} Drift;

extern const Drift no_drift;

/* For the job's graph and assignment->index. NULL if the job has stopped. */
const Drift *hierarchy_drift(Assignment *assignment);

static inline double drifted_cost(const Graph *graph, const Drift *drift, uint32_t arc)
{
    if (!(drift->filter[arc % DRIFT_FILTER_BITS / 8] >> arc % 8 & 1))
        return arc_cost(graph, arc);
    uint32_t place = 0;
    BISECT(place, drift->count - 1, middle, drift->changes[middle].arc < arc);
    return drift->changes[place].arc == arc ? drift->changes[place].cost : graph->costs[arc];
}
