#include "gbdt/model/objective.h"

#include <stdio.h>
#include <stdlib.h>

#define MAX_NDCG_TOP 1000000

const Objective objectives[] = {
    {"reg:squarederror", LOSS_SQUARED, LINK_IDENTITY, TASK_REGRESSION, METRIC_RMSE},
    {"reg:absoluteerror", LOSS_ABSOLUTE, LINK_IDENTITY, TASK_REGRESSION, METRIC_MAE},
    {"reg:quantileerror", LOSS_QUANTILE, LINK_IDENTITY, TASK_REGRESSION, METRIC_QUANTILE},
    {"reg:logistic", LOSS_LOGISTIC, LINK_LOGIT, TASK_REGRESSION, METRIC_RMSE},
    {"binary:logistic", LOSS_LOGISTIC, LINK_LOGIT, TASK_CLASSIFICATION, METRIC_LOGLOSS},
    {"multi:softprob", LOSS_SOFTMAX, LINK_SOFTMAX, TASK_CLASSIFICATION, METRIC_MLOGLOSS},
    {"multi:softmax", LOSS_SOFTMAX, LINK_SOFTMAX, TASK_CLASSIFICATION, METRIC_MLOGLOSS},
    {"count:poisson", LOSS_POISSON, LINK_LOG, TASK_REGRESSION, METRIC_POISSON},
    {"reg:gamma", LOSS_GAMMA, LINK_LOG, TASK_REGRESSION, METRIC_GAMMA_DEVIANCE},
    {"reg:tweedie", LOSS_TWEEDIE, LINK_LOG, TASK_REGRESSION, METRIC_TWEEDIE},
    {"rank:ndcg", LOSS_NDCG, LINK_IDENTITY, TASK_RANKING, METRIC_NDCG},
    {"rank:pairwise", LOSS_PAIRWISE, LINK_IDENTITY, TASK_RANKING, METRIC_NDCG},
    {"rank:map", LOSS_NONE, LINK_IDENTITY, TASK_RANKING, METRIC_NDCG},
    {"reg:pseudohubererror", LOSS_NONE, LINK_IDENTITY, TASK_REGRESSION, METRIC_RMSE},
    {"reg:squaredlogerror", LOSS_NONE, LINK_IDENTITY, TASK_REGRESSION, METRIC_RMSE},
    {"binary:logitraw", LOSS_NONE, LINK_IDENTITY, TASK_REGRESSION, METRIC_RMSE},
    {"survival:cox", LOSS_NONE, LINK_LOG, TASK_REGRESSION, METRIC_RMSE},
    {"survival:aft", LOSS_NONE, LINK_LOG, TASK_REGRESSION, METRIC_RMSE},
    {0},
};

const char *const metric_names[METRIC_KINDS] = {
    [METRIC_RMSE] = "rmse",
    [METRIC_MAE] = "mae",
    [METRIC_R2] = "r2",
    [METRIC_QUANTILE] = "quantile",
    [METRIC_LOGLOSS] = "logloss",
    [METRIC_ERROR] = "error",
    [METRIC_ACCURACY] = "accuracy",
    [METRIC_AUC] = "auc",
    [METRIC_MLOGLOSS] = "mlogloss",
    [METRIC_MERROR] = "merror",
    [METRIC_POISSON] = "poisson-nloglik",
    [METRIC_GAMMA] = "gamma-nloglik",
    [METRIC_GAMMA_DEVIANCE] = "gamma-deviance",
    [METRIC_TWEEDIE] = "tweedie-nloglik",
    [METRIC_NDCG] = "ndcg",
    [METRIC_MSE] = "mse",
    [METRIC_MAPE] = "mape",
    [METRIC_AUCPR] = "aucpr",
    [METRIC_PRECISION] = "precision",
    [METRIC_RECALL] = "recall",
    [METRIC_F1] = "f1",
};

static const struct {
    const char *name;
    MetricKind kind;
} lightgbm_metrics[] = {
    {"l1", METRIC_MAE},
    {"mean_absolute_error", METRIC_MAE},
    {"regression_l1", METRIC_MAE},
    {"l2", METRIC_MSE},
    {"mean_squared_error", METRIC_MSE},
    {"regression", METRIC_MSE},
    {"regression_l2", METRIC_MSE},
    {"l2_root", METRIC_RMSE},
    {"root_mean_squared_error", METRIC_RMSE},
    {"mean_absolute_percentage_error", METRIC_MAPE},
    {"poisson", METRIC_POISSON},
    {"gamma", METRIC_GAMMA},
    {"gamma_deviance", METRIC_GAMMA_DEVIANCE},
    {"tweedie", METRIC_TWEEDIE},
    {"binary", METRIC_LOGLOSS},
    {"binary_logloss", METRIC_LOGLOSS},
    {"cross_entropy", METRIC_LOGLOSS},
    {"xentropy", METRIC_LOGLOSS},
    {"binary_error", METRIC_ERROR},
    {"average_precision", METRIC_AUCPR},
    {"multiclass", METRIC_MLOGLOSS},
    {"multi_logloss", METRIC_MLOGLOSS},
    {"softmax", METRIC_MLOGLOSS},
    {"multi_error", METRIC_MERROR},
    {"lambdarank", METRIC_NDCG},
};

const Objective *objective_named(const char *name)
{
    for (const Objective *objective = objectives; objective->name; objective++)
        if (strcmp(objective->name, name) == 0)
            return objective;
    return NULL;
}

static bool parse_own_name(const char *name, Metric *metric)
{
    for (MetricKind kind = 0; kind < METRIC_KINDS; kind++)
        if (strcmp(name, metric_names[kind]) == 0) {
            *metric = (Metric){kind, 0};
            return true;
        }
    const char prefix[] = "ndcg@";
    if (strncmp(name, prefix, strlen(prefix)) != 0)
        return false;
    char *end;
    long top = strtol(name + strlen(prefix), &end, 10);
    *metric = (Metric){METRIC_NDCG, (uint32_t)top};
    return !*end && top >= 1 && top <= MAX_NDCG_TOP;
}

bool metric_parse(const char *name, Metric *metric)
{
    for (size_t i = 0; i < COUNT_OF(lightgbm_metrics); i++)
        if (strcmp(name, lightgbm_metrics[i].name) == 0)
            name = metric_names[lightgbm_metrics[i].kind];
    return parse_own_name(name, metric);
}

bool metric_is_of_first_formats(const char *name, const Objective *objective)
{
    Metric metric;
    return parse_own_name(name, &metric) && metric.kind <= METRIC_NDCG &&
           (metric.kind != METRIC_AUC || objective->link != LINK_SOFTMAX);
}

Spelling metric_name(Metric metric)
{
    Spelling name;
    snprintf(name.text, sizeof name.text, metric.top ? "%s@%u" : "%s", metric_names[metric.kind],
             metric.top);
    return name;
}

bool metric_suits(MetricKind kind, const Objective *objective)
{
    switch (kind) {
    case METRIC_RMSE:
    case METRIC_MAE:
    case METRIC_R2:
    case METRIC_MSE:
    case METRIC_MAPE:
        return objective->link != LINK_SOFTMAX && objective->task != TASK_RANKING;
    case METRIC_LOGLOSS:
    case METRIC_ERROR:
    case METRIC_ACCURACY:
    case METRIC_AUC:
    case METRIC_AUCPR:
    case METRIC_PRECISION:
    case METRIC_RECALL:
    case METRIC_F1:
        return objective->link == LINK_LOGIT || objective->link == LINK_SOFTMAX;
    case METRIC_MLOGLOSS:
    case METRIC_MERROR:
        return objective->link == LINK_SOFTMAX;
    case METRIC_POISSON:
        return objective->link == LINK_LOG;
    case METRIC_GAMMA:
        return objective->loss == LOSS_GAMMA;
    default:
        return kind == objective->metric;
    }
}
