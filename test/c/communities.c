/*
 * Communities on each device. They must be connected, have the modularity that is reported, and be
 * as good as those that were planted. Usage: communities [--brief].
 */
#include <math.h>

#include "graph/communities/parameters.h"
#include "social_graphs.h"

/* The first four are small enough for --brief, and between them take every way through a sweep. */
static const Society societies[] = {
    {"one vertex", 1, 1, .edges = 0},
    {"a serial graph", 600, 6, 6000, 20, .is_weighted = true},
    {"degrees on both sides of a GPU's hubs", 3000, 10, 27000, 20, .is_undirected = true},
    {"weighted hubs on both devices", 17000, 4, 30000, 30, 2, true, .is_weighted = true},
    {"scattered pairs", 60000, 1, .edges = 25000},
    {"a dense graph", 400, 2, 80000, 70, .is_weighted = true},
    {"many groups", 30000, 100, 240000, .mixing = 30},
    {"no groups", 20000, 1, 100000, .is_skewed = true},
};
enum { BRIEF_SOCIETIES = 4 };

static double modularity_of(const Society *society, const uint32_t *labels)
{
    double *strengths = zeroed_array(society->vertices, sizeof *strengths);
    double total = 0, inside = 0, squares = 0;
    for (uint32_t row = 0; row < rows_of_society(society); row++) {
        Tie tie = tie_at(society, row);
        total += tie.weight;
        inside += labels[tie.ends[0]] == labels[tie.ends[1]] ? tie.weight : 0;
        strengths[labels[tie.ends[0]]] += tie.weight;
        strengths[labels[tie.ends[1]]] += tie.weight;
    }
    for (uint32_t label = 0; label < society->vertices; label++)
        squares += strengths[label] * strengths[label];
    free(strengths);
    return inside / total - squares / (4 * total * total);
}

/* Whether the least vertex that each reaches within its community is its label. */
static bool are_connected(const Society *society, const uint32_t *labels)
{
    uint32_t *least = zeroed_array(society->vertices, sizeof *least);
    for (uint32_t vertex = 0; vertex < society->vertices; vertex++)
        least[vertex] = vertex;
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t row = 0; row < rows_of_society(society); row++) {
            Tie tie = tie_at(society, row);
            uint32_t *one = &least[tie.ends[0]], *other = &least[tie.ends[1]];
            if (tie.weight > 0 && labels[tie.ends[0]] == labels[tie.ends[1]] && *one != *other) {
                *one = *other = LESSER(*one, *other);
                changed = true;
            }
        }
    }
    bool is_same = memcmp(least, labels, society->vertices * sizeof *least) == 0;
    free(least);
    return is_same;
}

static double reported_modularity(const JobReport *job)
{
    const Detail *modularity = detail_named(job, "modularity");
    return modularity ? modularity->value.real : NAN;
}

static const char *fault_in(const Society *society, const Rows *rows)
{
    uint32_t *labels = zeroed_array(2 * (size_t)society->vertices, sizeof *labels);
    uint32_t *planted = labels + society->vertices;
    for (uint32_t vertex = 0; vertex < society->vertices; vertex++) {
        labels[vertex] = cell_at(rows, vertex, 1)->value.integer;
        planted[vertex] = vertex % society->groups;
    }
    double modularity = modularity_of(society, labels);
    bool is_reported = fabs(modularity - reported_modularity(&rows->report)) < 1e-9;
    const char *fault = !are_connected(society, labels) ? "a community is in pieces, or misnamed"
                        : !is_reported                  ? "another modularity is reported"
                        : modularity < modularity_of(society, planted) - 1e-9
                            ? "the planted groups are better"
                            : NULL;
    free(labels);
    return fault;
}

int main(int argc, char **argv)
{
    bool is_brief = argc > 1 && strcmp(argv[1], "--brief") == 0;
    JobOrder order = {.algorithm = ALGORITHM_COMMUNITIES, .output = shape_of_numbers(3)};
    CommunityParameters asked = {.resolution = 1};
    memcpy(order.parameters, &asked, sizeof asked);
    for (size_t i = 0; i < (is_brief ? BRIEF_SOCIETIES : COUNT_OF(societies)); i++)
        check_society(societies[i], order, fault_in);
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
