/*
 * Communities by the Leiden method of Traag, Waltman and van Eck.
 *
 * Modularity is the share of the edges' weight that lies within communities, less the share that
 * would lie there if the edges were drawn at random between vertices of the same strengths. The
 * resolution multiplies that second term. An iteration raises it level by level:
 *
 * 1. Move single vertices to the community that gains most, until little is gained (moves.c).
 * 2. Refine: within each community, grow parts from single vertices, each along an edge.
 * 3. Make each part a vertex of the next level, which starts in the community that the part was in.
 *    A whole part can then move, so a community that has come apart in step 1 is mended.
 *
 * It ends at the level where no part grows, and that level's vertices are the communities. Each was
 * put together along edges, so each is connected, however early the moves have stopped. The next
 * iteration starts from these communities, and refines them differently.
 *
 * The paper picks a part at random, among those that are well connected. Here a vertex takes the
 * best one, and chance comes only from the order of the vertices, which is a hash of their numbers.
 */
#include "graph/communities/leiden.h"

#include "common/random.h"
#include "graph/communities/level_steps.h"
#include "graph/communities/moves.h"

/*
 * Unless their number is given, iterations end when one adds less than this to the modularity,
 * which is usually the third. A serial graph's cost little, so they go on while they add anything.
 */
#define LEAST_ITERATION_GAIN 1e-3

/* This bounds the time on a graph with faint communities, where each iteration adds a little. */
#define MOST_DEFAULT_ITERATIONS 10

/* An iteration on its way up the levels. */
typedef struct Ascent {
    Workspace *device;
    Workspace *workspace; /* the level's: that, or the host's once the level is serial */
    Level level;
    bool owns_level;
    uint32_t *communities; /* of the level's vertices */
    Relabeling members;    /* the labels are the level's vertex for each of the first level's */
    uint32_t member_count;
} Ascent;

static void enter_level(Ascent *ascent, Workspace *workspace, const Level *level,
                        uint32_t *communities)
{
    if (ascent->owns_level)
        level_release(ascent->workspace, &ascent->level);
    RELEASE(ascent->workspace, ascent->communities);
    ascent->workspace = workspace;
    ascent->level = *level;
    ascent->owns_level = true;
    ascent->communities = communities;
}

static bool move_to_host(Ascent *ascent, Workspace *host)
{
    Level copy;
    uint32_t *communities = DOWNLOAD(ascent->device, host, uint32_t, ascent->communities,
                                     ascent->level.simple.graph.vertex_count);
    if (!communities || !level_download(ascent->device, host, &ascent->level, &copy))
        return false;
    enter_level(ascent, host, &copy, communities);
    return true;
}

static bool ascend(Ascent *ascent, uint32_t *parts, uint32_t part_count)
{
    Workspace *workspace = ascent->workspace;
    uint32_t vertices = ascent->level.simple.graph.vertex_count;
    bool is_apart = workspace != ascent->device;
    ascent->members.map = is_apart ? UPLOAD(ascent->device, uint32_t, parts, vertices) : parts;
    LabelHandover handover = {parts, ascent->communities,
                              ALLOCATE(workspace, uint32_t, part_count)};
    uint32_t community_count;
    Level coarse;
    if (!ascent->members.map || !handover.group_labels ||
        !RUN_PASS(ascent->device, replace_label, &ascent->members, ascent->member_count) ||
        !compact_labels(workspace, vertices, ascent->communities, &community_count) ||
        !RUN_PASS(workspace, hand_label_to_group, &handover, vertices) ||
        !level_aggregate(workspace, &ascent->level, parts, part_count, &coarse))
        return false;
    if (is_apart)
        RELEASE(ascent->device, ascent->members.map);
    enter_level(ascent, workspace, &coarse, handover.group_labels);
    return true;
}

/* Makes a new partition, whose labels count from 0, from the labels of an old one. */
static bool iterate(Workspace *device, Workspace *host, const Level *first, double resolution,
                    uint64_t seed, const uint32_t *start, Partition *found)
{
    uint32_t vertices = first->simple.graph.vertex_count;
    Ascent ascent = {device,
                     device,
                     *first,
                     .communities = ALLOCATE(device, uint32_t, vertices),
                     {.labels = found->labels},
                     vertices};
    if (!ascent.communities ||
        !workspace_copy(device, ascent.communities, start, vertices * sizeof *start) ||
        !RUN_PASS(device, label_by_number, &ascent.members, vertices))
        return false;
    for (uint64_t height = 0;; height++) {
        if (level_is_serial(&ascent.level) && ascent.workspace != host &&
            !move_to_host(&ascent, host))
            return false;
        Workspace *workspace = ascent.workspace;
        vertices = ascent.level.simple.graph.vertex_count;
        uint32_t *parts = ALLOCATE(workspace, uint32_t, vertices);
        if (!parts ||
            !move_and_refine(workspace, &ascent.level, resolution, random_bits(seed, height),
                             ascent.communities, parts) ||
            !compact_labels(workspace, vertices, parts, &found->count) ||
            (found->count < vertices && !ascend(&ascent, parts, found->count)))
            return false;
        RELEASE(workspace, parts);
        if (found->count == vertices)
            break;
        monitor_advance(workspace_monitor(device),
                        first->simple.graph.arc_count - ascent.level.simple.graph.arc_count,
                        first->simple.graph.arc_count);
    }
    bool done = level_modularity(ascent.workspace, &ascent.level, resolution, &found->modularity);
    enter_level(&ascent, device, first, NULL);
    return done;
}

static bool name_communities(Workspace *device, uint32_t vertices, const Partition *partition)
{
    Naming naming = {partition->labels, ALLOCATE_ZEROED(device, uint64_t, partition->count)};
    bool done = naming.least && RUN_PASS(device, offer_least_vertex, &naming, vertices) &&
                RUN_PASS(device, label_by_least_vertex, &naming, vertices);
    RELEASE(device, naming.least);
    return done;
}

bool leiden(Workspace *device, Workspace *host, const Level *level,
            const CommunityParameters *asked, Partition *best)
{
    uint32_t vertices = level->simple.graph.vertex_count;
    *best = (Partition){ALLOCATE(device, uint32_t, vertices), .modularity = -INFINITY};
    Partition next = {.labels = ALLOCATE(device, uint32_t, vertices)};
    if (!best->labels || !next.labels ||
        !RUN_PASS(device, label_by_number, &(Relabeling){.labels = best->labels}, vertices))
        return false;
    uint32_t most = asked->iterations ? asked->iterations : MOST_DEFAULT_ITERATIONS;
    double least_gain = level_is_serial(level) ? 0 : LEAST_ITERATION_GAIN;
    uint32_t run = 0;
    for (double gain = INFINITY; run < most && (asked->iterations || gain > least_gain); run++) {
        monitor_set_share(workspace_monitor(device), (double)run / most, (run + 1.0) / most);
        if (!iterate(device, host, level, asked->resolution, random_bits(asked->seed, run),
                     best->labels, &next))
            return false;
        gain = next.modularity - best->modularity;
        if (gain > 0) {
            Partition worse = *best;
            *best = next;
            next = worse;
        }
    }
    best->iterations = run;
    RELEASE(device, next.labels);
    return name_communities(device, vertices, best);
}
