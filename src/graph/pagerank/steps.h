/* The steps of pagerank.c, which both devices run. */
#pragma once

#include "common/atomics.h"
#include "engine/pass.h"
#include "graph/graph.h"
#include "graph/pagerank/inflow.h"
#include "graph/pagerank/parameters.h"

/* A rank of 1. Two rankings differ by at most twice this, which still fits in an int64_t. */
#define WHOLE_RANK ((int64_t)1 << 61)

/* What an iteration adds up over the vertices. */
enum { RANK_CHANGED, RANK_PASSED_ON, RANK_TOTALS };

/* The arrays are by place. */
typedef struct Ranking {
    Inflow inflow;
    double damping;
    uint32_t *is_seed; /* NULL if every vertex is one */
    int64_t restart;   /* what each seed gets in this iteration */
    int64_t *ranks;
    int64_t *shares;   /* what it passes along each arc; with weights, along all of them */
    int64_t *gathered; /* zero before each gathering */
    int64_t *totals;   /* they are never cleared, and may wrap around */
} Ranking;

/* A share times one of an Inflow's fractions. */
PORTABLE int64_t fraction_of_share(int64_t share, uint64_t fraction)
{
    uint64_t doubled = (uint64_t)share << 1;
    return (int64_t)GPU_OR_CPU(__umul64hi(doubled, fraction),
                               ((unsigned __int128)doubled * fraction >> 64));
}

BEGIN_C_LINKAGE
/* Adds the shares that come along its arcs to what each place has gathered. */
typedef bool GatherShares(Workspace *workspace, const Ranking *ranking);
GatherShares cpu_gather_shares, gpu_gather_shares;
END_C_LINKAGE

PORTABLE void renew_ranks(const Ranking *ranking, Span places)
{
    int64_t totals[RANK_TOTALS] = {0};
    FOR_EACH_IN_SPAN (place, places) {
        bool is_seed = !ranking->is_seed || ranking->is_seed[place];
        int64_t rank = ranking->gathered[place] + (is_seed ? ranking->restart : 0);
        int64_t change = rank - ranking->ranks[place];
        uint32_t fanout = ranking->inflow.fanouts[place];
        int64_t share = fanout ? (int64_t)(ranking->damping * (double)rank / fanout) : 0;
        ranking->gathered[place] = 0;
        ranking->ranks[place] = rank;
        ranking->shares[place] = share;
        totals[RANK_CHANGED] += GREATER(change, -change);
        totals[RANK_PASSED_ON] += share * fanout;
    }
    atomic_add_each_together(ranking->totals, totals, RANK_TOTALS);
}

typedef struct SeedCounts {
    uint64_t first_unknown; /* ~ of its index, so that a maximum finds it */
    uint32_t unknown;
    uint32_t distinct;
} SeedCounts;

typedef struct Seeding {
    Graph graph;
    Ranking ranking;
    const int64_t *ids;
    SeedCounts *counts;
} Seeding;

PORTABLE void mark_rank_seed(const Seeding *seeding, size_t index)
{
    const Ranking *ranking = &seeding->ranking;
    uint32_t vertex =
        place_of_id(seeding->graph.vertex_ids, seeding->graph.vertex_count, seeding->ids[index]);
    if (vertex == NO_VERTEX) {
        atomic_add32(&seeding->counts->unknown, 1);
        atomic_raise64(&seeding->counts->first_unknown, ~(uint64_t)index);
    } else if (!atomic_or32(&ranking->is_seed[ranking->inflow.places[vertex]], 1)) {
        atomic_add32(&seeding->counts->distinct, 1);
    }
}

typedef struct RankRows {
    Ranking ranking;
    const int64_t *ids;
    Chunk rows;
} RankRows;

PORTABLE void write_rank(const RankRows *table, size_t vertex)
{
    int64_t rank = table->ranking.ranks[table->ranking.inflow.places[vertex]];
    chunk_value(&table->rows, RANK_VERTEX, vertex)->integer = table->ids[vertex];
    chunk_value(&table->rows, RANK_VALUE, vertex)->real = (double)rank / (double)WHOLE_RANK;
}

#define PAGERANK_PASSES(PASS)                                                                      \
    PASS(SPAN, renew_ranks, Ranking, CPU_GRAIN, 0)                                                 \
    PASS(INDEX, mark_rank_seed, Seeding)                                                           \
    PASS(INDEX, write_rank, RankRows)
PAGERANK_PASSES(DECLARE_PASS)
