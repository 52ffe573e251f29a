#include "engine/cpu_sum.h"

bool sums_open(Workspace *device, uint32_t segments, uint32_t items, Sums *sums)
{
    /* A GPU's blocks are the smaller. The sum of a segment's only block is its total. */
    size_t per_segment = blocks_per_segment(items, GPU_SUM_BLOCK);
    SumTerms *terms =
        ALLOCATE(device, SumTerms, segments * (per_segment > 1 ? per_segment + 1 : 1));
    *sums = (Sums){segments, items, terms && per_segment > 1 ? terms + segments : terms, terms};
    return terms != NULL;
}

bool cpu_sum_pass(Workspace *workspace, Task task, const void *arguments, Sums sums, int added,
                  int count)
{
    uint32_t per_segment = blocks_per_segment(sums.items, CPU_SUM_BLOCK);
    SumPass pass = {arguments, sums, sums.segments * per_segment,
                    GREATER(CPU_SUM_BLOCK / GREATER(sums.items, 1), 1)};
    if (!parallel_for(workspace_monitor(workspace), divide_up(pass.count, pass.per_task), task,
                      &pass))
        return false;
    for (size_t segment = 0; count > 0 && segment < sums.segments; segment++) {
        SumTerms total = {{0}};
        for (uint32_t block = 0; block < per_segment; block++)
            combine_terms(&total, &sums.partial[segment * per_segment + block], added, count);
        sums.totals[segment] = total;
    }
    return true;
}
