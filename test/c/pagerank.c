/* PageRank on each device, against its definition in doubles. Usage: pagerank [--brief]. */
#include <math.h>

#include "analysis_graphs.h"
#include "graph/pagerank/parameters.h"

#define ITERATIONS 4
#define DAMPING 0.85

/* With seeds, they are the first vertex and the last. */
static double restart_of(const EdgeTable *table, uint32_t vertex, bool has_seeds)
{
    return has_seeds ? ((vertex == 0) + (vertex == table->vertices - 1)) / 2.0
                     : 1.0 / table->vertices;
}

static const char *fault_in(const EdgeTable *table, const Rows *rows, bool has_weights,
                            bool has_seeds)
{
    uint32_t count = table->vertices;
    if (rows->error.code[0] || rows->count != count)
        return rows->error.code[0] ? rows->error.message : "a vertex is missing";
    double *ranks = calloc(3 * (size_t)count, sizeof *ranks);
    if (!ranks)
        abort();
    double *gathered = ranks + count;
    double *leaving = gathered + count;
    for (uint32_t i = 0; i < rows_of_table(table); i++) {
        TableRow row = row_of_table(table, i);
        leaving[row.ends[0]] += has_weights ? row.cost : 1;
    }
    for (int iteration = 0; iteration <= ITERATIONS; iteration++) {
        double restart = 1;
        for (uint32_t vertex = 0; vertex < count; vertex++)
            restart -= gathered[vertex];
        for (uint32_t vertex = 0; vertex < count; vertex++) {
            ranks[vertex] = gathered[vertex] + restart * restart_of(table, vertex, has_seeds);
            gathered[vertex] = 0;
        }
        for (uint32_t i = 0; i < rows_of_table(table); i++) {
            TableRow row = row_of_table(table, i);
            double weight = has_weights ? row.cost : 1;
            if (weight > 0)
                gathered[row.ends[1]] +=
                    DAMPING * ranks[row.ends[0]] * weight / leaving[row.ends[0]];
        }
    }
    double error = 0;
    for (uint32_t vertex = 0; vertex < count; vertex++)
        error += cell_at(rows, vertex, RANK_VERTEX)->value.integer == vertex
                     ? fabs(cell_at(rows, vertex, RANK_VALUE)->value.real - ranks[vertex])
                     : 1;
    free(ranks);
    return error < 1e-10 ? NULL : "wrong ranks";
}

static void check(const EdgeTable *table)
{
    const int64_t seeds[] = {0, table->vertices - 1};
    for (int variant = 0; variant < 3; variant++) {
        bool has_weights = variant == 1;
        bool has_seeds = variant == 2;
        PageRankParameters asked = {layout_of_table(), DAMPING, 1, ITERATIONS,
                                    has_seeds ? COUNT_OF(seeds) : 0};
        asked.layout.is_weighted = has_weights;
        JobOrder order = {.algorithm = ALGORITHM_PAGERANK,
                          .output = shape_of_numbers(RANK_COLUMNS)};
        memcpy(order.parameters, &asked, sizeof asked);
        char name[64];
        snprintf(name, sizeof name, "%s%s%s", table->name, has_weights ? " with weights" : "",
                 has_seeds ? " with seeds" : "");
        Rows rows = run_every_way(*table, order,
                                  (TestInput){.value = seeds, .value_bytes = sizeof seeds}, name);
        report(name, "cpu", fault_in(table, &rows, has_weights, has_seeds));
        free(rows.cells);
    }
}

int main(int argc, char **argv)
{
    return check_each_table(argc, argv, check);
}
