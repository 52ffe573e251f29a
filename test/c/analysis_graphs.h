/* Seeded edge tables of many shapes, for the tests of PageRank and of spanning forests. */
#pragma once

#include "common/random.h"
#include "edge_layout.h"
#include "graph/parameters.h"
#include "jobs.h"

enum { TABLE_COST = 2, TABLE_ID, TABLE_COLUMNS };

typedef enum Shape { SCATTERED, SKEWED, STAR, CHAIN, LATTICE } Shape;

typedef struct EdgeTable {
    const char *name;
    Shape shape;
    uint32_t vertices;
    uint32_t edges;   /* beside a loop at each even vertex and an arc to or from each odd one */
    uint32_t costs;   /* they are whole numbers below this; with 0, they fall from row to row */
    bool is_reversed; /* only the order of the rows */
} EdgeTable;

typedef struct TableRow {
    uint32_t ends[2];
    double cost;
    int64_t id;
} TableRow;

static inline uint32_t rows_of_table(const EdgeTable *table)
{
    return table->edges + table->vertices;
}

static inline uint32_t end_in_shape(const EdgeTable *table, uint32_t edge, int end)
{
    enum { LATTICE_WIDTH = 100, SKEW = 12 };
    uint32_t any = random_bits(end + 1, edge) % table->vertices;
    switch (table->shape) {
    case SKEWED:
        return any >> random_bits(end + 3, edge) % SKEW;
    case STAR:
        return (int)(edge % 2) == end ? table->vertices / 2 : any;
    case CHAIN:
        return (edge + end) % table->vertices;
    case LATTICE:
        return (edge / 4 + (edge % 2 != (uint32_t)end) * (edge & 2 ? LATTICE_WIDTH : 1)) %
               table->vertices;
    default:
        return any;
    }
}

/* The last rows see to it that no vertex is missing, and are never the cheapest. */
static inline TableRow row_of_table(const EdgeTable *table, uint32_t row)
{
    int64_t id = (int64_t)random_bits(6, row);
    if (row >= table->edges) {
        uint32_t vertex = row - table->edges;
        uint32_t tail = vertex - (vertex % 4 == 1);
        uint32_t head = vertex - (vertex % 4 == 3);
        return (TableRow){{tail, head}, table->costs ? table->costs : row + 1, id};
    }
    double cost = table->costs ? (double)(random_bits(5, row) % table->costs) : table->edges - row;
    return (TableRow){{end_in_shape(table, row, 0), end_in_shape(table, row, 1)}, cost, id};
}

static inline void write_table_row(const void *context, uint32_t number, const Chunk *chunk,
                                   uint32_t place)
{
    const EdgeTable *table = context;
    TableRow row =
        row_of_table(table, table->is_reversed ? rows_of_table(table) - 1 - number : number);
    for (int end = EDGE_SOURCE; end <= EDGE_TARGET; end++)
        chunk_value(chunk, end, place)->integer = row.ends[end];
    chunk_value(chunk, TABLE_COST, place)->real = row.cost;
    chunk_value(chunk, TABLE_ID, place)->integer = row.id;
}

static inline EdgeLayout layout_of_table(void)
{
    return (EdgeLayout){TABLE_COST, NO_COLUMN, TABLE_ID, NEGATIVE_ERROR, true, WITHOUT_DIRECTIONS};
}

/* Returns the CPU's rows, having compared them with those for the reversed table, and a GPU's. */
static inline Rows run_every_way(EdgeTable table, JobOrder order, TestInput ids, const char *name)
{
    TestInput inputs[MAX_INPUTS] = {
        {&table, rows_of_table(&table), write_table_row, .shape = shape_of_numbers(TABLE_COLUMNS)},
        ids};
    order.settings = (Settings){.threads = 4, .gpus.all = true};
    order.device_choice = CHOOSE_CPU;
    Rows expected = run_job(&order, inputs);
    table.is_reversed = true;
    Error why;
    int devices = devices_pick_gpu(&why) ? 2 : 1;
    for (int is_gpu = 0; is_gpu < devices; is_gpu++) {
        order.device_choice = is_gpu ? CHOOSE_GPU : CHOOSE_CPU;
        Rows rows = run_job(&order, inputs);
        report(name, is_gpu ? "gpu" : "cpu, reversed", first_difference(&rows, &expected));
        free(rows.cells);
    }
    return expected;
}

static inline int check_each_table(int argc, char **argv, void (*check)(const EdgeTable *table))
{
    /* Even the few are more than a GPU keeps shares for in shared memory. */
    uint32_t many = argc > 1 && strcmp(argv[1], "--brief") == 0 ? 17000 : 30000;
    const EdgeTable tables[] = {
        {"one loop", SCATTERED, 1, 0, .costs = 1},
        {"a few edges", SCATTERED, 33, 40, .costs = 3},
        {"parallel edges", SCATTERED, 5, 3000, .costs = 2},
        {"islands", SCATTERED, many, many / 3, .costs = 1000},
        {"hubs", SKEWED, many, 10 * many, .costs = 255},
        {"a star of equal costs", STAR, many, 3 * many, .costs = 1},
        {"a chain of falling costs", CHAIN, many, many - 1, .costs = 0},
        {"a lattice", LATTICE, many, 4 * many, .costs = 20},
    };
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        check(&tables[i]);
    /* This has more arcs than a GPU's warps take at once, which is too slow to try without one. */
    Error why;
    if (devices_pick_gpu(&why))
        check(&(EdgeTable){"many runs", SKEWED, 3 * many, 1200000, .costs = 255});
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
