/*
 * Shortest distances on CPU threads.
 *
 * Vertices wait in lists with the distance they had when they were added. Each round, threads take
 * slices of the lists, expand the vertices within a window of the nearest one, and carry the rest
 * over. A vertex that falls within the window meanwhile is expanded at once by the same thread,
 * so a round covers many hops.
 *
 * A narrow window is Dijkstra's algorithm, with no work to share; a wide one is Bellman-Ford, which
 * does the same work over and over. So the window narrows when vertices inside it keep improving,
 * and widens when they do not, or when carrying costs more than expanding.
 */
#include <float.h>
#include <string.h>

#include "engine/cpu.h"
#include "graph/ops.h"

#define SLICE_VISITS 128
#define LOCAL_VISITS 4096 /* a thread's own queue; what overflows is shared in the next round */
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

typedef struct Tally {
    double nearest; /* of the visits left for the next round */
    uint64_t relaxed_arcs;
    uint64_t expanded;
    uint64_t improved_again; /* vertices that were already inside the window */
    uint64_t held_back;
} Tally;

typedef struct Lane {
    _Alignas(64) VisitList waiting;
    size_t first_slice;
    _Alignas(64) VisitList next;
    Tally tally;
} Lane;

typedef struct Round {
    Workspace *workspace;
    const Search *search;
    Lane *lanes;
    unsigned lane_count;
    double threshold;
    bool shared; /* whether other threads may be lowering distances */
} Round;

static bool grow(Workspace *workspace, VisitList *list)
{
    size_t capacity = GREATER(2 * list->capacity, LOCAL_VISITS);
    Visit *visits = ALLOCATE(workspace, Visit, capacity);
    if (!visits)
        return false;
    if (list->visits) {
        memcpy(visits, list->visits, list->count * sizeof *visits);
        workspace_release(workspace, list->visits);
    }
    list->visits = visits;
    list->capacity = capacity;
    return true;
}

/* If the list cannot grow, the job has stopped and the visit no longer matters. */
static inline void postpone(const Round *round, Lane *lane, Visit visit)
{
    VisitList *list = &lane->next;
    if (list->count == list->capacity && !grow(round->workspace, list))
        return;
    list->visits[list->count++] = visit;
    lane->tally.nearest = LESSER(lane->tally.nearest, visit.distance);
    lane->tally.held_back += visit.distance > round->threshold;
}

static inline double peek(const double *distance)
{
    double value;
    __atomic_load(distance, &value, __ATOMIC_RELAXED);
    return value;
}

static inline void prefetch_arcs(const Search *search, uint32_t vertex)
{
    uint32_t arc = search->graph.first_arc[vertex];
    __builtin_prefetch(&search->graph.heads[arc]);
    if (search->costs)
        __builtin_prefetch(&search->costs[arc]);
}

static inline void expand_all(const Round *round, Lane *lane, Visit *queue, size_t count)
{
    const Search search = *round->search;
    const double threshold = round->threshold;
    for (size_t next = 0; next < count; next++) {
        if (next + PREFETCH_AHEAD < count)
            prefetch_arcs(&search, queue[next + PREFETCH_AHEAD].vertex);
        Visit from = queue[next];
        if (peek(&search.distances[from.vertex]) < from.distance)
            continue;
        uint32_t begin = search.graph.first_arc[from.vertex];
        uint32_t end = search.graph.first_arc[from.vertex + 1];
        lane->tally.expanded++;
        lane->tally.relaxed_arcs += end - begin;

        for (uint32_t arc = begin; arc < end; arc++) {
            Visit to = {from.distance + cost_of(&search, arc), search.graph.heads[arc]};
            double *cell = &search.distances[to.vertex];
            double old = peek(cell);
            if (to.distance >= old || to.distance > search.max_distance)
                continue;
            if (!round->shared)
                *cell = to.distance;
            else if (to.distance >= (old = atomic_lower(cell, to.distance)))
                continue;
            lane->tally.improved_again += old <= threshold;
            if (to.distance <= threshold && count < LOCAL_VISITS)
                queue[count++] = to;
            else
                postpone(round, lane, to);
        }
    }
}

static void visit_slice(const void *context, size_t slice, unsigned lane_number)
{
    const Round *round = context;
    const Lane *owner = &round->lanes[round->lane_count - 1];
    while (owner->first_slice > slice)
        owner--;
    Range range = task_range(slice - owner->first_slice, SLICE_VISITS, owner->waiting.count);

    Lane *lane = &round->lanes[lane_number];
    Visit queue[LOCAL_VISITS];
    size_t count = 0;
    for (size_t i = range.begin; i < range.end; i++) {
        Visit visit = owner->waiting.visits[i];
        if (visit.distance > round->threshold) {
            postpone(round, lane, visit);
        } else {
            queue[count++] = visit;
            __builtin_prefetch(&round->search->distances[visit.vertex]);
            __builtin_prefetch(&round->search->graph.first_arc[visit.vertex]);
        }
    }
    expand_all(round, lane, queue, count);
}

typedef struct Backlog {
    Tally tally;
    size_t visits;
    size_t slices;
} Backlog;

/* Makes what each lane postponed its waiting list, and sums the last round's tallies. */
static Backlog turn_over(const Round *round)
{
    Backlog backlog = {.tally.nearest = INFINITE_COST};
    for (Lane *lane = round->lanes; lane < round->lanes + round->lane_count; lane++) {
        backlog.tally.nearest = LESSER(backlog.tally.nearest, lane->tally.nearest);
        backlog.tally.relaxed_arcs += lane->tally.relaxed_arcs;
        backlog.tally.expanded += lane->tally.expanded;
        backlog.tally.improved_again += lane->tally.improved_again;
        backlog.tally.held_back += lane->tally.held_back;
        VisitList spent = {lane->waiting.visits, 0, lane->waiting.capacity};
        *lane = (Lane){lane->next, backlog.slices, spent, {.nearest = INFINITE_COST}};
        backlog.visits += lane->waiting.count;
        backlog.slices += divide_up(lane->waiting.count, SLICE_VISITS);
    }
    return backlog;
}

static double next_window(double window, const Tally *last, const CostRange *costs)
{
    bool mostly_carrying = last->held_back > last->relaxed_arcs;
    if (last->improved_again * 4 > last->expanded && !mostly_carrying)
        window /= 2;
    else if (last->held_back && (last->improved_again * 10 < last->expanded || mostly_carrying))
        window *= 1.5;
    return LESSER(GREATER(window, costs->least_positive / 2), DBL_MAX);
}

bool cpu_settle(Workspace *workspace, const Search *search, SearchCounts *counts)
{
    Monitor *monitor = workspace_monitor(workspace);
    const Graph *graph = &search->graph;
    Round round = {.workspace = workspace, .search = search, .lane_count = threads_limit()};
    round.lanes = ALLOCATE_ZEROED(workspace, Lane, round.lane_count);
    if (!round.lanes)
        return false;
    for (uint32_t vertex = 0; vertex < graph->vertex_count; vertex++)
        if (search->distances[vertex] != INFINITE_COST)
            postpone(&round, round.lanes, (Visit){search->distances[vertex], vertex});

    double window = search->cost_range.typical * graph->vertex_count / (graph->arc_count + 1.0);
    for (;;) {
        Backlog backlog = turn_over(&round);
        counts->relaxed_arcs += backlog.tally.relaxed_arcs;
        if (backlog.visits == 0)
            break;
        counts->rounds++;
        monitor_advance(monitor, (double)counts->relaxed_arcs, graph->arc_count);
        window = next_window(window, &backlog.tally, &search->cost_range);
        round.threshold = LESSER(backlog.tally.nearest + window, DBL_MAX);
        round.shared = round.lane_count > 1 && backlog.visits >= VISITS_WORTH_SHARING;
        if (!parallel_for_lanes(monitor, round.shared ? round.lane_count : 1, backlog.slices,
                                visit_slice, &round))
            return false;
    }

    for (Lane *lane = round.lanes; lane < round.lanes + round.lane_count; lane++) {
        workspace_release(workspace, lane->waiting.visits);
        workspace_release(workspace, lane->next.visits);
    }
    workspace_release(workspace, round.lanes);
    return monitor_running(monitor);
}
