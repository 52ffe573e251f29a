/*
 * Documents' mixtures on a GPU (see model/mixture.h). A warp takes a document, and a launch makes a
 * round.
 *
 * A document's words must be added in order, so a warp's time is a chain of waits for memory. To
 * shorten that, the round's sums are in shared memory, the lanes look up 32 words' rows together,
 * and a row is loaded into registers all at once and used twice.
 */
#include "lda/blocks.cuh"

namespace
{

/* The bytes of shared memory that any kernel may have. Larger sums stay in global memory. */
constexpr size_t MAX_SHARED_BYTES = 48 << 10;

/* A lane holds this many of a row's entries. With few topics, fewer registers allow more warps. */
constexpr unsigned FEW_HELD = 4;
constexpr unsigned MOST_HELD = 32;

struct MixtureWork {
    MixtureBatch mixtures; /* all on the device */
    double *spares;        /* unless they are in shared memory */
    uint32_t *rounds_due;  /* for each document, and last the greatest of them */
};

/* A word of a document, and its row of the model. */
struct Word {
    const TopicCount *row;
    uint32_t entries;
    uint32_t count;
};

template <unsigned held>
__device__ void share_word(const FrozenModel &frozen, Word word, MixingRound &sums)
{
    if constexpr (held > 1) {
        if (word.entries <= held / 2 * WARP)
            return share_word<held / 2>(frozen, word, sums);
    }
    /* Beyond the row's end, a count of zero adds nothing. */
    uint2 entries[held];
#pragma unroll
    for (unsigned i = 0; i < held; i++) {
        uint32_t place = i * WARP + threadIdx.x;
        entries[i] = place < word.entries ? __ldg(reinterpret_cast<const uint2 *>(word.row) + place)
                                          : uint2{0, 0};
    }
    double sum = 0;
#pragma unroll
    for (uint2 entry : entries)
        sum += sums.scaled[entry.x] * entry.y;
    const uint32_t first_unheld = held == MOST_HELD ? held * WARP + threadIdx.x : UINT32_MAX;
    for (uint32_t i = first_unheld; i < word.entries; i += WARP)
        sum += sums.scaled[word.row[i].topic] * word.row[i].count;
    const double gain = word.count / (sum_of_lanes(sum) + frozen.beta * sums.scaled_sum);

    /* A row's topics differ, so several gains can be read before any is written. */
    constexpr unsigned together = held < 8 ? held : 8;
#pragma unroll
    for (unsigned first = 0; first < held; first += together) {
        double gains[together];
#pragma unroll
        for (unsigned i = 0; i < together; i++)
            gains[i] = entries[first + i].y ? sums.gains[entries[first + i].x] : 0;
#pragma unroll
        for (unsigned i = 0; i < together; i++)
            if (entries[first + i].y)
                sums.gains[entries[first + i].x] = gains[i] + gain * entries[first + i].y;
    }
    for (uint32_t i = first_unheld; i < word.entries; i += WARP)
        sums.gains[word.row[i].topic] += gain * word.row[i].count;
    __syncwarp();
    sums.gain_of_all += gain * frozen.beta;
    sums.tokens += word.count;
}

template <unsigned held, bool in_shared>
__global__ void __launch_bounds__(WARP)
    mix_kernel(const __grid_constant__ MixtureWork work, uint32_t round)
{
    const MixtureBatch &mixtures = work.mixtures;
    const FrozenModel &frozen = mixtures.frozen;
    const size_t document = blockIdx.x;
    if (work.rounds_due[document] < round)
        return;
    const size_t first_mass = document * frozen.topic_count;
    const BagOfWords bag = mixtures.bags[document];
    MixingRound sums =
        round_begin(&frozen, round, mixtures.masses + first_mass,
                    in_shared ? shared_table<double>() : work.spares + 2 * first_mass);
    for (uint32_t first = 0; first < bag.items; first += WARP) {
        const BagItem item = mixtures.items[bag.first + min(first + threadIdx.x, bag.items - 1)];
        const uint32_t start = frozen.row_starts[item.word];
        const uint32_t entries = frozen.row_starts[item.word + 1] - start;
        for (int lane = 0; lane < static_cast<int>(min(bag.items - first, WARP)); lane++)
            share_word<held>(frozen,
                             {frozen.counts + __shfl_sync(ALL_LANES, start, lane),
                              __shfl_sync(ALL_LANES, entries, lane),
                              __shfl_sync(ALL_LANES, item.count, lane)},
                             sums);
    }
    if (round_end(&frozen, round, &sums, mixtures.masses + first_mass) && threadIdx.x == 0)
        work.rounds_due[document] = work.rounds_due[mixtures.documents] = round + 1;
}

} // namespace

bool gpu_mix_documents(Workspace *workspace, const MixtureBatch *mixtures, Scratch *scratch)
{
    size_t documents = mixtures->documents;
    size_t topics = mixtures->frozen.topic_count;
    size_t spare_bytes = 2 * topics * sizeof(double);
    bool in_shared = spare_bytes <= MAX_SHARED_BYTES;
    size_t due_bytes = (documents + 1) * sizeof(uint32_t);
    void *memory = workspace_scratch(workspace, scratch,
                                     documents * (!in_shared * spare_bytes + sizeof(BagOfWords)) +
                                         mixtures->item_capacity * sizeof(BagItem) + due_bytes);
    if (!memory)
        return false;
    MixtureWork work = {*mixtures, static_cast<double *>(memory), nullptr};
    work.mixtures.bags =
        reinterpret_cast<BagOfWords *>(work.spares + (in_shared ? 0 : 2 * topics * documents));
    work.mixtures.items = reinterpret_cast<BagItem *>(work.mixtures.bags + documents);
    work.rounds_due = reinterpret_cast<uint32_t *>(work.mixtures.items + mixtures->item_capacity);
    bool done = workspace_copy(workspace, work.mixtures.bags, mixtures->bags,
                               documents * sizeof(BagOfWords)) &&
                workspace_copy(workspace, work.mixtures.items, mixtures->items,
                               mixtures->item_capacity * sizeof(BagItem)) &&
                workspace_zero(workspace, work.rounds_due, due_bytes);
    auto kernel = !in_shared                          ? mix_kernel<MOST_HELD, false>
                  : topics <= size_t{FEW_HELD} * WARP ? mix_kernel<FEW_HELD, true>
                                                      : mix_kernel<MOST_HELD, true>;
    for (uint32_t round = 0, due = 0; done && round <= due; round++)
        done = launch_with_shared(workspace, kernel, documents, WARP, in_shared ? spare_bytes : 0,
                                  work, round) &&
               workspace_copy(workspace, &due, work.rounds_due + documents, sizeof due) &&
               monitor_running(workspace_monitor(workspace));
    return done;
}

MIXTURE_PASSES(DEFINE_GPU_PASS)
