/* The steps of pairwise aggregation, which pairing.c explains. */
#pragma once

#include "common/atomics.h"
#include "common/morton.h"
#include "poisson/multigrid/sparse_matrix.h"

/* A node whose row sum is this share of its mass is left to the smoother. */
#define DOMINANT_SHARE 0.3

/* What a coupling's score gains for each level of the quadtree on which its ends share a box. */
#define BOX_BONUS 0.03F

/* A node's root while it has none. */
#define UNPAIRED (NO_NODE - 1)

/* How many of an aggregate's neighbours are remembered, to merge the couplings to each. */
#define REMEMBERED_COUPLINGS 16

typedef struct Pairing {
    SparseMatrix matrix;
    float *masses;
    uint32_t *roots; /* the node that names its aggregate */
    uint32_t *choices;
    uint32_t *numbers; /* of the aggregates, at their roots, from 1 */
    double least_strength;
} Pairing;

typedef struct Contraction {
    SparseMatrix fine;
    Aggregation aggregation;
    SparseMatrix coarse;
    const float *fine_masses;
    float *coarse_masses;
    const uint32_t *later_aggregates;
} Contraction;

PORTABLE void weigh_node(const Pairing *pairing, size_t node)
{
    pairing->masses[node] = (float)diagonal_of(&pairing->matrix, node);
}

PORTABLE void admit_node(const Pairing *pairing, size_t node)
{
    bool is_dominant =
        !(row_sum_of(&pairing->matrix, node) < DOMINANT_SHARE * pairing->masses[node]);
    pairing->roots[node] = is_dominant ? NO_NODE : UNPAIRED;
}

PORTABLE uint32_t key_of(const SparseMatrix *matrix, uint32_t node)
{
    if (matrix->starts)
        return matrix->keys[node];
    uint32_t row = node / matrix->stencil.width;
    return (uint32_t)morton_key(node - row * matrix->stencil.width, row);
}

/*
 * A factor from 1 to 2, which is the same from both ends of a coupling, and greater the more
 * leading bits their keys share. The bits of a float rise nearly as its logarithm does, and break
 * ties too.
 */
PORTABLE float nearness(uint32_t first_key, uint32_t second_key)
{
    union {
        float real;
        uint32_t bits;
    } apart = {(float)(first_key ^ second_key) + 1}, farthest = {0x1p32F};
    return 1 + BOX_BONUS * 0x1p-23F * (float)(farthest.bits - apart.bits);
}

PORTABLE void choose_partner(const Pairing *pairing, size_t node)
{
    const SparseMatrix *matrix = &pairing->matrix;
    uint32_t choice = NO_NODE;
    float best = 0;
    if (pairing->roots[node] == UNPAIRED)
        FOR_EACH_COUPLING (i, matrix, node) {
            Coupling coupling = coupling_at(matrix, node, i);
            if (coupling.weight == 0 || pairing->roots[coupling.node] != UNPAIRED)
                continue;
            float strength = (float)coupling.weight *
                             (1 / pairing->masses[node] + 1 / pairing->masses[coupling.node]);
            float score = strength * nearness(key_of(matrix, node), key_of(matrix, coupling.node));
            if (strength >= pairing->least_strength && score > best) {
                best = score;
                choice = coupling.node;
            }
        }
    pairing->choices[node] = choice;
}

PORTABLE void accept_partner(const Pairing *pairing, size_t node)
{
    uint32_t choice = pairing->choices[node];
    if (choice != NO_NODE && pairing->choices[choice] == node)
        pairing->roots[node] = LESSER(choice, (uint32_t)node);
}

/*
 * Leaves every node's final root in `choices`. One that is left over may join a pair, but only by a
 * coupling that is strong beside its own mass, or two heavy nodes could be joined through a light
 * one.
 */
PORTABLE void join_pair(const Pairing *pairing, size_t node)
{
    const SparseMatrix *matrix = &pairing->matrix;
    uint32_t root = pairing->roots[node];
    if (root == UNPAIRED) {
        root = node;
        double best = pairing->least_strength * pairing->masses[node];
        FOR_EACH_COUPLING (i, matrix, node) {
            Coupling coupling = coupling_at(matrix, node, i);
            if (coupling.weight > best && pairing->roots[coupling.node] < UNPAIRED) {
                best = coupling.weight;
                root = pairing->roots[coupling.node];
            }
        }
    }
    pairing->choices[node] = root;
}

PORTABLE void mark_root(const Pairing *pairing, size_t node)
{
    pairing->numbers[node] = pairing->choices[node] == node;
}

PORTABLE void number_aggregate(const Pairing *pairing, size_t node)
{
    uint32_t root = pairing->choices[node];
    pairing->choices[node] = root == NO_NODE ? NO_NODE : pairing->numbers[root] - 1;
}

PORTABLE void follow_aggregate(const Contraction *pair, size_t node)
{
    uint32_t aggregate = pair->aggregation.aggregate_of[node];
    pair->aggregation.aggregate_of[node] =
        aggregate == NO_NODE ? NO_NODE : pair->later_aggregates[aggregate];
}

PORTABLE void count_member(const Contraction *pair, size_t node)
{
    uint32_t aggregate = pair->aggregation.aggregate_of[node];
    if (aggregate != NO_NODE)
        atomic_add32(&pair->aggregation.starts[aggregate], 1);
}

/* Fills each aggregate's list from its end, which leaves `starts` at its start. */
PORTABLE void list_member(const Contraction *pair, size_t node)
{
    uint32_t aggregate = pair->aggregation.aggregate_of[node];
    if (aggregate != NO_NODE)
        pair->aggregation
            .members[atomic_add32(&pair->aggregation.starts[aggregate], UINT32_MAX) - 1] = node;
}

/* Shellsort: nearly every aggregate is tiny, but all the neighbours of a hub may join it. */
PORTABLE void sort_members(const Contraction *pair, size_t aggregate)
{
    uint32_t *members = pair->aggregation.members + pair->aggregation.starts[aggregate];
    uint32_t count = pair->aggregation.starts[aggregate + 1] - pair->aggregation.starts[aggregate];
    for (uint32_t gap = count; gap > 1;) {
        gap = gap / 3 | 1;
        for (uint32_t i = gap; i < count; i++) {
            uint32_t member = members[i];
            uint32_t place = i;
            for (; place >= gap && members[place - gap] > member; place -= gap)
                members[place] = members[place - gap];
            members[place] = member;
        }
    }
}

PORTABLE void weigh_aggregate(const Contraction *pair, size_t aggregate)
{
    float mass = 0;
    for (uint32_t i = pair->aggregation.starts[aggregate];
         i < pair->aggregation.starts[aggregate + 1]; i++)
        mass += pair->fine_masses[pair->aggregation.members[i]];
    pair->coarse_masses[aggregate] = mass;
}

/* Runs twice: to count an aggregate's couplings, and, once they have room, to write them. */
PORTABLE void contract_aggregate(const Contraction *pair, size_t aggregate)
{
    const Aggregation *aggregation = &pair->aggregation;
    StoredCoupling *couplings =
        pair->coarse.couplings ? pair->coarse.couplings + pair->coarse.starts[aggregate] : NULL;
    uint32_t remembered[REMEMBERED_COUPLINGS];
    uint32_t count = 0;
    double row_sum = 0;
    for (uint32_t place = aggregation->starts[aggregate];
         place < aggregation->starts[aggregate + 1]; place++) {
        uint32_t member = aggregation->members[place];
        row_sum += couplings ? row_sum_of(&pair->fine, member) : 0;
        FOR_EACH_COUPLING (i, &pair->fine, member) {
            Coupling coupling = coupling_at(&pair->fine, member, i);
            uint32_t other = aggregation->aggregate_of[coupling.node];
            row_sum += other == NO_NODE ? coupling.weight : 0;
            if (other == NO_NODE || other == aggregate)
                continue;
            uint32_t slot = count - LESSER(count, REMEMBERED_COUPLINGS);
            while (slot < count && remembered[slot % REMEMBERED_COUPLINGS] != other)
                slot++;
            if (couplings) {
                couplings[slot].weight =
                    (float)(coupling.weight + (slot < count ? couplings[slot].weight : 0));
                couplings[slot].node = other;
            }
            if (slot == count)
                remembered[count++ % REMEMBERED_COUPLINGS] = other;
        }
    }
    if (!couplings) {
        pair->coarse.starts[aggregate + 1] = count;
        return;
    }
    pair->coarse.row_sums[aggregate] = (float)row_sum;
    pair->coarse.keys[aggregate] =
        key_of(&pair->fine, aggregation->members[aggregation->starts[aggregate]]);
}

#define PAIRING_PASSES(PASS)                                                                       \
    PASS(INDEX, weigh_node, Pairing)                                                               \
    PASS(INDEX, admit_node, Pairing)                                                               \
    PASS(INDEX, choose_partner, Pairing)                                                           \
    PASS(INDEX, accept_partner, Pairing)                                                           \
    PASS(INDEX, join_pair, Pairing)                                                                \
    PASS(INDEX, mark_root, Pairing)                                                                \
    PASS(INDEX, number_aggregate, Pairing)                                                         \
    PASS(INDEX, follow_aggregate, Contraction)                                                     \
    PASS(INDEX, count_member, Contraction)                                                         \
    PASS(INDEX, list_member, Contraction)                                                          \
    PASS(INDEX, sort_members, Contraction)                                                         \
    PASS(INDEX, weigh_aggregate, Contraction)                                                      \
    PASS(INDEX, contract_aggregate, Contraction)
PAIRING_PASSES(DECLARE_PASS)
