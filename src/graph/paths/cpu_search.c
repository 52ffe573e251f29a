/*
 * Shortest distances on CPU threads, by a variant of delta-stepping (Meyer and Sanders, 2003) in
 * which the width of the bucket, here called the window, adapts as the search runs.
 *
 * The frontier is a list of visits for each thread: a vertex, and the distance that it had when it
 * was added. In each round, threads take slices of the lists, expand the vertices that lie within
 * the window of the nearest one, and carry the rest over. A vertex that falls within the window
 * meanwhile is expanded at once by the same thread, so a round covers many hops, and a road network
 * needs few barriers.
 *
 * A narrow window is Dijkstra's algorithm, with no work to share. A wide one is Bellman-Ford, which
 * does the same work over and over. So the window narrows when vertices inside it keep improving,
 * and widens when they do not, or when carrying costs more than expanding.
 *
 * Threads lower distances with an atomic minimum. Their races change how much work is done, but not
 * the final distances; search.c says why.
 */
#include <float.h>
#include <string.h>

#include "graph/cpu_arc_pass.h"
#include "graph/paths/ops.h"

#define SLICE_VISITS 128
#define LOCAL_VISITS 4096   /* a thread's own queue; what overflows is shared in the next round */
#define MAX_LOCAL_DEGREE 64 /* a hub waits for the round's end, and is then expanded once */
#define VISITS_WORTH_SHARING 512
#define PREFETCH_AHEAD 4

typedef struct Visit {
    double distance;
    uint32_t vertex;
} Visit;

typedef struct VisitList {
    Visit *visits;
    size_t count;
    size_t capacity;
} VisitList;

typedef struct RoundTotals {
    double nearest; /* of the visits left for the next round */
    uint64_t relaxed_arcs;
    uint64_t expanded;
    uint64_t improved_again; /* vertices that were already inside the window */
    uint64_t held_back;
} RoundTotals;

typedef struct Worker {
    _Alignas(64) VisitList waiting;
    size_t first_slice;
    _Alignas(64) VisitList next;
    RoundTotals totals;
} Worker;

typedef struct Round {
    Workspace *workspace;
    const Search *search;
    uint32_t base; /* the lane's first state */
    Worker *workers;
    unsigned worker_count;
    double threshold;
    double bound;
    bool shared; /* whether other threads may be lowering distances */
} Round;

static inline double peek(const double *distance)
{
    double value;
    __atomic_load(distance, &value, __ATOMIC_RELAXED);
    return value;
}

/* Only a vertex's latest visit counts, so dropping the others bounds a list by the vertices. */
static bool compact_or_grow(const Round *round, VisitList *list)
{
    const double *distances = round->search->distances + round->base;
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (list->visits[i].distance <= peek(&distances[list->visits[i].vertex]))
            list->visits[kept++] = list->visits[i];
    list->count = kept;
    if (2 * kept < list->capacity)
        return true;

    Workspace *workspace = round->workspace;
    size_t capacity = GREATER(2 * list->capacity, LOCAL_VISITS);
    Visit *visits = ALLOCATE(workspace, Visit, capacity);
    if (!visits) {
        list->count = 0;
        return false;
    }
    if (list->visits) {
        memcpy(visits, list->visits, list->count * sizeof *visits);
        RELEASE(workspace, list->visits);
    }
    list->visits = visits;
    list->capacity = capacity;
    return true;
}

/* If the list cannot grow, the job has stopped and the visit no longer matters. */
static inline void postpone(const Round *round, Worker *worker, Visit visit)
{
    VisitList *list = &worker->next;
    if (list->count == list->capacity && !compact_or_grow(round, list))
        return;
    list->visits[list->count++] = visit;
    worker->totals.nearest = LESSER(worker->totals.nearest, visit.distance);
    worker->totals.held_back += visit.distance > round->threshold;
}

static inline void prefetch_arcs(const Search *search, uint32_t vertex)
{
    uint32_t arc = search->graph.first_arc[vertex];
    __builtin_prefetch(&search->graph.heads[arc]);
    if (search->costs)
        __builtin_prefetch(&search->costs[arc]);
}

static inline void expand_all(const Round *round, Worker *worker, Visit *queue, size_t count)
{
    const Search search = *round->search;
    const double threshold = round->threshold;
    const double bound = round->bound;
    const uint32_t base = round->base;
    double *distances = search.distances + base;
    for (size_t next = 0, from_list = count; next < count; next++) {
        if (next + PREFETCH_AHEAD < count)
            prefetch_arcs(&search, queue[next + PREFETCH_AHEAD].vertex);
        Visit from = queue[next];
        if (peek(&distances[from.vertex]) < from.distance)
            continue;
        uint32_t begin = search.graph.first_arc[from.vertex];
        uint32_t end = search.graph.first_arc[from.vertex + 1];
        if (end - begin > MAX_LOCAL_DEGREE && next >= from_list) {
            postpone(round, worker, from);
            continue;
        }
        worker->totals.expanded++;
        worker->totals.relaxed_arcs += end - begin;

        for (uint32_t arc = begin; arc < end; arc++) {
            uint32_t head = search.graph.heads[arc];
            Visit to = {from.distance + cost_of(&search, base + from.vertex, base + head, arc),
                        head};
            double *cell = &distances[to.vertex];
            double old = peek(cell);
            if (to.distance >= old || to.distance > bound)
                continue;
            if (!round->shared)
                *cell = to.distance;
            else if (to.distance >= (old = atomic_lower(cell, to.distance)))
                continue;
            worker->totals.improved_again += old <= threshold;
            if (to.distance <= threshold && count < LOCAL_VISITS)
                queue[count++] = to;
            else
                postpone(round, worker, to);
        }
    }
}

static void visit_slice(const void *context, size_t slice)
{
    const Round *round = context;
    const Worker *owner = &round->workers[round->worker_count - 1];
    while (owner->first_slice > slice)
        owner--;
    Range range = task_range(slice - owner->first_slice, SLICE_VISITS, owner->waiting.count);

    Worker *worker = &round->workers[task_lane()];
    Visit queue[LOCAL_VISITS];
    size_t count = 0;
    for (size_t i = range.begin; i < range.end; i++) {
        Visit visit = owner->waiting.visits[i];
        if (visit.distance > round->bound)
            continue;
        if (visit.distance > round->threshold) {
            postpone(round, worker, visit);
        } else {
            queue[count++] = visit;
            __builtin_prefetch(&round->search->distances[round->base + visit.vertex]);
            __builtin_prefetch(&round->search->graph.first_arc[visit.vertex]);
        }
    }
    expand_all(round, worker, queue, count);
}

typedef struct Frontier {
    RoundTotals totals;
    size_t visits;
    size_t slices;
} Frontier;

/* Makes what each worker postponed its waiting list, and sums the last round's tallies. */
static Frontier swap_frontiers(const Round *round)
{
    Frontier frontier = {.totals.nearest = INFINITE_COST};
    for (Worker *worker = round->workers; worker < round->workers + round->worker_count; worker++) {
        frontier.totals.nearest = LESSER(frontier.totals.nearest, worker->totals.nearest);
        frontier.totals.relaxed_arcs += worker->totals.relaxed_arcs;
        frontier.totals.expanded += worker->totals.expanded;
        frontier.totals.improved_again += worker->totals.improved_again;
        frontier.totals.held_back += worker->totals.held_back;
        VisitList spent = {worker->waiting.visits, 0, worker->waiting.capacity};
        *worker = (Worker){worker->next, frontier.slices, spent, {.nearest = INFINITE_COST}};
        frontier.visits += worker->waiting.count;
        frontier.slices += divide_up(worker->waiting.count, SLICE_VISITS);
    }
    return frontier;
}

static double next_window(double window, const RoundTotals *last, const CostRange *costs)
{
    bool mostly_carrying = last->held_back > last->relaxed_arcs;
    if (last->improved_again * 4 > last->expanded && !mostly_carrying)
        window /= 2;
    else if (last->held_back && (last->improved_again * 10 < last->expanded || mostly_carrying))
        window *= 1.5;
    return LESSER(GREATER(window, costs->least_positive / 2), DBL_MAX);
}

/*
 * A goal is settled once it is as near as the nearest visit, since nothing that waits can improve
 * it. When all are settled, the lane need not go beyond the farthest.
 */
static double bound_after_goals(const Search *search, uint32_t search_lane, double nearest)
{
    if (!search->stops_early)
        return search->max_distance;
    SearchLane *lane = &search->lanes[search_lane];
    const double *distances = search->distances + (size_t)search_lane * search->graph.vertex_count;
    for (; lane->goals_settled < lane->goal_count; lane->goals_settled++) {
        double distance = distances[search->goals[lane->first_goal + lane->goals_settled]];
        if (distance > nearest)
            return lane->bound;
        lane->farthest_goal = GREATER(lane->farthest_goal, distance);
    }
    return lane->bound = LESSER(lane->bound, lane->farthest_goal);
}

typedef struct LaneSearches {
    Workspace *workspace;
    const Search *search;
    unsigned threads_each;
    SearchCounts *counts;
} LaneSearches;

static void run_rounds(const LaneSearches *searches, uint32_t search_lane, Round *round)
{
    const Search *search = searches->search;
    const Graph *graph = &search->graph;
    Monitor *monitor = workspace_monitor(searches->workspace);
    double window = search->cost_range.typical * graph->vertex_count / (graph->arc_count + 1.0);
    for (;;) {
        Frontier frontier = swap_frontiers(round);
        uint64_t relaxed = __atomic_add_fetch(&searches->counts->relaxed_arcs,
                                              frontier.totals.relaxed_arcs, __ATOMIC_RELAXED);
        if (frontier.visits == 0)
            return;
        __atomic_add_fetch(&searches->counts->rounds, 1, __ATOMIC_RELAXED);
        monitor_advance(monitor, (double)relaxed, (double)graph->arc_count * search->lane_count);
        window = next_window(window, &frontier.totals, &search->cost_range);
        round->threshold = LESSER(frontier.totals.nearest + window, DBL_MAX);
        round->bound = bound_after_goals(search, search_lane, frontier.totals.nearest);
        round->shared = round->worker_count > 1 && frontier.visits >= VISITS_WORTH_SHARING;
        if (!parallel_for_lanes(monitor, round->shared ? round->worker_count : 1, frontier.slices,
                                visit_slice, round))
            return;
    }
}

static void settle_lane(const void *context, size_t search_lane)
{
    const LaneSearches *searches = context;
    const Search *search = searches->search;
    Workspace *workspace = searches->workspace;
    Round round = {.workspace = workspace,
                   .search = search,
                   .base = search_lane * search->graph.vertex_count,
                   .workers = ALLOCATE_ZEROED(workspace, Worker, searches->threads_each),
                   .worker_count = searches->threads_each};
    if (!round.workers)
        return;
    const double *distances = search->distances + round.base;
    for (uint32_t vertex = 0; vertex < search->graph.vertex_count; vertex++)
        if (distances[vertex] != INFINITE_COST)
            postpone(&round, round.workers, (Visit){distances[vertex], vertex});
    run_rounds(searches, search_lane, &round);

    for (Worker *worker = round.workers; worker < round.workers + round.worker_count; worker++)
        RELEASE(workspace, worker->waiting.visits, worker->next.visits);
    RELEASE(workspace, round.workers);
}

/* Lanes are independent, so with enough of them each gets one thread and needs no atomics. */
bool cpu_settle(Workspace *workspace, const Search *search, SearchCounts *counts)
{
    SearchCounts own = {0};
    LaneSearches searches = {workspace, search, GREATER(threads_limit() / search->lane_count, 1),
                             &own};
    bool done =
        parallel_for(workspace_monitor(workspace), search->lane_count, settle_lane, &searches);
    counts->rounds += own.rounds;
    counts->relaxed_arcs += own.relaxed_arcs;
    return done;
}

PATH_PASSES(DEFINE_CPU_PASS)
