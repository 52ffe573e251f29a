/* A boosted-tree model in memory. This folder is compiled into both programs. */
#pragma once

#include "common/cancel.h"
#include "common/error.h"
#include "common/name_index.h"
#include "common/name_table.h"
#include "gbdt/model/derived.h"
#include "gbdt/model/objective.h"

#define MAX_TREE_DEPTH 255
#define MAX_CLASSES 1000
#define NO_CLASS UINT32_MAX
#define MAX_METRICS 4
#define MAX_FEATURES ((uint32_t)INT32_MAX - 1)
#define MAX_NAME_BYTES 8191

/* Stored models hold these numbers. */
typedef enum FieldKind {
    FIELD_NUMBER,
    FIELD_BOOLEAN,
    FIELD_TIME, /* with or without a zone; if without, as in UTC */
    FIELD_CATEGORY,
    FIELD_ARRAY,
    FIELD_RAGGED_ARRAY,     /* its length varied in training */
    FIELD_SPARSE,           /* an array of indexes and one of values */
    FIELD_ANY_NUMBER,       /* imported: anything that is read as one number */
    FIELD_CODE,             /* imported: a number that is a category's code */
    FIELD_INTEGER_CATEGORY, /* imported: categories that are integers, spelled in decimal */
    FIELD_LOCAL_TIME,       /* a date or a timestamp */
    FIELD_INSTANT,          /* a timestamptz */
    FIELD_INTERVAL,
    FIELD_TIME_OF_DAY,
    FIELD_ZONED_TIME_OF_DAY,
    FIELD_MONEY,
    FIELD_KINDS
} FieldKind;

/* A column that the model reads. It gives the features `first` to `first + width - 1`. */
typedef struct Field {
    const char *name;
    const char *index_name; /* "" unless it is sparse */
    FieldKind kind;
    uint32_t first;
    uint32_t width;
    Names categories; /* a category's code is its place here */
    Aliases aliases;  /* what training's column called equal to one, and folding does not */
} Field;

/* Stored models hold these numbers. */
typedef enum NodeKind {
    NODE_LEAF,
    NODE_ROUNDED,  /* left if the value, rounded to float32, is below the threshold, a float32 */
    NODE_PRECISE,  /* left if the value is below the threshold */
    NODE_CATEGORY, /* right if the value's code is in the set */
    NODE_LEVEL,    /* left if the level that is derived from the value is below the threshold */
    NODE_KINDS
} NodeKind;

typedef struct TreeNode {
    NodeKind kind;
    bool missing_right;
    bool tests_derived; /* though it is no NODE_LEVEL */
    uint32_t feature;
    uint32_t derived; /* if node_is_derived: a place in the model's list */
    uint32_t left;    /* the right child follows it */
    uint32_t set_words;
    const uint32_t *set; /* a bit for each code */
    double value;        /* the threshold, or what a leaf adds to the margin */
    double gain;
    double cover; /* the sum of its rows' Hessians */
} TreeNode;

/* Nodes are in breadth-first order, so the children of the n-th split are 2n - 1 and 2n. */
typedef struct Tree {
    TreeNode *nodes;
    uint32_t node_count;
    uint32_t output;
} Tree;

/* For each round and metric, its value on the training rows and on the validation rows, or NaN. */
typedef struct History {
    Names metrics;
    uint32_t rounds;
    double *values;
} History;

/* A string is "" where there is nothing to say. */
typedef struct Model {
    const Objective *objective;
    double objective_parameter; /* quantile_alpha or tweedie_variance_power */
    const char *method;         /* "exact", "hist", "xgboost" or "lightgbm" */
    const char *options;        /* as given, in JSON */
    const char *label;
    const char *weight;
    const char *group;
    FieldKind label_kind; /* a number, boolean or category */
    uint64_t rows;
    Names classes; /* two with one output, the second being positive; or one for each output */
    uint32_t positive_class; /* of more than two, NO_CLASS unless one was named */
    uint32_t output_count;
    double *base_margins;
    Field *fields;
    uint32_t field_count;
    uint8_t folds_names; /* 1 if text stands for the one name that it is another spelling of */
    Derived *derived;
    uint32_t derived_count;
    Tree *trees;
    uint32_t tree_count;
    uint32_t trees_per_round;
    uint32_t uneven_rounds; /* how many rounds there are if they differ in their trees, or else 0 */
    History history;
} Model;

static inline bool field_is_list(FieldKind kind)
{
    return kind == FIELD_ARRAY || kind == FIELD_RAGGED_ARRAY || kind == FIELD_SPARSE;
}

static inline bool field_is_time(FieldKind kind)
{
    return kind == FIELD_TIME || kind == FIELD_LOCAL_TIME || kind == FIELD_INSTANT;
}

/* The kinds that training gives a column which is read as one number. */
static inline bool field_is_quantity(FieldKind kind)
{
    return kind == FIELD_NUMBER || kind == FIELD_BOOLEAN || field_is_time(kind) ||
           (kind >= FIELD_INTERVAL && kind <= FIELD_MONEY);
}

static inline bool field_has_names(FieldKind kind)
{
    return kind == FIELD_CATEGORY || kind == FIELD_INTEGER_CATEGORY;
}

static inline bool field_is_categorical(FieldKind kind)
{
    return field_has_names(kind) || kind == FIELD_CODE;
}

static inline double *history_at(const History *history, uint32_t round, uint32_t metric)
{
    return history->values + 2 * ((size_t)round * history->metrics.count + metric);
}

static inline bool node_is_derived(const TreeNode *node)
{
    return node->kind == NODE_LEVEL || node->tests_derived;
}

static inline bool node_has_code(const TreeNode *node, uint32_t code)
{
    return code / 32 < node->set_words && node->set[code / 32] >> code % 32 & 1;
}

static inline bool missing_goes_right(const Model *model, const TreeNode *node)
{
    return node->kind == NODE_LEVEL
               ? derived_level(&model->derived[node->derived], NAN) >= node->value
               : node->missing_right;
}

/* Every node of every tree. A backend can be cancelled after each. */
#define FOR_EACH_NODE(node, model)                                                                 \
    for (const Tree *tree = (model)->trees; tree < (model)->trees + (model)->tree_count; tree++)   \
        for (TreeNode *node = tree->nodes; node < tree->nodes + tree->node_count;                  \
             node++, allow_cancel())

uint32_t model_rounds(const Model *model);
uint32_t model_feature_count(const Model *model);
const Field *model_field_of(const Model *model, uint32_t feature);

/* How users count an element of a list: an array's from 1, and a sparse one by its index. */
static inline uint32_t field_subscript(const Field *field, uint32_t feature)
{
    return feature - field->first + (field->kind != FIELD_SPARSE);
}

/* Writes a feature as users name it, and returns the place of its NUL. */
char *model_spell_feature(const Model *model, uint32_t feature, char *text);

static inline size_t feature_name_size(const Field *field)
{
    return strlen(field->name) + sizeof "[4294967295]";
}

/* Fills in the depth of each node, the root's being 0, and returns the greatest. */
uint32_t tree_depths(const Tree *tree, uint8_t *depths);
uint32_t model_largest_tree(const Model *model);

/* Replaces every string of the model with what `convert` makes of it. */
void model_convert_text(Model *model, const char *(*convert)(const char *text));
