/*
 * Betweenness, by Brandes's method. A vertex's dependency for a source is how much of the shortest
 * paths from that source pass through it, and its betweenness is the sum of those. For each source:
 *
 * 1. Find the distances, by the near-far method. The vertices within a window are relaxed in rounds
 *    until none changes, and the window then moves on.
 * 2. If arcs can be free, which is to add nothing to a distance, do the same again to find the
 *    fewest free arcs on a cheapest path. Without that rule, a cycle of them has endless paths.
 * 3. Count each vertex's predecessors on shortest paths.
 * 4. Count the paths, a level at a time. A vertex joins the next level when its last predecessor is
 *    done, and its count is the sum of theirs.
 * 5. Go back through the levels. Each vertex takes its share of each successor's dependency.
 *
 * By hops, step 4 is a breadth-first search, and the steps before it are not needed. Each vertex
 * gathers its own sums, in the integers of numbers.h, so the result has the same bits on both
 * devices and however threads race. Only what a search has reached is cleared, so a source in a
 * small component costs little.
 *
 * A search on roads is a thousand rounds deep and a few hundred vertices wide, which suits a team.
 * Many sources therefore run side by side, each in a lane with its own team, and no lane waits for
 * another between rounds. A search on a social graph has a few huge rounds. A lane stops at such a
 * wide round, and the next pass shares it among many teams. Lanes also stop after a turn's worth of
 * work, so that the job can report its progress and let others use the device.
 */
#include "graph/betweenness/brandes.h"

#include <float.h>
#include <inttypes.h>

#include "engine/cpu.h"
#include "graph/betweenness/lane_steps.h"
#include "graph/betweenness/parameters.h"

/* Four teams for each multiprocessor of a large GPU, whose cache holds about so many frontiers. */
#define GPU_LANES 512

/* Lanes take at most this, and half of what is free. It is enough for GPU_LANES on a large city. */
#define MOST_LANE_BYTES ((uint64_t)8 << 30)

/* A wide round's teams can fill a GPU by themselves, unless that makes very many for all lanes. */
#define GPU_TEAMS_PER_LANE 2048
#define GPU_TEAMS_IN_ALL 32768
#define CPU_TEAMS_PER_THREAD 4

/*
 * One team takes about as long over this many links as sharing a round takes. With many lanes the
 * device is busy anyway, so each of them raises the bar.
 */
#define LEAST_WIDE_ROUND 32768
#define WIDE_ROUND_PER_LANE 4096

/*
 * The window, in typical costs divided by the mean degree. A wider one makes fewer rounds, which a
 * GPU needs, but relaxes more vertices twice.
 */
#define GPU_WINDOW 24
#define CPU_WINDOW 4

/*
 * Lanes wait for each other at the end of a turn, so turns double in length. They start short again
 * after a wide round, since a lane that stops at one waits out the others' turns. The longest is
 * about a tenth of a second on a GPU, and a second on the CPU, which can be cancelled within it.
 */
#define SHORTEST_TURN ((uint64_t)1 << 14)
#define LONGEST_GPU_TURN ((uint64_t)1 << 23)
#define LONGEST_CPU_TURN ((uint64_t)1 << 27)

/*
 * Rough speeds, in the unit of work_of. They only decide what is too long to start unasked. Exact
 * betweenness by cost on New York's roads is about 1.8e12 of work, and would take 42 s on an H200.
 */
#define GPU_WORK_PER_SECOND 4.3e10
#define THREAD_WORK_PER_SECOND 1e8
#define MOST_EXACT_HOURS 2

/* Once each lane has finished about this many sources, a run is no longer judged. */
#define SOURCES_ON_TRIAL 8

LANE_PASSES(DEFINE_CPU_PASS)

/* Vertices are numbered by their ids, so the order depends on nothing but those and the seed. */
static uint32_t *shuffle_vertices(Workspace *device, uint32_t vertices, uint64_t seed)
{
    SourceDraw draw = {seed, ALLOCATE(device, uint64_t, vertices),
                       ALLOCATE(device, uint32_t, vertices)};
    if (!draw.keys || !draw.vertices || !RUN_PASS(device, draw_source_key, &draw, vertices) ||
        !workspace_sort_pairs(device, draw.keys, draw.vertices, vertices, 64))
        return NULL;
    RELEASE(device, draw.keys);
    return draw.vertices;
}

/* A cost is also free where it is lost in the rounding of a far larger distance. */
static bool may_have_free_arcs(const Graph *graph)
{
    const CostRange *costs = &graph->cost_range;
    return graph->costs &&
           (costs->has_zero ||
            costs->least_positive <= costs->largest_magnitude * graph->vertex_count * DBL_EPSILON);
}

/* Returns how many there are, or 0 on failure. */
static uint32_t allocate_lanes(Workspace *device, Brandes *brandes)
{
    const Graph *graph = &brandes->links.out;
    size_t vertices = graph->vertex_count;
    bool has_free_arcs = may_have_free_arcs(graph);
    brandes->list_count = graph->costs ? LISTS_BY_COST : LISTS_BY_HOPS;
    uint64_t lane_bytes = vertices * (sizeof(Visit) + has_free_arcs * sizeof(double) +
                                      (brandes->list_count + !graph->costs) * sizeof(uint32_t));
    uint64_t room = LESSER(device_room(workspace_device(device)) / 2, MOST_LANE_BYTES);
    uint32_t wanted = workspace_is_gpu(device) ? GPU_LANES : threads_limit();
    uint32_t lanes = GREATER(LESSER(LESSER(wanted, brandes->source_count), room / lane_bytes), 1);

    size_t states = lanes * vertices;
    brandes->lanes = ALLOCATE(device, Lane, lanes);
    brandes->visits = ALLOCATE(device, Visit, states);
    brandes->lists = ALLOCATE(device, uint32_t, (vertices + 1) * lanes * brandes->list_count);
    brandes->depths = graph->costs ? NULL : ALLOCATE(device, uint32_t, states);
    brandes->free_arcs = has_free_arcs ? ALLOCATE(device, double, states) : NULL;
    return monitor_running(brandes->monitor) && RUN_PASS(device, open_lane, brandes, lanes) ? lanes
                                                                                            : 0;
}

static void fit_to_device(const Workspace *device, uint32_t lanes, Brandes *brandes)
{
    const Graph *graph = &brandes->links.out;
    bool is_gpu = workspace_is_gpu(device);
    double mean_degree = GREATER((double)graph->arc_count / graph->vertex_count, 1);
    brandes->least_window =
        graph->cost_range.typical / mean_degree * (is_gpu ? GPU_WINDOW : CPU_WINDOW);
    brandes->work_per_vertex = 1 + (uint64_t)ceil(mean_degree);
    brandes->work_per_turn = SHORTEST_TURN;
    brandes->teams_per_lane = is_gpu ? LESSER(GPU_TEAMS_PER_LANE, GPU_TEAMS_IN_ALL / lanes)
                                     : CPU_TEAMS_PER_THREAD * threads_limit();
    /* Threads that share a round need atomic operations, which pays only if most would be idle. */
    brandes->wide_from = is_gpu || 2 * lanes < threads_limit()
                             ? GREATER(LEAST_WIDE_ROUND, (uint64_t)lanes * WIDE_ROUND_PER_LANE)
                             : UINT64_MAX;
}

/*
 * The sources come in a random order, so the first tell what all will take. They are judged by
 * their work and not by the clock, so that a busy machine refuses no more than an idle one.
 */
static bool check_duration(const Workspace *device, const Brandes *brandes, uint32_t lanes,
                           const BrandesStatus *status)
{
    if (status->taken == 0 || status->finished > SOURCES_ON_TRIAL * lanes)
        return true;
    double speed =
        workspace_is_gpu(device) ? GPU_WORK_PER_SECOND : THREAD_WORK_PER_SECOND * threads_limit();
    /* A lane clears all its vertices once, which says nothing of what a source takes. */
    double work = (double)status->work - (double)lanes * brandes->links.out.vertex_count;
    double hours = work / status->taken * brandes->source_count / speed / 3600;
    if (hours <= MOST_EXACT_HOURS)
        return true;
    Error error = error_make(SQLSTATE_LIMIT_EXCEEDED,
                             "exact betweenness of %" PRIu32
                             " vertices would take hours; estimate it with samples",
                             brandes->source_count);
    error_detail(&error, "It takes one search from each vertex.");
    error_hint(&error,
               "Pass samples => 1000, for example. To wait for the exact result, pass samples => "
               "%" PRIu32 ".",
               brandes->source_count);
    return monitor_fail(brandes->monitor, &error);
}

static bool run_lanes(Workspace *device, Brandes *brandes, uint32_t lanes, bool may_take_hours)
{
    const Graph *graph = &brandes->links.out;
    bool has_wide_rounds = GREATER(graph->arc_count, graph->vertex_count) >= brandes->wide_from;
    size_t teams = (size_t)lanes * brandes->teams_per_lane;
    uint64_t longest_turn = workspace_is_gpu(device) ? LONGEST_GPU_TURN : LONGEST_CPU_TURN;
    for (BrandesStatus status = {0}; status.finished < brandes->source_count;) {
        uint32_t wide_rounds = status.wide_rounds;
        if (!monitor_running(brandes->monitor) ||
            !RUN_PASS(device, run_narrow_rounds, brandes, lanes) ||
            (has_wide_rounds && !(RUN_PASS(device, share_wide_round, brandes, teams) &&
                                  RUN_PASS(device, end_wide_round, brandes, lanes))) ||
            !workspace_copy(device, &status, brandes->status, sizeof status) ||
            (!may_take_hours && !check_duration(device, brandes, lanes, &status)))
            return false;
        if (status.has_overflowed)
            return monitor_refuse(brandes->monitor, SQLSTATE_OUT_OF_RANGE,
                                  "Scale the costs down, or use NULL for an edge that cannot be "
                                  "traveled.",
                                  "a distance overflows float8, with costs of up to %s",
                                  spell_real(graph->cost_range.largest_magnitude).text);
        monitor_advance(brandes->monitor, status.finished, brandes->source_count);
        brandes->work_per_turn = status.wide_rounds == wide_rounds
                                     ? LESSER(2 * brandes->work_per_turn, longest_turn)
                                     : SHORTEST_TURN;
    }
    return true;
}

Score *sum_dependencies(Assignment *assignment, const Links *links, uint32_t sources)
{
    const BetweennessParameters *asked = assignment->parameters;
    Workspace *device = assignment->device;
    uint32_t vertices = links->out.vertex_count;
    Brandes brandes = {
        .links = *links,
        .sources = shuffle_vertices(device, vertices, asked->seed),
        .source_count = sources,
        .of_edges = asked->of_edges,
        .fraction_bits = fraction_bits_for(vertices),
        .scores = ALLOCATE_ZEROED(device, Score, asked->of_edges ? links->out.arc_count : vertices),
        .status = ALLOCATE_ZEROED(device, BrandesStatus, 1),
        .monitor = workspace_monitor(device),
    };
    uint32_t lanes = monitor_running(brandes.monitor) ? allocate_lanes(device, &brandes) : 0;
    if (lanes == 0)
        return NULL;
    assignment_set_detail(assignment, "lanes", lanes);
    fit_to_device(device, lanes, &brandes);
    if (!run_lanes(device, &brandes, lanes, asked->samples > 0))
        return NULL;
    RELEASE(device, brandes.sources, brandes.status, brandes.lanes, brandes.visits, brandes.lists,
            brandes.depths, brandes.free_arcs);
    return brandes.scores;
}
