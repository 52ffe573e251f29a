/* The objectives and metrics, under XGBoost's names. Stored models hold the names. */
#pragma once

#include "common/error.h"
#include "common/repeatable_math.h"

typedef enum Loss {
    LOSS_NONE, /* such a model can be imported, but not trained */
    LOSS_SQUARED,
    LOSS_ABSOLUTE,
    LOSS_QUANTILE,
    LOSS_LOGISTIC,
    LOSS_SOFTMAX,
    LOSS_POISSON,
    LOSS_GAMMA,
    LOSS_TWEEDIE,
    LOSS_NDCG,
    LOSS_PAIRWISE,
} Loss;

/* From a margin to a prediction. */
typedef enum Link { LINK_IDENTITY, LINK_LOGIT, LINK_LOG, LINK_SOFTMAX } Link;

typedef enum LearningTask { TASK_REGRESSION, TASK_CLASSIFICATION, TASK_RANKING } LearningTask;

typedef enum MetricKind {
    METRIC_RMSE,
    METRIC_MAE,
    METRIC_R2,
    METRIC_QUANTILE,
    METRIC_LOGLOSS,
    METRIC_ERROR,
    METRIC_ACCURACY,
    METRIC_AUC,
    METRIC_MLOGLOSS,
    METRIC_MERROR,
    METRIC_POISSON,
    METRIC_GAMMA,
    METRIC_GAMMA_DEVIANCE,
    METRIC_TWEEDIE,
    METRIC_NDCG, /* the last that formats 1 and 2 know */
    METRIC_MSE,
    METRIC_MAPE,
    METRIC_AUCPR,
    METRIC_PRECISION,
    METRIC_RECALL,
    METRIC_F1,
    METRIC_KINDS
} MetricKind;

typedef struct Metric {
    MetricKind kind;
    uint32_t top; /* of ndcg@top; 0 for whole groups */
} Metric;

typedef struct Objective {
    const char *name;
    Loss loss;
    Link link;
    LearningTask task;
    MetricKind metric;
} Objective;

extern const Objective objectives[]; /* ends with a NULL name */
extern const char *const metric_names[METRIC_KINDS];

const Objective *objective_named(const char *name); /* or NULL */

/* Takes LightGBM's names too. */
bool metric_parse(const char *name, Metric *metric);
bool metric_suits(MetricKind kind, const Objective *objective);

/* Whether a history in format 1 or 2 may have this name. */
bool metric_is_of_first_formats(const char *name, const Objective *objective);

Spelling metric_name(Metric metric);

/* These are of one class against the rest. */
static inline bool metric_is_by_class(MetricKind kind)
{
    return kind == METRIC_AUC || kind == METRIC_AUCPR || kind == METRIC_PRECISION ||
           kind == METRIC_RECALL || kind == METRIC_F1;
}

static inline bool metric_is_better_high(MetricKind kind)
{
    return kind == METRIC_R2 || kind == METRIC_ACCURACY || kind == METRIC_NDCG ||
           metric_is_by_class(kind);
}

PORTABLE double sigmoid(double margin)
{
    return 1 / (1 + repeatable_exp(-margin));
}

/* For a model with one output. */
PORTABLE double apply_link(Link link, double margin)
{
    return link == LINK_LOGIT ? sigmoid(margin)
           : link == LINK_LOG ? repeatable_exp(margin)
                              : margin;
}

PORTABLE double invert_link(Link link, double prediction)
{
    return link == LINK_LOGIT ? repeatable_log(prediction / (1 - prediction))
           : link == LINK_LOG ? repeatable_log(prediction)
                              : prediction;
}

/* One row's margins, `stride` apart. */
typedef struct Margins {
    const double *first;
    size_t stride;
    uint32_t count;
} Margins;

/* Of equals, the first. */
PORTABLE uint32_t likeliest_class(Margins margins)
{
    if (margins.count == 1)
        return margins.first[0] > 0;
    uint32_t best = 0;
    for (uint32_t i = 1; i < margins.count; i++)
        if (margins.first[i * margins.stride] > margins.first[best * margins.stride])
            best = i;
    return best;
}

/* The logarithm of softmax's denominator. */
PORTABLE double softmax_normalizer(Margins margins)
{
    double largest = margins.first[likeliest_class(margins) * margins.stride];
    double sum = 0;
    for (uint32_t i = 0; i < margins.count; i++)
        sum += repeatable_exp(margins.first[i * margins.stride] - largest);
    return largest + repeatable_log(sum);
}

PORTABLE double class_probability(Margins margins, uint32_t number)
{
    if (margins.count == 1)
        return sigmoid(number ? margins.first[0] : -margins.first[0]);
    return repeatable_exp(margins.first[number * margins.stride] - softmax_normalizer(margins));
}

/* The value, or the probability of the positive class. */
PORTABLE double prediction_of(Margins margins, Link link, uint32_t positive_class)
{
    return link == LINK_SOFTMAX ? class_probability(margins, positive_class)
                                : apply_link(link, margins.first[0]);
}
