/* Trees laid out for SHAP values. shap.c explains the method, and shap_steps.h walks them. */
#pragma once

#include "gbdt/model/forest.h"

#define BASE_VALUE_NAME "(base value)"

/* A path has at most MAX_TREE_DEPTH features, and each point serves for two. */
#define MAX_SHAP_POINTS ((MAX_TREE_DEPTH + 1) / 2)

/* What a split needs of one quadrature point. */
typedef struct ShapPoint {
    double known;  /* k */
    double weight; /* the point's own, times dk/dt */
} ShapPoint;

/* Splits are listed depth first, so a walk reads them in order. Sides are 0 for left, 1 for right.
 */
typedef struct ShapSplit {
    Step step;
    double right_share; /* of the cover */
    double leaves[2];
    size_t first_point;
    uint32_t feature; /* a place among the explained features */
    uint32_t back_to_parent;
    uint8_t point_count;
    uint8_t depth;
    uint8_t side;
    bool is_leaf[2];
    uint8_t closes;        /* how many of its ancestors have no split below them after this one */
    uint8_t earlier_depth; /* of the nearest ancestor that splits on the same feature */
    int8_t earlier_way;    /* from there to here: -1 for left, 1 for right, or 0 if there is none */
} ShapSplit;

typedef struct ShapTrees {
    ShapSplit *splits;
    ShapPoint *points;
    const uint32_t *sets;
    uint32_t split_count;
    size_t point_count;
} ShapTrees;

/* The points from 0 to 1, and their weights. */
typedef struct Quadrature {
    double *points;
    double *weights;
} Quadrature;

/* What it takes to lay out a model's trees. */
typedef struct Explainer {
    const Model *model;
    const Forest *forest;
    /* Every plain column is explained. Of an array, only the elements that the model uses are. */
    uint32_t *features;
    uint32_t feature_count;
    uint32_t *places;                            /* among those, of each of the forest's features */
    size_t stack_size;                           /* how many numbers a walk needs for each row */
    Quadrature quadratures[MAX_SHAP_POINTS + 1]; /* by their number of points */
    uint8_t *last_depths; /* for each feature: its last split on the current path, plus one */
} Explainer;

/* `forest` has all the model's trees. */
bool explainer_start(Explainer *explainer, const Model *model, const UsedFeatures *used,
                     const Forest *forest, const Arena *arena);

/* How many points a tree adds to a list. */
size_t explainer_count_points(const Explainer *explainer, uint32_t tree);

/* Adds a tree to a list that has room for it. Returns the mean of its leaves, by their covers. */
double explainer_add_tree(const Explainer *explainer, uint32_t tree, ShapTrees *list);

/*
 * One row's contributions to an output, for each explained feature. It lays out one tree at a time,
 * so it needs little memory. NULL if the arena has none.
 */
double *explain_row(const Explainer *explainer, const double *slots, uint32_t output,
                    const Arena *arena, double *base);

/* Two classes share one margin, which speaks for the positive one. */
static inline uint32_t output_of_class(const Model *model, uint32_t class_number)
{
    return model->output_count > 1 ? class_number : 0;
}

static inline double toward_class(const Model *model, uint32_t class_number, double contribution)
{
    bool is_negated = model->output_count == 1 && class_number != model->positive_class;
    return (is_negated ? -contribution : contribution) + 0.0;
}
