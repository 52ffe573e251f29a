/*
 * Yen's method, "Finding the K Shortest Loopless Paths in a Network" (1971), with Lawler's rule.
 *
 * The paths that have not yet been given are divided among branches. A branch holds those that
 * follow a given path as far as one of its vertices, the spur, and leave it there by an arc that no
 * given path with that root has taken. The next path is the best of the best branch. The rest of
 * that branch is then divided in turn, with a spur at each of the new path's vertices from the old
 * spur on.
 *
 * Yen searches every branch, which is hundreds of searches for each path across a city. Here a
 * branch only gets a lower bound, from its first arcs and the guide, and waits. Few ever come to
 * the front. One that does is searched only a little past its bound (spur.c), and if it has no path
 * there, it waits again with a higher one. The step doubles each time, so a branch that has no path
 * at all does not search the whole graph while better ones are left.
 *
 * Of branches whose best paths are equally long, the newest goes first. That depends on no bound,
 * so the paths come in the same order with any guide. It also picks the spur nearest the target,
 * where a grid's countless ties are fewest.
 */
#include "graph/alternatives/ranking.h"

#include "engine/long_loop.h"
#include "graph/paths/search_steps.h"

#define NO_PATH UINT32_MAX

/* The first step, as a share of the bound. It covers what rounding has taken off that. */
#define LEAST_STEP 1e-5

typedef struct Branch {
    uint32_t path; /* NO_PATH for the first, which holds all paths */
    uint32_t spur;
    double first_bound;
    bool is_exact; /* its bound is the length of its best path */
} Branch;

static Guide *guide_of(const Ranking *ranking)
{
    return ranking->search.guide;
}

static const RankedPath *path_at(const Ranking *ranking, uint32_t number)
{
    return (const RankedPath *)ranking->paths.memory + number;
}

static Branch *branch_at(const Ranking *ranking, uint32_t number)
{
    return (Branch *)ranking->branches.memory + number;
}

/* The queues hold a branch's number in the place of a vertex, and its bound as the distance. */
static bool enqueue(Ranking *ranking, uint32_t branch, double bound)
{
    if (bound == INFINITE_COST || bound > guide_of(ranking)->terrain->max_distance)
        return true;
    return bound > ranking->level
               ? frontier_add(&ranking->waiting, (Queued){bound, {branch, bound}})
               : frontier_add(&ranking->tied, (Queued){-(double)branch, {branch, bound}});
}

static bool add_branch(Ranking *ranking, uint32_t path, uint32_t spur, double bound)
{
    Workspace *host = guide_of(ranking)->host;
    uint32_t count = ranking->branch_count;
    if (bound == INFINITE_COST)
        return true;
    if (count == UINT32_MAX)
        return monitor_refuse(
            workspace_monitor(host), SQLSTATE_LIMIT_EXCEEDED, "Ask for fewer paths.",
            "the first %u paths have more than %u vertices in all", ranking->path_count, count);
    if (!EXTEND(host, &ranking->branches, Branch, count, count + 1))
        return false;
    *branch_at(ranking, count) = (Branch){path, spur, GREATER(bound, ranking->level), false};
    return enqueue(ranking, ranking->branch_count++, bound);
}

bool ranking_start(Ranking *ranking, uint32_t source, uint32_t target)
{
    Guide *guide = guide_of(ranking);
    for (uint32_t i = 0; i < ranking->path_count; i++)
        RELEASE(guide->host, path_at(ranking, i)->vertices);
    ranking->source = (PathVertex){source, NO_ARC, 0};
    ranking->waiting.host = ranking->tied.host = guide->host;
    ranking->waiting.count = ranking->tied.count = ranking->path_count = ranking->branch_count = 0;
    ranking->level = 0;
    ranking->search.path = NULL;
    return guide_aim(guide, source, target) &&
           add_branch(ranking, NO_PATH, 0, guide_least_length(guide, (Reached){source, 0}));
}

/* A way straight back would be a loop, and would give nearly every spur too low a bound. */
static double bound_at_spur(const Ranking *ranking, const RankedPath *path, uint32_t place)
{
    Guide *guide = guide_of(ranking);
    const PathVertex *spur = &path->vertices[place];
    uint32_t behind = place > 0 ? spur[-1].vertex : NO_VERTEX;
    Range arcs = arcs_leaving(guide->terrain, spur->vertex);
    double bound = INFINITE_COST;
    for (size_t next = arcs.begin; next < arcs.end; next++) {
        Move move = move_at(guide->terrain, next);
        if (move.arc == spur->arc || move.head == behind)
            continue;
        guide->has_overflowed |= overflows(spur->distance, move.cost);
        double least = guide_least_length(guide, (Reached){move.head, spur->distance + move.cost});
        bound = LESSER(least, bound);
    }
    return bound;
}

bool ranking_branch_out(Ranking *ranking)
{
    uint32_t number = ranking->path_count - 1;
    const RankedPath *path = path_at(ranking, number);
    for (uint32_t spur = path->spur; spur + 1 < path->size; spur++)
        if (!goes_on(guide_of(ranking)->host, spur) ||
            !add_branch(ranking, number, spur, bound_at_spur(ranking, path, spur)))
            return false;
    return true;
}

static RankedPath path_of(const Ranking *ranking, const Branch *branch)
{
    return branch->path == NO_PATH ? (RankedPath){&ranking->source, .size = 1}
                                   : *path_at(ranking, branch->path);
}

/* The given paths with the branch's root are its own, and each that the last left at this spur. */
static bool search_branch(Ranking *ranking, const Branch *branch, double limit)
{
    ranking->searches++;
    RankedPath own = path_of(ranking, branch);
    if (!spur_start(&ranking->search, own.vertices, own.size, branch->spur))
        return false;
    for (uint32_t number = branch->path; number != NO_PATH;) {
        const RankedPath *path = path_at(ranking, number);
        if (!spur_ban(&ranking->search, path->vertices + branch->spur))
            return false;
        number = path->spur == branch->spur ? path->parent : NO_PATH;
    }
    return spur_explore(&ranking->search, limit);
}

static bool keep_path(Ranking *ranking, const Branch *branch, RankedPath *path)
{
    Workspace *host = guide_of(ranking)->host;
    uint32_t count = ranking->path_count;
    uint32_t way_size = spur_way_size(&ranking->search);
    PathVertex *vertices = ALLOCATE(host, PathVertex, branch->spur + way_size);
    RankedPath *paths = EXTEND(host, &ranking->paths, RankedPath, count, count + 1);
    if (!vertices || !paths)
        return false;
    memcpy(vertices, path_of(ranking, branch).vertices, branch->spur * sizeof *vertices);
    spur_write_way(&ranking->search, vertices + branch->spur, way_size);
    *path = paths[ranking->path_count++] =
        (RankedPath){vertices, branch->spur + way_size, branch->path, branch->spur};
    return true;
}

static bool raise_level(Ranking *ranking, Reached least)
{
    ranking->level = least.distance;
    if (!enqueue(ranking, least.vertex, least.distance))
        return false;
    while (ranking->waiting.count > 0 && frontier_least(&ranking->waiting) <= ranking->level) {
        Reached next = frontier_take(&ranking->waiting);
        if (!enqueue(ranking, next.vertex, next.distance))
            return false;
    }
    return true;
}

bool ranking_next(Ranking *ranking, RankedPath *path)
{
    *path = (RankedPath){0};
    while (ranking->tied.count + ranking->waiting.count > 0) {
        bool is_tied = ranking->tied.count > 0;
        Reached next = frontier_take(is_tied ? &ranking->tied : &ranking->waiting);
        Branch *branch = branch_at(ranking, next.vertex);
        if (!is_tied && branch->is_exact) {
            if (!raise_level(ranking, next))
                return false;
            continue;
        }
        double bound = GREATER(next.distance, ranking->level);
        double step = is_tied ? 0 : GREATER(bound - branch->first_bound, bound * LEAST_STEP);
        if (!search_branch(ranking, branch, bound + step))
            return false;
        double length = ranking->search.length;
        if (length <= ranking->level)
            return keep_path(ranking, branch, path);
        branch->is_exact = length <= bound + step;
        if (!enqueue(ranking, next.vertex, length))
            return false;
    }
    return true;
}
