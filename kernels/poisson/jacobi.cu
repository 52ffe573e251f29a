/*
 * The Jacobi methods on a GPU; poisson/jacobi.c explains them. This file has the plain sweep, and
 * chooses among the three kernels for tiles. A solve may take millions of steps of a few
 * microseconds each, so launching them one by one would take longer than running them. They are
 * captured once in a CUDA graph, which is launched again and again.
 */
#include "common/sum.cuh"
#include "poisson/tiles.cuh"

JACOBI_PASSES(DEFINE_GPU_PASS)

namespace
{

constexpr unsigned STRIP_THREADS = 256;
constexpr unsigned STRIP_CELLS = 4;

/* Even, so that the graph ends in the buffer that it began in. */
constexpr uint64_t GRAPH_STEPS = 32;

/* A launch takes about as long as this many updates of a cell. */
constexpr double LAUNCH_COST = 5e5;

struct Plan {
    TilePlan tiles;
    cudaGraphExec_t graph;
    const double *graph_from;
};

/*
 * For grids with one conductivity and spacing. A thread goes down a column, so most of what lies
 * above and below a cell is in its registers. A 1-D grid is cut into rows, which are not coupled to
 * each other vertically.
 */
template <bool is_1d>
__global__ void __launch_bounds__(STRIP_THREADS)
    sweep_kernel(const uint8_t *__restrict__ cells, const double *__restrict__ source,
                 const double *__restrict__ from, double *__restrict__ to, uint32_t count,
                 uint32_t pitch, Weights weights, double full_inverse)
{
    uint32_t thread = blockIdx.x * STRIP_THREADS + threadIdx.x;
    uint32_t first = thread / pitch * pitch * (STRIP_CELLS - 1) + thread;
    if (first >= count)
        return;
    double column[STRIP_CELLS + 2], west[STRIP_CELLS], east[STRIP_CELLS], inflow[STRIP_CELLS];
    uint8_t faces[STRIP_CELLS];
#pragma unroll
    for (unsigned i = 0; !is_1d && i < STRIP_CELLS + 2; i++) {
        uint32_t cell = first + (i - 1) * pitch;
        column[i] = cell < count ? from[cell] : 0;
    }
#pragma unroll
    for (unsigned i = 0; i < STRIP_CELLS; i++) {
        uint32_t cell = first + i * pitch;
        faces[i] = cell < count ? cells[cell] : 0;
        inflow[i] = cell < count && source ? source[cell] : 0;
        west[i] = cell - 1 < count ? from[cell - 1] : 0;
        east[i] = cell + 1 < count ? from[cell + 1] : 0;
    }
    constexpr unsigned FULL = ROLE_FREE | (is_1d ? OPEN(WEST) | OPEN(EAST) : ALL_OPEN);
#pragma unroll
    for (unsigned i = 0; i < STRIP_CELLS; i++) {
        if (faces[i] == FULL) {
            double sum = fma(weights.across, west[i] + east[i], inflow[i]);
            if constexpr (!is_1d)
                sum = fma(weights.down, column[i] + column[i + 2], sum);
            to[first + i * pitch] = sum * full_inverse;
        } else if (is_free_cell(faces[i])) {
            const double around[SIDES] = {west[i], east[i], is_1d ? 0 : column[i],
                                          is_1d ? 0 : column[i + 2]};
            double sum = inflow[i], diagonal = 0;
#pragma unroll
            for (int side = 0; side < SIDES; side++) {
                double weight = side < NORTH ? weights.across : weights.down;
                weight = faces[i] & OPEN(side) ? weight : 0;
                sum = fma(weight, around[side], sum);
                diagonal += weight;
            }
            to[first + i * pitch] = sum / diagonal;
        }
    }
}

bool launch_sweep(const Problem *problem, const Relaxation &pass)
{
    const Stencil &stencil = pass.stencil;
    if (stencil.resistivity || !problem->weights_agree)
        return gpu_relax_cell(problem->device, &pass, problem->sums);
    bool is_1d = stencil.height == 1;
    uint32_t count = stencil_cells(&stencil);
    uint32_t pitch = is_1d ? STRIP_THREADS : stencil.width;
    Weights weights = problem->first_weights;
    size_t threads = divide_up(count, size_t{pitch} * STRIP_CELLS) * pitch;
    return launch(problem->device, is_1d ? sweep_kernel<true> : sweep_kernel<false>,
                  divide_up(threads, STRIP_THREADS), STRIP_THREADS, stencil.cells, stencil.source,
                  pass.from, pass.to, count, pitch, weights,
                  0.5 / (weights.across + (is_1d ? 0 : weights.down)));
}

bool plan_tiles(Workspace *device, const Relaxation &pass, TilePlan *plan)
{
    plan->has_others = true;
    return (pass.stencil.height == 1 ? plan_lines : plan_uniform_tiles)(device, pass, plan);
}

bool launch_cycle(const Problem *problem, const Relaxation &pass, const TilePlan &plan)
{
    if (plan.coefficients &&
        !(pass.stencil.height == 1 ? launch_lines(problem->device, pass, plan)
                                   : launch_uniform_tiles(problem, pass, plan)))
        return false;
    return !plan.has_others || launch_blocks(problem->device, pass, plan.is_uniform);
}

bool launch_step(Relaxer *relaxer, const Plan &plan)
{
    bool launched = relaxer->pass.sub_iterations
                        ? launch_cycle(relaxer->problem, relaxer->pass, plan.tiles)
                        : launch_sweep(relaxer->problem, relaxer->pass);
    swap_buffers(&relaxer->pass);
    return launched;
}

bool capture_graph(Relaxer *relaxer, Plan *plan)
{
    Workspace *device = relaxer->problem->device;
    cudaStream_t stream = gpu_stream(device);
    if (!gpu_check(device, cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal)))
        return false;
    plan->graph_from = relaxer->pass.from;
    bool captured = true;
    for (uint64_t step = 0; captured && step < GRAPH_STEPS; step++)
        captured = launch_step(relaxer, *plan);
    cudaGraph_t graph = nullptr;
    captured = gpu_check(device, cudaStreamEndCapture(stream, &graph)) && captured &&
               gpu_check(device, cudaGraphInstantiate(&plan->graph, graph, 0));
    if (graph)
        cudaGraphDestroy(graph);
    return captured;
}

bool queue_steps(Relaxer *relaxer, Plan *plan, uint64_t count)
{
    Workspace *device = relaxer->problem->device;
    if (count >= 2 * GRAPH_STEPS && !plan->graph && !capture_graph(relaxer, plan))
        return false;
    while (count > 0) {
        bool by_graph = count >= GRAPH_STEPS && relaxer->pass.from == plan->graph_from;
        if (!(by_graph ? gpu_check(device, cudaGraphLaunch(plan->graph, gpu_stream(device)))
                       : launch_step(relaxer, *plan)))
            return false;
        count -= by_graph ? GRAPH_STEPS : 1;
    }
    return true;
}

double step_cost(const Relaxation &pass)
{
    return LAUNCH_COST + static_cast<double>(stencil_cells(&pass.stencil)) +
           static_cast<double>(jacobi_tiles(&pass)) * tile_cost(pass);
}

} // namespace

bool gpu_relax(Relaxer *relaxer, uint64_t count)
{
    const Problem *problem = relaxer->problem;
    auto *plan = static_cast<Plan *>(relaxer->plan);
    if (!plan) {
        relaxer->plan = plan = ALLOCATE_ZEROED(problem->host, Plan, 1);
        if (!plan || (relaxer->pass.sub_iterations &&
                      !plan_tiles(problem->device, relaxer->pass, &plan->tiles)))
            return false;
    }
    auto at_once = static_cast<uint64_t>(QUEUED_UPDATES / step_cost(relaxer->pass)) + 1;
    if (at_once > GRAPH_STEPS)
        at_once = round_up(at_once, GRAPH_STEPS);
    for (uint64_t done = 0; done < count; done += at_once)
        if (!queue_steps(relaxer, plan, LESSER(at_once, count - done)) ||
            (done + at_once < count && !workspace_finish(problem->device)) ||
            !monitor_running(workspace_monitor(problem->device)))
            return false;
    return true;
}

void gpu_relaxer_close(Relaxer *relaxer)
{
    const auto *plan = static_cast<const Plan *>(relaxer->plan);
    if (!plan)
        return;
    if (plan->graph)
        cudaGraphExecDestroy(plan->graph);
    workspace_release(relaxer->problem->device, plan->tiles.coefficients);
    workspace_release(relaxer->problem->device, plan->tiles.free_cells);
    workspace_release(relaxer->problem->device, plan->tiles.is_uniform);
    workspace_release(relaxer->problem->host, plan);
}
