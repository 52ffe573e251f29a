/*
 * Ordered target statistics, as in Prokhorenkova and others, "CatBoost: unbiased boosting with
 * categorical features" (2018).
 *
 * A category stands for the mean label of its rows, drawn towards the mean of all rows. If a
 * training row's own label were in that mean, the feature would give the label away, which it
 * cannot do for a new row. So the rows are put in a random order, and each gets the mean of those
 * before it. Each member of an ensemble has another order. A held-out row gets the mean of all the
 * rows that the member trains on, and the model stores the mean of all rows.
 *
 * How far to draw a mean in is estimated from the column, by empirical Bayes: the weight of the
 * prior is the labels' variance within the categories over that between them. A column that decides
 * the label is then trusted after one row, and one of noise hardly at all.
 *
 * Means are kept as levels, one byte each, by quantiles of the categories' means. A column also
 * gives how common each category is, on a logarithmic scale, which tells the trees how far to trust
 * the mean and is often a good feature by itself.
 */
#include "gbdt/training/statistics.h"

#include "common/ordering.h"
#include "engine/cpu.h"

/* The weight of the prior, in rows, is kept within these, since its estimate is rough. */
#define LEAST_SMOOTHING 0.01
#define MOST_SMOOTHING 100.0

/* Levels for each doubling of a count, which leaves room for a billion rows. */
#define LEVELS_PER_DOUBLING 8

typedef struct Tally {
    double weight;
    double sum; /* of the weighted labels, less the prior */
} Tally;

/* One derived feature, for one output. */
typedef struct Column {
    const Statistics *statistics;
    const DerivedFeature *feature;
    uint32_t output;
    Derived *derived;
    LevelScale *scale;
} Column;

/* Task numbers go through all derived features of one output, and then those of the next. */
static Column column_of_task(const Statistics *statistics, size_t task)
{
    const Features *features = &statistics->units->set->features;
    uint32_t number = task % derived_count(features);
    uint32_t output = task / derived_count(features);
    uint32_t place = derived_place(features, number, output);
    return (Column){statistics, &features->derived[number], output, &statistics->derived[place],
                    &statistics->scales[place]};
}

/* An update has only what the model gets wrong left to learn. A ranking's margins have no scale. */
static double target_of(const Column *column, size_t row)
{
    const Units *units = column->statistics->units;
    const Model *model = units->set->model;
    double label =
        model->output_count > 1 ? units->labels[row] == column->output : units->labels[row];
    if (!units->predictions || model->objective->task == TASK_RANKING)
        return label;
    return label -
           units->predictions[column->output * (size_t)units->set->training.targets.rows + row];
}

static double weight_if_selected(const Column *column, uint8_t held_out, size_t row)
{
    const Units *units = column->statistics->units;
    return !is_selected((Selection){column->statistics->parts, held_out}, row) ? 0
           : units->weights                                                    ? units->weights[row]
                                                                               : 1;
}

static void add_row(const Column *column, Tally *tallies, size_t row, double weight)
{
    Tally *tally = &tallies[column->feature->codes[row]];
    tally->weight += weight;
    tally->sum += weight * (target_of(column, row) - column->scale->prior);
}

static double smoothed_mean(const LevelScale *scale, Tally tally)
{
    return tally.sum / (tally.weight + scale->smoothing);
}

static uint8_t level_of(const LevelScale *scale, Tally tally)
{
    double mean = smoothed_mean(scale, tally);
    uint32_t level = 0;
    BISECT(level, scale->bound_count, middle, scale->bounds[middle] <= mean);
    return (uint8_t)level;
}

/* Fills the tallies, and estimates the two variances by a one-way analysis of variance. */
static void estimate_smoothing(const Column *column, Tally *tallies)
{
    size_t rows = column->statistics->units->set->training.targets.rows;
    double count = 0, total = 0, sum = 0;
    for (size_t row = 0; row < rows; row++) {
        double weight = weight_if_selected(column, NONE_HELD_OUT, row);
        count += weight > 0;
        total += weight;
        sum += weight * target_of(column, row);
    }
    double prior = column->scale->prior = sum / total;
    double squares = 0;
    for (size_t row = 0; row < rows; row++) {
        double weight = weight_if_selected(column, NONE_HELD_OUT, row);
        double deviation = target_of(column, row) - prior;
        squares += weight * deviation * deviation;
        add_row(column, tallies, row, weight);
    }
    double categories = 0, explained = 0, concentration = 0;
    for (const Tally *tally = tallies; tally < tallies + column->feature->code_count; tally++)
        if (tally->weight > 0) {
            categories++;
            explained += tally->sum * (tally->sum / tally->weight);
            concentration += tally->weight * (tally->weight / total);
        }
    double within = (squares - explained) / (count - categories);
    double between = (explained - (categories - 1) * within) / (total - concentration);
    double row_weight = total / count;
    double ratio =
        count > categories && between > 0 ? within / between / row_weight : MOST_SMOOTHING;
    column->scale->smoothing = row_weight * LESSER(GREATER(ratio, LEAST_SMOOTHING), MOST_SMOOTHING);
}

/* Between the distinct means, with about as many of them to each level. */
static bool place_bounds(const Column *column, const Tally *tallies)
{
    Workspace *host = column->statistics->units->set->host;
    LevelScale *scale = column->scale;
    size_t count = column->feature->code_count;
    uint64_t *means = ALLOCATE(host, uint64_t, count);
    for (size_t code = 0; means && code < count; code++)
        means[code] = order_key(smoothed_mean(scale, tallies[code]));
    if (!means || !workspace_sort_unique(host, means, &count, 64))
        return false;
    size_t levels = LESSER(count, MAX_LEVELS);
    for (size_t level = 1; level < levels; level++) {
        const uint64_t *above = means + level * count / levels;
        scale->bounds[scale->bound_count++] =
            value_of_key(above[-1]) / 2 + value_of_key(above[0]) / 2;
    }
    RELEASE(host, means);
    return true;
}

static void look_up_frequencies(const Column *column, Tally *tallies, uint8_t *levels)
{
    for (size_t row = 0; row < column->statistics->units->set->training.targets.rows; row++)
        tallies[column->feature->codes[row]].weight +=
            weight_if_selected(column, NONE_HELD_OUT, row) > 0;
    for (uint32_t code = 0; code < column->feature->code_count; code++)
        levels[code] = (uint8_t)(LEVELS_PER_DOUBLING * LOG2_OF_E *
                                 repeatable_log(GREATER(tallies[code].weight, 1)));
}

typedef struct Lookups {
    const Statistics *statistics;
    Workspace *memory;
} Lookups;

static void make_lookup(const Lookups *lookups, size_t task)
{
    const TrainingSet *set = lookups->statistics->units->set;
    Column column = column_of_task(lookups->statistics, task);
    Statistic statistic = column.feature->statistic;
    if (statistic != MEAN_LABEL && column.output > 0)
        return;
    const Features *features = &set->features;
    uint32_t source =
        features->info[features->own_count + (column.feature - features->derived)].source;
    uint32_t count = column.feature->code_count;
    uint8_t *levels = ALLOCATE(lookups->memory, uint8_t, count);
    Tally *tallies = ALLOCATE_ZEROED(set->host, Tally, count);
    *column.derived = (Derived){count ? DERIVED_LOOKUP : (DerivedKind)statistic,
                                set->table->features.features[source], count, levels};
    if (levels && tallies && statistic == FREQUENCY)
        look_up_frequencies(&column, tallies, levels);
    if (levels && tallies && statistic == MEAN_LABEL) {
        estimate_smoothing(&column, tallies);
        for (uint32_t code = 0, is_placed = place_bounds(&column, tallies);
             is_placed && code < count; code++)
            levels[code] = level_of(column.scale, tallies[code]);
    }
    RELEASE(set->host, tallies);
}
DEFINE_HOST_PASS(TEAM, make_lookup, Lookups)

static size_t task_count(const Features *features)
{
    return (size_t)derived_count(features) * features->level_outputs;
}

bool statistics_open(const Units *units, const uint8_t *parts, Workspace *memory,
                     Statistics *statistics)
{
    const Features *features = &units->set->features;
    *statistics = (Statistics){units, parts, ALLOCATE(memory, Derived, features->places),
                               ALLOCATE_ZEROED(memory, LevelScale, features->places)};
    return statistics->derived && statistics->scales &&
           cpu_make_lookup(units->set->host, &(Lookups){statistics, memory}, task_count(features));
}

typedef struct LevelWriting {
    const Statistics *statistics;
    uint8_t held_out;
    const uint32_t *order;
    uint8_t *levels;
} LevelWriting;

/* The rows of a unit do not see each other's labels, as they would not if it were held out. */
static void write_ordered_levels(const LevelWriting *writing, const Column *column, Tally *tallies,
                                 uint8_t *levels)
{
    const Units *units = writing->statistics->units;
    const uint32_t *codes = column->feature->codes;
    for (uint32_t turn = 0; turn < units->count; turn++) {
        Range places = unit_places(units, writing->order[turn]);
        for (size_t place = places.begin; place < places.end; place++) {
            uint32_t row = unit_row(units, place);
            if (weight_if_selected(column, writing->held_out, row) > 0)
                levels[row] = level_of(column->scale, tallies[codes[row]]);
        }
        for (size_t place = places.begin; place < places.end; place++) {
            uint32_t row = unit_row(units, place);
            add_row(column, tallies, row, weight_if_selected(column, writing->held_out, row));
        }
    }
    const uint8_t *parts = writing->statistics->parts;
    for (size_t row = 0; parts && row < units->set->training.targets.rows; row++)
        if (parts[row] == writing->held_out)
            levels[row] = level_of(column->scale, tallies[codes[row]]);
}

static void write_levels(const LevelWriting *writing, size_t task)
{
    const TrainingSet *set = writing->statistics->units->set;
    Column column = column_of_task(writing->statistics, task);
    const DerivedFeature *feature = column.feature;
    size_t rows = set->training.targets.rows;
    uint8_t *levels = writing->levels + task * rows;
    for (size_t row = 0; row < rows; row++)
        levels[row] = feature->code_count
                          ? column.derived->levels[feature->codes[row]]
                          : (uint8_t)(feature->codes[row] >> 8 * feature->statistic);
    Tally *tallies = feature->statistic == MEAN_LABEL
                         ? ALLOCATE_ZEROED(set->host, Tally, feature->code_count)
                         : NULL;
    if (tallies)
        write_ordered_levels(writing, &column, tallies, levels);
    RELEASE(set->host, tallies);
}
DEFINE_HOST_PASS(TEAM, write_levels, LevelWriting)

bool statistics_write_levels(const Statistics *statistics, uint8_t held_out, uint64_t seed,
                             uint8_t *levels)
{
    const TrainingSet *set = statistics->units->set;
    size_t tasks = task_count(&set->features);
    if (tasks == 0)
        return true;
    size_t bytes = tasks * set->training.targets.rows;
    LevelWriting writing = {statistics, held_out, units_in_order(statistics->units, seed),
                            ALLOCATE(set->host, uint8_t, bytes)};
    bool done = writing.order && writing.levels && cpu_write_levels(set->host, &writing, tasks) &&
                workspace_copy(set->device, levels, writing.levels, bytes);
    RELEASE(set->host, writing.order, writing.levels);
    return done;
}
