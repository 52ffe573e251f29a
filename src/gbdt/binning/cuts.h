/* Where features are cut: between two neighbouring values, or into quantile bins. */
#pragma once

#include "gbdt/binning/dataset.h"
#include "gbdt/binning/features.h"

typedef struct Threshold {
    NodeKind kind;
    double value;
} Threshold;

/* The midpoint, rounded to a float32 for XGBoost's sake if that still separates the two values. */
Threshold threshold_between(double below, double above);

/* Sends all present values right. */
#define BELOW_EVERYTHING ((Threshold){NODE_ROUNDED, -INFINITY})

typedef struct Cuts {
    uint32_t *first; /* for each feature and the end */
    Threshold *thresholds;
    Bounds on_device;
} Cuts;

/* The cut that has `bins` of the feature's bins below it. */
static inline Threshold cut_after(const Cuts *cuts, uint32_t feature, uint32_t bins)
{
    return bins ? cuts->thresholds[cuts->first[feature] + bins - 1] : BELOW_EVERYTHING;
}

bool cuts_find(Workspace *host, const Dataset *dataset, const FeatureInfo *feature_info,
               uint32_t feature_count, uint64_t present_values, uint32_t max_bins, Cuts *cuts);

/* Dense features as bytes. Growing a tree only reads them, so they serve any number of models. */
typedef struct BinnedMatrix {
    Bins bins;              /* on the device */
    BinColumn *columns;     /* these two on the host */
    uint32_t *first_column; /* for each feature and the end */
} BinnedMatrix;

/* The derived features' columns are left empty. */
bool bin_dataset(Workspace *host, const Features *features, const Dataset *dataset,
                 const Cuts *cuts, BinnedMatrix *binned);

/* Gives the bins bytes of their own, with the same values. */
bool bins_duplicate(Workspace *device, Bins *bins);
