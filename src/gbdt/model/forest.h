/*
 * Trees laid out for prediction. Only the features that some split uses are numbered, so a row
 * costs no more with a billion sparse features than with the few that matter.
 */
#pragma once

#include <float.h>
#include <math.h>

#include "common/ordering.h"
#include "gbdt/model/model.h"

#define STEP_BY_CATEGORY 0x80000000U

/*
 * A node, as prediction needs it. A leaf leads back to itself, so that a row can take a fixed
 * number of steps.
 */
typedef struct Step {
    union {
        double bound; /* values from here up go right; NaN in a leaf */
        struct {
            uint32_t first;
            uint32_t words;
        } set;
    };
    uint32_t left;
    uint32_t slot; /* twice the feature, plus one if missing values go right */
} Step;

typedef struct Root {
    uint32_t step;
    uint32_t depth;
    uint32_t output;
} Root;

/* A Derived whose source is numbered as the forest's features are, without a pointer. */
typedef struct PackedDerived {
    DerivedKind kind;
    uint32_t source;
    uint32_t level_count;
    uint32_t first_level;
} PackedDerived;

/* Steps number the derived features as further features, from `feature_count` up. */
typedef struct Forest {
    Root *roots;
    Step *steps;
    double *leaves; /* for each step */
    uint32_t *sets;
    PackedDerived *derived;
    uint8_t *levels;
    uint32_t feature_count;
    uint32_t derived_count;
    uint32_t level_count;
    uint32_t tree_count;
    uint32_t step_count;
    uint32_t set_words;
} Forest;

/* The model's numbers of the features that it splits on, ascending. */
typedef struct UsedFeatures {
    uint32_t *features;
    uint32_t count;
} UsedFeatures;

bool model_used_features(const Model *model, const Arena *arena, UsedFeatures *used);

/* The place of the first of these numbers that is not below `wanted`. */
PORTABLE uint32_t first_not_below(const uint32_t *ascending, uint32_t count, uint32_t wanted)
{
    uint32_t low = 0;
    BISECT(low, count, middle, ascending[middle] < wanted);
    return low;
}

/* For some of the model's trees. `used` must have all the features that they split on. */
bool forest_build(const Model *model, const Tree *trees, uint32_t tree_count,
                  const UsedFeatures *used, const Arena *arena, Forest *forest);

/* The least value that goes right at a split on a number. */
double threshold_bound(NodeKind kind, double threshold);

PORTABLE uint32_t step_feature(const Step *step)
{
    return (step->slot & ~STEP_BY_CATEGORY) / 2;
}

/* The feature itself, or the one that it is derived from. */
PORTABLE uint32_t forest_source(const Forest *forest, uint32_t feature)
{
    return feature < forest->feature_count
               ? feature
               : forest->derived[feature - forest->feature_count].source;
}

/* A feature's value, from that of its source. */
PORTABLE double forest_value(const Forest *forest, uint32_t feature, double of_source)
{
    if (feature < forest->feature_count)
        return of_source;
    PackedDerived own = forest->derived[feature - forest->feature_count];
    Derived derived = {own.kind, own.source, own.level_count, forest->levels + own.first_level};
    return derived_value(&derived, of_source);
}

PORTABLE bool step_goes_right(const Step *step, const uint32_t *sets, double value)
{
    if (isnan(value))
        return step->slot & 1;
    if (!(step->slot & STEP_BY_CATEGORY))
        return value >= step->bound;
    value = (float)value; /* as XGBoost does */
    if (!(value >= 0 && value < 32.0 * step->set.words))
        return false;
    uint32_t code = (uint32_t)value;
    return sets[step->set.first + code / 32] >> code % 32 & 1;
}

/* A row is two slots for each feature: its value, and its value with infinity for NaN. */
static inline void row_set(double *slots, uint32_t feature, double value)
{
    slots[2 * (size_t)feature] = value;
    slots[2 * (size_t)feature + 1] = isnan(value) ? INFINITY : value;
}

/* A leaf reads the first slot too, so there is one even if no feature is used. */
static inline size_t forest_slot_count(const Forest *forest)
{
    return 2 * ((size_t)forest->feature_count + forest->derived_count) + 1;
}

/* Sets the slots of the derived features, once the others are set. */
void forest_derive(const Forest *forest, double *slots);

/* Adds each tree's leaf to its margin, in the order of the trees. */
void forest_add_margins(const Forest *forest, const double *slots, double *margins);

/* The same for some trees, in which the row has come as far as the steps `at`, on this level. */
void forest_finish_trees(const Forest *forest, const Root *roots, uint32_t count, uint32_t *at,
                         uint32_t level, const double *slots, double *margins);
