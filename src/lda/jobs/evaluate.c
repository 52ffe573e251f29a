/* A model's metrics on some documents, as rows. */
#include <string.h>

#include "engine/stored_rows.h"
#include "lda/jobs/accept.h"
#include "lda/metrics.h"

enum { PERPLEXITY, NPMI, METRICS };

static const char metric_names[METRICS][NAME_BYTES] = {"perplexity", "npmi"};

static void *start(Assignment *assignment, void *built)
{
    Inference *inference = built;
    StoredRows *result = stored_rows_create(assignment->host, METRICS, MEASURE_COLUMNS);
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
    assignment->longest_text = NAME_BYTES;
    return result;
}

static char *spell(const void *result, int column, int64_t cell, char *text)
{
    (void)result, (void)column;
    return stpcpy(text, metric_names[cell]);
}

const Algorithm lda_evaluate = {
    .accepts = accepts_measuring,
    .unpack = inference_unpack,
    .build = inference_build,
    .start = start,
    .spell = spell,
    .max_rows = MAX_DOCUMENT_ROWS,
    .gpu_pays_from_rows = GPU_MIXES_FROM_TOKENS,
};
