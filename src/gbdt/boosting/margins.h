/* A model's margins on a dataset, and the metrics that are computed from them. */
#pragma once

#include "gbdt/binning/dataset.h"
#include "gbdt/boosting/ops.h"

bool margins_fill(Workspace *device, const Targets *targets, const double *base_margins);

/* Gives each row margins, which are the model's base ones. */
bool dataset_reset_margins(Dataset *dataset, const Model *model);

/* A copy on the device. */
bool forest_upload(Workspace *device, const Forest *forest, Forest *uploaded);

bool dataset_add_forest(Dataset *dataset, const Forest *uploaded);

/* The trees are of the table's model. */
bool dataset_add_trees(Dataset *dataset, Workspace *host, const Table *table, const Tree *trees,
                       uint32_t tree_count);

/* NaN where the metric is not defined. */
bool dataset_measure(Dataset *dataset, const Model *model, Metric metric, double *value);

/* Fills in the ranking's order, which the caller releases. */
bool dataset_rank(const Dataset *dataset, Ranking *ranking);
