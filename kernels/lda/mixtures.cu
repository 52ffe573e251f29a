/* Documents' mixtures on a GPU. A warp takes a document, and a launch makes a round. */
#include "common/launch.cuh"
#include "lda/ops.h"

namespace
{

constexpr unsigned MIXING_THREADS = 64;

struct Work {
    Mixing mixing; /* all on the device */
    double *spares;
    uint32_t *rounds_due; /* for each document, and then the most of any */
};

__global__ void __launch_bounds__(MIXING_THREADS)
    mix_kernel(const __grid_constant__ Work work, uint32_t round)
{
    const Mixing *mixing = &work.mixing;
    size_t document = (size_t{blockIdx.x} * blockDim.x + threadIdx.x) / WARP_LANES;
    if (document >= mixing->documents || work.rounds_due[document] < round)
        return;
    size_t first = document * mixing->mixer.topic_count;
    Bag bag = mixing->bags[document];
    if (mixture_improve(&mixing->mixer, mixing->items + bag.first, bag.items, round,
                        mixing->masses + first, work.spares + 2 * first) &&
        threadIdx.x % WARP_LANES == 0)
        work.rounds_due[document] = work.rounds_due[mixing->documents] = round + 1;
}

} // namespace

bool gpu_mix_documents(Workspace *workspace, const Mixing *mixing, Scratch *scratch)
{
    size_t documents = mixing->documents;
    size_t cells = documents * mixing->mixer.topic_count;
    size_t due_bytes = (documents + 1) * sizeof(uint32_t);
    void *memory = workspace_scratch(workspace, scratch,
                                     3 * cells * sizeof(double) + documents * sizeof(Bag) +
                                         mixing->item_room * sizeof(BagItem) + due_bytes);
    if (!memory)
        return false;
    Work work = {*mixing, nullptr, nullptr};
    work.mixing.masses = static_cast<double *>(memory);
    work.spares = work.mixing.masses + cells;
    work.mixing.bags = reinterpret_cast<Bag *>(work.spares + 2 * cells);
    work.mixing.items = reinterpret_cast<BagItem *>(work.mixing.bags + documents);
    work.rounds_due = reinterpret_cast<uint32_t *>(work.mixing.items + mixing->item_room);
    bool done =
        workspace_copy(workspace, work.mixing.bags, mixing->bags, documents * sizeof(Bag)) &&
        workspace_copy(workspace, work.mixing.items, mixing->items,
                       mixing->item_room * sizeof(BagItem)) &&
        workspace_zero(workspace, work.rounds_due, due_bytes);
    for (uint32_t round = 0, due = 0; done && round <= due; round++)
        done = launch(workspace, mix_kernel, divide_up(documents * WARP_LANES, MIXING_THREADS),
                      MIXING_THREADS, work, round) &&
               workspace_copy(workspace, &due, work.rounds_due + documents, sizeof due) &&
               monitor_running(workspace_monitor(workspace));
    return done &&
           workspace_copy(workspace, mixing->masses, work.mixing.masses, cells * sizeof(double));
}
