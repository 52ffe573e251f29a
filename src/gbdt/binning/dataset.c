/* Labels, weights and groups: checked on the host, and then put on the device. */
#include <stdatomic.h>

#include "engine/cpu.h"
#include "gbdt/binning/categories.h"
#include "gbdt/binning/classes.h"
#include "gbdt/binning/dataset.h"
#include "gbdt/binning/order.h"

/* Gradients are first computed as float32, so labels and weights must be well within its range. */
#define MAX_LABEL 1e30
#define MAX_WEIGHT 1e20
#define MAX_RELEVANCE 31
#define MAX_GROUP_ROWS 100000
#define ROWS_BETWEEN_CHECKS 1048576
#define BLOCK_ROWS 65536

typedef struct Loader {
    Assignment *assignment;
    Monitor *monitor;
    Dataset *dataset;
    const Model *model;
    size_t rows;
    Value *labels;
    Value *weights; /* or NULL */
} Loader;

static bool has_row(const Loader *loader, size_t row)
{
    return row < loader->rows &&
           (row % ROWS_BETWEEN_CHECKS != 0 || monitor_running(loader->monitor));
}

Value *dataset_read_column(Assignment *assignment, const Dataset *dataset, int column)
{
    Workspace *device = assignment->device;
    size_t rows = dataset->input->rows;
    ColumnCopy copy = {column, ALLOCATE(device, Value, rows), NULL};
    if (!copy.values || !RUN_PASS(device, copy_column, &copy, dataset->input))
        return NULL;
    Value *cells = DOWNLOAD(device, assignment->host, Value, copy.values, rows);
    RELEASE(device, copy.values);
    return cells;
}

static bool refuse_label(const Loader *loader, double label, const char *wanted)
{
    Error error = error_make(SQLSTATE_OUT_OF_RANGE, "the label \"%s\" of the %s holds %s",
                             loader->model->label, loader->dataset->name, spell_real(label).text);
    error_hint(&error, "Objective \"%s\" takes %s. Rows with a NULL label are skipped.",
               loader->model->objective->name, wanted);
    return monitor_fail(loader->monitor, &error);
}

static bool check_values(const Loader *loader)
{
    const Objective *objective = loader->model->objective;
    double least = objective->link == LINK_IDENTITY ? -MAX_LABEL : 0;
    double most = objective->link == LINK_LOGIT ? 1 : MAX_LABEL;
    least = objective->loss == LOSS_GAMMA ? 1 / MAX_LABEL : least;
    if (objective->task == TASK_RANKING) {
        least = 0;
        most = MAX_RELEVANCE;
    }
    for (size_t row = 0; has_row(loader, row); row++) {
        double *label = &loader->labels[row].real;
        if (!(*label >= least && *label <= most)) {
            Error range = error_make(SQLSTATE_SUCCESS, "numbers from %g to %g", least, most);
            return refuse_label(loader, *label, range.message);
        }
        if (objective->task == TASK_RANKING)
            *label = ldexp(repeatable_exp((*label - floor(*label)) / LOG2_OF_E), (int)*label) - 1;
    }
    return true;
}

static bool give_no_weight(Loader *loader, size_t row)
{
    if (!loader->weights) {
        if (!(loader->weights = ALLOCATE(loader->assignment->host, Value, loader->rows)))
            return false;
        for (size_t i = 0; i < loader->rows; i++)
            loader->weights[i].real = 1;
    }
    loader->weights[row].real = loader->labels[row].real = 0;
    return true;
}

typedef struct Numbering {
    const Loader *loader;
    ClassIndex index;
    bool takes_probabilities; /* between the classes 0 and 1, a label may be a probability */
    atomic_bool *has_unknown;
} Numbering;

/* A label of no class becomes -1, and one that is not finite stays as it is. */
static void number_block(const Numbering *numbering, Span span)
{
    const Loader *loader = numbering->loader;
    bool has_unknown = false;
    FOR_EACH_IN_SPAN (row, span) {
        double label = loader->labels[row].real;
        if (numbering->takes_probabilities && label >= 0 && label <= 1)
            label = numbering->index.keys[1].number ? label : 1 - label;
        else if (isfinite(label))
            label = class_index_find(&numbering->index, label);
        loader->labels[row].real = label;
        has_unknown |= label < 0 || !isfinite(label);
    }
    if (has_unknown)
        *numbering->has_unknown = true;
}
DEFINE_HOST_PASS(SPAN, number_block, Numbering, BLOCK_ROWS)

static bool number_classes(Loader *loader)
{
    const Model *model = loader->model;
    atomic_bool has_unknown = false;
    Numbering numbering = {loader, .has_unknown = &has_unknown};
    ClassIndex *index = &numbering.index;
    class_index_build(index, model);
    if (model->label_kind == FIELD_CATEGORY &&
        !encode_classes(loader->assignment, loader->dataset->input, model, loader->labels))
        return false;
    numbering.takes_probabilities = model->output_count == 1 && model->label_kind == FIELD_NUMBER &&
                                    index->count == 2 && index->keys[0].key == 0 &&
                                    index->keys[1].key == 1;
    if (!cpu_number_block(loader->assignment->host, &numbering, loader->rows))
        return false;
    size_t unknown = 0;
    for (size_t row = 0; has_unknown && has_row(loader, row); row++) {
        double label = loader->labels[row].real;
        if (!isfinite(label))
            return refuse_label(loader, label, "finite numbers");
        unknown += label < 0;
        if (label < 0 && !give_no_weight(loader, row))
            return false;
    }
    if (unknown > 0 && loader->dataset->needs_every_row)
        return monitor_refuse(
            loader->monitor, SQLSTATE_INVALID_VALUE,
            "Train a new model, or leave those rows out in a view. gpu_gbdt_info(model) lists its classes.",
            "%zu of the %s have a class that the model lacks", unknown, loader->dataset->name);
    if (unknown > 0) {
        Error notice = error_make(SQLSTATE_SUCCESS,
                                  "skipped %zu of the %s, whose class the model does not have",
                                  unknown, loader->dataset->name);
        assignment_add_notice(loader->assignment, &notice);
    }
    return true;
}

static bool check_weights(const Loader *loader)
{
    for (size_t row = 0; loader->weights && has_row(loader, row); row++)
        if (!(loader->weights[row].real >= 0 && loader->weights[row].real <= MAX_WEIGHT))
            return monitor_refuse(
                loader->monitor, SQLSTATE_OUT_OF_RANGE, "Use numbers from 0 to 1e20.",
                "the weight \"%s\" of the %s holds %s", loader->model->weight,
                loader->dataset->name, spell_real(loader->weights[row].real).text);
    return true;
}

/* Weighted sums of the labels. The first label is subtracted from each, to keep their precision. */
typedef struct Moments {
    double weight;
    double largest_weight;
    double sum;
    double squares;
    double log_factorials;
} Moments;

typedef struct MomentSums {
    const Loader *loader;
    Moments *blocks;
} MomentSums;

static double row_weight(const Loader *loader, size_t row)
{
    return loader->weights ? loader->weights[row].real : 1;
}

static void add_moments(Moments *total, Moments more)
{
    total->weight += more.weight;
    total->largest_weight = GREATER(total->largest_weight, more.largest_weight);
    total->sum += more.sum;
    total->squares += more.squares;
    total->log_factorials += more.log_factorials;
}

static void sum_block(const MomentSums *sums, size_t task)
{
    const Loader *loader = sums->loader;
    bool are_counts = loader->model->objective->link == LINK_LOG;
    Range rows = task_range(task, BLOCK_ROWS, loader->rows);
    Moments block = {0};
    for (size_t row = rows.begin; row < rows.end; row++) {
        double weight = row_weight(loader, row), label = loader->labels[row].real;
        double offset = label - loader->labels[0].real;
        int sign;
        add_moments(&block, (Moments){weight, weight, weight * offset, weight * offset * offset,
                                      are_counts ? weight * lgamma_r(label + 1, &sign) : 0});
    }
    sums->blocks[task] = block;
}
DEFINE_HOST_PASS(TEAM, sum_block, MomentSums)

/* The blocks are added in order, so the number of threads does not show. */
static bool sum_labels(const Loader *loader, Moments *total)
{
    size_t count = divide_up(loader->rows, BLOCK_ROWS);
    MomentSums sums = {loader, ALLOCATE(loader->assignment->host, Moments, count)};
    if (!sums.blocks || !cpu_sum_block(loader->assignment->host, &sums, count))
        return false;
    for (size_t block = 0; block < count; block++)
        add_moments(total, sums.blocks[block]);
    RELEASE(loader->assignment->host, sums.blocks);
    return true;
}

static bool summarize(const Loader *loader)
{
    Dataset *dataset = loader->dataset;
    const Model *model = loader->model;
    double *classes = dataset->class_weights =
        ALLOCATE_ZEROED(loader->assignment->host, double, model->classes.count);
    Moments moments = {0};
    if (!classes || !sum_labels(loader, &moments))
        return false;
    double total = moments.weight, origin = loader->labels[0].real;
    if (total < 1 / MAX_WEIGHT)
        return monitor_refuse(loader->monitor, SQLSTATE_INVALID_VALUE,
                              "Pass rows with a positive weight, and a class that the model has.",
                              "none of the %s counts", dataset->name);
    double mean_offset = moments.sum / total;
    dataset->total_weight = total;
    dataset->largest_weight = moments.largest_weight;
    dataset->mean = origin + mean_offset;
    dataset->variance = GREATER(moments.squares / total - mean_offset * mean_offset, 0);
    dataset->log_factorial = moments.log_factorials / total;
    for (size_t row = 0; model->output_count > 1 && has_row(loader, row); row++)
        classes[(size_t)loader->labels[row].real] += row_weight(loader, row);
    if (model->classes.count && model->output_count == 1) {
        classes[1] = LESSER(GREATER(origin * total + moments.sum, 0), total);
        classes[0] = total - classes[1];
    }
    return true;
}

/* Leaves each group's first place in `first`, and each row's group in `of_row`. */
static bool number_groups(const Loader *loader, Value *keys, uint32_t *first, uint32_t *of_row,
                          uint32_t *largest)
{
    Workspace *host = loader->assignment->host;
    Dataset *dataset = loader->dataset;
    uint32_t *order = ALLOCATE(host, uint32_t, loader->rows);
    for (uint32_t row = 0; order && row < loader->rows; row++)
        order[row] = row;
    if (!order || !workspace_sort_pairs(host, (uint64_t *)keys, order, loader->rows, 64))
        return false;
    uint32_t count = 0;
    for (uint32_t place = 0; has_row(loader, place); place++) {
        double weight = row_weight(loader, order[place]);
        if (place == 0 || keys[place].integer != keys[place - 1].integer) {
            first[count++] = place;
            dataset->group_weight += weight;
        } else if (loader->weights && weight != loader->weights[order[place - 1]].real) {
            return monitor_refuse(loader->monitor, SQLSTATE_INVALID_VALUE,
                                  "In ranking, a weight belongs to a whole group.",
                                  "a group of the %s has the weights %s and %s", dataset->name,
                                  spell_real(loader->weights[order[place - 1]].real).text,
                                  spell_real(weight).text);
        }
        of_row[order[place]] = count - 1;
        *largest = GREATER(*largest, place + 1 - first[count - 1]);
    }
    first[dataset->groups.count = count] = loader->rows;
    RELEASE(host, order);
    return *largest <= MAX_GROUP_ROWS ||
           monitor_refuse(loader->monitor, SQLSTATE_LIMIT_EXCEEDED,
                          "A group may have 100000 rows. Keep each one's best candidates.",
                          "a group of \"%s\" has %u rows", loader->model->group, *largest);
}

static bool load_groups(const Loader *loader, int column)
{
    Workspace *host = loader->assignment->host;
    Workspace *device = loader->assignment->device;
    Groups *groups = &loader->dataset->groups;
    Value *keys = dataset_read_column(loader->assignment, loader->dataset, column);
    uint32_t *first = ALLOCATE(host, uint32_t, loader->rows + 1);
    uint32_t *of_row = ALLOCATE(host, uint32_t, loader->rows);
    uint32_t largest = 0;
    if (!keys || !first || !of_row || !number_groups(loader, keys, first, of_row, &largest))
        return false;
    for (uint32_t rank = 0; rank < largest; rank++)
        keys[rank].real = 1 / (repeatable_log(rank + 2) * LOG2_OF_E);
    groups->discounts = UPLOAD(device, double, keys, largest);
    groups->first = UPLOAD(device, uint32_t, first, groups->count + 1);
    groups->of_row = UPLOAD(device, uint32_t, of_row, loader->rows);
    RELEASE(host, keys, first, of_row);
    Ordering ideal = {loader->dataset->targets.labels, -1, groups->of_row,
                      .group_count = groups->count};
    bool done = monitor_running(loader->monitor) && order_items(device, &ideal, loader->rows);
    groups->ideal_order = ideal.order;
    RELEASE(device, ideal.keys);
    return done;
}

bool dataset_load_targets(Assignment *assignment, Dataset *dataset, const Model *model,
                          RoleColumns roles, Value *labels)
{
    Workspace *device = assignment->device;
    Loader loader = {
        assignment, workspace_monitor(device), dataset, model, dataset->input->rows, labels, NULL};
    if (roles.weight != NO_COLUMN &&
        !(loader.weights = dataset_read_column(assignment, dataset, roles.weight)))
        return false;
    if (!check_weights(&loader) ||
        !(model->classes.count ? number_classes(&loader) : check_values(&loader)) ||
        !summarize(&loader))
        return false;
    dataset->targets.labels = UPLOAD(device, double, labels, loader.rows);
    if (loader.weights)
        dataset->targets.weights = UPLOAD(device, double, loader.weights, loader.rows);
    bool done = monitor_running(loader.monitor) &&
                (roles.group == NO_COLUMN || load_groups(&loader, roles.group));
    RELEASE(assignment->host, labels, loader.weights);
    return done;
}

static bool weigh_groups(const Loader *loader)
{
    Assignment *assignment = loader->assignment;
    Dataset *dataset = loader->dataset;
    uint32_t *of_row = DOWNLOAD(assignment->device, assignment->host, uint32_t,
                                dataset->groups.of_row, loader->rows);
    bool *is_weighed = ALLOCATE_ZEROED(assignment->host, bool, dataset->groups.count);
    dataset->group_weight = 0;
    for (size_t row = 0; of_row && is_weighed && has_row(loader, row); row++) {
        dataset->group_weight += is_weighed[of_row[row]] ? 0 : row_weight(loader, row);
        is_weighed[of_row[row]] = true;
    }
    RELEASE(assignment->host, of_row, is_weighed);
    return monitor_running(loader->monitor);
}

typedef struct Reweighing {
    const Loader *loader;
    Restriction kept;
} Reweighing;

static void reweigh_rows(const Reweighing *reweighing, Span span)
{
    const Loader *loader = reweighing->loader;
    const Restriction kept = reweighing->kept;
    bool is_weighted = loader->dataset->targets.weights != NULL;
    FOR_EACH_IN_SPAN (row, span) {
        double *weight = &loader->weights[row].real;
        bool is_kept =
            !kept.parts || ((kept.parts[row] >= kept.first) & (kept.parts[row] <= kept.last));
        *weight = is_kept * (is_weighted ? *weight : 1);
        if (kept.class_weights)
            *weight *= kept.class_weights[lrint(loader->labels[row].real)];
    }
}
DEFINE_HOST_PASS(SPAN, reweigh_rows, Reweighing, BLOCK_ROWS)

bool dataset_restrict(Assignment *assignment, const Model *model, Restriction kept,
                      Scratch *staging, Dataset *dataset)
{
    Workspace *device = assignment->device;
    Workspace *host = assignment->host;
    Targets *targets = &dataset->targets;
    size_t rows = targets->rows;
    Value *labels = SCRATCH(host, staging, Value, 2 * rows);
    if (!labels)
        return false;
    Loader loader = {assignment,   workspace_monitor(device), dataset, model, rows, labels,
                     labels + rows};
    if (!workspace_copy(device, labels, targets->labels, rows * sizeof *labels) ||
        (targets->weights &&
         !workspace_copy(device, loader.weights, targets->weights, rows * sizeof *labels)) ||
        !cpu_reweigh_rows(host, &(Reweighing){&loader, kept}, loader.rows))
        return false;
    dataset->partials = (Scratch){0};
    return summarize(&loader) && (dataset->groups.count == 0 || weigh_groups(&loader)) &&
           (targets->weights = UPLOAD(device, double, loader.weights, loader.rows));
}

void dataset_release_restricted(Assignment *assignment, const Dataset *dataset)
{
    RELEASE(assignment->device, dataset->targets.weights, dataset->partials.memory);
    RELEASE(assignment->host, dataset->class_weights);
}
