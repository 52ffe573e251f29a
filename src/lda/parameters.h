/* What a backend tells the engine about a job on documents. */
#pragma once

#include "lda/corpus/parameters.h"

#define MAX_CHOSEN_TOPICS 1024
#define MAX_CHUNK_TOKENS (1 << 28)

/* None of these changes the model. */
typedef struct SamplerTuning {
    bool skips;
    bool is_hybrid;
    bool balances;
    uint32_t chunk_tokens; /* 0 leaves it to the engine */
} SamplerTuning;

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
