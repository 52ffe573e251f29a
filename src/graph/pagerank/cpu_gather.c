/* Gathers shares on the CPU's threads. A task is a stretch of arcs, so threads share a hub. */
#include "engine/cpu.h"
#include "graph/pagerank/steps.h"

_Static_assert(CPU_GRAIN % INFLOW_RUN == 0, "a task must begin where a run does");

/* A mispredicted end of a head's arcs stops the reads ahead of it, but not a prefetch. */
#define PREFETCH_ARCS 48

PORTABLE void gather_stretch(const Ranking ranking, Range arcs, bool has_weights)
{
    const uint32_t *tails = ranking.inflow.tails;
    const uint32_t first_head = ranking.inflow.run_heads[arcs.begin / INFLOW_RUN];
    uint32_t head = first_head;
    int64_t sum = 0;
    for (size_t arc = arcs.begin; arc < arcs.end; arc++) {
        if (arc + PREFETCH_ARCS < arcs.end)
            __builtin_prefetch(&ranking.shares[tails[arc + PREFETCH_ARCS] & ~LAST_INTO_HEAD]);
        int64_t share = ranking.shares[tails[arc] & ~LAST_INTO_HEAD];
        sum += has_weights ? fraction_of_share(share, ranking.inflow.fractions[arc]) : share;
        if (!(tails[arc] & LAST_INTO_HEAD))
            continue;
        /* Only the first head and the last can have arcs in another task. */
        if (head == first_head)
            atomic_add64(&ranking.gathered[head], sum);
        else
            ranking.gathered[head] = sum;
        head++;
        sum = 0;
    }
    if (sum > 0)
        atomic_add64(&ranking.gathered[head], sum);
}

static void gather_task(const void *context, size_t task)
{
    const Ranking *ranking = context;
    Range arcs = task_range(task, CPU_GRAIN, ranking->inflow.arc_count);
    if (ranking->inflow.fractions)
        gather_stretch(*ranking, arcs, true);
    else
        gather_stretch(*ranking, arcs, false);
}

bool cpu_gather_shares(Workspace *workspace, const Ranking *ranking)
{
    return parallel_for(workspace_monitor(workspace),
                        divide_up(ranking->inflow.arc_count, CPU_GRAIN), gather_task, ranking);
}
