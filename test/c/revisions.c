/*
 * On each device, a graph that is derived from older versions answers as one built from all its
 * rows does. Usage: revisions [--brief].
 */
#include <math.h>

#include "common/random.h"
#include "edge_layout.h"
#include "graph/paths/parameters.h"
#include "jobs.h"

#define PARTS 16
#define EDITS 20

enum { COST = EDGE_TARGET + 1, ID, COLUMNS };

typedef enum Edit { NEW_COSTS, MOVED_ROWS, NEW_ENDS, NEW_VERTICES, CLOSURES, EDIT_KINDS } Edit;

typedef struct Table {
    const char *name;
    uint32_t hub_share; /* one row in this many leaves vertex 0 */
    int64_t id_step;
    bool directed;
    uint32_t count;
    Value (*rows)[COLUMNS];
    PartKey parts[PARTS];
    uint64_t draws;
} Table;

static uint32_t draw(Table *table, uint32_t below)
{
    return random_bits(7, table->draws++) % GREATER(below, 1);
}

static int64_t some_vertex(Table *table)
{
    return draw(table, table->count / 3) * table->id_step;
}

static void write_row(const void *table, uint32_t row, const Chunk *chunk, uint32_t place)
{
    for (int column = 0; column < COLUMNS; column++)
        *chunk_value(chunk, column, place) = ((const Table *)table)->rows[row][column];
}

static Value *row_to_change(Table *table, uint32_t part)
{
    uint32_t rows = table->count / PARTS;
    table->parts[part].rows.low++;
    return table->rows[part * rows + draw(table, rows)];
}

static void edit(Table *table, Edit kind)
{
    uint32_t parts[] = {draw(table, PARTS), draw(table, PARTS)};
    for (int i = 0; i < EDITS; i++) {
        Value *row = row_to_change(table, parts[0]);
        Value *other = row_to_change(table, parts[1]);
        Value copy[COLUMNS];
        if (kind == NEW_COSTS && row[COST].real != INFINITY)
            row[COST].real = draw(table, 9);
        if (kind == MOVED_ROWS) {
            memcpy(copy, row, sizeof copy);
            memmove(row, other, sizeof copy);
            memcpy(other, copy, sizeof copy);
        }
        if (kind == NEW_ENDS)
            row[draw(table, 2)].integer = some_vertex(table);
        if (kind == NEW_VERTICES)
            row[draw(table, 2)].integer = some_vertex(table) * 2 - 50 * table->id_step + i % 3;
        if (kind == CLOSURES)
            row[COST].real = row[COST].real == INFINITY ? 1 : INFINITY;
    }
}

static Rows ask(const Table *table, DeviceChoice device, AlgorithmId algorithm, bool is_kept)
{
    PathParameters asked = {
        {COST, NO_COLUMN, ID, NEGATIVE_ERROR, table->directed, WITHOUT_DIRECTIONS},
        .question = ASK_TREES,
        .format = {4, {FIELD_VERTEX, FIELD_DISTANCE, FIELD_PREDECESSOR, FIELD_EDGE}, false},
        .source_count = 1,
        .max_distance = INFINITY,
        .max_cost = INFINITY};
    bool is_tree = algorithm == ALGORITHM_SHORTEST_PATHS;
    JobOrder order = {.settings = {.threads = 4, .gpus.all = true},
                      .algorithm = algorithm,
                      .device_choice = device,
                      .output = shape_of_numbers(is_tree ? 4 : 3)};
    memcpy(order.parameters, &asked, sizeof asked);
    Hasher hasher = hasher_start((Digest){0});
    hasher_add_bytes(&hasher, table->parts, sizeof table->parts);
    ResidentKey key = {hasher_finish(hasher), .versions = 2, PARTS, .can_send_parts = true};
    return run_job(&order,
                   (TestInput[MAX_INPUTS]){
                       {table, table->count, write_row, shape_of_numbers(COLUMNS),
                        .key = is_kept ? &key : NULL, table->parts},
                       {.value = is_tree ? &(int64_t){0} : NULL, is_tree ? sizeof(int64_t) : 0}});
}

static bool was_derived(const Rows *rows)
{
    return detail_named(&rows->report, "rows_kept") != NULL;
}

static const char *compare(const Table *table, DeviceChoice device, AlgorithmId algorithm,
                           bool derives)
{
    Rows kept = ask(table, device, algorithm, true);
    Rows whole = ask(table, CHOOSE_CPU, algorithm, false);
    const char *fault = kept.error.code[0] || whole.count < 2 ? "no rows"
                        : was_derived(&kept) != derives       ? "it was not made as expected"
                        : difference(&kept, &whole)           ? "other rows"
                                                              : NULL;
    free(kept.cells);
    free(whole.cells);
    return fault;
}

static uint64_t memory_held(Device *device)
{
    return device_used(device) - (device == devices_cpu() ? buffers_idle_bytes(device) : 0);
}

static const char *run_edits(Table *table, DeviceChoice choice, Device *device)
{
    const char *fault = compare(table, choice, ALGORITHM_SHORTEST_PATHS, false);
    uint64_t one_version = memory_held(device);
    for (int step = 0; !fault && step < 3 * EDIT_KINDS; step++) {
        edit(table, step % EDIT_KINDS);
        fault = compare(table, choice, ALGORITHM_SHORTEST_PATHS, true);
        fault = fault ? fault : compare(table, choice, ALGORITHM_COMPONENTS, false);
        if (step == NEW_COSTS && table->hub_share == 0 && memory_held(device) > one_version * 7 / 4)
            fault = "new costs do not share the topology";
    }
    size_t count;
    free(resident_list((Provenance){0}, true, &count));
    return fault ? fault : memory_held(device) > 0 ? "memory is left" : NULL;
}

static void check(Table table, DeviceChoice choice, Device *device)
{
    table.rows = calloc(table.count, sizeof *table.rows);
    if (!table.rows)
        abort();
    for (uint32_t row = 0; row < table.count; row++) {
        bool leaves_first = row < 3 || draw(&table, table.hub_share) == 1;
        table.rows[row][EDGE_SOURCE].integer = leaves_first ? 0 : some_vertex(&table);
        table.rows[row][EDGE_TARGET].integer = some_vertex(&table);
        table.rows[row][COST].real = draw(&table, 50) ? draw(&table, 9) : INFINITY;
        table.rows[row][ID].integer = row / 2;
    }
    for (uint32_t part = 0; part < PARTS; part++)
        table.parts[part] = (PartKey){part, {1, 1}};
    report(table.name, choice == CHOOSE_GPU ? "gpu" : "cpu", run_edits(&table, choice, device));
    free(table.rows);
}

int main(int argc, char **argv)
{
    uint32_t count = PARTS * (argc > 1 && strcmp(argv[1], "--brief") == 0 ? 300 : 3000);
    const Table tables[] = {{"dense ids", 0, 1, true, .count = count},
                            {"sparse ids, undirected", 0, 1000003, false, .count = count},
                            {"a hub", 4, 1, true, .count = count}};
    devices_configure(&(Settings){.gpus.all = true});
    Error why;
    Device *gpu = devices_pick_gpu(&why);
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        check(tables[i], CHOOSE_CPU, devices_cpu());
        if (gpu)
            check(tables[i], CHOOSE_GPU, gpu);
    }
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
