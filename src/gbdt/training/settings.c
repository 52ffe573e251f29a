#include "gbdt/training/settings.h"

#include "common/random.h"

#define POISSON_MAX_DELTA_STEP 0.7

/* Tuning changes this share of the hyperparameters in each trial. */
#define VARIED_SHARE 0.4
#define MOST_TUNED_DEPTH 12

static Hyperparameters overridden(const Model *model, Hyperparameters defaults,
                                  const Hyperparameters *given)
{
    if (given->max_leaves > 0)
        defaults.max_depth = MAX_TREE_DEPTH;
    if (model->objective->loss == LOSS_POISSON)
        defaults.max_delta_step = POISSON_MAX_DELTA_STEP;
    for (int i = 0; i < HYPERPARAMETER_COUNT; i++)
        defaults.all[i] = isnan(given->all[i]) ? defaults.all[i] : given->all[i];
    return defaults;
}

/* XGBoost's, but for eta. */
Hyperparameters plain_settings(const Model *model, const Hyperparameters *given, double row_weight)
{
    Hyperparameters defaults = {{.eta = 0.1,
                                 .max_depth = 6,
                                 .min_child_weight = row_weight,
                                 .lambda = row_weight,
                                 .subsample = 1,
                                 .column_shares = {1, 1, 1}}};
    return overridden(model, defaults, given);
}

/*
 * Sampling makes the members differ, which their mean gains by. The Hessians of a rare class are
 * tiny, so any min_child_weight would forbid the split that finds it. Lambda does that job alone.
 */
Hyperparameters searched_settings(const Model *model, const Hyperparameters *given,
                                  double row_weight)
{
    Hyperparameters defaults = {{.lambda = 2 * row_weight,
                                 .max_delta_step = NAN,
                                 .subsample = 0.8,
                                 .column_shares = {1, 1, 0.5}}};
    return overridden(model, defaults, given);
}

/*
 * Newton's step can be huge where the Hessians are tiny. With a logarithmic link, no tree then
 * moves a margin by more than 1, beyond which the loss is nothing like its parabola.
 */
Hyperparameters with_bounded_steps(const Model *model, Hyperparameters settings)
{
    if (isnan(settings.max_delta_step))
        settings.max_delta_step = model->objective->link == LINK_IDENTITY ? 0 : 1 / settings.eta;
    return settings;
}

typedef struct Variation {
    uint64_t seed;
    uint64_t draws;
} Variation;

static double uniform_draw(Variation *variation)
{
    return random_share(variation->seed, variation->draws++);
}

/* Sometimes multiplies by a factor of up to `reach`, or divides by one, on a logarithmic scale. */
static void vary(Variation *variation, double given, double *value, double reach, double least,
                 double most)
{
    if (!isnan(given) || uniform_draw(variation) >= VARIED_SHARE)
        return;
    double factor = repeatable_exp((2 * uniform_draw(variation) - 1) * repeatable_log(reach));
    *value = LESSER(GREATER(GREATER(*value, least) * factor, least), most);
}

/* One that is NaN in both counts as the same. */
static bool are_alike(const Hyperparameters *a, const Hyperparameters *b)
{
    for (int i = 0; i < HYPERPARAMETER_COUNT; i++)
        if (islessgreater(a->all[i], b->all[i]))
            return false;
    return true;
}

Hyperparameters varied_settings(Hyperparameters settings, const Hyperparameters *given,
                                double row_weight, uint64_t seed)
{
    const Hyperparameters parent = settings;
    Variation variation = {seed, 0};
    const int attempts = 10;
    for (int attempt = 0; attempt < attempts && are_alike(&settings, &parent); attempt++) {
        vary(&variation, given->max_leaves > 0 ? 0 : given->max_depth, &settings.max_depth, 1.7, 1,
             MOST_TUNED_DEPTH);
        settings.max_depth = round(settings.max_depth);
        vary(&variation, given->lambda, &settings.lambda, 6, 0.02 * row_weight, 300 * row_weight);
        vary(&variation, given->min_child_weight, &settings.min_child_weight, 8, 0.1 * row_weight,
             300 * row_weight);
        vary(&variation, given->subsample, &settings.subsample, 1.6, 0.3, 1);
        vary(&variation, given->column_shares[BY_TREE], &settings.column_shares[BY_TREE], 1.6, 0.3,
             1);
        vary(&variation, given->column_shares[BY_NODE], &settings.column_shares[BY_NODE], 2, 0.1,
             1);
    }
    return settings;
}

SettingsText chosen_as_json(const Model *model, const Hyperparameters *chosen,
                            const Hyperparameters *given, uint32_t rounds)
{
    Hyperparameters plain = plain_settings(model, given, 1);
    SettingsText text = {"{"};
    size_t length =
        rounds ? (size_t)snprintf(text.json, sizeof text.json, "{\"num_boost_round\": %u", rounds)
               : 1;
    for (int i = 0; i < HYPERPARAMETER_COUNT; i++) {
        bool is_searched = &chosen->all[i] == &chosen->eta || &chosen->all[i] == &chosen->max_depth;
        if (isnan(given->all[i]) && (is_searched || chosen->all[i] != plain.all[i]))
            length += snprintf(text.json + length, sizeof text.json - length, "%s\"%s\": %.3g",
                               length > 1 ? ", " : "", hyperparameter_name(i), chosen->all[i]);
    }
    text.json[length] = '}';
    return text;
}
