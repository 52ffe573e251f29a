/*
 * Shortest distances in one persistent kernel.
 *
 * Improved vertices wait in a list. Each round selects those within a window of the nearest one,
 * and deals their arcs out evenly to all warps, which suits the few huge rounds of a skewed graph.
 *
 * A road network is instead thousands of hops deep and narrow, so its cost is latency. When a
 * vertex of small degree falls within the window, its arcs go into the block's own queue in
 * shared memory, and the block takes many such hops before the next grid barrier. A hop is then
 * two trips to memory: the arc, and the atomic minimum.
 *
 * The window follows the work. It widens while rounds are too small to pay for their barriers,
 * and narrows when they are larger, since a wide window relaxes the same arcs again and again.
 */
#include <cfloat>
#include <cooperative_groups.h>
#include <cub/block/block_scan.cuh>

#include "graph/balance.cuh"
#include "graph/paths/ops.h"

namespace
{

constexpr unsigned THREADS = 1024;
constexpr unsigned WARPS = THREADS / WARP;
constexpr unsigned SELECT_ITEMS = 4;
constexpr unsigned OUTBOX_CAPACITY = 96;

constexpr unsigned HOP_CAPACITY = 1024;
constexpr unsigned HOPS_PER_ROUND = 48;
constexpr unsigned MAX_HOP_DEGREE = 16;

/* In arcs for each block. A wide round is bound by throughput, so it takes no hops. */
constexpr unsigned ROUND_TARGET = 8000;
constexpr unsigned WIDE_ROUND = 2048;

/* A launch ends after this much, so that a cancel or another job's kernel gets its turn. */
constexpr unsigned ROUNDS_PER_LAUNCH = 512;
constexpr uint64_t ARCS_PER_LAUNCH = uint64_t{1} << 28;

using Counter = unsigned long long;

/* What all blocks add up during one round, starting from zeroes. */
struct RoundTotals {
    Counter selected; /* vertices in the high half, their arcs in the low half */
    Counter hop_arcs;
    Counter inverse_nearest; /* the inverted bits of the least distance left waiting */
    uint32_t waiting;
    uint32_t held_back;
};

struct Control {
    /* One being written, one being read and one being cleared need no barrier between them. */
    RoundTotals totals[3];
    uint64_t round;
    uint64_t relaxed_arcs;
    double window;
    bool finished;
};

struct Selection {
    double distance;
    uint32_t tail;
    uint32_t arc_shift; /* from an arc's number in this round to its place in the graph */
};

struct Frontier {
    Control *control;
    uint32_t *waiting[2];
    uint32_t *is_waiting; /* a bit for each vertex, which keeps the lists free of repeats */
    uint32_t *selected_starts;
    Selection *selections;
};

struct alignas(16) Hop {
    double distance; /* of the tail */
    uint32_t tail;
    uint32_t arc;
};

using Scan = cub::BlockScan<uint64_t, THREADS, cub::BLOCK_SCAN_WARP_SCANS>;

struct Shared {
    Hop hops[2][HOP_CAPACITY];
    uint32_t hop_counts[3];
    uint32_t outboxes[WARPS][OUTBOX_CAPACITY];
    Scan::TempStorage scan;
    Counter selected_base;
    uint32_t waiting_base;
    Counter inverse_nearest;
    uint32_t held_back;
};

__device__ inline Counter invert(double distance)
{
    return ~static_cast<Counter>(__double_as_longlong(distance));
}

__device__ inline uint32_t bit_of(uint32_t vertex)
{
    return 1U << vertex % WARP;
}

__device__ inline unsigned lanes_before(unsigned lanes)
{
    return __popc(lanes & ((1U << lane_id()) - 1));
}

__device__ inline bool is_wide(Counter selected)
{
    return static_cast<uint32_t>(selected) > WIDE_ROUND * gridDim.x;
}

/* One thread's part in one round. */
template <bool RESTRICTED> class Round
{
  public:
    __device__ Round(const Search &search, const Frontier &frontier, Shared &shared, uint64_t round,
                     double threshold)
        : search(search), frontier(frontier), shared(shared),
          totals(frontier.control->totals[round % 3]),
          waiting(round % 2 ? frontier.waiting[1] : frontier.waiting[0]),
          postponed(round % 2 ? frontier.waiting[0] : frontier.waiting[1]), threshold(threshold)
    {
    }

    /* Splits the waiting vertices into those to expand now and those to carry over. */
    __device__ void select(uint32_t count)
    {
        if (threadIdx.x == 0) {
            shared.hop_counts[0] = shared.hop_counts[1] = 0;
            shared.inverse_nearest = 0;
            shared.held_back = 0;
        }
        uint32_t share = (count + gridDim.x - 1) / gridDim.x;
        uint32_t end = min((blockIdx.x + 1) * share, count);
        for (uint32_t begin = blockIdx.x * share; begin < end; begin += THREADS * SELECT_ITEMS)
            select_tile(begin, end);
    }

    __device__ void expand_selected()
    {
        Counter selected = __ldcg(&totals.selected);
        auto arcs = static_cast<uint32_t>(selected);
        bool wide = is_wide(selected);
        /* Neighbouring runs go to different blocks, so a small round still spreads over all. */
        ArcRun run =
            run_of_warp(threadIdx.x / WARP * gridDim.x + blockIdx.x, gridDim.x * WARPS, arcs);
        walk_run(
            run, frontier.selected_starts, selected >> 32,
            [&](uint32_t owner) {
                Selection selection = frontier.selections[owner];
                return Held{selection, base_of(&search, selection.tail)};
            },
            [](const Held &) { return ALL_LANES; },
            [&](bool active, uint32_t number, uint32_t, unsigned owner_lane, const Held &held) {
                auto of_owner = [&](auto value) {
                    return __shfl_sync(ALL_LANES, value, owner_lane);
                };
                double from = of_owner(held.selection.distance);
                uint32_t arc = number + of_owner(held.selection.arc_shift);
                uint32_t base = search.lane_count > 1 ? of_owner(held.base) : 0;
                uint32_t tail = RESTRICTED ? of_owner(held.selection.tail) : 0;
                uint32_t vertex = active ? __ldg(&search.graph.heads[arc]) : 0;
                double distance = active ? from + cost(tail, base + vertex, arc) : INFINITE_COST;
                /* A read spares most atomics, but would add to a narrow round's latency. */
                if (active && wide)
                    active = distance < search.distances[base + vertex];
                relax(active, base, vertex, distance, 0, !wide);
            });
    }

    __device__ void take_hops()
    {
        for (unsigned hop = 0;; hop++) {
            __syncthreads();
            uint32_t count = min(shared.hop_counts[hop % 3], HOP_CAPACITY);
            if (count == 0)
                return;
            hop_arcs += count;
            if (threadIdx.x == 0)
                shared.hop_counts[(hop + 2) % 3] = 0;
            for (uint32_t first = threadIdx.x - lane_id(); first < count; first += THREADS) {
                uint32_t slot = first + lane_id();
                Hop from = slot < count ? shared.hops[hop % 2][slot] : Hop{0, 0, NO_ARC};
                bool active = from.arc != NO_ARC;
                uint32_t base = base_of(&search, from.tail);
                uint32_t vertex = 0;
                double distance = INFINITE_COST;
                if (active) {
                    vertex = __ldg(&search.graph.heads[from.arc]);
                    distance = from.distance + cost(from.tail, base + vertex, from.arc);
                    /* Whoever has improved the tail since will expand it. */
                    active = __ldcg(&search.distances[from.tail]) == from.distance;
                }
                relax(active, base, vertex, distance, hop + 1, hop + 1 < HOPS_PER_ROUND);
            }
        }
    }

    __device__ void report()
    {
        empty_outbox();
        nearest = across_warp(nearest, [](double a, double b) { return fmin(a, b); });
        bool any_held_back = __any_sync(ALL_LANES, held_back);
        if (lane_id() == 0 && nearest != INFINITE_COST) {
            atomicMax(&shared.inverse_nearest, invert(nearest));
            atomicOr(&shared.held_back, any_held_back);
        }
        __syncthreads();
        if (threadIdx.x != 0)
            return;
        if (hop_arcs)
            atomicAdd(&totals.hop_arcs, hop_arcs);
        if (shared.inverse_nearest)
            atomicMax(&totals.inverse_nearest, shared.inverse_nearest);
        if (shared.held_back)
            totals.held_back = 1;
    }

  private:
    struct Held {
        Selection selection;
        uint32_t base;
    };

    const Search &search;
    const Frontier &frontier;
    Shared &shared;
    RoundTotals &totals;
    const uint32_t *waiting;
    uint32_t *postponed;
    const double threshold;
    double nearest = INFINITE_COST;
    uint32_t outbox_count = 0;
    uint32_t hop_arcs = 0;
    bool held_back = false;

    __device__ double cost(uint32_t tail, uint32_t head, uint32_t arc) const
    {
        if (RESTRICTED)
            return cost_of(&search, tail, head, arc);
        return search.costs ? __ldg(&search.costs[arc]) : 1;
    }

    __device__ void note_postponed(double distance)
    {
        nearest = fmin(nearest, distance);
        held_back |= distance > threshold;
    }

    __device__ void select_tile(uint32_t begin, uint32_t end)
    {
        /* One scan counts three things: arcs, selected vertices and carried vertices. */
        constexpr uint64_t SELECTED = uint64_t{1} << 32;
        constexpr uint64_t CARRIED = uint64_t{1} << 48;
        uint32_t vertices[SELECT_ITEMS];
        double distances[SELECT_ITEMS];
        uint32_t first_arcs[SELECT_ITEMS];
        uint64_t claims[SELECT_ITEMS];
        auto present = [&](unsigned i) { return begin + i * THREADS + threadIdx.x < end; };
        for (unsigned i = 0; i < SELECT_ITEMS; i++)
            vertices[i] = present(i) ? waiting[begin + i * THREADS + threadIdx.x] : 0;
        for (unsigned i = 0; i < SELECT_ITEMS; i++)
            distances[i] = present(i) ? __ldcg(&search.distances[vertices[i]]) : 0;
        uint64_t claim = 0;
        for (unsigned i = 0; i < SELECT_ITEMS; i++) {
            claims[i] = first_arcs[i] = 0;
            if (!present(i))
                continue;
            uint32_t lane = lane_of(&search, vertices[i]);
            bool wanted = !search.stops_early || distances[i] <= __ldcg(&search.lanes[lane].bound);
            if (wanted && distances[i] > threshold) {
                claims[i] = CARRIED;
                note_postponed(distances[i]);
            } else {
                const uint32_t *arcs =
                    &search.graph.first_arc[vertices[i] - lane * search.graph.vertex_count];
                first_arcs[i] = __ldg(&arcs[0]);
                uint32_t degree = __ldg(&arcs[1]) - first_arcs[i];
                claims[i] = wanted && degree ? SELECTED + degree : 0;
                atomicAnd(&frontier.is_waiting[vertices[i] / WARP], ~bit_of(vertices[i]));
            }
            claim += claims[i];
        }

        uint64_t before;
        uint64_t total;
        Scan(shared.scan).ExclusiveSum(claim, before, total);
        if (threadIdx.x == 0)
            shared.selected_base = atomicAdd(&totals.selected, total % CARRIED);
        if (threadIdx.x == WARP)
            shared.waiting_base = atomicAdd(&totals.waiting, total / CARRIED);
        __syncthreads();

        uint64_t selected = shared.selected_base + before % CARRIED;
        uint32_t carried = shared.waiting_base + before / CARRIED;
        for (unsigned i = 0; i < SELECT_ITEMS; i++) {
            if (claims[i] == CARRIED) {
                postponed[carried++] = vertices[i];
            } else if (claims[i]) {
                auto start = static_cast<uint32_t>(selected);
                frontier.selected_starts[selected >> 32] = start;
                frontier.selections[selected >> 32] = {distances[i], vertices[i],
                                                       first_arcs[i] - start};
                selected += claims[i];
            }
        }
    }

    /* Called by whole warps. `hop` is the queue that the head's arcs may go into. */
    __device__ void relax(bool active, uint32_t base, uint32_t vertex, double distance,
                          unsigned hop, bool may_hop)
    {
        uint32_t head = base + vertex;
        bool postpone = false;
        if (active && distance <= search.max_distance) {
            may_hop &= distance <= threshold;
            /* Read before it is known to be needed, so that it overlaps the atomic. */
            uint32_t begin = may_hop ? __ldg(&search.graph.first_arc[vertex]) : 0;
            uint32_t end = may_hop ? __ldg(&search.graph.first_arc[vertex + 1]) : 0;
            if (distance < atomic_lower(&search.distances[head], distance))
                postpone = !(may_hop && queue_hops({distance, head, begin}, end - begin, hop));
        }
        if (postpone)
            note_postponed(distance);

        unsigned lanes = __ballot_sync(ALL_LANES, postpone);
        if (postpone)
            shared.outboxes[threadIdx.x / WARP][outbox_count + lanes_before(lanes)] = head;
        outbox_count += __popc(lanes);
        if (outbox_count > OUTBOX_CAPACITY - WARP)
            empty_outbox();
    }

    __device__ bool queue_hops(Hop first, uint32_t degree, unsigned hop)
    {
        if (degree > MAX_HOP_DEGREE)
            return false;
        uint32_t slot = atomicAdd(&shared.hop_counts[hop % 3], degree);
        bool fits = slot + degree <= HOP_CAPACITY;
        for (uint32_t i = 0; i < degree && slot + i < HOP_CAPACITY; i++)
            shared.hops[hop % 2][slot + i] = {first.distance, first.tail,
                                              fits ? first.arc + i : NO_ARC};
        return fits;
    }

    /* Each warp gathers its postponed vertices, to touch the global counter less often. */
    __device__ void empty_outbox()
    {
        if (outbox_count == 0)
            return;
        __syncwarp();
        constexpr unsigned ITEMS = OUTBOX_CAPACITY / WARP;
        uint32_t vertices[ITEMS];
        bool is_new[ITEMS];
        for (unsigned i = 0; i < ITEMS; i++) {
            bool present = i * WARP + lane_id() < outbox_count;
            uint32_t vertex =
                present ? shared.outboxes[threadIdx.x / WARP][i * WARP + lane_id()] : 0;
            vertices[i] = vertex;
            is_new[i] = present && !(atomicOr(&frontier.is_waiting[vertex / WARP], bit_of(vertex)) &
                                     bit_of(vertex));
        }
        uint32_t places[ITEMS];
        uint32_t count = 0;
        for (unsigned i = 0; i < ITEMS; i++) {
            unsigned lanes = __ballot_sync(ALL_LANES, is_new[i]);
            places[i] = count + lanes_before(lanes);
            count += __popc(lanes);
        }
        uint32_t base = lane_id() == 0 && count ? atomicAdd(&totals.waiting, count) : 0;
        base = __shfl_sync(ALL_LANES, base, 0);
        for (unsigned i = 0; i < ITEMS; i++)
            if (is_new[i])
                postponed[base + places[i]] = vertices[i];
        outbox_count = 0;
        __syncwarp();
    }
};

__device__ double next_window(double window, uint64_t arcs, const RoundTotals &last,
                              const CostRange &costs)
{
    /* Without hops, only a window so wide that most work is repeated would reach the target. */
    unsigned block_target = is_wide(last.selected) ? WIDE_ROUND : ROUND_TARGET;
    /* Carrying the waiting vertices must not cost more than the work. */
    double target = fmax(static_cast<double>(block_target) * gridDim.x, 2.0 * last.waiting);
    double factor = target / static_cast<double>(arcs + 1);
    /* Near the target a gentler step keeps it from swinging. */
    if (factor > 0.5)
        factor = sqrt(factor);
    window *= fmin(fmax(factor, 1.0 / 64), last.held_back ? 2.0 : 1.0);
    return fmin(fmax(window, costs.least_positive / 2), DBL_MAX);
}

/*
 * Nothing that waits can improve a goal as near as the nearest. A warp moves past the settled goals
 * of its lanes, and bounds a lane that has none left. Others may still read the higher bound.
 */
__device__ void bound_finished_lanes(const Search &search, double nearest)
{
    /* From the last warp down: the first ones have the round's vertices to select. */
    uint32_t warp = (WARPS - 1 - threadIdx.x / WARP) * gridDim.x + blockIdx.x;
    for (uint32_t number = warp; number < search.lane_count; number += gridDim.x * WARPS) {
        SearchLane lane = search.lanes[number];
        const double *distances = search.distances + number * search.graph.vertex_count;
        uint32_t settled = lane.goals_settled;
        for (uint32_t advance = WARP; advance == WARP && settled < lane.goal_count;
             settled += advance) {
            uint32_t goal = settled + lane_id();
            double distance = goal < lane.goal_count
                                  ? __ldcg(&distances[search.goals[lane.first_goal + goal]])
                                  : INFINITE_COST;
            advance = __clz(__brev(__ballot_sync(ALL_LANES, distance > nearest)));
            if (lane_id() < advance)
                lane.farthest_goal = fmax(lane.farthest_goal, distance);
        }
        if (settled == lane.goals_settled)
            continue;
        lane.farthest_goal =
            across_warp(lane.farthest_goal, [](double a, double b) { return fmax(a, b); });
        lane.goals_settled = settled;
        if (settled == lane.goal_count)
            lane.bound = fmin(lane.bound, lane.farthest_goal);
        if (lane_id() == 0)
            search.lanes[number] = lane;
    }
}

template <bool RESTRICTED>
__global__ void __launch_bounds__(THREADS, 1)
    search_kernel(const __grid_constant__ Search search, const __grid_constant__ Frontier frontier)
{
    __shared__ Shared shared;
    cooperative_groups::grid_group grid = cooperative_groups::this_grid();
    Control &control = *frontier.control;
    uint64_t round = control.round;
    double window = control.window;
    uint64_t relaxed_arcs = 0;
    RoundTotals last = control.totals[(round + 2) % 3];

    /* Every thread decides alike from the same totals, so all reach the same barriers. */
    for (unsigned turn = 0;
         last.waiting && turn < ROUNDS_PER_LAUNCH && relaxed_arcs < ARCS_PER_LAUNCH;
         turn++, round++) {
        double nearest = __longlong_as_double(static_cast<long long>(~last.inverse_nearest));
        if (search.stops_early)
            bound_finished_lanes(search, nearest);
        Round<RESTRICTED> work(search, frontier, shared, round, nearest + window);
        work.select(last.waiting);
        grid.sync();
        if (grid.thread_rank() == 0)
            control.totals[(round + 1) % 3] = {};
        work.expand_selected();
        work.take_hops();
        work.report();
        grid.sync();

        last = control.totals[round % 3];
        uint64_t arcs = static_cast<uint32_t>(last.selected) + last.hop_arcs;
        relaxed_arcs += arcs;
        window = next_window(window, arcs, last, search.cost_range);
    }
    if (grid.thread_rank() == 0) {
        control.round = round;
        control.window = window;
        control.relaxed_arcs += relaxed_arcs;
        control.finished = last.waiting == 0;
    }
}

/* Puts every vertex that has a distance on the list, as if round -1 had. */
__global__ void seed_kernel(Search search, Frontier frontier, double window)
{
    uint32_t vertex = blockIdx.x * blockDim.x + threadIdx.x;
    if (vertex == 0)
        frontier.control->window = window;
    bool present = vertex < search.state_count;
    bool is_seed = present && search.distances[vertex] != INFINITE_COST;
    unsigned seeds = __ballot_sync(ALL_LANES, is_seed);
    if (present && lane_id() == 0)
        frontier.is_waiting[vertex / WARP] = seeds;
    if (!is_seed)
        return;
    RoundTotals &totals = frontier.control->totals[2];
    frontier.waiting[0][atomicAdd(&totals.waiting, 1)] = vertex;
    Counter inverse = invert(search.distances[vertex]);
    if (inverse > __ldcg(&totals.inverse_nearest))
        atomicMax(&totals.inverse_nearest, inverse);
}

bool launch_search(Workspace *workspace, Search search, Frontier frontier)
{
    void *arguments[] = {&search, &frontier};
    /* Earlier versions of CUDA 12 take a kernel here only as a plain pointer. */
    auto kernel = search.is_restricted ? search_kernel<true> : search_kernel<false>;
    return gpu_check(workspace, cudaLaunchCooperativeKernel(reinterpret_cast<const void *>(kernel),
                                                            gpu_multiprocessors(workspace), THREADS,
                                                            arguments, 0, gpu_stream(workspace)));
}

} // namespace

bool gpu_settle(Workspace *workspace, const Search *search, SearchCounts *counts)
{
    Monitor *monitor = workspace_monitor(workspace);
    const Graph &graph = search->graph;
    uint32_t states = search->state_count;
    Frontier frontier = {
        ALLOCATE_ZEROED(workspace, Control, 1),
        {ALLOCATE(workspace, uint32_t, states), ALLOCATE(workspace, uint32_t, states)},
        ALLOCATE(workspace, uint32_t, divide_up(states, WARP)),
        ALLOCATE(workspace, uint32_t, states),
        ALLOCATE(workspace, Selection, states),
    };
    double window = search->cost_range.typical * graph.vertex_count / (graph.arc_count + 1.0);
    if (!monitor_running(monitor) ||
        !launch(workspace, seed_kernel, divide_up(states, PASS_THREADS), PASS_THREADS, *search,
                frontier, window))
        return false;

    Control control = {};
    while (!control.finished) {
        if (!monitor_running(monitor) || !launch_search(workspace, *search, frontier) ||
            !workspace_copy(workspace, &control, frontier.control, sizeof control))
            return false;
        monitor_advance(monitor, static_cast<double>(control.relaxed_arcs),
                        static_cast<double>(graph.arc_count) * search->lane_count);
    }
    counts->rounds += control.round;
    counts->relaxed_arcs += control.relaxed_arcs;

    for (const void *memory : std::initializer_list<const void *>{
             frontier.control, frontier.waiting[0], frontier.waiting[1], frontier.is_waiting,
             frontier.selected_starts, frontier.selections})
        workspace_release(workspace, memory);
    return true;
}
