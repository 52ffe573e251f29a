/* The fast vote on a GPU: pairing, and a kernel for each stage under each schedule. */
#include "common/launch.cuh"
#include "hough/votes/pair_join.h"

namespace
{

constexpr unsigned WARPS = PASS_THREADS / WARP;

/*
 * The blocks make two waves at full occupancy, and are enough that no block's 32-bit counts
 * overflow.
 */
constexpr unsigned PARTS_PER_MULTIPROCESSOR = 16;
constexpr unsigned MIN_PARTS = 256;

template <Stage stage, Schedule schedule>
__device__ void vote_into(const Join &join, uint32_t *replica)
{
    size_t entry = size_t{blockIdx.x} * PASS_THREADS + threadIdx.x;
    uint32_t votes = 0;
    if constexpr (schedule == SCHEDULE_BALANCED)
        votes =
            vote_in_part(&join, stage, blockIdx.x, gridDim.x, threadIdx.x, PASS_THREADS, replica);
    else if (entry < join_entries(&join, stage))
        votes = vote_with_entry(&join, stage, entry, replica);
    if (__any_sync(ALL_LANES, votes != 0))
        atomic_add_together(join.votes, votes);
}

/*
 * Each warp has a replica of the rotations in shared memory. The larger accumulators are in global
 * memory.
 */
template <Stage stage, Schedule schedule> __device__ void vote_in_block(const Join &join)
{
    if constexpr (stage == STAGE_ROTATION) {
        __shared__ uint32_t replicas[WARPS][PAIR_DEGREES];
        for (unsigned cell = threadIdx.x % WARP; cell < PAIR_DEGREES; cell += WARP)
            replicas[threadIdx.x / WARP][cell] = 0;
        __syncthreads();
        vote_into<stage, schedule>(join, replicas[threadIdx.x / WARP]);
        __syncthreads();
        for (unsigned cell = threadIdx.x; cell < PAIR_DEGREES; cell += PASS_THREADS) {
            int64_t sum = 0;
            for (const auto &replica : replicas)
                sum += replica[cell];
            if (sum)
                atomic_add64(&join.rotations[cell], sum);
        }
    } else {
        vote_into<stage, schedule>(
            join, replica_at(&join, size_t{blockIdx.x} * WARPS + threadIdx.x / WARP));
    }
}

/* Plain names, so that a profile tells the stage and the schedule. */
#define DEFINE_VOTE_KERNEL(name, stage, schedule)                                                  \
    __global__ void __launch_bounds__(PASS_THREADS) name(const __grid_constant__ Join join)        \
    {                                                                                              \
        vote_in_block<stage, schedule>(join);                                                      \
    }

DEFINE_VOTE_KERNEL(fast_rotation_balanced_kernel, STAGE_ROTATION, SCHEDULE_BALANCED)
DEFINE_VOTE_KERNEL(fast_rotation_occupancy_kernel, STAGE_ROTATION, SCHEDULE_OCCUPANCY)
DEFINE_VOTE_KERNEL(fast_scale_balanced_kernel, STAGE_SCALE, SCHEDULE_BALANCED)
DEFINE_VOTE_KERNEL(fast_scale_occupancy_kernel, STAGE_SCALE, SCHEDULE_OCCUPANCY)
DEFINE_VOTE_KERNEL(fast_position_balanced_kernel, STAGE_POSITION, SCHEDULE_BALANCED)
DEFINE_VOTE_KERNEL(fast_position_occupancy_kernel, STAGE_POSITION, SCHEDULE_OCCUPANCY)

} // namespace

EDGE_PAIR_PASSES(DEFINE_GPU_PASS)
JOIN_PASSES(DEFINE_GPU_PASS)

bool gpu_vote_in_join(Workspace *workspace, const Join *join)
{
    const Stage stage = join->stage;
    using Kernel = void (*)(Join);
    const Kernel balanced[] = {fast_rotation_balanced_kernel, fast_scale_balanced_kernel,
                               fast_position_balanced_kernel};
    const Kernel occupancy[] = {fast_rotation_occupancy_kernel, fast_scale_occupancy_kernel,
                                fast_position_occupancy_kernel};
    if (join->schedule == SCHEDULE_OCCUPANCY)
        return launch(workspace, occupancy[stage],
                      divide_up(join_entries(join, stage), PASS_THREADS), PASS_THREADS, *join);
    unsigned parts = PARTS_PER_MULTIPROCESSOR * gpu_multiprocessors(workspace);
    return launch(workspace, balanced[stage], GREATER(parts, MIN_PARTS), PASS_THREADS, *join);
}
