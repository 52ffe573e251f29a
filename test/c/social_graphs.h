/* Seeded edge tables with groups and hubs, for the tests of communities and of triangles. */
#pragma once

#include "common/random.h"
#include "edge_layout.h"
#include "graph/parameters.h"
#include "jobs.h"

/*
 * A vertex's group is its remainder by the number of groups. The first rows are a loop at each
 * vertex, so that none is missing. Then each hub has a row to every vertex. The rest are random.
 */
typedef struct Society {
    const char *name;
    uint32_t vertices; /* a multiple of the groups */
    uint32_t groups;
    uint32_t edges;  /* the random rows */
    uint32_t mixing; /* the percentage of those that may leave their group */
    uint32_t hubs;
    bool is_skewed; /* low numbers have far more edges */
    bool is_weighted;
    bool is_undirected;
    bool is_backward; /* the same rows come in the opposite order, each turned round */
} Society;

typedef struct Tie {
    uint32_t ends[2];
    double weight;
} Tie;

static inline uint32_t rows_of_society(const Society *society)
{
    return (1 + society->hubs) * society->vertices + society->edges;
}

static inline Tie tie_at(const Society *society, uint32_t row)
{
    uint32_t vertices = GREATER(society->vertices, 1);
    Tie tie = {{row % vertices, row < vertices ? row : row / vertices - 1},
               society->is_weighted ? (double)(random_bits(0, row) % 30) / 10 : 1};
    if (row / vertices <= society->hubs)
        return tie;
    for (int end = 0; end < 2; end++) {
        uint64_t bits = random_bits(1 + end, row);
        tie.ends[end] = (uint32_t)bits % vertices >> (society->is_skewed ? (bits >> 32) % 8 : 0);
    }
    if (random_bits(3, row) % 100 >= society->mixing)
        tie.ends[1] += tie.ends[0] % society->groups - tie.ends[1] % society->groups;
    return tie;
}

static inline void write_tie(const void *context, uint32_t row, const Chunk *chunk, uint32_t place)
{
    const Society *society = context;
    Tie tie = tie_at(society, society->is_backward ? rows_of_society(society) - 1 - row : row);
    for (int end = EDGE_SOURCE; end <= EDGE_TARGET; end++)
        chunk_value(chunk, end, place)->integer = tie.ends[end ^ society->is_backward];
    chunk_value(chunk, EDGE_TARGET + 1, place)->real = tie.weight;
}

/* The order's parameters begin with a layout, which this fills in. */
static inline Rows analyze_society(const Society *society, JobOrder order, DeviceChoice device)
{
    EdgeLayout layout = {EDGE_TARGET + 1,         NO_COLUMN,         NO_COLUMN, NEGATIVE_ERROR,
                         !society->is_undirected, WITHOUT_DIRECTIONS};
    layout.is_weighted = society->is_weighted;
    memcpy(order.parameters, &layout, sizeof layout);
    order.settings = (Settings){.threads = 4, .gpus.all = true};
    order.device_choice = device;
    return run_job(&order, (TestInput[MAX_INPUTS]){{society, rows_of_society(society), write_tie,
                                                    .shape = shape_of_numbers(3)}});
}

/* Checks the CPU's rows with `fault_in`, and then that each device gives them for another order. */
static inline void check_society(Society society, JobOrder order,
                                 const char *(*fault_in)(const Society *, const Rows *))
{
    devices_configure(&(Settings){.gpus.all = true});
    Error why;
    bool has_gpu = devices_pick_gpu(&why) != NULL;
    Rows expected = analyze_society(&society, order, CHOOSE_CPU);
    report(society.name, "cpu",
           expected.error.code[0]               ? expected.error.message
           : expected.count != society.vertices ? "a vertex is missing"
                                                : fault_in(&society, &expected));
    society.is_backward = true;
    for (int on_gpu = 0; on_gpu <= has_gpu; on_gpu++) {
        Rows rows = analyze_society(&society, order, on_gpu ? CHOOSE_GPU : CHOOSE_CPU);
        report(society.name, on_gpu ? "gpu" : "backward", first_difference(&rows, &expected));
        free(rows.cells);
    }
    free(expected.cells);
}
