/* Dense features as bytes. Growing a tree only reads them, so they serve any number of models. */
#pragma once

#include "gbdt/binning/cuts.h"

typedef struct BinnedMatrix {
    Bins bins;              /* on the device */
    BinColumn *columns;     /* these two on the host */
    uint32_t *first_column; /* for each feature and the end */
} BinnedMatrix;

/* `traits` is on the device. */
bool bin_dataset(Workspace *host, const Table *table, const Dataset *dataset, const Cuts *cuts,
                 const FeatureInfo *feature_info, BinnedMatrix *binned);
