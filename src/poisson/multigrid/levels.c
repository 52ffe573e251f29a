/*
 * Geometric multigrid, after Dendy's black box multigrid. Each level keeps every other row and
 * column of the one before, until a grid has at most nine cells and is solved directly.
 *
 * Bilinear interpolation would carry a correction through walls and across jumps in conductivity.
 * So the interpolation is derived from the operator: a fine cell takes from the coarse cells around
 * it in proportion to its couplings toward them. Restriction is the transpose of that, and the
 * coarse operator is the Galerkin product, which has nine points. A V-cycle smooths each level on
 * the way down and again on the way up; smoother.h does the transfers between levels in the same
 * pass.
 *
 * Where the cells are much longer than they are wide, smoothing evens out the error only across
 * them, where the couplings are strong. So only that side is halved, until the cells are about
 * square (semicoarsening).
 */
#include "poisson/multigrid/cycles.h"

#include "engine/cpu.h"
#include "poisson/multigrid/level_steps.h"
#include "poisson/multigrid/smoother.h"

#define MAX_LEVELS 40 /* each halves one side at least, and a grid has at most 2^30 cells */

/* Halving one side alone changes the ratio of the two directions' couplings by this factor. */
#define HALVING_GAIN 4.0

LEVEL_PASSES(DEFINE_CPU_PASS)

struct Levels {
    const Problem *problem;
    int count;
    Level levels[MAX_LEVELS];
    float *memory;
};

static size_t cells_of(const Levels *levels, const Level *level)
{
    return (size_t)levels->problem->stencil.grids * level->width * level->height;
}

/* Returns how many floats the coarse levels take. With memory, it points their arrays into it. */
static size_t lay_out(Levels *levels, float *memory)
{
    size_t used = 0;
    for (int depth = 1; depth < levels->count; depth++) {
        Level *level = &levels->levels[depth];
        bool follows_1d = level[-1].height == 1;
        float **arrays[2 * AROUND] = {&level->row_sum, &level->right_side, &level->smoothed,
                                      &level->solution};
        int count = 4;
        for (int k = 0; k < AROUND; k++) {
            if (k > CENTRE && is_neighbour(k, level->height == 1, false))
                arrays[count++] = &level->couplings[k];
            if (is_interpolated(k, level->halving))
                arrays[count++] = &level->interpolation[k];
        }
        size_t margin = round_up(follows_1d ? 1 : level->width + 1, 32);
        for (int i = 0; i < count; i++) {
            used += margin;
            *arrays[i] = memory ? memory + used : NULL;
            used += round_up(cells_of(levels, level), 32);
        }
        used += margin;
    }
    return used;
}

/* `stretch` is the ratio of the grids' couplings within a row to those between rows. */
static Level coarser_level(const Level *fine, double stretch)
{
    stretch *= pow(HALVING_GAIN, (double)fine->shift_y - fine->shift_x);
    Halving halving = fine->height == 1 || (stretch >= HALVING_GAIN && fine->width > 1)
                          ? HALVES_WIDTH
                      : stretch <= 1 / HALVING_GAIN ? HALVES_HEIGHT
                                                    : HALVES_BOTH;
    return (Level){.width = divide_up(fine->width, STRIDE_X(halving)),
                   .height = divide_up(fine->height, STRIDE_Y(halving)),
                   .shift_x = fine->shift_x + STRIDE_X(halving) - 1,
                   .shift_y = fine->shift_y + STRIDE_Y(halving) - 1,
                   .halving = halving};
}

#define COARSEN(name)                                                                              \
    (RUN_PASS(device, interpolate_##name, &pair, cells) &&                                         \
     RUN_PASS(device, coarsen_##name, &pair, cells))

Levels *levels_open(const Problem *problem)
{
    Workspace *device = problem->device;
    Levels *levels = CREATE(problem->host, Levels, .problem = problem);
    if (!levels)
        return NULL;
    Level *level = levels->levels;
    *level = (Level){.width = problem->stencil.width, .height = problem->stencil.height};
    do {
        level[1] = coarser_level(level, problem->stretch);
        level++;
    } while (level->width * level->height > COARSEST_CELLS);
    levels->count = (int)(level - levels->levels) + 1;
    levels->levels[0].smoothed = ALLOCATE(device, float, stencil_cells(&problem->stencil));
    levels->memory = ALLOCATE_ZEROED(device, float, lay_out(levels, NULL));
    if (!levels->levels[0].smoothed || !levels->memory)
        return NULL;
    lay_out(levels, levels->memory);
    for (int depth = 1; depth < levels->count; depth++) {
        Coarsening pair = {problem->stencil, levels->levels[depth - 1], levels->levels[depth]};
        size_t cells = cells_of(levels, &pair.coarse);
        if (!(depth > 1                      ? COARSEN(level)
              : problem->stencil.resistivity ? COARSEN(uneven)
                                             : COARSEN(even)))
            return NULL;
    }
    return levels;
}

void levels_close(Levels *levels)
{
    RELEASE(levels->problem->device, levels->memory, levels->levels[0].smoothed);
    RELEASE(levels->problem->host, levels);
}

bool levels_cycle(const Levels *levels, const float *right_side, float *correction)
{
    const Problem *problem = levels->problem;
    const int last = levels->count - 1;
    const Coarsening coarsest = {.stencil = problem->stencil, .coarse = levels->levels[last]};
    Smoothing pass = {.stencil = problem->stencil};
    for (int turn = 0; turn < 2 * last; turn++) {
        int depth = turn < last ? turn : 2 * last - 1 - turn;
        pass.stage = turn < last ? PRESMOOTH : POSTSMOOTH;
        pass.fine = levels->levels[depth];
        pass.coarse = levels->levels[depth + 1];
        pass.right_side = depth == 0 ? right_side : pass.fine.right_side;
        pass.fine.solution = depth == 0 ? correction : pass.fine.solution;
        if ((turn == last &&
             !RUN_PASS(problem->device, solve_coarsest, &coarsest, problem->stencil.grids)) ||
            !RUN_PASS(problem->device, smooth, &pass))
            return false;
    }
    return true;
}
