/*
 * Writes a benchmark graph in COPY's binary format, as rows of (id, source, target, cost). Each
 * edge is stored both ways, with the same uniform cost from 1 to 255.
 *
 *   generate_graph grid SIDE      four neighbours
 *   generate_graph rmat SCALE     8 edges a vertex, probabilities .57 .19 .19 .05, not permuted
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/random.h"
#include "common/repeatable_math.h"
#include "copy_format.h"

enum { COST_SEED = 1, RMAT_SEED = 2, RMAT_EDGES_PER_VERTEX = 8, FIELDS = 4 };

static void write_arc(uint64_t source, uint64_t target, uint64_t edge)
{
    static uint64_t id;
    double cost = (double)(1 + random_bits(COST_SEED, edge) % 255);
    copy_write_row((uint64_t[FIELDS]){++id, source, target, bits_of_double(cost)}, FIELDS);
}

static void write_edge(uint64_t a, uint64_t b)
{
    static uint64_t edge;
    write_arc(a, b, edge);
    write_arc(b, a, edge++);
}

static void write_grid(uint64_t side)
{
    for (uint64_t y = 0, vertex = 0; y < side; y++)
        for (uint64_t x = 0; x < side; x++, vertex++) {
            if (x + 1 < side)
                write_edge(vertex, vertex + 1);
            if (y + 1 < side)
                write_edge(vertex, vertex + side);
        }
}

static void write_rmat(uint64_t scale)
{
    for (uint64_t edge = 0; edge < (uint64_t)RMAT_EDGES_PER_VERTEX << scale; edge++) {
        uint64_t row = 0;
        uint64_t column = 0;
        for (uint64_t bit = 0; bit < scale; bit++) {
            uint64_t percent = random_bits(RMAT_SEED, edge * scale + bit) % 100;
            row = 2 * row + (percent >= 57 + 19);
            column = 2 * column + ((percent >= 57) ^ (percent >= 57 + 19) ^ (percent >= 95));
        }
        write_edge(row, column);
    }
}

int main(int argc, char **argv)
{
    bool grid = argc == 3 && strcmp(argv[1], "grid") == 0;
    if (!grid && (argc != 3 || strcmp(argv[1], "rmat") != 0)) {
        fputs("usage: generate_graph grid SIDE | rmat SCALE\n", stderr);
        return EXIT_FAILURE;
    }
    copy_begin();
    (grid ? write_grid : write_rmat)(strtoull(argv[2], NULL, 10));
    return copy_end();
}
