/* The metrics that evaluating or cross-validating a model gives. */
#pragma once

#include "gbdt/model/model.h"

/* Those of training may be ndcg at several ranks. */
#define MOST_REPORTED_METRICS (METRIC_KINDS + MAX_METRICS)

typedef struct MetricList {
    Metric items[MOST_REPORTED_METRICS];
    uint32_t count;
} MetricList;

MetricList reported_metrics(const Model *model);
