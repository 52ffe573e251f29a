/* Decides how a corpus is cut, and where its chunks stay. */
#include "lda/sampler.h"

#include "common/ordering.h"
#include "engine/device/devices.h"

/*
 * This is few enough that a chunk's D stays in a GPU's cache, and enough to repay expanding each
 * word's row of W once for every chunk.
 */
#define DEFAULT_CHUNK_TOKENS ((uint64_t)1 << 24)
#define MAX_CHUNKS 4096

static Sweep shape_of(const SamplerPlan *plan)
{
    const Vocabulary *vocabulary = plan->vocabulary;
    Sweep shape = {.topic_count = plan->topics,
                   .topic_bits = bit_length((plan->topics - 1) | 1),
                   .word_count = vocabulary->words.count,
                   .beta = (float)plan->beta,
                   .skips = plan->tuning.skips,
                   .balances = plan->tuning.balances};
    while (shape.dense_words < shape.word_count &&
           (!plan->tuning.is_hybrid || vocabulary->frequencies[shape.dense_words] >= plan->topics))
        shape.dense_tokens += vocabulary->frequencies[shape.dense_words++];
    return shape;
}

static size_t count_cells(const Sweep *shape, const Vocabulary *vocabulary)
{
    uint64_t sparse_tokens = 0;
    for (uint32_t word = shape->dense_words; word < shape->word_count; word++)
        sparse_tokens += vocabulary->frequencies[word];
    return (1 + (size_t)shape->dense_words) * shape->topic_count + divide_up(sparse_tokens, 2);
}

/* The memory that a device needs whatever its chunks are. */
static uint64_t fixed_bytes(const Sweep *shape, const SamplerPlan *plan)
{
    size_t per_topic = FACTORS_PER_TOPIC + (plan->keeps_histogram ? COUNT_BUCKETS : 0);
    size_t cells = (plan->earlier ? 3 : 2) * count_cells(shape, plan->vocabulary) +
                   per_topic * shape->topic_count + shape->word_count + 1;
    return cells * sizeof(uint32_t) + shape->word_count * sizeof(WordSummary) + 1024 +
           plan->visiting_bytes;
}

static uint64_t chunk_tokens(const SamplerPlan *plan)
{
    return plan->tuning.chunk_tokens ? plan->tuning.chunk_tokens : DEFAULT_CHUNK_TOKENS;
}

/* About how much memory the sampler takes on one device, if it streams nothing. */
static uint64_t sampler_bytes(const SamplerPlan *plan)
{
    Sweep shape = shape_of(plan);
    uint64_t tokens = corpus_tokens(plan->corpus);
    uint64_t all = chunk_working_bytes(&shape, plan->corpus->documents, tokens);
    /*
     * The packed chunks take about half of that, and the current one gets twice its share to work
     * in.
     */
    return fixed_bytes(&shape, plan) + all / 2 + 2 * all / (tokens / chunk_tokens(plan) + 1);
}

/* Idle inputs make way for the corpus, since streaming it costs more than reading them again. */
static uint64_t make_room(Monitor *monitor, Device *gpu, uint64_t wanted)
{
    while (device_room(gpu) < wanted && memory_evict(monitor, gpu, wanted))
        continue;
    return device_limit(gpu) - LESSER(device_used(gpu), device_limit(gpu));
}

bool sampler_enlist_gpus(SamplerPlan *plan)
{
    Workspace *own = plan->devices[0].workspace;
    Device *listed[MAX_GPUS];
    size_t count = devices_listed_gpus(listed);
    bool passed_own = false;
    for (size_t i = 0; i < count && plan->device_count < MAX_GPUS; i++) {
        if (!passed_own && listed[i] == workspace_device(own)) {
            passed_own = true;
            continue;
        }
        Workspace *other = workspace_open(listed[i], workspace_monitor(own));
        if (!other)
            return false;
        plan->devices[plan->device_count++].workspace = other;
    }
    SamplerDevice *end = plan->devices + plan->device_count;
    for (SamplerDevice *device = plan->devices; device < end; device++) {
        Device *gpu = workspace_device(device->workspace);
        uint32_t sharers = 1;
        for (const SamplerDevice *other = plan->devices; other < end; other++)
            sharers += other != device && workspace_device(other->workspace) == gpu;
        device->room = make_room(workspace_monitor(own), gpu, sampler_bytes(plan)) / sharers;
    }
    return true;
}

/* A count must fit both in an entry of D, above its topic, and in a field of a token's tag. */
static bool check_lengths(const Sampler *sampler)
{
    const Corpus *corpus = sampler->plan.corpus;
    uint64_t most = (1U << LESSER(TAG_FIELD_BITS, 32 - sampler->shape.topic_bits)) - 1;
    uint64_t longest = 0;
    for (uint32_t document = 0; document < corpus->documents; document++)
        longest = GREATER(longest, corpus_length(corpus, document));
    return longest <= most ||
           monitor_refuse(workspace_monitor(sampler->host), SQLSTATE_LIMIT_EXCEEDED,
                          "Cut long documents into chapters or passages, which also gives better "
                          "topics.",
                          "a document has %llu tokens, but with %u topics it may have %llu",
                          (unsigned long long)longest, sampler->shape.topic_count,
                          (unsigned long long)most);
}

static bool open_shape(Sampler *sampler)
{
    Sweep *shape = &sampler->shape;
    uint32_t *starts = ALLOCATE_ZEROED(sampler->host, uint32_t, shape->word_count + 1);
    float *factors = ALLOCATE(sampler->host, float, FACTORS_PER_TOPIC * shape->topic_count);
    shape->counts.totals = ALLOCATE(sampler->host, uint32_t, shape->topic_count);
    if (sampler->plan.keeps_histogram)
        shape->histogram = ALLOCATE(sampler->host, uint32_t, COUNT_BUCKETS * shape->topic_count);
    if (!starts || !factors || !monitor_running(workspace_monitor(sampler->host)))
        return false;
    for (uint32_t word = 0; word < shape->word_count; word++)
        starts[word + 1] = starts[word] + sampler->plan.vocabulary->frequencies[word];
    shape->word_starts = starts;
    shape->factors = factors_over(shape, factors);
    return true;
}

/*
 * The size by which chunks are cut. Documents count too, so that empty ones cannot swell a chunk.
 */
static uint64_t extent(const Corpus *corpus, uint32_t first, uint32_t end)
{
    return corpus->starts[end] - corpus->starts[first] + (end - first);
}

static uint64_t working_bytes(const Sampler *sampler, uint32_t first, uint32_t end)
{
    const uint64_t *starts = sampler->plan.corpus->starts;
    return chunk_working_bytes(&sampler->shape, end - first, starts[end] - starts[first]);
}

/*
 * A chunk may take only half of the memory, because each array is sized for the chunk that needs
 * most of it, and those may be different chunks.
 */
static uint32_t chunk_end(const Sampler *sampler, uint32_t first)
{
    const SamplerPlan *plan = &sampler->plan;
    const Corpus *corpus = plan->corpus;
    uint64_t room = UINT64_MAX;
    for (uint32_t i = 0; i < plan->device_count; i++)
        room = LESSER(room, plan->devices[i].room);
    room -= LESSER(room, sampler->fixed_bytes);
    uint64_t whole = extent(corpus, 0, corpus->documents);
    uint64_t parts = divide_up(whole, chunk_tokens(plan));
    bool is_shared = parts > 1 && plan->device_count > 1;
    uint64_t wanted = divide_up(whole, is_shared ? round_up(parts, plan->device_count) : parts);

    uint32_t end = first + 1;
    BISECT(end, corpus->documents, last,
           extent(corpus, first, last) <= whole / MAX_CHUNKS ||
               (extent(corpus, first, last) < wanted &&
                working_bytes(sampler, first, last + 1) <= room / 2));
    return end;
}

/* Counts the chunks, and returns the working bytes of the largest. */
static uint64_t count_chunks(Sampler *sampler)
{
    uint64_t largest = 0;
    for (uint32_t first = 0, end; first < sampler->plan.corpus->documents; first = end) {
        end = chunk_end(sampler, first);
        largest = GREATER(largest, working_bytes(sampler, first, end));
        sampler->chunk_count++;
    }
    return largest;
}

static bool cut_chunks(Sampler *sampler, uint64_t largest)
{
    const SamplerPlan *plan = &sampler->plan;
    ChunkCutter cutter = {
        sampler->host,
        plan->corpus,
        &sampler->shape,
        plan->seed,
        plan->document_topics,
        .next_serials =
            UPLOAD(sampler->host, uint32_t, sampler->shape.word_starts, sampler->shape.word_count)};
    uint64_t taken[MAX_GPUS];
    for (uint32_t i = 0; i < MAX_GPUS; i++)
        taken[i] = sampler->fixed_bytes + largest + largest / 2;
    for (uint32_t i = 0; cutter.next_serials && i < sampler->chunk_count; i++) {
        PlacedChunk *chunk = &sampler->chunks[i];
        PackedChunk *packed = &chunk->packed;
        if (!chunk_cut(&cutter, chunk_end(sampler, cutter.next_document), packed))
            return false;
        uint32_t worker = i % sampler->worker_count;
        const SamplerDevice *device = &plan->devices[worker];
        taken[worker] += packed->size;
        chunk->is_streamed =
            sampler->chunk_count > sampler->worker_count && taken[worker] > device->room;
        sampler->streamed_chunks += chunk->is_streamed;
        if (!chunk_place(&cutter, chunk->is_streamed ? sampler->host : device->workspace, packed))
            return false;
    }
    RELEASE(sampler->host, cutter.next_serials, cutter.cursors.memory, cutter.block.memory);
    return cutter.next_serials != NULL;
}

static bool open_worker(Sampler *sampler, uint32_t number)
{
    size_t tokens = 0;
    size_t quads = 0;
    size_t staging = 0;
    for (uint32_t i = number; i < sampler->chunk_count; i += sampler->worker_count) {
        const PackedChunk *packed = &sampler->chunks[i].packed;
        tokens = GREATER(tokens, packed->view.token_count);
        quads = GREATER(quads, packed->quads);
        staging = GREATER(staging, sampler->chunks[i].is_streamed ? packed->size : 0);
    }
    const Sweep *shape = &sampler->shape;
    Workspace *device = sampler->plan.devices[number].workspace;
    Worker *worker = &sampler->workers[number];
    *worker = (Worker){device, *shape, .staging = workspace_allocate(device, staging)};
    Sweep *sweep = &worker->sweep;
    sweep->word_starts = UPLOAD(device, uint32_t, shape->word_starts, shape->word_count + 1);
    sweep->summaries = ALLOCATE(device, WordSummary, shape->word_count);
    sweep->sums = ALLOCATE_ZEROED(device, SweepSums, 1);
    sweep->tags = ALLOCATE(device, uint64_t, tokens);
    sweep->quads = ALLOCATE(device, Quad, quads);
    if (shape->histogram)
        sweep->histogram = ALLOCATE(device, uint32_t, COUNT_BUCKETS * shape->topic_count);
    uint32_t *counts = ALLOCATE(device, uint32_t, sampler->count_cells);
    uint32_t *next = ALLOCATE(device, uint32_t, sampler->count_cells);
    /* A failed allocation stops the job, and so fails all that follow it. */
    float *factors = ALLOCATE(device, float, FACTORS_PER_TOPIC * shape->topic_count);
    if (!factors)
        return false;
    sweep->counts = counts_over(shape, counts);
    sweep->next = counts_over(shape, next);
    sweep->factors = factors_over(shape, factors);
    return !sampler->plan.pins || relabelling_upload(device, sampler->plan.pins, &worker->pins);
}

Sampler *sampler_open(Workspace *host, const SamplerPlan *plan)
{
    Sampler *sampler = CREATE(host, Sampler, *plan, host, .shape = shape_of(plan));
    if (!sampler)
        return NULL;
    sampler->count_cells = count_cells(&sampler->shape, plan->vocabulary);
    sampler->fixed_bytes = fixed_bytes(&sampler->shape, plan);
    sampler->tokens = corpus_tokens(plan->corpus);
    if (!check_lengths(sampler) || !open_shape(sampler))
        return NULL;
    uint64_t largest = count_chunks(sampler);
    sampler->worker_count = LESSER(plan->device_count, sampler->chunk_count);
    sampler->chunks = ALLOCATE(host, PlacedChunk, sampler->chunk_count);
    bool done = sampler->chunks && cut_chunks(sampler, largest);
    for (uint32_t i = 0; done && i < sampler->worker_count; i++)
        done = open_worker(sampler, i);
    done = done && (!plan->earlier || sampler_import(sampler));
    return done && sampler_count_topics(sampler) ? sampler : NULL;
}
