#include "lda/jobs/accept.h"

#include "engine/algorithm/accept.h"
#include "lda/parameters.h"

static bool is_valid_frequency(const DocumentFrequency *frequency)
{
    return is_flag(&frequency->is_share) && is_flag(&frequency->is_given) && frequency->value >= 0;
}

bool accepts_topic_training(const JobOrder *order)
{
    LdaTrainParameters asked;
    READ_PARAMETERS(asked, order);
    const SamplerTuning *tuning = &asked.tuning;
    return is_between(asked.topics, 1, MAX_TOPICS) && asked.sweeps <= MAX_SWEEPS &&
           is_between(asked.beta, MIN_BETA, MAX_BETA) &&
           asked.topics * sizeof(double) == order->inputs[LDA_ALPHA].bytes &&
           is_valid_frequency(&asked.pruning.least) && is_valid_frequency(&asked.pruning.most) &&
           is_flag(&tuning->skips) && is_flag(&tuning->is_hybrid) && is_flag(&tuning->balances) &&
           tuning->chunk_tokens <= MAX_CHUNK_TOKENS && is_flag(&asked.cools_alpha) &&
           is_flag(&asked.optimizes_alpha) && is_result_shape(&order->output, 1, 0);
}

bool accepts_mixing(const JobOrder *order)
{
    return is_result_shape(&order->output, MIXTURE_COLUMNS, 1 << MIXTURE_ID);
}

bool accepts_measuring(const JobOrder *order)
{
    return is_result_shape(&order->output, MEASURE_COLUMNS, 1 << MEASURE_NAME);
}
