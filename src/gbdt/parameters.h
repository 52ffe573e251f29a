/* What a backend tells the engine about a boosted-trees job. */
#pragma once

#include "common/chunk.h"
#include "gbdt/model/model.h"

#define MAX_TRAINING_ROWS 1000000000
#define MAX_ROUNDS 1000000
#define MAX_BINS 65536

/* The inputs. To train, the model is a draft, with nothing but its fields and its columns' names.
 */
enum { GBDT_ROWS, GBDT_MODEL, GBDT_VALIDATION, GBDT_PREAMBLE };

/* The rows' columns are those of the model's fields, and then these, or NO_COLUMN. */
typedef struct RoleColumns {
    int label;
    int weight;
    int group;
    int id;
} RoleColumns;

typedef enum TreeMethod { TREE_AUTO, TREE_EXACT, TREE_HIST } TreeMethod;
typedef enum Compression { COMPRESS_AUTO, COMPRESS_ALWAYS, COMPRESS_NEVER } Compression;
typedef enum SamplingStage { BY_TREE, BY_LEVEL, BY_NODE, SAMPLING_STAGES } SamplingStage;

#define BY_POSITION UINT32_MAX
#define WHOLE_FIELD UINT32_MAX
#define CHOSEN_BY_LABEL UINT32_MAX

typedef struct MonotoneConstraint {
    /* The field's first column in the input. If it is BY_POSITION, `element` is a feature. */
    uint32_t column;
    uint32_t element;
    int64_t direction;
} MonotoneConstraint;

/*
 * The preamble has the constraints; the class weights, as doubles; and then strings: the positive
 * class if there is one, the class of each weight, and the order of an enum's values.
 */
typedef struct TrainParameters {
    RoleColumns roles;
    uint32_t constraint_count;
    uint32_t class_weight_count;
    uint32_t class_order_count;
    bool has_positive_class;
    bool features_are_named;
    bool balances_classes;
    uint8_t label_kind;
    uint8_t method;
    uint8_t compression;
    uint32_t objective;   /* a place in `objectives` */
    uint32_t class_count; /* 0 if not given */
    uint32_t rounds;
    uint32_t early_stopping_rounds; /* 0 for never */
    uint32_t max_depth;
    uint32_t max_bin;
    uint32_t max_cat_to_onehot;
    uint32_t max_cat_threshold;
    uint32_t paired_ranks;
    uint32_t metric_count;
    Metric metrics[MAX_METRICS];
    uint64_t seed;
    double objective_parameter;
    double base_score; /* NaN to take it from the labels */
    double eta;
    double lambda;
    double alpha;
    double gamma;
    double min_child_weight;
    double max_delta_step;
    double scale_pos_weight;
    double subsample;
    double column_shares[SAMPLING_STAGES];
} TrainParameters;

typedef struct ApplyParameters {
    RoleColumns roles;
} ApplyParameters;

enum { SCORE_ID, SCORE_PREDICTION, SCORE_CLASS, SCORE_CONFIDENCE, SCORE_COLUMNS };

typedef struct ExplainParameters {
    ApplyParameters apply;
    uint32_t top;
    uint32_t
        for_class; /* 0 without classes; NO_CLASS for each row's likeliest of several outputs */
} ExplainParameters;

enum { EXPLAINED_ID, EXPLAINED_FEATURE, EXPLAINED_CONTRIBUTION, EXPLAINED_COLUMNS };
