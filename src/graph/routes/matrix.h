/* The distance from each of some sites to each of others, a batch of sources at a time. */
#pragma once

#include "graph/routes/site_labels.h"

/* It starts as all zeros, but for the first three. */
typedef struct SiteMatrix {
    Streets *streets;
    SiteList sources;
    SiteList targets;

    Range batch;   /* of sources */
    Scratch cells; /* of double, on the host: a row for each of those */

    Links goals;          /* for searches: the arrivals of all targets */
    uint32_t *first_goal; /* of each target, and one more for the end */
    double ms_to_come;    /* for the searches that are left, going by those so far */
    Labelling labelling;
    SiteLabels source_labels;
    SiteLabels target_labels;
} SiteMatrix;

/*
 * The distances from one source, which last until the next call. They are infinite where no route
 * is. Sources are best asked for in their order. There must be a target. NULL on failure.
 */
const double *matrix_row(SiteMatrix *matrix, size_t source);
