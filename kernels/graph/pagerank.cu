/*
 * The passes of PageRank on a GPU, and its gathering of shares.
 *
 * A warp takes a run of arcs, whether that lies within one hub or spans many heads. It first issues
 * all of the run's loads, and then adds up the shares, 32 arcs at a time. While no head's arcs end,
 * each lane just keeps a sum of its own. Where some do, a prefix sum over the lanes gives each of
 * those heads its total.
 *
 * A share that is read from the second-level cache costs a sector of 32 bytes, and that traffic is
 * the limit. So a block copies the busiest tails' shares into shared memory, and stays for many
 * runs.
 */
#include <cub/warp/warp_scan.cuh>

#include "graph/arc_pass.cuh"
#include "graph/pagerank/inflow_steps.h"
#include "graph/pagerank/steps.h"

namespace
{

constexpr unsigned GATHER_THREADS = 1024;
constexpr unsigned GATHER_WARPS = GATHER_THREADS / WARP;
constexpr unsigned ARCS_PER_LANE = INFLOW_RUN / WARP;

/* Shared memory comes out of the first-level cache, which must also hold the loads in flight. */
constexpr size_t MOST_COPIED_BYTES = size_t{120} << 10;

using Scan = cub::WarpScan<int64_t>;

/* The head that a warp has come to, and what this lane holds for it. */
struct OpenHead {
    uint32_t head;
    int64_t held;
};

__device__ int64_t sum_over_warp(int64_t amount)
{
    return across_warp(amount, [](int64_t a, int64_t b) { return a + b; });
}

/* All lanes call it together, for 32 arcs in a row. */
__device__ void add_shares(int64_t *gathered, OpenHead &open, int64_t share, bool is_last,
                           Scan::TempStorage &storage)
{
    unsigned ends = __ballot_sync(ALL_LANES, is_last);
    if (ends == 0) {
        open.held += share;
        return;
    }
    int64_t carried = sum_over_warp(open.held);
    int64_t so_far;
    Scan(storage).InclusiveSum(share, so_far);
    unsigned earlier_ends = ends & ((1U << lane_id()) - 1);
    int64_t at_earlier_end = __shfl_sync(ALL_LANES, so_far, 31 - leading_zeros(earlier_ends | 1));
    if (is_last)
        atomic_add64(&gathered[open.head + __popc(earlier_ends)],
                     earlier_ends ? so_far - at_earlier_end : so_far + carried);
    open.head += __popc(ends);
    open.held = earlier_ends == ends ? share : 0;
}

template <bool has_weights>
__global__ void __launch_bounds__(GATHER_THREADS)
    gather_kernel(const __grid_constant__ Ranking ranking, uint32_t runs, uint32_t copied)
{
    extern __shared__ int64_t copied_shares[];
    __shared__ Scan::TempStorage storage[GATHER_WARPS];
    for (uint32_t place = threadIdx.x; place < copied; place += GATHER_THREADS)
        copied_shares[place] = ranking.shares[place];
    __syncthreads();

    const Inflow &inflow = ranking.inflow;
    const auto *all_fractions = reinterpret_cast<const unsigned long long *>(inflow.fractions);
    unsigned warp = threadIdx.x / WARP;
    for (uint32_t run = blockIdx.x * GATHER_WARPS + warp; run < runs;
         run += gridDim.x * GATHER_WARPS) {
        uint32_t first = run * INFLOW_RUN + lane_id();
        OpenHead open = {inflow.run_heads[run], 0};
        /* An arc past the end gets tail 0, which is always copied, and so it reads no share. */
        uint32_t tails[ARCS_PER_LANE];
        uint64_t fractions[ARCS_PER_LANE];
        int64_t shares[ARCS_PER_LANE];
#pragma unroll
        for (unsigned i = 0; i < ARCS_PER_LANE; i++) {
            uint32_t arc = first + i * WARP;
            tails[i] = arc < inflow.arc_count ? __ldcs(&inflow.tails[arc]) : 0;
            fractions[i] = has_weights && arc < inflow.arc_count ? __ldcs(&all_fractions[arc]) : 0;
        }
#pragma unroll
        for (unsigned i = 0; i < ARCS_PER_LANE; i++) {
            uint32_t tail = tails[i] & ~LAST_INTO_HEAD;
            shares[i] = tail < copied ? 0 : __ldg(&ranking.shares[tail]);
        }
#pragma unroll
        for (unsigned i = 0; i < ARCS_PER_LANE; i++) {
            uint32_t tail = tails[i] & ~LAST_INTO_HEAD;
            if (tail < copied && first + i * WARP < inflow.arc_count)
                shares[i] = copied_shares[tail];
            add_shares(ranking.gathered, open,
                       has_weights ? fraction_of_share(shares[i], fractions[i]) : shares[i],
                       tails[i] & LAST_INTO_HEAD, storage[warp]);
        }
        /* After the last head there is none, but then nothing is held. */
        int64_t rest = sum_over_warp(open.held);
        if (lane_id() == 0 && rest > 0)
            atomic_add64(&ranking.gathered[open.head], rest);
    }
}

} // namespace

bool gpu_gather_shares(Workspace *workspace, const Ranking *ranking)
{
    auto *kernel = ranking->inflow.fractions ? gather_kernel<true> : gather_kernel<false>;
    int most = 0;
    gpu_stream(workspace); /* the kernel's limit is set for the thread's current GPU */
    if (!gpu_check(workspace, cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin,
                                                     workspace_device(workspace)->status.ordinal)))
        return false;
    /* All jobs share that limit, so each sets it to the same. */
    size_t room = LESSER(MOST_COPIED_BYTES, static_cast<size_t>(most) * 2 / 3);
    uint32_t copied = LESSER(ranking->inflow.vertex_count, room / sizeof(int64_t));
    uint32_t runs = divide_up(ranking->inflow.arc_count, INFLOW_RUN);
    size_t blocks =
        LESSER(divide_up(runs, GATHER_WARPS), static_cast<size_t>(gpu_multiprocessors(workspace)));
    return gpu_check(workspace, cudaFuncSetAttribute(
                                    kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, room)) &&
           launch_with_shared(workspace, kernel, blocks, GATHER_THREADS, copied * sizeof(int64_t),
                              *ranking, runs, copied);
}

INFLOW_PASSES(DEFINE_GPU_PASS)
PAGERANK_PASSES(DEFINE_GPU_PASS)
