/*
 * With a hierarchy, a matrix comes from labels, on the job's device (site_labels.c). Without one,
 * each source is a search on one of the CPU's threads. The first few of those show how long the
 * rest would take, and if a hierarchy can be built in less, the call builds it. So it is too with
 * the weights of one whose costs are not the call's.
 */
#include "graph/routes/matrix.h"

#include <stdatomic.h>

#include "common/clock.h"
#include "engine/long_loop.h"
#include "graph/paths/upkeep.h"

/* So that LIMIT does not wait for much, and the cells take little memory. */
#define MAX_BATCH_CELLS ((uint64_t)1 << 22)

/* A search that settles every vertex takes about this, while its map and its list are doubling. */
#define SEARCH_BYTES_PER_VERTEX 160

static double *row_of(const SiteMatrix *matrix, size_t source_in_batch)
{
    return (double *)matrix->cells.memory + source_in_batch * matrix->targets.count;
}

static bool choose_batch(SiteMatrix *matrix, size_t sources)
{
    matrix->batch = (Range){matrix->batch.end, matrix->batch.end + sources};
    return SCRATCH(matrix->streets->assignment->host, &matrix->cells, double,
                   sources * matrix->targets.count) != NULL;
}

static bool list_goals(SiteMatrix *matrix)
{
    Workspace *host = matrix->streets->assignment->host;
    matrix->first_goal = ALLOCATE_ZEROED(host, uint32_t, (size_t)matrix->targets.count + 1);
    for (uint32_t i = 0; matrix->first_goal && i < matrix->targets.count && goes_on(host, i); i++) {
        if (!list_arrivals(matrix->streets, &matrix->targets.items[i], &matrix->goals))
            return false;
        matrix->first_goal[i + 1] = matrix->goals.count;
    }
    return monitor_running(workspace_monitor(host));
}

typedef struct Searches {
    const SiteMatrix *matrix;
    _Atomic uint64_t *settled;
} Searches;

static void search_row(const void *context, size_t source)
{
    const Searches *searches = context;
    const SiteMatrix *matrix = searches->matrix;
    const Streets *streets = matrix->streets;
    Workspace *host = streets->assignment->host;
    ReachedList goals = ends_of(&matrix->goals);
    Links seeds = {0};
    Corridor corridor = {0};
    bool done = list_departures(streets, &matrix->sources.items[matrix->batch.begin + source],
                                NO_PAST, &seeds) &&
                (goals.count == 0 ||
                 corridor_find(host, &streets->terrain,
                               (CorridorEnds){ends_of(&seeds), goals, true}, &corridor));
    for (uint32_t target = 0; done && target < matrix->targets.count; target++) {
        double least = INFINITE_COST;
        for (uint32_t i = matrix->first_goal[target]; i < matrix->first_goal[target + 1]; i++) {
            double distance = corridor_distance(&corridor, goals.items[i].vertex);
            least = LESSER(distance + goals.items[i].distance, least);
        }
        row_of(matrix, source)[target] = least;
    }
    *searches->settled += corridor.count;
    links_release(streets, &seeds);
    corridor_release(host, &corridor);
}

static size_t searches_at_once(const SiteMatrix *matrix)
{
    const Streets *streets = matrix->streets;
    uint64_t room = device_room(workspace_device(streets->assignment->host));
    uint64_t each =
        (streets->terrain.adjacency.graph.vertex_count + 1ULL) * SEARCH_BYTES_PER_VERTEX;
    return LESSER(LESSER(GREATER(room / each, 1), threads_limit()),
                  divide_up(MAX_BATCH_CELLS, matrix->targets.count));
}

static bool search_batch(SiteMatrix *matrix)
{
    Streets *streets = matrix->streets;
    size_t left = matrix->sources.count - matrix->batch.end;
    size_t count = LESSER(left, searches_at_once(matrix));
    _Atomic uint64_t settled = 0;
    if (!(matrix->first_goal || list_goals(matrix)) || !choose_batch(matrix, count))
        return false;
    double began = clock_ms();
    if (!parallel_for(workspace_monitor(streets->assignment->host), count, search_row,
                      &(Searches){matrix, &settled}))
        return false;
    double ms = clock_ms() - began;
    matrix->ms_to_come = ms * (double)(left - count) / (double)count;
    /* Until it has returned rows, a job that finds no room for one can start again without. */
    if (matrix->batch.begin == 0 && !streets->hierarchy && streets->hierarchy_price_ms < INFINITY &&
        matrix->ms_to_come > hierarchy_build_ms(&streets->terrain.adjacency.graph))
        return streets_find_hierarchy(streets, METHOD_HIERARCHY);
    streets_count_time(streets, ms, settled / count);
    return true;
}

/* The targets' labels are kept from one batch to the next, if they all fit. */
static bool label_targets(SiteMatrix *matrix, uint32_t first, uint64_t most)
{
    SiteLabels *targets = &matrix->target_labels;
    return (targets->first_label && targets->sites.begin == first) ||
           label_sites(&matrix->labelling, DOWNWARD, matrix->targets, first, most, targets);
}

static bool label_batch(SiteMatrix *matrix)
{
    const Streets *streets = matrix->streets;
    SiteLabels *sources = &matrix->source_labels;
    SiteLabels *targets = &matrix->target_labels;
    double began = clock_ms();
    if (!matrix->labelling.weights &&
        !labelling_start(&matrix->labelling, streets, matrix->sources))
        return false;
    uint64_t most =
        LESSER(labels_that_fit(streets->assignment->device, streets->hierarchy), MAX_BATCH_CELLS);
    if (!label_targets(matrix, 0, most))
        return false;
    uint64_t width = GREATER(count_labels(targets), matrix->targets.count);
    if (!label_sites(&matrix->labelling, UPWARD, matrix->sources, matrix->batch.end,
                     LESSER(most, MAX_BATCH_CELLS / width), sources) ||
        !choose_batch(matrix, sources->sites.end - sources->sites.begin))
        return false;
    for (uint32_t first = 0; first < matrix->targets.count; first = targets->sites.end)
        if (!label_targets(matrix, first, most) ||
            !join_sites(streets, sources, targets, matrix->cells.memory, matrix->targets.count))
            return false;
    streets_count_time(streets, clock_ms() - began, 0);
    return true;
}

/* The route that enters no state: none at all, or straight along one arc. */
static double cost_without_links(const Streets *streets, const Site *from, const Site *to)
{
    double least = from->vertex != NO_VERTEX && from->vertex == to->vertex ? 0 : INFINITE_COST;
    for (const Passage *end = to->passages; end < to->passages + to->passage_count; end++) {
        if (end->tail == from->vertex)
            least = LESSER(cost_along(streets, &(Passage){.arc = end->arc}, end), least);
        for (uint32_t i = 0; i < from->passage_count; i++)
            least = LESSER(cost_along(streets, &from->passages[i], end), least);
    }
    return least;
}

static void finish_row(const void *context, size_t source)
{
    const SiteMatrix *matrix = context;
    const Streets *streets = matrix->streets;
    const Site *from = &matrix->sources.items[matrix->batch.begin + source];
    double *cells = row_of(matrix, source);
    for (uint32_t target = 0; target < matrix->targets.count; target++) {
        double direct = cost_without_links(streets, from, &matrix->targets.items[target]);
        double least = LESSER(direct, cells[target]);
        cells[target] = least <= streets->terrain.max_distance ? least : INFINITE_COST;
    }
}

/* New weights take a GPU less time than one search takes the host. */
static bool labels_pay(const SiteMatrix *matrix)
{
    const Streets *streets = matrix->streets;
    Workspace *device = streets->assignment->device;
    return streets->hierarchy &&
           (streets->has_its_costs || streets->rules->method == METHOD_HIERARCHY ||
            workspace_is_gpu(device) ||
            matrix->ms_to_come * 1e6 > customization_ns(device, streets->hierarchy));
}

static bool find_next_batch(SiteMatrix *matrix)
{
    Assignment *assignment = matrix->streets->assignment;
    Monitor *monitor = workspace_monitor(assignment->host);
    bool has_labels = labels_pay(matrix);
    monitor_enter(monitor, PHASE_COMPUTE);
    monitor_advance(monitor, (double)matrix->batch.end, matrix->sources.count);
    assignment_set_method(assignment, has_labels ? "hierarchy" : "dijkstra");
    bool done = (has_labels ? label_batch(matrix) : search_batch(matrix)) &&
                parallel_for(monitor, matrix->batch.end - matrix->batch.begin, finish_row, matrix);
    monitor_enter(monitor, PHASE_RETURN);
    return done;
}

const double *matrix_row(SiteMatrix *matrix, size_t source)
{
    if (source < matrix->batch.begin || source >= matrix->batch.end) {
        matrix->batch.end = source;
        if (!find_next_batch(matrix))
            return NULL;
    }
    return row_of(matrix, source - matrix->batch.begin);
}
