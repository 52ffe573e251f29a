/*
 * The biharmonic fill: a thin plate through a grid's fixed cells.
 *
 * The plate's heights run from -1 to 1 over each grid's fixed values, so accuracy follows their
 * range, and no square overflows. A cycle suits one shape of cell, so the grids of a batch are
 * solved in groups by that shape. Nearly always there is one group.
 *
 * The cells that gpu_fill_voids leaves NULL are walls, but the ground goes on under them, and so
 * does a bare plate. Cut off there, it would be a maze of loose slabs among scattered data, each
 * with a slope from its own few cells. On real terrain that is both slower and up to 44% further
 * from the truth. A taut plate is never loose, and gains nothing by it.
 */
#include "engine/cpu_sum.h"
#include "poisson/plate/fill_steps.h"
#include "poisson/plate/solver.h"

PLATE_FILL_PASSES(DEFINE_CPU_PASS)

/*
 * That of the fill "spline", per square cell. It carries a slope for a cell or so, and is like a
 * membrane beyond. On real terrain, less does better in small voids and worse in large ones.
 */
#define SPLINE_TENSION 0.75

static FillGrid describe_grid(const Problem *problem, uint32_t number)
{
    const Grids *grids = problem->grids;
    Spacing spacing = grids->spacings[number];
    /* A line has only one spacing. */
    if (grids->height == 1)
        spacing.dy = spacing.dx;
    if (grids->width == 1)
        spacing.dx = spacing.dy;
    bool is_curved = grids->row_widths != NULL;
    double tension =
        (is_curved ? globe_tension(spacing) : 0) + (problem->options->is_taut ? SPLINE_TENSION : 0);
    return (FillGrid){plate_weights(spacing), tension,
                      .skew = plate_skew(spacing, is_curved ? grids->narrowest_row : 1)};
}

static bool slacken(Workspace *device, PlateFill *fill)
{
    size_t cells = plate_cells(&fill->plate);
    fill->plate.slack = fill->slack = ALLOCATE(device, float, cells);
    return fill->slack && RUN_PASS(device, slacken_rows, fill, cells) &&
           RUN_PASS(device, slacken_columns, fill, cells);
}

static bool fill_group(const Problem *problem, PlateFill fill, Outcome *outcome)
{
    Workspace *device = problem->device;
    size_t cells = plate_cells(&fill.plate);
    uint64_t findings[FILL_FINDINGS];
    PlateSolver solver;
    if (!workspace_zero(device, fill.findings, sizeof findings) ||
        !RUN_PASS(device, join_plate_cell, &fill, cells) ||
        (fill.plate.has_walls && !problem->options->is_taut &&
         !RUN_PASS(device, find_oblong_corner, &fill, cells)) ||
        !RUN_PASS(device, weigh_plate_row, &fill, cells / fill.plate.width) ||
        !RUN_PASS(device, find_plate_anchor, &fill, problem->sums) ||
        !RUN_PASS(device, note_plate_anchor, &fill, fill.plate.grids) ||
        !RUN_PASS(device, find_plate_range, &fill, problem->sums) ||
        !RUN_PASS(device, note_plate_range, &fill, fill.plate.grids) ||
        !RUN_PASS(device, set_plate_height, &fill, cells) ||
        !workspace_copy(device, findings, fill.findings, sizeof findings))
        return false;
    fill.plate.is_flimsy = findings[HAS_FLIMSY_GRID];
    if ((!problem->options->is_taut && (fill.plate.has_walls || findings[MAY_BE_LOOSE]) &&
         !slacken(device, &fill)) ||
        !plate_solver_open(&solver, problem, &fill.plate, fill.skew, fill.heights) ||
        !plate_solver_run(&solver, 1, outcome) ||
        !RUN_PASS(device, keep_plate_height, &fill, cells) ||
        !workspace_copy(device, findings, fill.findings, sizeof findings))
        return false;
    plate_solver_close(&solver);
    RELEASE(device, fill.slack);
    return !findings[OVERFLOWED_GRID] ||
           monitor_refuse(
               workspace_monitor(device), SQLSTATE_OUT_OF_RANGE,
               "Use a larger unit for the values.",
               "the fill of %s is out of range for type double precision",
               problem->grids
                   ->name_grid(problem->grids->context, (uint32_t)~findings[OVERFLOWED_GRID])
                   .text);
}

bool solve_by_plate(const Problem *problem, Outcome *outcome)
{
    Workspace *device = problem->device;
    const Grids *grids = problem->grids;
    FillGrid *described = ALLOCATE(problem->host, FillGrid, grids->count);
    if (!described)
        return false;
    uint64_t skews = 0;
    for (uint32_t grid = 0; grid < grids->count; grid++) {
        described[grid] = describe_grid(problem, grid);
        skews |= (uint64_t)1 << (described[grid].skew + MOST_SKEW);
    }
    bool is_curved = grids->row_widths != NULL;
    size_t rows = (size_t)grids->count * grids->height;
    bool runs_under_walls =
        grids->walls_only_hide && problem->has_walls && !problem->options->is_taut;
    PlateFill fill = {.roles = grids->roles,
                      .runs_under_walls = runs_under_walls,
                      .value = problem->value,
                      .row_widths = grids->row_widths,
                      .grids = UPLOAD(device, FillGrid, described, grids->count),
                      .cells = ALLOCATE(device, uint8_t, rows * grids->width),
                      .rows = ALLOCATE(device, PlateRow, rows),
                      .heights = ALLOCATE(device, double, rows * grids->width),
                      .totals = problem->sums.totals,
                      .findings = ALLOCATE(device, uint64_t, FILL_FINDINGS)};
    fill.plate = (Plate){grids->count,
                         grids->width,
                         grids->height,
                         fill.cells,
                         fill.rows,
                         is_curved,
                         is_curved && is_polar(grids->narrowest_row),
                         .is_taut = is_curved || problem->options->is_taut,
                         .has_walls = problem->has_null_cells && !runs_under_walls};
    RELEASE(problem->host, described);
    if (!monitor_running(workspace_monitor(device)))
        return false;
    for (fill.skew = -MOST_SKEW; skews; fill.skew++, skews >>= 1)
        if ((skews & 1) && !fill_group(problem, fill, outcome))
            return false;
    RELEASE(device, fill.grids, fill.cells, fill.rows, fill.heights, fill.findings);
    return true;
}
