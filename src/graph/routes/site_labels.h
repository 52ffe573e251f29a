/* Distances between two lists of sites, from a hierarchy. site_labels.c explains how. */
#pragma once

#include "graph/paths/labels.h"
#include "graph/routes/streets.h"

typedef struct Labelling {
    const Streets *streets;
    const double *weights;   /* on the device */
    VertexMap source_shares; /* for each arc with a source on it; NaN if there are several places */
} Labelling;

/* The streets must have a hierarchy. If its costs are not the call's, this computes weights. */
bool labelling_start(Labelling *labelling, const Streets *streets, SiteList sources);

/* The labels of a run of sites. They start as all zeros. */
typedef struct SiteLabels {
    Range sites;
    uint32_t *first_label; /* on the host: for each of those, and one more for the end */
    Labels labels;
} SiteLabels;

/* Replaces them with those of the sites from `first` on: one, and more while under `most` labels.
 */
bool label_sites(const Labelling *labelling, Direction direction, SiteList list, uint32_t first,
                 uint64_t most, SiteLabels *labelled);

static inline uint32_t count_labels(const SiteLabels *labelled)
{
    return labelled->first_label[labelled->sites.end - labelled->sites.begin];
}

/* Sets the cells of those targets, in a row for each of those sources. */
bool join_sites(const Streets *streets, const SiteLabels *sources, const SiteLabels *targets,
                double *cells, size_t row_length);
