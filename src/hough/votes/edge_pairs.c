#include "hough/votes/edge_pairs.h"

#include "engine/cpu.h"

/* Partners grow with the square of the edges. No more than about these are looked at. */
#define MAX_PARTNERS ((int64_t)1 << 27)

EDGE_PAIR_PASSES(DEFINE_CPU_PASS)

/* Gives the totals of partners and of pairs. The sums then say where each edge's pairs end. */
static bool count_with(Workspace *workspace, Pairing *pairing, int64_t stride, int64_t totals[2])
{
    size_t count = pairing->edges.count;
    pairing->list.stride = (uint32_t)LESSER(stride, UINT32_MAX);
    return RUN_PASS(workspace, count_pairs, pairing, count) &&
           workspace_accumulate_pairs(workspace, pairing->sums, count) &&
           workspace_copy(workspace, totals, pairing->sums + 2 * (count - 1), 2 * sizeof *totals);
}

bool pairs_list(Workspace *workspace, Edges edges, PairRule rule, PairList *list)
{
    Pairing pairing = {edges, rule, .sums = ALLOCATE(workspace, int64_t, 2 * (size_t)edges.count)};
    int64_t totals[2];
    /* The first stride passes over the partners. It then rises until the pairs are few enough. */
    bool done = pairing.sums && count_with(workspace, &pairing, UINT32_MAX, totals) &&
                count_with(workspace, &pairing, totals[0] / MAX_PARTNERS + 1, totals);
    while (done && totals[1] > rule.most)
        done = count_with(workspace, &pairing, pairing.list.stride * totals[1] / rule.most + 1,
                          totals);
    size_t count = pairing.list.count = done ? (uint32_t)totals[1] : 0;
    pairing.unsorted = ALLOCATE(workspace, EdgePair, count);
    pairing.keys = ALLOCATE(workspace, uint64_t, count);
    pairing.order = ALLOCATE(workspace, uint32_t, count);
    pairing.list.pairs = ALLOCATE(workspace, EdgePair, count);
    pairing.list.starts = ALLOCATE(workspace, uint32_t, PAIR_KEYS + 1);
    *list = pairing.list;
    done = done && pairing.unsorted && pairing.keys && pairing.order && list->pairs &&
           list->starts && RUN_PASS(workspace, compact_pairs, &pairing, edges.count) &&
           workspace_sort_pairs(workspace, pairing.keys, pairing.order, count,
                                bit_length(PAIR_KEYS)) &&
           RUN_PASS(workspace, arrange_pairs, &pairing, GREATER(count, PAIR_KEYS + 1));
    RELEASE(workspace, pairing.sums, pairing.unsorted, pairing.keys, pairing.order);
    return done;
}
