/*
 * Strong components on each device, against components that are planted in the graph. Usage:
 * strong_components [--brief].
 */
#include "common/random.h"
#include "graph/components/strong.h"
#include "jobs.h"

/*
 * The vertices stand in a line, which is cut into runs. A cycle goes round each run, and no other
 * arc leads to an earlier run, unless its cost is infinite. So the runs are the components.
 */
typedef struct Case {
    const char *name;
    uint32_t run;      /* the length of every run but the last */
    uint32_t reach;    /* how far along the line a further arc may lead */
    uint32_t further;  /* arcs for each vertex */
    uint32_t two_way;  /* the percentage of a cycle's arcs that have an opposite */
    bool has_hubs;     /* every vertex has an arc from its run's first, and one to its last */
    bool is_scrambled; /* the vertices' numbers do not follow the line */
} Case;

#define WHOLE UINT32_MAX

static const Case cases[] = {
    {"no arcs but loops", .run = 1},
    {"a one-way cycle", .run = WHOLE},
    {"a scrambled one-way cycle", WHOLE, .is_scrambled = true},
    {"a two-way ring", WHOLE, .two_way = 100, .is_scrambled = true},
    {"a deep acyclic graph", 1, 3, 4, .is_scrambled = true},
    {"a shallow acyclic graph", 1, WHOLE, .further = 2},
    {"a chain of triangles", 3, 5, 2, .is_scrambled = true},
    {"towns with one-way streets", 1000, 30, 1, 80, .is_scrambled = true},
    {"a social graph", WHOLE, WHOLE, 5, 10, .is_scrambled = true},
    {"several social graphs", 7000, 7000, 8, .is_scrambled = true},
    {"hubs", 9000, 9000, 1, .has_hubs = true, .is_scrambled = true},
};

typedef struct Planted {
    Graph graph;
    uint32_t *component;
    uint32_t largest;
    uint32_t size;
} Planted;

static void add_arc(Graph *graph, uint32_t head, double cost)
{
    graph->heads[graph->arc_count] = head;
    graph->costs[graph->arc_count++] = cost;
}

static void add_arcs(const Case *test, Graph *graph, const uint32_t *line, uint32_t place)
{
    uint32_t first = place - place % test->run;
    uint32_t last = first + LESSER(test->run, graph->vertex_count - first) - 1;
    add_arc(graph, line[place == last ? first : place + 1], 1);
    if (place > 0)
        add_arc(graph, line[place - 1],
                place > first && random_bits(1, place) % 100 < test->two_way ? 0 : INFINITE_COST);
    uint32_t reach = LESSER(test->reach, graph->vertex_count);
    uint32_t from = place - LESSER(place, reach);
    uint32_t choices = LESSER(place + reach + 1, graph->vertex_count) - from;
    for (uint32_t i = 0; i < test->further; i++) {
        uint32_t head = from + random_bits(2 + i, place) % choices;
        add_arc(graph, line[head], head < first ? INFINITE_COST : 1);
    }
    for (uint32_t head = place == first ? first : last; test->has_hubs && head <= last; head++)
        add_arc(graph, line[head], 1);
}

static Planted plant(Workspace *host, const Case *test, uint32_t vertices)
{
    size_t most_arcs = (size_t)vertices * (test->further + 4);
    uint32_t *line = ALLOCATE(host, uint32_t, vertices);
    uint32_t *places = ALLOCATE(host, uint32_t, vertices);
    Planted planted = {{vertices, .first_arc = ALLOCATE_ZEROED(host, uint32_t, vertices + 1),
                        .heads = ALLOCATE(host, uint32_t, most_arcs),
                        .costs = ALLOCATE(host, double, most_arcs)},
                       ALLOCATE(host, uint32_t, vertices),
                       .largest = NO_VERTEX};
    for (uint32_t place = 0; place < vertices; place++) {
        uint32_t other = test->is_scrambled ? random_bits(0, place) % (place + 1) : place;
        line[place] = place;
        line[place] = line[other];
        line[other] = place;
    }
    for (uint32_t first = 0, size; first < vertices; first += size) {
        size = LESSER(test->run, vertices - first);
        uint32_t least = NO_VERTEX;
        for (uint32_t place = first; place < first + size; place++)
            least = LESSER(least, line[place]);
        for (uint32_t place = first; place < first + size; place++) {
            places[line[place]] = place;
            planted.component[line[place]] = least;
        }
        if (size > planted.size || (size == planted.size && least < planted.largest)) {
            planted.largest = least;
            planted.size = size;
        }
    }
    for (uint32_t vertex = 0; vertex < vertices; vertex++) {
        add_arcs(test, &planted.graph, line, places[vertex]);
        planted.graph.first_arc[vertex + 1] = planted.graph.arc_count;
    }
    return planted;
}

static const char *fault_in(Workspace *workspace, Workspace *host, const Planted *planted)
{
    Graph graph = planted->graph;
    uint32_t vertices = graph.vertex_count;
    graph.first_arc = UPLOAD(workspace, uint32_t, graph.first_arc, vertices + 1);
    graph.heads = UPLOAD(workspace, uint32_t, graph.heads, graph.arc_count);
    graph.costs = UPLOAD(workspace, double, graph.costs, graph.arc_count);
    uint32_t *component = ALLOCATE(workspace, uint32_t, vertices);
    uint64_t used = device_used(workspace_device(workspace));
    uint32_t largest, size;
    if (!component || !strong_components(workspace, &graph, component) ||
        !largest_component(workspace, component, vertices, &largest, &size))
        return "it failed";
    if (device_used(workspace_device(workspace)) != used)
        return "memory is left allocated";
    const uint32_t *found = DOWNLOAD(workspace, host, uint32_t, component, vertices);
    if (!found || memcmp(found, planted->component, vertices * sizeof *found) != 0)
        return "a wrong component";
    return largest == planted->largest && size == planted->size ? NULL : "not the largest";
}

static void check(const Case *test, uint32_t many, Device *device)
{
    const uint32_t sizes[] = {0, 1, 2, 50, many};
    Monitor *monitor = monitor_create(keep_going, NULL);
    Workspace *host = workspace_open(devices_cpu(), monitor);
    Workspace *workspace = workspace_open(device, monitor);
    const char *fault = NULL;
    for (size_t i = 0; !fault && i < COUNT_OF(sizes); i++) {
        Planted planted = plant(host, test, sizes[i]);
        fault = fault_in(workspace, host, &planted);
    }
    report(test->name, workspace_is_gpu(workspace) ? "gpu" : "cpu", fault);
    workspace_close(workspace);
    workspace_close(host);
    monitor_destroy(monitor);
}

int main(int argc, char **argv)
{
    uint32_t many = argc > 1 && strcmp(argv[1], "--brief") == 0 ? 30000 : 300000;
    devices_configure(&(Settings){.threads = 4, .gpus.all = true});
    Error why;
    Device *gpu = devices_pick_gpu(&why);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        check(&cases[i], many, devices_cpu());
        if (gpu)
            check(&cases[i], many, gpu);
    }
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
