/*
 * Trains each recipe in every way that must give the same bytes: on one thread, on several, on the
 * GPU, and with the other layout of the same method. Then the finished trees are walked over the
 * rows, which must give the metrics that training logged from the leaves it knew.
 *
 *   boosted_trees [--brief] [PREFIX]
 */
#include <math.h>

#include "common/random.h"
#include "gbdt/binning/table.h"
#include "gbdt/model/format.h"
#include "gbdt/parameters.h"
#include "jobs.h"

enum { NORMAL, STEPPED, HOLED, TOWN, CODE, INDEXES, VALUES, FIXED_COLUMNS };
enum { TOWNS = 12, CODES = 700, NAME_ROOM = 8, SPARSE_ROWS = 512, SPARSE_LENGTH = 5, WIDE = 70 };
enum { SPARSE_ROOM = 2 * (1 + SPARSE_LENGTH) * sizeof(double), SPARSE_START = CODES * NAME_ROOM };

typedef enum Columns {
    NUMBERS,
    FEW_VALUES,
    MANY_NUMBERS,
    WITH_TEXT,
    WITH_TOWNS,
    WITH_SPARSE
} Columns;

typedef struct Recipe {
    const char *name;
    const char *objective;
    Columns columns;
    TreeMethod method;
    uint32_t max_depth;
    bool has_extras;     /* weights, sampling, L1, gamma and a monotone constraint */
    uint32_t rows;       /* 0 for the usual number */
    uint32_t max_leaves; /* with a least number of rows in each */
    bool chooses_rounds; /* on rows that it holds out, and not on validation rows */
} Recipe;

typedef struct Way {
    const char *name;
    DeviceChoice device;
    unsigned threads;
    bool other_layout;
} Way;

typedef struct Case {
    const Recipe *recipe;
    const Objective *objective;
    uint32_t rows;
    uint32_t first_row;
    int feature_columns;
    RowShape shape;
    RoleColumns roles;
} Case;

static _Alignas(double) char heap[SPARSE_START + SPARSE_ROWS * SPARSE_ROOM];
static Device *gpu;

static double uniform(uint64_t stream, uint64_t item)
{
    return (double)(random_bits(stream, item) >> 11) * 0x1p-53;
}

static void fill_heap(void)
{
    for (int code = 0; code < CODES; code++)
        snprintf(heap + code * NAME_ROOM, NAME_ROOM, "c%d", code);
    for (int row = 0; row < SPARSE_ROWS; row++) {
        NumberList *indexes = (NumberList *)(heap + SPARSE_START + row * SPARSE_ROOM);
        NumberList *values = indexes + 1 + SPARSE_LENGTH;
        indexes->count = values->count = row % (SPARSE_LENGTH + 1);
        for (int i = 0; i < SPARSE_LENGTH; i++) {
            list_items(indexes)[i] = 1000 * floor(40 * uniform(50 + i, row)) + i;
            list_items(values)[i] = floor(4 * uniform(60 + i, row));
        }
    }
}

static double label_for(const Case *test, double signal)
{
    switch (test->objective->loss) {
    case LOSS_LOGISTIC:
        return signal > 1.5;
    case LOSS_SOFTMAX:
    case LOSS_POISSON:
    case LOSS_NDCG:
    case LOSS_PAIRWISE:
        return floor(LESSER(signal, 3));
    default:
        return signal * signal + 0.1;
    }
}

static void write_row(const void *context, uint32_t row, const Chunk *chunk, uint32_t place)
{
    const Case *test = context;
    row += test->first_row;
    double signal = uniform(99, row) / 2;
    for (int column = 0; column < test->feature_columns; column++) {
        Value *cell = chunk_value(chunk, column, place);
        double x = uniform(column == VALUES ? INDEXES : column, row);
        int code = (int)(x * (column == TOWN ? TOWNS : CODES));
        int sparse_row = (int)(x * SPARSE_ROWS);
        if (test->shape.kinds[column] == CELL_TEXT) {
            cell->integer = code * NAME_ROOM;
            x = uniform(98, code);
        } else if (test->shape.kinds[column] == CELL_LIST) {
            cell->integer =
                SPARSE_START + sparse_row * SPARSE_ROOM + (column == VALUES) * SPARSE_ROOM / 2;
            x = uniform(97, sparse_row);
        } else {
            cell->real = column == STEPPED || test->recipe->columns == FEW_VALUES
                             ? floor(x * 20 * (1 + column * column * 5))
                             : x - 0.5;
            cell->real = column == HOLED && x > 0.7 ? NAN : cell->real;
        }
        signal += x * (column % 2 ? 0.5 : 1) / (1 + (column > VALUES) * 20);
    }
    chunk_value(chunk, test->roles.label, place)->real = label_for(test, signal);
    uint32_t group = row % 501 * (row % 3 != 0);
    if (test->roles.weight != NO_COLUMN)
        chunk_value(chunk, test->roles.weight, place)->real = group % 5 * 0.7;
    if (test->roles.group != NO_COLUMN)
        chunk_value(chunk, test->roles.group, place)->integer = group;
}

static int add_role(Case *test, bool wanted)
{
    if (wanted)
        shape_add(&test->shape, CELL_NUMBER);
    return wanted ? test->shape.columns - 1 : NO_COLUMN;
}

static Case make_case(const Recipe *recipe, uint32_t usual_rows)
{
    static const int counts[] = {
        [NUMBERS] = 4,         [FEW_VALUES] = 4,    [MANY_NUMBERS] = WIDE,
        [WITH_TEXT] = INDEXES, [WITH_TOWNS] = CODE, [WITH_SPARSE] = FIXED_COLUMNS};
    Case test = {recipe, objective_named(recipe->objective),
                 recipe->rows ? recipe->rows : usual_rows,
                 .feature_columns = counts[recipe->columns]};
    for (int column = 0; column < test.feature_columns; column++)
        shape_add(&test.shape, recipe->columns < WITH_TEXT || column < TOWN ? CELL_NUMBER
                               : column < INDEXES                           ? CELL_TEXT
                                                                            : CELL_LIST);
    test.roles.label = add_role(&test, true);
    test.roles.weight = add_role(&test, recipe->has_extras);
    test.roles.group = add_role(&test, test.objective->task == TASK_RANKING);
    test.roles.id = NO_COLUMN;
    return test;
}

static size_t write_draft(const Case *test, char *bytes)
{
    static char names[WIDE][NAME_ROOM * 2];
    Field fields[WIDE];
    Model draft = {objectives,
                   0,
                   "",
                   "",
                   "label",
                   "",
                   "",
                   .output_count = 1,
                   .base_margins = &(double){0},
                   .fields = fields,
                   .trees_per_round = 1};
    for (int column = 0; column < test->feature_columns; column++) {
        CellKind cell = test->shape.kinds[column];
        snprintf(names[column], sizeof names[column], "x%d", column);
        if (cell != CELL_LIST || column == VALUES)
            fields[draft.field_count++] = (Field){names[column], cell == CELL_LIST ? "indexes" : "",
                                                  cell == CELL_LIST   ? FIELD_SPARSE
                                                  : cell == CELL_TEXT ? FIELD_CATEGORY
                                                                      : FIELD_NUMBER,
                                                  .width = 1};
    }
    return model_encode(&draft, bytes);
}

/* Training also takes the quarter of rows that follow the case's own, and a constraint. */
static Rows run_on(const Case *test, Way way, JobOrder *order, const char *model, size_t length)
{
    static const MonotoneConstraint constraint = {NORMAL, WHOLE_FIELD, 1};
    order->settings = (Settings){.threads = way.threads, .gpus.all = true};
    order->device_choice = way.device;
    TestInput inputs[MAX_INPUTS] = {
        [GBDT_ROWS] = {test, test->rows, write_row, test->shape,
                       .heap = shape_has_heap(&test->shape) ? heap : NULL,
                       .heap_bytes = shape_has_heap(&test->shape) ? sizeof heap : 0},
        [GBDT_MODEL] = {.value = model, .value_bytes = length}};
    if (order->algorithm == ALGORITHM_GBDT_TRAIN && !test->recipe->chooses_rounds) {
        inputs[GBDT_VALIDATION] = inputs[GBDT_ROWS];
        inputs[GBDT_VALIDATION].first_row = test->rows;
        inputs[GBDT_VALIDATION].rows = test->rows / 4 + 1;
    }
    if (order->algorithm == ALGORITHM_GBDT_TRAIN)
        inputs[GBDT_PREAMBLE] = (TestInput){.value = &constraint, .value_bytes = sizeof constraint};
    return run_job(order, inputs);
}

static Rows train(const Case *test, Way way)
{
    const Recipe *recipe = test->recipe;
    bool extras = recipe->has_extras;
    Loss loss = test->objective->loss;
    char draft[4096];
    TrainParameters asked = {
        .roles = test->roles,
        .constraint_count = extras,
        .features_are_named = true,
        .method = recipe->method,
        .compression = way.other_layout ? COMPRESS_NEVER : COMPRESS_ALWAYS,
        .objective = test->objective - objectives,
        .rounds = recipe->chooses_rounds ? 0 : 3,
        .early_stopping_rounds = recipe->chooses_rounds,
        .fold_column = NO_COLUMN,
        .max_bin = recipe->columns != FEW_VALUES ? 256
                   : way.other_layout            ? 5000
                                                 : 1000,
        .max_cat_to_onehot = extras ? 20 : 4,
        .max_cat_threshold = 64,
        .paired_ranks = 8,
        .metric_count = 2,
        .metrics = {{test->objective->metric, 0},
                    {loss == LOSS_LOGISTIC ? METRIC_AUC : test->objective->metric, 0}},
        .seed = 7,
        .objective_parameter = loss == LOSS_QUANTILE  ? 0.8
                               : loss == LOSS_TWEEDIE ? 1.4
                                                      : 0,
        .base_score = NAN,
        .scale_pos_weight = 1,
        .given = {{.eta = 0.3,
                   .max_depth = recipe->max_depth,
                   .max_leaves = recipe->max_leaves,
                   .min_data_in_leaf = recipe->max_leaves ? 9 : 0,
                   .lambda = 1,
                   .alpha = extras ? 0.1 : 0,
                   .gamma = extras ? 0.05 : 0,
                   .min_child_weight = 0.01,
                   .max_delta_step = loss == LOSS_POISSON ? 0.7 : 0,
                   .subsample = extras ? 0.7 : 1,
                   .column_shares = {extras ? 0.9 : 1, 1, extras ? 0.7 : 1}}}};
    JobOrder order = {.algorithm = ALGORITHM_GBDT_TRAIN, .output = shape_of_numbers(1)};
    memcpy(order.parameters, &asked, sizeof asked);
    return run_on(test, way, &order, draft, write_draft(test, draft));
}

static Rows apply(const Case *test, Way way, AlgorithmId algorithm, const char *model,
                  size_t length)
{
    JobOrder order = {.algorithm = algorithm,
                      .output =
                          shape_of_numbers(algorithm == ALGORITHM_GBDT_SCORE ? SCORE_COLUMNS : 2)};
    ApplyParameters asked = {test->roles};
    if (algorithm == ALGORITHM_GBDT_SCORE)
        asked.roles = (RoleColumns){NO_COLUMN, NO_COLUMN, NO_COLUMN, NO_COLUMN};
    memcpy(order.parameters, &asked, sizeof asked);
    return run_on(test, way, &order, model, length);
}

static const char *logged_fault(const Case *test, Way way, const Model *model, const char *bytes,
                                size_t length)
{
    Case parts[] = {*test, *test};
    parts[1].first_row = test->rows;
    parts[1].rows = test->rows / 4 + 1;
    /* In training, a row has other statistics of its categories than the model stores. */
    for (int part = model->derived_count > 0; part < 2 && !test->recipe->chooses_rounds; part++) {
        Rows metrics = apply(&parts[part], way, ALGORITHM_GBDT_EVALUATE, bytes, length);
        uint32_t found = 0;
        for (size_t row = 0; row < metrics.count; row++)
            for (uint32_t i = 0; i < 2; i++)
                found |= (cell_at(&metrics, row, 1)->value.real ==
                          history_at(&model->history, 2, i)[part])
                         << i;
        free(metrics.cells);
        if (found != 3)
            return "the trees do not give the logged metrics";
    }
    return NULL;
}

static void check_model(const Case *test, const Rows *trained, const Way *ways, size_t way_count)
{
    Monitor *monitor = monitor_create(keep_going, NULL);
    Workspace *host = workspace_open(devices_cpu(), monitor);
    Value *cells = ALLOCATE(host, Value, trained->count);
    for (size_t i = 0; i < trained->count; i++)
        cells[i] = trained->cells[i].value;
    const char *bytes = (const char *)(cells + 1);
    Arena arena = arena_over(host);
    Model model;
    Error error;
    bool is_valid = model_decode(bytes, cells->integer, &arena, &model, &error);
    bool has_grown = is_valid && model_largest_tree(&model) >
                                     LESSER(test->rows / 8, 2 * test->recipe->max_depth);
    report(test->recipe->name, "the model",
           !is_valid   ? error.message
           : has_grown ? NULL
                       : "its trees are stumps");
    Rows scores =
        is_valid ? apply(test, ways[0], ALGORITHM_GBDT_SCORE, bytes, cells->integer) : (Rows){0};
    for (const Way *way = ways; is_valid && way < ways + way_count; way++) {
        if (way->other_layout)
            continue;
        Rows others = apply(test, *way, ALGORITHM_GBDT_SCORE, bytes, cells->integer);
        const char *fault = difference(&others, &scores);
        report(test->recipe->name,
               way->device == CHOOSE_GPU ? "applied on the GPU" : "applied on threads",
               fault ? fault : logged_fault(test, *way, &model, bytes, cells->integer));
        free(others.cells);
    }
    free(scores.cells);
    workspace_close(host);
    monitor_destroy(monitor);
}

static void check(const Recipe *recipe, uint32_t usual_rows)
{
    static const Way ways[] = {{"five threads", CHOOSE_CPU, 5, false},
                               {"the other layout", CHOOSE_CPU, 2, true},
                               {"the GPU", CHOOSE_GPU, 2, false},
                               {"the other layout on the GPU", CHOOSE_GPU, 2, true}};
    size_t way_count = gpu ? COUNT_OF(ways) : 2;
    Case test = make_case(recipe, usual_rows);
    Rows expected = train(&test, (Way){"one thread", CHOOSE_CPU, 1, false});
    report(recipe->name, "one thread", expected.error.code[0] ? expected.error.message : NULL);
    for (size_t i = 0; i < way_count && expected.count > 0; i++) {
        Rows rows = train(&test, ways[i]);
        report(recipe->name, ways[i].name, difference(&rows, &expected));
        free(rows.cells);
    }
    if (expected.count > 0)
        check_model(&test, &expected, ways, way_count);
    free(expected.cells);
}

int main(int argc, char **argv)
{
    bool brief = argc > 1 && strcmp(argv[1], "--brief") == 0;
    const char *prefix = argc > 1 + brief ? argv[1 + brief] : "";
    const Recipe recipes[] = {
        {"hist, more rows than the sample", "binary:logistic", NUMBERS, TREE_HIST, 7, false,
         .rows = brief ? 0 : 300000},
        {"hist, few values", "reg:squarederror", FEW_VALUES, TREE_HIST, 6, false, .rows = 0},
        {"hist, few values, extras", "reg:gamma", FEW_VALUES, TREE_HIST, 6, true, .rows = 0},
        {"hist, wide", "count:poisson", MANY_NUMBERS, TREE_HIST, 5, true, .rows = 0},
        {"hist, deep enough for batches", "reg:squarederror", MANY_NUMBERS, TREE_HIST, 16, false,
         .rows = brief ? 1500 : 6000},
        {"hist, categories", "multi:softprob", WITH_TEXT, TREE_HIST, 6, false, .rows = 0},
        {"hist, categories, extras", "reg:quantileerror", WITH_TEXT, TREE_HIST, 6, true, .rows = 0},
        {"hist, sparse", "reg:tweedie", WITH_SPARSE, TREE_HIST, 6, true, .rows = 0},
        {"hist, ranking", "rank:ndcg", NUMBERS, TREE_HIST, 4, true, .rows = 0},
        {"hist, a stump", "reg:absoluteerror", NUMBERS, TREE_HIST, 1, false, .rows = 33},
        {"hist, leaf-wise", "binary:logistic", NUMBERS, TREE_HIST, 30, true, 3000,
         .max_leaves = 40},
        {"hist, rare categories", "multi:softprob", WITH_TEXT, TREE_HIST, 4, false, .rows = 3000},
        {"hist, an ensemble", "multi:softprob", WITH_TEXT, TREE_HIST, 3, true, 300,
         .chooses_rounds = true},
        {"exact, leaf-wise", "reg:squarederror", WITH_TOWNS, TREE_EXACT, 30, false, 3000,
         .max_leaves = 40},
        {"exact, an ensemble", "reg:squarederror", WITH_SPARSE, TREE_EXACT, 3, false, 300,
         .chooses_rounds = true},
        {"exact", "binary:logistic", NUMBERS, TREE_EXACT, 6, false, .rows = 0},
        {"exact, extras", "reg:absoluteerror", FEW_VALUES, TREE_EXACT, 6, true, .rows = 0},
        {"exact, deep", "reg:squarederror", NUMBERS, TREE_EXACT, 30, false, .rows = 3200},
        {"exact, categories", "multi:softprob", WITH_TEXT, TREE_EXACT, 5, true, .rows = 0},
        {"exact, few categories", "binary:logistic", WITH_TOWNS, TREE_EXACT, 8, false,
         .rows = 3000},
        {"exact, sparse", "rank:pairwise", WITH_SPARSE, TREE_EXACT, 6, false, .rows = 0},
        {"exact, one row", "reg:squarederror", NUMBERS, TREE_EXACT, 6, false, .rows = 1},
    };
    fill_heap();
    devices_configure(&(Settings){.gpus.all = true});
    gpu = devices_pick_gpu(&(Error){0});
    for (size_t i = 0; i < COUNT_OF(recipes); i++)
        if (strncmp(recipes[i].name, prefix, strlen(prefix)) == 0)
            check(&recipes[i], brief ? 3000 : 40000);
    if (!gpu)
        puts("# no GPU is usable, so the kernels did not run");
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
