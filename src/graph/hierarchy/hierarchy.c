/*
 * A customizable contraction hierarchy, after Dibbelt, Strasser and Wagner (2016).
 *
 * The vertices are ranked, with those that cut the graph apart at the top. Each is then contracted
 * in turn, from the lowest: its higher neighbours are joined by shortcuts. With those edges, any
 * shortest path has a twin that only climbs and then only descends. A vertex's edges all lead to
 * its ancestors in one tree, the elimination tree, so a query walks a few hundred ancestors of its
 * two ends, however far apart they are.
 *
 * It is built in three steps, and a new version of the graph repeats only those that it must:
 *
 * 1. The order takes nearly all the time (dissection.c). It is kept while the graph has gained only
 *    a few arcs (promotion.c).
 * 2. The edges and the tree, which are the skeleton, depend on the order and on where the arcs lie
 *    (contraction.c). They are kept while every arc has an edge.
 * 3. The weights depend on the costs (customization.c). Routes can even do with old ones (drift.c).
 *
 * The first two run on the host, and the third where the graph is. A single route is too little
 * work for a GPU, so the host gets a copy of all that a route needs (pruning.c).
 */
#include "graph/hierarchy/hierarchy.h"

#include "common/clock.h"
#include "common/hash.h"
#include "engine/long_loop.h"
#include "graph/hierarchy/order.h"

/* A graph that was found unsuitable is looked at again once it has this many times its arcs. */
#define RETRY_WHEN_GROWN 1.25
#define RETRY_WHEN_SHRUNK 0.99

typedef struct Builder {
    Workspace *host;
    Workspace *device;
    Workspace *scratch;
    const IndexSource *source;
    const BuiltGraph *built;
    const Hierarchy *old; /* NULL if there is none that is suitable */
    Hierarchy *new;
    double dissection_ms;
} Builder;

bool hierarchy_is_current(const void *index, const void *prepared)
{
    const Hierarchy *hierarchy = index;
    const BuiltGraph *built = prepared;
    if (hierarchy->is_unsuitable)
        return hierarchy->topology == built->topology ||
               (built->graph.arc_count > hierarchy->least_arcs &&
                built->graph.arc_count < hierarchy->most_arcs);
    return hierarchy->serial == built->serial ||
           (hierarchy->topology == built->topology && !built->graph.costs);
}

Adjacency hierarchy_adjacency(const Hierarchy *hierarchy, const BuiltGraph *built, bool is_on_gpu)
{
    Adjacency adjacency = hierarchy->adjacency;
    if (!is_on_gpu)
        adjacency.graph = built->graph;
    adjacency.graph.costs = hierarchy->adjacency.graph.costs;
    adjacency.graph.cost_range = built->graph.cost_range;
    return adjacency;
}

static bool keep_old(const Builder *builder, Workspace *workspace, const void *memory)
{
    return workspace_share(workspace, builder->source->older_holding, memory);
}

static bool keep_arcs(const Builder *builder)
{
    Hierarchy *new = builder->new;
    new->adjacency =
        hierarchy_adjacency(builder->old, builder->built, workspace_is_gpu(builder->device));
    new->names = builder->old->names;
    const Graph *graph = &new->adjacency.graph;
    const void *copies[] = {graph->first_arc, graph->heads, graph->edge_ids, graph->arc_flags};
    for (size_t i = 0; workspace_is_gpu(builder->device) && i < COUNT_OF(copies); i++)
        keep_old(builder, builder->host, copies[i]);
    return keep_old(builder, builder->host, graph->vertex_ids) &&
           keep_old(builder, builder->host, new->adjacency.incoming) &&
           (new->names == graph->vertex_ids || keep_old(builder, builder->host, new->names));
}

/* The numbers of texts change whenever a version brings a new one. */
static const int64_t *name_vertices(const Builder *builder, const Graph *graph)
{
    const Dictionary *dictionary = builder->source->dictionary;
    if (!dictionary)
        return graph->vertex_ids;
    int64_t *names = ALLOCATE(builder->host, int64_t, graph->vertex_count);
    for (uint32_t vertex = 0;
         names && vertex < graph->vertex_count && goes_on(builder->host, vertex); vertex++) {
        const char *word = dictionary->words[graph->vertex_ids[vertex]];
        Hasher hasher = hasher_start((Digest){0});
        hasher_add_bytes(&hasher, word, strlen(word));
        names[vertex] = (int64_t)hasher_finish(hasher).low;
    }
    return names;
}

static bool bring_arcs(const Builder *builder)
{
    Adjacency *adjacency = &builder->new->adjacency;
    Graph *graph = &adjacency->graph;
    const Graph *whole = &builder->built->graph;
    bool is_on_gpu = workspace_is_gpu(builder->device);
    /* No more is copied than the quick look needs, until that has passed. */
    *graph = (Graph){whole->vertex_count, whole->arc_count, .first_arc = whole->first_arc,
                     .heads = whole->heads};
    if ((is_on_gpu && !graph_copy(builder->device, builder->host, graph)) ||
        order_is_hopeless(builder->scratch, graph))
        return false;
    Graph rest = {whole->vertex_count, whole->arc_count, whole->vertex_ids,
                  .edge_ids = whole->edge_ids, .arc_flags = whole->arc_flags};
    if (is_on_gpu ? !graph_copy(builder->device, builder->host, &rest)
                  : !workspace_share(builder->host, builder->source->holding, rest.vertex_ids))
        return false;
    rest.first_arc = graph->first_arc;
    rest.heads = graph->heads;
    *graph = rest;
    return (builder->new->names = name_vertices(builder, graph)) &&
           (!builder->built->is_directed || adjacency_list_incoming(builder->host, adjacency));
}

static bool has_same_vertices(const Builder *builder)
{
    const Hierarchy *old = builder->old;
    size_t count = builder->built->graph.vertex_count;
    return old && old->on_device.vertex_count == count &&
           (old->names == builder->new->names ||
            memcmp(old->names, builder->new->names, count * sizeof *old->names) == 0);
}

/* False too if an arc lacks an edge. */
static bool weigh(const Builder *builder)
{
    Workspace *device = builder->device;
    Hierarchy *new = builder->new;
    const Graph *graph = &builder->built->graph;
    double began = clock_ms();
    CostFlags flags;
    new->weights =
        hierarchy_customize(device, new, graph, (Exclusions){.max_cost = INFINITE_COST}, &flags);
    if (!new->weights || !hierarchy_prune(device, builder->host, new) ||
        !workspace_share(device, builder->source->holding, graph->costs))
        return false;
    new->costs = new->adjacency.graph.costs = graph->costs;
    new->has_exact_sums =
        !flags.has_fraction && graph->cost_range.largest_magnitude * graph->vertex_count < 0x1p53;
    if (workspace_is_gpu(device) && graph->costs)
        new->adjacency.graph.costs =
            DOWNLOAD(device, builder->host, double, graph->costs, graph->arc_count);
    new->customize_ms = clock_ms() - began;
    return monitor_running(workspace_monitor(device));
}

static bool weigh_old_skeleton(const Builder *builder)
{
    Hierarchy *new = builder->new;
    new->contraction = builder->old->contraction;
    new->on_device = builder->old->on_device;
    return weigh(builder) && keep_old(builder, builder->host, new->contraction.levels) &&
           keep_old(builder, builder->device, new->on_device.ranks) &&
           keep_old(builder, builder->device, new->on_device.edge_heads) &&
           (!workspace_is_gpu(builder->device) ||
            keep_old(builder, builder->host, new->contraction.skeleton.ranks));
}

static bool make_skeleton(Builder *builder)
{
    Hierarchy *new = builder->new;
    const Hierarchy *old = builder->old;
    Workspace *scratch = builder->scratch;
    uint32_t *ranks = ALLOCATE(scratch, uint32_t, builder->built->graph.vertex_count);
    if (!ranks)
        return false;
    if (old &&
        order_as_before(scratch, &new->adjacency, new->names,
                        (OldOrder){&old->contraction.skeleton, old->names}, ranks,
                        &new->promoted) &&
        contract(builder->host, scratch, &new->adjacency, ranks, &new->contraction))
        return true;
    workspace_release_all_but(scratch, ranks);
    new->promoted = 0;
    double began = clock_ms();
    bool is_ordered = order_by_dissection(scratch, &new->adjacency, ranks);
    builder->dissection_ms = clock_ms() - began;
    return is_ordered &&
           contract(builder->host, scratch, &new->adjacency, ranks, &new->contraction);
}

static bool send_skeleton(const Builder *builder)
{
    Workspace *device = builder->device;
    Skeleton *own = &builder->new->contraction.skeleton;
    builder->new->on_device = *own;
    workspace_release_all(builder->scratch);
    monitor_set_share(workspace_monitor(device), (ORDER_PROGRESS + 1) / 2, 1);
    if (!workspace_is_gpu(device))
        return true;
    bool done = skeleton_place(&builder->new->on_device,
                               workspace_upload(device, own->ranks, skeleton_walk_bytes(own)),
                               workspace_upload(device, own->edge_heads, skeleton_rest_bytes(own)));
    RELEASE(builder->host, own->edge_heads);
    own->edge_heads = own->by_level = own->first_share = NULL;
    return done;
}

/* False if the graph is unsuitable, or if the job has stopped. */
static bool build(Builder *builder)
{
    bool has_same_arcs = builder->old && builder->old->topology == builder->built->topology;
    if (!(has_same_arcs ? keep_arcs(builder) : bring_arcs(builder)))
        return false;
    builder->new->promoted = builder->old ? builder->old->promoted : 0;
    return (has_same_vertices(builder) && weigh_old_skeleton(builder)) ||
           (make_skeleton(builder) && send_skeleton(builder) && weigh(builder));
}

/* If an older version was suitable, the verdict holds only while most of the new arcs are there. */
static Hierarchy verdict_on(const BuiltGraph *built, const Hierarchy *old)
{
    double arcs = built->graph.arc_count;
    double least = GREATER(arcs * RETRY_WHEN_SHRUNK, old ? (arcs + old->arc_count) / 2 : 0);
    return (Hierarchy){
        .is_unsuitable = true, .least_arcs = least, .most_arcs = arcs * RETRY_WHEN_GROWN};
}

static void *build_hierarchy(Assignment *assignment, IndexSource *source)
{
    Workspace *host = assignment->host;
    Monitor *monitor = workspace_monitor(host);
    double began = clock_ms();
    const BuiltGraph *built = source->prepared;
    const Hierarchy *old = source->older;
    Hierarchy new = {0};
    Builder builder = {host,
                       assignment->device,
                       workspace_open(workspace_device(host), monitor),
                       source,
                       built,
                       old && !old->is_unsuitable ? old : NULL,
                       .new = &new};
    source->is_unsuitable = builder.scratch && !build(&builder);
    workspace_close(builder.scratch);
    if (source->is_unsuitable) {
        workspace_release_all(assignment->device);
        workspace_release_all(host);
        new = verdict_on(built, builder.old);
    } else {
        assignment_set_real_detail(assignment, "order_ms", builder.dissection_ms);
        assignment_set_real_detail(assignment, "customize_ms", new.customize_ms);
        assignment_set_detail(assignment, "hierarchy_edges", new.on_device.edge_count);
        assignment_set_detail(assignment, "hierarchy_height", new.on_device.height);
    }
    new.serial = built->serial;
    new.topology = built->topology;
    new.arc_count = built->graph.arc_count;
    new.built_at = clock_ms();
    new.renew_ms = new.built_at - began - builder.dissection_ms;
    return UPLOAD(host, Hierarchy, &new, 1);
}

static void relocate_hierarchy(void *index, Block *holding)
{
    Hierarchy *hierarchy = index;
    Skeleton *skeleton = &hierarchy->on_device;
    skeleton_place(skeleton, holding_new_place(holding, skeleton->ranks),
                   holding_new_place(holding, skeleton->edge_heads));
    RELOCATE(holding, hierarchy->costs);
    RELOCATE(holding, hierarchy->weights);
}

const IndexType hierarchy_type = {build_hierarchy, hierarchy_is_current, relocate_hierarchy};
