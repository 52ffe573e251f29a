/*
 * Grouping a network's nodes, after Notay's pairwise aggregation. A node's mass is the sum of the
 * diagonals of what it stands for. A tie that is strong beside the masses at its ends lets the
 * smoother even out the pair, so that one coarse value serves for both.
 */
#pragma once

#include "common/atomics.h"
#include "common/random.h"
#include "poisson/multigrid/network.h"

/* A node that leaks this share of its mass is left to the smoother. */
#define LEAKY_SHARE 0.3

/* A node's root while it has none. */
#define UNPAIRED (NO_NODE - 1)

/* How many of a group's neighbours are remembered, to merge the ties with each. */
#define REMEMBERED_TIES 16

typedef struct Pairing {
    Network network;
    float *masses;
    uint32_t *roots; /* the node that names its group */
    uint32_t *choices;
    uint32_t *numbers; /* of the groups, at their roots, from 1 */
    double least_strength;
} Pairing;

typedef struct Contraction {
    Network fine;
    Grouping grouping;
    Network coarse;
    const float *fine_masses;
    float *coarse_masses;
    const uint32_t *later_groups;
} Contraction;

PORTABLE void weigh_node(const Pairing *pairing, size_t node)
{
    pairing->masses[node] = (float)diagonal_of(&pairing->network, node);
}

PORTABLE void admit_node(const Pairing *pairing, size_t node)
{
    bool is_leaky = !(leak_of(&pairing->network, node) < LEAKY_SHARE * pairing->masses[node]);
    pairing->roots[node] = is_leaky ? NO_NODE : UNPAIRED;
}

/* The same from both ends. Without it, the choices along a slope would form one long chain. */
PORTABLE float jitter(uint32_t first, uint32_t second)
{
    uint64_t bits = random_bits(LESSER(first, second), GREATER(first, second));
    return 1 + (float)(uint32_t)(bits >> 40) * 0x1p-26F;
}

PORTABLE void choose_partner(const Pairing *pairing, size_t node)
{
    const Network *network = &pairing->network;
    uint32_t choice = NO_NODE;
    float best = 0;
    if (pairing->roots[node] == UNPAIRED)
        FOR_EACH_TIE (i, network, node) {
            Tie tie = tie_at(network, node, i);
            if (tie.weight == 0 || pairing->roots[tie.node] != UNPAIRED)
                continue;
            float strength =
                (float)tie.weight * (1 / pairing->masses[node] + 1 / pairing->masses[tie.node]);
            float appeal = strength * jitter(node, tie.node);
            if (strength >= pairing->least_strength && appeal > best) {
                best = appeal;
                choice = tie.node;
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
 * Leaves every node's final root in `choices`. One that is left over may join a pair, but only by
 * a tie that is strong beside its own mass, or two heavy nodes could be joined through a light one.
 */
PORTABLE void join_pair(const Pairing *pairing, size_t node)
{
    const Network *network = &pairing->network;
    uint32_t root = pairing->roots[node];
    if (root == UNPAIRED) {
        root = node;
        double best = pairing->least_strength * pairing->masses[node];
        FOR_EACH_TIE (i, network, node) {
            Tie tie = tie_at(network, node, i);
            if (tie.weight > best && pairing->roots[tie.node] < UNPAIRED) {
                best = tie.weight;
                root = pairing->roots[tie.node];
            }
        }
    }
    pairing->choices[node] = root;
}

PORTABLE void mark_root(const Pairing *pairing, size_t node)
{
    pairing->numbers[node] = pairing->choices[node] == node;
}

PORTABLE void number_group(const Pairing *pairing, size_t node)
{
    uint32_t root = pairing->choices[node];
    pairing->choices[node] = root == NO_NODE ? NO_NODE : pairing->numbers[root] - 1;
}

PORTABLE void follow_group(const Contraction *pair, size_t node)
{
    uint32_t group = pair->grouping.group_of[node];
    pair->grouping.group_of[node] = group == NO_NODE ? NO_NODE : pair->later_groups[group];
}

PORTABLE void count_member(const Contraction *pair, size_t node)
{
    uint32_t group = pair->grouping.group_of[node];
    if (group != NO_NODE)
        atomic_add32(&pair->grouping.starts[group], 1);
}

/* Counts each group's end down to its start. */
PORTABLE void list_member(const Contraction *pair, size_t node)
{
    uint32_t group = pair->grouping.group_of[node];
    if (group != NO_NODE)
        pair->grouping.members[atomic_add32(&pair->grouping.starts[group], UINT32_MAX) - 1] = node;
}

/* Shell's sort: nearly every group is tiny, but all the neighbours of a hub may join it. */
PORTABLE void sort_members(const Contraction *pair, size_t group)
{
    uint32_t *members = pair->grouping.members + pair->grouping.starts[group];
    uint32_t count = pair->grouping.starts[group + 1] - pair->grouping.starts[group];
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

PORTABLE void weigh_group(const Contraction *pair, size_t group)
{
    float mass = 0;
    for (uint32_t i = pair->grouping.starts[group]; i < pair->grouping.starts[group + 1]; i++)
        mass += pair->fine_masses[pair->grouping.members[i]];
    pair->coarse_masses[group] = mass;
}

/* Counts a group's ties if the coarse network has no room for them yet, and else writes them. */
PORTABLE void contract_group(const Contraction *pair, size_t group)
{
    const Grouping *grouping = &pair->grouping;
    StoredTie *ties = pair->coarse.ties ? pair->coarse.ties + pair->coarse.starts[group] : NULL;
    uint32_t remembered[REMEMBERED_TIES];
    uint32_t count = 0;
    double leak = 0;
    for (uint32_t place = grouping->starts[group]; place < grouping->starts[group + 1]; place++) {
        uint32_t member = grouping->members[place];
        leak += ties ? leak_of(&pair->fine, member) : 0;
        FOR_EACH_TIE (i, &pair->fine, member) {
            Tie tie = tie_at(&pair->fine, member, i);
            uint32_t other = grouping->group_of[tie.node];
            leak += other == NO_NODE ? tie.weight : 0;
            if (other == NO_NODE || other == group)
                continue;
            uint32_t slot = count - LESSER(count, REMEMBERED_TIES);
            while (slot < count && remembered[slot % REMEMBERED_TIES] != other)
                slot++;
            if (ties) {
                ties[slot].weight = (float)(tie.weight + (slot < count ? ties[slot].weight : 0));
                ties[slot].node = other;
            }
            if (slot == count)
                remembered[count++ % REMEMBERED_TIES] = other;
        }
    }
    if (ties)
        pair->coarse.leaks[group] = (float)leak;
    else
        pair->coarse.starts[group + 1] = count;
}

#define PAIRING_PASSES(PASS)                                                                       \
    PASS(INDEX, weigh_node, Pairing)                                                               \
    PASS(INDEX, admit_node, Pairing)                                                               \
    PASS(INDEX, choose_partner, Pairing)                                                           \
    PASS(INDEX, accept_partner, Pairing)                                                           \
    PASS(INDEX, join_pair, Pairing)                                                                \
    PASS(INDEX, mark_root, Pairing)                                                                \
    PASS(INDEX, number_group, Pairing)                                                             \
    PASS(INDEX, follow_group, Contraction)                                                         \
    PASS(INDEX, count_member, Contraction)                                                         \
    PASS(INDEX, list_member, Contraction)                                                          \
    PASS(INDEX, sort_members, Contraction)                                                         \
    PASS(INDEX, weigh_group, Contraction)                                                          \
    PASS(INDEX, contract_group, Contraction)
PAIRING_PASSES(DECLARE_PASS)
