/*
 * Counting histograms in shared memory. A warp takes four rows at once, and its lanes visit their
 * bytes in an order that keeps each lane in a column, and so a bank, of its own. Cells have 32
 * bits, for which atomic addition is one instruction; the rare overflow goes to global memory.
 *
 * The loop is bound by its instructions, so it has no branch for a byte. Missing values, which are
 * bin 0, are added to cells that nothing reads, and a row's four additions share one test for
 * overflow.
 */
#pragma once

#include "common/launch.cuh"
#include "gbdt/boosting/ops.h"

constexpr unsigned COUNT_THREADS = 1024;
constexpr unsigned WORDS_PER_ROW = COLUMNS_PER_BLOCK / 4;
constexpr unsigned ROWS_PER_TURN = COUNT_THREADS / WORDS_PER_ROW;
constexpr unsigned TURNS_IN_FLIGHT = 4;
constexpr unsigned MIN_SHARE_ROWS = 512;

/* With fewer rows, emptying the cells would cost more than they save. */
constexpr unsigned MIN_CELL_ROWS = 128;

/* The Hessians' cells are a few banks along, so that both can be read out together. */
constexpr unsigned H_CELLS = (COLUMN_BINS + 1) * COLUMNS_PER_BLOCK + 4;
constexpr unsigned CELL_COUNT = 2 * H_CELLS;

inline __device__ unsigned byte_of(uint32_t word, unsigned place)
{
    return __byte_perm(word, 0, 0x4440 + place);
}

struct Counter {
    const HistogramLevel &level;
    Sum *histogram;
    uint32_t *cells;

    __device__ Sum *slot(unsigned column, unsigned bin) const
    {
        return histogram + level.bins.columns[blockIdx.y * COLUMNS_PER_BLOCK + column].first_slot +
               bin;
    }

    /* Which of its word's columns a lane takes at a step. */
    static __device__ unsigned column_at(unsigned step)
    {
        return threadIdx.x % WORDS_PER_ROW * 4 + (step + threadIdx.x / WORDS_PER_ROW) % 4;
    }

    /* `word` has the bins in the order of the steps, here and below. */
    __device__ void add_to_cells(uint32_t word, int2 gradient) const
    {
        /* With the bits inverted for a negative gradient, both ways to overflow are one test. */
        const int32_t flip = gradient.x >> 31;
        const int32_t most_g = INT32_MAX - abs(gradient.x);
        const uint32_t most_h = ~gradient.y;
        int32_t old_g[4];
        uint32_t old_h[4];
#pragma unroll
        for (unsigned step = 0; step < 4; step++) {
            uint32_t *cell = cells + column_at(step) + byte_of(word, step) * COLUMNS_PER_BLOCK;
            old_g[step] = static_cast<int32_t>(atomicAdd(cell, gradient.x)) ^ flip;
            old_h[step] = atomicAdd(cell + H_CELLS, gradient.y);
        }
        bool overflows = false;
#pragma unroll
        for (unsigned step = 0; step < 4; step++)
            overflows |= (old_g[step] > most_g) | (old_h[step] > most_h);
        if (!overflows)
            return;
        const int64_t wrap = int64_t{1} << 32;
#pragma unroll
        for (unsigned step = 0; step < 4; step++) {
            unsigned bin = byte_of(word, step);
            if (bin && old_g[step] > most_g)
                atomic_add64(&slot(column_at(step), bin)->g, flip ? -wrap : wrap);
            if (bin && old_h[step] > most_h)
                atomic_add64(&slot(column_at(step), bin)->h, wrap);
        }
    }

    __device__ void add_to_slots(uint32_t word, int2 gradient) const
    {
        for (unsigned step = 0; step < 4; step++)
            if (unsigned bin = byte_of(word, step)) {
                atomic_add64(&slot(column_at(step), bin)->g, gradient.x);
                atomic_add64(&slot(column_at(step), bin)->h, gradient.y);
            }
    }

    __device__ void load_rows(uint32_t place, uint32_t end, uint32_t (&rows)[TURNS_IN_FLIGHT]) const
    {
#pragma unroll
        for (unsigned turn = 0; turn < TURNS_IN_FLIGHT; turn++) {
            uint32_t own = min(place + turn * ROWS_PER_TURN, end - 1);
            rows[turn] = level.order ? __ldg(level.order + own) : own;
        }
    }

    /* The next rows' numbers are loaded while these rows are added. */
    template <bool in_cells> __device__ void count(uint32_t begin, uint32_t end) const
    {
        const unsigned twist = threadIdx.x / WORDS_PER_ROW;
        const size_t offset = blockIdx.y * COLUMNS_PER_BLOCK + threadIdx.x % WORDS_PER_ROW * 4;
        if (offset >= level.bins.column_count)
            return;
        const uint8_t *first_word = level.bins.by_row + offset;
        uint32_t rows[TURNS_IN_FLIGHT];
        load_rows(begin + twist, end, rows);
        for (uint32_t place = begin + twist; place < end;
             place += TURNS_IN_FLIGHT * ROWS_PER_TURN) {
            uint32_t words[TURNS_IN_FLIGHT];
            int2 gradients[TURNS_IN_FLIGHT];
#pragma unroll
            for (unsigned turn = 0; turn < TURNS_IN_FLIGHT; turn++) {
                auto *word = reinterpret_cast<const uint32_t *>(
                    first_word + size_t{rows[turn]} * level.bins.row_bytes);
                words[turn] = __ldg(word);
                gradients[turn] =
                    __ldg(reinterpret_cast<const int2 *>(level.gradients + rows[turn]));
            }
            load_rows(place + TURNS_IN_FLIGHT * ROWS_PER_TURN, end, rows);
#pragma unroll
            for (unsigned turn = 0; turn < TURNS_IN_FLIGHT; turn++) {
                if (place + turn * ROWS_PER_TURN >= end || gradients[turn].y == 0)
                    continue;
                uint32_t word = __funnelshift_r(words[turn], words[turn], 8 * twist);
                if (in_cells)
                    add_to_cells(word, gradients[turn]);
                else
                    add_to_slots(word, gradients[turn]);
            }
        }
    }

    /* A warp takes four bins of four columns: 64 bytes in a row for each column. */
    __device__ void empty_cells() const
    {
        bool is_h = threadIdx.x % 2;
        unsigned column = threadIdx.x / 8 % COLUMNS_PER_BLOCK;
        if (blockIdx.y * COLUMNS_PER_BLOCK + column >= level.bins.column_count)
            return;
        Sum *first = slot(column, 1);
        unsigned bin_count = level.bins.columns[blockIdx.y * COLUMNS_PER_BLOCK + column].bin_count;
        const unsigned bins_per_turn = COUNT_THREADS / (2 * COLUMNS_PER_BLOCK);
        for (unsigned bin = threadIdx.x / 2 % 4 + threadIdx.x / (8 * COLUMNS_PER_BLOCK) * 4;
             bin < bin_count; bin += bins_per_turn) {
            uint32_t *cell = cells + is_h * H_CELLS + (bin + 1) * COLUMNS_PER_BLOCK + column;
            uint32_t amount = *cell;
            *cell = 0;
            if (amount)
                atomic_add64(is_h ? &first[bin].h : &first[bin].g,
                             is_h ? int64_t{amount} : int64_t{static_cast<int32_t>(amount)});
        }
    }
};

/* Blocks take equal shares of the batch's rows, whichever nodes they are in. */
static __global__ void __launch_bounds__(COUNT_THREADS)
    count_kernel(const __grid_constant__ HistogramLevel level)
{
    extern __shared__ uint32_t cells[];
    NodeRange batch = batch_nodes(&level);
    uint32_t total = batch.first < batch.end ? level.nodes[batch.end - 1].work_end : 0;
    uint32_t share = max(static_cast<uint32_t>(divide_up(total, gridDim.x)), MIN_SHARE_ROWS);
    uint32_t item = blockIdx.x * share;
    uint32_t end = min(item + share, total);
    if (item >= end)
        return;
    for (unsigned cell = threadIdx.x; cell < CELL_COUNT; cell += COUNT_THREADS)
        cells[cell] = 0;
    for (uint32_t number = node_with_item(level.nodes, batch.first, batch.end, item); item < end;
         number++) {
        const GrownNode &node = level.nodes[number];
        uint32_t count = min(node.work_end, end) - item;
        uint32_t begin = node.end - (node.work_end - item);
        Counter counter = {level, level.histograms + (number - batch.first) * level.bins.slot_count,
                           cells};
        if (count >= MIN_CELL_ROWS) {
            __syncthreads();
            counter.count<true>(begin, begin + count);
            __syncthreads();
            counter.empty_cells();
        } else {
            counter.count<false>(begin, begin + count);
        }
        item += count;
    }
}
