/* The graph passes on a GPU. */
#include <cub/block/block_reduce.cuh>

#include "graph/arc_pass.cuh"
#include "graph/ops.h"

namespace
{

constexpr unsigned SURVEY_THREADS = 512;

__global__ void __launch_bounds__(SURVEY_THREADS)
    survey_kernel(const Chunk *chunks, EdgeLayout layout, Survey *surveys)
{
    const Chunk chunk = chunks[blockIdx.x];
    Survey survey = empty_survey();
    for (uint32_t row = threadIdx.x; row < chunk.rows; row += SURVEY_THREADS)
        survey_row(&survey, &layout, &chunk, row);

    using Reduce = cub::BlockReduce<Survey, SURVEY_THREADS>;
    __shared__ Reduce::TempStorage storage;
    survey = Reduce(storage).Reduce(
        survey, [](const Survey &a, const Survey &b) { return survey_merge(a, &b); });
    if (threadIdx.x == 0)
        surveys[blockIdx.x] = survey;
}

template <typename Step> struct EachEnd {
    static __device__ void run(const Build *build, const Chunk *chunk, uint32_t row)
    {
        for (int end = EDGE_SOURCE; end <= last_tail_end(&build->layout); end++)
            Step::run(build, chunk, row, end);
    }
};

} // namespace

bool gpu_survey_chunks(Workspace *workspace, const Input *input, const EdgeLayout *layout,
                       Survey *surveys)
{
    return launch(workspace, survey_kernel, input->chunk_count, SURVEY_THREADS,
                  input->device_chunks, *layout, surveys);
}

#define DEFINE_GPU_END_PASS(step, Type)                                                            \
    DEFINE_STEP(step, Type)                                                                        \
    END_SIGNATURE(gpu_##step, Type)                                                                \
    {                                                                                              \
        return row_pass<EachEnd<step##_step>>(workspace, arguments, input);                        \
    }

GRAPH_PASSES(DEFINE_GPU_PASS)
