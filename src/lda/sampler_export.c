/*
 * Converts between the hybrid W and a model's sparse rows. Towards the rows, one pass measures
 * them, and a second fills them.
 */
#include "engine/threads.h"
#include "lda/likelihood.h"
#include "lda/sampler.h"

#define WORDS_PER_TASK 256

typedef struct Conversion {
    const Sweep *shape;
    WordCounts counts;
    TopicModel *model;    /* while it has no `counts`, the rows are only measured */
    uint32_t *histograms; /* for each lane, a count for each topic; zero between words */
} Conversion;

static void export_word(const Conversion *conversion, uint32_t word, uint32_t *histogram)
{
    const Sweep *shape = conversion->shape;
    const uint32_t *row = histogram;
    const uint16_t *listed = NULL;
    if (word < shape->dense_words)
        row = dense_row(shape, &conversion->counts, word);
    else
        listed = sparse_cell(shape, &conversion->counts, shape->word_starts[word]);
    uint32_t listed_tokens = listed ? word_frequency(shape, word) : 0;
    for (uint32_t i = 0; i < listed_tokens; i++)
        histogram[listed[i]]++;

    const TopicModel *model = conversion->model;
    const uint32_t topics = shape->topic_count;
    if (model->counts) {
        TopicCount *entry = model->counts + model->row_starts[word];
        const TopicCount *end = model->counts + model->row_starts[word + 1];
        for (uint32_t topic = 0; entry < end; entry += row[topic++] != 0)
            *entry = (TopicCount){topic, row[topic]};
    } else {
        uint32_t entries = 0;
        for (uint32_t topic = 0; topic < topics; topic++)
            entries += row[topic] != 0;
        model->row_starts[word + 1] = entries;
    }
    for (uint32_t i = 0; i < listed_tokens; i++)
        histogram[listed[i]] = 0;
}

static void export_words(const void *context, size_t task)
{
    const Conversion *conversion = context;
    Range words = task_range(task, WORDS_PER_TASK, conversion->shape->word_count);
    for (uint32_t word = words.begin; word < words.end; word++)
        export_word(conversion, word,
                    conversion->histograms + (size_t)task_lane() * conversion->shape->topic_count);
}

bool sampler_export(const Sampler *sampler, Workspace *lasting, TopicModel *model)
{
    const Sweep *shape = &sampler->shape;
    const Worker *worker = sampler->workers;
    Monitor *monitor = workspace_monitor(lasting);
    unsigned lanes = threads_limit();
    size_t tasks = divide_up(shape->word_count, WORDS_PER_TASK);
    uint32_t *cells = worker->sweep.counts.totals;
    if (worker->device != sampler->host)
        cells = DOWNLOAD(worker->device, sampler->host, uint32_t, cells, sampler->count_cells);
    uint32_t *histograms = ALLOCATE_ZEROED(sampler->host, uint32_t, lanes * shape->topic_count);
    model->row_starts = ALLOCATE_ZEROED(lasting, uint32_t, shape->word_count + 1);
    model->counts = NULL;
    if (!cells || !histograms || !model->row_starts)
        return false;

    Conversion conversion = {shape, counts_over(shape, cells), model, histograms};
    uint32_t entries;
    if (!parallel_for_lanes(monitor, lanes, tasks, export_words, &conversion) ||
        !workspace_accumulate(lasting, model->row_starts, shape->word_count + 1, &entries))
        return false;
    model->counts = ALLOCATE(lasting, TopicCount, entries);
    return model->counts && parallel_for_lanes(monitor, lanes, tasks, export_words, &conversion);
}

/* A sparse word's earlier tokens take the end of its list, which the chunks' serials never reach.
 */
static int64_t import_word(const Sampler *sampler, const WordCounts *counts, uint32_t word)
{
    const Sweep *shape = &sampler->shape;
    const TopicModel *earlier = sampler->plan.earlier;
    uint32_t serial = shape->word_starts[word + 1];
    int64_t likelihood = 0;
    for (uint32_t i = earlier->row_starts[word]; i < earlier->row_starts[word + 1]; i++) {
        TopicCount entry = earlier->counts[i];
        counts->totals[entry.topic] += entry.count;
        likelihood += log_rising(shape->beta, entry.count);
        if (word < shape->dense_words)
            dense_row(shape, counts, word)[entry.topic] = entry.count;
        else
            while (entry.count--)
                *sparse_cell(shape, counts, --serial) = (uint16_t)entry.topic;
    }
    return likelihood;
}

bool sampler_import(Sampler *sampler)
{
    const Sweep *shape = &sampler->shape;
    uint32_t *cells = ALLOCATE_ZEROED(sampler->host, uint32_t, sampler->count_cells);
    if (!cells)
        return false;
    WordCounts counts = counts_over(shape, cells);
    for (uint32_t word = 0; word < shape->word_count; word++) {
        if (word % WORDS_PER_TASK == 0 && !monitor_running(workspace_monitor(sampler->host)))
            return false;
        sampler->earlier_likelihood += import_word(sampler, &counts, word);
    }
    for (uint32_t topic = 0; topic < shape->topic_count; topic++)
        sampler->earlier_likelihood -=
            log_rising(sampler->plan.beta * shape->word_count, counts.totals[topic]);
    sampler->earlier_cells =
        UPLOAD(sampler->workers->device, uint32_t, cells, sampler->count_cells);
    RELEASE(sampler->host, cells);
    return sampler->earlier_cells != NULL;
}
