/* Triangles on each device, against a matrix of bits. Usage: triangles [--brief]. */
#include "graph/cpu_arc_pass.h"
#include "graph/triangles/search_steps.h"
#include "graph/triangles/steps.h"
#include "social_graphs.h"

TRIANGLE_SEARCH_PASSES(DEFINE_CPU_PASS)

static const Society societies[] = {
    {"one vertex", 1, 1, .edges = 0},
    {"few triangles", 2000, 1, 3000, .is_undirected = true},
    {"cliques", 240, 3, 40000, .is_weighted = true},
    {"hubs", 5000, 5, 30000, 30, 3, .is_skewed = true},
};

/* It has more edges than a GPU takes in one launch, and is too slow to run for the CPU alone. */
static const Society large = {"several launches", 10000, 4, 2400000, .mixing = 50};

static const char *fault_in(const Society *society, const Rows *rows)
{
    size_t words = divide_up(society->vertices, 64);
    uint64_t *matrix = zeroed_array(words * society->vertices, sizeof *matrix);
    for (uint32_t row = 0; row < rows_of_society(society); row++) {
        Tie tie = tie_at(society, row);
        for (int end = 0; end < 2 && tie.ends[0] != tie.ends[1]; end++)
            matrix[tie.ends[end] * words + tie.ends[!end] / 64] |= 1ULL << tie.ends[!end] % 64;
    }
    bool is_right = true;
    for (uint32_t vertex = 0; vertex < society->vertices; vertex++) {
        const uint64_t *own = &matrix[vertex * words];
        int64_t degree = 0, walks = 0;
        for (uint32_t other = 0; other < society->vertices; other++) {
            if (!(own[other / 64] >> other % 64 & 1))
                continue;
            degree++;
            for (size_t word = 0; word < words; word++)
                walks += __builtin_popcountll(own[word] & matrix[other * words + word]);
        }
        is_right &= cell_at(rows, vertex, TRIANGLE_DEGREE)->value.integer == degree &&
                    cell_at(rows, vertex, TRIANGLE_COUNT)->value.integer == walks / 2 &&
                    cell_at(rows, vertex, TRIANGLE_CLUSTERING)->value.real ==
                        (double)walks / (double)GREATER(degree * (degree - 1), 1);
    }
    free(matrix);
    return is_right ? NULL : "a wrong row";
}

/* Runs a GPU's steps on the CPU, so that a machine without one tests them too. */
static const char *fault_in_search(Workspace *host)
{
    enum { VERTICES = 300, MOST_ARCS = VERTICES * VERTICES };
    Graph graph = {VERTICES, .first_arc = ALLOCATE_ZEROED(host, uint32_t, VERTICES + 1),
                   .heads = ALLOCATE(host, uint32_t, MOST_ARCS)};
    for (uint32_t tail = 0; tail < VERTICES; tail++) {
        for (uint32_t head = tail + 1; head < VERTICES; head++)
            if (random_bits(tail, head) % 10 < tail % 11)
                graph.heads[graph.arc_count++] = head;
        graph.first_arc[tail + 1] = graph.arc_count;
    }
    uint32_t *supports = ALLOCATE_ZEROED(host, uint32_t, MOST_ARCS);
    TriangleSearch search = {graph, ALLOCATE(host, uint32_t, MOST_ARCS),
                             .supports = ALLOCATE_ZEROED(host, uint32_t, MOST_ARCS)};
    bool is_same = cpu_find_supports(host, &graph, supports) &&
                   cpu_note_end_of_arcs(host, &search, &graph, 1) &&
                   cpu_close_wedges(host, &search, (size_t)graph.arc_count * THREADS_PER_ARC) &&
                   memcmp(supports, search.supports, MOST_ARCS * sizeof *supports) == 0;
    return is_same ? NULL : "other supports";
}

int main(int argc, char **argv)
{
    bool is_brief = argc > 1 && strcmp(argv[1], "--brief") == 0;
    JobOrder order = {.algorithm = ALGORITHM_TRIANGLES,
                      .output = shape_of_numbers(TRIANGLE_COLUMNS)};
    for (size_t i = 0; i < COUNT_OF(societies); i++)
        check_society(societies[i], order, fault_in);
    Error why;
    if (!is_brief && devices_pick_gpu(&why))
        check_society(large, order, fault_in);

    Monitor *monitor = monitor_create(keep_going, NULL);
    Workspace *host = workspace_open(devices_cpu(), monitor);
    report("the search by bisection", "cpu", fault_in_search(host));
    workspace_close(host);
    monitor_destroy(monitor);
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
