/* A model's metrics on some documents, as rows. */
#include <string.h>

#include "engine/algorithm/accept.h"
#include "lda/inference.h"

enum { PERPLEXITY, NPMI, METRICS };

static const char metric_names[METRICS][NAME_BYTES] = {"perplexity", "npmi"};

static char *spell(const void *result, int column, int64_t cell, char *text)
{
    (void)result, (void)column;
    return stpcpy(text, metric_names[cell]);
}

static JobResult *evaluate(Assignment *assignment)
{
    Inference *inference = assignment->unpacked;
    JobResult *result = result_of_rows(assignment->host, METRICS, MEASURE_COLUMNS);
    double values[METRICS];
    if (!result || !inference_start(inference) ||
        !measure_perplexity(inference, &values[PERPLEXITY]) ||
        !measure_coherence(assignment->host, &inference->model, &inference->corpus, &values[NPMI]))
        return NULL;
    for (uint32_t row = 0; row < METRICS; row++) {
        chunk_put(&result->chunk, MEASURE_NAME, row, (Value){.integer = row}, false);
        chunk_put(&result->chunk, MEASURE_VALUE, row, (Value){.real = values[row]},
                  isnan(values[row]));
    }
    result->spell = spell;
    result->longest_text = NAME_BYTES;
    return result;
}

static bool accepts_measuring(const JobOrder *order)
{
    return is_result_shape(&order->output, MEASURE_COLUMNS, 1 << MEASURE_NAME);
}

const Algorithm lda_evaluate = {APPLYING_TOPICS, .accepts = accepts_measuring, .run = evaluate};
