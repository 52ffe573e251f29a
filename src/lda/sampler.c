/*
 * A sweep (see sampler.h): each device takes its chunks in turn, and then their counts are summed.
 */
#include "lda/sampler.h"

#include <math.h>
#include <string.h>

#include "engine/cpu.h"
#include "lda/likelihood.h"

/* What one pass over the chunks does. It prepares by summarizing W and rebuilding D. */
typedef struct ChunkPass {
    Sampler *sampler;
    bool prepares;
    bool draws;
    bool counts;
    bool measures;
    uint32_t part;
    uint32_t parts;
} ChunkPass;

WordCounts counts_over(const Sweep *shape, uint32_t *cells)
{
    uint32_t *dense = cells + shape->topic_count;
    return (WordCounts){cells, dense,
                        (uint16_t *)(dense + (size_t)shape->dense_words * shape->topic_count)};
}

TopicFactors factors_over(const Sweep *shape, float *cells)
{
    return (TopicFactors){(uint32_t *)cells, cells + shape->topic_count,
                          cells + 2 * (size_t)shape->topic_count};
}

static double beta_sum(const Sampler *sampler)
{
    return sampler->plan.beta * sampler->shape.word_count;
}

static void compute_factors(Sampler *sampler)
{
    Sweep *shape = &sampler->shape;
    TopThree smallest = {{0}};
    shape->alpha_sum = 0;
    for (uint32_t topic = 0; topic < shape->topic_count; topic++) {
        double total = shape->counts.totals[topic];
        shape->factors.inverse[topic] = (float)(1 / (total + beta_sum(sampler)));
        shape->factors.inverse_without_own[topic] =
            (float)(1 / (GREATER(total, 1) - 1 + beta_sum(sampler)));
        shape->factors.alpha[topic] =
            (uint32_t)llround(sampler->plan.alpha[topic] * (1 << ALPHA_BITS));
        shape->alpha_sum += (double)shape->factors.alpha[topic] / (1 << ALPHA_BITS);
        top_insert_count(&smallest, shape, topic, 0);
    }
    for (int place = 0; place < 3; place++)
        shape->smallest_topics[place] = top_topic(&smallest, place);
}

static bool prepare_worker(const ChunkPass *pass, Worker *worker)
{
    const Sampler *sampler = pass->sampler;
    const Sweep *shape = &sampler->shape;
    Sweep *sweep = &worker->sweep;
    memcpy(sweep->smallest_topics, shape->smallest_topics, sizeof shape->smallest_topics);
    sweep->alpha_sum = shape->alpha_sum;
    sweep->seed = random_bits(~sampler->plan.seed, sampler->sweeps);
    sweep->part = pass->part;
    sweep->parts = pass->parts;
    sweep->measures_documents = pass->measures;
    sweep->measures_words = pass->measures && worker == sampler->workers;
    size_t column = shape->topic_count * sizeof(uint32_t);
    return workspace_copy(worker->device, sweep->factors.alpha, shape->factors.alpha,
                          FACTORS_PER_TOPIC * column) &&
           (!pass->measures || !sweep->histogram ||
            workspace_zero(worker->device, sweep->histogram, COUNT_BUCKETS * column)) &&
           RUN_PASS(worker->device, summarize_words, sweep, &worker->scratch);
}

/* The seed differs from the draws', so that a token's move does not depend on its draw. */
static bool relabel_chunk(const ChunkPass *pass, const Worker *worker, const Relabelling *how)
{
    const Sampler *sampler = pass->sampler;
    ChunkRelabelling work = {*how, worker->sweep.chunk,
                             random_bits(sampler->plan.seed + 1, sampler->sweeps)};
    return !how->rule_starts ||
           RUN_PASS(worker->device, relabel_tokens, &work, work.chunk.token_count);
}

static bool visit_chunk(const ChunkPass *pass, Worker *worker, const PlacedChunk *chunk)
{
    Workspace *device = worker->device;
    const PackedChunk *packed = &chunk->packed;
    Sweep *sweep = &worker->sweep;
    Scratch *scratch = &worker->scratch;
    sweep->chunk = chunk->is_streamed ? chunk_view_at(packed, worker->staging) : packed->view;
    return (!chunk->is_streamed ||
            workspace_copy(device, worker->staging, packed->bytes, packed->size)) &&
           (!pass->prepares || (RUN_PASS(device, tag_tokens, sweep, scratch) &&
                                RUN_PASS(device, rebuild_rows, sweep, scratch))) &&
           (!pass->draws || RUN_PASS(device, draw_topics, sweep, scratch)) &&
           (!pass->counts || (relabel_chunk(pass, worker, &worker->moves) &&
                              relabel_chunk(pass, worker, &worker->pins) &&
                              RUN_PASS(device, count_tokens, sweep, scratch))) &&
           (!pass->counts || !chunk->is_streamed ||
            workspace_copy(device, packed->view.topics, sweep->chunk.topics,
                           packed->view.token_count * sizeof *packed->view.topics)) &&
           workspace_finish(device) && monitor_running(workspace_monitor(device));
}

/* The next W starts empty, but for any earlier counts in the first worker's. */
static bool start_next_counts(const Sampler *sampler, const Worker *worker)
{
    size_t bytes = sampler->count_cells * sizeof(uint32_t);
    uint32_t *next = worker->sweep.next.totals;
    return sampler->earlier_cells && worker == sampler->workers
               ? workspace_copy(worker->device, next, sampler->earlier_cells, bytes)
               : workspace_zero(worker->device, next, bytes);
}

static void run_worker(const ChunkPass *pass, size_t number)
{
    Sampler *sampler = pass->sampler;
    Worker *worker = &sampler->workers[number];
    bool going = (!pass->prepares || prepare_worker(pass, worker)) &&
                 (!pass->counts || start_next_counts(sampler, worker));
    for (size_t i = number; going && i < sampler->chunk_count; i += sampler->worker_count)
        going = visit_chunk(pass, worker, &sampler->chunks[i]);
}
DEFINE_HOST_PASS(TEAM, run_worker, ChunkPass)

/*
 * The first worker sums all workers' next W, with its old W as the buffer, and sends the sum back.
 */
static bool sum_next_counts(const Sampler *sampler)
{
    const Worker *first = sampler->workers;
    const Worker *end = first + sampler->worker_count;
    uint32_t *sum = first->sweep.next.totals;
    bool done = true;
    for (const Worker *other = first + 1; done && other < end; other++) {
        CountTransfer part = {workspace_device(other->device), other->sweep.next.totals,
                              first->sweep.counts.totals, sum, sampler->count_cells};
        done = RUN_PASS(first->device, transfer_counts, &part);
    }
    for (const Worker *other = first + 1; done && other < end; other++) {
        CountTransfer whole = {workspace_device(first->device), sum, other->sweep.next.totals, NULL,
                               sampler->count_cells};
        done = RUN_PASS(other->device, transfer_counts, &whole);
    }
    return done;
}

static bool adopt_next_counts(Sampler *sampler)
{
    if (!sum_next_counts(sampler))
        return false;
    for (uint32_t i = 0; i < sampler->worker_count; i++) {
        Sweep *sweep = &sampler->workers[i].sweep;
        WordCounts spent = sweep->counts;
        sweep->counts = sweep->next;
        sweep->next = spent;
    }
    const Worker *first = sampler->workers;
    return workspace_copy(first->device, sampler->shape.counts.totals, first->sweep.counts.totals,
                          sampler->shape.topic_count * sizeof(uint32_t));
}

bool sampler_count_topics(Sampler *sampler)
{
    return cpu_run_worker(sampler->host, &(ChunkPass){sampler, .counts = true},
                          sampler->worker_count) &&
           adopt_next_counts(sampler);
}

static bool gather_histogram(Sampler *sampler)
{
    size_t cells = (size_t)COUNT_BUCKETS * sampler->shape.topic_count;
    uint32_t *sum = sampler->shape.histogram;
    const Worker *worker = sampler->workers;
    bool done = workspace_copy(worker->device, sum, worker->sweep.histogram, cells * sizeof *sum);
    while (done && ++worker < sampler->workers + sampler->worker_count) {
        uint32_t *part =
            DOWNLOAD(worker->device, sampler->host, uint32_t, worker->sweep.histogram, cells);
        for (size_t cell = 0; part && cell < cells; cell++)
            sum[cell] += part[cell];
        done = part != NULL;
        RELEASE(sampler->host, part);
    }
    return done;
}

static bool gather_sums(Sampler *sampler, double *likelihood)
{
    const Sweep *shape = &sampler->shape;
    int64_t sum = -sampler->earlier_likelihood;
    for (uint32_t topic = 0; topic < shape->topic_count; topic++)
        sum -= log_rising(beta_sum(sampler), shape->counts.totals[topic]);
    for (const Worker *worker = sampler->workers; worker < sampler->workers + sampler->worker_count;
         worker++) {
        SweepSums sums;
        if (!workspace_copy(worker->device, &sums, worker->sweep.sums, sizeof sums) ||
            !workspace_zero(worker->device, worker->sweep.sums, sizeof sums))
            return false;
        sum += sums.likelihood;
        sampler->skipped_tokens += sums.skipped_tokens;
    }
    *likelihood = (double)sum / LIKELIHOOD_UNIT / sampler->tokens;
    return !shape->histogram || gather_histogram(sampler);
}

bool sampler_sweep(Sampler *sampler, uint32_t parts, double *likelihood)
{
    bool draws = parts > 0;
    bool done = true;
    for (uint32_t part = 0; done && part < GREATER(parts, 1); part++) {
        compute_factors(sampler);
        bool measures = likelihood && part == 0;
        ChunkPass pass = {sampler, true, draws, draws, measures, part, parts};
        done = cpu_run_worker(sampler->host, &pass, sampler->worker_count) &&
               (!measures || gather_sums(sampler, likelihood)) &&
               (!draws || adopt_next_counts(sampler));
    }
    sampler->sweeps += draws;
    return done;
}
