/* Labels, for any algorithm that has a hierarchy. labels.c explains them. */
#pragma once

#include "graph/hierarchy/hierarchy.h"
#include "graph/paths/label_steps.h"

/* Makes the rows of labels whose other fields are set. All are in the device's memory. */
bool labels_fill(Workspace *device, Labels *labels, size_t count);
void labels_release(Workspace *device, const Labels *labels);

/* How many may be on the device at a time, for one side of a matrix. */
uint64_t labels_that_fit(Workspace *device, const Hierarchy *hierarchy);

/* Leaves so many cells in host memory. */
bool labels_join(Workspace *device, LabelJoin join, size_t count, double *cells);
