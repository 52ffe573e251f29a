/* One sweep: each device takes its chunks in turn, and then their counts are summed. */
#include "lda/sampler.h"

#include <math.h>
#include <string.h>

#include "engine/threads.h"
#include "lda/likelihood.h"

typedef struct Round {
    Sampler *sampler;
    bool prepares;
    bool draws;
    bool counts;
    bool measures;
    uint32_t part;
    uint32_t parts;
} Round;

WordCounts counts_over(const Sweep *shape, uint32_t *cells)
{
    uint32_t *dense = cells + shape->topic_count;
    return (WordCounts){cells, dense,
                        (uint16_t *)(dense + (size_t)shape->dense_words * shape->topic_count)};
}

TopicTerms terms_over(const Sweep *shape, float *cells)
{
    return (TopicTerms){(uint32_t *)cells, cells + shape->topic_count,
                        cells + 2 * (size_t)shape->topic_count};
}

static double beta_sum(const Sampler *sampler)
{
    return sampler->plan.beta * sampler->shape.word_count;
}

static void work_out_terms(Sampler *sampler)
{
    Sweep *shape = &sampler->shape;
    Podium emptiest = {{0}};
    shape->alpha_sum = 0;
    for (uint32_t topic = 0; topic < shape->topic_count; topic++) {
        double total = shape->counts.totals[topic];
        shape->terms.inverse[topic] = (float)(1 / (total + beta_sum(sampler)));
        shape->terms.inverse_without_own[topic] =
            (float)(1 / (GREATER(total, 1) - 1 + beta_sum(sampler)));
        shape->terms.alpha[topic] =
            (uint32_t)llround(sampler->plan.alpha[topic] * (1 << ALPHA_BITS));
        shape->alpha_sum += (double)shape->terms.alpha[topic] / (1 << ALPHA_BITS);
        podium_offer_count(&emptiest, shape, topic, 0);
    }
    for (int place = 0; place < 3; place++)
        shape->emptiest_topics[place] = podium_topic(&emptiest, place);
}

static bool prepare_worker(const Round *round, Worker *worker)
{
    const Sampler *sampler = round->sampler;
    const Sweep *shape = &sampler->shape;
    Sweep *sweep = &worker->sweep;
    memcpy(sweep->emptiest_topics, shape->emptiest_topics, sizeof shape->emptiest_topics);
    sweep->alpha_sum = shape->alpha_sum;
    sweep->seed = random_bits(~sampler->plan.seed, sampler->sweeps);
    sweep->part = round->part;
    sweep->parts = round->parts;
    sweep->tallies_documents = round->measures;
    sweep->tallies_words = round->measures && worker == sampler->workers;
    size_t column = shape->topic_count * sizeof(uint32_t);
    return workspace_copy(worker->device, sweep->terms.alpha, shape->terms.alpha,
                          TERMS_PER_TOPIC * column) &&
           (!round->measures || !sweep->histogram ||
            workspace_zero(worker->device, sweep->histogram, COUNT_BUCKETS * column)) &&
           worker->ops.summarize_words(worker->device, sweep, &worker->scratch);
}

static bool visit_chunk(const Round *round, Worker *worker, const PlacedChunk *chunk)
{
    Workspace *device = worker->device;
    const PackedChunk *packed = &chunk->packed;
    const LdaOps *ops = &worker->ops;
    Sweep *sweep = &worker->sweep;
    Scratch *scratch = &worker->scratch;
    sweep->chunk = chunk->is_streamed ? chunk_view_at(packed, worker->transit) : packed->view;
    return (!chunk->is_streamed ||
            workspace_copy(device, worker->transit, packed->bytes, packed->size)) &&
           (!round->prepares || (ops->mark_tokens(device, sweep, scratch) &&
                                 ops->rebuild_rows(device, sweep, scratch))) &&
           (!round->draws || ops->draw_topics(device, sweep, scratch)) &&
           (!round->counts || ops->count_tokens(device, sweep, scratch)) &&
           (!round->draws || !chunk->is_streamed ||
            workspace_copy(device, packed->view.topics, sweep->chunk.topics,
                           packed->view.token_count * sizeof *packed->view.topics)) &&
           workspace_finish(device) && monitor_running(workspace_monitor(device));
}

static void run_worker(const void *context, size_t number, unsigned lane)
{
    (void)lane;
    const Round *round = context;
    Sampler *sampler = round->sampler;
    Worker *worker = &sampler->workers[number];
    size_t bytes = sampler->count_cells * sizeof(uint32_t);
    bool going =
        (!round->prepares || prepare_worker(round, worker)) &&
        (!round->counts || workspace_zero(worker->device, worker->sweep.next.totals, bytes));
    for (size_t i = number; going && i < sampler->chunk_count; i += sampler->worker_count)
        going = visit_chunk(round, worker, &sampler->chunks[i]);
}

static bool run_workers(const Round *round)
{
    const Sampler *sampler = round->sampler;
    return parallel_for(workspace_monitor(sampler->host), sampler->worker_count, run_worker, round);
}

/* The first worker adds up the parts, each by way of its spent W, and hands the sum back. */
static bool sum_next_counts(const Sampler *sampler)
{
    const Worker *first = sampler->workers;
    const Worker *end = first + sampler->worker_count;
    uint32_t *sum = first->sweep.next.totals;
    bool done = true;
    for (const Worker *other = first + 1; done && other < end; other++) {
        CountTransfer part = {workspace_device(other->device), other->sweep.next.totals,
                              first->sweep.counts.totals, sum, sampler->count_cells};
        done = first->ops.transfer_counts(first->device, &part);
    }
    for (const Worker *other = first + 1; done && other < end; other++) {
        CountTransfer whole = {workspace_device(first->device), sum, other->sweep.next.totals, NULL,
                               sampler->count_cells};
        done = other->ops.transfer_counts(other->device, &whole);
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

bool sampler_count_first_topics(Sampler *sampler)
{
    return run_workers(&(Round){sampler, .counts = true}) && adopt_next_counts(sampler);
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

static bool gather_tallies(Sampler *sampler, double *likelihood)
{
    const Sweep *shape = &sampler->shape;
    int64_t sum = 0;
    for (uint32_t topic = 0; topic < shape->topic_count; topic++)
        sum -= log_rising(beta_sum(sampler), shape->counts.totals[topic]);
    for (const Worker *worker = sampler->workers; worker < sampler->workers + sampler->worker_count;
         worker++) {
        Tally tally;
        if (!workspace_copy(worker->device, &tally, worker->sweep.tally, sizeof tally) ||
            !workspace_zero(worker->device, worker->sweep.tally, sizeof tally))
            return false;
        sum += tally.likelihood;
        sampler->skipped_tokens += tally.skipped_tokens;
    }
    *likelihood = (double)sum / LIKELIHOOD_UNIT / shape->word_starts[shape->word_count];
    return !shape->histogram || gather_histogram(sampler);
}

bool sampler_sweep(Sampler *sampler, uint32_t parts, double *likelihood)
{
    bool draws = parts > 0;
    bool done = true;
    for (uint32_t part = 0; done && part < GREATER(parts, 1); part++) {
        work_out_terms(sampler);
        bool measures = likelihood && part == 0;
        Round round = {sampler, true, draws, draws, measures, part, parts};
        done = run_workers(&round) && (!measures || gather_tallies(sampler, likelihood)) &&
               (!draws || adopt_next_counts(sampler));
    }
    sampler->sweeps += draws;
    return done;
}
