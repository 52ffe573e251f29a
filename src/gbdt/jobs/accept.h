/* Whether an order for boosted trees is one that a backend could have given. */
#pragma once

#include "engine/algorithm/algorithm.h"
#include "gbdt/parameters.h"

enum { METRIC_NAME, METRIC_VALUE, METRIC_COLUMNS };

bool accepts_training(const JobOrder *order);
bool accepts_cross_validating(const JobOrder *order);
bool accepts_scoring(const JobOrder *order);
bool accepts_evaluating(const JobOrder *order);
bool accepts_explaining(const JobOrder *order);

/* The rest is known only once the model is decoded. On failure these stop the monitor. */
bool accept_draft(const Assignment *assignment, const Model *draft);
bool accept_model(const Assignment *assignment, const Model *model);
