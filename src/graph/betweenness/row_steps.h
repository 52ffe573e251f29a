/* The steps of betweenness.c, which turn the sums into rows. */
#pragma once

#include "graph/arc_pass.h"
#include "graph/betweenness/links.h"
#include "graph/betweenness/numbers.h"
#include "graph/betweenness/parameters.h"

typedef struct ScoreRows {
    Graph graph;
    Graph links;
    bool is_directed;
    const Score *scores;
    int fraction_bits;
    double scale;
    Chunk rows;

    /* The rest is for edges. */
    int vertex_bits;
    uint32_t *cheapest_arcs; /* how many of a link's arcs have its cost */
    uint32_t *tails;         /* of each arc */
    uint64_t *keys;
    uint32_t *arcs; /* sorted with them */
} ScoreRows;

PORTABLE double scaled_score(const ScoreRows *table, uint32_t place)
{
    return value_of_score(table->scores[place], table->fraction_bits) * table->scale;
}

PORTABLE void write_vertex_score(const ScoreRows *table, size_t vertex)
{
    chunk_put_integer(&table->rows, SCORED_VERTEX, vertex, table->graph.vertex_ids[vertex]);
    chunk_put_real(&table->rows, VERTEX_SCORE, vertex, scaled_score(table, vertex));
}

/* NO_LINK for a loop, and for an arc beside a cheaper one. */
PORTABLE uint32_t link_that_uses(const ScoreRows *table, uint32_t tail, uint32_t arc)
{
    uint32_t link = find_link(&table->links, tail, table->graph.heads[arc]);
    return link != NO_LINK && arc_cost(&table->links, link) == arc_cost(&table->graph, arc)
               ? link
               : NO_LINK;
}

/* Three stable sorts put the rows in order. This first key parts those that agree in the others. */
#define TIE_KEY_BITS 2
PORTABLE void key_scored_tie(const ScoreRows *table, uint32_t base, uint32_t tail, uint32_t arc)
{
    (void)base;
    uint32_t link = link_that_uses(table, tail, arc);
    if (link != NO_LINK)
        atomic_add32(&table->cheapest_arcs[link], 1);
    table->tails[arc] = tail;
    table->arcs[arc] = arc;
    table->keys[arc] = 2 * !arc_has_id(&table->graph, arc) + (link == NO_LINK);
}

PORTABLE void key_scored_id(const ScoreRows *table, size_t place)
{
    uint32_t arc = table->arcs[place];
    table->keys[place] = arc_has_id(&table->graph, arc)
                             ? (uint64_t)table->graph.edge_ids[arc] ^ (uint64_t)1 << 63
                             : UINT64_MAX;
}

/* An undirected edge's row is that of its forward arc, so the backward ones go to the end. */
PORTABLE void key_scored_ends(const ScoreRows *table, size_t place)
{
    uint32_t arc = table->arcs[place];
    uint64_t is_spare = !table->is_directed && arc_has_flag(&table->graph, arc, ARC_RUNS_BACKWARD);
    table->keys[place] = (is_spare << table->vertex_bits | table->tails[arc])
                             << table->vertex_bits |
                         table->graph.heads[arc];
}

PORTABLE void write_edge_score(const ScoreRows *table, size_t row)
{
    const Graph *graph = &table->graph;
    uint32_t arc = table->arcs[row];
    uint32_t tail = table->tails[arc];
    uint32_t head = graph->heads[arc];
    uint32_t link = link_that_uses(table, tail, arc);
    double score = 0;
    if (link != NO_LINK) {
        double back =
            table->is_directed ? 0 : scaled_score(table, find_link(&table->links, head, tail));
        score = (scaled_score(table, link) + back) / table->cheapest_arcs[link];
    }
    bool has_id = arc_has_id(graph, arc);
    Value id = {has_id ? graph->edge_ids[arc] : 0};
    chunk_put(&table->rows, SCORED_EDGE, row, id, !has_id);
    chunk_put_integer(&table->rows, SCORED_SOURCE, row, graph->vertex_ids[tail]);
    chunk_put_integer(&table->rows, SCORED_TARGET, row, graph->vertex_ids[head]);
    chunk_put_real(&table->rows, EDGE_SCORE, row, score);
}

#define SCORE_ROW_PASSES(PASS)                                                                     \
    PASS(INDEX, write_vertex_score, ScoreRows)                                                     \
    PASS(ARC, key_scored_tie, ScoreRows, any_tail)                                                 \
    PASS(INDEX, key_scored_id, ScoreRows)                                                          \
    PASS(INDEX, key_scored_ends, ScoreRows)                                                        \
    PASS(INDEX, write_edge_score, ScoreRows)
SCORE_ROW_PASSES(DECLARE_PASS)
