/* The coarse vote and the refinement on a GPU. */
#include "common/launch.cuh"
#include "hough/shapes/coarse_steps.h"
#include "hough/shapes/refine_steps.h"

namespace
{

constexpr unsigned GATHERING_THREADS = 128; /* few, so that a small level fills many blocks */
constexpr unsigned CELLS_PER_THREAD = sizeof(uint32_t);

/* Four cells' votes are the bytes of one word, which starts at any byte. */
__device__ uint32_t load_votes(const uint32_t *words, uint32_t offset)
{
    const uint32_t *word = words + offset / 4;
    return __funnelshift_r(__ldg(word), __ldg(word + 1), offset * 8);
}

__global__ void __launch_bounds__(GATHERING_THREADS)
    gather_kernel(const __grid_constant__ CoarseVote vote)
{
    constexpr unsigned GROUP_OFFSETS = GROUP_SLICES * GATHERED_POINTS;
    __shared__ uint32_t offsets[GROUP_OFFSETS];
    for (unsigned i = threadIdx.x; i < GROUP_OFFSETS; i += GATHERING_THREADS)
        offsets[i] = vote.offsets[blockIdx.y * GROUP_OFFSETS + i];
    __syncthreads();
    const AngleGroup group = angle_group(&vote, blockIdx.y);
    const uint32_t cells = vote.row_cells * vote.field.height;
    const uint32_t cell = (blockIdx.x * GATHERING_THREADS + threadIdx.x) * CELLS_PER_THREAD;
    if (cell >= cells)
        return;
    const auto *words = reinterpret_cast<const uint32_t *>(
        vote.responses + size_t{cell / vote.row_cells} * vote.map_width + cell % vote.row_cells);

    uint32_t best[CELLS_PER_THREAD] = {};
    for (uint32_t slice = 0; slice < group.slices; slice++) {
        const uint32_t *offset = offsets + size_t{slice} * size_t{GATHERED_POINTS};
        uint32_t votes[2] = {};
#pragma unroll 8
        for (int point = 0; point < POINTS_PER_BYTE; point++, offset += 2) {
            votes[0] += load_votes(words, offset[0]);
            votes[1] += load_votes(words, offset[1]);
        }
        for (unsigned i = 0; i < CELLS_PER_THREAD; i++) {
            uint32_t sum = (votes[0] >> 8 * i & 0xff) + (votes[1] >> 8 * i & 0xff);
            best[i] = max(best[i], sum * GROUP_SLICES | slice);
        }
    }
    for (unsigned i = 0; i < CELLS_PER_THREAD; i++)
        vote.best[size_t{blockIdx.y} * cells + cell + i] =
            static_cast<uint16_t>(best[i] / GROUP_SLICES < vote.min_votes ? 0 : best[i]);
}

} // namespace

bool gpu_gather_votes(Workspace *workspace, const CoarseVote *vote, size_t count)
{
    size_t cells = static_cast<size_t>(vote->row_cells) * vote->field.height;
    return launch(workspace, gather_kernel,
                  dim3(divide_up(cells / CELLS_PER_THREAD, GATHERING_THREADS), count),
                  GATHERING_THREADS, *vote);
}

COARSE_PASSES(DEFINE_GPU_PASS)
REFINE_PASSES(DEFINE_GPU_PASS)
