/* The default hyperparameters, and how tuning varies them. */
#pragma once

#include "gbdt/parameters.h"

/*
 * Each of these keeps what is `given`. The defaults that are sums of Hessians scale with the mean
 * weight of a row, so that it makes no difference what the weights add up to.
 */
Hyperparameters plain_settings(const Model *model, const Hyperparameters *given, double row_weight);
Hyperparameters searched_settings(const Model *model, const Hyperparameters *given,
                                  double row_weight);
Hyperparameters varied_settings(Hyperparameters settings, const Hyperparameters *given,
                                double row_weight, uint64_t seed);

/* Completes searched settings, once their eta is known. */
Hyperparameters with_bounded_steps(const Model *model, Hyperparameters settings);

typedef struct SettingsText {
    char json[64 * HYPERPARAMETER_COUNT];
} SettingsText;

/*
 * As options: those that were not given, but for any that plain boosting would have had anyway.
 * Those always include eta and the depth, and the rounds unless they are 0.
 */
SettingsText chosen_as_json(const Model *model, const Hyperparameters *chosen,
                            const Hyperparameters *given, uint32_t rounds);
