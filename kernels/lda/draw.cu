/*
 * Drawing topics on a GPU (see draw.h). A block takes a piece and expands its word's weights in
 * shared memory, and a warp takes 32 of its tokens, one for each lane. Where a token needs its
 * document's row, eight lanes read that together, a cache line at a time.
 */
#include "common/atomics.h"
#include "lda/blocks.cuh"
#include "lda/draw.h"

namespace
{

/* A row of D that tokens need. Its odd size spreads the lanes over the banks of shared memory. */
struct PendingRow {
    uint64_t stripes[STRIPES];
    uint32_t first_quad;
    uint32_t quads;
};

struct Tables {
    PendingRow *pending; /* these two have one for each thread */
    uint64_t *prior_ends;
    uint32_t *weights;
    uint16_t *sparse_counts; /* a sparse word has fewer tokens than there are topics */
};

/* Threads and parts are powers of two, which the compiler cannot know. */
__device__ uint32_t divide_by_power(uint32_t number, uint32_t power)
{
    return number >> (WARP - 1 - __clz(static_cast<int>(power)));
}

__device__ Tables tables_of(const Sweep *sweep)
{
    Tables tables;
    tables.pending = shared_table<PendingRow>();
    tables.prior_ends = reinterpret_cast<uint64_t *>(tables.pending + blockDim.x);
    tables.weights = reinterpret_cast<uint32_t *>(tables.prior_ends + blockDim.x);
    tables.sparse_counts = reinterpret_cast<uint16_t *>(tables.weights + sweep->topic_count);
    return tables;
}

__device__ void count_sparse_word(const Sweep *sweep, const Tables *tables, uint32_t word)
{
    auto *pairs = reinterpret_cast<uint32_t *>(tables->sparse_counts);
    const uint16_t *topics = sparse_cell(sweep, &sweep->counts, sweep->word_starts[word]);
    uint32_t tokens = word_frequency(sweep, word);
    FOR_EACH_IN_BLOCK (pair, (sweep->topic_count + 1) / 2)
        pairs[pair] = 0;
    __syncthreads();
    FOR_EACH_IN_BLOCK (i, tokens)
        atomicAdd(&pairs[topics[i] / 2], 1U << topics[i] % 2 * 16);
    __syncthreads();
}

__device__ uint32_t word_count_of(const Sweep *sweep, const Tables *tables, uint32_t word,
                                  uint32_t topic)
{
    return word < sweep->dense_words ? __ldg(&dense_row(sweep, &sweep->counts, word)[topic])
                                     : tables->sparse_counts[topic];
}

__device__ uint64_t prior_of_segment(const Sweep *sweep, const uint32_t *weights, uint32_t first,
                                     uint32_t end)
{
    uint64_t sum = 0;
    uint32_t topic = first;
    for (; topic + 4 <= end; topic += 4) {
        uint4 weight = *reinterpret_cast<const uint4 *>(weights + topic);
        uint4 alpha = __ldg(reinterpret_cast<const uint4 *>(sweep->factors.alpha + topic));
        sum += prior_mass(weight.x, alpha.x) + prior_mass(weight.y, alpha.y) +
               prior_mass(weight.z, alpha.z) + prior_mass(weight.w, alpha.w);
    }
    for (; topic < end; topic++)
        sum += prior_mass(weights[topic], __ldg(&sweep->factors.alpha[topic]));
    return sum;
}

template <typename Count>
__device__ void weigh_topics(const Sweep *sweep, const Count *counts, WordSummary summary,
                             uint32_t *weights)
{
    const float *inverse = sweep->factors.inverse;
#pragma unroll 4
    FOR_EACH_IN_BLOCK (topic, sweep->topic_count)
        weights[topic] =
            weight_of(phi_of(counts[topic], sweep->beta, __ldg(inverse + topic)), summary.scale);
    if ((summary.topics[0] & (blockDim.x - 1)) == threadIdx.x)
        weights[summary.topics[0]] = 0;
}

/* A thread sums a segment. An odd number of fours keeps the lanes on different banks. */
__device__ uint32_t topics_per_segment(uint32_t topics, uint32_t threads)
{
    return 4 * (divide_by_power(topics + 4 * threads - 1, 4 * threads) | 1);
}

__device__ WordWeights expand_word(const Sweep *sweep, const Tables *tables, uint32_t word)
{
    __shared__ uint64_t warp_sums[MAX_BLOCK_THREADS / WARP];
    const uint32_t segment_topics = topics_per_segment(sweep->topic_count, blockDim.x);
    /* Segments beyond the last topic are empty. */
    WordWeights table = {sweep->summaries[word], tables->weights, tables->prior_ends, blockDim.x,
                         segment_topics};
    if (word < sweep->dense_words) {
        weigh_topics(sweep, dense_row(sweep, &sweep->counts, word), table.summary, tables->weights);
    } else {
        count_sparse_word(sweep, tables, word);
        weigh_topics(sweep, tables->sparse_counts, table.summary, tables->weights);
    }
    __syncthreads();

    uint32_t end = LESSER((threadIdx.x + 1) * segment_topics, sweep->topic_count);
    uint64_t sum = warp_prefix_sum(
        prior_of_segment(sweep, tables->weights, threadIdx.x * segment_topics, end));
    if (threadIdx.x % WARP == WARP - 1)
        warp_sums[threadIdx.x / WARP] = sum;
    __syncthreads();
    for (unsigned warp = 0; warp < threadIdx.x / WARP; warp++)
        sum += warp_sums[warp];
    tables->prior_ends[threadIdx.x] = sum;
    __syncthreads();
    return table;
}

__device__ Quad load_quad(const Quad *quad)
{
    uint4 entries = __ldg(reinterpret_cast<const uint4 *>(quad));
    return {{entries.x, entries.y, entries.z, entries.w}};
}

/* Most of a draw is spent waiting for rows, so a lane loads several quads before it uses any. */
constexpr int QUADS_IN_FLIGHT = 4;

/* Rows of more turns than these bits count are not told apart. */
constexpr unsigned LENGTH_BITS = 4;

__device__ int greatest_in_warp(int number)
{
#if __CUDA_ARCH__ >= 800
    return __reduce_max_sync(ALL_LANES, number);
#else
    for (int distance = WARP / 2; distance; distance /= 2)
        number = max(number, __shfl_xor_sync(ALL_LANES, number, distance));
    return number;
#endif
}

/* The warp takes four rows at a time, for as many turns as the longest needs. */
__device__ void sum_stripes(const Sweep *sweep, const uint32_t *weights, PendingRow *pending,
                            unsigned count)
{
    const int stripe = static_cast<int>(threadIdx.x % STRIPES);
    for (unsigned first = 0; first < count; first += WARP / STRIPES) {
        const unsigned i = first + threadIdx.x % WARP / STRIPES;
        const Quad *next = sweep->quads + (i < count ? pending[i].first_quad : 0) + stripe;
        const int quads = i < count ? static_cast<int>(pending[i].quads) : 0;
        int left = quads - stripe;
        uint64_t mass = 0;
        for (int most = greatest_in_warp(quads); most > 0; most -= QUADS_IN_FLIGHT * STRIPES) {
            Quad loaded[QUADS_IN_FLIGHT];
#pragma unroll
            for (int j = 0; j < QUADS_IN_FLIGHT; j++)
                loaded[j] = j * STRIPES < left ? load_quad(next + j * STRIPES) : Quad{};
#pragma unroll
            for (int j = 0; j < QUADS_IN_FLIGHT && j * STRIPES < most; j++)
                for (uint32_t entry : loaded[j].entries)
                    mass += entry_mass(sweep, weights, entry);
            next += QUADS_IN_FLIGHT * STRIPES;
            left -= QUADS_IN_FLIGHT * STRIPES;
        }
        if (i < count)
            pending[i].stripes[stripe] = mass;
    }
}

/*
 * Gives each of the `lanes` its place when they are sorted by their rows' turns, so that rows which
 * are summed together are about equally long. It compares all lanes' keys at once, a bit at a time.
 */
__device__ unsigned place_by_length(unsigned lanes, uint32_t quads)
{
    const uint32_t key = min((quads - 1) / STRIPES, (1U << LENGTH_BITS) - 1);
    unsigned before = (1U << threadIdx.x % WARP) - 1;
#pragma unroll
    for (unsigned bit = 0; bit < LENGTH_BITS; bit++) {
        unsigned ones = __ballot_sync(ALL_LANES, key >> bit & 1);
        before = key >> bit & 1 ? before | ~ones : before & ~ones;
    }
    return count_bits(before & lanes);
}

/*
 * Lanes that need the same row are adjacent, and only the first of them asks for it to be summed.
 */
__device__ unsigned lanes_that_sum(bool needs_row, uint32_t row)
{
    unsigned earlier = __ballot_sync(ALL_LANES, needs_row) & ((1U << threadIdx.x % WARP) - 1);
    uint32_t last_row =
        __shfl_sync(ALL_LANES, row, WARP - 1 - __clz(static_cast<int>(earlier | 1)));
    return __ballot_sync(ALL_LANES, needs_row && (!earlier || last_row != row));
}

/* The whole warp calls this, even lanes without a token. Returns whether the row was skipped. */
__device__ bool draw_token(const Sweep *sweep, const Tables *tables, const WordWeights *word,
                           Piece piece, uint32_t number, bool exists)
{
    const TokenChunk *chunk = &sweep->chunk;
    const uint32_t place = piece.first + (exists ? number : 0);
    const DocumentRow row = chunk->rows[__ldcs(&chunk->documents[place])];
    const uint32_t own = exists ? chunk->topics[place] : 0;
    const Token token = {own, word_count_of(sweep, tables, piece.word, own), row.length,
                         __ldcs(reinterpret_cast<const unsigned long long *>(&sweep->tags[place])),
                         random_bits(sweep->seed, piece.serial + number)};
    const BranchEnds branches = branch_ends(sweep, word, &token);
    uint32_t topic = sweep->skips ? draw_without_row(&word->summary, &token, &branches) : NO_TOPIC;

    const bool needs_row = exists && topic == NO_TOPIC;
    const unsigned lane = threadIdx.x % WARP;
    const unsigned summing_lanes = lanes_that_sum(needs_row, row.first_quad);
    PendingRow *of_warp = tables->pending + (threadIdx.x - lane);
    /* The row is that of the nearest summing lane, at or below this one. */
    const int summing_lane =
        static_cast<int>(lane) - __clz(static_cast<int>(summing_lanes << (WARP - 1 - lane)));
    PendingRow *mine =
        of_warp + __shfl_sync(ALL_LANES, place_by_length(summing_lanes, row.quads), summing_lane);
    if (summing_lanes >> lane & 1) {
        mine->first_quad = row.first_quad;
        mine->quads = row.quads;
    }
    __syncwarp();
    sum_stripes(sweep, word->weights, of_warp, count_bits(summing_lanes));
    __syncwarp();
    if (needs_row)
        topic = draw_with_row(sweep, word, &token, &branches, sweep->quads + row.first_quad,
                              mine->stripes);
    if (exists)
        chunk->topics[place] = static_cast<uint16_t>(topic);
    __syncwarp();
    return exists && !needs_row;
}

/* How many lanes take a token in a turn. Fewer than all do, if that gives the warps equal turns. */
__device__ uint32_t width_of_turns(uint32_t tokens)
{
    uint32_t turns = divide_by_power(tokens + blockDim.x - 1, blockDim.x) * (blockDim.x / WARP);
    return (tokens + turns - 1) / turns;
}

/* Without balancing, blocks and warps take their work in a fixed order. */
__global__ void __launch_bounds__(MAX_BLOCK_THREADS)
    draw_kernel(const __grid_constant__ Sweep sweep, ItemRange pieces)
{
    __shared__ uint32_t next_piece;
    __shared__ uint32_t next_turn;
    const Tables tables = tables_of(&sweep);
    const unsigned lane = threadIdx.x % WARP;
    const unsigned warps = blockDim.x / WARP;
    uint32_t skipped = 0;
    for (uint32_t number = pieces.first + blockIdx.x; number < pieces.end; number = next_piece) {
        const Piece piece = sweep.chunk.pieces[number];
        const uint32_t first = first_in_part(&sweep, piece);
        __syncthreads();
        if (threadIdx.x == 0) {
            next_piece =
                gridDim.x + (pieces.counter ? pieces.first + atomicAdd(pieces.counter, 1) : number);
            next_turn = warps;
        }
        if (first < piece.count) {
            const WordWeights word = expand_word(&sweep, &tables, piece.word);
            const uint32_t tokens = divide_by_power(piece.count - first - 1, sweep.parts) + 1;
            const uint32_t width = width_of_turns(tokens);
            for (uint32_t turn = threadIdx.x / WARP; turn * width < tokens;) {
                uint32_t token = turn * width + lane;
                skipped += draw_token(&sweep, &tables, &word, piece, first + token * sweep.parts,
                                      lane < width && token < tokens);
                turn = pieces.counter && lane == 0 ? atomicAdd(&next_turn, 1) : turn + warps;
                turn = __shfl_sync(ALL_LANES, turn, 0);
            }
        }
        __syncthreads();
    }
    atomic_add_together(&sweep.sums->skipped_tokens, skipped);
}

} // namespace

bool gpu_draw_topics(Workspace *workspace, const Sweep *sweep, Scratch *scratch)
{
    uint32_t *counters = SCRATCH(workspace, scratch, uint32_t, 2);
    size_t table_bytes = round_up(sweep->topic_count, 2) * (sizeof(uint32_t) + sizeof(uint16_t));
    return counters && workspace_zero(workspace, counters, 2 * sizeof *counters) &&
           launch_on_pieces(workspace, draw_kernel, sweep, sweep->balances ? counters : nullptr,
                            table_bytes, sizeof(PendingRow) + sizeof(uint64_t));
}
