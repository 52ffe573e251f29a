/* What a backend tells the engine about a boosted-trees job. */
#pragma once

#include "common/chunk.h"
#include "gbdt/model/reported_metrics.h"

#define MAX_TRAINING_ROWS 1000000000
#define MAX_ROUNDS 1000000
#define MAX_BINS 65536
#define MAX_FOLDS 100
#define MAX_TRIALS 10000
#define MAX_LEAVES 1000000
#define MAX_DATA_IN_LEAF 1000000

/*
 * The inputs. To train, the model is a draft, with nothing but its fields and its columns' names,
 * unless it is one that is to be updated.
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

#define HYPERPARAMETER_COUNT 13

/* What shapes the trees. The backend sends NaN for one that the user left to the engine. */
typedef union Hyperparameters {
    struct {
        double eta;
        double max_depth;
        double max_leaves; /* 0 for no limit */
        double min_data_in_leaf;
        double min_child_weight;
        double gamma;
        double lambda;
        double alpha;
        double max_delta_step; /* 0 for no limit */
        double subsample;
        double column_shares[SAMPLING_STAGES];
    };
    double all[HYPERPARAMETER_COUNT];
} Hyperparameters;

static inline const char *hyperparameter_name(int place)
{
    static const char *const names[HYPERPARAMETER_COUNT] = {"eta",
                                                            "max_depth",
                                                            "max_leaves",
                                                            "min_data_in_leaf",
                                                            "min_child_weight",
                                                            "gamma",
                                                            "lambda",
                                                            "alpha",
                                                            "max_delta_step",
                                                            "subsample",
                                                            "colsample_bytree",
                                                            "colsample_bylevel",
                                                            "colsample_bynode"};
    return names[place];
}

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
    bool label_has_spellings; /* its equal values may differ in their bytes */
    uint8_t label_kind;
    uint8_t method;
    uint8_t compression;
    uint32_t objective;             /* a place in `objectives` */
    uint32_t class_count;           /* 0 if not given */
    uint32_t rounds;                /* 0 to choose them on held-out rows */
    uint32_t early_stopping_rounds; /* 0 if not given */
    uint32_t trials;                /* 0 unless it tunes */
    uint32_t folds;                 /* 0 unless it cross-validates */
    int fold_column;                /* rows that are equal in it are held out together */
    bool folds_by_time;             /* and the latest ones are */
    bool grows_by_depth;            /* up to max_leaves, in place of the best leaf first */
    bool updates;
    uint32_t max_bin; /* 0 if not given */
    uint32_t max_cat_to_onehot;
    uint32_t max_cat_threshold;
    uint32_t paired_ranks;
    uint32_t metric_count;
    Metric metrics[MAX_METRICS];
    uint64_t seed;
    double objective_parameter;
    double base_score; /* NaN to take it from the labels */
    double scale_pos_weight;
    Hyperparameters given;
} TrainParameters;

typedef struct ApplyParameters {
    RoleColumns roles;
} ApplyParameters;

enum { SCORE_ID, SCORE_PREDICTION, SCORE_CLASS, SCORE_CONFIDENCE, SCORE_COLUMNS };

typedef struct ExplainParameters {
    ApplyParameters apply;
    uint32_t top;
    uint32_t for_class; /* 0 without classes; NO_CLASS for each row's likeliest */
} ExplainParameters;

enum { EXPLAINED_ID, EXPLAINED_FEATURE, EXPLAINED_CONTRIBUTION, EXPLAINED_COLUMNS };

/* What cross-validation returns. The bytes of its last model follow, without the trees. */
typedef struct FoldMetrics {
    MetricList list;
    double values[MOST_REPORTED_METRICS][MAX_FOLDS];
} FoldMetrics;
