/* Exact SHAP values of trees (Lundberg, Erion and Lee, 2018), weighting branches by their cover. */
#pragma once

#include "gbdt/model/forest.h"

/* A feature on the path to a node, and the weight of the subsets of one size. */
typedef struct PathElement {
    uint32_t feature;
    double share_unknown; /* of the rows that come this way when the feature is unknown */
    double share_known;   /* 1 if this row comes this way, or else 0 */
    double weight;
} PathElement;

/* One row's explanation, to which trees are added. */
typedef struct Explanation {
    const Forest *forest;
    const double *slots;
    PathElement *paths;    /* room for shap_path_elements() */
    double *contributions; /* for each of the forest's features */
    double base;           /* the expected margin */
} Explanation;

static inline size_t shap_path_elements(uint32_t depth)
{
    return (size_t)(depth + 2) * (depth + 3) / 2;
}

/* `tree` is the one that the forest's tree `number` was built from. */
void shap_add_tree(Explanation *explanation, const Tree *tree, uint32_t number);
