/* The counts that a sweep starts from, on the CPU: W, its summaries, and D. */
#include <string.h>

#include "lda/cpu_lanes.h"
#include "lda/likelihood.h"

enum { WORDS_PER_TASK = 128, PIECES_PER_TASK = 32, PREFETCH_DISTANCE = 24 };

static void count_pieces(const Sweep *sweep, const Lane *lane, Range pieces)
{
    for (size_t number = pieces.begin; number < pieces.end; number++) {
        const Piece piece = sweep->chunk.pieces[number];
        const uint16_t *topics = sweep->chunk.topics + piece.first;
        bool is_dense = piece.word < sweep->dense_words;
        uint32_t *counts = is_dense ? lane->counts : lane->totals;
        for (uint32_t i = 0; i < piece.count; i++)
            counts[topics[i]]++;
        if (!is_dense) {
            memcpy(sparse_cell(sweep, &sweep->next, piece.serial), topics,
                   piece.count * sizeof *topics);
            continue;
        }
        uint32_t *row = dense_row(sweep, &sweep->next, piece.word);
        for (uint32_t topic = 0; topic < sweep->topic_count; topic++)
            if (counts[topic]) {
                atomic_add32(&row[topic], counts[topic]);
                lane->totals[topic] += counts[topic];
                counts[topic] = 0;
            }
    }
}

bool cpu_count_tokens(Workspace *workspace, const Sweep *sweep, Scratch *scratch)
{
    return run_on_lanes(workspace, sweep, scratch, count_pieces, sweep->chunk.piece_count,
                        PIECES_PER_TASK);
}

bool cpu_transfer_counts(Workspace *workspace, const CountTransfer *transfer)
{
    for (size_t cell = 0; transfer->sum && cell < transfer->cells; cell++)
        transfer->sum[cell] += transfer->from[cell];
    return workspace_copy(workspace, transfer->to, transfer->from,
                          transfer->cells * sizeof(uint32_t));
}

/* These two return the word's part of the likelihood. */
static int64_t rank_dense_row(const Sweep *sweep, uint32_t word, TopThree *top)
{
    const uint32_t *row = dense_row(sweep, &sweep->counts, word);
    int64_t likelihood = 0;
    for (uint32_t topic = 0; topic < sweep->topic_count; topic++)
        top_insert_count(top, sweep, topic, row[topic]);
    for (uint32_t topic = 0; sweep->measures_words && topic < sweep->topic_count; topic++)
        likelihood += row[topic] ? log_rising(sweep->beta, row[topic]) : 0;
    return likelihood;
}

static int64_t rank_sparse_row(const Sweep *sweep, uint32_t word, uint32_t *counts, TopThree *top)
{
    const uint16_t *topics = sparse_cell(sweep, &sweep->counts, sweep->word_starts[word]);
    uint32_t tokens = word_frequency(sweep, word);
    for (uint32_t i = 0; i < tokens; i++)
        counts[topics[i]]++;
    for (uint32_t place = 0; place < LESSER(sweep->topic_count, 3); place++)
        if (!counts[sweep->smallest_topics[place]])
            top_insert_count(top, sweep, sweep->smallest_topics[place], 0);
    int64_t likelihood = 0;
    for (uint32_t i = 0; i < tokens; i++) {
        uint32_t count = counts[topics[i]];
        counts[topics[i]] = 0;
        if (count)
            top_insert_count(top, sweep, topics[i], count);
        if (count && sweep->measures_words)
            likelihood += log_rising(sweep->beta, count);
    }
    return likelihood;
}

static void summarize(const Sweep *sweep, const Lane *lane, Range words)
{
    int64_t likelihood = 0;
    for (uint32_t word = words.begin; word < words.end; word++) {
        TopThree top = {{0}};
        likelihood += word < sweep->dense_words ? rank_dense_row(sweep, word, &top)
                                                : rank_sparse_row(sweep, word, lane->counts, &top);
        sweep->summaries[word] = summary_of(&top);
    }
    atomic_add64(&sweep->sums->likelihood, likelihood);
}

bool cpu_summarize_words(Workspace *workspace, const Sweep *sweep, Scratch *scratch)
{
    return run_on_lanes(workspace, sweep, scratch, summarize, sweep->word_count, WORDS_PER_TASK);
}

static VECTORIZED void tag_pieces(const Sweep *sweep, const Lane *lane, Range pieces)
{
    (void)lane;
    for (size_t number = pieces.begin; number < pieces.end; number++) {
        const Piece piece = sweep->chunk.pieces[number];
        const uint16_t *best = sweep->summaries[piece.word].topics;
        uint64_t tag = tag_pack(0, best[0], best[1]);
        const uint16_t *topics = sweep->chunk.topics + piece.first;
        uint64_t *tags = sweep->tags + piece.first;
        uint32_t first = first_in_part(sweep, piece);
        for (uint32_t i = 0; i < piece.count; i++)
            tags[i] = initial_tag(sweep, tag, first, i, topics[i]);
    }
}

bool cpu_tag_tokens(Workspace *workspace, const Sweep *sweep, Scratch *scratch)
{
    return run_on_lanes(workspace, sweep, scratch, tag_pieces, sweep->chunk.piece_count,
                        PIECES_PER_TASK);
}

/* Copies the lane's counts into the row, and returns their part of the likelihood. */
static int64_t write_row(const Sweep *sweep, const Lane *lane, DocumentRow *row)
{
    uint32_t *entries = (uint32_t *)(sweep->quads + row->first_quad);
    uint32_t used = 0;
    int64_t likelihood = 0;
    for (uint32_t first = 0; first < sweep->topic_count; first += 64) {
        for (uint64_t bits = lane->present[first / 64]; bits; bits &= bits - 1) {
            uint32_t topic = first + __builtin_ctzll(bits);
            if (sweep->measures_documents)
                likelihood += measure_entry(sweep, topic, lane->counts[topic]);
            lane->stripes[topic] = (uint8_t)stripe_of_entry(used);
            entries[used++] = lane->counts[topic] << sweep->topic_bits | topic;
        }
        lane->present[first / 64] = 0;
    }
    while (used % 4 != 0)
        entries[used++] = 0;
    row->quads = used / 4;
    return sweep->measures_documents ? likelihood - log_rising(sweep->alpha_sum, row->length) : 0;
}

static void rebuild(const Sweep *sweep, const Lane *lane, Range documents)
{
    uint64_t *tags = sweep->tags;
    const uint32_t *end_of_positions = sweep->chunk.positions + sweep->chunk.token_count;
    int64_t likelihood = 0;
    for (size_t document = documents.begin; document < documents.end; document++) {
        DocumentRow *row = &sweep->chunk.rows[document];
        const uint32_t *positions = sweep->chunk.positions + row->first_position;
        const uint32_t *end = positions + row->length;
        for (const uint32_t *place = positions; place < end; place++) {
            if (end_of_positions - place > PREFETCH_DISTANCE)
                __builtin_prefetch(&tags[place[PREFETCH_DISTANCE]], 1);
            uint32_t topic = tag_field(tags[*place], TAG_OWN);
            lane->counts[topic]++;
            lane->present[topic / 64] |= (uint64_t)1 << topic % 64;
        }
        likelihood += write_row(sweep, lane, row);
        for (const uint32_t *place = positions; place < end; place++) {
            uint64_t tag = tags[*place];
            if (!(tag & TAG_NOT_DRAWN))
                tags[*place] =
                    tag_with_counts(tag, lane->counts, lane->stripes[tag_field(tag, TAG_OWN)]);
        }
        const uint32_t *entries = (const uint32_t *)(sweep->quads + row->first_quad);
        for (uint32_t i = 0; i < 4 * row->quads; i++)
            lane->counts[entry_topic(sweep, entries[i])] = 0;
    }
    atomic_add64(&sweep->sums->likelihood, likelihood);
}

bool cpu_rebuild_rows(Workspace *workspace, const Sweep *sweep, Scratch *scratch)
{
    const TokenChunk *chunk = &sweep->chunk;
    size_t grain = (size_t)CPU_GRAIN * chunk->document_count / GREATER(chunk->token_count, 1);
    return run_on_lanes(workspace, sweep, scratch, rebuild, chunk->document_count,
                        LESSER(grain, CPU_GRAIN) + 1);
}
