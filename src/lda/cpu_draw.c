/* Drawing topics on the CPU. A thread takes a piece at a time. */
#include <string.h>

#include "common/atomics.h"
#include "lda/cpu_lanes.h"
#include "lda/draw.h"

/* Rows are scattered in memory, so a batch of tokens prefetches its rows before any is read. */
#define BATCH_TOKENS 16
#define QUADS_PER_LINE 4

typedef struct PendingToken {
    Token token;
    BranchEnds branches;
    const Quad *row;
    uint32_t quads;
    uint32_t place;
} PendingToken;

static VECTORIZED WordWeights expand_word(const Sweep *sweep, const Lane *lane, uint32_t word,
                                          const uint32_t *counts)
{
    const uint32_t topics = sweep->topic_count;
    const float beta = sweep->beta;
    const float *inverse = sweep->factors.inverse;
    const uint32_t *alpha = sweep->factors.alpha;
    uint32_t *restrict weights = lane->weights;
    WordWeights table = {sweep->summaries[word], weights, lane->prior_ends,
                         divide_up(topics, SEGMENT_TOPICS), SEGMENT_TOPICS};
    for (size_t topic = 0; topic < topics; topic++)
        weights[topic] =
            weight_of(phi_of(counts[topic], beta, inverse[topic]), table.summary.scale);
    weights[table.summary.topics[0]] = 0;

    uint64_t sum = 0;
    size_t first = 0;
    for (; first + SEGMENT_TOPICS < topics; first += SEGMENT_TOPICS) {
        for (size_t i = 0; i < SEGMENT_TOPICS; i++)
            sum += prior_mass(weights[first + i], alpha[first + i]);
        lane->prior_ends[first / SEGMENT_TOPICS] = sum;
    }
    for (; first < topics; first++)
        sum += prior_mass(weights[first], alpha[first]);
    lane->prior_ends[table.segments - 1] = sum;
    return table;
}

/*
 * `summed` is the row that `stripes` has the sums of. A document's tokens are consecutive, so they
 * share those sums.
 */
static inline uint32_t draw_pending(const Sweep *sweep, const WordWeights *word,
                                    const PendingToken *pending, const Quad **summed,
                                    uint64_t stripes[STRIPES])
{
    if (*summed != pending->row) {
        *summed = pending->row;
        memset(stripes, 0, STRIPES * sizeof *stripes);
        for (uint32_t quad = 0; quad < pending->quads; quad++)
            stripes[quad % STRIPES] += quad_mass(sweep, word->weights, pending->row[quad]);
    }
    return draw_with_row(sweep, word, &pending->token, &pending->branches, pending->row, stripes);
}

/* Returns how many tokens needed no row. */
static int64_t draw_piece(const Sweep *sweep, const Lane *lane, Piece piece, const uint32_t *counts)
{
    const WordWeights word = expand_word(sweep, lane, piece.word, counts);
    const TokenChunk *chunk = &sweep->chunk;
    int64_t skipped = 0;
    const Quad *summed = NULL;
    uint64_t stripes[STRIPES] = {0};
    for (uint32_t next = first_in_part(sweep, piece); next < piece.count;) {
        PendingToken batch[BATCH_TOKENS];
        uint32_t pending = 0;
        for (; next < piece.count && pending < BATCH_TOKENS; next += sweep->parts) {
            uint32_t place = piece.first + next;
            const DocumentRow row = chunk->rows[chunk->documents[place]];
            Token token = {chunk->topics[place], counts[chunk->topics[place]], row.length,
                           sweep->tags[place], random_bits(sweep->seed, piece.serial + next)};
            BranchEnds branches = branch_ends(sweep, &word, &token);
            uint32_t topic =
                sweep->skips ? draw_without_row(&word.summary, &token, &branches) : NO_TOPIC;
            if (topic != NO_TOPIC) {
                chunk->topics[place] = (uint16_t)topic;
                skipped++;
                continue;
            }
            const Quad *quads = sweep->quads + row.first_quad;
            for (uint32_t quad = 0; quad < row.quads; quad += QUADS_PER_LINE)
                __builtin_prefetch(quads + quad);
            batch[pending++] = (PendingToken){token, branches, quads, row.quads, place};
        }
        for (uint32_t i = 0; i < pending; i++)
            chunk->topics[batch[i].place] =
                (uint16_t)draw_pending(sweep, &word, &batch[i], &summed, stripes);
    }
    return skipped;
}

static void draw_pieces(const Sweep *shared, const Lane *lane, Range pieces)
{
    const Sweep sweep = *shared; /* a copy, which stores cannot alias */
    int64_t skipped = 0;
    for (size_t number = pieces.begin; number < pieces.end; number++) {
        const Piece piece = sweep.chunk.pieces[number];
        if (first_in_part(&sweep, piece) >= piece.count)
            continue;
        if (piece.word < sweep.dense_words) {
            skipped +=
                draw_piece(&sweep, lane, piece, dense_row(&sweep, &sweep.counts, piece.word));
            continue;
        }
        const uint16_t *topics = sparse_cell(&sweep, &sweep.counts, sweep.word_starts[piece.word]);
        uint32_t tokens = word_frequency(&sweep, piece.word);
        for (uint32_t i = 0; i < tokens; i++)
            lane->counts[topics[i]]++;
        skipped += draw_piece(&sweep, lane, piece, lane->counts);
        for (uint32_t i = 0; i < tokens; i++)
            lane->counts[topics[i]] = 0;
    }
    atomic_add64(&sweep.sums->skipped_tokens, skipped);
}

bool cpu_draw_topics(Workspace *workspace, const Sweep *sweep, Scratch *scratch)
{
    size_t grain = sweep->balances ? LESSER(sweep->chunk.piece_count / 1024 + 1, 16) : 1;
    return run_on_lanes(workspace, sweep, scratch, draw_pieces, sweep->chunk.piece_count, grain);
}
