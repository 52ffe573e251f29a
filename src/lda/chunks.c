/*
 * Cuts a corpus into chunks, and sorts each one's tokens by word. The host finds only each token's
 * position. Scattering the tokens there is mostly waiting for memory, so the device does that.
 */
#include <string.h>

#include "engine/cpu.h"
#include "lda/sampler.h"

#define PIECE_TOKENS 8192
#define LARGE_PIECE_TOKENS 512
#define SLICE_TOKENS 65536
#define ALIGNMENT 256

/* A counting sort, in which each slice of the documents has its own cursor for each word. */
typedef struct ChunkSort {
    const ChunkCutter *cutter;
    TokenChunk view;
    const uint64_t *starts; /* from the chunk's first document */
    uint32_t slices;
    uint32_t *cursors;
} ChunkSort;

static uint64_t max_pieces(const Sweep *shape, uint64_t tokens)
{
    return LESSER(shape->word_count, tokens) + tokens / PIECE_TOKENS;
}

uint64_t chunk_working_bytes(const Sweep *shape, uint64_t documents, uint64_t tokens)
{
    size_t per_token = 3 * sizeof(uint32_t) + sizeof(uint16_t) + sizeof(uint64_t);
    /* Aligning a row can double its size, and rounding it up can add a quad. */
    uint64_t spare_quads = documents + LESSER(tokens / 4, documents * STRIPES);
    return tokens * per_token + documents * sizeof(DocumentRow) + spare_quads * sizeof(Quad) +
           max_pieces(shape, tokens) * sizeof(Piece) + (size_t)4 * ALIGNMENT;
}

static void *take(char **next, size_t bytes)
{
    void *taken = *next;
    *next += round_up(bytes, ALIGNMENT);
    return taken;
}

TokenChunk chunk_view_at(const PackedChunk *chunk, char *bytes)
{
    TokenChunk view = chunk->view;
    view.rows = take(&bytes, view.document_count * sizeof *view.rows);
    view.positions = take(&bytes, view.token_count * sizeof *view.positions);
    view.documents = take(&bytes, view.token_count * sizeof *view.documents);
    view.topics = take(&bytes, view.token_count * sizeof *view.topics);
    view.pieces = take(&bytes, 0);
    return view;
}

/* Slices have equally many tokens, so one may begin or end within a document. */
static Range slice_tokens(const ChunkSort *sort, size_t slice)
{
    uint64_t tokens = sort->view.token_count;
    return (Range){tokens * slice / sort->slices, tokens * (slice + 1) / sort->slices};
}

static void count_slice(const ChunkSort *sort, size_t slice)
{
    size_t word_count = sort->cutter->shape->word_count;
    uint32_t *counts = memset(sort->cursors + slice * word_count, 0, word_count * sizeof *counts);
    const uint32_t *words = sort->cutter->corpus->words + sort->starts[0];
    Range tokens = slice_tokens(sort, slice);
    for (size_t token = tokens.begin; token < tokens.end; token++)
        counts[words[token]]++;
}
DEFINE_HOST_PASS(TEAM, count_slice, ChunkSort)

static void position_slice(const ChunkSort *sort, size_t slice)
{
    const uint32_t *words = sort->cutter->corpus->words + sort->starts[0];
    uint32_t *cursors = sort->cursors + slice * sort->cutter->shape->word_count;
    uint32_t *positions = sort->view.positions;
    Range tokens = slice_tokens(sort, slice);
    for (size_t token = tokens.begin; token < tokens.end; token++)
        positions[token] = cursors[words[token]]++;
}
DEFINE_HOST_PASS(TEAM, position_slice, ChunkSort)

/* Turns the counts into cursors, and cuts each word's tokens into even pieces. */
static void list_pieces(ChunkSort *sort)
{
    const Sweep *shape = sort->cutter->shape;
    TokenChunk *view = &sort->view;
    uint32_t end = 0;
    for (uint32_t word = 0; word < shape->word_count; word++) {
        uint32_t first = end;
        for (size_t slice = 0; slice < sort->slices; slice++) {
            uint32_t *cursor = &sort->cursors[slice * shape->word_count + word];
            end += *cursor;
            *cursor = end - *cursor;
        }
        uint32_t *serial = &sort->cutter->next_serials[word];
        for (uint32_t count; first < end; first += count, *serial += count) {
            count = (end - first) / (shape->balances ? divide_up(end - first, PIECE_TOKENS) : 1);
            view->pieces[view->piece_count++] = (Piece){word, first, count, *serial};
            view->large_piece_count += count >= LARGE_PIECE_TOKENS;
        }
    }
}

/*
 * Places the rows of D, and returns the quads that they need. A row with a quad in every stripe
 * begins on a cache line.
 */
static uint32_t place_rows(const ChunkSort *sort)
{
    uint32_t end = 0;
    for (uint32_t document = 0; document < sort->view.document_count; document++) {
        uint32_t length = sort->starts[document + 1] - sort->starts[document];
        uint32_t quads = divide_up(LESSER(length, sort->cutter->shape->topic_count), 4);
        uint32_t first = quads < STRIPES ? end : round_up(end, STRIPES);
        sort->view.rows[document] =
            (DocumentRow){sort->starts[document] - sort->starts[0], length, first, 0};
        end = first + quads;
    }
    return end;
}

bool chunk_cut(ChunkCutter *cutter, uint32_t end, PackedChunk *chunk)
{
    const Sweep *shape = cutter->shape;
    const uint64_t *starts = cutter->corpus->starts + cutter->next_document;
    uint32_t documents = end - cutter->next_document;
    uint32_t tokens = starts[documents] - starts[0];
    cutter->next_document = end;
    size_t room = documents * sizeof(DocumentRow) + max_pieces(shape, tokens) * sizeof(Piece) +
                  tokens * (2 * sizeof(uint32_t) + sizeof(uint16_t)) + (size_t)4 * ALIGNMENT;
    *chunk = (PackedChunk){.view = {.token_count = tokens, .document_count = documents},
                           .bytes = SCRATCH(cutter->host, &cutter->block, char, room)};

    uint32_t slices =
        LESSER(tokens / GREATER(shape->word_count, SLICE_TOKENS) + 1, threads_limit());
    uint32_t *cursors =
        SCRATCH(cutter->host, &cutter->cursors, uint32_t, (size_t)slices * shape->word_count);
    if (!chunk->bytes || !cursors)
        return false;
    ChunkSort sort = {cutter, chunk_view_at(chunk, chunk->bytes), starts, slices, cursors};
    if (!cpu_count_slice(cutter->host, &sort, slices))
        return false;
    list_pieces(&sort);
    chunk->quads = place_rows(&sort);
    chunk->view = sort.view;
    chunk->size = (char *)(sort.view.pieces + sort.view.piece_count) - chunk->bytes;
    return cpu_position_slice(cutter->host, &sort, slices);
}

/* Leaves out the tokens' documents and topics, which are not yet written. */
static bool move_chunk(PackedChunk *chunk, Workspace *device)
{
    const PackedChunk packed = *chunk;
    chunk->bytes = ALLOCATE(device, char, chunk->size);
    if (!chunk->bytes)
        return false;
    chunk->view = chunk_view_at(&packed, chunk->bytes);
    return workspace_copy(device, chunk->bytes, packed.bytes,
                          (char *)packed.view.documents - packed.bytes) &&
           workspace_copy(device, chunk->view.pieces, packed.view.pieces,
                          packed.view.piece_count * sizeof(Piece));
}

bool chunk_place(ChunkCutter *cutter, Workspace *home, PackedChunk *chunk)
{
    if (home == cutter->host)
        cutter->block = (Scratch){0};
    else if (!move_chunk(chunk, home))
        return false;
    uint32_t documents = chunk->view.document_count;
    uint32_t first = cutter->next_document - documents;
    const uint16_t *given = cutter->document_topics;
    TokenScatter scatter = {chunk->view, cutter->corpus->starts[first], cutter->seed,
                            cutter->shape->topic_count,
                            given ? UPLOAD(home, uint16_t, given + first, documents) : NULL};
    bool done = (!given || scatter.document_topics) &&
                RUN_PASS(home, scatter_tokens, &scatter, chunk->view.token_count);
    RELEASE(home, scatter.document_topics);
    return done;
}
