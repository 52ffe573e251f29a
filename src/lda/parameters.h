/* What a backend tells the engine about a job on documents. */
#pragma once

#include "lda/model/topic_model.h"

#define MAX_CHOSEN_TOPICS 1024
#define MAX_CHUNK_TOKENS (1 << 28)
#define MAX_DOCUMENT_ROWS ((uint64_t)INT32_MAX)

/* Places in the input, or NO_COLUMN. There is either `text`, or `id` with `word`. */
typedef struct DocumentColumns {
    DocumentForm form;
    int id;
    int text;
    int word;
    int count;
} DocumentColumns;

/* A number of documents, a share of them, or neither, to leave it to the engine. */
typedef struct DocumentFrequency {
    double value;
    bool is_share;
    bool is_given;
} DocumentFrequency;

typedef struct Pruning {
    DocumentFrequency least;
    DocumentFrequency most;
} Pruning;

/* None of these changes the model. */
typedef struct SamplerTuning {
    bool skips;
    bool is_hybrid;
    bool balances;
    uint32_t chunk_tokens; /* 0 leaves it to the engine */
} SamplerTuning;

/*
 * The inputs. Training takes any alphas, the options' text, and the text rules. A job
 * with a model may take rules too, which then replace the model's.
 */
enum { LDA_DOCUMENTS, LDA_MODEL };
enum { LDA_ALPHA = LDA_DOCUMENTS + 1, LDA_OPTIONS, LDA_RULES };

/* What an update does with the counts of the model that it starts from. */
typedef enum EarlierCounts { EARLIER_AUTO, EARLIER_KEEP, EARLIER_REPLACE } EarlierCounts;

/* An update has no topics and no priors of its own. */
typedef struct LdaTrainParameters {
    DocumentColumns columns;
    Pruning pruning;
    SamplerTuning tuning;
    uint32_t topics; /* 0 to choose them */
    EarlierCounts earlier;
    uint32_t sweeps;
    uint64_t seed;
    double beta;
    bool cools_alpha;
    bool optimizes_alpha;
} LdaTrainParameters;

typedef struct LdaApplyParameters {
    DocumentColumns columns;
    uint32_t top;
} LdaApplyParameters;

enum { MIXTURE_ID, MIXTURE_RANK, MIXTURE_TOPIC, MIXTURE_WEIGHT, MIXTURE_TOKENS, MIXTURE_COLUMNS };
enum { MEASURE_NAME, MEASURE_VALUE, MEASURE_COLUMNS };
