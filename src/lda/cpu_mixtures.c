/* Documents' mixtures on the CPU. A thread takes a document at a time. */
#include "engine/cpu.h"
#include "lda/ops.h"

/* Below this many words, a whole document takes less time than a heartbeat. */
#define QUICK_ITEMS 64

typedef struct Work {
    const Mixing *mixing;
    Monitor *monitor;
    double *spares;
    size_t lane_cells;
} Work;

static VECTORIZED void mix_document(const void *context, size_t document, unsigned lane)
{
    const Work *work = context;
    const Mixer mixer = work->mixing->mixer;
    const Bag bag = work->mixing->bags[document];
    for (uint32_t round = 0;
         mixture_improve(&mixer, work->mixing->items + bag.first, bag.items, round,
                         work->mixing->masses + document * mixer.topic_count,
                         work->spares + lane * work->lane_cells);
         round++)
        if (bag.items > QUICK_ITEMS && !monitor_running(work->monitor))
            return;
}

bool cpu_mix_documents(Workspace *workspace, const Mixing *mixing, Scratch *scratch)
{
    unsigned lanes = threads_limit();
    size_t cells = round_up(2 * (size_t)mixing->mixer.topic_count, 16);
    Work work = {mixing, workspace_monitor(workspace),
                 SCRATCH(workspace, scratch, double, cells *lanes), cells};
    return work.spares &&
           parallel_for_lanes(work.monitor, lanes, mixing->documents, mix_document, &work);
}
