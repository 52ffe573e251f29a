/* Tiles of a flat grid, with any walls and conductivities: a few lanes keep each in registers. */
#include "poisson/tiles.cuh"

namespace
{

constexpr unsigned LINE_THREADS = 128;

/* A tile has 2^lane_bits lanes, of `cells` each. */
struct Lines {
    uint32_t tiles;
    int lane_bits;
    int cells;

    size_t blocks() const
    {
        return divide_up(size_t{tiles} << lane_bits, LINE_THREADS);
    }
};

/* A thread past the last tile repeats it, and keeps nothing. */
struct Lane {
    Stretch stretch;
    int first; /* in the tile */
    uint32_t first_cell;
    size_t first_slot; /* of the plan's sources; the others follow a block apart */
};

Lines lines_of(const Relaxation &pass)
{
    int length = LESSER(pass.across.size, pass.across.extent);
    int cells = length <= 4 * int{WARP} ? 4 : 8;
    return {static_cast<uint32_t>(jacobi_tiles(&pass)),
            length > cells ? bit_length(divide_up(length, cells) - 1) : 0, cells};
}

__device__ Lane own_lane(const Relaxation &pass, const Lines &lines, int cells)
{
    uint32_t wanted = (size_t{blockIdx.x} * LINE_THREADS + threadIdx.x) >> lines.lane_bits;
    uint32_t number = LESSER(wanted, lines.tiles - 1);
    uint32_t grid = number / pass.across.tiles;
    Stretch stretch = stretch_at(&pass.across, number - grid * pass.across.tiles);
    stretch.kept_end = wanted == number ? stretch.kept_end : 0;
    int first = static_cast<int>(threadIdx.x & ((1U << lines.lane_bits) - 1)) * cells;
    return {stretch, first, grid * pass.stencil.width + stretch.begin + first,
            size_t{blockIdx.x} * LINE_THREADS * cells + threadIdx.x};
}

__global__ void plan_kernel(const __grid_constant__ Relaxation pass, Lines lines, double *sources)
{
    const Lane lane = own_lane(pass, lines, lines.cells);
    for (int i = 0; i < lines.cells; i++)
        sources[lane.first_slot + i * LINE_THREADS] =
            pass.stencil.source && lane.first + i < lane.stretch.length
                ? pass.stencil.source[lane.first_cell + i]
                : 0;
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
__device__ Line<cells> load_line(const Relaxation &pass, const Lane &lane, const double *sources)
{
    const uint32_t first_cell = lane.first_cell;
    const int first = lane.first;
    const int length = lane.stretch.length;
    const Stencil &stencil = pass.stencil;
    const uint32_t count = stencil.grids * stencil.width;
    const uint8_t *own_faces = stencil.cells + first_cell;
    const double *own_values = pass.from + first_cell;
    double values[cells + 2], resistivities[cells + 2];
#pragma unroll
    for (int i = 0; i < cells + 2; i++) {
        uint32_t cell = first_cell + i - 1;
        bool is_used = i == 0 ? first == 0 : i <= cells || first + cells == length;
        values[i] = is_used && cell < count ? __ldg(own_values + i - 1) : 0;
        resistivities[i] = varies && cell < count ? __ldg(&stencil.resistivity[cell]) : 1;
    }
    Line<cells> line = {};
#pragma unroll
    for (int i = 0; i < cells; i++) {
        bool inside = first + i < length;
        uint8_t faces = inside ? __ldg(own_faces + i) : 0;
        double source = __ldg(sources + lane.first_slot + i * LINE_THREADS);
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

template <int cells, bool varies>
__global__ void __launch_bounds__(LINE_THREADS)
    line_kernel(const __grid_constant__ Relaxation pass, Lines lines, const double *sources)
{
    __shared__ double staged[LINE_THREADS * (cells + 1)];
    const Lane lane = own_lane(pass, lines, cells);
    Line<cells> line = load_line<cells, varies>(pass, lane, sources);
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
    unsigned from_begin = ~0U << min(max(lane.stretch.kept_begin - lane.first, 0), cells);
    unsigned from_end = ~0U << min(max(lane.stretch.kept_end - lane.first, 0), cells);
    unsigned kept = line.free_cells & from_begin & ~from_end;
#pragma unroll
    for (int i = 0; i < cells; i++)
        staged[threadIdx.x * (cells + 1) + i] = line.values[i];
    __syncwarp();
    const unsigned item = threadIdx.x % cells;
#pragma unroll
    for (unsigned i = 0; i < cells; i++) {
        unsigned owner = threadIdx.x / WARP * WARP + (i * WARP + threadIdx.x % WARP) / cells;
        uint32_t cell =
            __shfl_sync(ALL_LANES, lane.first_cell, static_cast<int>(owner % WARP)) + item;
        if (__shfl_sync(ALL_LANES, kept, static_cast<int>(owner % WARP)) >> item & 1)
            pass.to[cell] = staged[owner * (cells + 1) + item];
    }
}

} // namespace

bool plan_lines(Workspace *device, const Relaxation &pass, TilePlan *plan)
{
    const Lines lines = lines_of(pass);
    size_t slots = lines.blocks() * LINE_THREADS * lines.cells;
    if (1U << lines.lane_bits > WARP || !fits_in_plan(pass, slots))
        return true;
    plan->sources = ALLOCATE(device, double, slots);
    plan->has_others = false;
    return plan->sources &&
           launch(device, plan_kernel, lines.blocks(), LINE_THREADS, pass, lines, plan->sources);
}

bool launch_lines(Workspace *device, const Relaxation &pass, const TilePlan &plan)
{
    const Lines lines = lines_of(pass);
    bool varies = pass.stencil.resistivity != nullptr;
    auto *kernel = lines.cells == 4 ? (varies ? line_kernel<4, true> : line_kernel<4, false>)
                                    : (varies ? line_kernel<8, true> : line_kernel<8, false>);
    return launch(device, kernel, lines.blocks(), LINE_THREADS, pass, lines, plan.sources);
}
