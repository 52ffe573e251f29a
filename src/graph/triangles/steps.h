/* The steps of triangles.c. */
#pragma once

#include "common/atomics.h"
#include "graph/arc_pass.h"
#include "graph/triangles/parameters.h"

/* A simple graph, whose vertices are numbered by degree, and whose arcs lead to higher ones. */
typedef struct RankedGraph {
    Graph graph;
    uint32_t *ranks;   /* these two are by the vertices' usual numbers */
    uint32_t *degrees; /* in the undirected graph */
} RankedGraph;

typedef struct DegreeSort {
    RankedGraph ranked; /* its graph still has the usual numbers */
    uint64_t *keys;
    uint32_t *vertices;
} DegreeSort;

PORTABLE void count_lesser_neighbor(const DegreeSort *sort, uint32_t base, uint32_t tail,
                                    uint32_t arc)
{
    (void)base, (void)tail;
    atomic_add32(&sort->ranked.degrees[sort->ranked.graph.heads[arc]], 1);
}

PORTABLE void finish_degree(const DegreeSort *sort, size_t vertex)
{
    const uint32_t *first = &sort->ranked.graph.first_arc[vertex];
    sort->keys[vertex] = sort->ranked.degrees[vertex] += first[1] - first[0];
    sort->vertices[vertex] = vertex;
}

PORTABLE void note_degree_rank(const DegreeSort *sort, size_t rank)
{
    sort->ranked.ranks[sort->vertices[rank]] = rank;
}

typedef struct TriangleCount {
    RankedGraph ranked;
    uint32_t *supports; /* for each arc, the triangles with it whose lowest vertex is its tail */
    int64_t *sides;     /* for each rank, twice its triangles */
    const int64_t *ids;
    Chunk rows;
} TriangleCount;

/* A triangle is in the support of two arcs: both have its lowest vertex, and one each the others.
 */
PORTABLE void credit_support(const TriangleCount *count, uint32_t base, uint32_t tail, uint32_t arc)
{
    (void)base;
    int64_t support = count->supports[arc];
    if (support == 0)
        return;
    atomic_add64(&count->sides[tail], support);
    atomic_add64(&count->sides[count->ranked.graph.heads[arc]], 2 * support);
}

PORTABLE void write_triangles(const TriangleCount *count, size_t vertex)
{
    int64_t degree = count->ranked.degrees[vertex];
    int64_t sides = count->sides[count->ranked.ranks[vertex]];
    chunk_value(&count->rows, TRIANGLE_VERTEX, vertex)->integer = count->ids[vertex];
    chunk_value(&count->rows, TRIANGLE_DEGREE, vertex)->integer = degree;
    chunk_value(&count->rows, TRIANGLE_COUNT, vertex)->integer = sides / 2;
    chunk_value(&count->rows, TRIANGLE_CLUSTERING, vertex)->real =
        sides == 0 ? 0 : (double)sides / (double)(degree * (degree - 1));
}

#define TRIANGLE_PASSES(PASS)                                                                      \
    PASS(ARC, count_lesser_neighbor, DegreeSort, any_tail)                                         \
    PASS(INDEX, finish_degree, DegreeSort)                                                         \
    PASS(INDEX, note_degree_rank, DegreeSort)                                                      \
    PASS(ARC, credit_support, TriangleCount, any_tail)                                             \
    PASS(INDEX, write_triangles, TriangleCount)
TRIANGLE_PASSES(DECLARE_PASS)

/* These find the supports of all arcs, which must start at 0. */
BEGIN_C_LINKAGE
bool cpu_find_supports(Workspace *workspace, const Graph *graph, uint32_t *supports);
bool gpu_find_supports(Workspace *workspace, const Graph *graph, uint32_t *supports);
END_C_LINKAGE
