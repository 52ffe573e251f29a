/*
 * The usual tile: 32 x 32, of one conductivity, and with no closed face at a free cell. One warp
 * keeps all of it in registers, 4 x 8 cells to a lane, and a sweep needs no barrier. Shared memory
 * could not feed the arithmetic units; it only rearranges the tile on the way in and out.
 */
#include "poisson/tiles.cuh"

namespace
{

constexpr int SIZE = WARP;
constexpr int COLUMNS = 4;
constexpr int ROWS = 8;
constexpr int LANES_ACROSS = SIZE / COLUMNS;
constexpr int PITCH = SIZE + 4;
constexpr int WARPS_PER_MULTIPROCESSOR = 8;

using Cells = double[ROWS][COLUMNS];

/* Lanes that read a row together, or their own cells together, use different banks. */
__device__ int staged_at(int column, int row)
{
    return row * PITCH + column + column / 16 + row / ROWS % 2 * 2;
}

__device__ int first_column()
{
    return static_cast<int>(threadIdx.x) % LANES_ACROSS * COLUMNS;
}

__device__ int first_row()
{
    return static_cast<int>(threadIdx.x) / LANES_ACROSS * ROWS;
}

/* Where the plan keeps the scaled source of this lane's cell. */
__device__ size_t own_slot(int cell)
{
    return size_t{blockIdx.x} * SIZE * SIZE + threadIdx.x + cell * WARP;
}

__device__ double inverse_diagonal(Weights weights)
{
    return 0.5 / (weights.across + weights.down);
}

__global__ void plan_kernel(const __grid_constant__ Relaxation pass, TilePlan plan,
                            uint32_t *others)
{
    const JacobiTile tile = jacobi_tile_at(&pass, blockIdx.x);
    const double inverse = inverse_diagonal(pass.stencil.weights[tile.grid]);
    uint32_t free_cells = 0;
    bool is_uniform = true;
    for (int i = 0; i < ROWS * COLUMNS; i++) {
        int column = first_column() + i % COLUMNS;
        int row = first_row() + i / COLUMNS;
        bool inside = column < tile.across.length && row < tile.down.length;
        size_t at = tile.first_cell + row * size_t{pass.stencil.width} + column;
        uint8_t cell = inside ? pass.stencil.cells[at] : 0;
        free_cells |= uint32_t{is_free_cell(cell)} << i;
        is_uniform &= !is_free_cell(cell) || (cell & ALL_OPEN) == ALL_OPEN;
        plan.coefficients[own_slot(i)] =
            inside && pass.stencil.source ? inverse * pass.stencil.source[at] : 0;
    }
    is_uniform = __all_sync(ALL_LANES, is_uniform);
    plan.free_cells[size_t{blockIdx.x} * WARP + threadIdx.x] = is_uniform ? free_cells : 0;
    if (threadIdx.x == 0)
        plan.is_uniform[blockIdx.x] = is_uniform;
    if (threadIdx.x == 0 && !is_uniform)
        atomicOr(others, 1);
}

/*
 * Whatever lies within the arrays is loaded, even past the tile's end or the grid's edge: those
 * cells are not free, and no free cell is beside one that is outside the grid.
 */
template <bool guarded> struct Window {
    const double *from;
    uint32_t first_cell;
    uint32_t width;
    uint32_t cells;

    __device__ double load(int column, int row) const
    {
        int cell = static_cast<int>(first_cell + column + row * width);
        return !guarded || static_cast<uint32_t>(cell) < cells ? __ldg(from + cell) : 0;
    }
};

/* The halo does not change in a cycle, so it is added to the constants of the cells beside it. */
template <bool guarded>
__device__ void load_tile(const Window<guarded> &window, const double *sources, Weights shares,
                          double *staged, Cells &values, Cells &constants)
{
    const int lane = static_cast<int>(threadIdx.x);
    const bool at_west = first_column() == 0;
    const bool at_east = first_column() + COLUMNS == SIZE;
    const bool at_north = first_row() == 0;
    const bool at_south = first_row() + ROWS == SIZE;
    double column[SIZE], beside[ROWS], beyond[COLUMNS];
#pragma unroll
    for (int i = 0; i < ROWS * COLUMNS; i++) {
        int x = i % COLUMNS, y = i / COLUMNS;
        column[i] = window.load(lane, i);
        constants[y][x] = __ldg(sources + own_slot(i));
        if (x == 0)
            beside[y] = window.load(first_column() < SIZE / 2 ? -1 : SIZE, first_row() + y);
        if (y == 0)
            beyond[x] = window.load(first_column() + x, first_row() < SIZE / 2 ? -1 : SIZE);
    }
#pragma unroll
    for (int row = 0; row < SIZE; row++)
        staged[staged_at(lane, row)] = column[row];
    __syncwarp();
    const double *own = staged + staged_at(first_column(), first_row());
#pragma unroll
    for (int i = 0; i < ROWS * COLUMNS; i++) {
        int x = i % COLUMNS, y = i / COLUMNS;
        values[y][x] = own[y * PITCH + x];
        if (x == 0 ? at_west : x == COLUMNS - 1 && at_east)
            constants[y][x] = fma(shares.across, beside[y], constants[y][x]);
        if (y == 0 ? at_north : y == ROWS - 1 && at_south)
            constants[y][x] = fma(shares.down, beyond[x], constants[y][x]);
    }
}

/* By way of shared memory, so that a warp stores whole rows. */
__device__ void store_tile(const Relaxation &pass, const Cells &values, double *staged)
{
    double *own = staged + staged_at(first_column(), first_row());
#pragma unroll
    for (int i = 0; i < ROWS * COLUMNS; i++)
        own[i / COLUMNS * PITCH + i % COLUMNS] = values[i / COLUMNS][i % COLUMNS];
    __syncwarp();
    const int lane = static_cast<int>(threadIdx.x);
    const JacobiTile tile = jacobi_tile_at(&pass, blockIdx.x);
    if (lane < tile.across.kept_begin || lane >= tile.across.kept_end)
        return;
    double *to = pass.to + tile.first_cell + lane;
#pragma unroll
    for (int row = 0; row < SIZE; row++, to += pass.stencil.width)
        if (row >= tile.down.kept_begin && row < tile.down.kept_end)
            *to = staged[staged_at(lane, row)];
}

/*
 * 1 where the neighbouring lane is in the tile, and 0 at its edge. A fused multiply-add applies
 * them at no cost.
 */
struct HaloMasks {
    double west, east, north, south;
};

/*
 * With equal weights, a cell's west and north neighbours are the south and east ones of the cell
 * before it on the diagonal, so each such pair is added once.
 */
template <bool is_masked>
__device__ void sweep_isotropic(Cells &values, const Cells &constants, const HaloMasks &halo_masks,
                                uint32_t free_cells)
{
    double below[COLUMNS], pairs[COLUMNS];
#pragma unroll
    for (int x = 0; x < COLUMNS; x++) {
        double above = __shfl_up_sync(ALL_LANES, values[ROWS - 1][x], LANES_ACROSS);
        double west = x > 0
                          ? values[0][x - 1]
                          : halo_masks.west * __shfl_up_sync(ALL_LANES, values[0][COLUMNS - 1], 1);
        pairs[x] = fma(halo_masks.north, above, west);
        below[x] = __shfl_down_sync(ALL_LANES, values[0][x], LANES_ACROSS);
    }
#pragma unroll
    for (int y = 0; y < ROWS; y++) {
        double next[COLUMNS + 1];
        double east = __shfl_down_sync(ALL_LANES, values[y][0], 1);
        if (y + 1 < ROWS) {
            double west = __shfl_up_sync(ALL_LANES, values[y + 1][COLUMNS - 1], 1);
            next[0] = fma(halo_masks.west, west, values[y][0]);
            next[COLUMNS] = fma(halo_masks.east, east, values[y + 1][COLUMNS - 1]);
        } else {
            next[COLUMNS] = fma(halo_masks.east, east, halo_masks.south * below[COLUMNS - 1]);
        }
#pragma unroll
        for (int x = 1; x < COLUMNS; x++)
            next[x] = y + 1 < ROWS ? values[y + 1][x - 1] + values[y][x]
                                   : fma(halo_masks.south, below[x - 1], values[y][x]);
#pragma unroll
        for (int x = 0; x < COLUMNS; x++) {
            double sum = pairs[x] + next[x + 1];
            if (!is_masked || free_cells >> (y * COLUMNS + x) & 1)
                values[y][x] = fma(0.25, sum, constants[y][x]);
            if (y + 1 < ROWS)
                pairs[x] = next[x];
        }
    }
}

__device__ void sweep_anisotropic(Cells &values, const Cells &constants,
                                  const HaloMasks &halo_masks, Weights shares, uint32_t free_cells)
{
    double above[COLUMNS], below[COLUMNS];
#pragma unroll
    for (int x = 0; x < COLUMNS; x++) {
        above[x] = halo_masks.north * __shfl_up_sync(ALL_LANES, values[ROWS - 1][x], LANES_ACROSS);
        below[x] = halo_masks.south * __shfl_down_sync(ALL_LANES, values[0][x], LANES_ACROSS);
    }
#pragma unroll
    for (int y = 0; y < ROWS; y++) {
        double west = halo_masks.west * __shfl_up_sync(ALL_LANES, values[y][COLUMNS - 1], 1);
        double east = __shfl_down_sync(ALL_LANES, values[y][0], 1);
#pragma unroll
        for (int x = 0; x < COLUMNS; x++) {
            double across =
                x + 1 < COLUMNS ? west + values[y][x + 1] : fma(halo_masks.east, east, west);
            double down = above[x] + (y + 1 < ROWS ? values[y + 1][x] : below[x]);
            west = above[x] = values[y][x];
            if (free_cells >> (y * COLUMNS + x) & 1)
                values[y][x] = fma(shares.across, across, fma(shares.down, down, constants[y][x]));
        }
    }
}

template <bool is_isotropic>
__global__ void __launch_bounds__(WARP, WARPS_PER_MULTIPROCESSOR)
    uniform_kernel(const __grid_constant__ Relaxation pass, const uint32_t *masks,
                   const double *sources)
{
    const uint32_t free_cells = __ldg(&masks[size_t{blockIdx.x} * WARP + threadIdx.x]);
    if (!__any_sync(ALL_LANES, free_cells))
        return;
    const JacobiTile tile = jacobi_tile_at(&pass, blockIdx.x);
    const uint32_t width = pass.stencil.width;
    const auto first_cell = static_cast<uint32_t>(tile.first_cell);
    const auto cells = static_cast<uint32_t>(stencil_cells(&pass.stencil));
    const Weights weights = is_isotropic ? Weights{1, 1} : pass.stencil.weights[tile.grid];
    const double inverse = inverse_diagonal(weights);
    const Weights shares = {weights.across * inverse, weights.down * inverse};
    __shared__ double staged[SIZE * PITCH];
    Cells values, constants;
    if (first_cell > width && first_cell + size_t{SIZE} * width + SIZE < cells)
        load_tile(Window<false>{pass.from, first_cell, width, cells}, sources, shares, staged,
                  values, constants);
    else
        load_tile(Window<true>{pass.from, first_cell, width, cells}, sources, shares, staged,
                  values, constants);
    const HaloMasks halo_masks = {first_column() > 0 ? 1.0 : 0,
                                  first_column() + COLUMNS < SIZE ? 1.0 : 0,
                                  first_row() > 0 ? 1.0 : 0, first_row() + ROWS < SIZE ? 1.0 : 0};
    if constexpr (!is_isotropic)
        for (uint32_t sweep = 0; sweep < pass.sub_iterations; sweep++)
            sweep_anisotropic(values, constants, halo_masks, shares, free_cells);
    else if (__all_sync(ALL_LANES, free_cells == UINT32_MAX))
        for (uint32_t sweep = 0; sweep < pass.sub_iterations; sweep++)
            sweep_isotropic<false>(values, constants, halo_masks, free_cells);
    else
        for (uint32_t sweep = 0; sweep < pass.sub_iterations; sweep++)
            sweep_isotropic<true>(values, constants, halo_masks, free_cells);
    store_tile(pass, values, staged);
}

} // namespace

bool plan_uniform_tiles(Workspace *device, const Relaxation &pass, TilePlan *plan)
{
    size_t tiles = jacobi_tiles(&pass);
    if (pass.stencil.resistivity || pass.across.size != SIZE ||
        !fits_in_plan(pass, tiles * SIZE * SIZE))
        return true;
    plan->coefficients = ALLOCATE(device, double, tiles *SIZE *SIZE);
    plan->free_cells = ALLOCATE(device, uint32_t, tiles * WARP + 1);
    plan->is_uniform = ALLOCATE(device, uint8_t, tiles);
    if (!plan->coefficients || !plan->free_cells || !plan->is_uniform)
        return false;
    uint32_t *others = plan->free_cells + tiles * WARP;
    uint32_t found = 0;
    bool planned = workspace_zero(device, others, sizeof found) &&
                   launch(device, plan_kernel, tiles, WARP, pass, *plan, others) &&
                   workspace_copy(device, &found, others, sizeof found);
    plan->has_others = found != 0;
    return planned;
}

bool launch_uniform_tiles(const Problem *problem, const Relaxation &pass, const TilePlan &plan)
{
    bool is_isotropic = problem->anisotropy == 1;
    return launch(problem->device, is_isotropic ? uniform_kernel<true> : uniform_kernel<false>,
                  jacobi_tiles(&pass), WARP, pass, plan.free_cells, plan.coefficients);
}
