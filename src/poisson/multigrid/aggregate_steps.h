/* The steps of a cycle over aggregates. Solutions are doubles, since their differences matter. */
#pragma once

#include "poisson/multigrid/network.h"

/* Chebyshev's two dampings, for eigenvalues from 0.4 to 2. */
#define FIRST_DAMPING 0.5664
#define SECOND_DAMPING 1.5765

/* A level is solved by one or two steps of conjugate gradients, each preconditioned by a cycle. */
typedef enum TrialTerm { TRIAL_ENERGY, TRIAL_SLOPE, TRIAL_OVERLAP, TRIAL_TERMS } TrialTerm;

typedef struct Tier {
    Network network;
    Grouping grouping; /* of the finer tier's nodes */
    float *inverses;   /* of the diagonal */
    float *right_side;
    double *trials[2];
    double *spare;
    SumTerms *totals; /* of each trial */
    int trial_count;
} Tier;

typedef struct TierPass {
    Tier tier;
    Tier coarse;
    const double *from;
    double *to;
    double damping;
    const double *inverse_matrix;
} TierPass;

typedef struct CellPass {
    Stencil stencil;
    Tier coarse;
    const float *right_side;
    float *remainder;
    double *estimate;
} CellPass;

PORTABLE void invert_diagonal(const TierPass *pass, size_t node)
{
    pass->tier.inverses[node] = (float)(1 / diagonal_of(&pass->tier.network, node));
}

/* Two sweeps from 0. */
PORTABLE void begin_node(const TierPass *pass, size_t node)
{
    const Tier *tier = &pass->tier;
    const Network *network = &tier->network;
    double pull = 0;
    for (uint32_t i = network->starts[node], end = network->starts[node + 1]; i < end; i++) {
        StoredTie tie = network->ties[i];
        pull += (double)tie.weight * tier->inverses[tie.node] * tier->right_side[tie.node];
    }
    const double both = FIRST_DAMPING * SECOND_DAMPING;
    pass->to[node] =
        tier->inverses[node] *
        ((FIRST_DAMPING + SECOND_DAMPING - both) * tier->right_side[node] + both * pull);
}

PORTABLE double node_residual(const TierPass *pass, uint32_t node)
{
    return pass->tier.right_side[node] - node_outflow(&pass->tier.network, pass->from, node);
}

PORTABLE void relax_node(const TierPass *pass, size_t node)
{
    pass->to[node] =
        pass->from[node] + pass->damping * pass->tier.inverses[node] * node_residual(pass, node);
}

PORTABLE void gather_nodes(const TierPass *pass, size_t group)
{
    const Grouping *grouping = &pass->coarse.grouping;
    double sum = 0;
    for (uint32_t i = grouping->starts[group], end = grouping->starts[group + 1]; i < end; i++)
        sum += node_residual(pass, grouping->members[i]);
    pass->coarse.right_side[group] = (float)sum;
}

PORTABLE void gather_cells(const CellPass *pass, size_t group)
{
    const Grouping *grouping = &pass->coarse.grouping;
    double sum = 0;
    for (uint32_t i = grouping->starts[group], end = grouping->starts[group + 1]; i < end; i++) {
        uint32_t cell = grouping->members[i];
        uint32_t grid = pass->stencil.grids > 1 ? cell / pass->stencil.grid_cells : 0;
        Faces faces = faces_at(&pass->stencil, place_in_grid(&pass->stencil, grid, cell));
        sum += pass->right_side[cell] - outflow(&faces, pass->estimate, cell);
    }
    pass->coarse.right_side[group] = (float)sum;
}

PORTABLE SumTerms trial_terms(const TierPass *pass, size_t node)
{
    const Tier *tier = &pass->tier;
    double flow = node_outflow(&tier->network, pass->from, node);
    SumTerms terms = {{pass->from[node] * flow, pass->from[node] * tier->right_side[node],
                       tier->trials[0][node] * flow}};
    return terms;
}
DECLARE_TERMS(trial_terms, TierPass, TRIAL_TERMS, TRIAL_TERMS)

PORTABLE double first_length(const Tier *tier)
{
    const double *terms = tier->totals[0].of;
    return terms[TRIAL_ENERGY] > 0 ? terms[TRIAL_SLOPE] / terms[TRIAL_ENERGY] : 0;
}

PORTABLE void spend_trial(const TierPass *pass, size_t node)
{
    const Tier *tier = &pass->tier;
    double flow = node_outflow(&tier->network, tier->trials[0], node);
    tier->right_side[node] = (float)(tier->right_side[node] - first_length(tier) * flow);
}

/* Leaves the best sum of the trials in `spare`. */
PORTABLE void blend_trials(const TierPass *pass, size_t node)
{
    const Tier *tier = &pass->tier;
    double blend = first_length(tier) * tier->trials[0][node];
    const double *first = tier->totals[0].of;
    const double *second = tier->totals[1].of;
    if (tier->trial_count == 2 && first[TRIAL_ENERGY] > 0) {
        double turn = -second[TRIAL_OVERLAP] / first[TRIAL_ENERGY];
        double energy = second[TRIAL_ENERGY] + turn * second[TRIAL_OVERLAP];
        if (energy > 1e-10 * second[TRIAL_ENERGY])
            blend += second[TRIAL_SLOPE] / energy *
                     (tier->trials[1][node] + turn * tier->trials[0][node]);
    }
    tier->spare[node] = blend;
}

/* The matrix is symmetric, so going down a column lets neighbouring threads read together. */
PORTABLE void solve_node(const TierPass *pass, size_t node)
{
    const Tier *tier = &pass->tier;
    double sum = 0;
    for (size_t other = 0; other < tier->network.nodes; other++)
        sum += READ(pass->inverse_matrix[other * tier->network.nodes + node]) *
               READ(tier->right_side[other]);
    tier->spare[node] = sum;
}

PORTABLE void spread_group(const TierPass *pass, size_t node)
{
    uint32_t group = pass->coarse.grouping.group_of[node];
    if (group != NO_NODE)
        pass->to[node] += pass->coarse.spare[group];
}

PORTABLE SumTerms find_remainder(const CellPass *pass, Place place)
{
    Faces faces = faces_at(&pass->stencil, place);
    double remainder =
        READ(pass->right_side[place.cell]) - outflow(&faces, pass->estimate, place.cell);
    pass->remainder[place.cell] = faces.is_free ? (float)remainder : 0;
    SumTerms none = {{0}};
    return none;
}
DECLARE_CELL_TERMS(find_remainder, CellPass, 0, 0)

#define AGGREGATE_PASSES(PASS)                                                                     \
    PASS(INDEX, invert_diagonal, TierPass)                                                         \
    PASS(INDEX, begin_node, TierPass)                                                              \
    PASS(INDEX, relax_node, TierPass)                                                              \
    PASS(INDEX, gather_nodes, TierPass)                                                            \
    PASS(INDEX, gather_cells, CellPass)                                                            \
    PASS(SUM, trial_terms, TierPass)                                                               \
    PASS(INDEX, spend_trial, TierPass)                                                             \
    PASS(INDEX, blend_trials, TierPass)                                                            \
    PASS(INDEX, solve_node, TierPass)                                                              \
    PASS(INDEX, spread_group, TierPass)                                                            \
    PASS(SUM, find_remainder, CellPass)
AGGREGATE_PASSES(DECLARE_PASS)
