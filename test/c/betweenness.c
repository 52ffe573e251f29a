/*
 * Betweenness against the textbook's method in long doubles, and the same bits from each device and
 * number of threads. Usage: betweenness [--brief].
 */
#include <math.h>

#include "common/ordering.h"
#include "common/random.h"
#include "edge_layout.h"
#include "graph/betweenness/parameters.h"
#include "jobs.h"

typedef enum Shape {
    GRID,   /* deep and narrow, as roads are */
    SKEWED, /* vertices for threads, warps and teams, with loops and parallel edges */
    LAYERS  /* each joined to all of the next, so the counts outgrow a double */
} Shape;

typedef enum Costs { HOPS, TIED, SPREAD, SOME_FREE } Costs;

typedef struct Case {
    const char *name;
    Shape shape;
    uint32_t length;
    uint32_t width; /* for SKEWED, the edges for each vertex */
    Costs costs;
    bool directed;
    uint32_t samples;
} Case;

typedef struct Arc {
    uint32_t tail, head;
    double cost;
    long double score;
} Arc;

static uint32_t vertices_of(const Case *test)
{
    return test->length * (test->shape == SKEWED ? 1 : test->width);
}

static uint32_t rows_of(const Case *test)
{
    return vertices_of(test) * (test->shape == GRID ? 2 : test->width);
}

/* An edge that would leave the graph is a loop. */
static Arc edge_of(const Case *test, uint32_t row)
{
    uint32_t vertices = vertices_of(test);
    uint32_t tail = row % vertices;
    uint32_t turn = row / vertices;
    uint32_t head;
    if (test->shape == GRID) {
        head = turn ? tail + test->width : tail + ((tail + 1) % test->width != 0);
    } else if (test->shape == LAYERS) {
        head = (tail / test->width + 1) * test->width + turn;
    } else {
        double place = (double)(random_bits(1, row) >> 11) / 0x1p53;
        head = (uint32_t)(pow(place, 6) * vertices);
    }
    head = head < vertices ? head : tail;
    uint64_t bits = random_bits(2, row);
    const double costs[] = {[HOPS] = 1,
                            [TIED] = test->shape == LAYERS ? 2 : (double)(1 + bits % 3),
                            [SPREAD] = (double)(1 + bits % 1000) * (double)(1 << bits % 17),
                            [SOME_FREE] = (double)(bits % 4)};
    bool is_turned = test->shape == SKEWED && bits >> 63;
    return (Arc){is_turned ? head : tail, is_turned ? tail : head, .cost = costs[test->costs]};
}

static void write_edge(const void *context, uint32_t row, const Chunk *chunk, uint32_t place)
{
    Arc edge = edge_of(context, row);
    chunk_value(chunk, EDGE_SOURCE, place)->integer = edge.tail;
    chunk_value(chunk, EDGE_TARGET, place)->integer = edge.head;
    chunk_value(chunk, 2, place)->real = edge.cost;
}

typedef struct Vertex {
    uint32_t first_arc;
    bool is_queued;
    double distance;
    long double paths, dependency, score;
} Vertex;

typedef struct Keyed {
    uint64_t key; /* first, for compare_keys */
    uint32_t vertex;
} Keyed;

typedef struct Oracle {
    uint32_t vertex_count, arc_count;
    Vertex *vertices;
    Arc *arcs; /* sorted, and only the cheapest between two vertices */
    Keyed *order;
} Oracle;

static Arc *arcs_from(const Oracle *oracle, uint32_t vertex)
{
    return oracle->arcs + oracle->vertices[vertex].first_arc;
}

static int compare_ends(const void *left, const void *right)
{
    const Arc *a = left;
    const Arc *b = right;
    return COMPARE_OR(a->tail, b->tail, COMPARE(a->head, b->head));
}

/* A free arc is given a cost that is tiny, but that whole distances can still hold exactly. */
static void list_arcs(const Case *test, Oracle *oracle)
{
    uint32_t count = 0;
    Arc *arcs = oracle->arcs = zeroed_array(2 * (size_t)rows_of(test), sizeof(Arc));
    for (uint32_t row = 0; row < rows_of(test); row++) {
        Arc edge = edge_of(test, row);
        edge.cost = GREATER(edge.cost, 0x1p-20);
        arcs[count++] = edge;
        if (!test->directed)
            arcs[count++] = (Arc){edge.head, edge.tail, .cost = edge.cost};
    }
    qsort(arcs, count, sizeof *arcs, compare_ends);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (kept > 0 && compare_ends(&arcs[i], &arcs[kept - 1]) == 0)
            arcs[kept - 1].cost = LESSER(arcs[kept - 1].cost, arcs[i].cost);
        else
            arcs[kept++] = arcs[i];
    }
    oracle->arc_count = kept;
    for (uint32_t vertex = 0, arc = 0; vertex <= oracle->vertex_count; vertex++) {
        while (arc < kept && arcs[arc].tail < vertex)
            arc++;
        oracle->vertices[vertex].first_arc = arc;
    }
}

/* By Bellman and Ford's method, with a ring of the vertices that have changed. */
static void find_distances(const Oracle *oracle, uint32_t source)
{
    Vertex *vertices = oracle->vertices;
    Keyed *ring = oracle->order;
    vertices[source].distance = 0;
    ring[0].vertex = source;
    for (size_t next = 0, end = 1; next < end; next++) {
        uint32_t tail = ring[next % oracle->vertex_count].vertex;
        vertices[tail].is_queued = false;
        for (Arc *arc = arcs_from(oracle, tail); arc < arcs_from(oracle, tail + 1); arc++) {
            Vertex *head = &vertices[arc->head];
            if (vertices[tail].distance + arc->cost >= head->distance)
                continue;
            head->distance = vertices[tail].distance + arc->cost;
            if (!head->is_queued)
                ring[end++ % oracle->vertex_count].vertex = arc->head;
            head->is_queued = true;
        }
    }
}

static void add_source(const Oracle *oracle, uint32_t source, long double scale)
{
    Vertex *vertices = oracle->vertices;
    for (uint32_t vertex = 0; vertex < oracle->vertex_count; vertex++) {
        vertices[vertex].distance = INFINITY;
        vertices[vertex].paths = vertex == source;
        vertices[vertex].dependency = 0;
    }
    find_distances(oracle, source);
    uint32_t reached = 0;
    for (uint32_t vertex = 0; vertex < oracle->vertex_count; vertex++)
        if (isfinite(vertices[vertex].distance))
            oracle->order[reached++] = (Keyed){order_key(vertices[vertex].distance), vertex};
    qsort(oracle->order, reached, sizeof(Keyed), compare_keys);
    for (uint32_t i = 0; i < reached; i++)
        for (Arc *arc = arcs_from(oracle, oracle->order[i].vertex);
             arc < arcs_from(oracle, oracle->order[i].vertex + 1); arc++)
            if (vertices[arc->tail].distance + arc->cost == vertices[arc->head].distance)
                vertices[arc->head].paths += vertices[arc->tail].paths;
    for (uint32_t i = reached; i-- > 0;) {
        Vertex *tail = &vertices[oracle->order[i].vertex];
        for (Arc *arc = arcs_from(oracle, oracle->order[i].vertex);
             arc < arcs_from(oracle, oracle->order[i].vertex + 1); arc++) {
            const Vertex *head = &vertices[arc->head];
            if (tail->distance + arc->cost != head->distance)
                continue;
            long double carried = tail->paths / head->paths * (1 + head->dependency);
            tail->dependency += carried;
            arc->score += carried * scale;
        }
        tail->score += i > 0 ? tail->dependency * scale : 0;
    }
}

static Oracle solve(const Case *test)
{
    uint32_t count = vertices_of(test);
    Oracle oracle = {count, .vertices = zeroed_array(count, sizeof(Vertex)),
                     .order = zeroed_array(count, sizeof(Keyed))};
    list_arcs(test, &oracle);
    Keyed *drawn = zeroed_array(count, sizeof(Keyed));
    for (uint32_t vertex = 0; vertex < count; vertex++)
        drawn[vertex] = (Keyed){random_bits(0, vertex), vertex};
    qsort(drawn, count, sizeof(Keyed), compare_keys);
    uint32_t sources = test->samples ? test->samples : count;
    for (uint32_t i = 0; i < sources; i++)
        add_source(&oracle, drawn[i].vertex, (long double)count / sources / (2 - test->directed));
    free(drawn);
    return oracle;
}

static long double score_of_arc(const Oracle *oracle, uint32_t tail, uint32_t head)
{
    const Arc *arc = bsearch(&(Arc){tail, .head = head}, oracle->arcs, oracle->arc_count,
                             sizeof(Arc), compare_ends);
    return arc ? arc->score : NAN;
}

static const char *mismatch(const char *what, size_t place, long double got, long double wanted)
{
    static char fault[160];
    snprintf(fault, sizeof fault, "%s %zu has %.17Lg, and not %.17Lg", what, place, got, wanted);
    return fabsl(got - wanted) <= 1e-7 + 1e-10 * wanted ? NULL : fault;
}

static const char *fault_in_vertices(const Oracle *oracle, const Rows *rows)
{
    const char *fault = rows->count == oracle->vertex_count ? NULL : "a vertex is missing";
    for (size_t row = 0; !fault && row < rows->count; row++)
        fault = mismatch("vertex", row, cell_at(rows, row, VERTEX_SCORE)->value.real,
                         oracle->vertices[row].score);
    return fault;
}

/* All the rows between two vertices must add up to the oracle's one arc. */
static const char *fault_in_edges(const Case *test, const Oracle *oracle, const Rows *rows)
{
    const char *fault = rows->count == rows_of(test) ? NULL : "an edge is missing";
    Oracle summed = *oracle;
    summed.arcs = zeroed_array(oracle->arc_count, sizeof(Arc));
    for (uint32_t i = 0; i < oracle->arc_count; i++)
        summed.arcs[i] = (Arc){oracle->arcs[i].tail, .head = oracle->arcs[i].head};
    for (size_t row = 0; row < rows->count; row++) {
        Arc ends = {cell_at(rows, row, SCORED_SOURCE)->value.integer,
                    .head = cell_at(rows, row, SCORED_TARGET)->value.integer};
        Arc *arc = bsearch(&ends, summed.arcs, summed.arc_count, sizeof(Arc), compare_ends);
        if (arc)
            arc->score += cell_at(rows, row, EDGE_SCORE)->value.real;
    }
    for (uint32_t i = 0; !fault && i < oracle->arc_count; i++) {
        const Arc *arc = &oracle->arcs[i];
        long double got = summed.arcs[i].score;
        long double wanted = arc->score;
        if (!test->directed) {
            got += score_of_arc(&summed, arc->head, arc->tail);
            wanted += score_of_arc(oracle, arc->head, arc->tail);
        }
        fault = mismatch("an edge at vertex", arc->tail, got, wanted);
    }
    free(summed.arcs);
    return fault;
}

static Rows run(const Case *test, bool of_edges, DeviceChoice device, int threads)
{
    JobOrder order = {.settings = {.threads = threads, .gpus.all = true},
                      .algorithm = ALGORITHM_BETWEENNESS,
                      .device_choice = device,
                      .output =
                          shape_of_numbers(of_edges ? EDGE_SCORE_COLUMNS : VERTEX_SCORE_COLUMNS)};
    BetweennessParameters asked = {{test->costs == HOPS ? NO_COLUMN : 2, NO_COLUMN, NO_COLUMN,
                                    NEGATIVE_ERROR, test->directed, WITHOUT_DIRECTIONS},
                                   .samples = test->samples,
                                   .of_edges = of_edges};
    memcpy(order.parameters, &asked, sizeof asked);
    return run_job(&order, (TestInput[MAX_INPUTS]){
                               {test, rows_of(test), write_edge, .shape = shape_of_numbers(3)}});
}

static const char *fault_in(const Case *test, const Oracle *oracle, const Rows *rows)
{
    if (rows->error.code[0])
        return rows->error.message;
    return rows->columns == EDGE_SCORE_COLUMNS ? fault_in_edges(test, oracle, rows)
                                               : fault_in_vertices(oracle, rows);
}

/* With 8 threads and fewer than 4 sources, the CPU shares wide rounds as a GPU does. */
static void check(const Case *test, bool first_of_edges, bool last_of_edges, bool has_gpu)
{
    Oracle oracle = solve(test);
    for (int of_edges = first_of_edges; of_edges <= last_of_edges; of_edges++) {
        char name[96];
        snprintf(name, sizeof name, "%s of %s", of_edges ? "edges" : "vertices", test->name);
        Rows first = run(test, of_edges, CHOOSE_CPU, 1);
        report(name, "one thread", fault_in(test, &oracle, &first));
        for (int on_gpu = 0; on_gpu <= has_gpu; on_gpu++) {
            Rows rows = run(test, of_edges, on_gpu ? CHOOSE_GPU : CHOOSE_CPU, 8);
            const char *fault = difference(&rows, &first);
            const char *detail = fault ? fault_in(test, &oracle, &rows) : NULL;
            report(name, on_gpu ? "gpu" : "eight threads", detail ? detail : fault);
            free(rows.cells);
        }
        free(first.cells);
    }
    free(oracle.vertices);
    free(oracle.arcs);
    free(oracle.order);
}

int main(int argc, char **argv)
{
    bool is_brief = argc > 1 && strcmp(argv[1], "--brief") == 0;
    uint32_t scale = is_brief ? 1 : 2;
    const Case cases[] = {
        {"one vertex", GRID, 1, 1, TIED, false, 0},
        {"a grid with more sources than lanes", GRID, 27, 20, TIED, false, 0},
        {"a one-way grid", GRID, 12, 12, HOPS, true, 0},
        {"a grid by hops", GRID, 100 * scale, 100, HOPS, false, 3},
        {"a grid with spread costs", GRID, 50 * scale, 100, SPREAD, false, 5},
        {"a grid with free edges", GRID, 50 * scale, 50, SOME_FREE, false, 5},
        {"many thin layers", LAYERS, 3000, 3, HOPS, false, 3},
        {"layers for warps", LAYERS, 30, 20, TIED, true, 9},
        {"hubs by hops", SKEWED, 33000, scale, HOPS, false, 3},
        {"one-way hubs by hops", SKEWED, 6000 * scale, 7, HOPS, true, 3},
        {"hubs by cost", SKEWED, 6000 * scale, 4, TIED, false, 3},
        {"one-way hubs with free edges", SKEWED, 6000 * scale, 7, SOME_FREE, true, 3},
        {"hubs in narrow rounds", SKEWED, 6000, 2, SPREAD, false, 12},
        {"small components", SKEWED, 300, 1, TIED, true, 0},
    };
    devices_configure(&(Settings){.gpus.all = true});
    Error why;
    bool has_gpu = devices_pick_gpu(&why) != NULL;
    /* A brief run scores vertices and edges by turns. */
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check(&cases[i], is_brief && i % 2, !is_brief || i % 2, has_gpu);
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
