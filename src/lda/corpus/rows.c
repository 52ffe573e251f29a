/*
 * Turns each row's text into word numbers, with a task for each slice of rows. Every thread has a
 * cache in front of the numbering, so it consults the stop words and the shared table only about
 * once for each distinct word.
 */
#include <stdatomic.h>
#include <string.h>

#include "common/random.h"
#include "engine/cpu.h"
#include "engine/slabs.h"
#include "lda/corpus/raw.h"
#include "lda/text/markup.h"
#include "lda/text/tokenizer.h"

#define KEY_PARTS (READABLE_WORD_BYTES / sizeof(uint64_t))
#define MAX_CACHE_BITS 18
#define BYTES_PER_SLOT 32
#define PROBES 4
#define BATCHES_BETWEEN_CHECKS 64

/* A whole chunk is some tens of milliseconds of work, for which the other threads would wait. */
#define SLICES_PER_CHUNK 8

/* A word of up to 24 bytes, padded with zeros. Longer ones are not cached. */
typedef struct CacheSlot {
    uint64_t key[KEY_PARTS];
    uint32_t number;
} CacheSlot;

typedef struct Lane {
    Tokenizer tokenizer;
    CacheSlot *cache;
    Scratch text;    /* the row at hand, without its markup */
    Scratch numbers; /* of the slice at hand */
    size_t count;
    uint64_t seen;
    uint32_t batches;
} Lane;

typedef struct RowReader {
    RawCorpus *raw;
    const Input *input;
    int column;
    const Numbering *numbering;
    Lane *lanes;
    int cache_bits;
    uint64_t multipliers[KEY_PARTS];
    Slabs *slabs;
    _Atomic uint64_t *kept;
} RowReader;

static inline void load_key(Word word, uint64_t key[KEY_PARTS])
{
    static const uint64_t masks[2 * KEY_PARTS] = {UINT64_MAX, UINT64_MAX, UINT64_MAX};
    const char *mask = (const char *)masks + READABLE_WORD_BYTES - word.length;
    for (size_t part = 0; part < KEY_PARTS; part++) {
        uint64_t bytes;
        uint64_t wanted;
        memcpy(&bytes, word.bytes + part * sizeof bytes, sizeof bytes);
        memcpy(&wanted, mask + part * sizeof wanted, sizeof wanted);
        key[part] = bytes & wanted;
    }
}

/* If every probed slot is taken, the last is replaced. So collisions cost a constant at most. */
static inline uint32_t look_up(const Numbering *numbering, CacheSlot *slot, Word word,
                               const uint64_t key[KEY_PARTS])
{
    for (const CacheSlot *last = slot + PROBES - 1;; slot++) {
        if (((slot->key[0] ^ key[0]) | (slot->key[1] ^ key[1]) | (slot->key[2] ^ key[2])) == 0)
            return slot->number;
        if (slot->key[0] == 0 || slot == last)
            break;
    }
    *slot = (CacheSlot){{key[0], key[1], key[2]}, numbering->number(numbering->context, word)};
    return slot->number;
}

/* All slots are prefetched before any is read, so that their cache misses overlap. */
static void number_batch(const RowReader *reader, Lane *lane)
{
    const Numbering *numbering = reader->numbering;
    const Word *words = lane->tokenizer.words;
    size_t count = lane->tokenizer.count;
    uint64_t keys[COUNT_OF(lane->tokenizer.words)][KEY_PARTS];
    CacheSlot *slots[COUNT_OF(lane->tokenizer.words)];
    for (size_t i = 0; i < count; i++) {
        load_key((Word){words[i].bytes, LESSER(words[i].length, READABLE_WORD_BYTES)}, keys[i]);
        uint64_t hash = keys[i][0] * reader->multipliers[0] + keys[i][1] * reader->multipliers[1] +
                        keys[i][2] * reader->multipliers[2];
        hash = (hash ^ hash >> 32) * reader->multipliers[0];
        slots[i] = &lane->cache[hash >> (64 - reader->cache_bits)];
        __builtin_prefetch(slots[i]);
    }
    uint32_t *next = (uint32_t *)lane->numbers.memory + lane->count;
    for (size_t i = 0; i < count; i++) {
        uint32_t number = words[i].length > READABLE_WORD_BYTES
                              ? numbering->number(numbering->context, words[i])
                              : look_up(numbering, slots[i], words[i], keys[i]);
        *next = number;
        next += number != NO_WORD;
    }
    lane->count = next - (uint32_t *)lane->numbers.memory;
    lane->seen += count;
}

static bool job_is_running(void *monitor)
{
    return monitor_running(monitor);
}

static bool number_blob(const RowReader *reader, Lane *lane, const Blob *blob)
{
    Workspace *scratch = reader->raw->scratch;
    const Numbering *numbering = reader->numbering;
    Tokenizer *tokenizer = &lane->tokenizer;
    Word text = {blob_bytes(blob), blob->length};
    if (numbering->splits_text && numbering->rules->strips_markup) {
        size_t room = markup_room(text.length);
        if (room >= lane->text.bytes && !SCRATCH(scratch, &lane->text, char, room + room / 4 + 1))
            return false;
        text = strip_markup(text, lane->text.memory,
                            (Patience){job_is_running, workspace_monitor(scratch)});
    }
    if (numbering->splits_text)
        tokenizer_start_text(tokenizer, text.bytes, text.length, numbering->rules);
    else
        tokenizer_start_list(tokenizer, text.bytes, text.length);
    while (tokenizer_advance(tokenizer)) {
        size_t needed = lane->count + tokenizer->count;
        if (needed * sizeof(uint32_t) > lane->numbers.bytes &&
            !EXTEND(scratch, &lane->numbers, uint32_t, lane->count, 2 * needed))
            return false;
        number_batch(reader, lane);
        if (++lane->batches % BATCHES_BETWEEN_CHECKS == 0 &&
            !monitor_running(workspace_monitor(scratch)))
            return false;
    }
    return true;
}

static void read_slice(const void *context, size_t task)
{
    const RowReader *reader = context;
    RawCorpus *raw = reader->raw;
    const Chunk *chunk = &reader->input->chunks[task / SLICES_PER_CHUNK];
    const Range rows =
        task_range(task % SLICES_PER_CHUNK, divide_up(chunk->rows, SLICES_PER_CHUNK), chunk->rows);
    Lane *lane = &reader->lanes[task_lane()];
    uint32_t *lengths = raw->lengths + chunk->first_row;
    lane->count = 0;
    for (uint32_t row = rows.begin; row < rows.end; row++) {
        size_t before = lane->count;
        if (!chunk_is_null(chunk, reader->column, row) &&
            !number_blob(reader, lane, chunk_value(chunk, reader->column, row)->blob))
            return;
        lengths[row] = lane->count - before;
    }
    Monitor *monitor = workspace_monitor(raw->scratch);
    if (atomic_fetch_add(reader->kept, lane->count) + lane->count > MAX_CORPUS_TOKENS)
        refuse_token_count(monitor);
    uint32_t *words = slabs_take(reader->slabs, raw->scratch, lane->count * sizeof *words);
    if (!words)
        return;
    memcpy(words, lane->numbers.memory, lane->count * sizeof *words);
    for (uint32_t row = rows.begin; row < rows.end; words += lengths[row++])
        raw->words[chunk->first_row + row] = words;
    monitor_advance(monitor, (double)task / SLICES_PER_CHUNK, (double)reader->input->chunk_count);
}

typedef struct ByteCount {
    const Input *input;
    int column;
    _Atomic uint64_t *bytes;
} ByteCount;

static void count_chunk_bytes(const ByteCount *total, size_t task)
{
    const Chunk *chunk = &total->input->chunks[task];
    uint64_t bytes = 0;
    for (uint32_t row = 0; row < chunk->rows; row++)
        if (!chunk_is_null(chunk, total->column, row))
            bytes += chunk_value(chunk, total->column, row)->blob->length;
    *total->bytes += bytes;
}
DEFINE_HOST_PASS(TEAM, count_chunk_bytes, ByteCount)

bool raw_read_rows(RawCorpus *raw, const Input *input, int column, const Numbering *numbering)
{
    Workspace *scratch = raw->scratch;
    Monitor *monitor = workspace_monitor(scratch);
    _Atomic uint64_t bytes = 0;
    if (!cpu_count_chunk_bytes(scratch, &(ByteCount){input, column, &bytes}, input->chunk_count))
        return false;
    raw->text_bytes = bytes;
    raw->count = input->rows;
    raw->words = ALLOCATE(scratch, uint32_t *, input->rows);
    raw->lengths = ALLOCATE(scratch, uint32_t, input->rows);

    unsigned lanes = GREATER(LESSER(threads_limit(), input->chunk_count), 1);
    int cache_bits = bit_length(bytes / lanes / BYTES_PER_SLOT + BATCH_WORDS);
    Slabs slabs = NO_SLABS;
    _Atomic uint64_t kept = 0;
    RowReader reader = {raw,
                        input,
                        column,
                        numbering,
                        ALLOCATE_ZEROED(scratch, Lane, lanes),
                        LESSER(cache_bits, MAX_CACHE_BITS),
                        .slabs = &slabs,
                        .kept = &kept};
    uint64_t seed = word_secret().low;
    for (size_t part = 0; part < KEY_PARTS; part++)
        reader.multipliers[part] = random_bits(seed, part) | 1;
    size_t slots = (size_t)1 << reader.cache_bits;
    CacheSlot *caches = ALLOCATE_ZEROED(scratch, CacheSlot, lanes * (slots + PROBES));
    for (unsigned i = 0; caches && reader.lanes && i < lanes; i++) {
        reader.lanes[i].cache = caches + i * (slots + PROBES);
        SCRATCH(scratch, &reader.lanes[i].numbers, uint32_t, 2 * slots);
    }
    /* A failed allocation has stopped the job. */
    if (!parallel_for_lanes(monitor, lanes, input->chunk_count * SLICES_PER_CHUNK, read_slice,
                            &reader))
        return false;
    for (unsigned i = 0; i < lanes; i++) {
        raw->tokens_seen += reader.lanes[i].seen;
        RELEASE(scratch, reader.lanes[i].numbers.memory, reader.lanes[i].text.memory);
    }
    RELEASE(scratch, caches, reader.lanes);
    return true;
}
