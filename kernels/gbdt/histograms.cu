/* One level of a tree from histograms, on a GPU. No kernel here waits for the host. */
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

#include "gbdt/count.cuh"

namespace
{

constexpr unsigned NODE_THREADS = 256;
constexpr unsigned SEARCH_THREADS = COLUMN_BINS + 1;
constexpr unsigned SHORT_LEAF_LEVELS = 15; /* so many have at most 65,535 nodes */

/* A warp's search for its node is repaid by more rows, where the table still fills the card. */
constexpr unsigned FEW_ROWS_PER_LANE = 8;
constexpr unsigned MANY_ROWS_PER_LANE = 32;
constexpr size_t LARGE_TABLE_ROWS = size_t{1} << 22;

using NodeScan = cub::BlockScan<uint32_t, NODE_THREADS>;

__global__ void __launch_bounds__(NODE_THREADS)
    place_kernel(const __grid_constant__ HistogramLevel level)
{
    __shared__ NodeScan::TempStorage storage;
    NodeRange batch = batch_nodes(&level);
    uint32_t carried = 0;
    for (uint32_t first = batch.first; first < batch.end; first += NODE_THREADS) {
        uint32_t number = first + threadIdx.x;
        uint32_t work = number < batch.end ? place_node(&level, number) : 0;
        uint32_t total;
        NodeScan(storage).InclusiveSum(work, work, total);
        if (number < batch.end)
            level.nodes[number].work_end = carried + work;
        carried += total;
        __syncthreads();
    }
}

/* A block searches one column of one node, with a thread for each bin. */
struct Search {
    using Scan = cub::BlockScan<Sum, SEARCH_THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
    using Reduce = cub::BlockReduce<uint64_t, SEARCH_THREADS>;

    struct Storage {
        Scan::TempStorage scan;
        Reduce::TempStorage reduce;
        uint64_t best;
        double ratios[SEARCH_THREADS];
        Sum ranked[SEARCH_THREADS];
        uint32_t set[SET_WORDS];
    };

    const HistogramLevel &level;
    Storage &storage;
    uint32_t number;
    uint32_t place;
    uint32_t column;

    __device__ Sum sum_before(Sum own, Sum &present) const
    {
        Sum before;
        Scan(storage.scan)
            .ExclusiveScan(
                own, before, Sum{0, 0}, [](Sum a, Sum b) { return sum_plus(a, b); }, present);
        return before;
    }

    __device__ uint64_t best_of(uint64_t key) const
    {
        key = Reduce(storage.reduce).Reduce(key, [](uint64_t a, uint64_t b) {
            return GREATER(a, b);
        });
        if (threadIdx.x == 0)
            storage.best = key;
        __syncthreads();
        return storage.best;
    }

    __device__ void numbers(Sum own, int direction) const
    {
        const GrownNode *node = &level.nodes[number];
        Sum present;
        Sum before = sum_before(own, present);
        uint64_t key = boundary_key(&level.rules, node, before, present, direction, threadIdx.x);
        if (best_of(key) != key || !key)
            return;
        Split split = boundary_split(&level.rules, node, before, present, direction, key);
        fill_set(&split);
        propose_split(&level, number, place, column, split);
    }

    __device__ void categories(Sum own, uint32_t bin_count) const
    {
        const Rules *rules = &level.rules;
        const GrownNode *node = &level.nodes[number];
        double ratio = storage.ratios[threadIdx.x] = own.h ? category_ratio(rules, own) : NAN;
        if (threadIdx.x < SET_WORDS)
            storage.set[threadIdx.x] = 0;
        uint32_t count = __syncthreads_count(own.h != 0);
        uint32_t rank = 0;
        for (uint32_t other = 0; other < bin_count; other++)
            rank += storage.ratios[other] < ratio ||
                    (storage.ratios[other] == ratio && other < threadIdx.x);
        if (own.h)
            storage.ranked[rank] = own;
        __syncthreads();

        bool is_ranked = threadIdx.x < count;
        Sum ranked = is_ranked ? storage.ranked[threadIdx.x] : Sum{0, 0};
        Sum present;
        Sum before = sum_before(ranked, present);
        uint64_t best = best_of(is_ranked ? ranked_category_key(rules, node, count, threadIdx.x,
                                                                before, ranked, present)
                                          : 0);
        if (!best)
            return;
        uint32_t bin = threadIdx.x + 1;
        if (own.h && is_in_set(rules, count, best, rank))
            atomicOr(&storage.set[bin / 32], 1U << bin % 32);
        __syncthreads();
        if (!proposed(best, count, threadIdx.x))
            return;
        Split split = category_split(rules, node, count, best, before, ranked, present);
        memcpy(split.set, storage.set, sizeof split.set);
        propose_split(&level, number, place, column, split);
    }
};

__global__ void __launch_bounds__(SEARCH_THREADS)
    search_kernel(const __grid_constant__ HistogramLevel level)
{
    __shared__ Search::Storage storage;
    NodeRange batch = batch_nodes(&level);
    uint32_t place = blockIdx.x / level.bins.column_count;
    Search search = {level, storage, batch.first + place, place,
                     blockIdx.x % level.bins.column_count};
    if (search.number >= batch.end)
        return;
    const BinColumn column = level.bins.columns[search.column];
    size_t slot = column.first_slot + threadIdx.x + 1;
    size_t slot_count = level.bins.slot_count;
    Sum own = {0, 0};
    if (threadIdx.x < column.bin_count && is_subtracted(&level, search.number)) {
        own = sum_minus(
            parent_histogram(&level, search.number)[slot],
            level.histograms[(sibling_of(search.number) - batch.first) * slot_count + slot]);
        level.histograms[place * slot_count + slot] = own;
    } else if (threadIdx.x < column.bin_count) {
        own = level.histograms[place * slot_count + slot];
    }
    if (!feature_is_sampled(&level.rules, column.feature, level.depth, search.number))
        return;
    FeatureInfo info = level.rules.feature_info[column.feature];
    if (info.is_category)
        search.categories(own, column.bin_count);
    else
        search.numbers(own, info.direction);
}

__global__ void __launch_bounds__(NODE_THREADS)
    branch_kernel(const __grid_constant__ HistogramLevel level)
{
    __shared__ NodeScan::TempStorage storage;
    NodeRange batch = batch_nodes(&level);
    uint32_t next_child = level.level_first[level.depth + (level.batch_first ? 2 : 1)];
    for (uint32_t first = batch.first; first < batch.end; first += NODE_THREADS) {
        uint32_t number = first + threadIdx.x;
        uint32_t splits = number < batch.end && level.nodes[number].best;
        uint32_t before;
        uint32_t total;
        NodeScan(storage).ExclusiveSum(splits, before, total);
        if (splits)
            apply_best_split(&level, number, number - batch.first, next_child + 2 * before);
        next_child += 2 * total;
        __syncthreads();
    }
    __syncthreads();
    if (threadIdx.x == 0)
        level.level_first[level.depth + 2] = next_child;
}

/*
 * The last level scatters each row's leaf, and a write to a part of a sector that is not cached
 * must first read it. So the leaves go to 16-bit cells, a quarter of the gradients' size, in the
 * order that the level does not need. A cell holds the leaf plus one, or 0 if the row had one.
 */
PORTABLE bool has_short_leaves(const HistogramLevel *level)
{
    return level->is_last && level->depth < SHORT_LEAF_LEVELS;
}

PORTABLE uint16_t *short_leaves(const HistogramLevel *level)
{
    return reinterpret_cast<uint16_t *>(level->next_order);
}

__device__ void widen_leaf(const HistogramLevel *level, size_t row)
{
    if (int cell = short_leaves(level)[row])
        level->gradients[row].leaf = cell - 1;
}
DEFINE_STEP(widen_leaf, HistogramLevel)

/* Moves a warp's rows of one node. They may land in any order, which integer sums do not show. */
template <unsigned turns>
__device__ void move_rows_of(const HistogramLevel &level, uint32_t number, uint32_t begin,
                             uint32_t end)
{
    GrownNode &node = level.nodes[number];
    const unsigned lane = threadIdx.x % WARP;
    const uint32_t left = node.left;
    const uint32_t set_word = node.split.set[lane % SET_WORDS];
    const ColumnBytes column = column_bytes(&level.bins, node.split.column);
    uint32_t rows[turns];
    uint32_t bins[turns];
    uint32_t rights[turns];
#pragma unroll
    for (unsigned turn = 0; turn < turns; turn++) {
        uint32_t place = min(begin + turn * WARP + lane, end - 1);
        rows[turn] = level.order ? __ldg(level.order + place) : place;
    }
#pragma unroll
    for (unsigned turn = 0; turn < turns; turn++)
        bins[turn] = left ? __ldg(column.first + rows[turn] * column.stride) : 0;
    uint32_t right_count = 0;
#pragma unroll
    for (unsigned turn = 0; turn < turns; turn++) {
        bool is_row = begin + turn * WARP + lane < end;
        bool right = __shfl_sync(ALL_LANES, set_word, bins[turn] / 32) >> bins[turn] % 32 & 1;
        rights[turn] = __ballot_sync(ALL_LANES, is_row && right);
        right_count += __popc(rights[turn]);
        uint32_t leaf = left ? left + right : number;
        if (is_row && has_short_leaves(&level))
            short_leaves(&level)[rows[turn]] = leaf + 1;
        else if (is_row && (!left || level.is_last))
            level.gradients[rows[turn]].leaf = leaf;
    }
    if (!left || level.is_last)
        return;

    uint32_t claimed = 0;
    if (lane < 2)
        claimed = atomicAdd(lane ? &node.back : &node.front,
                            lane ? -right_count : end - begin - right_count);
    uint32_t next_left = __shfl_sync(ALL_LANES, claimed, 0);
    uint32_t next_right = __shfl_sync(ALL_LANES, claimed, 1) - right_count;
#pragma unroll
    for (unsigned turn = 0; turn < turns; turn++) {
        uint32_t rights_before = __popc(rights[turn] & ((1U << lane) - 1));
        if (begin + turn * WARP + lane < end)
            level.next_order[rights[turn] >> lane & 1 ? next_right + rights_before
                                                      : next_left + lane - rights_before] =
                rows[turn];
        next_right += __popc(rights[turn]);
        next_left += WARP - __popc(rights[turn]);
    }
}

/* The first of the level's nodes whose rows end after this place in the order. */
__device__ uint32_t node_at_place(const HistogramLevel *level, size_t place)
{
    uint32_t low = level->level_first[level->depth];
    BISECT(low, level->level_first[level->depth + 1], middle, level->nodes[middle].end <= place);
    return low;
}

template <unsigned turns>
__global__ void __launch_bounds__(PASS_THREADS)
    move_kernel(const __grid_constant__ HistogramLevel level)
{
    uint32_t begin = (blockIdx.x * PASS_THREADS + threadIdx.x) / WARP * (turns * WARP);
    uint32_t end = min(begin + turns * WARP, level.bins.rows);
    uint32_t level_end = level.level_first[level.depth + 1];
    for (uint32_t number = node_at_place(&level, begin);
         number < level_end && level.nodes[number].begin < end; number++)
        move_rows_of<turns>(level, number, max(level.nodes[number].begin, begin),
                            min(level.nodes[number].end, end));
}

template <unsigned turns> bool launch_moves(Workspace *workspace, const HistogramLevel *level)
{
    return launch(workspace, move_kernel<turns>,
                  divide_up(level->bins.rows, size_t{turns} * PASS_THREADS), PASS_THREADS, *level);
}

bool count_histograms(Workspace *workspace, const HistogramLevel *level)
{
    const size_t cell_bytes = CELL_COUNT * sizeof(uint32_t);
    unsigned column_blocks = divide_up(level->bins.column_count, COLUMNS_PER_BLOCK);
    size_t wave = gpu_multiprocessors(workspace);
    dim3 blocks(
        LESSER(GREATER(wave / column_blocks, 1), divide_up(level->bins.rows, MIN_SHARE_ROWS)),
        column_blocks);
    return (level->depth > 0 ||
            gpu_check(workspace, cudaFuncSetAttribute(count_kernel,
                                                      cudaFuncAttributeMaxDynamicSharedMemorySize,
                                                      cell_bytes))) &&
           workspace_zero(workspace, level->histograms,
                          level->batch_size * level->bins.slot_count * sizeof(Sum)) &&
           launch_with_shared(workspace, count_kernel, blocks, COUNT_THREADS, cell_bytes, *level);
}

} // namespace

bool gpu_split_batch(Workspace *workspace, const HistogramLevel *level,
                     LevelScratch * /* scratch */)
{
    return launch(workspace, place_kernel, 1, NODE_THREADS, *level) &&
           count_histograms(workspace, level) &&
           launch(workspace, search_kernel, level->batch_size * level->bins.column_count,
                  SEARCH_THREADS, *level) &&
           launch(workspace, branch_kernel, 1, NODE_THREADS, *level);
}

bool gpu_move_rows(Workspace *workspace, const HistogramLevel *level, LevelScratch * /* scratch */)
{
    size_t rows = level->bins.rows;
    bool are_short = has_short_leaves(level);
    return (!are_short ||
            workspace_zero(workspace, short_leaves(level), rows * sizeof(uint16_t))) &&
           (rows < LARGE_TABLE_ROWS ? launch_moves<FEW_ROWS_PER_LANE>
                                    : launch_moves<MANY_ROWS_PER_LANE>)(workspace, level) &&
           (!are_short || index_pass<widen_leaf_step>(workspace, level, rows));
}
