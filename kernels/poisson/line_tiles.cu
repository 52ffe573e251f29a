/*
 * Tiles of a 1-D grid, with any walls and conductivities: a few lanes keep each in registers. A
 * cycle is so short that working out the coefficients would be half of it, so the plan holds them.
 */
#include "poisson/tiles.cuh"

namespace
{

constexpr unsigned LINE_THREADS = 128;

/* A tile has 2^lane_bits lanes, of `cells` each. */
struct Lines {
    uint32_t tiles;
    int lane_bits;
    int cells;

    __host__ __device__ size_t threads() const
    {
        return round_up(size_t{tiles} << lane_bits, LINE_THREADS);
    }
};

/* The masks have a bit for each of its cells. */
struct alignas(8) Lane {
    uint32_t first_cell;
    uint8_t to_west; /* a free cell of the tile, with that face open */
    uint8_t to_east;
    uint8_t kept;
    bool is_first : 1;
    bool is_last : 1;
};

/*
 * The plan has these for each cell of each thread. With one conductivity it has only the constants,
 * since the masks imply the shares.
 */
enum Plane { CONSTANTS, WEST_SHARES, EAST_SHARES, PLANES };

Lines lines_of(const Relaxation &pass)
{
    int length = LESSER(pass.across.size, pass.across.extent);
    int cells = length <= 4 * int{WARP} ? 4 : 8;
    return {static_cast<uint32_t>(jacobi_tiles(&pass)),
            length > cells ? bit_length(divide_up(length, cells) - 1) : 0, cells};
}

__device__ size_t own_thread()
{
    return size_t{blockIdx.x} * LINE_THREADS + threadIdx.x;
}

/* Where the plan keeps a coefficient. The Lanes come first, and each takes the room of a double. */
__device__ size_t own_slot(int cells, bool varies, Plane plane, int cell)
{
    size_t block = size_t{blockIdx.x} * cells * (varies ? PLANES : 1) + gridDim.x;
    return block * LINE_THREADS + threadIdx.x + (plane * cells + cell) * LINE_THREADS;
}

__global__ void plan_kernel(const __grid_constant__ Relaxation pass, Lines lines, double *plan)
{
    const Stencil *stencil = &pass.stencil;
    const bool varies = stencil->resistivity != nullptr;
    const size_t number = own_thread() >> lines.lane_bits;
    const JacobiTile tile = jacobi_tile_at(&pass, LESSER(number, lines.tiles - 1));
    const int lanes = 1 << lines.lane_bits;
    const int place = static_cast<int>(threadIdx.x) % lanes;
    const int first = place * lines.cells;
    Lane lane = {
        static_cast<uint32_t>(tile.first_cell + first), 0, 0, 0, place == 0, place == lanes - 1};
    for (int i = 0; i < lines.cells; i++) {
        size_t cell = lane.first_cell + i;
        Faces faces = {};
        if (number < lines.tiles && first + i < tile.across.length)
            faces = faces_at(stencil, place_in_grid(stencil, tile.grid, cell));
        double inverse = faces.is_free ? 1 / faces.sum : 0;
        lane.to_west |= unsigned{faces.is_free && faces.weight[WEST] > 0} << i;
        lane.to_east |= unsigned{faces.is_free && faces.weight[EAST] > 0} << i;
        lane.kept |= unsigned{faces.is_free && is_kept(&tile, first + i, 0)} << i;
        plan[own_slot(lines.cells, varies, CONSTANTS, i)] =
            faces.is_free && stencil->source ? inverse * stencil->source[cell] : 0;
        if (varies) {
            plan[own_slot(lines.cells, true, WEST_SHARES, i)] = inverse * faces.weight[WEST];
            plan[own_slot(lines.cells, true, EAST_SHARES, i)] = inverse * faces.weight[EAST];
        }
    }
    reinterpret_cast<Lane *>(plan)[own_thread()] = lane;
}

/* By way of shared memory, so that a warp's stores are side by side. */
template <int cells>
__device__ void store_line(const Lane &lane, const double (&values)[cells], double *to)
{
    __shared__ double staged[LINE_THREADS * (cells + 1)];
#pragma unroll
    for (int i = 0; i < cells; i++)
        staged[threadIdx.x * (cells + 1) + i] = values[i];
    __syncwarp();
    const unsigned item = threadIdx.x % cells;
#pragma unroll
    for (unsigned i = 0; i < cells; i++) {
        unsigned owner =
            threadIdx.x / WARP * WARP + threadIdx.x % WARP / cells + i * (WARP / cells);
        uint32_t cell = __shfl_sync(ALL_LANES, lane.first_cell, static_cast<int>(owner)) + item;
        if (__shfl_sync(ALL_LANES, lane.kept, static_cast<int>(owner)) >> item & 1)
            to[cell] = staged[owner * (cells + 1) + item];
    }
}

template <int cells, bool varies>
__global__ void __launch_bounds__(LINE_THREADS)
    line_kernel(const double *__restrict__ plan, const double *__restrict__ from,
                double *__restrict__ to, uint32_t count, uint32_t sweeps)
{
    const Lane lane = reinterpret_cast<const Lane *>(plan)[own_thread()];
    const double *own = from + lane.first_cell;
    double values[cells], west[cells], east[cells], constants[cells];
#pragma unroll
    for (int i = 0; i < cells; i++) {
        bool to_west = lane.to_west >> i & 1;
        bool to_east = lane.to_east >> i & 1;
        double share = to_west && to_east ? 0.5 : 1;
        double constant = plan[own_slot(cells, varies, CONSTANTS, i)];
        values[i] = lane.first_cell + i < count ? own[i] : 0;
        constants[i] = to_west || to_east ? constant : values[i];
        west[i] = varies ? plan[own_slot(cells, true, WEST_SHARES, i)] : to_west ? share : 0;
        east[i] = varies ? plan[own_slot(cells, true, EAST_SHARES, i)] : to_east ? share : 0;
    }
    /* The halo does not change in a cycle. If the tile ends sooner, it is a cell of a lane. */
    double before = lane.is_first && (lane.to_west & 1) ? own[-1] : 0;
    double after = lane.is_last && lane.to_east >> (cells - 1) ? own[cells] : 0;
    constants[0] = fma(west[0], before, constants[0]);
    constants[cells - 1] = fma(east[cells - 1], after, constants[cells - 1]);
    west[0] = lane.is_first ? 0 : west[0];
    east[cells - 1] = lane.is_last ? 0 : east[cells - 1];
#pragma unroll 4
    for (uint32_t sweep = 0; sweep < sweeps; sweep++) {
        before = __shfl_up_sync(ALL_LANES, values[cells - 1], 1);
        after = __shfl_down_sync(ALL_LANES, values[0], 1);
#pragma unroll
        for (int i = 0; i < cells; i++) {
            double inflow = fma(east[i], i + 1 < cells ? values[i + 1] : after, constants[i]);
            double next = fma(west[i], before, inflow);
            before = values[i];
            values[i] = next;
        }
    }
    store_line(lane, values, to);
}

} // namespace

bool plan_lines(Workspace *device, const Relaxation &pass, TilePlan *plan)
{
    const Lines lines = lines_of(pass);
    size_t slots = lines.threads() * (1 + lines.cells * (pass.stencil.resistivity ? PLANES : 1));
    if (1U << lines.lane_bits > WARP || !fits_in_plan(pass, slots))
        return true;
    plan->coefficients = ALLOCATE(device, double, slots);
    plan->has_others = false;
    return plan->coefficients && launch(device, plan_kernel, lines.threads() / LINE_THREADS,
                                        LINE_THREADS, pass, lines, plan->coefficients);
}

bool launch_lines(Workspace *device, const Relaxation &pass, const TilePlan &plan)
{
    const Lines lines = lines_of(pass);
    bool varies = pass.stencil.resistivity != nullptr;
    auto *kernel = lines.cells == 4 ? (varies ? line_kernel<4, true> : line_kernel<4, false>)
                                    : (varies ? line_kernel<8, true> : line_kernel<8, false>);
    return launch(device, kernel, lines.threads() / LINE_THREADS, LINE_THREADS, plan.coefficients,
                  pass.from, pass.to, static_cast<uint32_t>(stencil_cells(&pass.stencil)),
                  pass.sub_iterations);
}
