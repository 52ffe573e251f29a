#include "poisson/multigrid/aggregates.h"

#include "engine/cpu_sum.h"
#include "poisson/multigrid/aggregate_steps.h"
#include "poisson/multigrid/network_inverse.h"
#include "poisson/multigrid/pairing.h"
#include "poisson/multigrid/smoother.h"

#define MAX_TIERS 64
#define LEAST_STRENGTH 0.15
#define DIRECT_NODES 200

/* A tier has two trials only if the work then still falls by this much from tier to tier. */
#define WORK_SHARE 0.8

AGGREGATE_PASSES(DEFINE_CPU_PASS)

/* Tier 0 is the first coarse one. The last is solved directly, and has no trials. */
struct Aggregates {
    const Problem *problem;
    int count;
    Tier tiers[MAX_TIERS];
    double *inverse_matrix;
    float *remainder;
    Sums sums; /* every level uses its room for partial sums */
};

static bool build_tiers(Aggregates *aggregates)
{
    const Problem *problem = aggregates->problem;
    Network fine = {.nodes = stencil_cells(&problem->stencil), .stencil = problem->stencil};
    double least_strength = LEAST_STRENGTH;
    double visits = 1;
    double work = fine.nodes;
    do {
        if (aggregates->count == MAX_TIERS)
            return monitor_refuse(workspace_monitor(problem->device), SQLSTATE_LIMIT_EXCEEDED,
                                  "Use method \"hierarchical\".",
                                  "the grid could not be coarsened in %d levels", MAX_TIERS);
        Tier *tier = &aggregates->tiers[aggregates->count++];
        if (!coarsen_network(problem->device, &fine, least_strength, &tier->grouping,
                             &tier->network))
            return false;
        /* With a low enough bar, every node that has a tie can pair. */
        if (tier->network.nodes > fine.nodes / 2)
            least_strength /= 2;
        fine = tier->network;
        work *= WORK_SHARE;
        tier->trial_count = fine.nodes <= DIRECT_NODES        ? 0
                            : 2 * visits * fine.nodes <= work ? 2
                                                              : 1;
        visits *= tier->trial_count;
    } while (fine.nodes > DIRECT_NODES);
    return true;
}

static bool equip_tier(Workspace *device, Tier *tier)
{
    uint32_t nodes = tier->network.nodes;
    for (int trial = 0; trial < tier->trial_count; trial++)
        if (!(tier->trials[trial] = ALLOCATE(device, double, nodes)))
            return false;
    return (tier->inverses = ALLOCATE(device, float, nodes)) &&
           (tier->right_side = ALLOCATE(device, float, nodes)) &&
           (tier->spare = ALLOCATE(device, double, nodes)) &&
           (tier->totals = ALLOCATE(device, SumTerms, 2)) &&
           RUN_PASS(device, invert_diagonal, &(TierPass){.tier = *tier}, nodes);
}

Aggregates *aggregates_open(const Problem *problem)
{
    Workspace *device = problem->device;
    Aggregates *aggregates = ALLOCATE_ZEROED(problem->host, Aggregates, 1);
    if (!aggregates)
        return NULL;
    aggregates->problem = problem;
    if (!build_tiers(aggregates))
        return NULL;
    for (int depth = 0; depth < aggregates->count; depth++)
        if (!equip_tier(device, &aggregates->tiers[depth]))
            return NULL;
    aggregates->inverse_matrix =
        network_inverse(device, problem->host, &aggregates->tiers[aggregates->count - 1].network);
    aggregates->remainder = ALLOCATE(device, float, stencil_cells(&problem->stencil));
    bool is_open = aggregates->inverse_matrix && aggregates->remainder &&
                   sums_open(device, 1, aggregates->tiers[0].network.nodes, &aggregates->sums);
    return is_open ? aggregates : NULL;
}

void aggregates_close(Aggregates *aggregates)
{
    Workspace *device = aggregates->problem->device;
    for (int depth = 0; depth < aggregates->count; depth++) {
        const Tier *tier = &aggregates->tiers[depth];
        network_release(device, &tier->network);
        grouping_release(device, &tier->grouping);
        RELEASE(device, tier->inverses, tier->right_side, tier->trials[0], tier->trials[1],
                tier->spare, tier->totals);
    }
    RELEASE(device, aggregates->inverse_matrix, aggregates->remainder, aggregates->sums.totals);
    RELEASE(aggregates->problem->host, aggregates);
}

static bool solve_tier(const Aggregates *aggregates, int depth);

/* NOLINTNEXTLINE(misc-no-recursion): at most MAX_TIERS deep */
static bool make_trial(const Aggregates *aggregates, int depth, int trial)
{
    Workspace *device = aggregates->problem->device;
    const Tier *tier = &aggregates->tiers[depth];
    const uint32_t nodes = tier->network.nodes;
    double *field = tier->trials[trial];
    TierPass pass = {.tier = *tier, .coarse = tier[1], .from = field, .to = field};
    TierPass out = {.tier = *tier, .from = field, .to = tier->spare, .damping = SECOND_DAMPING};
    TierPass back = {.tier = *tier, .from = tier->spare, .to = field, .damping = FIRST_DAMPING};
    return RUN_PASS(device, begin_node, &pass, nodes) &&
           RUN_PASS(device, gather_nodes, &pass, tier[1].network.nodes) &&
           solve_tier(aggregates, depth + 1) && RUN_PASS(device, spread_group, &pass, nodes) &&
           RUN_PASS(device, relax_node, &out, nodes) &&
           RUN_PASS(device, relax_node, &back, nodes) &&
           RUN_PASS(device, trial_terms, &pass,
                    (Sums){1, nodes, aggregates->sums.partial, tier->totals + trial});
}

/* From the tier's right side, which it spoils, into its `spare`. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static bool solve_tier(const Aggregates *aggregates, int depth)
{
    Workspace *device = aggregates->problem->device;
    const Tier *tier = &aggregates->tiers[depth];
    const uint32_t nodes = tier->network.nodes;
    TierPass pass = {.tier = *tier, .inverse_matrix = aggregates->inverse_matrix};
    if (tier->trial_count == 0)
        return RUN_PASS(device, solve_node, &pass, nodes);
    return make_trial(aggregates, depth, 0) &&
           (tier->trial_count == 1 ||
            (RUN_PASS(device, spend_trial, &pass, nodes) && make_trial(aggregates, depth, 1))) &&
           RUN_PASS(device, blend_trials, &pass, nodes);
}

bool aggregates_cycle(const Aggregates *aggregates, const float *right_side, double *estimate)
{
    const Problem *problem = aggregates->problem;
    Workspace *device = problem->device;
    const Stencil *stencil = &problem->stencil;
    const Tier *coarse = aggregates->tiers;
    Smoothing before = {.stencil = *stencil,
                        .fine = {.width = stencil->width, .height = stencil->height},
                        .right_side = right_side,
                        .leg = LEG_ALONE};
    before.estimate = estimate;
    Smoothing after = before;
    after.right_side = aggregates->remainder;
    after.adds = true;
    CellPass pass = {*stencil, *coarse, right_side, aggregates->remainder, estimate};
    TierPass spreading = {.coarse = *coarse, .to = estimate};
    return RUN_PASS(device, smooth, &before) &&
           RUN_PASS(device, gather_cells, &pass, coarse->network.nodes) &&
           solve_tier(aggregates, 0) &&
           RUN_PASS(device, spread_group, &spreading, stencil_cells(stencil)) &&
           RUN_PASS(device, find_remainder, &pass, problem->sums) &&
           RUN_PASS(device, smooth, &after);
}
