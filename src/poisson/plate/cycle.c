/*
 * A multigrid V-cycle for a thin plate.
 *
 * A plate resists bending, so a coarse level must hand down a surface with no kinks. Each is a
 * quadratic B-spline, whose halving gives a fine node 3/4 of one coarse node and 1/4 of the next.
 * Planes pass unchanged, up to the edges. Every level is again a plate with a stencil of 13 points,
 * whose terms have the weights of the fine terms that they stand for. Where the cells are not
 * square, only their short side is halved until they are.
 *
 * On a coarse level, fixed cells and measured points are springs that hold squares of four nodes.
 * At their true stiffness they would be ever stiffer than the plate, and no sweep could move the
 * nodes around them. But the finer levels let the plate give a little at each. So on every level
 * the springs are put in series with one that is as stiff as the plate there. That keeps what they
 * leave free, such as turning about a line of fixed cells.
 *
 * The smoother is Jacobi's, with each row divided by the sum of its entries' sizes. That bounds the
 * spectrum by 1, and the sweeps are damped to make a Chebyshev polynomial of the fourth kind.
 *
 * The weights are floats. The vectors are doubles, since the condition number grows as the fourth
 * power of a void's width. Only the strips of nodes that have something to move are swept.
 */
#include "poisson/plate/cycle.h"

#include "engine/cpu.h"
#include "poisson/plate/coarsen_steps.h"
#include "poisson/plate/line_steps.h"
#include "poisson/plate/sheet_steps.h"
#include "poisson/plate/sheets.h"

/* Before and after the coarser levels. Those are cheap, and have the springs to smooth around. */
#define FINEST_SWEEPS 3
#define COARSE_SWEEPS 4

PLATE_COARSENING_PASSES(DEFINE_CPU_PASS)
PLATE_CYCLE_PASSES(DEFINE_CPU_PASS)
PLATE_LINE_PASSES(DEFINE_CPU_PASS)
PLATE_SHEET_PASSES(DEFINE_CPU_PASS)

int plate_skew(Spacing spacing, double narrowest_row)
{
    return (int)lround(
        log2(spacing.dy / spacing.dx / (is_polar(narrowest_row) ? 1 : sqrt(narrowest_row))));
}

static size_t margin_of(const PlateLevel *level)
{
    return round_up(2 * (size_t)level->row_step + 2, STRIP_NODES);
}

static size_t rows_of(const PlateLevel *level)
{
    return (size_t)level->grids * level->height;
}

static bool level_allocate(Workspace *device, PlateLevel *level)
{
    level->row_step = level->height > 1 ? level->width : 0;
    size_t margin = margin_of(level);
    size_t stride = round_up(level_nodes(level), STRIP_NODES) + margin;
    float *floats = ALLOCATE_ZEROED(device, float, margin + (TIES + 2) * stride);
    double *doubles = ALLOCATE_ZEROED(device, double, margin + 3 * stride);
    if (!floats || !doubles)
        return false;
    level->anchor = floats + margin;
    level->compliance = level->anchor + stride;
    for (int tie = 0; tie < TIES; tie++)
        level->ties[tie] = level->compliance + (tie + 1) * stride;
    level->load = doubles + margin;
    level->heights = level->load + stride;
    level->spare = level->heights + stride;
    return true;
}

static bool make_level(Workspace *device, Coarsening *step)
{
    Material *made = &step->made;
    size_t nodes = level_nodes(&made->level);
    size_t strips = divide_up(nodes, STRIP_NODES);
    bool is_finest = !step->fine.stiffness;
    made->stiffness = ALLOCATE(device, Stiffness, nodes);
    step->made_springs = is_finest ? NULL : ALLOCATE(device, Springs, nodes);
    made->springs = is_finest ? step->plate.springs : step->made_springs;
    if (!made->stiffness ||
        !(is_finest ? RUN_PASS(device, weigh_plate_cell, step, nodes)
                    : made->springs && RUN_PASS(device, coarsen_stiffness, step, nodes) &&
                          RUN_PASS(device, coarsen_springs, step, nodes)))
        return false;
    RELEASE(device, step->fine.stiffness, step->from_cells ? NULL : step->fine.springs);
    step->strip_ends = ALLOCATE_ZEROED(device, uint32_t, strips);
    made->level.strips = ALLOCATE(device, uint32_t, strips);
    if (!step->strip_ends || !made->level.strips || !level_allocate(device, &made->level) ||
        !RUN_PASS(device, tie_plate_node, step, nodes) ||
        !workspace_accumulate(device, step->strip_ends, strips, &made->level.strip_count) ||
        !RUN_PASS(device, list_plate_strip, step, strips))
        return false;
    RELEASE(device, step->strip_ends);
    if (!step->plate.is_polar)
        return true;
    made->level.lines = ALLOCATE(device, LineFactor, nodes);
    return made->level.lines && RUN_PASS(device, plate_factor_line, made, rows_of(&made->level));
}

bool plate_cycle_open(PlateCycle *cycle, Workspace *device, const Plate *plate, int skew)
{
    cycle->device = device;
    cycle->count = 0;
    Coarsening step = {*plate, .made.level = {plate->grids, plate->width, plate->height}};
    for (;;) {
        if (!make_level(device, &step))
            return false;
        const PlateLevel *fine = &cycle->levels[cycle->count];
        cycle->levels[cycle->count++] = step.made.level;
        if (fine->width <= COARSEST_SIDE && fine->height <= COARSEST_SIDE)
            break;
        bool halves_x = fine->width > 1 && (skew >= 0 || fine->height == 1);
        bool halves_y = fine->height > 1 && (skew <= 0 || fine->width == 1);
        skew -= (skew > 0) - (skew < 0);
        step.fine = step.made;
        step.from_cells = cycle->count == 1;
        step.made.level = (PlateLevel){fine->grids, coarse_lines(fine->width, halves_x),
                                       coarse_lines(fine->height, halves_y), .halves_x = halves_x,
                                       .halves_y = halves_y};
    }
    RELEASE(device, step.made.stiffness, step.made_springs);
    return true;
}

static void release_levels(const PlateCycle *cycle, int first)
{
    for (const PlateLevel *level = cycle->levels + first; level < cycle->levels + cycle->count;
         level++)
        if (is_cut(level))
            sheets_close(cycle->device, level);
        else
            RELEASE(cycle->device, level->anchor - margin_of(level), level->load - margin_of(level),
                    level->strips, level->lines);
}

void plate_cycle_close(PlateCycle *cycle)
{
    release_levels(cycle, 0);
}

bool plate_cycle_cut(PlateCycle *cycle, Workspace *host, const Plate *plate)
{
    Workspace *device = cycle->device;
    size_t cells = plate_cells(plate);
    release_levels(cycle, 1);
    Coarsening step = {*plate,
                       .made = {cycle->levels[0], ALLOCATE(device, Stiffness, cells), NULL}};
    if (!step.made.stiffness || !RUN_PASS(device, weigh_plate_cell, &step, cells))
        return false;
    Material finest = {cycle->levels[0],
                       DOWNLOAD(device, host, Stiffness, step.made.stiffness, cells), NULL};
    uint8_t *bytes = DOWNLOAD(device, host, uint8_t, plate->cells, cells);
    if (!finest.stiffness || !bytes)
        return false;
    RELEASE(device, step.made.stiffness);
    cycle->count =
        sheets_open(device, host, &finest, bytes, cycle->levels, cycle->count, MOST_PLATE_LEVELS);
    RELEASE(host, finest.stiffness, bytes);
    return cycle->count > 0;
}

static size_t items_of(const PlateLevel *level)
{
    return (size_t)level->strip_count * STRIP_NODES;
}

static int sweeps_on(int depth)
{
    return depth == 0 ? FINEST_SWEEPS : COARSE_SWEEPS;
}

/* The reciprocals of the roots of a Chebyshev polynomial of the fourth kind, on 0 to 1. */
static double damping_of(int depth, int turn)
{
    int sweeps = sweeps_on(depth);
    double sine = sin(M_PI * (sweeps - turn) / (2 * sweeps + 1));
    return 1 / (sine * sine);
}

static bool sweep_once(Workspace *device, const PlateSweep *sweep)
{
    const PlateLevel *level = &sweep->level;
    if (is_cut(level))
        return RUN_PASS(device, sheet_sweep, sweep, level_nodes(level));
    if (!level->lines)
        return RUN_PASS(device, plate_sweep, sweep, items_of(level));
    return RUN_PASS(device, plate_residual, sweep, items_of(level)) &&
           RUN_PASS(device, plate_sweep_lines, sweep, rows_of(level));
}

static bool sweep_from(Workspace *device, PlateSweep *sweep, int depth, int first_turn)
{
    for (int turn = first_turn; turn < sweeps_on(depth); turn++) {
        sweep->damping = damping_of(depth, turn);
        if (!sweep_once(device, sweep))
            return false;
        double *swept = sweep->to;
        sweep->to = (double *)sweep->from;
        sweep->from = swept;
    }
    return true;
}

/*
 * The first sweep goes to `spare`, and an odd number follow, so the heights end in place. On a
 * coarse level, the restriction has made that sweep already.
 */
static bool cycle_from(const PlateCycle *cycle, int depth)
{
    Workspace *device = cycle->device;
    const PlateLevel *level = &cycle->levels[depth];
    PlateSweep sweep = {*level, .from = level->spare, .to = level->heights};
    if (depth == cycle->count - 1)
        return is_cut(level) || RUN_PASS(device, plate_solve_coarsest, &sweep, level->grids);
    const PlateLevel *coarse = level + 1;
    PlateSweep first = {*level, .to = level->spare, .damping = damping_of(depth, 0)};
    if ((level->lines ? !RUN_PASS(device, plate_sweep_lines, &first, rows_of(level))
                      : depth == 0 && !RUN_PASS(device, plate_start, &first, items_of(level))) ||
        !sweep_from(device, &sweep, depth, 1))
        return false;
    PlateSweep down = {*level, *coarse, sweep.to, coarse->spare, damping_of(depth + 1, 0)};
    PlateSweep up = {*level, *coarse, sweep.to, .to = (double *)sweep.from};
    return (is_cut(level) ? RUN_PASS(device, sheet_residual, &sweep, level_nodes(level))
                          : RUN_PASS(device, plate_residual, &sweep, items_of(level))) &&
           (is_cut(coarse) ? RUN_PASS(device, sheet_restrict, &down, level_nodes(coarse))
                           : RUN_PASS(device, plate_restrict, &down, items_of(coarse))) &&
           cycle_from(cycle, depth + 1) &&
           (is_cut(coarse) ? RUN_PASS(device, sheet_interpolate, &up, level_nodes(level))
                           : RUN_PASS(device, plate_interpolate, &up, items_of(level))) &&
           sweep_from(device, &sweep, depth, 0);
}

bool plate_cycle_run(const PlateCycle *cycle)
{
    return cycle_from(cycle, 0);
}
