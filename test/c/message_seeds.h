/* Small, sound calls of every algorithm, as a backend would make them. */
#pragma once

#include "common/wkb.h"
#include "edge_layout.h"
#include "fuzz.h"
#include "gbdt/model/format.h"
#include "gbdt/parameters.h"
#include "graph/betweenness/parameters.h"
#include "graph/communities/parameters.h"
#include "graph/components/parameters.h"
#include "graph/pagerank/parameters.h"
#include "graph/paths/parameters.h"
#include "graph/routes/parameters.h"
#include "graph/waypoints/parameters.h"
#include "hough/parameters.h"
#include "lda/model/format.h"
#include "lda/parameters.h"
#include "poisson/parameters.h"

#define MAX_CALLS 96
#define CALL_COLUMNS 8
#define CALL_ROWS 48
#define CALL_BYTES 8192

typedef struct Store {
    size_t length;
    _Alignas(double) char bytes[CALL_BYTES];
} Store;

/* A cell that is no number is an offset in the heap, which goes with every chunk. */
typedef struct Call {
    JobOrder order;
    Store values[MAX_INPUTS]; /* for the inputs that the order says are values */
    Store heap;
    uint32_t rows;
    uint32_t validation_rows; /* the last ones, which go to an input of their own */
    int kept_input;           /* or NO_COLUMN */
    bool is_streamed;
    Value cells[CALL_COLUMNS][CALL_ROWS];
    uint8_t nulls[CALL_COLUMNS][CALL_ROWS];
} Call;

static Call calls[MAX_CALLS];
static size_t call_count;

/* Makes a call that has a result of bytes, and returns those. */
static Store bytes_from(const Call *call);

static int64_t store(Store *to, const void *bytes, size_t length)
{
    if (length > CALL_BYTES - to->length)
        abort();
    memcpy(to->bytes + to->length, bytes, length);
    to->length += length;
    return (int64_t)(to->length - length);
}

static int64_t store_text(Store *to, const char *text)
{
    return store(to, text, strlen(text) + 1);
}

static int64_t store_blob(Store *heap, const char *bytes, size_t length)
{
    heap->length = round_up(heap->length, sizeof(Blob));
    int64_t offset = store(heap, &(Blob){length}, sizeof(Blob));
    store(heap, bytes, length);
    return offset;
}

static int64_t store_pair(Store *heap, double first, double second)
{
    heap->length = round_up(heap->length, sizeof(double));
    int64_t offset = store(heap, &(NumberList){2}, sizeof(NumberList));
    store(heap, (double[]){first, second}, 2 * sizeof(double));
    return offset;
}

/* A letter a column: n for numbers, t for text, l for lists and b for blobs. */
static RowShape shape_of(const char *kinds)
{
    static const char letters[] = "ntlb";
    RowShape shape = {0};
    for (; *kinds; kinds++)
        shape_add(&shape, strchr(letters, *kinds) - letters);
    return shape;
}

#define ADD_CALL(id, asked, input, output) add_call(id, &(asked), sizeof(asked), input, output)

static Call *add_call(AlgorithmId algorithm, const void *parameters, size_t size, const char *input,
                      const char *output)
{
    if (call_count == MAX_CALLS)
        abort();
    Call *call = &calls[call_count++];
    call->order =
        (JobOrder){.algorithm = algorithm, .device_choice = CHOOSE_CPU, .output = shape_of(output)};
    if (*input)
        call->order.inputs[0] = (InputOrder){ROW_INPUT, true, CALL_ROWS, .shape = shape_of(input)};
    call->kept_input = NO_COLUMN;
    memcpy(call->order.parameters, parameters, size);
    call->rows = *input ? CALL_ROWS : 0;
    return call;
}

static Store *value_of(Call *call, int input)
{
    call->order.inputs[input].kind = VALUE_INPUT;
    return &call->values[input];
}

static Value key_cell(Store *strings, bool is_text, uint32_t key)
{
    char text[16];
    snprintf(text, sizeof text, "k%u", key);
    return (Value){.integer = is_text ? store_text(strings, text) : key};
}

static void add_graph_call(Question question, Pairing pairing, RowFormat format, const char *output)
{
    enum { COST = 2, ID, REVERSE_COST, VERTICES = 13, IDS = 5 };
    bool is_text = *output == 't';
    PathParameters asked = {
        {COST, format.pgrouting ? REVERSE_COST : NO_COLUMN, ID,
         format.pgrouting ? NEGATIVE_SKIP : NEGATIVE_ALLOW, call_count % 3 > 0, WITHOUT_DIRECTIONS},
        question,
        pairing,
        format,
        call_count % 4 == 3 ? METHOD_MASK : METHOD_AUTO,
        .source_count = pairing == ALL_VERTICES ? 0 : 2,
        .target_count = pairing == NO_TARGETS || pairing == ALL_VERTICES ? 0 : 2,
        .excluded_count = 1,
        .max_distance = INFINITY,
        .max_cost = INFINITY,
        .count_hops = format_has(&format, FIELD_HOPS),
        .reverse = call_count % 2,
        .avoids_u_turns = true,
        .path_count = 3};
    Call *call = ADD_CALL(ALGORITHM_SHORTEST_PATHS, asked, is_text ? "ttntn" : "nnnnn", output);
    call->kept_input = GRAPH_EDGES;
    Store *ids = value_of(call, GRAPH_IDS);
    for (uint32_t row = 0; row < CALL_ROWS; row++) {
        call->cells[EDGE_SOURCE][row] = key_cell(&call->heap, is_text, row % VERTICES);
        call->cells[EDGE_TARGET][row] = key_cell(&call->heap, is_text, row * row / 3 % VERTICES);
        call->cells[COST][row].real = row % 5;
        call->cells[ID][row] = key_cell(&call->heap, is_text, row);
        call->cells[REVERSE_COST][row].real = row % 3 - 1.0;
    }
    ids->length = IDS * sizeof(Value);
    for (uint32_t i = 0; i < IDS; i++)
        ((Value *)ids->bytes)[i] = key_cell(ids, is_text, 2 * i + 1);
}

/* On the edges of the call before, whose ids are numbers. */
static void add_betweenness_call(bool of_edges)
{
    const Call *before = &calls[call_count - 1];
    BetweennessParameters asked = {.samples = of_edges ? 5 : 0, .of_edges = of_edges};
    memcpy(&asked.layout, before->order.parameters, sizeof asked.layout);
    asked.layout.negative = NEGATIVE_SKIP;
    Call *call = ADD_CALL(ALGORITHM_BETWEENNESS, asked, "nnnnn", of_edges ? "nnnn" : "nn");
    call->kept_input = GRAPH_EDGES;
    memcpy(call->cells, before->cells, sizeof call->cells);
}

/* On the edges of the call before. */
static void add_components_call(bool strong, bool pgrouting)
{
    const Call *before = &calls[call_count - 1];
    bool is_text = is_text_column(&before->order.inputs[GRAPH_EDGES].shape, EDGE_SOURCE);
    ComponentParameters asked = {.strong = strong, .pgrouting = pgrouting};
    memcpy(&asked.layout, before->order.parameters, sizeof asked.layout);
    Call *call = add_call(ALGORITHM_COMPONENTS, &asked, sizeof asked, is_text ? "ttntn" : "nnnnn",
                          is_text ? "ttn" : "nnn");
    call->kept_input = GRAPH_EDGES;
    call->heap = before->heap;
    memcpy(call->cells, before->cells, sizeof call->cells);
}

/* A forest, and ranks with and without weights, on the edges and the ids of the call before. */
static void add_forest_and_rank_calls(void)
{
    const Call *before = &calls[call_count - 1];
    PageRankParameters asked = {.damping = 0.5, .tolerance = 1e-3, .iterations = 3};
    memcpy(&asked.layout, before->order.parameters, sizeof asked.layout);
    asked.layout.negative = NEGATIVE_SKIP;
    Call *added[3];
    added[0] = ADD_CALL(ALGORITHM_SPANNING_FOREST, asked.layout, "ttntn", "tttn");
    added[1] = ADD_CALL(ALGORITHM_PAGERANK, asked, "ttntn", "tn");
    asked.layout.is_weighted = true;
    asked.seed_count = 2;
    added[2] = ADD_CALL(ALGORITHM_PAGERANK, asked, "ttntn", "tn");
    *value_of(added[2], GRAPH_IDS) = before->values[GRAPH_IDS];
    for (size_t i = 0; i < COUNT_OF(added); i++) {
        added[i]->kept_input = GRAPH_EDGES;
        added[i]->heap = before->heap;
        memcpy(added[i]->cells, before->cells, sizeof before->cells);
    }
}

/* Triangles, and communities with weights, on the edges of the call before, with numbers for ids.
 */
static void add_community_calls(void)
{
    const Call *before = &calls[call_count - 1];
    CommunityParameters asked = {.iterations = 2, .resolution = 1};
    memcpy(&asked.layout, before->order.parameters, sizeof asked.layout);
    asked.layout.negative = NEGATIVE_SKIP;
    for (int is_weighted = 0; is_weighted <= 1; is_weighted++) {
        asked.layout.is_weighted = is_weighted;
        Call *call = is_weighted ? ADD_CALL(ALGORITHM_COMMUNITIES, asked, "nnnnn", "nnn")
                                 : ADD_CALL(ALGORITHM_TRIANGLES, asked.layout, "nnnnn", "nnnn");
        call->kept_input = GRAPH_EDGES;
        memcpy(call->cells, before->cells, sizeof call->cells);
    }
}

/* The lines take the second half of the rows, whose cells are numbers or blobs by their input. */
static void add_snap_call(void)
{
    enum { VERTICES = 13 };
    PlaceParameters asked = {
        {NO_COLUMN, NO_COLUMN, LINE_ID, NEGATIVE_ERROR, true, WITHOUT_DIRECTIONS},
        COORDINATES_AUTO,
        {SNAP_TO_MAIN, INFINITY}};
    Call *call = ADD_CALL(ALGORITHM_SNAP, asked, "nnn", "nnnnnn");
    call->order.inputs[GRAPH_LINES] =
        (InputOrder){ROW_INPUT, true, CALL_ROWS, .shape = shape_of("nnnb")};
    call->validation_rows = CALL_ROWS / 2;
    for (uint32_t row = 0; row < CALL_ROWS; row++) {
        uint32_t id = row % (CALL_ROWS / 2);
        uint32_t ends[] = {id % VERTICES, (id * id / 3 + 1) % VERTICES};
        Store wkb = {0};
        store(&wkb, &(char){WKB_OWN_ORDER}, 1);
        store(&wkb, (uint32_t[]){WKB_LINE, 2}, 2 * sizeof(uint32_t));
        for (int end = LINE_SOURCE; end <= LINE_TARGET; end++) {
            call->cells[end][row].integer = ends[end];
            store(&wkb, (double[]){25 + ends[end] * 0.001, 60 + ends[end] % 4 * 0.001},
                  POINT_BYTES);
        }
        call->cells[LINE_ID][row].integer = id;
        call->cells[LINE_GEOMETRY][row].integer = store_blob(&call->heap, wkb.bytes, wkb.length);
    }
    store(value_of(call, GRAPH_IDS), (double[]){25.004, 60.001, NAN, NAN, 25.1, 59.9},
          3 * POINT_BYTES);
}

/* On the lines of the call before, whose ends also serve as the edges of restrictions. */
static void add_route_call(AlgorithmId algorithm, SearchMethod method, const char *output)
{
    const Call *before = &calls[call_count - 1];
    RouteParameters asked = {.travel = {1, 99, method, 1, true}, 2, 1};
    memcpy(&asked.places, before->order.parameters, sizeof asked.places);
    Call *call = add_call(algorithm, &asked, sizeof asked, "nnn", output);
    JobOrder order = call->order;
    *call = *before;
    call->order = order;
    call->order.inputs[GRAPH_LINES] = before->order.inputs[GRAPH_LINES];
    call->order.inputs[GRAPH_RESTRICTIONS] =
        (InputOrder){ROW_INPUT, true, CALL_ROWS, .shape = shape_of("nnn")};
    Store *value = value_of(call, GRAPH_IDS);
    value->length = 0;
    store(value, (double[]){25.004, 60.001, 25.001, 60.001, 25.0095, 60.0015}, 3 * POINT_BYTES);
    store(value, &(int64_t){23}, sizeof(int64_t));
}

/* The edges' ends also serve as the edges of restrictions. */
static void add_waypoints_call(Question question, Pairing pairing, bool has_restrictions)
{
    enum { COST = 2, ID, REVERSE_COST, VERTICES = 13 };
    static const Waypoint points[] = {
        {1, 3, 0.25, SIDE_LEFT}, {2, 3, 0.5, SIDE_BOTH}, {3, 4, 1, SIDE_RIGHT}, {4, 99, 0, 0}};
    WaypointParameters asked = {
        {COST, REVERSE_COST, ID, NEGATIVE_SKIP, true, WITHOUT_DIRECTIONS},
        {INFINITY, pairing == NO_TARGETS ? 9 : INFINITY, METHOD_AUTO, 0, true},
        question,
        pairing,
        SIDE_RIGHT,
        2,
        2,
        COUNT_OF(points),
        call_count % 2};
    Call *call = ADD_CALL(ALGORITHM_WAYPOINTS, asked, "nnnnn",
                          question == ASK_DISTANCES ? "nnn" : "nnnnnnnn");
    if (has_restrictions) {
        call->order.inputs[GRAPH_RESTRICTIONS] =
            (InputOrder){ROW_INPUT, true, CALL_ROWS, .shape = shape_of("nnn")};
        call->validation_rows = CALL_ROWS / 2;
    }
    for (uint32_t row = 0; row < CALL_ROWS; row++) {
        call->cells[EDGE_SOURCE][row].integer = row % VERTICES + 1;
        call->cells[EDGE_TARGET][row].integer = row * row / 3 % VERTICES + 1;
        call->cells[COST][row].real = row % 5;
        call->cells[ID][row].integer = row;
        call->cells[REVERSE_COST][row].real = row % 4 - 1.0;
    }
    store(value_of(call, GRAPH_IDS), (int64_t[]){-1, 5, -3, -1}, 4 * sizeof(int64_t));
    store(value_of(call, GRAPH_IDS), points, sizeof points);
}

static void add_graph_calls(void)
{
    const RowFormat tree = {
        4, {FIELD_VERTEX, FIELD_PREDECESSOR, FIELD_EDGE, FIELD_DISTANCE}, false};
    const RowFormat hops = {3, {FIELD_SOURCE, FIELD_VERTEX, FIELD_HOPS}, false};
    const RowFormat path = {
        5, {FIELD_VERTEX, FIELD_EDGE, FIELD_STEP, FIELD_FORWARD, FIELD_COST}, false};
    const RowFormat pair = {3, {FIELD_SOURCE, FIELD_TARGET, FIELD_DISTANCE}, false};
    const RowFormat routing = {4, {FIELD_SEQ, FIELD_DEPTH, FIELD_EDGE, FIELD_DISTANCE}, true};
    add_graph_call(ASK_TREES, NO_TARGETS, tree, "nnnn");
    add_graph_call(ASK_TREES, NO_TARGETS, tree, "tttn");
    add_graph_call(ASK_FOREST, NO_TARGETS, hops, "nnn");
    add_graph_call(ASK_TREES, NO_TARGETS, routing, "nnnn");
    add_graph_call(ASK_PATHS, EVERY_COMBINATION, path, "ttnnn");
    add_graph_call(ASK_PATHS, ONE_TO_ONE, routing, "nnnn");
    add_graph_call(ASK_DISTANCES, EVERY_COMBINATION, pair, "nnn");
    add_graph_call(ASK_DISTANCES, ONE_TO_ONE, pair, "ttn");
    add_graph_call(ASK_DISTANCES, ALL_VERTICES, pair, "nnn");
    add_graph_call(ASK_ALTERNATIVES, EVERY_COMBINATION, path, "ttnnn");
    add_forest_and_rank_calls();
    add_graph_call(ASK_TOUR, NO_TARGETS, routing, "nnnn");
    add_graph_call(ASK_NEAREST, EVERY_COMBINATION, routing, "nnnn");
    add_components_call(false, false);
    add_components_call(true, true);
    add_betweenness_call(false);
    add_betweenness_call(true);
    add_community_calls();
    add_snap_call();
    add_route_call(ALGORITHM_ROUTE, METHOD_AUTO, "nnnnnnn");
    add_route_call(ALGORITHM_ROUTE_MATRIX, METHOD_AUTO, "nnn");
    add_route_call(ALGORITHM_ROUTE_MATRIX, METHOD_HIERARCHY, "nnn");
    add_route_call(ALGORITHM_CATCHMENT, METHOD_AUTO, "nnnnn");
    add_waypoints_call(ASK_PATHS, EVERY_COMBINATION, true);
    add_waypoints_call(ASK_PATHS, ONE_TO_ONE, false);
    add_waypoints_call(ASK_DISTANCES, EVERY_COMBINATION, false);
    add_waypoints_call(ASK_FOREST, NO_TARGETS, false);
}

enum { A_NUMBER, A_TOWN, AN_ARRAY, INDEXES, VALUES, LABEL, WEIGHT, GROUP };

static void fill_examples(Call *call)
{
    for (uint32_t row = 0; row < CALL_ROWS; row++) {
        call->cells[A_NUMBER][row].real = row * 7 % 11;
        call->nulls[A_NUMBER][row] = row % 9 == 0;
        call->cells[A_TOWN][row] = key_cell(&call->heap, true, row % 6);
        call->cells[AN_ARRAY][row].integer = store_pair(&call->heap, row % 4, row % 3);
        call->cells[INDEXES][row].integer = store_pair(&call->heap, row % 3, 3 + row % 2);
        call->cells[VALUES][row].integer = store_pair(&call->heap, row, 1);
        call->cells[LABEL][row] = is_text_column(&call->order.inputs[0].shape, LABEL)
                                      ? key_cell(&call->heap, true, row % 3)
                                      : (Value){.real = row % 6 < 3};
        call->cells[WEIGHT][row].real = 1 + (row >> 3);
        call->cells[GROUP][row].integer = row / 8;
    }
}

static void store_draft(Store *arguments)
{
    Field fields[] = {{"n", "", FIELD_NUMBER, 0, .width = 1},
                      {"town", "", FIELD_CATEGORY, 1, .width = 1},
                      {"a", "", FIELD_ARRAY, 2, .width = 1},
                      {"v", "i", FIELD_SPARSE, 3, .width = 1}};
    Model draft = {objectives,
                   0,
                   "",
                   "{}",
                   "label",
                   "",
                   "",
                   .output_count = 1,
                   .base_margins = &(double){0},
                   .fields = fields,
                   .field_count = COUNT_OF(fields),
                   .trees_per_round = 1};
    arguments->length += model_encode(&draft, arguments->bytes + arguments->length);
}

static void add_tree_calls(const char *name, TreeMethod method)
{
    const Objective *objective = objective_named(name);
    bool has_names = objective->link == LINK_SOFTMAX;
    const char *input = has_names ? "ntllltnn" : "ntlllnnn";
    RoleColumns roles = {LABEL, WEIGHT, objective->task == TASK_RANKING ? GROUP : NO_COLUMN,
                         NO_COLUMN};
    Store arguments = {0};
    store(&arguments, &(MonotoneConstraint){A_NUMBER, WHOLE_FIELD, 1}, sizeof(MonotoneConstraint));
    if (has_names) {
        store(&arguments, &(double){2}, sizeof(double));
        store(&arguments, "k0\0k1\0k2", 9);
    }
    TrainParameters asked = {roles,
                             1,
                             has_names,
                             has_names,
                             has_names,
                             .label_kind = has_names ? FIELD_CATEGORY : FIELD_NUMBER,
                             .method = method,
                             .objective = objective - objectives,
                             .rounds = 2,
                             .early_stopping_rounds = 1,
                             .fold_column = NO_COLUMN,
                             .max_bin = 8,
                             .max_cat_to_onehot = 4,
                             .max_cat_threshold = 64,
                             .paired_ranks = 4,
                             .metric_count = 1,
                             .metrics = {{objective->metric, 0}},
                             .objective_parameter = objective->loss == LOSS_QUANTILE ? 0.5 : 0,
                             .base_score = NAN,
                             .scale_pos_weight = 1,
                             .given = {{.eta = 0.3,
                                        .max_depth = 3,
                                        .max_leaves = 5,
                                        .min_data_in_leaf = 2,
                                        .lambda = 1,
                                        .subsample = 0.9,
                                        .column_shares = {1, 1, 0.9}}}};
    Call *train = ADD_CALL(ALGORITHM_GBDT_TRAIN, asked, input, "n");
    *value_of(train, GBDT_PREAMBLE) = arguments;
    train->order.inputs[GBDT_VALIDATION] = train->order.inputs[GBDT_ROWS];
    train->validation_rows = 16;
    store_draft(value_of(train, GBDT_MODEL));
    fill_examples(train);

    asked.folds = 2;
    asked.early_stopping_rounds = 0;
    asked.fold_column = GROUP;
    Call *folds = ADD_CALL(ALGORITHM_GBDT_CROSS_VALIDATE, asked, input, "n");
    *value_of(folds, GBDT_PREAMBLE) = arguments;
    store_draft(value_of(folds, GBDT_MODEL));
    fill_examples(folds);

    ApplyParameters scoring = {{NO_COLUMN, NO_COLUMN, NO_COLUMN, LABEL}};
    Call *score = ADD_CALL(ALGORITHM_GBDT_SCORE, scoring, input, "tntn");
    Call *evaluate = ADD_CALL(ALGORITHM_GBDT_EVALUATE, roles, input, "tn");
    *value_of(score, GBDT_MODEL) = *value_of(evaluate, GBDT_MODEL) = bytes_from(train);
    fill_examples(score);
    fill_examples(evaluate);

    ExplainParameters explaining = {scoring, 2, objective->link == LINK_SOFTMAX ? NO_CLASS : 0};
    Call *explain = ADD_CALL(ALGORITHM_GBDT_EXPLAIN, explaining, input, "ttn");
    *value_of(explain, GBDT_MODEL) = *value_of(score, GBDT_MODEL);
    fill_examples(explain);
}

enum { DOCUMENT, DOCUMENT_ID, WORD_COUNT };

static void fill_documents(Call *call, DocumentForm form)
{
    static const char *const words[] = {"apple", "Caf\xc3\xa9", "pear", "plum",
                                        "the",   "fig",         "oak"};
    for (uint32_t row = 0; row < CALL_ROWS; row++) {
        Store text = {0};
        for (uint32_t i = 0; i < (form == FORM_COUNTS ? 1 : 5); i++) {
            store_text(&text, words[(row + i * i) % COUNT_OF(words)]);
            text.bytes[text.length - 1] = form == FORM_TEXT ? ' ' : '\0';
        }
        call->cells[DOCUMENT][row].integer =
            store_blob(&call->heap, text.bytes, text.length - (form == FORM_COUNTS));
        call->cells[DOCUMENT_ID][row] = key_cell(&call->heap, form != FORM_ARRAY, row / 3);
        call->cells[WORD_COUNT][row].real = 1 + row % 3;
    }
}

static void add_topic_calls(DocumentForm form)
{
    const char *input = form == FORM_ARRAY ? "bnn" : "btn";
    DocumentColumns columns = {form, DOCUMENT_ID, DOCUMENT, NO_COLUMN, NO_COLUMN};
    if (form == FORM_COUNTS)
        columns = (DocumentColumns){form, DOCUMENT_ID, NO_COLUMN, DOCUMENT, WORD_COUNT};
    LdaTrainParameters asked = {columns,
                                {{1, false, true}, {1, true, true}},
                                {true, true, true, form == FORM_ARRAY ? 100 : 0},
                                .topics = 3,
                                .sweeps = 3,
                                .beta = 0.01,
                                .cools_alpha = true,
                                .optimizes_alpha = true};
    Call *train = ADD_CALL(ALGORITHM_LDA_TRAIN, asked, input, "n");
    Store *arguments = value_of(train, LDA_RULES);
    store(value_of(train, LDA_ALPHA), (double[]){0.1, 0.1, 0.1}, 3 * sizeof(double));
    store(value_of(train, LDA_OPTIONS), "{}", 2);
    TextRules rules = {form, "", {(const char *[]){"the"}, 1}, 2, .folds_accents = true};
    arguments->length += text_rules_encode(&rules, arguments->bytes + arguments->length);
    fill_documents(train, form);

    Call *list = ADD_CALL(ALGORITHM_LDA_SPELLINGS, columns, input, "n");
    *value_of(list, LDA_RULES) = *arguments;
    fill_documents(list, form);

    LdaApplyParameters applying = {columns, 2};
    Call *transform = ADD_CALL(ALGORITHM_LDA_TRANSFORM, applying, input, "tnnnn");
    Call *evaluate = ADD_CALL(ALGORITHM_LDA_EVALUATE, applying, input, "tn");
    *value_of(transform, LDA_MODEL) = *value_of(evaluate, LDA_MODEL) = bytes_from(train);
    fill_documents(transform, form);
    fill_documents(evaluate, form);

    asked.cools_alpha = asked.optimizes_alpha = false;
    Call *update = ADD_CALL(ALGORITHM_LDA_UPDATE, asked, input, "n");
    *value_of(update, LDA_MODEL) = *value_of(evaluate, LDA_MODEL);
    fill_documents(update, form);
}

/* A disc with a quarter cut out has lines, an arc and a shape of its own. */
static void store_picture(Store *to, int side, int radius)
{
    char header[32];
    store(to, header, snprintf(header, sizeof header, "P5 %d %d 255\n", side, side));
    for (int y = -side / 2; y < side / 2; y++)
        for (int x = -side / 2; x < side / 2; x++)
            store(to, x * x + y * y < radius * radius && (x < 0 || y < 0) ? "\xf0" : "\x10", 1);
}

static void add_scanned_rows(Call *scan, const Store *scene)
{
    scan->is_streamed = true;
    scan->rows = 3;
    for (uint32_t row = 0; row < scan->rows; row++) {
        scan->cells[SCANNED_IMAGE][row].integer =
            store_blob(&scan->heap, scene->bytes, row ? 9 : scene->length);
        scan->cells[SCANNED_ID][row] = key_cell(&scan->heap, true, row);
    }
}

static void add_picture_calls(HoughParameters asked)
{
    Call *shapes = ADD_CALL(ALGORITHM_HOUGH_SHAPES, asked, "", "nnnnn");
    Store *scene = value_of(shapes, HOUGH_SCENE);
    Store *template = value_of(shapes, HOUGH_TEMPLATE);
    store_picture(scene, 32, 9);
    store_picture(template, 24, 9);
    store_picture(value_of(ADD_CALL(ALGORITHM_HOUGH_LINES, asked, "", "nnnnnnn"), HOUGH_SCENE), 72,
                  34);
    store_picture(value_of(ADD_CALL(ALGORITHM_HOUGH_CIRCLES, asked, "", "nnnn"), HOUGH_SCENE), 48,
                  16);

    asked.shapes.method = SHAPE_CLASSIC;
    Call *scan = ADD_CALL(ALGORITHM_HOUGH_SCAN, asked, "bt", "tnnnnnt");
    *value_of(scan, HOUGH_TEMPLATE) = *template;
    scan->kept_input = shapes->kept_input = HOUGH_TEMPLATE;
    add_scanned_rows(scan, scene);
    asked.region = (PixelBox){2, 1, 29, 30};
    add_scanned_rows(ADD_CALL(ALGORITHM_HOUGH_LINE_SCAN, asked, "bt", "tnnnnnnnt"), scene);
    add_scanned_rows(ADD_CALL(ALGORITHM_HOUGH_CIRCLE_SCAN, asked, "bt", "tnnnnt"), scene);

    DrawnMark marks[] = {{MARK_SHAPE, 20, 20, {{30, 1}}},
                         {MARK_LINE, 1, 2, {{30, 35}}},
                         {MARK_CIRCLE, 20, 20, {{9, 0}}},
                         {MARK_POINT, 5, 5, {{0, 1}}}};
    Call *draw = ADD_CALL(ALGORITHM_HOUGH_DRAW, asked, "", "n");
    store(value_of(draw, HOUGH_MARKS), marks, sizeof marks);
    *value_of(draw, HOUGH_SCENE) = *scene;
    *value_of(draw, HOUGH_TEMPLATE) = *template;

    asked.page = 1;
    *value_of(ADD_CALL(ALGORITHM_IMAGE_CROP, asked, "", "n"), HOUGH_SCENE) = *scene;
}

/* Half of the points are on a circle, and the rest on a line. Every other one is the template's. */
static void add_point_call(AlgorithmId algorithm, HoughParameters asked, const char *input,
                           const char *output)
{
    Call *call = ADD_CALL(algorithm, asked, input, output);
    for (uint32_t row = 0; row < CALL_ROWS; row++) {
        double turn = row * 4 * M_PI / CALL_ROWS;
        bool is_round = row < CALL_ROWS / 2;
        double point[POINT_COLUMNS] = {is_round ? 10 * cos(turn) : row,
                                       is_round ? 10 * sin(turn) : 3,
                                       is_round ? turn * 180 / M_PI : 90};
        for (int column = 0; column < POINT_COLUMNS; column++)
            call->cells[column][row].real = point[column];
        if (algorithm == ALGORITHM_HOUGH_POINT_SHAPES && row % 2)
            store(value_of(call, HOUGH_TEMPLATE), point, sizeof point);
    }
}

/* Two grids of 6 x 4 cells; and arrays of that shape, whose value has one NULL. */
static void add_grid_calls(PoissonMethod method, Absence absent)
{
    enum { WIDTH = 6, HEIGHT = 4, CELLS = WIDTH * HEIGHT };
    GridOptions options = {.solver = {method, .tolerance = 1e-3, .max_iterations = 500, .tile = 4}};
    TableParameters asked = {options, absent, .columns = {0, 1, 2, 3, 4, 5}};
    bool is_text = absent == ABSENT_WALL;
    Call *table = ADD_CALL(ALGORITHM_POISSON_TABLE, asked, is_text ? "nnnnnt" : "nnnnnn", "tnnnn");
    SurfaceParameters scattered = {
        0.3, 0.25, 1e-3, 500, .is_on_globe = is_text, .columns = {0, 1, 2}};
    Call *points = ADD_CALL(ALGORITHM_SURFACE, scattered, "nnn", "nnn");
    ArrayParameters stored = {options,
                              2,
                              WIDTH,
                              HEIGHT,
                              1,
                              1,
                              {{1, CELLS - 1}, {0, CELLS}},
                              absent == ABSENT_WALL ? 1.5 : INFINITY};
    Call *arrays = ADD_CALL(ALGORITHM_POISSON_ARRAY, stored, "n", "n");
    for (uint32_t row = 0; row < CALL_ROWS; row++) {
        uint32_t y = row % CELLS / WIDTH;
        double cell[GRID_KEY] = {0.1 * (row % WIDTH), y, row, 1, 1 + row % 3};
        for (int column = 0; column < GRID_KEY; column++)
            table->cells[column][row].real = cell[column];
        table->nulls[GRID_VALUE][row] = row % 3 > 0;
        table->cells[GRID_KEY][row] = key_cell(&table->heap, is_text, row / CELLS);
        arrays->cells[0][row] = row ? (Value){.real = row} : (Value){.integer = (1 << CELLS) - 2};
    }
    memcpy(points->cells, table->cells, SURFACE_COLUMNS * sizeof table->cells[0]);
    memcpy(ADD_CALL(ALGORITHM_POISSON_DRAW, stored, "n", "n")->cells, arrays->cells,
           sizeof arrays->cells);
    memcpy(ADD_CALL(ALGORITHM_POISSON_FLUX, stored, "n", "n")->cells, arrays->cells,
           sizeof arrays->cells);
}

static void add_calls(void)
{
    add_grid_calls(POISSON_MULTIGRID, ABSENT_WALL);
    add_grid_calls(POISSON_HIERARCHICAL, ABSENT_SOLVE);
    add_graph_calls();
    add_tree_calls("reg:quantileerror", TREE_HIST);
    add_tree_calls("binary:logistic", TREE_EXACT);
    add_tree_calls("multi:softprob", TREE_HIST);
    add_tree_calls("rank:ndcg", TREE_AUTO);
    add_topic_calls(FORM_TEXT);
    add_topic_calls(FORM_ARRAY);
    add_topic_calls(FORM_COUNTS);
    HoughParameters asked = {
        .shapes = {DEFAULT_SHAPE_SCORE, 3, 0, 20, .min_scale = 1, .max_scale = 1},
        .lines = {.min_score = 0.1},
        .circles = {.min_score = DEFAULT_CURVE_SCORE, .min_radius = 6, .max_radius = 18}};
    add_picture_calls(asked);
    add_point_call(ALGORITHM_HOUGH_POINT_SHAPES, asked, "nnn", "nnnnn");
    add_point_call(ALGORITHM_HOUGH_POINT_LINES, asked, "nn", "nnnnnnn");
    add_point_call(ALGORITHM_HOUGH_POINT_CIRCLES, asked, "nnn", "nnnn");
}
