/*
 * Runs the shortest-path algorithm without a server, on every device there is, over graphs shaped
 * to fill each queue and cross each threshold in the kernels. Distances must equal those of the
 * Dijkstra below, parents must form a tree, and all devices, methods and thread counts must give
 * the same bytes, for trees and for every other kind of question. With --brief the graphs are small
 * enough for compute-sanitizer. A last argument picks the graphs whose names begin with it.
 */
#include "common/random.h"
#include "edge_layout.h"
#include "graph/graph.h"
#include "graph/paths/parameters.h"
#include "jobs.h"

enum { COST_COLUMN = 2, ID_COLUMN, COLUMNS };
enum { TREE_VERTEX, TREE_DISTANCE, TREE_PREDECESSOR, TREE_EDGE };
enum { MANY = 40 };

typedef struct Arc {
    uint32_t tail;
    uint32_t head;
    double cost;
} Arc;

typedef struct Case {
    uint32_t vertices;
    uint32_t arc_count;
    Arc *arcs;
    int64_t id_step; /* vertex v has the id (v - vertices / 2) * id_step */
    bool count_hops;
    double max_distance;
    uint32_t asked_below; /* the vertices that questions draw from */
} Case;

typedef Arc Shape(uint32_t arc, uint32_t vertices);
typedef double Pricing(uint64_t bits);

static uint32_t draw(uint64_t seed, uint64_t counter, uint32_t below)
{
    return random_bits(seed, counter) % below;
}

static Arc grid(uint32_t arc, uint32_t vertices)
{
    uint32_t side = (uint32_t)sqrt(vertices);
    uint32_t steps[] = {1, side, vertices - 1, vertices - side};
    return (Arc){arc / 4, (arc / 4 + steps[arc % 4]) % vertices, 0};
}

static Arc skewed(uint32_t arc, uint32_t vertices)
{
    return (Arc){draw(1, arc, vertices) >> draw(2, arc, 16),
                 draw(3, arc, vertices) >> draw(4, arc, 4), 0};
}

static Arc uniform(uint32_t arc, uint32_t vertices)
{
    return (Arc){arc % vertices, draw(5, arc, vertices), 0};
}

static Arc star(uint32_t arc, uint32_t vertices)
{
    return arc % 2 ? (Arc){arc / 4, vertices - 1, 0} : (Arc){0, arc / 4, 0};
}

static Arc corridor(uint32_t arc, uint32_t vertices)
{
    return (Arc){arc / 4, LESSER(arc / 4 + 1 + arc % 4 * draw(6, arc, 4), vertices - 1), 0};
}

static Arc dense_and_skewed(uint32_t arc, uint32_t vertices)
{
    return skewed(arc, vertices / 4);
}

static Arc dense_corridor(uint32_t arc, uint32_t vertices)
{
    (void)vertices;
    return (Arc){arc / 16, arc / 16 + 1 + draw(6, arc, 20), 0};
}

static double whole(uint64_t bits)
{
    return (double)(1 + bits % 255);
}

static double mostly_zero(uint64_t bits)
{
    return bits % 3 ? 0 : 0.1;
}

static double often_zero(uint64_t bits)
{
    return bits % 8 ? 1 : 0;
}

static double any_magnitude(uint64_t bits)
{
    return ldexp(1 + (double)(bits % 1000) / 1000, (int)(bits / 1000 % 160) - 80);
}

static double sometimes_huge(uint64_t bits)
{
    return bits % 7 ? whole(bits) : 2e305;
}

static double with_credits(uint64_t bits)
{
    return (double)(bits % 100) - 30;
}

static int64_t id_of(const Case *test, uint32_t vertex)
{
    return ((int64_t)vertex - test->vertices / 2) * test->id_step;
}

static uint32_t vertex_of(const Case *test, int64_t id)
{
    return id / test->id_step + test->vertices / 2;
}

static double cost_in(const Case *test, const Arc *arc)
{
    return test->count_hops ? 1 : arc->cost;
}

typedef struct Queued {
    double distance;
    uint32_t vertex;
} Queued;

static void push(Queued *heap, size_t *count, Queued item)
{
    size_t at = ++*count;
    for (; at > 1 && heap[at / 2].distance > item.distance; at /= 2)
        heap[at] = heap[at / 2];
    heap[at] = item;
}

static Queued pop(Queued *heap, size_t *count)
{
    Queued top = heap[1];
    Queued last = heap[(*count)--];
    size_t at = 1;
    for (size_t child; (child = 2 * at) <= *count; at = child) {
        child += child < *count && heap[child + 1].distance < heap[child].distance;
        if (heap[child].distance >= last.distance)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return top;
}

static void dijkstra(const Case *test, double *distances)
{
    uint32_t *latest = calloc(test->vertices, sizeof *latest); /* linked lists of arcs, from 1 */
    uint32_t *earlier = calloc(test->arc_count + 1, sizeof *earlier);
    Queued *heap = calloc(test->arc_count + 2, sizeof *heap);
    for (uint32_t arc = 1; arc <= test->arc_count; arc++) {
        earlier[arc] = latest[test->arcs[arc - 1].tail];
        latest[test->arcs[arc - 1].tail] = arc;
    }
    size_t count = 0;
    for (push(heap, &count, (Queued){0, 0}); count > 0;) {
        Queued nearest = pop(heap, &count);
        if (distances[nearest.vertex] != INFINITY)
            continue;
        distances[nearest.vertex] = nearest.distance;
        for (uint32_t number = latest[nearest.vertex]; number; number = earlier[number]) {
            const Arc *arc = &test->arcs[number - 1];
            push(heap, &count, (Queued){nearest.distance + cost_in(test, arc), arc->head});
        }
    }
    free(latest);
    free(earlier);
    free(heap);
}

/* For negative costs: the corridor's arcs are listed in topological order. */
static void relax_in_order(const Case *test, double *distances)
{
    distances[0] = 0;
    for (const Arc *arc = test->arcs; arc < test->arcs + test->arc_count; arc++)
        distances[arc->head] =
            fmin(distances[arc->head], distances[arc->tail] + cost_in(test, arc));
}

static void write_arc(const void *context, uint32_t row, const Chunk *chunk, uint32_t place)
{
    const Case *test = context;
    chunk_value(chunk, EDGE_SOURCE, place)->integer = id_of(test, test->arcs[row].tail);
    chunk_value(chunk, EDGE_TARGET, place)->integer = id_of(test, test->arcs[row].head);
    chunk_value(chunk, COST_COLUMN, place)->real = test->arcs[row].cost;
    chunk_value(chunk, ID_COLUMN, place)->integer = row;
}

typedef struct Way {
    const char *name;
    DeviceChoice device;
    SearchMethod method;
    uint32_t threads;
    uint64_t memory_limit;
} Way;

/* Vertex 0 is the first source; the other ids are drawn at random. */
static Rows solve(const Case *test, PathParameters asked, Way way)
{
    int64_t ids[3 * MANY];
    uint32_t vertex_ids = asked.source_count + asked.target_count;
    for (uint32_t i = 0; i < COUNT_OF(ids); i++)
        ids[i] = i < vertex_ids ? id_of(test, i ? draw(8, i, test->asked_below) : 0)
                                : draw(9, i, test->arc_count);
    /* In a skewed graph, no arc leads to most vertices. */
    if (asked.target_count == 1)
        ids[asked.source_count] = id_of(test, test->arcs[4 * draw(10, 0, test->asked_below)].head);
    asked.layout =
        (EdgeLayout){COST_COLUMN, NO_COLUMN, ID_COLUMN, NEGATIVE_ALLOW, true, WITHOUT_DIRECTIONS};
    asked.method = way.method;
    asked.count_hops = test->count_hops;
    asked.max_distance = asked.pairing == NO_TARGETS ? test->max_distance : INFINITY;
    asked.max_cost = asked.excluded_count ? 200 : INFINITY;
    JobOrder order = {
        .settings = {.threads = way.threads, .gpus.all = true},
        .algorithm = ALGORITHM_SHORTEST_PATHS,
        .device_choice = way.device,
        .output = shape_of_numbers(asked.format.field_count),
    };
    *(way.device == CHOOSE_GPU ? &order.settings.gpu_memory_limit
                               : &order.settings.host_memory_limit) = way.memory_limit;
    memcpy(order.parameters, &asked, sizeof asked);
    return run_job(
        &order, (TestInput[MAX_INPUTS]){[GRAPH_EDGES] = {test, test->arc_count, write_arc,
                                                         .shape = shape_of_numbers(COLUMNS)},
                                        [GRAPH_IDS] = {.value = ids, .value_bytes = sizeof ids}});
}

static const char *fault_in_row(const Case *test, const double *distances, const Rows *rows,
                                uint32_t row, uint32_t *parents)
{
    uint32_t vertex = vertex_of(test, cell_at(rows, row, TREE_VERTEX)->value.integer);
    if (cell_at(rows, row, TREE_DISTANCE)->value.real != distances[vertex])
        return "a wrong distance";
    if (cell_at(rows, row, TREE_PREDECESSOR)->is_null != (vertex == 0))
        return "only the source may lack a predecessor";
    if (vertex == 0)
        return NULL;
    const Arc *arc = &test->arcs[cell_at(rows, row, TREE_EDGE)->value.integer];
    parents[vertex] = vertex_of(test, cell_at(rows, row, TREE_PREDECESSOR)->value.integer);
    bool fits = arc->tail == parents[vertex] && arc->head == vertex &&
                distances[arc->tail] + cost_in(test, arc) == distances[vertex];
    return fits ? NULL : "an edge that is on no shortest path";
}

/* Doubling the steps 32 times takes every vertex to the root, unless there is a cycle. */
static bool is_tree(uint32_t *parents, uint32_t count)
{
    for (int doubling = 0; doubling < 32; doubling++)
        for (uint32_t vertex = 0; vertex < count; vertex++)
            parents[vertex] = parents[parents[vertex]];
    for (uint32_t vertex = 0; vertex < count; vertex++)
        if (parents[vertex] != 0)
            return false;
    return true;
}

static const char *fault_in(const Case *test, const double *distances, const Rows *rows)
{
    uint32_t reached = 0;
    for (uint32_t vertex = 0; vertex < test->vertices; vertex++)
        reached += distances[vertex] != INFINITY && distances[vertex] <= test->max_distance;
    if (reached == 0 || rows->count != reached)
        return "a wrong number of rows";
    uint32_t *parents = calloc(test->vertices, sizeof *parents);
    const char *fault = NULL;
    for (uint32_t row = 0; row < rows->count && !fault; row++)
        fault = fault_in_row(test, distances, rows, row, parents);
    if (!fault && !is_tree(parents, test->vertices))
        fault = "a cycle of predecessors";
    free(parents);
    return fault;
}

static Device *gpu;

static const Way ways[] = {
    {"one thread", CHOOSE_CPU, METHOD_AUTO, 1, 0},
    {"five threads", CHOOSE_CPU, METHOD_AUTO, 5, 0},
    {"mask on the CPU", CHOOSE_CPU, METHOD_MASK, 5, 0},
    {"GPU", CHOOSE_GPU, METHOD_AUTO, 0, 0},
    {"mask on the GPU", CHOOSE_GPU, METHOD_MASK, 0, 0},
};

static void compare_ways(const char *name, const Case *test, PathParameters asked,
                         const Rows *expected)
{
    for (const Way *way = ways + 1; way < ways + COUNT_OF(ways); way++) {
        if (way->device == CHOOSE_GPU && !gpu)
            continue;
        Rows rows = solve(test, asked, *way);
        report(name, way->name, difference(&rows, expected));
        free(rows.cells);
    }
}

static const PathParameters one_tree = {
    .question = ASK_TREES,
    .source_count = 1,
    .format = {4, {FIELD_VERTEX, FIELD_DISTANCE, FIELD_PREDECESSOR, FIELD_EDGE}, false}};

/* test/t checks these against an oracle. Here they run every kernel on every shape. */
static void check_other_questions(const char *graph_name, const Case *test, bool has_negative_costs)
{
    const RowFormat tree = {8,
                            {FIELD_SEQ, FIELD_DEPTH, FIELD_SOURCE, FIELD_PREDECESSOR, FIELD_VERTEX,
                             FIELD_EDGE, FIELD_COST, FIELD_DISTANCE},
                            !has_negative_costs};
    const RowFormat path = {7,
                            {FIELD_STEP, FIELD_SOURCE, FIELD_TARGET, FIELD_VERTEX, FIELD_EDGE,
                             FIELD_FORWARD, FIELD_DISTANCE},
                            false};
    const RowFormat pair = {3, {FIELD_SOURCE, FIELD_TARGET, FIELD_DISTANCE}, false};
    const struct {
        const char *name;
        PathParameters asked;
    } questions[] = {
        {"trees",
         {.question = ASK_TREES, .format = tree, .source_count = 3, .excluded_count = MANY}},
        {"forest", {.question = ASK_FOREST, .format = tree, .source_count = MANY, .reverse = true}},
        {"paths",
         {.question = ASK_PATHS,
          .pairing = EVERY_COMBINATION,
          .format = path,
          .source_count = 3,
          .target_count = MANY}},
        {"paths to one",
         {.question = ASK_PATHS,
          .pairing = EVERY_COMBINATION,
          .format = path,
          .source_count = 5,
          .target_count = 1}},
        {"pairs",
         {.question = ASK_DISTANCES,
          .pairing = ONE_TO_ONE,
          .format = pair,
          .source_count = 9,
          .target_count = 9}},
        {"all pairs", {.question = ASK_DISTANCES, .pairing = ALL_VERTICES, .format = pair}},
    };
    for (size_t i = 0; i < COUNT_OF(questions); i++) {
        if (questions[i].asked.pairing == ALL_VERTICES && test->vertices > 1000)
            continue;
        char name[128];
        snprintf(name, sizeof name, "%s: %s", graph_name, questions[i].name);
        Rows rows = solve(test, questions[i].asked, ways[0]);
        report(name, ways[0].name,
               rows.error.code[0] ? rows.error.message
               : rows.count       ? NULL
                                  : "no rows");
        compare_ways(name, test, questions[i].asked, &rows);
        free(rows.cells);
    }
}

/* Raises the limit until the job fits, so that it runs out at one allocation after another. */
static const char *fault_when_short_of_memory(const Case *test, Device *device,
                                              const Rows *expected)
{
    Way way = {.device = device == gpu ? CHOOSE_GPU : CHOOSE_CPU, .threads = 2};
    for (way.memory_limit = device == gpu ? 1 : BUFFER_BYTES;;
         way.memory_limit += test->arc_count / 4) {
        Rows rows = solve(test, one_tree, way);
        bool fitted = !rows.error.code[0];
        bool right = fitted ? !difference(&rows, expected) : strcmp(rows.error.code, "53200") == 0;
        free(rows.cells);
        if (device->used != 0)
            return "memory is still counted as used";
        if (fitted || !right)
            return right ? NULL : "neither the right rows nor SQLSTATE 53200";
    }
}

typedef enum Extra { ONLY_TREE, OTHER_QUESTIONS, NEARBY_QUESTIONS, STARVATION } Extra;

typedef struct Recipe {
    const char *name;
    Shape *shape;
    Pricing *pricing;
    int64_t id_step;
    bool count_hops;
    double max_distance;
    uint32_t vertices; /* if not the usual number */
    Extra extra;
    const char *method; /* that must have found the tree, if it matters */
} Recipe;

static void check(const Recipe *recipe, uint32_t usual_vertices)
{
    uint32_t vertices = recipe->vertices ? recipe->vertices : usual_vertices;
    Case test = {vertices,
                 4 * vertices,
                 calloc(vertices, 4 * sizeof(Arc)),
                 recipe->id_step,
                 recipe->count_hops,
                 recipe->max_distance,
                 recipe->extra == NEARBY_QUESTIONS ? 6 : vertices};
    for (uint32_t arc = 0; arc < test.arc_count; arc++) {
        test.arcs[arc] = recipe->shape(arc, vertices);
        bool is_loop = test.arcs[arc].tail == test.arcs[arc].head;
        test.arcs[arc].cost = is_loop ? 0 : recipe->pricing(random_bits(7, arc));
    }
    double *distances = malloc(vertices * sizeof *distances);
    for (uint32_t vertex = 0; vertex < vertices; vertex++)
        distances[vertex] = INFINITY;
    (recipe->pricing == with_credits ? relax_in_order : dijkstra)(&test, distances);

    const char *name = recipe->name;
    Rows rows = solve(&test, one_tree, ways[0]);
    report(name, ways[0].name,
           rows.error.code[0] ? rows.error.message : fault_in(&test, distances, &rows));
    compare_ways(name, &test, one_tree, &rows);
    if (recipe->method)
        report(name, recipe->method,
               strcmp(rows.report.method, recipe->method) == 0 ? NULL : "another method");
    if (recipe->extra == OTHER_QUESTIONS || recipe->extra == NEARBY_QUESTIONS)
        check_other_questions(name, &test, recipe->pricing == with_credits);
    if (recipe->extra == STARVATION)
        report(name, "short of host memory",
               fault_when_short_of_memory(&test, devices_cpu(), &rows));
    if (recipe->extra == STARVATION && gpu)
        report(name, "short of GPU memory", fault_when_short_of_memory(&test, gpu, &rows));
    free(rows.cells);
    free(distances);
    free(test.arcs);
}

int main(int argc, char **argv)
{
    bool brief = argc > 1 && strcmp(argv[1], "--brief") == 0;
    const char *prefix = argc > 1 + brief ? argv[1 + brief] : "";
    const int64_t sparse = 30000000000001;
    const uint32_t deep = brief ? 600 : 30000;
    const uint32_t medium = brief ? 900 : 40000;
    const Extra starvation = brief ? ONLY_TREE : STARVATION;
    const Recipe recipes[] = {
        {"grid", grid, whole, 1, false, INFINITY, 0, ONLY_TREE, NULL},
        {"grid within a distance", grid, whole, 3, false, 900, medium, OTHER_QUESTIONS, NULL},
        {"grid nearby", grid, whole, sparse, false, 300, 0, NEARBY_QUESTIONS, "scout"},
        {"grid nearby in hops", grid, whole, 1, true, 4, 0, NEARBY_QUESTIONS, "scout"},
        {"grid in hops", grid, whole, 1, true, INFINITY, 0, ONLY_TREE, NULL},
        {"grid of mostly free arcs", grid, mostly_zero, sparse, false, INFINITY, 0, ONLY_TREE,
         NULL},
        {"grid of all magnitudes", grid, any_magnitude, 1, false, INFINITY, medium, ONLY_TREE,
         NULL},
        {"grid with huge costs", grid, sometimes_huge, 1, false, INFINITY, medium, OTHER_QUESTIONS,
         NULL},
        {"skewed", skewed, whole, 1, false, INFINITY, 0, OTHER_QUESTIONS, NULL},
        {"skewed in hops", skewed, whole, sparse, true, 3, 0, ONLY_TREE, NULL},
        {"shallow", dense_and_skewed, whole, 1, true, INFINITY, 0, OTHER_QUESTIONS, "levels"},
        {"shallow, two hops", dense_and_skewed, whole, 3, true, 2, 0, ONLY_TREE, "levels"},
        {"too deep for levels", dense_corridor, whole, 1, true, INFINITY, medium * 2, ONLY_TREE,
         "window"},
        {"skewed of all magnitudes", skewed, any_magnitude, 1000, false, INFINITY, 0, ONLY_TREE,
         NULL},
        {"uniform", uniform, whole, sparse, false, INFINITY, 0, ONLY_TREE, NULL},
        {"uniform in hops", uniform, whole, 1, true, INFINITY, 0, ONLY_TREE, NULL},
        {"uniform of mostly free arcs", uniform, mostly_zero, 1, false, INFINITY, medium,
         OTHER_QUESTIONS, NULL},
        {"dense enough for Floyd-Warshall", uniform, whole, 1, false, INFINITY, 128,
         OTHER_QUESTIONS, NULL},
        {"star", star, whole, 1, false, INFINITY, 0, ONLY_TREE, NULL},
        {"corridor", corridor, whole, 1, false, INFINITY, deep, ONLY_TREE, NULL},
        {"corridor with free arcs nearby", corridor, often_zero, 1, false, 2, 3000,
         NEARBY_QUESTIONS, "scout"},
        {"corridor with negative costs", corridor, with_credits, 1, false, INFINITY, deep / 30,
         OTHER_QUESTIONS, NULL},
        {"small and dense", uniform, mostly_zero, 1, false, INFINITY, 2000, starvation, NULL},
        {"small and sparse", grid, whole, sparse, false, INFINITY, 2000, starvation, NULL},
        {"one vertex", star, whole, 1, false, INFINITY, 1, ONLY_TREE, NULL},
    };
    devices_configure(&(Settings){.gpus.all = true});
    gpu = devices_pick_gpu(&(Error){0});
    for (size_t i = 0; i < COUNT_OF(recipes); i++)
        if (strncmp(recipes[i].name, prefix, strlen(prefix)) == 0)
            check(&recipes[i], brief ? 6000 : 250000);
    if (!gpu)
        puts("# no GPU is usable, so the kernels did not run");
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
