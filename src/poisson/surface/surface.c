/*
 * A thin plate, under some tension, that is pinned to scattered points.
 *
 * The points that are nearest to one cell's centre become one pin, at their mean place and height.
 * So do those that nearly touch across a cell's edge. A grid cannot show the detail between them,
 * and a plate that tried to would take two close points that disagree for a cliff, and overshoot it
 * for a long way. The mean of points on a plane is on that plane, so no slope is lost.
 *
 * Each pin is a spring that pulls on the plate's height at its place, which is interpolated between
 * the four centres around it. A stiff spring would slow the multigrid's smoother, so the springs
 * are soft, and the plate is solved again after each spring's far end has been moved by as much as
 * the plate missed its pin (an augmented Lagrangian). Where pins are a few cells apart, that cuts
 * the miss a hundredfold. Pins that the cells cannot all satisfy keep a least-squares compromise.
 *
 * Pins along a line leave the plate free to tilt about it, which track.c prevents.
 */
#include "poisson/surface/surface.h"

#include <float.h>

#include "engine/cpu_sum.h"
#include "poisson/plate/solver.h"
#include "poisson/surface/track.h"
#include "poisson/table/globe.h"

/*
 * A spring's stiffness as a multiple of the plate's at a cell, and the number of solves. On 3% of a
 * terrain's cells, one solve with springs ten times as stiff takes longer and misses by more.
 */
#define PIN_STIFFNESS 5
#define SOLVES 2

/* Under a tension of 1/2, a bend spreads over this share of the mean distance between pins. */
#define BEND_SHARE 0.25

SURFACE_PASSES(DEFINE_CPU_PASS)

static PlaceName name_surface(const void *context, uint32_t grid)
{
    (void)context, (void)grid;
    return (PlaceName){"the surface"};
}

/* Returns the number of pins, or 0 on failure. */
static double make_pins(const Problem *problem, const Scatter *scatter, Pinning *step)
{
    Workspace *device = problem->device;
    size_t cells = plate_cells(&step->plate);
    SumTerms totals;
    step->points = UPLOAD(device, SurfacePoint, scatter->points, scatter->count);
    step->sums = ALLOCATE_ZEROED(device, PointSums, cells);
    step->pins = ALLOCATE(device, Pin, cells);
    step->plate.cells = step->cells = ALLOCATE(device, uint8_t, cells);
    if (!monitor_running(workspace_monitor(device)) ||
        !RUN_PASS(device, sum_surface_point, step, scatter->count) ||
        !RUN_PASS(device, make_surface_pin, step, problem->sums) ||
        !workspace_copy(device, &totals, problem->sums.totals, sizeof totals.of[0]))
        return 0;
    RELEASE(device, step->points, step->sums);
    return totals.of[0];
}

static Ground ground_of(const Scatter *scatter, const Axis axes[AXES], Spacing spacing)
{
    double middle_y = (axes[GRID_Y].lines - 1) / 2.0;
    double cell = scatter->asked->cell;
    return (Ground){(axes[GRID_X].lines - 1) / 2.0, middle_y,
                    scatter->asked->is_on_globe ? 1 / sqrt(globe_tension(spacing)) : 0,
                    cell * RADIANS_PER_DEGREE,
                    (scatter_centre(scatter, GRID_Y, 0) + middle_y * cell) * RADIANS_PER_DEGREE};
}

static bool weigh_rows(const Problem *problem, const Scatter *scatter, double pins, Pinning *step,
                       int *skew)
{
    Plate *plate = &step->plate;
    double *widths = ALLOCATE(problem->host, double, plate->height);
    PlateRow *rows = ALLOCATE(problem->host, PlateRow, plate->height);
    if (!widths || !rows)
        return false;
    Axis axes[AXES];
    for (int axis = 0; axis < AXES; axis++) {
        uint32_t lines = surface_lines(scatter, axis);
        axes[axis] = (Axis){scatter_centre(scatter, axis, 0),
                            scatter_centre(scatter, axis, lines - 1), lines};
    }
    Spacing spacing =
        plate->is_curved ? globe_measure(axes, widths, plate->height) : (Spacing){1, 1};
    step->ground = ground_of(scatter, axes, spacing);
    Restraint restraint;
    if (!restrain_track(problem, step, &restraint))
        return false;
    Weights weights = plate_weights(spacing);
    double area = (double)plate_cells(plate) / sqrt(weights.across * weights.down);
    double bending = (1 - scatter->asked->tension) * BEND_SHARE * BEND_SHARE * area / pins;
    double sum = bending + scatter->asked->tension;
    double tension =
        scatter->asked->tension / sum + (plate->is_curved ? globe_tension(spacing) : 0);
    double restraining = restraint.tension * bending / sum;
    tension += restraining;
    /* Two tensions, toward the level and toward the trend, are one toward their weighted mean. */
    double share = restraining > 0 ? restraining / tension : 0;
    Plane trend = restraint.trend;
    step->trend =
        (Plane){share * trend.height, {share * trend.slope.east, share * trend.slope.north}};
    double narrowest = 1;
    for (uint32_t y = 0; y < plate->height; y++) {
        double width = plate->is_curved ? widths[y] : 1;
        double next = plate->is_curved && y + 1 < plate->height ? widths[y + 1] : width;
        rows[y] = plate_row(weights, width, next, bending / sum, tension);
        narrowest = LESSER(narrowest, width);
    }
    *skew = plate_skew(spacing, narrowest);
    plate->is_polar = is_polar(narrowest);
    plate->is_taut = tension > 0;
    plate->rows = UPLOAD(problem->device, PlateRow, rows, plate->height);
    RELEASE(problem->host, widths, rows);
    return plate->rows != NULL;
}

static bool pull_plate(const Problem *problem, Pinning *step, int skew, Outcome *outcome)
{
    Workspace *device = problem->device;
    size_t cells = plate_cells(&step->plate);
    PlateSolver solver;
    step->plate.springs = step->springs = ALLOCATE(device, Springs, cells);
    step->plate.load = step->load = ALLOCATE(device, double, cells);
    step->heights = ALLOCATE_ZEROED(device, double, cells);
    if (!monitor_running(workspace_monitor(device)) ||
        !RUN_PASS(device, detrend_surface_pin, step, cells) ||
        !RUN_PASS(device, spring_surface_square, step, cells) ||
        !plate_solver_open(&solver, problem, &step->plate, skew, step->heights))
        return false;
    for (int solve = 0; solve < SOLVES; solve++)
        if ((solve > 0 && !RUN_PASS(device, tighten_surface_pin, step, cells)) ||
            !RUN_PASS(device, load_surface_cell, step, cells) ||
            !plate_solver_run(&solver, (solve + 1.0) / SOLVES, outcome))
            return false;
    plate_solver_close(&solver);
    RELEASE(device, step->springs, step->load);
    return true;
}

double *surface_solve(Workspace *device, Workspace *host, const Scatter *scatter, Outcome *outcome)
{
    const SurfaceParameters *asked = scatter->asked;
    monitor_enter(workspace_monitor(device), PHASE_COMPUTE);
    SolverOptions options = {.tolerance = asked->tolerance,
                             .max_iterations = asked->max_iterations};
    Grids grids = {.name_grid = name_surface};
    Problem problem = {.device = device, .host = host, .grids = &grids, .options = &options};
    Extremes values = scatter->values;
    /* A membrane has no peak but at a point, so what passes those is the cells' coarseness. */
    Extremes bounds = asked->tension == 1 ? values : (Extremes){-DBL_MAX, DBL_MAX};
    Pinning step = {{1, surface_lines(scatter, GRID_X), surface_lines(scatter, GRID_Y),
                     .is_curved = asked->is_on_globe},
                    .datum = (values.least + values.greatest) / 2,
                    .unit = GREATER((values.greatest - values.least) / 2, DBL_MIN),
                    /* An offset or a height is under 2 in size, so no sum overflows. */
                    .scale = ldexp(1, 61 - bit_length(scatter->count)),
                    .stiffness = PIN_STIFFNESS,
                    .least = bounds.least,
                    .greatest = bounds.greatest};
    size_t cells = plate_cells(&step.plate);
    if (!sums_open(device, 1, (uint32_t)cells, &problem.sums))
        return NULL;
    double pins = make_pins(&problem, scatter, &step);
    int skew;
    if (pins == 0 || !weigh_rows(&problem, scatter, pins, &step, &skew) ||
        !pull_plate(&problem, &step, skew, outcome) ||
        !RUN_PASS(device, value_surface_cell, &step, cells))
        return NULL;
    RELEASE(device, problem.sums.totals, step.pins, step.cells, step.plate.rows);
    return workspace_finish(device) ? step.heights : NULL;
}
