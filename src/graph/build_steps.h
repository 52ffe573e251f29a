/* What building a graph does to one row or one index. Each device runs these over all of them. */
#pragma once

#include "common/atomics.h"
#include "graph/edge.h"

typedef struct Build {
    EdgeLayout layout;
    Graph graph;

    /*
     * An id less least_id is its key. Bucket b holds the vertices whose key >> bucket_shift is b,
     * from bucket_start[b] on. With a shift of 0, that is the vertex itself.
     */
    int64_t least_id;
    int bucket_shift;
    uint32_t *bucket_start;

    uint64_t *keys;
    int key_column;
    bool orders_pairs;

    uint16_t *arc_parts;
    IdleRow *idle_rows;
    uint32_t *idle_rows_listed;
} Build;

PORTABLE uint64_t key_of(const Build *build, int64_t id)
{
    return (uint64_t)id - (uint64_t)build->least_id;
}

PORTABLE int64_t id_of(const Build *build, uint64_t key)
{
    return (int64_t)(key + (uint64_t)build->least_id);
}

PORTABLE uint32_t vertex_of(const Build *build, int64_t id)
{
    const uint32_t *bucket = &build->bucket_start[key_of(build, id) >> build->bucket_shift];
    return build->bucket_shift == 0
               ? bucket[0]
               : first_at_least(build->graph.vertex_ids, bucket[0], bucket[1] - 1, id);
}

/* Dense ids: mark each one that occurs, sum the marks, then list the marked ones. */
PORTABLE void mark_ends(const Build *build, const Chunk *chunk, uint32_t row)
{
    if (row_has_ends(chunk, row))
        for (int end = EDGE_SOURCE; end <= EDGE_TARGET; end++)
            atomic_raise_flag(
                &build->bucket_start[key_of(build, chunk_value(chunk, end, row)->integer) + 1]);
}

PORTABLE void list_marked_id(const Build *build, size_t key)
{
    if (build->bucket_start[key] != build->bucket_start[key + 1])
        build->graph.vertex_ids[build->bucket_start[key]] = id_of(build, key);
}

/* Sparse ids: gather the keys, sort them, then list them and find the buckets. */
PORTABLE void gather_key(const Build *build, const Chunk *chunk, uint32_t row)
{
    /* Key 0 is always a vertex, so it can stand in for a row that has none. */
    build->keys[chunk->first_row + row] =
        row_has_ends(chunk, row)
            ? key_of(build, chunk_value(chunk, build->key_column, row)->integer)
            : 0;
}

PORTABLE void list_sorted_id(const Build *build, size_t vertex)
{
    build->graph.vertex_ids[vertex] = id_of(build, build->keys[vertex]);
}

PORTABLE void find_bucket_start(const Build *build, size_t bucket)
{
    int64_t id = id_of(build, (uint64_t)bucket << build->bucket_shift);
    build->bucket_start[bucket] =
        first_at_least(build->graph.vertex_ids, 0, build->graph.vertex_count, id);
}

/* Replaces the row's ids with vertex numbers. */
PORTABLE void number_ends(const Build *build, const Chunk *chunk, uint32_t row)
{
    if (!row_has_ends(chunk, row))
        return;
    for (int end = EDGE_SOURCE; end <= EDGE_TARGET; end++) {
        Value *value = chunk_value(chunk, end, row);
        value->integer = vertex_of(build, value->integer);
    }
}

/* For twins.c, the next three give each two-way row the key of the vertices that it joins. */
PORTABLE uint64_t key_of_pair(const Build *build, uint64_t tail, uint64_t head)
{
    uint64_t first = build->orders_pairs ? tail : LESSER(tail, head);
    return tail == head ? 0 : first * build->graph.vertex_count + tail + head - first;
}

/* The row's ends must have been numbered. */
PORTABLE void gather_two_way_pair(const Build *build, const Chunk *chunk, uint32_t row)
{
    if (row_has_ends(chunk, row) && oneway_of(&build->layout, chunk, row) == 0)
        build->keys[chunk->first_row + row] =
            key_of_pair(build, (uint64_t)chunk_value(chunk, EDGE_SOURCE, row)->integer,
                        (uint64_t)chunk_value(chunk, EDGE_TARGET, row)->integer);
}

PORTABLE void gather_two_way_arc(const Build *build, uint32_t base, uint32_t tail, uint32_t arc)
{
    (void)base;
    if (arc_has_flag(&build->graph, arc, ARC_OF_TWO_WAY_ROW))
        build->keys[arc] = key_of_pair(build, tail, build->graph.heads[arc]);
}

PORTABLE void gather_two_way_idle_row(const Build *build, size_t place)
{
    const Graph *graph = &build->graph;
    const IdleRow *row = &build->idle_rows[place];
    if (row->has_ends && row->is_two_way)
        build->keys[graph->arc_count + place] =
            key_of_pair(build, place_of_id(graph->vertex_ids, graph->vertex_count, row->ends[0]),
                        place_of_id(graph->vertex_ids, graph->vertex_count, row->ends[1]));
}

PORTABLE void list_idle_row(const Build *build, const Chunk *chunk, uint32_t row)
{
    Edge edge = read_edge(&build->layout, chunk, row);
    if (edge.forward != INFINITE_COST || edge.backward != INFINITE_COST)
        return;
    int column = build->layout.id_column;
    bool has_id = column != NO_COLUMN && !chunk_is_null(chunk, column, row);
    IdleRow idle = {{edge.source, edge.target},
                    has_id ? chunk_value(chunk, column, row)->integer : 0,
                    (uint16_t)chunk_part(chunk),
                    edge.has_ends,
                    has_id,
                    oneway_of(&build->layout, chunk, row) == 0};
    build->idle_rows[atomic_add32(build->idle_rows_listed, 1)] = idle;
}

/*
 * The next two steps work on the arc that leaves one end of a row. On the CPU one thread takes all
 * the arcs of a vertex: an atomic there would wait for every cache miss before it.
 */
PORTABLE uint32_t move_first_arc(const Graph *graph, int64_t tail, uint32_t amount)
{
    return GPU_OR_CPU(atomicAdd(&graph->first_arc[tail], amount) + amount,
                      graph->first_arc[tail] += amount);
}

PORTABLE double cost_leaving(const Build *build, const Chunk *chunk, uint32_t row, int end)
{
    Edge edge = read_edge(&build->layout, chunk, row);
    return end == EDGE_SOURCE ? edge.forward : edge.backward;
}

PORTABLE void count_arc(const Build *build, const Chunk *chunk, uint32_t row, int end)
{
    if (cost_leaving(build, chunk, row, end) != INFINITE_COST)
        move_first_arc(&build->graph, chunk_value(chunk, end, row)->integer, 1);
}

PORTABLE void place_arc(const Build *build, const Chunk *chunk, uint32_t row, int end)
{
    double cost = cost_leaving(build, chunk, row, end);
    if (cost == INFINITE_COST)
        return;
    const Graph *graph = &build->graph;
    /* first_arc starts at the end of each vertex's arcs, and is counted down to their start. */
    uint32_t arc = move_first_arc(graph, chunk_value(chunk, end, row)->integer, (uint32_t)-1);
    graph->heads[arc] = (uint32_t)chunk_value(chunk, EDGE_SOURCE + EDGE_TARGET - end, row)->integer;
    if (graph->costs)
        graph->costs[arc] = cost;
    if (graph->edge_ids)
        graph->edge_ids[arc] = chunk_value(chunk, build->layout.id_column, row)->integer;
    if (graph->arc_flags) {
        bool id_is_null = graph->edge_ids && chunk_is_null(chunk, build->layout.id_column, row);
        bool is_two_way = end == EDGE_SOURCE && oneway_of(&build->layout, chunk, row) == 0;
        graph->arc_flags[arc] =
            (end == EDGE_TARGET ? ARC_RUNS_BACKWARD : 0) | (id_is_null ? ARC_ID_IS_NULL : 0) |
            (is_two_way && may_have_twins(&build->layout) ? ARC_OF_TWO_WAY_ROW : 0);
    }
    if (build->arc_parts)
        build->arc_parts[arc] = (uint16_t)chunk_part(chunk);
}

/*
 * The transpose has every arc reversed, for searching towards a vertex. It is a counting sort too.
 */
typedef struct Transposition {
    Graph graph;
    Graph transposed;
} Transposition;

PORTABLE void count_transposed_arc(const Transposition *transposition, uint32_t base, uint32_t tail,
                                   uint32_t arc)
{
    (void)base, (void)tail;
    atomic_add32(&transposition->transposed.first_arc[transposition->graph.heads[arc]], 1);
}

PORTABLE void place_transposed_arc(const Transposition *transposition, uint32_t base, uint32_t tail,
                                   uint32_t arc)
{
    (void)base;
    uint32_t place =
        atomic_add32(&transposition->transposed.first_arc[transposition->graph.heads[arc]],
                     (uint32_t)-1) -
        1;
    transposition->transposed.heads[place] = tail;
    copy_arc(&transposition->transposed, place, &transposition->graph, arc);
}
