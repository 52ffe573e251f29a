/* Tiles of any size, with any walls and conductivities. */
#include "common/launch.cuh"
#include "poisson/tiles.cuh"

namespace
{

constexpr int THREAD_CELLS = 4;
constexpr int MOST_THREADS = MAX_TILE_2D * MAX_TILE_2D / THREAD_CELLS;
constexpr unsigned LINE_THREADS = 128;

/*
 * A block to a tile, which lies in shared memory. A thread has a few cells of one column, or of the
 * row if there is only one, and keeps their coefficients in registers.
 */
template <bool is_flat>
__global__ void __launch_bounds__(MOST_THREADS)
    block_kernel(const __grid_constant__ Relaxation pass, const uint8_t *skipped)
{
    extern __shared__ double memory[];
    if (skipped && skipped[blockIdx.x])
        return;
    const JacobiTile tile = jacobi_tile_at(&pass, blockIdx.x);
    const int pitch = is_flat ? 1 : tile.across.length;
    const int length = is_flat ? tile.across.length : tile.down.length;
    const int thread = static_cast<int>(threadIdx.x);
    const int aside = thread % pitch;
    const int first = thread / pitch * THREAD_CELLS;
    const bool works = first < length;
    double *own = memory + (first + 1) * pitch + aside;
    for (int i = thread; i < pitch; i += static_cast<int>(blockDim.x))
        memory[i] = memory[(round_up(length, THREAD_CELLS) + 1) * pitch + i] = 0;

    Update updates[THREAD_CELLS] = {};
    double values[THREAD_CELLS] = {};
    const size_t step = is_flat ? 1 : pass.stencil.width;
    const size_t first_cell = tile.first_cell + first * step + aside;
#pragma unroll
    for (int i = 0; i < THREAD_CELLS; i++)
        if (first + i < length) {
            updates[i] = is_flat ? update_in_tile(&pass, &tile, first + i, 0)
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
            double next = fma(of[is_flat ? WEST : NORTH], before,
                              fma(of[is_flat ? EAST : SOUTH], after, updates[i].constant));
            if constexpr (!is_flat)
                next = fma(of[WEST], own[i * pitch - 1], fma(of[EAST], own[i * pitch + 1], next));
            before = values[i];
            values[i] = next;
        }
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < THREAD_CELLS; i++)
        if ((is_flat ? is_kept(&tile, first + i, 0) : is_kept(&tile, aside, first + i)) &&
            is_free_cell(pass.stencil.cells[first_cell + i * step]))
            pass.to[first_cell + i * step] = values[i];
}

bool launch_blocks(const Problem *problem, const Relaxation &pass, const uint8_t *skipped)
{
    bool is_flat = pass.stencil.height == 1;
    size_t columns = LESSER(pass.across.size, pass.across.extent);
    size_t pitch = is_flat ? 1 : columns;
    size_t strips =
        divide_up(is_flat ? columns : LESSER(pass.down.size, pass.down.extent), THREAD_CELLS);
    cudaLaunchConfig_t shape = {static_cast<unsigned>(jacobi_tiles(&pass)),
                                static_cast<unsigned>(round_up(strips * pitch, WARP)),
                                (strips * THREAD_CELLS + 2) * pitch * sizeof(double),
                                gpu_stream(problem->device),
                                nullptr,
                                0};
    return gpu_check(problem->device,
                     cudaLaunchKernelEx(&shape, is_flat ? block_kernel<true> : block_kernel<false>,
                                        pass, skipped));
}

template <int cells> struct Line {
    double values[cells];
    double west[cells];
    double east[cells];
    double constants[cells];
    unsigned free_cells;
};

/* As update_in_tile, but each load is made once and waits for no other. */
template <int cells, bool varies>
__device__ Line<cells> load_line(const Relaxation &pass, uint32_t first_cell, int first, int length)
{
    const Stencil &stencil = pass.stencil;
    const uint32_t count = stencil.grids * stencil.width;
    const uint8_t *own_faces = stencil.cells + first_cell;
    const double *own_values = pass.from + first_cell;
    const double *own_sources = stencil.source + first_cell;
    double values[cells + 2], resistivities[cells + 2];
#pragma unroll
    for (int i = 0; i < cells + 2; i++) {
        uint32_t cell = first_cell + i - 1;
        values[i] = cell < count ? __ldg(own_values + i - 1) : 0;
        resistivities[i] = varies && cell < count ? __ldg(&stencil.resistivity[cell]) : 1;
    }
    Line<cells> line = {};
#pragma unroll
    for (int i = 0; i < cells; i++) {
        bool inside = first + i < length;
        uint8_t faces = inside ? __ldg(own_faces + i) : 0;
        double source = inside && stencil.source ? __ldg(own_sources + i) : 0;
        line.free_cells |= unsigned{is_free_cell(faces)} << i;
        bool to_west = is_free_cell(faces) && (faces & OPEN(WEST));
        bool to_east = is_free_cell(faces) && (faces & OPEN(EAST));
        double inverse = to_west && to_east ? 0.5 : 1;
        double west = to_west ? inverse : 0;
        double east = to_east ? inverse : 0;
        if constexpr (varies) {
            west = to_west ? 2 / (resistivities[i] + resistivities[i + 1]) : 0;
            east = to_east ? 2 / (resistivities[i + 1] + resistivities[i + 2]) : 0;
            inverse = is_free_cell(faces) ? 1 / (west + east) : 0;
            west *= inverse;
            east *= inverse;
        }
        double constant = is_free_cell(faces) ? inverse * source : values[i + 1];
        bool is_first = i == 0 && first == 0;
        bool is_last = first + i + 1 == length;
        constant = is_first ? fma(west, values[i], constant) : constant;
        line.constants[i] = is_last ? fma(east, values[i + 2], constant) : constant;
        line.west[i] = is_first ? 0 : west;
        line.east[i] = is_last ? 0 : east;
        line.values[i] = values[i + 1];
    }
    return line;
}

/* A few lanes of a warp to a tile of a flat grid, all in registers. They are 2^lane_bits. */
template <int cells, bool varies>
__global__ void __launch_bounds__(LINE_THREADS)
    line_kernel(const __grid_constant__ Relaxation pass, uint32_t tiles, int lane_bits)
{
    __shared__ double staged[LINE_THREADS * (cells + 1)];
    const uint32_t number = (size_t{blockIdx.x} * LINE_THREADS + threadIdx.x) >> lane_bits;
    const int first = static_cast<int>(threadIdx.x & ((1U << lane_bits) - 1)) * cells;
    const uint32_t grid = LESSER(number, tiles - 1) / pass.across.tiles;
    const Stretch stretch =
        stretch_at(&pass.across, LESSER(number, tiles - 1) - grid * pass.across.tiles);
    const uint32_t first_cell = grid * pass.stencil.width + stretch.begin + first;
    Line<cells> line = load_line<cells, varies>(pass, first_cell, first, stretch.length);
#pragma unroll 4
    for (uint32_t sweep = 0; sweep < pass.sub_iterations; sweep++) {
        double before = __shfl_up_sync(ALL_LANES, line.values[cells - 1], 1);
        double last = __shfl_down_sync(ALL_LANES, line.values[0], 1);
#pragma unroll
        for (int i = 0; i < cells; i++) {
            double after = i + 1 < cells ? line.values[i + 1] : last;
            double next = fma(line.west[i], before, fma(line.east[i], after, line.constants[i]));
            before = line.values[i];
            line.values[i] = next;
        }
    }
    /* Stores go by way of shared memory, so that those of a warp are side by side. */
    unsigned from_begin = ~0U << min(max(stretch.kept_begin - first, 0), cells);
    unsigned from_end = ~0U << min(max(stretch.kept_end - first, 0), cells);
    unsigned kept = number < tiles ? line.free_cells & from_begin & ~from_end : 0;
#pragma unroll
    for (int i = 0; i < cells; i++)
        staged[threadIdx.x * (cells + 1) + i] = line.values[i];
    __syncwarp();
    const unsigned item = threadIdx.x % cells;
#pragma unroll
    for (unsigned i = 0; i < cells; i++) {
        unsigned owner = threadIdx.x / WARP * WARP + (i * WARP + threadIdx.x % WARP) / cells;
        uint32_t cell = __shfl_sync(ALL_LANES, first_cell, static_cast<int>(owner % WARP)) + item;
        if (__shfl_sync(ALL_LANES, kept, static_cast<int>(owner % WARP)) >> item & 1)
            pass.to[cell] = staged[owner * (cells + 1) + item];
    }
}

template <int cells> bool launch_lines(const Problem *problem, const Relaxation &pass, int length)
{
    int lane_bits = length > cells ? bit_length(divide_up(length, cells) - 1) : 0;
    size_t tiles = jacobi_tiles(&pass);
    return launch(problem->device,
                  pass.stencil.resistivity ? line_kernel<cells, true> : line_kernel<cells, false>,
                  divide_up(tiles << lane_bits, LINE_THREADS), LINE_THREADS, pass,
                  static_cast<uint32_t>(tiles), lane_bits);
}

} // namespace

bool launch_cycle(const Problem *problem, const Relaxation &pass, const TilePlan &plan)
{
    int length = LESSER(pass.across.size, pass.across.extent);
    if (pass.stencil.height == 1 && length <= 4 * int{WARP})
        return launch_lines<4>(problem, pass, length);
    if (pass.stencil.height == 1 && length <= 8 * int{WARP})
        return launch_lines<8>(problem, pass, length);
    return (!plan.free_cells || launch_even_tiles(problem, pass, plan)) &&
           (!plan.has_others || launch_blocks(problem, pass, plan.is_even));
}
