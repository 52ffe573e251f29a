/*
 * Double pairwise aggregation, after Notay: nodes are paired along strong couplings, and the pairs
 * are paired again.
 *
 * A node's mass is the sum of the diagonal entries of the nodes that it stands for. If a coupling
 * is strong beside the masses at its ends, the smoother evens out the error across it, so one
 * coarse value can serve for both nodes. A node whose row is diagonally dominant enough joins no
 * aggregate, since the smoother alone deals with it.
 *
 * The matching is by handshakes, so that it is parallel. In each round every unpaired node chooses
 * its strongest unpaired neighbour, and two that choose each other are a pair. A round reads only
 * the results of the one before, and aggregates are numbered by a prefix sum and list their members
 * in order, so the threads cannot show. The coarse matrix is the Galerkin product, which here just
 * adds up the couplings between two aggregates.
 *
 * Where strengths are equal or change steadily, each node might choose the next, and few would
 * pair. So a node slightly prefers a neighbour that shares a small box of a quadtree with it. In an
 * even medium the aggregates are then squares, which converge best and have the fewest couplings.
 */
#include "poisson/multigrid/sparse_matrix.h"

#include "engine/cpu.h"
#include "poisson/multigrid/pairing_steps.h"

/* In each, about half of the nodes that could still pair do. */
#define PAIRING_ROUNDS 4

PAIRING_PASSES(DEFINE_CPU_PASS)

void sparse_matrix_release(Workspace *device, const SparseMatrix *matrix)
{
    RELEASE(device, matrix->starts, matrix->couplings, matrix->row_sums, matrix->keys);
}

/* Sets `aggregate_count` and `aggregate_of`. */
static bool pair_nodes(Workspace *device, Pairing pairing, Aggregation *aggregation)
{
    uint32_t nodes = pairing.matrix.nodes;
    pairing.numbers = pairing.roots = ALLOCATE(device, uint32_t, nodes);
    *aggregation =
        (Aggregation){.aggregate_of = pairing.choices = ALLOCATE(device, uint32_t, nodes)};
    if (!pairing.roots || !pairing.choices || !RUN_PASS(device, admit_node, &pairing, nodes))
        return false;
    for (int round = 0; round < PAIRING_ROUNDS; round++)
        if (!RUN_PASS(device, choose_partner, &pairing, nodes) ||
            !RUN_PASS(device, accept_partner, &pairing, nodes))
            return false;
    if (!RUN_PASS(device, join_pair, &pairing, nodes) ||
        !RUN_PASS(device, mark_root, &pairing, nodes) ||
        (nodes > 0 &&
         !workspace_accumulate(device, pairing.numbers, nodes, &aggregation->aggregate_count)) ||
        !RUN_PASS(device, number_aggregate, &pairing, nodes))
        return false;
    RELEASE(device, pairing.roots);
    return true;
}

static bool list_members(Workspace *device, Contraction *pair)
{
    Aggregation *aggregation = &pair->aggregation;
    uint32_t members;
    aggregation->starts = ALLOCATE_ZEROED(device, uint32_t, aggregation->aggregate_count + 1);
    return aggregation->starts && RUN_PASS(device, count_member, pair, pair->fine.nodes) &&
           workspace_accumulate(device, aggregation->starts, aggregation->aggregate_count + 1,
                                &members) &&
           (aggregation->members = ALLOCATE(device, uint32_t, members)) &&
           RUN_PASS(device, list_member, pair, pair->fine.nodes) &&
           RUN_PASS(device, sort_members, pair, aggregation->aggregate_count);
}

static bool contract(Workspace *device, Contraction *pair)
{
    SparseMatrix *coarse = &pair->coarse;
    uint32_t aggregate_count = pair->aggregation.aggregate_count;
    uint32_t couplings;
    *coarse = (SparseMatrix){.nodes = aggregate_count,
                             .starts = ALLOCATE_ZEROED(device, uint32_t, aggregate_count + 1),
                             .row_sums = ALLOCATE(device, float, aggregate_count),
                             .keys = ALLOCATE(device, uint32_t, aggregate_count)};
    return coarse->starts && coarse->row_sums && coarse->keys &&
           RUN_PASS(device, contract_aggregate, pair, aggregate_count) &&
           workspace_accumulate(device, coarse->starts, aggregate_count + 1, &couplings) &&
           (coarse->couplings = ALLOCATE(device, StoredCoupling, couplings)) &&
           RUN_PASS(device, contract_aggregate, pair, aggregate_count);
}

/* Leaves the aggregation without its lists of members. */
static bool pair_and_contract(Workspace *device, const Pairing *pairing, Contraction *pair,
                              bool keeps_masses)
{
    *pair = (Contraction){.fine = pairing->matrix, .fine_masses = pairing->masses};
    if (!pair_nodes(device, *pairing, &pair->aggregation) || !list_members(device, pair))
        return false;
    if (keeps_masses &&
        (!(pair->coarse_masses = ALLOCATE(device, float, pair->aggregation.aggregate_count)) ||
         !RUN_PASS(device, weigh_aggregate, pair, pair->aggregation.aggregate_count)))
        return false;
    RELEASE(device, pairing->masses);
    if (!contract(device, pair))
        return false;
    RELEASE(device, pair->aggregation.starts, pair->aggregation.members);
    return true;
}

bool coarsen_by_pairs(Workspace *device, const SparseMatrix *fine, double least_strength,
                      Aggregation *aggregation, SparseMatrix *coarse)
{
    Pairing pairing = {.matrix = *fine,
                       .masses = ALLOCATE(device, float, fine->nodes),
                       .least_strength = least_strength};
    Contraction first, second;
    if (!pairing.masses || !RUN_PASS(device, weigh_node, &pairing, fine->nodes) ||
        !pair_and_contract(device, &pairing, &first, true))
        return false;
    pairing.matrix = first.coarse;
    pairing.masses = first.coarse_masses;
    if (!pair_and_contract(device, &pairing, &second, false))
        return false;
    sparse_matrix_release(device, &first.coarse);
    first.later_aggregates = second.aggregation.aggregate_of;
    first.aggregation.aggregate_count = second.aggregation.aggregate_count;
    if (!RUN_PASS(device, follow_aggregate, &first, fine->nodes) || !list_members(device, &first))
        return false;
    RELEASE(device, second.aggregation.aggregate_of);
    *aggregation = first.aggregation;
    *coarse = second.coarse;
    return true;
}
