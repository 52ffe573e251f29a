/*
 * Finds the edges that an order gives a hierarchy.
 *
 * Contracting a vertex joins all its higher neighbours to each other. The edges that this adds are
 * the fill-in of a sparse Cholesky factorization, and are found as that does, without making them:
 *
 * 1. Liu's algorithm builds the elimination tree, in which a vertex's parent is its lowest higher
 *    neighbour. The ranks are then changed to a postorder of it. That changes no edge, and keeps
 * each branch together in memory.
 * 2. A vertex has an edge to just those that lie on the tree's paths from its lower neighbours in
 *    the graph up to itself. Walking those paths once counts the edges, and stops as soon as they
 *    are too many, before any memory is spent on them. Walking them again lists them.
 */
#include "graph/hierarchy/contraction.h"

#include "engine/long_loop.h"

/* Roads have 2 edges and 20 triangles for each arc, a 512 by 512 grid 7 and 700, and a social
 * network 40 edges. */
#define MAX_EDGES_PER_ARC 10
#define MAX_TRIANGLES_PER_ARC 1024
/* So many cost little, however small the graph is. */
#define FEW_EDGES ((uint64_t)1 << 19)
#define FEW_TRIANGLES ((uint64_t)1 << 27)

typedef struct Contractor {
    Workspace *scratch;
    const Adjacency *adjacency;
    uint32_t count;
    uint32_t *ranks;
    uint32_t *vertices; /* by rank, as are the rest */
    uint32_t *marks;
    TreeNode *nodes;
} Contractor;

static void list_vertices(const Contractor *contractor)
{
    for (uint32_t vertex = 0; vertex < contractor->count; vertex++)
        contractor->vertices[contractor->ranks[vertex]] = vertex;
}

/* A mark is the highest ancestor that is known so far, which shortens later climbs. */
static bool find_parents(const Contractor *contractor, uint32_t *parents)
{
    uint32_t *marks = contractor->marks;
    for (uint32_t rank = 0; rank < contractor->count && goes_on(contractor->scratch, rank);
         rank++) {
        uint32_t vertex = contractor->vertices[rank];
        parents[rank] = marks[rank] = NO_VERTEX;
        for (uint32_t i = count_neighbours(contractor->adjacency, vertex); i-- > 0;)
            for (uint32_t lower = contractor->ranks[neighbour_of(contractor->adjacency, vertex, i)],
                          next;
                 lower < rank; lower = next) {
                next = marks[lower];
                marks[lower] = rank;
                parents[lower] = next == NO_VERTEX ? rank : parents[lower];
            }
    }
    return monitor_running(workspace_monitor(contractor->scratch));
}

/* Sets the nodes' parents and depths, and returns the tree's height, or 0 if that is too much. */
static uint32_t rank_in_postorder(const Contractor *contractor, const uint32_t *parents)
{
    uint32_t *new_ranks = contractor->vertices;
    uint32_t *sizes = contractor->marks; /* of each branch, and then where its next child's ends */
    for (uint32_t rank = 0; rank < contractor->count; rank++)
        sizes[rank] = 1;
    for (uint32_t rank = 0; rank < contractor->count; rank++)
        if (parents[rank] != NO_VERTEX)
            sizes[parents[rank]] += sizes[rank];
    uint32_t height = 0;
    for (uint32_t rank = contractor->count, roots_end = rank; rank-- > 0;) {
        bool is_root = parents[rank] == NO_VERTEX;
        uint32_t *end = is_root ? &roots_end : &sizes[parents[rank]];
        new_ranks[rank] = *end - 1;
        *end -= sizes[rank];
        sizes[rank] = new_ranks[rank];
        uint32_t parent = is_root ? NO_VERTEX : new_ranks[parents[rank]];
        uint16_t depth = is_root ? 0 : contractor->nodes[parent].depth + 1;
        if (depth == MAX_TREE_HEIGHT)
            return 0;
        contractor->nodes[new_ranks[rank]] = (TreeNode){parent, .depth = depth};
        height = GREATER(height, depth + 1U);
    }
    for (uint32_t vertex = 0; vertex < contractor->count; vertex++)
        contractor->ranks[vertex] = new_ranks[contractor->ranks[vertex]];
    list_vertices(contractor);
    return height;
}

/* Counts each node's edges, and lists them if `skeleton` is given. It stops past `most`. */
static uint64_t walk_edges(const Contractor *contractor, TreeNode *nodes, const Skeleton *skeleton,
                           uint64_t most)
{
    uint64_t edges = 0;
    for (uint32_t rank = 0;
         rank < contractor->count && edges <= most && goes_on(contractor->scratch, rank); rank++) {
        uint32_t vertex = contractor->vertices[rank];
        contractor->marks[rank] = rank;
        for (uint32_t i = count_neighbours(contractor->adjacency, vertex); i-- > 0;)
            for (uint32_t lower = contractor->ranks[neighbour_of(contractor->adjacency, vertex, i)];
                 lower < rank && contractor->marks[lower] != rank;
                 lower = nodes[lower].parent, edges++) {
                contractor->marks[lower] = rank;
                uint32_t edge = nodes[lower].first_edge + nodes[lower].degree++;
                if (skeleton) {
                    skeleton->edge_heads[edge] = rank;
                    skeleton->edge_depths[edge] = nodes[rank].depth;
                }
            }
    }
    return edges;
}

static bool count_edges(const Contractor *contractor, Skeleton *skeleton)
{
    uint64_t arcs = contractor->adjacency->graph.arc_count;
    uint64_t most = LESSER(GREATER(arcs * MAX_EDGES_PER_ARC, FEW_EDGES), INT32_MAX);
    uint64_t edges = walk_edges(contractor, contractor->nodes, NULL, most);
    uint64_t triangles = 0;
    for (uint32_t rank = 0; rank < contractor->count; rank++)
        triangles += pairs_of(contractor->nodes[rank].degree);
    skeleton->edge_count = (uint32_t)edges;
    return edges <= most && triangles <= GREATER(arcs * MAX_TRIANGLES_PER_ARC, FEW_TRIANGLES) &&
           triangles / PAIRS_PER_SHARE + contractor->count < UINT32_MAX;
}

/* A counting sort of the ranks by level. */
static void sort_by_level(const Contractor *contractor, const Skeleton *skeleton, Level *levels)
{
    uint32_t *own_levels = memset(contractor->marks, 0, contractor->count * sizeof *own_levels);
    for (uint32_t rank = 0; rank < contractor->count; rank++) {
        uint32_t parent = skeleton->nodes[rank].parent;
        if (parent != NO_VERTEX)
            own_levels[parent] = GREATER(own_levels[parent], own_levels[rank] + 1);
        levels[own_levels[rank]].first_place++;
    }
    for (uint32_t level = 1; level <= skeleton->height; level++)
        levels[level].first_place += levels[level - 1].first_place;
    for (uint32_t rank = contractor->count; rank-- > 0;)
        skeleton->by_level[--levels[own_levels[rank]].first_place] = rank;
    skeleton->first_share[0] = 0;
    for (uint32_t place = 0; place < contractor->count; place++)
        skeleton->first_share[place + 1] =
            skeleton->first_share[place] +
            divide_up(pairs_of(skeleton->nodes[skeleton->by_level[place]].degree), PAIRS_PER_SHARE);
    for (uint32_t level = 0; level <= skeleton->height; level++)
        levels[level].first_share = skeleton->first_share[levels[level].first_place];
}

static double mean_label_edges(const Contractor *contractor, const TreeNode *nodes)
{
    uint32_t *to_root = contractor->marks;
    double sum = 0;
    for (uint32_t rank = contractor->count; rank-- > 0;)
        sum += to_root[rank] = nodes[rank].degree +
                               (nodes[rank].parent == NO_VERTEX ? 0 : to_root[nodes[rank].parent]);
    return sum / contractor->count;
}

bool contract(Workspace *host, Workspace *scratch, const Adjacency *adjacency, uint32_t *ranks,
              Contraction *result)
{
    uint32_t count = adjacency->graph.vertex_count;
    Contractor contractor = {scratch,
                             adjacency,
                             count,
                             ranks,
                             ALLOCATE(scratch, uint32_t, count),
                             ALLOCATE(scratch, uint32_t, count),
                             ALLOCATE(scratch, TreeNode, count)};
    uint32_t *parents = ALLOCATE(scratch, uint32_t, count);
    if (!contractor.vertices || !contractor.marks || !contractor.nodes || !parents)
        return false;
    list_vertices(&contractor);
    Skeleton *skeleton = &result->skeleton;
    *skeleton = (Skeleton){.vertex_count = count};
    if (!find_parents(&contractor, parents) ||
        !(skeleton->height = rank_in_postorder(&contractor, parents)) ||
        !count_edges(&contractor, skeleton))
        return false;
    result->levels = ALLOCATE_ZEROED(host, Level, skeleton->height + 1);
    if (!result->levels ||
        !skeleton_place(skeleton, workspace_allocate(host, skeleton_walk_bytes(skeleton)),
                        workspace_allocate(host, skeleton_rest_bytes(skeleton))))
        return false;
    memcpy(skeleton->ranks, ranks, count * sizeof *ranks);
    for (uint32_t rank = 0, edges = 0; rank < count; edges += contractor.nodes[rank++].degree)
        skeleton->nodes[rank] =
            (TreeNode){contractor.nodes[rank].parent, edges, 0, contractor.nodes[rank].depth};
    walk_edges(&contractor, skeleton->nodes, skeleton, UINT64_MAX);
    sort_by_level(&contractor, skeleton, result->levels);
    result->label_edges = mean_label_edges(&contractor, skeleton->nodes);
    return monitor_running(workspace_monitor(host));
}
