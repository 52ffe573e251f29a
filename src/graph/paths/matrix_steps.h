/* The matrix of all distances that Floyd-Warshall works on. */
#pragma once

#include "graph/paths/search_steps.h"

/* Both devices use the same tiles, and so add the same costs in the same order. */
#define MATRIX_TILE 32

typedef struct Matrix {
    Graph graph;
    Exclusions exclusions;
    uint32_t side; /* a multiple of MATRIX_TILE */
    double *cells;
} Matrix;

PORTABLE void clear_cell(const Matrix *matrix, size_t cell)
{
    matrix->cells[cell] = cell % (matrix->side + 1) == 0 ? 0 : INFINITE_COST;
}

PORTABLE void enter_arc(const Matrix *matrix, uint32_t base, uint32_t tail, uint32_t arc)
{
    (void)base;
    const Graph *graph = &matrix->graph;
    if (!arc_is_excluded(graph, &matrix->exclusions, arc))
        atomic_lower(&matrix->cells[(size_t)tail * matrix->side + graph->heads[arc]],
                     arc_cost(graph, arc));
}
