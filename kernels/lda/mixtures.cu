/* Documents' mixtures on a GPU. A warp takes a document, and a launch makes a round. */
#include "common/launch.cuh"
#include "lda/ops.h"

namespace
{

constexpr unsigned MIXING_THREADS = 64;

struct MixtureWork {
    MixtureBatch mixtures; /* all on the device */
    double *spares;
    uint32_t *rounds_due; /* for each document, and last the greatest of them */
};

__global__ void __launch_bounds__(MIXING_THREADS)
    mix_kernel(const __grid_constant__ MixtureWork work, uint32_t round)
{
    const MixtureBatch *mixtures = &work.mixtures;
    size_t document = (size_t{blockIdx.x} * blockDim.x + threadIdx.x) / WARP_LANES;
    if (document >= mixtures->documents || work.rounds_due[document] < round)
        return;
    size_t first = document * mixtures->frozen.topic_count;
    BagOfWords bag = mixtures->bags[document];
    if (mixture_improve(&mixtures->frozen, mixtures->items + bag.first, bag.items, round,
                        mixtures->masses + first, work.spares + 2 * first) &&
        threadIdx.x % WARP_LANES == 0)
        work.rounds_due[document] = work.rounds_due[mixtures->documents] = round + 1;
}

} // namespace

bool gpu_mix_documents(Workspace *workspace, const MixtureBatch *mixtures, Scratch *scratch)
{
    size_t documents = mixtures->documents;
    size_t cells = documents * mixtures->frozen.topic_count;
    size_t due_bytes = (documents + 1) * sizeof(uint32_t);
    void *memory = workspace_scratch(workspace, scratch,
                                     3 * cells * sizeof(double) + documents * sizeof(BagOfWords) +
                                         mixtures->item_capacity * sizeof(BagItem) + due_bytes);
    if (!memory)
        return false;
    MixtureWork work = {*mixtures, nullptr, nullptr};
    work.mixtures.masses = static_cast<double *>(memory);
    work.spares = work.mixtures.masses + cells;
    work.mixtures.bags = reinterpret_cast<BagOfWords *>(work.spares + 2 * cells);
    work.mixtures.items = reinterpret_cast<BagItem *>(work.mixtures.bags + documents);
    work.rounds_due = reinterpret_cast<uint32_t *>(work.mixtures.items + mixtures->item_capacity);
    bool done = workspace_copy(workspace, work.mixtures.bags, mixtures->bags,
                               documents * sizeof(BagOfWords)) &&
                workspace_copy(workspace, work.mixtures.items, mixtures->items,
                               mixtures->item_capacity * sizeof(BagItem)) &&
                workspace_zero(workspace, work.rounds_due, due_bytes);
    for (uint32_t round = 0, due = 0; done && round <= due; round++)
        done = launch(workspace, mix_kernel, divide_up(documents * WARP_LANES, MIXING_THREADS),
                      MIXING_THREADS, work, round) &&
               workspace_copy(workspace, &due, work.rounds_due + documents, sizeof due) &&
               monitor_running(workspace_monitor(workspace));
    return done && workspace_copy(workspace, mixtures->masses, work.mixtures.masses,
                                  cells * sizeof(double));
}
