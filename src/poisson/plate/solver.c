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
 *
 * Walls can make the cycle slow, and there are two remedies that cost more: levels that are cut
 * along the walls (sheets.c), and then the exact inverse (factor.c). Nothing tells beforehand which
 * a plate needs. So each is taken up when the iterations have cost about as much as it would. With
 * the inverse, a round takes two or three iterations.
 *
 * A flimsy plate is factored at once. Its weakest terms are below the rounding of the strongest
 * forces, which conjugate gradients would carry along in their residual. So each of its steps
 * starts afresh, from a residual that is summed with more care. That is iterative refinement.
 */
#include "poisson/plate/solver.h"

#include "engine/cpu_sum.h"
#include "poisson/convergence.h"
#include "poisson/plate/sheets.h"

#define DEFAULT_MAX_ITERATIONS 20000

/* A plate with walls is factored by then whatever that costs, so it never comes to the limit. */
#define MOST_PATIENCE (DEFAULT_MAX_ITERATIONS / 2.0)

/* Without thin walls a solve is over by then. */
#define CPU_PATIENCE 60

/* These are measured on one thread. */
#define CUT_NS_PER_NODE 1750
#define FACTOR_NS_PER_WORK 0.35
#define CPU_NS_PER_NODE 50

/* An iteration's launches and bytes on an H100. */
#define GPU_ITERATION_NS 600000
#define GPU_NS_PER_NODE 0.25

/* A flimsy plate's first round has so many steps, each to undo the rounding of the last. */
#define LEVELLING_STEPS 5

/* Without slack, a round takes about this share of the iterations that are left. */
#define ROUND_SHARE 0.9

PLATE_SOLVER_PASSES(DEFINE_CPU_PASS)

bool plate_solver_open(PlateSolver *solver, const Problem *problem, const Plate *plate, int skew,
                       double *heights)
{
    Workspace *device = problem->device;
    *solver = (PlateSolver){problem, .factors_at = UINT64_MAX};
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
    if (solver->factor.host)
        plate_factor_close(&solver->factor);
    RELEASE(solver->problem->device, solver->cg.direction, solver->cg.progress, solver->cg.status);
}

static bool take_status(const PlateSolver *solver, PlateStatus *status)
{
    Workspace *device = solver->problem->device;
    return workspace_copy(device, status, solver->cg.status, sizeof *status) &&
           workspace_zero(device, solver->cg.status, sizeof *status);
}

static double swept_nodes(const PlateSolver *solver)
{
    return (double)solver->cycle.levels[0].strip_count * STRIP_NODES;
}

/* The iterations that take so long. Threads are not counted, so that they change no result. */
static uint64_t iterations_in(const PlateSolver *solver, double ns)
{
    double each = workspace_is_gpu(solver->problem->device)
                      ? GPU_ITERATION_NS + GPU_NS_PER_NODE * swept_nodes(solver)
                      : CPU_NS_PER_NODE * swept_nodes(solver);
    return (uint64_t)fmin(ns / each, MOST_PATIENCE);
}

/* The iterations after which the walls are taken to be what slows the solve. */
static uint64_t patience(const PlateSolver *solver)
{
    if (solver->cg.plate.is_flimsy)
        return 0;
    bool is_gpu = workspace_is_gpu(solver->problem->device);
    return CPU_PATIENCE +
           (is_gpu ? iterations_in(solver, CUT_NS_PER_NODE * swept_nodes(solver)) : 0);
}

static bool factor_plate(PlateSolver *solver)
{
    const Problem *problem = solver->problem;
    uint32_t grids = solver->cg.plate.grids;
    PlateProgress *progress =
        DOWNLOAD(problem->device, problem->host, PlateProgress, solver->cg.progress, grids);
    double *slack_shares = ALLOCATE(problem->host, double, grids);
    if (!progress || !slack_shares)
        return false;
    for (uint32_t grid = 0; grid < grids; grid++)
        slack_shares[grid] = progress[grid].slack_share;
    if (!plate_factor_compute(&solver->factor, slack_shares))
        return false;
    RELEASE(problem->host, progress, slack_shares);
    return RUN_PASS(problem->device, plate_restart, &solver->cg, grids);
}

/* Plans the factoring, and cuts the levels for the time until then. */
static bool turn_to_walls(PlateSolver *solver)
{
    const Problem *problem = solver->problem;
    const Plate *plate = &solver->cg.plate;
    if (!plate_factor_open(&solver->factor, problem->device, problem->host, plate))
        return false;
    uint64_t cost = iterations_in(solver, FACTOR_NS_PER_WORK * solver->factor.dissection.work);
    solver->factors_at = plate->is_flimsy ? 0 : GREATER(cost, solver->iterations + CPU_PATIENCE);
    /* Levels that are cut have no rows to sweep, which a polar plate needs more. */
    if (plate->is_flimsy || plate->is_polar || solver->cycle.count == 1 ||
        plate_cells(plate) > MOST_SHEET_CELLS)
        return true;
    return plate_cycle_cut(&solver->cycle, problem->host, plate) &&
           RUN_PASS(problem->device, plate_restart, &solver->cg, plate->grids);
}

static bool cope_with_walls(PlateSolver *solver)
{
    PlateIteration *cg = &solver->cg;
    if ((cg->plate.has_walls && solver->iterations == patience(solver) && !turn_to_walls(solver)) ||
        (solver->iterations == solver->factors_at && !factor_plate(solver)))
        return false;
    if (!cg->plate.is_flimsy)
        return true;
    Workspace *device = solver->problem->device;
    cg->ends_round = solver->iterations + 1 >= LEVELLING_STEPS;
    return plate_factor_residual(&solver->factor, device, cg->heights, cg->round == 0,
                                 cg->residual) &&
           RUN_PASS(device, plate_restart, cg, cg->plate.grids);
}

static bool iterate(PlateSolver *solver, PlateStatus *status)
{
    Workspace *device = solver->problem->device;
    const PlateIteration *cg = &solver->cg;
    Sums sums = solver->problem->sums;
    solver->iterations++;
    const PlateLevel *finest = solver->cycle.levels;
    return (solver->factor.rows
                ? plate_factor_solve(&solver->factor, device, finest->load, finest->heights)
                : plate_cycle_run(&solver->cycle)) &&
           RUN_PASS(device, plate_weigh_correction, cg, sums) &&
           RUN_PASS(device, plate_choose_direction, cg, sums.segments) &&
           RUN_PASS(device, plate_turn, cg, sums) && RUN_PASS(device, plate_push, cg, sums) &&
           RUN_PASS(device, plate_choose_step, cg, sums.segments) &&
           RUN_PASS(device, plate_step, cg, sums) &&
           RUN_PASS(device, plate_judge_step, cg, sums.segments) && take_status(solver, status);
}

/* However slow the cycle is, the solve is all but over once the plate is factored. */
static double share_until_factored(const PlateSolver *solver)
{
    if (solver->factors_at == 0)
        return 0;
    return ROUND_SHARE * fmin((double)solver->iterations / (double)solver->factors_at, 1);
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
        double share = fmax(solver->done, share_until_factored(solver));
        monitor_set_share(workspace_monitor(problem->device), share, share);
        if (!convergence_may_continue(problem, &status->batch, solver->iterations,
                                      DEFAULT_MAX_ITERATIONS) ||
            !cope_with_walls(solver) || !iterate(solver, status))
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
        if (status.has_cut_slack && solver->factor.rows && !factor_plate(solver))
            return false;
        /* With slack, the first round takes about half, and any number may follow. */
        double share = cg->plate.slack ? 1.0 / (cg->round + 2) : ROUND_SHARE;
        if (!run_round(solver, &status, solver->done + share * (done - solver->done)))
            return false;
    }
}
