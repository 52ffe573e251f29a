/*
 * Deals the rows into parts of about equal size.
 *
 * Units are taken in a random order, and each goes to the part that so far has the fewest rows of
 * its class. So the parts are stratified, and a rare class is spread as evenly as it can be. By
 * time, the units are taken in order and cut into runs. Rows without weight are left out of all
 * parts.
 *
 * The order depends only on the seed and the rows' places, so every device gets the same parts.
 */
#include "gbdt/training/folds.h"

#include "common/ordering.h"

/* Units come in a random order, so a row is fetched this many turns before it is needed. */
#define PREFETCHED_UNITS 16

/* In a ranking, a group goes where its first row does. */
static bool key_by_groups(const TrainingSet *set, uint64_t *keys)
{
    const Groups *groups = &set->training.groups;
    size_t rows = set->training.targets.rows;
    uint32_t *of_row = DOWNLOAD(set->device, set->host, uint32_t, groups->of_row, rows);
    uint64_t *of_group = ALLOCATE(set->host, uint64_t, groups->count);
    if (!of_row || !of_group)
        return false;
    for (size_t row = rows; row--;)
        of_group[of_row[row]] = set->fold_keys ? keys[row] : of_row[row];
    for (size_t row = 0; row < rows; row++)
        keys[row] = of_group[of_row[row]];
    RELEASE(set->host, of_row, of_group);
    return true;
}

static bool gather_units(const TrainingSet *set, Units *units)
{
    uint32_t rows = set->training.targets.rows;
    uint64_t *keys = ALLOCATE(set->host, uint64_t, rows);
    units->rows = ALLOCATE(set->host, uint32_t, rows);
    units->first = ALLOCATE(set->host, uint32_t, rows + 1);
    if (!keys || !units->rows || !units->first)
        return false;
    for (uint32_t row = 0; row < rows; row++) {
        units->rows[row] = row;
        keys[row] = !set->fold_keys             ? 0
                    : set->asked->folds_by_time ? order_key(set->fold_keys[row].real)
                                                : (uint64_t)set->fold_keys[row].integer;
    }
    if ((set->training.groups.count && !key_by_groups(set, keys)) ||
        !workspace_sort_pairs(set->host, keys, units->rows, rows, 64))
        return false;
    units->count = 0;
    for (uint32_t place = 0; place < rows; place++)
        if (place == 0 || keys[place] != keys[place - 1])
            units->first[units->count++] = place;
    units->first[units->count] = rows;
    RELEASE(set->host, keys);
    return true;
}

static double *download_predictions(const TrainingSet *set)
{
    const Targets *targets = &set->training.targets;
    size_t rows = targets->rows;
    double *values =
        DOWNLOAD(set->device, set->host, double, targets->margins, rows * targets->output_count);
    for (size_t row = 0; values && row < rows && monitor_running(set->monitor); row++) {
        Margins margins = {values + row, rows, targets->output_count};
        double normalizer = margins.count > 1 ? softmax_normalizer(margins) : 0;
        for (double *value = values + row; value < values + rows * margins.count; value += rows)
            *value = margins.count > 1 ? repeatable_exp(*value - normalizer)
                                       : apply_link(set->model->objective->link, *value);
    }
    return values;
}

bool units_open(const TrainingSet *set, Units *units)
{
    const Targets *targets = &set->training.targets;
    *units =
        (Units){set, targets->rows,
                .labels = DOWNLOAD(set->device, set->host, double, targets->labels, targets->rows)};
    if (targets->weights)
        units->weights = DOWNLOAD(set->device, set->host, double, targets->weights, targets->rows);
    if (targets->margins)
        units->predictions = download_predictions(set);
    return monitor_running(set->monitor) &&
           ((!set->fold_keys && !set->training.groups.count) || gather_units(set, units));
}

static double weight_in(const Units *units, Subset subset, uint32_t row)
{
    return subset && subset[row] == LEFT_OUT ? 0 : units->weights ? units->weights[row] : 1;
}

static uint32_t rows_in(const Units *units, Subset subset, uint32_t unit)
{
    Range places = unit_places(units, unit);
    uint32_t rows = 0;
    for (size_t place = places.begin; place < places.end; place++)
        rows += weight_in(units, subset, unit_row(units, place)) > 0;
    return rows;
}

SubsetSize subset_size(const Units *units, Subset subset)
{
    SubsetSize size = {0};
    for (uint32_t unit = 0; unit < units->count; unit++) {
        uint32_t rows = rows_in(units, subset, unit);
        size.rows += rows;
        size.units += rows > 0;
    }
    for (uint32_t row = 0; row < units->set->training.targets.rows; row++)
        size.weight += weight_in(units, subset, row);
    return size;
}

/* Fisher and Yates's shuffle, in the form that fills the array as it goes. */
uint32_t *units_in_order(const Units *units, uint64_t seed)
{
    uint32_t *order = ALLOCATE(units->set->host, uint32_t, units->count);
    bool keeps_order = units->set->asked->folds_by_time;
    for (uint32_t unit = 0; order && unit < units->count; unit++) {
        uint32_t place = keeps_order ? unit : (random_bits(seed, unit) >> 32) * (unit + 1) >> 32;
        order[unit] = unit;
        order[unit] = order[place];
        order[place] = unit;
    }
    return order;
}

typedef struct Dealer {
    uint32_t part_count;
    bool favors_last;
    SubsetSize left;    /* still to be dealt */
    uint32_t part;      /* by time: the one that is being filled */
    uint32_t *of_class; /* for each class, the rows in each part */
    uint32_t rows[MAX_FOLDS + 1];
} Dealer;

/* The choice is as good as random, so it is made by comparing keys, without a branch. */
static uint32_t emptiest_part(Dealer *dealer, uint32_t class_number, uint32_t rows)
{
    uint32_t *own = dealer->of_class + (size_t)class_number * dealer->part_count;
    uint32_t most_rows = dealer->favors_last ? 1 : UINT32_MAX;
    uint64_t least = UINT64_MAX;
    uint32_t best = 0;
    for (uint32_t part = 0; part < dealer->part_count; part++) {
        uint64_t key = (uint64_t)own[part] << 32 | LESSER(dealer->rows[part], most_rows);
        best = key <= least ? part : best;
        least = LESSER(key, least);
    }
    own[best] += rows;
    return best;
}

/* A part is closed once it has its share of what was left, or when later ones need all the units.
 */
static uint32_t current_part(Dealer *dealer)
{
    uint32_t later = dealer->part_count - 1 - dealer->part;
    uint64_t held = dealer->rows[dealer->part];
    if (later > 0 && held > 0 && (held * later >= dealer->left.rows || dealer->left.units <= later))
        dealer->part++;
    return dealer->part;
}

PORTABLE void prefetch_unit(const Units *units, Subset subset, const uint8_t *parts, uint32_t unit)
{
    uint32_t row = unit_row(units, unit_places(units, unit).begin);
    __builtin_prefetch(&units->labels[row]);
    __builtin_prefetch(&parts[row]);
    if (subset)
        __builtin_prefetch(&subset[row]);
    if (units->weights)
        __builtin_prefetch(&units->weights[row]);
}

uint8_t *deal_parts(const Units *units, Subset subset, uint32_t part_count, bool favors_last,
                    uint64_t seed)
{
    const TrainingSet *set = units->set;
    uint32_t classes = set->model->classes.count;
    Dealer dealer = {
        part_count, favors_last, subset_size(units, subset),
        .of_class = ALLOCATE_ZEROED(set->host, uint32_t, (size_t)GREATER(classes, 1) * part_count)};
    uint8_t *parts = ALLOCATE(set->host, uint8_t, set->training.targets.rows);
    uint32_t *order = units_in_order(units, seed);
    if (!dealer.of_class || !parts || !order)
        return NULL;
    for (uint32_t turn = 0; turn < units->count; turn++) {
        prefetch_unit(units, subset, parts,
                      order[LESSER(turn + PREFETCHED_UNITS, units->count - 1)]);
        Range places = unit_places(units, order[turn]);
        uint32_t rows = rows_in(units, subset, order[turn]);
        uint32_t part = LEFT_OUT;
        if (rows > 0) {
            double label = classes ? units->labels[unit_row(units, places.begin)] : 0;
            part = set->asked->folds_by_time
                       ? current_part(&dealer)
                       : emptiest_part(&dealer, (uint32_t)(label + 0.5), rows);
            dealer.rows[part] += rows;
            dealer.left.rows -= rows;
            dealer.left.units--;
        }
        for (size_t place = places.begin; place < places.end; place++) {
            uint32_t row = unit_row(units, place);
            parts[row] = weight_in(units, subset, row) > 0 ? part : LEFT_OUT;
        }
    }
    RELEASE(set->host, dealer.of_class, order);
    return monitor_running(set->monitor) ? parts : NULL;
}
