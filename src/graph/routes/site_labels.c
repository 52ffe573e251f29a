/*
 * A label holds distances along one branch of the hierarchy's tree (labels.c). A site has several
 * links, but their states are neighbours, and so mostly lie on one branch. One label then serves
 * them all: it begins at the lowest, with each link's cost entered at that link's depth.
 *
 * Without restrictions, the two ends of an edge always share a branch. With them, so do the states
 * of its two directions, which a U-turn joins, but not the states before those. So a route to a
 * target is followed to the end of the target's arc, and the surplus is taken off. That would be
 * wrong for a source on the same arc, whose route has not passed the target. Such a target keeps
 * its links, may need a few labels, and its distance is the least over those.
 */
#include "graph/routes/site_labels.h"

#include "engine/long_loop.h"
#include "engine/sort.h"

/* From this share of an arc on, taking off the rest loses no more than a few of the last digits. */
#define LEAST_SHARE_TO_OVERSHOOT 0x1p-8

/* On the host, while they are listed. */
typedef struct Listing {
    Workspace *host;
    const Skeleton *skeleton;
    Links links;
    Scratch ranked;     /* of RankedLink */
    Scratch vertices;   /* of uint32_t, for each label */
    Scratch first_seed; /* likewise, and one more */
    Scratch seeds;      /* of LabelSeed */
    uint32_t label_count;
    uint32_t seed_count;
} Listing;

typedef struct RankedLink {
    uint32_t rank; /* NO_VERTEX once it is in a label */
    uint32_t state;
    double cost;
} RankedLink;

/* Takes all the links that are ancestors of the first. They ascend, so one walk up finds them. */
static void add_label(Listing *listing, RankedLink *links, size_t count)
{
    const TreeNode *nodes = listing->skeleton->nodes;
    ((uint32_t *)listing->vertices.memory)[listing->label_count++] = links->state;
    uint32_t rank = links->rank;
    for (RankedLink *link = links; link < links + count; link++) {
        if (link->rank == NO_VERTEX)
            continue;
        while (rank < link->rank)
            rank = nodes[rank].parent;
        if (rank != link->rank)
            continue;
        ((LabelSeed *)listing->seeds.memory)[listing->seed_count++] =
            (LabelSeed){link->cost, nodes[rank].depth};
        link->rank = NO_VERTEX;
    }
    ((uint32_t *)listing->first_seed.memory)[listing->label_count] = listing->seed_count;
}

static bool add_site(Listing *listing)
{
    Workspace *host = listing->host;
    ReachedList ends = ends_of(&listing->links);
    size_t labels = listing->label_count;
    RankedLink *ranked = SCRATCH(host, &listing->ranked, RankedLink, ends.count);
    if (!ranked || !EXTEND(host, &listing->vertices, uint32_t, labels, labels + ends.count) ||
        !EXTEND(host, &listing->first_seed, uint32_t, labels > 0 ? labels + 1 : 0,
                labels + 1 + ends.count) ||
        !EXTEND(host, &listing->seeds, LabelSeed, listing->seed_count,
                listing->seed_count + ends.count))
        return false;
    for (size_t i = 0; i < ends.count; i++)
        ranked[i] = (RankedLink){listing->skeleton->ranks[ends.items[i].vertex],
                                 ends.items[i].vertex, ends.items[i].distance};
    if (!sort_items(host, ranked, ends.count, sizeof *ranked, compare_numbers))
        return false;
    for (size_t i = 0; i < ends.count; i++)
        if (ranked[i].rank != NO_VERTEX)
            add_label(listing, ranked + i, ends.count - i);
    return true;
}

static bool mark_source_arcs(const Streets *streets, SiteList sources, VertexMap *shares)
{
    *shares = (VertexMap){.host = streets->assignment->host};
    Links links = {0};
    bool done = vertex_map_clear(shares, 1);
    for (uint32_t i = 0; done && streets->turns && i < sources.count; i++) {
        links.count = 0;
        done = list_departures(streets, &sources.items[i], NO_PAST, &links) &&
               goes_on(shares->host, i);
        for (size_t link = 0; done && link < links.count; link++) {
            const Passage *along = &link_at(&links, link)->along;
            const double *old = vertex_map_find(shares, along->arc);
            done = vertex_map_put(shares, along->arc,
                                  old && *old != along->share ? NAN : along->share);
        }
    }
    links_release(streets, &links);
    return done;
}

bool labelling_start(Labelling *labelling, const Streets *streets, SiteList sources)
{
    Workspace *device = streets->assignment->device;
    const BuiltGraph *built = indexed_thing(streets->assignment);
    Exclusions closed = streets->terrain.exclusions;
    labelling->streets = streets;
    if (streets->has_its_costs)
        labelling->weights = streets->hierarchy->weights;
    else if ((closed.edge_ids = UPLOAD(device, int64_t, closed.edge_ids, closed.edge_count)))
        labelling->weights =
            hierarchy_customize(device, streets->hierarchy, &built->graph, closed, &(CostFlags){0});
    return labelling->weights && mark_source_arcs(streets, sources, &labelling->source_shares);
}

static bool list_goals(const Labelling *labelling, const Site *target, Links *links)
{
    bool may_overshoot = labelling->streets->turns && target->vertex == NO_VERTEX;
    for (const Passage *own = target->passages; own < target->passages + target->passage_count;
         own++) {
        const double *source = vertex_map_find(&labelling->source_shares, own->arc);
        may_overshoot &=
            own->share >= LEAST_SHARE_TO_OVERSHOOT && (!source || *source == own->share);
    }
    return (may_overshoot ? list_overshoots : list_arrivals)(labelling->streets, target, links);
}

bool label_sites(const Labelling *labelling, Direction direction, SiteList list, uint32_t first,
                 uint64_t most, SiteLabels *labelled)
{
    const Streets *streets = labelling->streets;
    Workspace *host = streets->assignment->host;
    Workspace *device = streets->assignment->device;
    const Skeleton *skeleton = &streets->hierarchy->on_device;
    labels_release(device, &labelled->labels);
    RELEASE(host, labelled->first_label);
    size_t most_sites = LESSER(list.count - first, GREATER(most, 1));
    *labelled = (SiteLabels){{first, first},
                             .first_label = ALLOCATE_ZEROED(host, uint32_t, most_sites + 1)};
    Listing listing = {.host = host, .skeleton = &streets->hierarchy->contraction.skeleton};
    bool done = labelled->first_label != NULL;
    for (size_t i = 0; done && i < most_sites && (i == 0 || listing.label_count < most); i++) {
        const Site *site = &list.items[labelled->sites.end++];
        listing.links.count = 0;
        done = (direction == UPWARD ? list_departures(streets, site, NO_PAST, &listing.links)
                                    : list_goals(labelling, site, &listing.links)) &&
               add_site(&listing) && goes_on(host, i);
        labelled->first_label[i + 1] = listing.label_count;
    }
    size_t count = listing.label_count;
    if (done && count > 0) {
        labelled->labels =
            (Labels){*skeleton, labelling->weights + weights_offset(skeleton, direction),
                     UPLOAD(device, uint32_t, listing.vertices.memory, count),
                     .first_seed = UPLOAD(device, uint32_t, listing.first_seed.memory, count + 1),
                     .seeds = UPLOAD(device, LabelSeed, listing.seeds.memory, listing.seed_count)};
        done = labels_fill(device, &labelled->labels, count);
    }
    links_release(streets, &listing.links);
    RELEASE(host, listing.ranked.memory, listing.vertices.memory, listing.first_seed.memory,
            listing.seeds.memory);
    return done;
}

typedef struct Reduction {
    const SiteLabels *sources;
    const SiteLabels *targets;
    const double *joined;
    double *cells;
    size_t row_length;
} Reduction;

static void reduce_row(const void *context, size_t source)
{
    const Reduction *reduction = context;
    const SiteLabels *targets = reduction->targets;
    const uint32_t *own = reduction->sources->first_label + source;
    double *cells = reduction->cells + source * reduction->row_length + targets->sites.begin;
    size_t width = count_labels(targets);
    for (size_t target = 0; target < targets->sites.end - targets->sites.begin; target++) {
        double least = INFINITE_COST;
        for (size_t row = own[0]; row < own[1]; row++)
            for (size_t column = targets->first_label[target];
                 column < targets->first_label[target + 1]; column++)
                least = LESSER(reduction->joined[row * width + column], least);
        cells[target] = least;
    }
}

bool join_sites(const Streets *streets, const SiteLabels *sources, const SiteLabels *targets,
                double *cells, size_t row_length)
{
    Workspace *host = streets->assignment->host;
    size_t count = (size_t)count_labels(sources) * count_labels(targets);
    double *joined = ALLOCATE(host, double, count);
    LabelJoin join = {sources->labels, targets->labels, count_labels(targets),
                      .max_distance = INFINITE_COST};
    bool done = joined &&
                (count == 0 || labels_join(streets->assignment->device, join, count, joined)) &&
                parallel_for(workspace_monitor(host), sources->sites.end - sources->sites.begin,
                             reduce_row, &(Reduction){sources, targets, joined, cells, row_length});
    RELEASE(host, joined);
    return done;
}
