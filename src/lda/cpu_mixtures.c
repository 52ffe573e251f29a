/* Documents' mixtures on the CPU. A thread takes a document at a time. */
#include "engine/cpu.h"
#include "lda/ops.h"

/* Below this many words, a whole document takes less time than a heartbeat. */
#define QUICK_ITEMS 64

typedef struct MixtureWork {
    const MixtureBatch *mixtures;
    Monitor *monitor;
    double *spares;
    size_t lane_cells;
} MixtureWork;

static VECTORIZED void mix_document(const void *context, size_t document)
{
    const MixtureWork *work = context;
    const FrozenModel frozen = work->mixtures->frozen;
    const BagOfWords bag = work->mixtures->bags[document];
    for (uint32_t round = 0;
         mixture_improve(&frozen, work->mixtures->items + bag.first, bag.items, round,
                         work->mixtures->masses + document * frozen.topic_count,
                         work->spares + task_lane() * work->lane_cells);
         round++)
        if (bag.items > QUICK_ITEMS && !monitor_running(work->monitor))
            return;
}

bool cpu_mix_documents(Workspace *workspace, const MixtureBatch *mixtures, Scratch *scratch)
{
    unsigned lanes = threads_limit();
    size_t cells = round_up(2 * (size_t)mixtures->frozen.topic_count, 16);
    MixtureWork work = {mixtures, workspace_monitor(workspace),
                        SCRATCH(workspace, scratch, double, cells *lanes), cells};
    return work.spares &&
           parallel_for_lanes(work.monitor, lanes, mixtures->documents, mix_document, &work);
}

MIXTURE_PASSES(DEFINE_CPU_PASS)
