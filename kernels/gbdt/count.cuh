/*
 * Counting histograms in shared memory. A warp takes four rows at once, and its lanes visit their
 * bytes in an order that keeps each lane in a column, and so a bank, of its own. Cells have 32
 * bits, for which atomic addition is one instruction; the rare overflow goes to global memory.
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
constexpr unsigned H_CELLS = COLUMN_BINS * COLUMNS_PER_BLOCK + 4;
constexpr unsigned CELL_COUNT = 2 * H_CELLS;

struct Counter {
    const HistogramLevel &level;
    Sum *histogram;
    uint32_t *cells;

    __device__ Sum *slot(unsigned column, unsigned bin) const
    {
        return histogram + level.bins.columns[blockIdx.y * COLUMNS_PER_BLOCK + column].first_slot +
               bin;
    }

    __device__ void add_to_cells(unsigned column, unsigned bin, Gradient gradient) const
    {
        uint32_t *cell = cells + (bin - 1) * COLUMNS_PER_BLOCK + column;
        uint32_t g = gradient.fixed.g;
        uint32_t h = gradient.fixed.h;
        uint32_t old_g = atomicAdd(cell, g);
        uint32_t old_h = atomicAdd(cell + H_CELLS, h);
        bool g_wraps = static_cast<int32_t>((old_g ^ (old_g + g)) & (g ^ (old_g + g))) < 0;
        bool h_wraps = old_h + h < old_h;
        if (g_wraps | h_wraps) {
            const int64_t wrap = int64_t{1} << 32;
            if (g_wraps)
                atomic_add64(&slot(column, bin)->g, gradient.fixed.g < 0 ? -wrap : wrap);
            if (h_wraps)
                atomic_add64(&slot(column, bin)->h, wrap);
        }
    }

    template <bool in_cells> __device__ void count(uint32_t begin, uint32_t end) const
    {
        unsigned first_column = threadIdx.x % WORDS_PER_ROW * 4;
        unsigned twist = threadIdx.x / WORDS_PER_ROW;
        size_t offset = blockIdx.y * COLUMNS_PER_BLOCK + first_column;
        if (offset >= level.bins.column_count)
            return;
        for (uint32_t place = begin + twist; place < end;
             place += TURNS_IN_FLIGHT * ROWS_PER_TURN) {
            uint32_t rows[TURNS_IN_FLIGHT];
            uint32_t words[TURNS_IN_FLIGHT];
            Gradient gradients[TURNS_IN_FLIGHT];
#pragma unroll
            for (unsigned turn = 0; turn < TURNS_IN_FLIGHT; turn++) {
                uint32_t own = min(place + turn * ROWS_PER_TURN, end - 1);
                rows[turn] = level.order ? __ldg(level.order + own) : own;
            }
#pragma unroll
            for (unsigned turn = 0; turn < TURNS_IN_FLIGHT; turn++) {
                words[turn] = __ldg(reinterpret_cast<const uint32_t *>(
                    level.bins.by_row + size_t{rows[turn]} * level.bins.row_bytes + offset));
                int2 both = __ldg(reinterpret_cast<const int2 *>(level.gradients + rows[turn]));
                gradients[turn].fixed = {both.x, both.y};
            }
#pragma unroll
            for (unsigned turn = 0; turn < TURNS_IN_FLIGHT; turn++) {
                if (place + turn * ROWS_PER_TURN >= end || gradients[turn].fixed.h == 0)
                    continue;
#pragma unroll
                for (unsigned step = 0; step < 4; step++) {
                    unsigned byte = (step + twist) % 4;
                    unsigned bin = words[turn] >> 8 * byte & 0xff;
                    if (bin && in_cells) {
                        add_to_cells(first_column + byte, bin, gradients[turn]);
                    } else if (bin) {
                        atomic_add64(&slot(first_column + byte, bin)->g, gradients[turn].fixed.g);
                        atomic_add64(&slot(first_column + byte, bin)->h, gradients[turn].fixed.h);
                    }
                }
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
            uint32_t *cell = cells + is_h * H_CELLS + bin * COLUMNS_PER_BLOCK + column;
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
