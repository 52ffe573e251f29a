/* Connected components on each device, against labels that spread. Usage: components [--brief]. */
#include "common/random.h"
#include "edge_layout.h"
#include "graph/parameters.h"
#include "jobs.h"

typedef struct Case {
    uint32_t vertices;
    uint32_t edges; /* beside a loop at each vertex, so that none is missing */
} Case;

static uint32_t end_of(const Case *test, uint32_t row, int end)
{
    return row < test->vertices ? row : random_bits(end + 1, row) % GREATER(test->vertices, 1);
}

static void write_edge(const void *context, uint32_t row, const Chunk *chunk, uint32_t place)
{
    for (int end = EDGE_SOURCE; end <= EDGE_TARGET; end++)
        chunk_value(chunk, end, place)->integer = end_of(context, row, end);
}

static const char *fault_in(const Case *test, const Rows *rows)
{
    if (rows->error.code[0] || rows->count != test->vertices)
        return rows->error.code[0] ? rows->error.message : "a vertex is missing";
    uint32_t *labels = calloc(2 * (size_t)test->vertices, sizeof *labels);
    if (!labels)
        abort();
    uint32_t *sizes = labels + test->vertices;
    for (uint32_t vertex = 0; vertex < test->vertices; vertex++)
        labels[vertex] = vertex;
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t row = test->vertices; row < test->vertices + test->edges; row++) {
            uint32_t *source = &labels[end_of(test, row, EDGE_SOURCE)];
            uint32_t *target = &labels[end_of(test, row, EDGE_TARGET)];
            changed |= *source != *target;
            *source = *target = LESSER(*source, *target);
        }
    }
    for (uint32_t vertex = 0; vertex < test->vertices; vertex++)
        sizes[labels[vertex]]++;
    bool is_right = true;
    for (uint32_t vertex = 0; vertex < test->vertices; vertex++)
        is_right &= cell_at(rows, vertex, 0)->value.integer == vertex &&
                    cell_at(rows, vertex, 1)->value.integer == labels[vertex] &&
                    cell_at(rows, vertex, 2)->value.integer == sizes[labels[vertex]];
    free(labels);
    return is_right ? NULL : "a wrong row";
}

static void check(Case test, DeviceChoice device)
{
    JobOrder order = {.settings = {.threads = 4, .gpus.all = true},
                      .algorithm = ALGORITHM_COMPONENTS,
                      .device_choice = device,
                      .output = shape_of_numbers(3)};
    EdgeLayout layout = {NO_COLUMN, NO_COLUMN, NO_COLUMN, NEGATIVE_ERROR, true, WITHOUT_DIRECTIONS};
    memcpy(order.parameters, &layout, sizeof layout);
    Rows rows =
        run_job(&order, (TestInput[MAX_INPUTS]){{&test, test.vertices + test.edges, write_edge,
                                                 .shape = shape_of_numbers(2)}});
    char name[64];
    snprintf(name, sizeof name, "%u vertices and %u edges", test.vertices, test.edges);
    report(name, device == CHOOSE_GPU ? "gpu" : "cpu", fault_in(&test, &rows));
    free(rows.cells);
}

int main(int argc, char **argv)
{
    uint32_t many = argc > 1 && strcmp(argv[1], "--brief") == 0 ? 30000 : 500000;
    const Case cases[] = {
        {1, 0}, {33, 20}, {many, many / 4}, {many, many * 3 / 5}, {many, 5 * many}};
    devices_configure(&(Settings){.gpus.all = true});
    Error why;
    bool has_gpu = devices_pick_gpu(&why) != NULL;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        check(cases[i], CHOOSE_CPU);
        if (has_gpu)
            check(cases[i], CHOOSE_GPU);
    }
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
