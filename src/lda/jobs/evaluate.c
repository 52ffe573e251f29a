/* A model's metrics on some documents, as rows. */
#include <string.h>

#include "engine/order.h"
#include "engine/stored_rows.h"
#include "lda/metrics.h"

enum { METRIC_NAME, METRIC_VALUE, METRIC_COLUMNS };
enum { PERPLEXITY, NPMI, METRICS };

static const char metric_names[METRICS][NAME_BYTES] = {"perplexity", "npmi"};

static bool accepts(const JobOrder *order)
{
    return is_result_shape(&order->output, METRIC_COLUMNS, 1 << METRIC_NAME);
}

static void *start(Assignment *assignment, void *built)
{
    Inference *inference = built;
    StoredRows *result = stored_rows_create(assignment->host, METRICS, METRIC_COLUMNS);
    double values[METRICS];
    if (!result || !inference_start(inference) ||
        !measure_perplexity(inference, &values[PERPLEXITY]) ||
        !measure_coherence(assignment->host, &inference->model, &inference->corpus, &values[NPMI]))
        return NULL;
    for (uint32_t row = 0; row < METRICS; row++) {
        chunk_put(&result->chunk, METRIC_NAME, row, (Value){.integer = row}, false);
        chunk_put(&result->chunk, METRIC_VALUE, row, (Value){.real = values[row]},
                  isnan(values[row]));
    }
    assignment->longest_text = NAME_BYTES;
    return result;
}

static char *spell(const void *result, int column, int64_t cell, char *text)
{
    (void)result, (void)column;
    return stpcpy(text, metric_names[cell]);
}

const Algorithm lda_evaluate = {
    .accepts = accepts,
    .unpack = inference_unpack,
    .build = inference_build,
    .start = start,
    .spell = spell,
    .max_rows = MAX_DOCUMENT_ROWS,
    .gpu_pays_from_rows = GPU_MIXES_FROM_TOKENS,
};
