/*
 * Decides which features are derived from a table's columns. The labels have no part in that.
 *
 * A split into sets of categories sorts them by their rows' gradients. If a category has few rows,
 * its place in that order is mostly their noise, so such a split always seems to gain much and the
 * trees learn rows by heart. A column of such categories is therefore never split in that way. Its
 * place is taken by a statistic of the label that does not count a row's own (statistics.c).
 */
#include "gbdt/binning/features.h"

/* The mean of fewer labels than this is off by more than a fifth of their deviation. */
#define COMMON_CATEGORY_ROWS 25

/* A column is one of rare categories if they hold this share of its rows. */
#define RARE_SHARE 0.05

/* A time has three parts, and a category two statistics. */
#define MOST_DERIVED_PER_COLUMN 3

bool features_open(Workspace *host, const Table *table, Features *features)
{
    uint32_t own = table->features.count;
    size_t most_derived = MOST_DERIVED_PER_COLUMN * (size_t)table->model.field_count;
    *features = (Features){own,
                           own,
                           1,
                           0,
                           ALLOCATE(host, FeatureInfo, own + most_derived),
                           .derived = ALLOCATE(host, DerivedFeature, most_derived),
                           .level_counts = ALLOCATE(host, uint32_t, most_derived)};
    if (!features->info || !features->derived || !features->level_counts)
        return false;
    for (uint32_t feature = 0; feature < own; feature++) {
        const Field *field = table_field(table, feature);
        uint32_t categories = field->categories.count;
        features->info[feature] =
            (FeatureInfo){0, field_is_categorical(field->kind),
                          categories <= MAX_SET_CATEGORIES ? categories : 0, feature};
    }
    return true;
}

static uint32_t *read_codes(Assignment *assignment, const Dataset *dataset, CodeCopy copy)
{
    Workspace *device = assignment->device;
    size_t rows = dataset->input->rows;
    copy.codes = ALLOCATE(device, uint32_t, rows);
    if (!copy.codes || !RUN_PASS(device, copy_codes, &copy, dataset->input))
        return NULL;
    uint32_t *codes = DOWNLOAD(device, assignment->host, uint32_t, copy.codes, rows);
    RELEASE(device, copy.codes);
    return codes;
}

static void add_derived(Features *features, uint32_t source, DerivedFeature derived,
                        uint32_t levels)
{
    features->derived[derived_count(features)] = derived;
    features->level_counts[derived_count(features)] = levels;
    features->info[features->count++] = (FeatureInfo){.source = source};
}

/* Leaves out a part that never varies, as the hour of a date. */
static void add_time_parts(Features *features, uint32_t source, const uint32_t *codes, size_t rows)
{
    uint32_t first = 0;
    uint32_t varied = 0;
    for (size_t row = 0; row < rows; row++) {
        first = first ? first : codes[row];
        varied |= codes[row] ? codes[row] ^ first : 0;
    }
    for (int part = HOUR_OF_TIME; part <= MONTH_OF_TIME; part++)
        if (varied >> 8 * part & UINT8_MAX)
            add_derived(features, source, (DerivedFeature){part, .codes = codes},
                        last_time_level(part) + 1);
}

static bool find_rarity(Workspace *host, const uint32_t *codes, size_t rows, uint32_t categories,
                        bool *are_rare)
{
    uint32_t *counts = ALLOCATE_ZEROED(host, uint32_t, categories + 1);
    if (!counts)
        return false;
    for (size_t row = 0; row < rows; row++)
        counts[codes[row]]++;
    double rare_rows = 0;
    for (uint32_t code = 0; code < categories; code++)
        rare_rows += counts[code] < COMMON_CATEGORY_ROWS ? counts[code] : 0;
    *are_rare = rare_rows > RARE_SHARE * (double)(rows - counts[categories]);
    RELEASE(host, counts);
    return true;
}

static bool add_statistics(Workspace *host, Features *features, uint32_t source,
                           uint32_t categories, const uint32_t *codes, size_t rows, bool adds_all)
{
    FeatureInfo *info = &features->info[source];
    bool are_rare;
    if (!find_rarity(host, codes, rows, categories, &are_rare))
        return false;
    if (are_rare)
        info->category_count = 0;
    if (info->category_count && !adds_all) {
        RELEASE(host, codes);
        return true;
    }
    add_derived(features, source, (DerivedFeature){MEAN_LABEL, categories + 1, .codes = codes},
                LESSER(categories + 1, MAX_LEVELS));
    add_derived(features, source, (DerivedFeature){FREQUENCY, categories + 1, .codes = codes},
                MAX_LEVELS);
    return true;
}

bool features_derive(Assignment *assignment, const Table *table, const Dataset *dataset,
                     bool adds_all, Features *features)
{
    size_t rows = dataset->input->rows;
    for (uint32_t feature = 0; feature < features->own_count; feature++) {
        const Field *field = table_field(table, feature);
        uint32_t categories = field->categories.count;
        /* A part of a time comes round again, which a monotone constraint forbids. */
        bool is_time = adds_all && field_is_time(field->kind) && !features->info[feature].direction;
        if (!is_time && categories <= FEW_CATEGORIES)
            continue;
        int column = table->field_columns[field - table->model.fields];
        uint32_t *codes =
            read_codes(assignment, dataset, (CodeCopy){column, is_time, .missing = categories});
        if (!codes)
            return false;
        if (is_time)
            add_time_parts(features, feature, codes, rows);
        else if (!add_statistics(assignment->host, features, feature, categories, codes, rows,
                                 adds_all))
            return false;
    }
    for (uint32_t i = 0; i < derived_count(features); i++) {
        uint32_t outputs =
            features->derived[i].statistic == MEAN_LABEL ? table->model.output_count : 1;
        features->derived[i].first_place = features->places;
        features->places += outputs;
        features->level_outputs = GREATER(features->level_outputs, outputs);
    }
    features->on_device = UPLOAD(assignment->device, FeatureInfo, features->info, features->count);
    return features->on_device != NULL;
}
