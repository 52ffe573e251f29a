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
 * a GPU. problem.c checks and scales the batch. Then multigrid/multigrid.c or jacobi.c iterates,
 * until convergence.c finds every grid solved.
 *
 * No pass depends on the order in which threads run, and norms and dot products are the fixed-order
 * sums of engine/sum.h. So a device gives the same bits on every run, with any number of threads.
 * The two devices round differently, and agree within the tolerance.
 */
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
