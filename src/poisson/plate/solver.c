/*
 * Minimizes a plate's energy by conjugate gradients, preconditioned by one cycle of cycle.c.
 *
 * The solve goes in rounds. Each starts from the true residual, and iterates until the residual
 * and the error are both small. The error is estimated as the cycle's correction, times the most by
 * which the cycle has been seen to fall short. A grid is solved when a whole round has hardly moved
 * it. Usually that is the second round, and it takes one iteration.
 *
 * The fixed cells may leave a plate loose: free to tilt about one cell or one line, or to swing on
 * a thin passage. Of all the shapes with the least energy, the natural one has the least slope. So
 * such a plate gets a weak tension, its slack. In the first round that levels whatever is loose,
 * and also sags the rest a little. In later rounds it only resists change, so what is loose stays
 * level and the sag goes, by a factor of about 1000 a round. This is the proximal point method.
 */
#include "poisson/plate/solver.h"

#include "engine/cpu_sum.h"
#include "poisson/convergence.h"
#include "poisson/plate/sheets.h"

/* A maze takes a thousand or two, and all else far fewer. */
#define DEFAULT_MAX_ITERATIONS 20000

/* Without thin walls a solve is over by then. */
#define CPU_PATIENCE 60

/* The first is measured. The others are an iteration's launches and bytes on an H100. */
#define CUT_NS_PER_NODE 1750
#define GPU_ITERATION_NS 600000
#define GPU_NS_PER_NODE 0.25

/* Without slack, a round takes about this share of the iterations that are left. */
#define ROUND_SHARE 0.9

PLATE_SOLVER_PASSES(DEFINE_CPU_PASS)

bool plate_solver_open(PlateSolver *solver, const Problem *problem, const Plate *plate, int skew,
                       double *heights)
{
    Workspace *device = problem->device;
    solver->problem = problem;
    solver->iterations = 0;
    solver->done = 0;
    if (!plate_cycle_open(&solver->cycle, device, plate, skew))
        return false;
    const PlateLevel *finest = solver->cycle.levels;
    solver->cg = (PlateIteration){.plate = *plate,
                                  .residual = finest->load,
                                  .correction = finest->heights,
                                  .direction = ALLOCATE_ZEROED(device, double, plate_cells(plate)),
                                  .force = finest->spare,
                                  .compliance = finest->compliance,
                                  .progress = ALLOCATE_ZEROED(device, PlateProgress, plate->grids),
                                  .totals = problem->sums.totals,
                                  .status = ALLOCATE_ZEROED(device, PlateStatus, 1),
                                  .tolerance = problem->options->tolerance};
    solver->cg.heights = heights;
    return solver->cg.direction && solver->cg.progress && solver->cg.status;
}

void plate_solver_close(PlateSolver *solver)
{
    plate_cycle_close(&solver->cycle);
    RELEASE(solver->problem->device, solver->cg.direction, solver->cg.progress, solver->cg.status);
}

static bool take_status(const PlateSolver *solver, PlateStatus *status)
{
    Workspace *device = solver->problem->device;
    return workspace_copy(device, status, solver->cg.status, sizeof *status) &&
           workspace_zero(device, solver->cg.status, sizeof *status);
}

/* The iterations that take as long as cutting the levels would, which is done on the host. */
static uint64_t patience(const PlateSolver *solver)
{
    double nodes = (double)solver->cycle.levels[0].strip_count * STRIP_NODES;
    double on_gpu = CUT_NS_PER_NODE * nodes / (GPU_ITERATION_NS + GPU_NS_PER_NODE * nodes);
    return CPU_PATIENCE + (workspace_is_gpu(solver->problem->device) ? (uint64_t)on_gpu : 0);
}

/* Levels that are cut have no rows to sweep, which a polar plate needs more. */
static bool cut_if_slow(PlateSolver *solver)
{
    const Problem *problem = solver->problem;
    const Plate *plate = &solver->cg.plate;
    if (solver->iterations != patience(solver) || !problem->has_null_cells || plate->is_polar ||
        solver->cycle.count == 1 || plate_cells(plate) > MOST_SHEET_CELLS)
        return true;
    return plate_cycle_cut(&solver->cycle, problem->host, plate) &&
           RUN_PASS(problem->device, plate_restart, &solver->cg, plate->grids);
}

static bool iterate(PlateSolver *solver, PlateStatus *status)
{
    Workspace *device = solver->problem->device;
    const PlateIteration *cg = &solver->cg;
    Sums sums = solver->problem->sums;
    solver->iterations++;
    return plate_cycle_run(&solver->cycle) && RUN_PASS(device, plate_weigh_correction, cg, sums) &&
           RUN_PASS(device, plate_choose_direction, cg, sums.segments) &&
           RUN_PASS(device, plate_turn, cg, sums) && RUN_PASS(device, plate_push, cg, sums) &&
           RUN_PASS(device, plate_choose_step, cg, sums.segments) &&
           RUN_PASS(device, plate_step, cg, sums) &&
           RUN_PASS(device, plate_judge_step, cg, sums.segments) && take_status(solver, status);
}

/*
 * The residual is small long before the error is, so it cannot tell the progress. That goes by the
 * digits that the slower of the two has gained, and the round ends at the share `done`.
 */
static bool run_round(PlateSolver *solver, PlateStatus *status, double done)
{
    const Problem *problem = solver->problem;
    double begun = solver->done;
    double most_digits = 0;
    while (status->batch.unsolved_grid) {
        double digits = log10(fmax(status->excess.real, 1));
        most_digits = fmax(most_digits, digits);
        if (digits > 0)
            solver->done = fmax(solver->done, done - (done - begun) * digits / most_digits);
        monitor_set_share(workspace_monitor(problem->device), solver->done, solver->done);
        if (!convergence_may_continue(problem, &status->batch, solver->iterations,
                                      DEFAULT_MAX_ITERATIONS) ||
            !cut_if_slow(solver) || !iterate(solver, status))
            return false;
    }
    solver->done = done;
    return true;
}

bool plate_solver_run(PlateSolver *solver, double done, Outcome *outcome)
{
    const Problem *problem = solver->problem;
    PlateIteration *cg = &solver->cg;
    if (!RUN_PASS(problem->device, plate_reopen, cg, cg->plate.grids))
        return false;
    for (cg->round = 0;; cg->round++) {
        PlateStatus status;
        if (!RUN_PASS(problem->device, plate_true_residual, cg, problem->sums) ||
            !RUN_PASS(problem->device, plate_begin_round, cg, cg->plate.grids) ||
            !take_status(solver, &status))
            return false;
        outcome_raise(outcome, &status.batch, solver->iterations);
        if (!status.batch.unsolved_grid)
            return true;
        /* With slack, the first round takes about half, and any number may follow. */
        double share = cg->plate.slack ? 1.0 / (cg->round + 2) : ROUND_SHARE;
        if (!run_round(solver, &status, solver->done + share * (done - solver->done)))
            return false;
    }
}
