/* Exact SHAP values of trees (Lundberg, Erion and Lee, 2018), weighting branches by their cover. */
#pragma once

#include "gbdt/model/forest.h"

/* What the splits on one feature, on the way to a node, leave of a row. */
typedef struct Passage {
    double known;   /* 1 if this row comes this way, or else 0 */
    double unknown; /* the share of rows that do */
} Passage;

/* One row's explanation, to which trees are added. */
typedef struct Explanation {
    double *contributions; /* for each of the forest's features */
    double base;           /* the expected sum of the leaves */

    const Forest *forest;
    const double *slots;
    Passage *passages;
    uint32_t point_count;
    double *points;
    double *weights;
    double *products; /* at each point, for each depth */
    double *totals;
} Explanation;

bool shap_start(Explanation *explanation, const Forest *forest, uint32_t feature_count,
                const double *slots, const Arena *arena);

/* `tree` is the one that the forest's tree `number` was built from. */
void shap_add_tree(Explanation *explanation, const Tree *tree, uint32_t number);
