/* Each feature's contribution to one prediction. shap.c explains the method. */
#pragma once

#include "gbdt/model/forest.h"

/* The combined effect of the splits on one feature, on the path to a node. */
typedef struct PathFractions {
    double one_fraction;  /* 1 if this row takes the path at all of them, or else 0 */
    double zero_fraction; /* the share of the cover that takes it */
} PathFractions;

/* One row's explanation, to which trees are added. */
typedef struct Explanation {
    double *contributions; /* for each of the forest's features */
    double base;           /* the expected sum of the leaves */

    const Forest *forest;
    const double *slots;
    PathFractions *fractions;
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
