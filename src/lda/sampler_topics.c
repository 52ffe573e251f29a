/* Reads and changes the topics of a sampler's tokens, between sweeps. */
#include "lda/sampler.h"

bool sampler_relabel(Sampler *sampler, const RuleBook *book)
{
    Worker *end = sampler->workers + sampler->worker_count;
    for (Worker *worker = sampler->workers; worker < end; worker++)
        if (!relabelling_upload(worker->device, book, &worker->moves))
            return false;
    if (!sampler_count_topics(sampler))
        return false;
    for (Worker *worker = sampler->workers; worker < end; worker++)
        relabelling_release(worker->device, &worker->moves);
    return true;
}

/* The reading's arrays are on the host, and the holder has its chunk. */
static bool read_chunk(Workspace *holder, TopicReading reading, uint32_t count)
{
    uint16_t *on_host = reading.topics;
    reading.tokens = UPLOAD(holder, uint32_t, reading.tokens, count);
    reading.topics = ALLOCATE(holder, uint16_t, count);
    bool done = reading.tokens && reading.topics &&
                RUN_PASS(holder, read_token_topics, &reading, count) &&
                workspace_copy(holder, on_host, reading.topics, count * sizeof *on_host);
    RELEASE(holder, reading.tokens, reading.topics);
    return done;
}

bool sampler_read_topics(const Sampler *sampler, const uint32_t *places, uint32_t count,
                         uint16_t *topics)
{
    uint32_t first_token = 0;
    for (uint32_t i = 0, first = 0, end = 0; i < sampler->chunk_count; i++, first = end) {
        const PlacedChunk *chunk = &sampler->chunks[i];
        TopicReading reading = {chunk->packed.view, first_token, places + first, topics + first};
        first_token += reading.chunk.token_count;
        BISECT(end, count, middle, places[middle] < first_token);
        Workspace *holder =
            chunk->is_streamed ? sampler->host : sampler->workers[i % sampler->worker_count].device;
        if (end > first && !read_chunk(holder, reading, end - first))
            return false;
    }
    return true;
}
