/* The classic vote, and the peaks of slices, on a GPU. */
#include "common/launch.cuh"
#include "hough/votes/classic_steps.h"

namespace
{

/* A warp takes one point of the template in one slice, so that it reads consecutive edges. */
__global__ void __launch_bounds__(PASS_THREADS)
    classic_vote_kernel(const __grid_constant__ ClassicVote vote,
                        const __grid_constant__ SliceStack stack)
{
    size_t warp = (size_t{blockIdx.x} * PASS_THREADS + threadIdx.x) / WARP;
    auto layer = static_cast<uint32_t>(warp / vote.sample.count);
    if (layer < stack.count)
        vote_with_point(&vote, &stack, layer, warp % vote.sample.count, threadIdx.x % WARP, WARP);
}

__global__ void __launch_bounds__(PASS_THREADS)
    slice_peaks_kernel(const __grid_constant__ SliceStack stack)
{
    uint32_t cell = blockIdx.x * PASS_THREADS + threadIdx.x;
    uint32_t row = cell / stack.plane.width;
    uint32_t layer = row / stack.plane.height;
    if (layer < stack.count)
        list_slice_peak(&stack, layer, cell % stack.plane.width, row % stack.plane.height);
}

} // namespace

bool gpu_cast_classic(Workspace *workspace, const SliceStack *stack, void *vote)
{
    const auto *classic = static_cast<const ClassicVote *>(vote);
    size_t warps = size_t{stack->count} * classic->sample.count;
    return launch(workspace, classic_vote_kernel, divide_up(warps, PASS_THREADS / WARP),
                  PASS_THREADS, *classic, *stack);
}

bool gpu_list_slice_peaks(Workspace *workspace, const SliceStack *stack)
{
    return launch(workspace, slice_peaks_kernel,
                  divide_up(stack->count * plane_cells(stack->plane), PASS_THREADS), PASS_THREADS,
                  *stack);
}
