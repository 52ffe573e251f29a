/* The counts that a sweep starts from, on a GPU: W, its summaries, and D. */
#include "lda/blocks.cuh"
#include "lda/likelihood.h"

namespace
{

constexpr unsigned WORD_THREADS = 64;
constexpr unsigned LEAST_DOCUMENT_THREADS = 64;
constexpr unsigned MOST_DOCUMENT_THREADS = 256;
constexpr uint32_t TOKENS_PER_SLICE = 16384;

__global__ void __launch_bounds__(MAX_BLOCK_THREADS)
    count_kernel(const __grid_constant__ Sweep sweep, ItemRange pieces)
{
    uint32_t *counts = zeroed_table(sweep.topic_count);
    FOR_EACH_IN_SHARE (number, pieces) {
        const Piece piece = sweep.chunk.pieces[number];
        const uint16_t *topics = sweep.chunk.topics + piece.first;
        if (piece.word >= sweep.dense_words) {
            FOR_EACH_IN_BLOCK (i, piece.count)
                sparse_cell(&sweep, &sweep.next, piece.serial)[i] = topics[i];
            continue;
        }
        uint32_t *row = dense_row(&sweep, &sweep.next, piece.word);
        if (piece.count < sweep.topic_count) {
            FOR_EACH_IN_BLOCK (i, piece.count)
                atomicAdd(&row[topics[i]], 1);
            continue;
        }
        FOR_EACH_IN_BLOCK (i, piece.count)
            atomicAdd(&counts[topics[i]], 1);
        __syncthreads();
        FOR_EACH_IN_BLOCK (topic, sweep.topic_count) {
            if (counts[topic])
                atomicAdd(&row[topic], counts[topic]);
            counts[topic] = 0;
        }
        __syncthreads();
    }
}

__global__ void __launch_bounds__(MAX_BLOCK_THREADS)
    total_kernel(const __grid_constant__ Sweep sweep, ItemRange slices)
{
    uint32_t *totals = zeroed_table(sweep.topic_count);
    FOR_EACH_IN_SHARE (slice, slices) {
        uint32_t first = slice * TOKENS_PER_SLICE;
        FOR_EACH_IN_BLOCK (i, LESSER(sweep.chunk.token_count - first, TOKENS_PER_SLICE))
            atomicAdd(&totals[sweep.chunk.topics[first + i]], 1);
    }
    __syncthreads();
    FOR_EACH_IN_BLOCK (topic, sweep.topic_count)
        if (totals[topic])
            atomicAdd(&sweep.next.totals[topic], totals[topic]);
}

__device__ void add_cell(const CountTransfer *transfer, size_t cell)
{
    transfer->sum[cell] += transfer->to[cell];
}
DEFINE_STEP(add_cell, CountTransfer)

/* Leaves the top three of all lanes' keys in every lane. The keys must be distinct. */
__device__ void merge_in_warp(TopThree *top)
{
    for (unsigned distance = WARP / 2; distance; distance /= 2) {
        TopThree other;
        for (int place = 0; place < 3; place++)
            other.keys[place] = __shfl_xor_sync(ALL_LANES, top->keys[place], distance);
        for (uint64_t key : other.keys)
            top_insert(top, key);
    }
}

/* These two return the thread's part of the likelihood. */
__device__ int64_t rank_dense_row(const Sweep *sweep, uint32_t word, TopThree *top)
{
    const uint32_t *row = dense_row(sweep, &sweep->counts, word);
    int64_t likelihood = 0;
    FOR_EACH_IN_BLOCK (topic, sweep->topic_count) {
        top_insert_count(top, sweep, topic, row[topic]);
        if (sweep->measures_words && row[topic])
            likelihood += log_rising(sweep->beta, row[topic]);
    }
    return likelihood;
}

__device__ int64_t rank_sparse_row(const Sweep *sweep, uint32_t word, uint32_t *counts,
                                   TopThree *top)
{
    const uint16_t *topics = sparse_cell(sweep, &sweep->counts, sweep->word_starts[word]);
    uint32_t tokens = word_frequency(sweep, word);
    FOR_EACH_IN_BLOCK (i, tokens)
        atomicAdd(&counts[topics[i]], 1);
    __syncthreads();
    FOR_EACH_IN_BLOCK (place, LESSER(sweep->topic_count, 3))
        if (!counts[sweep->smallest_topics[place]])
            top_insert_count(top, sweep, sweep->smallest_topics[place], 0);
    __syncthreads();
    int64_t likelihood = 0;
    FOR_EACH_IN_BLOCK (i, tokens) {
        uint32_t count = atomicExch(&counts[topics[i]], 0);
        if (count)
            top_insert_count(top, sweep, topics[i], count);
        if (count && sweep->measures_words)
            likelihood += log_rising(sweep->beta, count);
    }
    return likelihood;
}

__global__ void __launch_bounds__(MAX_BLOCK_THREADS)
    summarize_kernel(const __grid_constant__ Sweep sweep, ItemRange words)
{
    __shared__ TopThree of_warps[MAX_BLOCK_THREADS / WARP];
    uint32_t *counts = zeroed_table(sweep.topic_count);
    int64_t likelihood = 0;
    FOR_EACH_IN_SHARE (word, words) {
        TopThree top = {};
        likelihood += word < sweep.dense_words ? rank_dense_row(&sweep, word, &top)
                                               : rank_sparse_row(&sweep, word, counts, &top);
        merge_in_warp(&top);
        if (threadIdx.x % WARP == 0)
            of_warps[threadIdx.x / WARP] = top;
        __syncthreads();
        if (threadIdx.x == 0) {
            for (unsigned warp = 1; warp < blockDim.x / WARP; warp++)
                for (uint64_t key : of_warps[warp].keys)
                    top_insert(&top, key);
            sweep.summaries[word] = summary_of(&top);
        }
        __syncthreads();
    }
    if (sweep.measures_words)
        atomic_add_together(&sweep.sums->likelihood, likelihood);
}

__global__ void __launch_bounds__(MAX_BLOCK_THREADS)
    tag_kernel(const __grid_constant__ Sweep sweep, ItemRange pieces)
{
    FOR_EACH_IN_SHARE (number, pieces) {
        const Piece piece = sweep.chunk.pieces[number];
        const uint16_t *best = sweep.summaries[piece.word].topics;
        uint64_t tag = tag_pack(0, best[0], best[1]);
        uint32_t first = first_in_part(&sweep, piece);
        FOR_EACH_IN_BLOCK (i, piece.count)
            sweep.tags[piece.first + i] =
                initial_tag(&sweep, tag, first, i, __ldg(&sweep.chunk.topics[piece.first + i]));
    }
}

/*
 * A document's count of each topic. For each group of 32 topics, it also has a bit for those that
 * are present, and the number of entries before the group.
 */
struct TopicHistogram {
    uint32_t *counts;
    uint32_t *present;
    uint32_t *entries_before;
};

PORTABLE uint32_t histogram_groups(const Sweep *sweep)
{
    return round_up(sweep->topic_count, size_t{WARP} * WARP) / WARP;
}

PORTABLE uint32_t histogram_cells(const Sweep *sweep)
{
    return sweep->topic_count + 2 * histogram_groups(sweep) + 1;
}

/* One warp does this. The cell after the last group's gets the number of entries. */
__device__ void number_entries(const Sweep *sweep, TopicHistogram histogram)
{
    uint32_t used = 0;
    for (uint32_t group = threadIdx.x; group < histogram_groups(sweep); group += WARP) {
        uint32_t end = used + warp_prefix_sum(count_bits(histogram.present[group]));
        histogram.entries_before[group + 1] = end;
        used = __shfl_sync(ALL_LANES, end, WARP - 1);
    }
}

__device__ uint32_t entry_number(TopicHistogram histogram, uint32_t topic)
{
    return histogram.entries_before[topic / WARP] +
           count_bits(histogram.present[topic / WARP] & ((1U << topic % WARP) - 1));
}

/*
 * Moves the counts into the row, with a thread for each half of a group. Returns the thread's part
 * of the likelihood.
 */
template <bool measures>
__device__ int64_t write_row(const Sweep *sweep, TopicHistogram histogram, uint32_t document,
                             DocumentRow row)
{
    constexpr unsigned HALF = WARP / 2;
    uint32_t *entries = sweep->quads[row.first_quad].entries;
    int64_t likelihood = 0;
    FOR_EACH_IN_BLOCK (half, 2 * histogram_groups(sweep)) {
        uint32_t bits = histogram.present[half / 2] >> half % 2 * HALF & ((1U << HALF) - 1);
        uint32_t *entry = entries + entry_number(histogram, half * HALF);
        __syncwarp();
        if (half % 2 == 0)
            histogram.present[half / 2] = 0;
        for (; bits; bits &= bits - 1) {
            uint32_t topic = half * HALF + __ffs(static_cast<int>(bits)) - 1;
            if (measures)
                likelihood += measure_entry(sweep, topic, histogram.counts[topic]);
            *entry++ = histogram.counts[topic] << sweep->topic_bits | topic;
            histogram.counts[topic] = 0;
        }
    }
    uint32_t used = histogram.entries_before[histogram_groups(sweep)];
    if (used + threadIdx.x < round_up(used, 4))
        entries[used + threadIdx.x] = 0;
    if (threadIdx.x == 0) {
        sweep->chunk.rows[document].quads = divide_up(used, 4);
        likelihood -= measures ? log_rising(sweep->alpha_sum, row.length) : 0;
    }
    return likelihood;
}

/*
 * A document's tokens are scattered over the chunk, so a thread loads several at once. It keeps the
 * last ones in registers for the second pass.
 */
constexpr unsigned KEPT_TOKENS = 3;

struct LoadedTokens {
    uint32_t positions[KEPT_TOKENS];
    uint64_t tags[KEPT_TOKENS];
    uint32_t count;
};

__device__ LoadedTokens load_tokens(const Sweep *sweep, DocumentRow row, uint32_t first)
{
    LoadedTokens tokens = {};
#pragma unroll
    for (unsigned i = 0; i < KEPT_TOKENS; i++) {
        uint32_t token = first + i * blockDim.x + threadIdx.x;
        if (token < row.length) {
            tokens.positions[i] = sweep->chunk.positions[row.first_position + token];
            tokens.count = i + 1;
        }
    }
#pragma unroll
    for (unsigned i = 0; i < KEPT_TOKENS; i++)
        if (i < tokens.count)
            tokens.tags[i] = sweep->tags[tokens.positions[i]];
    return tokens;
}

/* Most sweeps measure nothing. Compiled without that, the kernel lets twice as many threads run. */
template <bool measures>
__global__ void __launch_bounds__(MAX_BLOCK_THREADS)
    rebuild_kernel(const __grid_constant__ Sweep sweep, ItemRange documents)
{
    uint32_t *counts = zeroed_table(histogram_cells(&sweep));
    uint32_t *present = counts + sweep.topic_count;
    const TopicHistogram histogram = {counts, present, present + histogram_groups(&sweep)};
    const uint32_t step = KEPT_TOKENS * blockDim.x;
    int64_t likelihood = 0;
    FOR_EACH_IN_SHARE (document, documents) {
        const DocumentRow row = sweep.chunk.rows[document];
        LoadedTokens tokens = {};
        uint32_t end = 0;
        for (; end < row.length; end += step) {
            tokens = load_tokens(&sweep, row, end);
#pragma unroll
            for (unsigned i = 0; i < KEPT_TOKENS; i++) {
                uint32_t topic = tag_field(tokens.tags[i], TAG_OWN);
                if (i < tokens.count && atomicAdd(&counts[topic], 1) == 0)
                    atomicOr(&present[topic / WARP], 1U << topic % WARP);
            }
        }
        __syncthreads();
        if (threadIdx.x < WARP)
            number_entries(&sweep, histogram);
        __syncthreads();
        for (; end > 0; end -= step) {
            if (end < row.length)
                tokens = load_tokens(&sweep, row, end - step);
#pragma unroll
            for (unsigned i = 0; i < KEPT_TOKENS; i++) {
                uint64_t tag = tokens.tags[i];
                if (i < tokens.count && !(tag & TAG_NOT_DRAWN))
                    sweep.tags[tokens.positions[i]] = tag_with_counts(
                        tag, counts,
                        stripe_of_entry(entry_number(histogram, tag_field(tag, TAG_OWN))));
            }
        }
        __syncthreads();
        likelihood += write_row<measures>(&sweep, histogram, document, row);
        __syncthreads();
    }
    if (measures)
        atomic_add_together(&sweep.sums->likelihood, likelihood);
}

/* With two tokens of the average document to a thread, most documents are loaded only once. */
unsigned document_threads(const TokenChunk *chunk)
{
    unsigned threads = LEAST_DOCUMENT_THREADS;
    while (threads < MOST_DOCUMENT_THREADS &&
           uint64_t{2} * threads * chunk->document_count < chunk->token_count)
        threads *= 2;
    return threads;
}

size_t count_bytes(const Sweep *sweep)
{
    return sweep->topic_count * sizeof(uint32_t);
}

} // namespace

bool gpu_count_tokens(Workspace *workspace, const Sweep *sweep, Scratch * /* scratch */)
{
    uint32_t slices = divide_up(sweep->chunk.token_count, TOKENS_PER_SLICE);
    return launch_on_pieces(workspace, count_kernel, sweep, nullptr, count_bytes(sweep), 0) &&
           launch_blocks(workspace, total_kernel, sweep, {0, slices, nullptr},
                         {MAX_BLOCK_THREADS, count_bytes(sweep), 0});
}

/* Of the ways to copy, only this one works between any two cards' memory pools. */
bool gpu_transfer_counts(Workspace *workspace, const CountTransfer *transfer)
{
    return gpu_check(workspace, cudaMemcpyPeerAsync(
                                    transfer->to, workspace_device(workspace)->status.ordinal,
                                    transfer->from, transfer->source->status.ordinal,
                                    transfer->cells * sizeof(uint32_t), gpu_stream(workspace))) &&
           (!transfer->sum || index_pass<add_cell_step>(workspace, transfer, transfer->cells)) &&
           workspace_finish(workspace);
}

bool gpu_summarize_words(Workspace *workspace, const Sweep *sweep, Scratch * /* scratch */)
{
    return launch_blocks(workspace, summarize_kernel, sweep, {0, sweep->word_count, nullptr},
                         {WORD_THREADS, count_bytes(sweep), 0});
}

bool gpu_tag_tokens(Workspace *workspace, const Sweep *sweep, Scratch * /* scratch */)
{
    return launch_on_pieces(workspace, tag_kernel, sweep, nullptr, 0, 0);
}

bool gpu_rebuild_rows(Workspace *workspace, const Sweep *sweep, Scratch * /* scratch */)
{
    return launch_blocks(
        workspace, sweep->measures_documents ? rebuild_kernel<true> : rebuild_kernel<false>, sweep,
        {0, sweep->chunk.document_count, nullptr},
        {document_threads(&sweep->chunk), histogram_cells(sweep) * sizeof(uint32_t), 0});
}
