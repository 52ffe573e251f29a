/* Spanning forests on each device, against Kruskal's method. Usage: spanning_forest [--brief]. */
#include "analysis_graphs.h"
#include "common/ordering.h"
#include "graph/forest/parameters.h"

static uint64_t pair_of(const TableRow *row)
{
    return (uint64_t)LESSER(row->ends[0], row->ends[1]) << 32 | GREATER(row->ends[0], row->ends[1]);
}

static int compare_pairs(const void *left, const void *right)
{
    return COMPARE(pair_of(left), pair_of(right));
}

static int compare_rows(const void *left, const void *right)
{
    const TableRow *a = left;
    const TableRow *b = right;
    return COMPARE_OR(a->cost, b->cost, COMPARE_OR(pair_of(a), pair_of(b), COMPARE(a->id, b->id)));
}

static uint32_t root_of(uint32_t *parents, uint32_t vertex)
{
    while (parents[vertex] != vertex)
        vertex = parents[vertex] = parents[parents[vertex]];
    return vertex;
}

static Rows kruskal(const EdgeTable *table)
{
    TableRow *edges = calloc(rows_of_table(table), sizeof *edges);
    uint32_t *parents = calloc(table->vertices, sizeof *parents);
    Rows forest = {calloc(table->vertices, FOREST_COLUMNS * sizeof(Cell)),
                   .columns = FOREST_COLUMNS};
    if (!edges || !parents || !forest.cells)
        abort();
    for (uint32_t i = 0; i < rows_of_table(table); i++)
        edges[i] = row_of_table(table, i);
    for (uint32_t vertex = 0; vertex < table->vertices; vertex++)
        parents[vertex] = vertex;
    qsort(edges, rows_of_table(table), sizeof *edges, compare_rows);
    for (uint32_t i = 0; i < rows_of_table(table); i++) {
        uint32_t one = root_of(parents, edges[i].ends[0]);
        uint32_t other = root_of(parents, edges[i].ends[1]);
        parents[one] = other;
        if (one != other)
            edges[forest.count++] = edges[i];
    }
    qsort(edges, forest.count, sizeof *edges, compare_pairs);
    for (size_t i = 0; i < forest.count; i++) {
        Cell *row = &forest.cells[i * FOREST_COLUMNS];
        row[FOREST_EDGE].value.integer = edges[i].id;
        row[FOREST_SOURCE].value.integer = edges[i].ends[0];
        row[FOREST_TARGET].value.integer = edges[i].ends[1];
        row[FOREST_COST].value.real = edges[i].cost;
    }
    free(edges);
    free(parents);
    return forest;
}

static void check(const EdgeTable *table)
{
    JobOrder order = {.algorithm = ALGORITHM_SPANNING_FOREST,
                      .output = shape_of_numbers(FOREST_COLUMNS)};
    EdgeLayout layout = layout_of_table();
    memcpy(order.parameters, &layout, sizeof layout);
    Rows rows = run_every_way(*table, order, (TestInput){0}, table->name);
    Rows expected = kruskal(table);
    report(table->name, "cpu", first_difference(&rows, &expected));
    free(rows.cells);
    free(expected.cells);
}

int main(int argc, char **argv)
{
    return check_each_table(argc, argv, check);
}
