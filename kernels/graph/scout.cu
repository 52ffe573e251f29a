/*
 * The scout on a GPU. cpu_scout.c explains what it is for.
 *
 * One block searches with a hash table in shared memory. Each round expands the waiting vertices
 * that are within a few typical arcs of the nearest one. The block then sorts the vertices that it
 * settled, and copies their arcs into a subgraph. All that is one launch, which leaves the rest of
 * the card to other connections' routes.
 */
#include <algorithm>
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/thread/thread_search.cuh>

#include "common/warp.cuh"
#include "graph/build.h"
#include "graph/paths/ops.h"

namespace
{

constexpr unsigned THREADS = 512;
constexpr unsigned ITEMS = 6;
constexpr unsigned SLOTS = THREADS * ITEMS;
constexpr unsigned THREADS_PER_VERTEX = 4;
constexpr unsigned MAX_SELECTED = 512;
constexpr double WINDOW_IN_ARCS = 3;

/* The budget. Each thread may add one vertex past it, and the table must not fill even then. */
constexpr unsigned MAX_VERTICES = SLOTS - 2 * THREADS;
constexpr unsigned GRAPH_VERTICES_PER_SCOUTED = 16;
constexpr unsigned ARCS_PER_VERTEX = 8;
constexpr unsigned MAX_ARCS_PER_THREAD = 512;
constexpr unsigned MAX_ROUNDS = 192;

constexpr uint32_t NO_SLOT = UINT32_MAX;

/* No distance is negative here, so their bits order as they do. */
using Bits = unsigned long long;
constexpr Bits UNREACHED = 0x7ff0000000000000;

/*
 * The layout of `exchange`, which is copied to the device and back: the size of the subgraph, and
 * then the seeds and goals. The size stays 0 if the scout gave up.
 */
enum { SUBGRAPH_VERTICES, SUBGRAPH_ARCS, FIRST_END };

struct ScoutArguments {
    Search search;
    Graph subgraph; /* its counts are the budget */
    double *distances;
    uint32_t seed_count;
    uint32_t goal_count;
    uint32_t *exchange;
};

struct Table {
    Bits distances[SLOTS];
    uint32_t vertices[SLOTS];
    uint32_t is_waiting[SLOTS / WARP];
    Bits selected_distances[MAX_SELECTED];
    uint32_t selected_vertices[MAX_SELECTED];
    Bits nearest;
    Bits farthest_goal;
    uint32_t selected_count;
    uint32_t vertex_count;
};

struct Settled {
    uint32_t vertices[SLOTS]; /* ascending, then NO_VERTEX */
    uint32_t first_arc[SLOTS];
};

using Sort = cub::BlockMergeSort<uint32_t, THREADS, ITEMS, Bits>;
using Scan = cub::BlockScan<uint32_t, THREADS, cub::BLOCK_SCAN_WARP_SCANS>;

union Shared {
    Table table;
    Sort::TempStorage sort;
    Scan::TempStorage scan;
    Settled settled;
};

__device__ inline Bits bits_of(double distance)
{
    return static_cast<Bits>(__double_as_longlong(distance));
}

__device__ inline double distance_of(Bits bits)
{
    return __longlong_as_double(static_cast<long long>(bits));
}

__device__ inline uint32_t own_slot(unsigned item)
{
    return item * THREADS + threadIdx.x;
}

/* One thread's part in the search. */
class BlockSearch
{
  public:
    __device__ BlockSearch(const ScoutArguments &arguments, Table &table)
        : arguments(arguments), search(arguments.search), table(table),
          bound(arguments.search.max_distance)
    {
    }

    /* All threads return the same. Vertices as far as the last goal are settled too, for ties. */
    __device__ bool explore()
    {
        start();
        for (unsigned round = 0; !__syncthreads_or(over_budget) && round < MAX_ROUNDS; round++) {
            unsigned waiting_items = find_nearest();
            __syncthreads();
            if (arguments.goal_count > 0)
                bound = fmin(bound, distance_of(table.farthest_goal));
            double nearest = distance_of(table.nearest);
            if (nearest == INFINITE_COST || nearest > bound)
                return true;
            select(waiting_items,
                   fmin(nearest + WINDOW_IN_ARCS * search.cost_range.typical, bound));
            __syncthreads();
            expand_selected();
        }
        return false;
    }

    /* Only a goal is in the table without a distance. */
    __device__ void take_settled(uint32_t (&vertices)[ITEMS], Bits (&distances)[ITEMS]) const
    {
        for (unsigned item = 0; item < ITEMS; item++) {
            Bits distance = table.distances[own_slot(item)];
            bool is_kept = distance == UNREACHED || distance_of(distance) <= bound;
            vertices[item] = is_kept ? table.vertices[own_slot(item)] : NO_VERTEX;
            distances[item] = is_kept ? distance : UNREACHED;
        }
    }

  private:
    const ScoutArguments &arguments;
    const Search &search;
    Table &table;
    double bound;
    uint32_t goal_slot = NO_SLOT;
    uint32_t arcs_seen = 0;
    bool over_budget = false;

    __device__ void start()
    {
        for (unsigned item = 0; item < ITEMS; item++) {
            table.distances[own_slot(item)] = UNREACHED;
            table.vertices[own_slot(item)] = NO_VERTEX;
        }
        if (threadIdx.x < SLOTS / WARP)
            table.is_waiting[threadIdx.x] = 0;
        if (threadIdx.x == 0)
            table.vertex_count = 0;
        reset_nearest();
        __syncthreads();
        const uint32_t *seeds = arguments.exchange + FIRST_END;
        for (uint32_t seed = threadIdx.x; seed < arguments.seed_count; seed += THREADS)
            offer(seeds[seed], 0);
        if (threadIdx.x < arguments.goal_count)
            goal_slot = slot_for(seeds[arguments.seed_count + threadIdx.x]);
    }

    __device__ void reset_nearest()
    {
        if (threadIdx.x == 0) {
            table.nearest = UNREACHED;
            table.farthest_goal = 0;
        }
    }

    /* Returns a bit for each of this thread's slots that waits. */
    __device__ unsigned find_nearest()
    {
        unsigned waiting_items = 0;
        Bits nearest = UNREACHED;
        for (unsigned item = 0; item < ITEMS; item++)
            if (table.is_waiting[own_slot(item) / WARP] >> threadIdx.x % WARP & 1) {
                waiting_items |= 1U << item;
                nearest = min(nearest, table.distances[own_slot(item)]);
            }
        nearest = across_warp(nearest, [](Bits a, Bits b) { return min(a, b); });
        if (threadIdx.x % WARP == 0 && nearest != UNREACHED)
            atomicMin(&table.nearest, nearest);
        if (goal_slot != NO_SLOT)
            atomicMax(&table.farthest_goal, table.distances[goal_slot]);
        if (threadIdx.x == 0)
            table.selected_count = 0;
        return waiting_items;
    }

    __device__ void select(unsigned waiting_items, double threshold)
    {
        for (unsigned item = 0; item < ITEMS; item++) {
            uint32_t slot = own_slot(item);
            if (!(waiting_items >> item & 1) || distance_of(table.distances[slot]) > threshold)
                continue;
            uint32_t place = atomicAdd(&table.selected_count, 1);
            if (place >= MAX_SELECTED)
                return;
            table.selected_distances[place] = table.distances[slot];
            table.selected_vertices[place] = table.vertices[slot];
            atomicAnd(&table.is_waiting[slot / WARP], ~(1U << slot % WARP));
        }
    }

    __device__ void expand_selected()
    {
        reset_nearest();
        uint32_t count = min(table.selected_count, MAX_SELECTED);
        for (uint32_t i = threadIdx.x / THREADS_PER_VERTEX; i < count;
             i += THREADS / THREADS_PER_VERTEX) {
            uint32_t tail = table.selected_vertices[i];
            double from = distance_of(table.selected_distances[i]);
            uint32_t begin = search.graph.first_arc[tail];
            uint32_t end = search.graph.first_arc[tail + 1];
            arcs_seen += (end - begin + THREADS_PER_VERTEX - 1) / THREADS_PER_VERTEX;
            over_budget |= arcs_seen > MAX_ARCS_PER_THREAD;
            for (uint32_t arc = begin + threadIdx.x % THREADS_PER_VERTEX; arc < end && !over_budget;
                 arc += THREADS_PER_VERTEX) {
                uint32_t head = search.graph.heads[arc];
                double cost = cost_of(&search, tail, head, arc);
                over_budget |= overflows(from, cost);
                offer(head, from + cost);
            }
        }
    }

    __device__ uint32_t slot_for(uint32_t vertex)
    {
        for (uint32_t slot = __umulhi(vertex * 0x9e3779b9U, SLOTS); !over_budget;
             slot = (slot + 1) % SLOTS) {
            uint32_t held = atomicCAS(&table.vertices[slot], NO_VERTEX, vertex);
            if (held == NO_VERTEX)
                over_budget = atomicAdd(&table.vertex_count, 1) >= arguments.subgraph.vertex_count;
            if (held == NO_VERTEX || held == vertex)
                return slot;
        }
        return NO_SLOT;
    }

    __device__ void offer(uint32_t vertex, double distance)
    {
        uint32_t slot = distance <= bound && distance != INFINITE_COST ? slot_for(vertex) : NO_SLOT;
        if (slot != NO_SLOT &&
            bits_of(distance) < atomicMin(&table.distances[slot], bits_of(distance)))
            atomicOr(&table.is_waiting[slot / WARP], 1U << slot % WARP);
    }
};

__device__ inline uint32_t new_number(const Settled &settled, uint32_t vertex)
{
    return cub::LowerBound(settled.vertices, SLOTS, vertex);
}

/* An arc that leaves the subgraph becomes a loop. That is on no path, and saves a compaction. */
__device__ void extract_arc(const ScoutArguments &arguments, const Settled &settled, uint32_t place)
{
    const Graph &whole = arguments.search.graph;
    uint32_t tail = cub::UpperBound(settled.first_arc, SLOTS, place) - 1;
    uint32_t arc = whole.first_arc[settled.vertices[tail]] + place - settled.first_arc[tail];
    uint32_t head = new_number(settled, whole.heads[arc]);
    arguments.subgraph.heads[place] = settled.vertices[head] == whole.heads[arc] ? head : tail;
    copy_arc(&arguments.subgraph, place, &whole, arc);
}

__device__ void extract(const ScoutArguments &arguments, Shared &shared,
                        uint32_t (&vertices)[ITEMS], Bits (&distances)[ITEMS])
{
    const Graph &whole = arguments.search.graph;
    const Graph &subgraph = arguments.subgraph;
    Sort(shared.sort).Sort(vertices, distances, [](uint32_t a, uint32_t b) { return a < b; });
    __syncthreads();
    uint32_t starts[ITEMS];
    for (unsigned item = 0; item < ITEMS; item++)
        starts[item] = distances[item] == UNREACHED
                           ? 0
                           : whole.first_arc[vertices[item] + 1] - whole.first_arc[vertices[item]];
    uint32_t arc_count;
    Scan(shared.scan).ExclusiveSum(starts, starts, arc_count);
    if (arc_count > subgraph.arc_count)
        return;
    __syncthreads();

    for (unsigned item = 0; item < ITEMS; item++) {
        uint32_t number = threadIdx.x * ITEMS + item;
        shared.settled.vertices[number] = vertices[item];
        shared.settled.first_arc[number] = starts[item];
        if (number <= subgraph.vertex_count)
            subgraph.first_arc[number] = starts[item];
        if (vertices[item] != NO_VERTEX) {
            subgraph.vertex_ids[number] = whole.vertex_ids[vertices[item]];
            arguments.distances[number] = distance_of(distances[item]);
        }
    }
    __syncthreads();
    for (uint32_t place = threadIdx.x; place < arc_count; place += THREADS)
        extract_arc(arguments, shared.settled, place);
    uint32_t *ends = arguments.exchange + FIRST_END;
    for (uint32_t i = threadIdx.x; i < arguments.seed_count + arguments.goal_count; i += THREADS)
        ends[i] = new_number(shared.settled, ends[i]);
    if (threadIdx.x == 0) {
        arguments.exchange[SUBGRAPH_VERTICES] = new_number(shared.settled, NO_VERTEX);
        arguments.exchange[SUBGRAPH_ARCS] = arc_count;
    }
}

__global__ void __launch_bounds__(THREADS)
    scout_kernel(const __grid_constant__ ScoutArguments arguments)
{
    __shared__ Shared shared;
    BlockSearch block_search(arguments, shared.table);
    if (!block_search.explore())
        return;
    uint32_t vertices[ITEMS];
    Bits distances[ITEMS];
    block_search.take_settled(vertices, distances);
    __syncthreads();
    extract(arguments, shared, vertices, distances);
}

} // namespace

bool gpu_scout(Workspace *workspace, Search *search, const SearchEnds *ends)
{
    Graph subgraph = {};
    subgraph.vertex_count =
        std::min(search->graph.vertex_count / GRAPH_VERTICES_PER_SCOUTED, MAX_VERTICES);
    subgraph.arc_count = subgraph.vertex_count * ARCS_PER_VERTEX;
    if (ends->goal_count > THREADS || ends->seed_count + ends->goal_count > subgraph.vertex_count)
        return false;

    uint32_t exchange[FIRST_END + MAX_VERTICES] = {};
    uint32_t *goals = std::copy_n(ends->seeds, ends->seed_count, exchange + FIRST_END);
    size_t bytes =
        (std::copy_n(ends->goals, ends->goal_count, goals) - exchange) * sizeof *exchange;
    subgraph.vertex_ids = ALLOCATE(workspace, int64_t, subgraph.vertex_count);
    auto *distances = ALLOCATE(workspace, double, subgraph.vertex_count);
    auto *sent = static_cast<uint32_t *>(workspace_upload(workspace, exchange, bytes));
    if (!graph_allocate_like(workspace, &search->graph, &subgraph) ||
        !launch(workspace, scout_kernel, 1, THREADS,
                ScoutArguments{*search, subgraph, distances, ends->seed_count, ends->goal_count,
                               sent}) ||
        !workspace_copy(workspace, exchange, sent, bytes) || exchange[SUBGRAPH_VERTICES] == 0)
        return false;

    std::copy_n(exchange + FIRST_END, ends->seed_count, ends->seeds);
    std::copy_n(goals, ends->goal_count, ends->goals);
    subgraph.vertex_count = exchange[SUBGRAPH_VERTICES];
    subgraph.arc_count = exchange[SUBGRAPH_ARCS];
    search_use_subgraph(search, &subgraph, distances);
    return true;
}
