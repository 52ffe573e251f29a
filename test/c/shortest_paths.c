/*
 * Runs the shortest-path algorithm without a server, on every device there is, over graphs shaped
 * to fill each queue and cross each threshold in the kernels. Distances must equal those of the
 * Dijkstra below, parents must form a tree, and all devices, methods and thread counts must give
 * the same bytes. With --brief the graphs are small enough for compute-sanitizer.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/random.h"
#include "engine/algorithm.h"
#include "engine/devices.h"
#include "graph/graph.h"
#include "graph/parameters.h"

enum { COST_COLUMN = 2, ID_COLUMN, COLUMNS, CHUNK_ROWS = 10007 };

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

static double whole(uint64_t bits)
{
    return (double)(1 + bits % 255);
}

static double mostly_zero(uint64_t bits)
{
    return bits % 3 ? 0 : 0.1;
}

static double any_magnitude(uint64_t bits)
{
    return ldexp(1 + (double)(bits % 1000) / 1000, (int)(bits / 1000 % 160) - 80);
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

static bool keep_going(void *context, Progress progress)
{
    (void)context, (void)progress;
    return true;
}

/* The chunks come last first, as they might from parallel readers. */
static bool load(const Case *test, Input *input)
{
    static Value values[CHUNK_ROWS * COLUMNS];
    Chunk chunk = chunk_over(values, CHUNK_ROWS, COLUMNS, false);
    for (chunk.position = divide_up(test->arc_count, CHUNK_ROWS); chunk.position--;) {
        uint32_t first = chunk.position * CHUNK_ROWS;
        chunk.rows = LESSER(test->arc_count - first, CHUNK_ROWS);
        for (uint32_t row = 0; row < chunk.rows; row++) {
            const Arc *arc = &test->arcs[first + row];
            chunk_value(&chunk, EDGE_SOURCE, row)->integer = id_of(test, arc->tail);
            chunk_value(&chunk, EDGE_TARGET, row)->integer = id_of(test, arc->head);
            chunk_value(&chunk, COST_COLUMN, row)->real = arc->cost;
            chunk_value(&chunk, ID_COLUMN, row)->integer = first + row;
        }
        if (!input_append(input, &chunk))
            return false;
    }
    return input_seal(input);
}

/* Returns the rows in host memory, or a chunk without values and the error. */
static Chunk solve(const Case *test, Device *device, SearchMethod method, Error *error)
{
    PathParameters parameters = {{COST_COLUMN, NO_COLUMN, ID_COLUMN, NEGATIVE_ALLOW, true},
                                 id_of(test, 0),
                                 test->max_distance,
                                 test->count_hops,
                                 method};
    Monitor *monitor = monitor_create(keep_going, NULL);
    Input input = {.workspace = workspace_open(device, monitor), .columns = COLUMNS};
    Output output = {0};
    Chunk rows = {0};
    if (load(test, &input) &&
        algorithms[ALGORITHM_SHORTEST_PATHS]->run(&input, &parameters, &output)) {
        uint32_t count = output.rows.rows;
        rows = chunk_over(calloc(1, chunk_bytes(count, TREE_COLUMNS, true)), count, TREE_COLUMNS,
                          true);
        rows.rows = count;
        workspace_copy_rows(input.workspace, &rows, &output.rows, 0, TREE_COLUMNS);
    }
    *error = monitor_error(monitor);
    input_release(&input);
    workspace_close(input.workspace);
    monitor_destroy(monitor);
    return rows;
}

static const char *fault_in_row(const Case *test, const double *distances, const Chunk *rows,
                                uint32_t row, uint32_t *parents)
{
    uint32_t vertex = vertex_of(test, chunk_value(rows, TREE_VERTEX, row)->integer);
    Value distance = *chunk_value(rows, TREE_DISTANCE, row);
    if ((test->count_hops ? (double)distance.integer : distance.real) != distances[vertex])
        return "a wrong distance";
    if (chunk_is_null(rows, TREE_PREDECESSOR, row) != (vertex == 0))
        return "only the source may lack a predecessor";
    if (vertex == 0)
        return NULL;
    const Arc *arc = &test->arcs[chunk_value(rows, TREE_EDGE, row)->integer];
    parents[vertex] = vertex_of(test, chunk_value(rows, TREE_PREDECESSOR, row)->integer);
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

static const char *fault_in(const Case *test, const double *distances, const Chunk *rows)
{
    uint32_t reached = 0;
    for (uint32_t vertex = 0; vertex < test->vertices; vertex++)
        reached += distances[vertex] != INFINITY && distances[vertex] <= test->max_distance;
    if (reached == 0 || rows->rows != reached)
        return "a wrong number of rows";
    uint32_t *parents = calloc(test->vertices, sizeof *parents);
    const char *fault = NULL;
    for (uint32_t row = 0; row < rows->rows && !fault; row++)
        fault = fault_in_row(test, distances, rows, row, parents);
    if (!fault && !is_tree(parents, test->vertices))
        fault = "a cycle of predecessors";
    free(parents);
    return fault;
}

static bool same_rows(const Chunk *a, const Chunk *b)
{
    return a->values && b->values && a->rows == b->rows &&
           memcmp(a->values, b->values, chunk_bytes(a->rows, TREE_COLUMNS, true)) == 0;
}

static Device *gpu;
static int failures;

static void report(const char *name, const char *variant, const char *fault)
{
    printf("%s - %s, %s%s%s\n", fault ? "not ok" : "ok", name, variant, fault ? ": " : "",
           fault ? fault : "");
    failures += fault != NULL;
}

static void configure(uint32_t threads, uint64_t memory_limit)
{
    devices_configure(&(Settings){threads, memory_limit, memory_limit, {.all = true}});
    Error no_gpu;
    gpu = devices_pick_gpu(&no_gpu);
}

static void compare(const char *name, const char *variant, const Case *test, Device *device,
                    SearchMethod method, const Chunk *expected)
{
    Error error;
    Chunk rows = solve(test, device, method, &error);
    report(name, variant,
           !rows.values                 ? error.message
           : same_rows(&rows, expected) ? NULL
                                        : "other rows");
    free(rows.values);
}

/* Raises the limit until the job fits, so that it runs out at one allocation after another. */
static const char *fault_when_short_of_memory(const Case *test, Device *device,
                                              const Chunk *expected)
{
    for (uint64_t limit = 1;; limit += test->arc_count / 4) {
        configure(2, limit);
        Error error;
        Chunk rows = solve(test, device, METHOD_AUTO, &error);
        bool fitted = rows.values != NULL;
        bool right = fitted ? same_rows(&rows, expected) : strcmp(error.code, "53200") == 0;
        free(rows.values);
        if (device->used != 0)
            return "memory is still counted as used";
        if (fitted || !right)
            return right ? NULL : "neither the right rows nor SQLSTATE 53200";
    }
}

typedef struct Recipe {
    const char *name;
    Shape *shape;
    Pricing *pricing;
    int64_t id_step;
    bool count_hops;
    double max_distance;
    uint32_t vertices; /* if not the usual number */
    bool starve;
} Recipe;

static void check(const Recipe *recipe, uint32_t usual_vertices)
{
    uint32_t vertices = recipe->vertices ? recipe->vertices : usual_vertices;
    Case test = {vertices,        4 * vertices,       calloc(vertices, 4 * sizeof(Arc)),
                 recipe->id_step, recipe->count_hops, recipe->max_distance};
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
    configure(1, 0);
    Error error;
    Chunk rows = solve(&test, devices_cpu(), METHOD_AUTO, &error);
    report(name, "one thread", rows.values ? fault_in(&test, distances, &rows) : error.message);
    configure(5, 0);
    compare(name, "five threads", &test, devices_cpu(), METHOD_AUTO, &rows);
    compare(name, "mask on the CPU", &test, devices_cpu(), METHOD_MASK, &rows);
    if (gpu) {
        compare(name, "GPU", &test, gpu, METHOD_AUTO, &rows);
        compare(name, "mask on the GPU", &test, gpu, METHOD_MASK, &rows);
    }
    if (recipe->starve)
        report(name, "short of host memory",
               fault_when_short_of_memory(&test, devices_cpu(), &rows));
    if (recipe->starve && gpu)
        report(name, "short of GPU memory", fault_when_short_of_memory(&test, gpu, &rows));
    free(rows.values);
    free(distances);
    free(test.arcs);
}

int main(int argc, char **argv)
{
    bool brief = argc > 1 && strcmp(argv[1], "--brief") == 0;
    const int64_t sparse = 30000000000001;
    const uint32_t deep = brief ? 600 : 30000;
    const Recipe recipes[] = {
        {"grid", grid, whole, 1, false, INFINITY, 0, false},
        {"grid within a distance", grid, whole, 3, false, 900, 0, false},
        {"grid in hops", grid, whole, 1, true, INFINITY, 0, false},
        {"grid of mostly free arcs", grid, mostly_zero, sparse, false, INFINITY, 0, false},
        {"grid of all magnitudes", grid, any_magnitude, 1, false, INFINITY, 40000 >> 6 * brief,
         false},
        {"skewed", skewed, whole, 1, false, INFINITY, 0, false},
        {"skewed in hops", skewed, whole, sparse, true, 3, 0, false},
        {"skewed of all magnitudes", skewed, any_magnitude, 1000, false, INFINITY, 0, false},
        {"uniform", uniform, whole, sparse, false, INFINITY, 0, false},
        {"uniform of mostly free arcs", uniform, mostly_zero, 1, false, INFINITY, 0, false},
        {"star", star, whole, 1, false, INFINITY, 0, false},
        {"corridor", corridor, whole, 1, false, INFINITY, deep, false},
        {"corridor with negative costs", corridor, with_credits, 1, false, INFINITY, deep / 3,
         false},
        {"small and dense", uniform, mostly_zero, 1, false, INFINITY, 2000, !brief},
        {"small and sparse", grid, whole, sparse, false, INFINITY, 2000, !brief},
        {"one vertex", star, whole, 1, false, INFINITY, 1, false},
    };
    for (size_t i = 0; i < COUNT_OF(recipes); i++)
        check(&recipes[i], brief ? 6000 : 250000);
    if (!gpu)
        puts("# no GPU is usable, so the kernels did not run");
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
