/* The passes of graph/arc_pass.h on a GPU. */
#pragma once

#include "graph/arc_pass.h"
#include "graph/balance.cuh"

constexpr unsigned ARCS_PER_WARP = 512;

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
