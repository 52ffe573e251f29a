/*
 * On each device, each use of a hierarchy gives the rows of a search on the CPU. The costs are
 * whole numbers, so that all distances are exact. Usage: hierarchy [--brief].
 */
#include <math.h>

#include "common/random.h"
#include "edge_layout.h"
#include "graph/paths/parameters.h"
#include "jobs.h"

#define PARTS 16
#define MOST_IDS 400

enum { COST = EDGE_TARGET + 1, REVERSE_COST, ID, COLUMNS };

/* A grid, in which each vertex has a row for the street to its right and one for that below. */
typedef struct Town {
    uint32_t side;
    uint32_t version; /* each changes one cost */
    PartKey parts[PARTS];
} Town;

typedef struct Use {
    const char *name;
    Question question;
    Pairing pairing;
    uint32_t sources;
    uint32_t targets;
    uint32_t excluded;
    bool reverse;
} Use;

static const Use uses[] = {
    {"a route", ASK_PATHS, EVERY_COMBINATION, 1, 1, 0, false},
    {"routes to one goal", ASK_PATHS, EVERY_COMBINATION, 3, 1, 30, false},
    {"a matrix", ASK_DISTANCES, EVERY_COMBINATION, 150, 200, 0, false},
    {"a matrix with closures, reversed", ASK_DISTANCES, EVERY_COMBINATION, 150, 200, 30, true},
    {"pairs", ASK_DISTANCES, ONE_TO_ONE, 150, 150, 0, false},
    {"trees", ASK_TREES, NO_TARGETS, 37, 0, 0, true},
};

static void write_row(const void *context, uint32_t row, const Chunk *chunk, uint32_t place)
{
    const Town *town = context;
    uint32_t vertex = row / 2;
    bool is_street = random_bits(1, row) % 8 != 0;
    chunk_value(chunk, EDGE_SOURCE, place)->integer = vertex;
    chunk_value(chunk, EDGE_TARGET, place)->integer =
        vertex + is_street * (row % 2 ? town->side : 1);
    chunk_value(chunk, COST, place)->real =
        row < town->version ? 0 : (double)(random_bits(2, row) % 9);
    chunk_value(chunk, REVERSE_COST, place)->real = (double)(random_bits(3, row) % 9) - 1;
    chunk_value(chunk, ID, place)->integer = row;
}

static Rows ask(const Town *town, const Use *use, DeviceChoice device, SearchMethod method)
{
    uint32_t vertices = town->side * town->side;
    int64_t ids[MOST_IDS];
    uint32_t id_count = use->sources + use->targets + use->excluded;
    for (uint32_t i = 0; i < id_count; i++)
        ids[i] = (int64_t)(random_bits(4, i) % vertices);
    PathParameters asked = {
        {COST, REVERSE_COST, ID, NEGATIVE_SKIP, true, WITHOUT_DIRECTIONS},
        use->question,
        use->pairing,
        {5, {FIELD_SOURCE, FIELD_VERTEX, FIELD_DISTANCE, FIELD_EDGE, FIELD_FORWARD}, false},
        method,
        use->sources,
        use->targets,
        use->excluded,
        .max_distance = INFINITY,
        .max_cost = INFINITY,
        .reverse = use->reverse};
    JobOrder order = {.settings = {.threads = 4, .gpus.all = true},
                      .algorithm = ALGORITHM_SHORTEST_PATHS,
                      .device_choice = device,
                      .output = shape_of_numbers(5)};
    memcpy(order.parameters, &asked, sizeof asked);
    ResidentKey key = {
        {town->version, 1},    .variant = {1, 1}, .family = {1, 1}, .versions = 2, PARTS,
        .can_send_parts = true};
    return run_job(&order,
                   (TestInput[MAX_INPUTS]){{town, 2 * vertices, write_row,
                                            shape_of_numbers(COLUMNS), .key = &key, town->parts},
                                           {.value = ids, id_count * sizeof *ids}});
}

static const char *compare(const Town *town, const Use *use, DeviceChoice device,
                           SearchMethod method)
{
    Rows found = ask(town, use, device, method);
    Rows searched = ask(town, use, CHOOSE_CPU, METHOD_NO_HIERARCHY);
    const char *fault =
        found.error.code[0] || searched.count < 2 ? "no rows"
        : method == METHOD_HIERARCHY && strcmp(found.report.method, "hierarchy") != 0
            ? "it was searched"
        : difference(&found, &searched) ? "other rows"
                                        : NULL;
    free(found.cells);
    free(searched.cells);
    return fault;
}

/* A use first meets the hierarchy of the version before, and then waits for its own. */
static void check(uint32_t side, DeviceChoice device)
{
    Town town = {.side = side};
    for (uint32_t part = 0; part < PARTS; part++)
        town.parts[part] = (PartKey){part, {1, 1}};
    for (const Use *use = uses; use < uses + COUNT_OF(uses); use++) {
        town.parts[0].rows.low = ++town.version;
        const char *fault = compare(&town, use, device, METHOD_AUTO);
        report(use->name, device == CHOOSE_GPU ? "gpu" : "cpu",
               fault ? fault : compare(&town, use, device, METHOD_HIERARCHY));
    }
    free(resident_list((Provenance){0}, true, &(size_t){0}));
}

int main(int argc, char **argv)
{
    uint32_t side = argc > 1 && strcmp(argv[1], "--brief") == 0 ? 40 : 144;
    devices_configure(&(Settings){.gpus.all = true});
    check(side, CHOOSE_CPU);
    if (devices_pick_gpu(&(Error){0}))
        check(side, CHOOSE_GPU);
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
