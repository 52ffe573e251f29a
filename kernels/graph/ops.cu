/* The graph passes on a GPU. */
#include <cub/block/block_reduce.cuh>

#include "graph/balance.cuh"
#include "graph/ops.h"

namespace
{

constexpr unsigned SURVEY_THREADS = 512;
constexpr unsigned ARCS_PER_WARP = 512;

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

template <typename Step, typename Test, typename Arguments>
__global__ void arc_kernel(const __grid_constant__ Arguments arguments, const uint32_t *first_arc,
                           uint32_t vertices, uint32_t arcs)
{
    ArcRun run = run_of_warp((blockIdx.x * blockDim.x + threadIdx.x) / WARP,
                             gridDim.x * blockDim.x / WARP, arcs);
    uint32_t base = blockIdx.y * vertices;
    walk_run(
        run, first_arc, vertices, [&](uint32_t tail) { return Test::run(&arguments, base + tail); },
        [](bool passed) { return __ballot_sync(ALL_LANES, passed); },
        [&](bool active, uint32_t arc, uint32_t first_tail, unsigned tail_lane, bool) {
            if (active)
                Step::run(&arguments, base, base + first_tail + tail_lane, arc);
        });
}

template <typename Step, typename Test, typename Arguments>
bool arc_pass(Workspace *workspace, const Arguments *arguments, const Graph *graph, uint32_t lanes)
{
    dim3 blocks(divide_up(graph->arc_count, size_t{ARCS_PER_WARP} * PASS_THREADS / WARP), lanes);
    return launch(workspace, arc_kernel<Step, Test, Arguments>, blocks, PASS_THREADS, *arguments,
                  graph->first_arc, graph->vertex_count, graph->arc_count);
}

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

#define DEFINE_GPU_ARC_PASS(step, Type, test)                                                      \
    DEFINE_STEP(step, Type)                                                                        \
    struct step##_test {                                                                           \
        static __device__ bool run(const Type *arguments, uint32_t tail)                           \
        {                                                                                          \
            return test(arguments, tail);                                                          \
        }                                                                                          \
    };                                                                                             \
    ARC_SIGNATURE(gpu_##step, Type)                                                                \
    {                                                                                              \
        return arc_pass<step##_step, step##_test>(workspace, arguments, graph, lanes);             \
    }

GRAPH_PASSES(DEFINE_GPU_PASS)
