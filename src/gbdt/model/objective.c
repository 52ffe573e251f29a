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
    {"reg:sqrt", LOSS_NONE, LINK_SQRT, TASK_REGRESSION, METRIC_RMSE},
    {"cross_entropy_lambda", LOSS_NONE, LINK_SOFTPLUS, TASK_REGRESSION, METRIC_RMSE},
    {"multiclassova", LOSS_NONE, LINK_ONE_VS_ALL, TASK_CLASSIFICATION, METRIC_MERROR},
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
};

const Objective *objective_named(const char *name)
{
    for (const Objective *objective = objectives; objective->name; objective++)
        if (strcmp(objective->name, name) == 0)
            return objective;
    return NULL;
}

bool metric_parse(const char *name, Metric *metric)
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

Spelling metric_name(Metric metric)
{
    Spelling name;
    snprintf(name.text, sizeof name.text, metric.top ? "%s@%u" : "%s", metric_names[metric.kind],
             metric.top);
    return name;
}

bool metric_suits(MetricKind kind, const Objective *objective)
{
    if (objective->link == LINK_ONE_VS_ALL)
        return kind == METRIC_ACCURACY || kind == METRIC_MERROR;
    switch (kind) {
    case METRIC_RMSE:
    case METRIC_MAE:
    case METRIC_R2:
        return objective->link != LINK_SOFTMAX && objective->task != TASK_RANKING;
    case METRIC_LOGLOSS:
    case METRIC_ERROR:
    case METRIC_ACCURACY:
        return objective->link == LINK_LOGIT || objective->link == LINK_SOFTMAX;
    case METRIC_AUC:
        return objective->link == LINK_LOGIT;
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
