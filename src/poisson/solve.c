/*
 * Poisson's equation, -div(conductivity * grad u) = source, on rectangular grids.
 *
 * The discretization is by finite volumes. A cell is fixed (its value is given), free (it is solved
 * for) or a wall. The flow through the face between two cells is the difference of their values,
 * times the harmonic mean of their conductivities, over the square of the spacing. Nothing flows
 * through a wall or out of the grid. The flows out of each free cell must add up to its source.
 * That is a sparse linear system with a five-point stencil, which is symmetric and positive
 * definite if every free cell is connected to a fixed one. The matrix is never stored: stencil.h
 * makes a row from a byte of the cell and the conductivities.
 *
 * Grids of one shape lie end to end and are solved as one batch, so that many small grids can fill
 * a GPU. This file checks and scales the batch. Then multigrid/multigrid.c or jacobi.c iterates,
 * until convergence.c finds every grid solved.
 *
 * No pass depends on the order in which threads run, and norms and dot products are the fixed-order
 * sums of engine/sum.h. So a device gives the same bits on every run, with any number of threads.
 * The two devices round differently, and agree within the tolerance.
 *
 * To prepare the batch, one pass finds the numbers that are not valid, and each grid's extremes.
 * The host checks those against the limits, and chooses a scale for each grid, so that the larger
 * weight of its best conductor is 1 whatever the user's units. A second pass marks each cell's open
 * faces, scales the sources, and replaces conductivities with their reciprocals, which make a
 * harmonic mean a single division. Last comes the check that the system is not singular, which is
 * in rims.c, with what is done to the solution afterwards.
 */
#include <float.h>

#include "engine/cpu_sum.h"
#include "poisson/problem.h"
#include "poisson/problem_steps.h"
#include "poisson/rims.h"

/* Beyond these ratios, the rounding of the strongest couplings swamps the weakest. */
#define MAX_CONTRAST 1e12
#define MAX_SPACING_RATIO 1e4

PROBLEM_PASSES(DEFINE_CPU_PASS)

static bool check_numbers(const Problem *problem, const Preparation *batch)
{
    static const char *const names[BAD_NUMBERS] = {"value", "source", "conductivity"};
    static const char *const hints[BAD_NUMBERS] = {
        "A value must be finite. If it is missing, make it NULL, or pass option \"nodata\".",
        "A source must be finite. Use 0 where there is none.",
        "A conductivity must be finite and not negative. Use 0 for a wall."};
    const double *const numbers[BAD_NUMBERS] = {batch->value, batch->source, batch->conductivity};
    uint64_t first_bad[BAD_NUMBERS + 1];
    if (!workspace_copy(problem->device, first_bad, batch->first_bad, sizeof first_bad))
        return false;
    for (int kind = 0; kind < BAD_NUMBERS; kind++) {
        double number;
        if (first_bad[kind])
            return workspace_copy(problem->device, &number, numbers[kind] + ~first_bad[kind],
                                  sizeof number) &&
                   monitor_refuse(
                       workspace_monitor(problem->device), SQLSTATE_INVALID_VALUE, hints[kind],
                       "%s has the %s %s",
                       problem->grids->name_cell(problem->grids->context, ~first_bad[kind]).text,
                       names[kind], spell_real(number).text);
    }
    return !first_bad[BAD_NUMBERS] || check_marks(problem->device, problem->host, problem->grids);
}

/* A single column is solved as a row, which has the same cells in the same order. */
static Spacing spacing_of(const Problem *problem, uint32_t grid)
{
    Spacing given = problem->grids->spacings[grid];
    if (problem->stencil.height > 1)
        return given;
    double along = problem->grids->height > 1 ? given.dy : given.dx;
    return (Spacing){along, along};
}

static bool check_limits(const Problem *problem, uint32_t grid, const SumTerms *survey,
                         double magnitude)
{
    Monitor *monitor = workspace_monitor(problem->device);
    Spacing spacing = spacing_of(problem, grid);
    double most = survey->of[GREATEST_CONDUCTIVITY];
    bool too_varied = most * survey->of[GREATEST_RESISTIVITY] > MAX_CONTRAST * (1 + 1e-6);
    bool too_long = GREATER(spacing.dx / spacing.dy, spacing.dy / spacing.dx) > MAX_SPACING_RATIO;
    if (!too_varied && !too_long && magnitude <= MAX_MAGNITUDE)
        return true;
    PlaceName name = problem->grids->name_grid(problem->grids->context, grid);
    if (too_varied)
        return monitor_refuse(monitor, SQLSTATE_LIMIT_EXCEEDED,
                              "They may differ by a factor of 1e12. Use 0 for an insulator.",
                              "the conductivities of %s range from %.6g to %.6g", name.text,
                              1 / survey->of[GREATEST_RESISTIVITY], most);
    if (too_long)
        return monitor_refuse(monitor, SQLSTATE_LIMIT_EXCEEDED,
                              "They may differ by a factor of 10000. Give both in the same unit, "
                              "with options \"dx\" and \"dy\".",
                              "the spacings of %s are %s and %s", name.text,
                              spell_real(spacing.dx).text, spell_real(spacing.dy).text);
    return monitor_refuse(monitor, SQLSTATE_OUT_OF_RANGE,
                          "Values may reach 1e300. Use a larger unit, or pass option \"nodata\" "
                          "if this one stands for NULL.",
                          "the values of %s reach %s", name.text, spell_real(magnitude).text);
}

/* A reciprocal is rounded, so equal conductivities may seem to differ by a bit. */
static bool conducts_evenly(const double *survey)
{
    return survey[GREATEST_CONDUCTIVITY] * survey[GREATEST_RESISTIVITY] <= 1 + 2 * DBL_EPSILON;
}

static bool refuse_uneven_plate(const Problem *problem, uint32_t grid, const double *survey)
{
    return monitor_refuse(
        workspace_monitor(problem->device), SQLSTATE_INVALID_VALUE,
        "It takes a conductivity only as a mask, of 0 and 1. Leave it out, with "
        "conductivity_column => '' for a table, or set the option \"fill\" to \"harmonic\".",
        "%s fill cannot use the conductivities of %s, which range from %.6g to %.6g",
        problem->options->is_taut ? "spline" : "biharmonic",
        problem->grids->name_grid(problem->grids->context, grid).text,
        1 / survey[GREATEST_RESISTIVITY], survey[GREATEST_CONDUCTIVITY]);
}

static bool is_empty(const double *survey)
{
    return survey[FIXED_CELLS] == 0 && survey[GREATEST_SOURCE] == 0;
}

/* Puts each grid's scale and weights in the two arrays. */
static bool choose_scales(Problem *problem, const SumTerms *surveys, GridScale *scales,
                          Weights *weights)
{
    problem->weights_agree = true;
    problem->contrast = 1;
    bool is_even = true;
    double least_stretch = INFINITY, most_stretch = 0;
    for (uint32_t grid = 0; grid < problem->stencil.grids; grid++) {
        const double *survey = surveys[grid].of;
        Spacing spacing = spacing_of(problem, grid);
        double least = LESSER(spacing.dx, spacing.dy);
        double conductivity = survey[GREATEST_CONDUCTIVITY] > 0 ? survey[GREATEST_CONDUCTIVITY] : 1;
        GridScale scale = scales[grid] =
            (GridScale){conductivity, least / sqrt(conductivity), is_empty(survey)};
        double across = least / spacing.dx;
        double down = least / spacing.dy;
        double source = survey[GREATEST_SOURCE] * scale.source_root * scale.source_root;
        weights[grid] = (Weights){across * across, down * down};
        if (!check_limits(problem, grid, &surveys[grid], GREATER(survey[GREATEST_VALUE], source)))
            return false;
        if (problem->options->biharmonic && !conducts_evenly(survey))
            return refuse_uneven_plate(problem, grid, survey);
        problem->kinds[grid] = survey[GREATEST_SOURCE] > 0 ? GRID_WITH_SOURCE
                               : conducts_evenly(survey)   ? GRID_OF_VOIDS
                                                           : GRID_OF_FLOWS;
        if (problem->kinds[grid] == GRID_OF_VOIDS)
            problem->greatest_value = fmax(problem->greatest_value, survey[GREATEST_VALUE]);
        is_even &= conducts_evenly(survey);
        problem->has_free_cells |= survey[FREE_CELLS] > 0 && !scale.is_empty;
        problem->has_null_cells |= survey[CLOSED_CELLS] > 0 || scale.is_empty;
        problem->weights_agree &=
            weights[grid].across == weights[0].across && weights[grid].down == weights[0].down;
        problem->contrast =
            fmax(problem->contrast, scale.conductivity * survey[GREATEST_RESISTIVITY]);
        least_stretch = fmin(least_stretch, weights[grid].across / weights[grid].down);
        most_stretch = fmax(most_stretch, weights[grid].across / weights[grid].down);
    }
    if (problem->grids->row_widths)
        most_stretch /= problem->grids->narrowest_row * problem->grids->narrowest_row;
    problem->anisotropy = fmax(most_stretch, 1 / least_stretch);
    problem->stretch = sqrt(least_stretch * most_stretch);
    /* A conductivity that is only a mask has done its work once the faces are marked. */
    if (is_even && !problem->grids->row_widths)
        problem->stencil.resistivity = problem->stencil.resistivity_down = NULL;
    problem->first_weights = weights[0];
    return true;
}

/* Every region needs a fixed cell. A grid without walls is one region, so a count settles it. */
static bool check_posed(Problem *problem, const SumTerms *surveys)
{
    if (problem->has_null_cells)
        return !problem->has_free_cells || check_rims(problem);
    for (uint64_t grid = 0; grid < problem->stencil.grids; grid++)
        if (surveys[grid].of[FIXED_CELLS] == 0)
            return refuse_region(problem, grid * problem->stencil.grid_cells);
    return true;
}

static bool scale_batch(Problem *problem, Preparation *batch, const SumTerms *surveys)
{
    Workspace *device = problem->device;
    uint32_t grids = problem->stencil.grids;
    GridScale *scales = ALLOCATE(problem->host, GridScale, grids);
    Weights *weights = ALLOCATE(problem->host, Weights, grids);
    problem->kinds = ALLOCATE(problem->host, uint8_t, grids);
    if (!scales || !weights || !problem->kinds || !choose_scales(problem, surveys, scales, weights))
        return false;
    batch->scales = UPLOAD(device, GridScale, scales, grids);
    problem->stencil.weights = UPLOAD(device, Weights, weights, grids);
    RELEASE(problem->host, scales, weights);
    return batch->scales && problem->stencil.weights &&
           RUN_PASS(device, scale_cell, batch, stencil_cells(&problem->stencil));
}

/* Checks the numbers, and leaves each grid's SurveyTerms in the problem's sums. */
static bool survey_batch(Problem *problem, Preparation *batch)
{
    const Grids *grids = problem->grids;
    Workspace *device = problem->device;
    uint32_t grid_cells = grids->width * grids->height;
    *batch =
        (Preparation){.stencil = problem->stencil,
                      .cells = grids->roles,
                      .value = grids->value,
                      .source = grids->source,
                      .conductivity = grids->conductivity,
                      .row_widths = grids->row_widths,
                      .resistivity_down = problem->own_resistivity,
                      .row_length = grids->width,
                      .first_bad = ALLOCATE_ZEROED(device, uint64_t, BAD_NUMBERS + 1),
                      .open_cells = ALLOCATE(device, uint8_t, (size_t)grids->count * grid_cells)};
    /* The flag is stored after `first_bad`, so that one copy brings back both. */
    batch->has_marks = batch->first_bad && grids->may_have_marks
                           ? (uint32_t *)(batch->first_bad + BAD_NUMBERS)
                           : NULL;
    return monitor_running(workspace_monitor(device)) &&
           sums_open(device, grids->count, grid_cells, &problem->sums) &&
           RUN_PASS(device, survey_cell, batch, problem->sums) && check_numbers(problem, batch);
}

bool poisson_check(Workspace *device, Workspace *host, const Grids *grids)
{
    monitor_enter(workspace_monitor(device), PHASE_COMPUTE);
    Problem problem = {.device = device, .host = host, .grids = grids};
    Preparation batch;
    if (!survey_batch(&problem, &batch))
        return false;
    RELEASE(device, batch.first_bad, batch.open_cells, problem.sums.totals);
    return true;
}

static bool problem_open(Problem *problem)
{
    const Grids *grids = problem->grids;
    Workspace *device = problem->device;
    uint32_t grid_cells = grids->width * grids->height;
    uint32_t width = grids->width > 1 ? grids->width : grids->height;
    problem->stencil = (Stencil){.grids = grids->count,
                                 .width = width,
                                 .height = grid_cells / width,
                                 .grid_cells = grid_cells,
                                 .row_step = grid_cells > width ? width : 0,
                                 .cells = grids->roles,
                                 .resistivity = grids->conductivity,
                                 .resistivity_down = grids->conductivity,
                                 .source = grids->source};
    if (grids->row_widths) {
        double *resistivity_down = ALLOCATE(device, double, stencil_cells(&problem->stencil));
        problem->stencil.resistivity_down = problem->own_resistivity = resistivity_down;
        /* A single column is solved as a row. */
        if (grids->width == 1)
            problem->stencil.resistivity = resistivity_down;
    }
    problem->value = grids->value;
    Preparation batch;
    if (!survey_batch(problem, &batch))
        return false;
    SumTerms *surveys =
        DOWNLOAD(device, problem->host, SumTerms, problem->sums.totals, grids->count);
    if (!surveys || !scale_batch(problem, &batch, surveys) || !check_posed(problem, surveys))
        return false;
    RELEASE(device, batch.first_bad, batch.open_cells, batch.scales);
    RELEASE(problem->host, surveys);
    return true;
}

static bool solve_problem(Problem *problem, Outcome *outcome)
{
    if (problem->options->biharmonic)
        return solve_by_plate(problem, outcome);
    bool by_multigrid = problem->options->method == POISSON_MULTIGRID;
    return subtract_datums(problem) &&
           (by_multigrid ? solve_by_multigrid : solve_by_jacobi)(problem, outcome) &&
           add_datums(problem);
}

bool poisson_solve(Workspace *device, Workspace *host, const Grids *grids,
                   const SolverOptions *options, Outcome *outcome)
{
    monitor_enter(workspace_monitor(device), PHASE_COMPUTE);
    if (grids->count == 0 || grids->width == 0 || grids->height == 0)
        return true;
    SolverOptions own = *options;
    Problem problem = {.device = device, .host = host, .grids = grids, .options = &own};
    if (!problem_open(&problem))
        return false;
    if (problem.has_free_cells && !(tighten_for_whole_numbers(&problem, &own.tolerance) &&
                                    solve_problem(&problem, outcome) && tidy_solution(&problem)))
        return false;
    Preparation cells = {.cells = grids->roles, .value = grids->value};
    if (problem.has_null_cells &&
        !RUN_PASS(device, blank_wall, &cells, stencil_cells(&problem.stencil)))
        return false;
    RELEASE(host, problem.kinds);
    RELEASE(device, problem.sums.totals, problem.stencil.weights, problem.own_resistivity,
            problem.datums);
    return workspace_finish(device);
}
