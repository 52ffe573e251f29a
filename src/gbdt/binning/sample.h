/*
 * The sorted sample that cuts are chosen from. Its values stay on the device: the host learns only
 * where they change, and then asks for those beside its cuts.
 */
#pragma once

#include "gbdt/binning/dataset.h"

typedef struct Sample {
    Workspace *device;
    Workspace *host;
    double *values;   /* on the device; the rest is on the host */
    uint32_t *first;  /* for each feature and the end, its first place */
    uint32_t *starts; /* a bit for each place whose value differs from the one before */
    Extent *extents;  /* for each feature, in the sample */
    Extent *whole_extents;
    uint32_t *rows; /* these two only with weights */
    double *weights;
} Sample;

bool sample_take(Workspace *host, const Dataset *dataset, uint32_t feature_count,
                 uint64_t present_values, Sample *sample);

/* The values on either side of each place, in host memory. */
Gap *sample_gaps(const Sample *sample, const uint32_t *places, size_t count);

void sample_release(const Sample *sample);

static inline bool sample_starts_run(const Sample *sample, size_t place)
{
    return sample->starts[place / 32] >> place % 32 & 1;
}
