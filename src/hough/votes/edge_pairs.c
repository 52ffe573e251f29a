#include "hough/votes/edge_pairs.h"

#include "engine/cpu.h"

/* Partners grow with the square of the edges. No more than about these are looked at. */
#define MAX_PARTNERS ((int64_t)1 << 27)

EDGE_PAIR_PASSES(DEFINE_CPU_PASS)

static bool sum_over_edges(Workspace *workspace, const Pairing *pairing, PairingPass *pass,
                           int64_t totals[2])
{
    size_t count = pairing->edges.count;
    return pass(workspace, pairing, count) &&
           workspace_accumulate_pairs(workspace, pairing->sums, count) &&
           workspace_copy(workspace, totals, pairing->sums + 2 * (count - 1), 2 * sizeof *totals);
}

/*
 * Raises the stride until the pairs are few enough. The sums then say where each edge's pairs end.
 */
static bool choose_stride(Workspace *workspace, Pairing *pairing)
{
    int64_t totals[2];
    if (!sum_over_edges(workspace, pairing, ON_DEVICE(workspace, find_partners), totals))
        return false;
    for (int64_t stride = totals[0] / MAX_PARTNERS + 1;;
         stride = stride * totals[1] / pairing->rule.most + 1) {
        pairing->stride = (uint32_t)LESSER(stride, UINT32_MAX);
        if (!sum_over_edges(workspace, pairing, ON_DEVICE(workspace, count_pairs), totals))
            return false;
        if (totals[1] <= pairing->rule.most)
            break;
    }
    pairing->list = (PairList){.count = (uint32_t)totals[1], .stride = pairing->stride};
    return true;
}

bool pairs_list(Workspace *workspace, Edges edges, PairRule rule, PairList *list)
{
    Pairing pairing = {.edges = edges,
                       .rule = rule,
                       .partners = ALLOCATE(workspace, EdgeRun, edges.count),
                       .sums = ALLOCATE(workspace, int64_t, 2 * (size_t)edges.count)};
    if (!pairing.partners || !pairing.sums || !choose_stride(workspace, &pairing))
        return false;
    size_t count = pairing.list.count;
    pairing.unsorted = ALLOCATE(workspace, EdgePair, count);
    pairing.keys = ALLOCATE(workspace, uint64_t, count);
    pairing.order = ALLOCATE(workspace, uint32_t, count);
    pairing.list.pairs = ALLOCATE(workspace, EdgePair, count);
    pairing.list.starts = ALLOCATE(workspace, uint32_t, PAIR_KEYS + 1);
    *list = pairing.list;
    bool done = pairing.unsorted && pairing.keys && pairing.order && list->pairs && list->starts &&
                RUN_PASS(workspace, compact_pairs, &pairing, edges.count) &&
                workspace_sort_pairs(workspace, pairing.keys, pairing.order, count,
                                     bit_length(PAIR_KEYS)) &&
                RUN_PASS(workspace, arrange_pairs, &pairing, GREATER(count, PAIR_KEYS + 1));
    RELEASE(workspace, pairing.partners, pairing.sums, pairing.unsorted, pairing.keys,
            pairing.order);
    return done;
}
