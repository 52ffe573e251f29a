#include "poisson/multigrid/pairing.h"

#include "engine/cpu.h"
#include "poisson/multigrid/pairing_steps.h"

/* In each, about half of the nodes that could still pair do. */
#define PAIRING_ROUNDS 4

PAIRING_PASSES(DEFINE_CPU_PASS)

void network_release(Workspace *device, const Network *network)
{
    RELEASE(device, network->starts, network->ties, network->leaks);
}

void grouping_release(Workspace *device, const Grouping *grouping)
{
    RELEASE(device, grouping->group_of, grouping->starts, grouping->members);
}

/* Sets the grouping's `groups` and `group_of`. */
static bool pair_nodes(Workspace *device, Pairing pairing, Grouping *grouping)
{
    uint32_t nodes = pairing.network.nodes;
    pairing.numbers = pairing.roots = ALLOCATE(device, uint32_t, nodes);
    *grouping = (Grouping){.group_of = pairing.choices = ALLOCATE(device, uint32_t, nodes)};
    if (!pairing.roots || !pairing.choices || !RUN_PASS(device, admit_node, &pairing, nodes))
        return false;
    for (int round = 0; round < PAIRING_ROUNDS; round++)
        if (!RUN_PASS(device, choose_partner, &pairing, nodes) ||
            !RUN_PASS(device, accept_partner, &pairing, nodes))
            return false;
    if (!RUN_PASS(device, join_pair, &pairing, nodes) ||
        !RUN_PASS(device, mark_root, &pairing, nodes) ||
        (nodes > 0 && !workspace_accumulate(device, pairing.numbers, nodes, &grouping->groups)) ||
        !RUN_PASS(device, number_group, &pairing, nodes))
        return false;
    RELEASE(device, pairing.roots);
    return true;
}

static bool list_members(Workspace *device, Contraction *pair)
{
    Grouping *grouping = &pair->grouping;
    uint32_t members;
    grouping->starts = ALLOCATE_ZEROED(device, uint32_t, grouping->groups + 1);
    return grouping->starts && RUN_PASS(device, count_member, pair, pair->fine.nodes) &&
           workspace_accumulate(device, grouping->starts, grouping->groups + 1, &members) &&
           (grouping->members = ALLOCATE(device, uint32_t, members)) &&
           RUN_PASS(device, list_member, pair, pair->fine.nodes) &&
           RUN_PASS(device, sort_members, pair, grouping->groups);
}

static bool contract(Workspace *device, Contraction *pair)
{
    Network *coarse = &pair->coarse;
    uint32_t groups = pair->grouping.groups;
    uint32_t ties;
    *coarse = (Network){.nodes = groups,
                        .starts = ALLOCATE_ZEROED(device, uint32_t, groups + 1),
                        .leaks = ALLOCATE(device, float, groups)};
    return coarse->starts && coarse->leaks && RUN_PASS(device, contract_group, pair, groups) &&
           workspace_accumulate(device, coarse->starts, groups + 1, &ties) &&
           (coarse->ties = ALLOCATE(device, StoredTie, ties)) &&
           RUN_PASS(device, contract_group, pair, groups);
}

/* Leaves the grouping without its lists of members. */
static bool pair_and_contract(Workspace *device, const Pairing *pairing, Contraction *pair,
                              bool keeps_masses)
{
    *pair = (Contraction){.fine = pairing->network, .fine_masses = pairing->masses};
    if (!pair_nodes(device, *pairing, &pair->grouping) || !list_members(device, pair))
        return false;
    if (keeps_masses && (!(pair->coarse_masses = ALLOCATE(device, float, pair->grouping.groups)) ||
                         !RUN_PASS(device, weigh_group, pair, pair->grouping.groups)))
        return false;
    RELEASE(device, pairing->masses);
    if (!contract(device, pair))
        return false;
    RELEASE(device, pair->grouping.starts, pair->grouping.members);
    return true;
}

bool coarsen_network(Workspace *device, const Network *fine, double least_strength,
                     Grouping *grouping, Network *coarse)
{
    Pairing pairing = {.network = *fine,
                       .masses = ALLOCATE(device, float, fine->nodes),
                       .least_strength = least_strength};
    Contraction first, second;
    if (!pairing.masses || !RUN_PASS(device, weigh_node, &pairing, fine->nodes) ||
        !pair_and_contract(device, &pairing, &first, true))
        return false;
    pairing.network = first.coarse;
    pairing.masses = first.coarse_masses;
    if (!pair_and_contract(device, &pairing, &second, false))
        return false;
    network_release(device, &first.coarse);
    first.later_groups = second.grouping.group_of;
    first.grouping.groups = second.grouping.groups;
    if (!RUN_PASS(device, follow_group, &first, fine->nodes) || !list_members(device, &first))
        return false;
    RELEASE(device, second.grouping.group_of);
    *grouping = first.grouping;
    *coarse = second.coarse;
    return true;
}
