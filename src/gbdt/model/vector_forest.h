/* A forest's upper levels, laid out so that a CPU's vectors take a row down many trees at once. */
#pragma once

#include "gbdt/model/forest.h"

/* A byte for each tree, in a vector of AVX2. */
#define GROUP_TREES 32

/* A leaf's position among a level's nodes must fit in a byte. */
#define MAX_GROUP_LEVELS 8

/* A rank is a byte: 0 for a missing value, or one more than the number of bounds that it reaches.
 */
#define SCALE_BOUNDS 254
#define SCALE_RUN 16

/* A node names its scale in seven bits, of which one value says that it has none. */
#define MAX_SCALES 127
#define NO_SCALE MAX_SCALES
#define MISSING_GOES_RIGHT 0x80

/* Some of one feature's bounds, ascending, and then NaN. */
typedef struct Scale {
    double run_ends[SCALE_RUN]; /* the last bound of each run */
    double bounds[SCALE_RUN * SCALE_RUN];
} Scale;

/*
 * Splits on a feature with few categories are answered beforehand. A group's answers have a row
 * for each of its codes, one for any other code, and one for a missing value.
 */
typedef struct TabledFeature {
    uint32_t feature;
    uint32_t code_count;
    uint32_t first_row;
} TabledFeature;

/* So many rows take four times as much memory as the group's leaves. */
#define MAX_ANSWER_ROWS 256
#define MAX_TABLED_FEATURES (MAX_ANSWER_ROWS / 2)

/* A row of answers is at least one vector. */
#define ANSWERS_PER_VECTOR 8

/* The nodes at one position of a group's trees. */
typedef struct NodeVector {
    uint8_t scales[GROUP_TREES];
    int8_t limits[GROUP_TREES]; /* the greatest rank that goes left, less 128 */
} NodeVector;

/*
 * Consecutive trees, padded to complete ones. A node's position has a bit for each turn on the way
 * to it, the first being the lowest, and its number is that plus 2 to the power of its level.
 */
typedef struct TreeGroup {
    NodeVector *nodes; /* by number */
    uint32_t *steps; /* by tree and number, down to below the last level; NULL if none is needed */
    double *leaves;  /* by tree and position; NULL if any tree has further levels */
    uint32_t *answers; /* by row and number, a bit for each tree that goes right; or NULL */
    uint32_t levels;
    bool has_one_output;
} TreeGroup;

typedef struct VectorForest {
    Forest forest;
    TreeGroup *groups; /* NULL if vectors would not be quicker, or the processor has none */
    Scale *scales;
    uint32_t scale_features[MAX_SCALES];
    uint32_t scale_count;
    TabledFeature tabled[MAX_TABLED_FEATURES];
    uint32_t tabled_count;
    uint32_t answer_rows;
    size_t leaf_count; /* with the padding */
} VectorForest;

static inline size_t answer_row_size(const TreeGroup *group)
{
    return GREATER((size_t)1 << group->levels, ANSWERS_PER_VECTOR);
}

/* What it takes from `scratch` is not needed afterwards. */
bool vector_forest_build(const Forest *forest, const Arena *arena, const Arena *scratch,
                         VectorForest *vectors);

/* As forest_add_margins, to the bit. */
void vector_forest_add_margins(const VectorForest *vectors, const double *slots, double *margins);

bool cpu_walks_vectors(void);
