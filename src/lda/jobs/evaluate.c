/* A model's metrics on some documents, as rows. */
#include <string.h>

#include "engine/order.h"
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
    double *values = ALLOCATE(assignment->host, double, METRICS);
    assignment->longest_text = NAME_BYTES;
    return values && inference_start(inference) &&
                   measure_perplexity(inference, &values[PERPLEXITY]) &&
                   measure_coherence(assignment->host, &inference->model, &inference->corpus,
                                     &values[NPMI])
               ? values
               : NULL;
}

static bool next_rows(void *result, Chunk *batch, bool *is_last)
{
    const double *values = result;
    batch->rows = METRICS;
    for (uint32_t row = 0; row < METRICS; row++) {
        chunk_value(batch, METRIC_NAME, row)->integer = row;
        chunk_value(batch, METRIC_VALUE, row)->real = values[row];
        *chunk_null(batch, METRIC_NAME, row) = false;
        *chunk_null(batch, METRIC_VALUE, row) = isnan(values[row]);
    }
    *is_last = true;
    return true;
}

/* There is only the one batch. */
static void rewind_rows(void *result)
{
    (void)result;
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
    .next_rows = next_rows,
    .rewind = rewind_rows,
    .spell = spell,
    .max_rows = MAX_DOCUMENT_ROWS,
    .gpu_pays_from_rows = GPU_MIXES_FROM_TOKENS,
};
