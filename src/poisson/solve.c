#include "poisson/solve.h"

#include "poisson/problem.h"

bool poisson_solve(Workspace *device, Workspace *host, const Grids *grids,
                   const SolverOptions *options, Outcome *outcome)
{
    monitor_enter(workspace_monitor(device), PHASE_COMPUTE);
    if (grids->count == 0 || grids->width == 0 || grids->height == 0)
        return true;
    Problem problem = {.device = device, .host = host, .grids = grids, .options = options};
    if (!problem_open(&problem))
        return false;
    bool by_multigrid = options->method == POISSON_MULTIGRID;
    if (problem.has_free_cells &&
        !(by_multigrid ? solve_by_multigrid : solve_by_jacobi)(&problem, outcome))
        return false;
    problem_close(&problem);
    return workspace_finish(device);
}
