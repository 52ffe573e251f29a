/* Tiles of any size, with any walls and conductivities. */
#include "poisson/tiles.cuh"

namespace
{

constexpr int THREAD_CELLS = 4;
constexpr int MAX_BLOCK_THREADS = MAX_TILE_2D * MAX_TILE_2D / THREAD_CELLS;

/*
 * A block to a tile, which lies in shared memory. A thread has a few cells of one column, or of the
 * row if there is only one, and keeps their coefficients in registers.
 */
template <bool is_1d>
__global__ void __launch_bounds__(MAX_BLOCK_THREADS)
    block_kernel(const __grid_constant__ Relaxation pass, const uint8_t *skipped,
                 uint32_t first_tile)
{
    extern __shared__ double memory[];
    if (skipped && skipped[first_tile + blockIdx.x])
        return;
    const JacobiTile tile = jacobi_tile_at(&pass, first_tile + blockIdx.x);
    const int pitch = is_1d ? 1 : tile.across.length;
    const int length = is_1d ? tile.across.length : tile.down.length;
    const int thread = static_cast<int>(threadIdx.x);
    const int aside = thread % pitch;
    const int first = thread / pitch * THREAD_CELLS;
    const bool works = first < length;
    double *own = memory + (first + 1) * pitch + aside;
    for (int i = thread; i < pitch; i += static_cast<int>(blockDim.x))
        memory[i] = memory[(round_up(length, THREAD_CELLS) + 1) * pitch + i] = 0;

    Update updates[THREAD_CELLS] = {};
    double values[THREAD_CELLS] = {};
    const size_t step = is_1d ? 1 : pass.stencil.width;
    const size_t first_cell = tile.first_cell + first * step + aside;
#pragma unroll
    for (int i = 0; i < THREAD_CELLS; i++)
        if (first + i < length) {
            updates[i] = is_1d ? update_in_tile(&pass, &tile, first + i, 0)
                               : update_in_tile(&pass, &tile, aside, first + i);
            values[i] = pass.from[first_cell + i * step];
        }
    for (uint32_t sweep = 0; sweep < pass.sub_iterations; sweep++) {
#pragma unroll
        for (int i = 0; works && i < THREAD_CELLS; i++)
            own[i * pitch] = values[i];
        __syncthreads();
        double before = works ? own[-pitch] : 0;
#pragma unroll
        for (int i = 0; works && i < THREAD_CELLS; i++) {
            const double *of = updates[i].of;
            double after = i + 1 < THREAD_CELLS ? values[i + 1] : own[THREAD_CELLS * pitch];
            double next = fma(of[is_1d ? WEST : NORTH], before,
                              fma(of[is_1d ? EAST : SOUTH], after, updates[i].constant));
            if constexpr (!is_1d)
                next = fma(of[WEST], own[i * pitch - 1], fma(of[EAST], own[i * pitch + 1], next));
            before = values[i];
            values[i] = next;
        }
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < THREAD_CELLS; i++)
        if ((is_1d ? is_kept(&tile, first + i, 0) : is_kept(&tile, aside, first + i)) &&
            is_free_cell(pass.stencil.cells[first_cell + i * step]))
            pass.to[first_cell + i * step] = values[i];
}

} // namespace

bool launch_blocks(Workspace *device, const Relaxation &pass, const uint8_t *skipped)
{
    bool is_1d = pass.stencil.height == 1;
    size_t columns = LESSER(pass.across.size, pass.across.extent);
    size_t pitch = is_1d ? 1 : columns;
    size_t strips =
        divide_up(is_1d ? columns : LESSER(pass.down.size, pass.down.extent), THREAD_CELLS);
    size_t threads = round_up(strips * pitch, WARP);
    size_t bytes = (strips * THREAD_CELLS + 2) * pitch * sizeof(double);
    /* With much overlap a cycle can take a minute, and a cancel must not wait for it. */
    size_t tiles = jacobi_tiles(&pass);
    auto at_once = static_cast<size_t>(QUEUED_UPDATES / tile_cost(pass)) + 1;
    for (size_t first = 0; first < tiles; first += at_once) {
        if (first > 0 && !(workspace_finish(device) && monitor_running(workspace_monitor(device))))
            return false;
        if (!launch_with_shared(device, is_1d ? block_kernel<true> : block_kernel<false>,
                                LESSER(at_once, tiles - first), threads, bytes, pass, skipped,
                                static_cast<uint32_t>(first)))
            return false;
    }
    return true;
}
