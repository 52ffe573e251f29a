/*
 * Drawing topics on a GPU. A block takes a piece and spreads its word in shared memory, and a
 * warp takes 32 of its tokens, one for each lane. Where a token needs its document's row, eight
 * lanes read that together, a cache line at a time.
 */
#include "common/atomics.h"
#include "lda/blocks.cuh"
#include "lda/draw.h"

namespace
{

/* A token that waits for its row. Its odd size spreads the lanes over the memory's banks. */
struct Waiting {
    uint64_t piles[PILES];
    uint32_t first_quad;
    uint16_t quads;
    uint16_t topic;
};

struct Tables {
    Waiting *waiting; /* these two have one for each thread */
    uint64_t *prior_ends;
    uint32_t *weights;
    uint16_t *sparse_counts; /* a sparse word has fewer tokens than there are topics */
};

__device__ Tables tables_of(const Sweep *sweep)
{
    Tables tables;
    tables.waiting = shared_table<Waiting>();
    tables.prior_ends = reinterpret_cast<uint64_t *>(tables.waiting + blockDim.x);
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

__device__ WordTable spread_word(const Sweep *sweep, const Tables *tables, uint32_t word)
{
    __shared__ uint64_t warp_sums[MOST_THREADS / WARP];
    /* A thread sums a segment. An odd length keeps the lanes on different banks. */
    uint32_t segment_topics = (sweep->topic_count + blockDim.x - 1) / blockDim.x | 1;
    WordTable table = {sweep->summaries[word], tables->weights, tables->prior_ends,
                       (sweep->topic_count + segment_topics - 1) / segment_topics, segment_topics};
    if (word >= sweep->dense_words)
        count_sparse_word(sweep, tables, word);
    FOR_EACH_IN_BLOCK (topic, sweep->topic_count) {
        float phi = phi_of(word_count_of(sweep, tables, word, topic), sweep->beta,
                           __ldg(&sweep->terms.inverse[topic]));
        tables->weights[topic] =
            topic == table.summary.topics[0] ? 0 : weight_of(phi, table.summary.scale);
    }
    __syncthreads();

    uint64_t sum = 0;
    uint32_t end = LESSER((threadIdx.x + 1) * segment_topics, sweep->topic_count);
    for (uint32_t topic = threadIdx.x * segment_topics; topic < end; topic++)
        sum += prior_mass(tables->weights[topic], __ldg(&sweep->terms.alpha[topic]));
    sum = sum_up_to_lane(sum);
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

__device__ void sum_piles(const Sweep *sweep, const uint32_t *weights, Waiting *waiting,
                          unsigned count)
{
    const unsigned pile = threadIdx.x % PILES;
    for (unsigned i = threadIdx.x % WARP / PILES; i < count; i += WARP / PILES) {
        const Quad *row = sweep->quads + waiting[i].first_quad;
        const uint32_t quads = waiting[i].quads;
        const uint32_t own = waiting[i].topic;
        uint64_t mass = 0;
        for (uint32_t quad = pile; quad < quads; quad += 2 * PILES) {
            Quad first = load_quad(row + quad);
            Quad second = quad + PILES < quads ? load_quad(row + quad + PILES) : Quad{};
            mass += quad_mass(sweep, weights, own, first) + quad_mass(sweep, weights, own, second);
        }
        waiting[i].piles[pile] = mass;
    }
}

/* The whole warp calls this. A lane may be past the piece's end. Returns whether it skipped. */
__device__ bool draw_token(const Sweep *sweep, const Tables *tables, const WordTable *word,
                           Piece piece, uint32_t number)
{
    const TokenChunk *chunk = &sweep->chunk;
    const bool exists = number < piece.count;
    const uint32_t place = piece.first + (exists ? number : 0);
    const DocumentRow row = chunk->rows[__ldcs(&chunk->documents[place])];
    const uint32_t own = exists ? chunk->topics[place] : 0;
    const Token token = {
        own, word_count_of(sweep, tables, piece.word, own), row.length,
        __ldcs(reinterpret_cast<const unsigned long long *>(&sweep->beside[place])),
        random_bits(sweep->seed, piece.serial + number)};
    const Branches branches = branches_of(sweep, word, &token);
    uint32_t topic = sweep->skips ? draw_without_row(&word->summary, &token, &branches) : NO_TOPIC;

    const bool waits = exists && topic == NO_TOPIC;
    const unsigned lane = threadIdx.x % WARP;
    const unsigned waiting_lanes = __ballot_sync(ALL_LANES, waits);
    Waiting *of_warp = tables->waiting + (threadIdx.x - lane);
    Waiting *mine = of_warp + count_bits(waiting_lanes & ((1U << lane) - 1));
    if (waits) {
        mine->first_quad = row.first_quad;
        mine->quads = static_cast<uint16_t>(row.quads);
        mine->topic = static_cast<uint16_t>(own);
    }
    __syncwarp();
    sum_piles(sweep, word->weights, of_warp, count_bits(waiting_lanes));
    __syncwarp();
    if (waits)
        topic = draw_with_row(sweep, word, &token, &branches, sweep->quads + row.first_quad,
                              mine->piles);
    if (exists)
        chunk->topics[place] = static_cast<uint16_t>(topic);
    __syncwarp();
    return exists && !waits;
}

/* Without balancing, blocks and warps take their work in a fixed order. */
__global__ void __launch_bounds__(MOST_THREADS)
    draw_kernel(const __grid_constant__ Sweep sweep, Share pieces)
{
    __shared__ uint32_t next_piece;
    __shared__ uint32_t next_turn;
    const Tables tables = tables_of(&sweep);
    const unsigned lane = threadIdx.x % WARP;
    uint32_t skipped = 0;
    for (uint32_t number = pieces.first + blockIdx.x; number < pieces.end; number = next_piece) {
        const Piece piece = sweep.chunk.pieces[number];
        const uint32_t first = first_in_part(&sweep, piece);
        __syncthreads();
        if (threadIdx.x == 0) {
            next_piece =
                gridDim.x + (pieces.counter ? pieces.first + atomicAdd(pieces.counter, 1) : number);
            next_turn = blockDim.x;
        }
        if (first < piece.count) {
            const WordTable word = spread_word(&sweep, &tables, piece.word);
            for (uint32_t turn = threadIdx.x - lane; first + turn * sweep.parts < piece.count;) {
                skipped +=
                    draw_token(&sweep, &tables, &word, piece, first + (turn + lane) * sweep.parts);
                turn =
                    pieces.counter && lane == 0 ? atomicAdd(&next_turn, WARP) : turn + blockDim.x;
                turn = __shfl_sync(ALL_LANES, turn, 0);
            }
        }
        __syncthreads();
    }
    atomic_add_together(&sweep.tally->skipped_tokens, skipped);
}

} // namespace

bool gpu_draw_topics(Workspace *workspace, const Sweep *sweep, Scratch *scratch)
{
    uint32_t *counters = SCRATCH(workspace, scratch, uint32_t, 2);
    size_t table_bytes = round_up(sweep->topic_count, 2) * (sizeof(uint32_t) + sizeof(uint16_t));
    return counters && workspace_zero(workspace, counters, 2 * sizeof *counters) &&
           launch_on_pieces(workspace, draw_kernel, sweep, sweep->balances ? counters : nullptr,
                            table_bytes, sizeof(Waiting) + sizeof(uint64_t));
}
