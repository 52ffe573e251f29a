/* LightGBM's text model, and what the parts of its importer share. */
#pragma once

#include "gbdt/exchange/import.h"

/* Fills in the model. The text is cut up in place. */
void lightgbm_read(Import *import, char *text);

/* The bits of a split's decision_type. */
enum { BY_CATEGORY = 1, DEFAULT_LEFT = 2, MISSING_MASK = 12 };
enum { MISSING_NONE = 0, MISSING_ZERO = 4, MISSING_NAN = 8 };

/* Splits are numbered from 0. A child below 0 is the leaf ~child. */
typedef struct LightgbmTree {
    uint32_t leaf_count;
    const int64_t *features;
    const int64_t *decisions;
    const int64_t *left;
    const int64_t *right;
    const double *thresholds; /* of a split by category: the number of its set */
    const double *gains;
    const double *split_rows;
    const double *leaf_values;
    const double *leaf_rows;
    const int64_t *set_starts; /* for each set and the end, a place in `set_words` */
    const int64_t *set_words;
} LightgbmTree;

typedef struct LightgbmFile {
    const char *objective; /* with its settings; NULL for a custom one */
    uint32_t trees_per_round;
    bool averages;
    Names feature_names;
    Names feature_infos; /* "none", "[least:greatest]", or the codes with colons between them */
    LightgbmTree *trees;
    uint32_t tree_count;

    /* These follow the trees, and are NULL if the file lacks them. */
    const char *alpha;
    const char *tweedie_power;
    const char *categorical_features;
    const char *pandas_categorical;
} LightgbmFile;

/* Checks that every number is in range, but not that the nodes form trees. */
LightgbmFile lightgbm_parse(Import *import, char *text);

/*
 * For each feature, a field with only its kind and categories. The places of the categories are
 * LightGBM's codes. Those of a boolean are "false" and "true".
 */
Field *lightgbm_feature_kinds(Import *import, const LightgbmFile *file);
