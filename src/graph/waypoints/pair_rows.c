/*
 * The paths of any pairs, or the costs of listed ones. A batch of fans is searched on all threads,
 * and each route is traced when its rows are fetched. With a hierarchy, a source with few targets
 * has a fan for each. Without one, the first batch shows how long the rest would take, and if a
 * hierarchy can be built in less, the call builds it.
 */
#include "common/clock.h"
#include "engine/long_loop.h"
#include "graph/paths/upkeep.h"
#include "graph/waypoints/course.h"

/* A guided fan takes little time and memory, so a thread gets several. */
#define GUIDED_FANS_PER_THREAD 16

typedef struct Errand {
    uint32_t source;
    Range targets; /* those that have had no rows yet */
    Fan fan;
} Errand;

typedef struct PairRows {
    JobResult result;
    Journeys *journeys;
    uint32_t source; /* of the next errand to be planned */
    size_t targets_planned;
    bool wants_hierarchy; /* before the next batch */
    size_t most_errands;
    Errand *errands;
    Range batch; /* those that still have rows */
    Trail trail;
    Course course;
    size_t step;
    int64_t start; /* of that course */
    int64_t end;
} PairRows;

static bool wants_paths(const Journeys *journeys)
{
    return journeys->asked->question == ASK_PATHS;
}

static void run_errand(const void *context, size_t task)
{
    const PairRows *own = context;
    const Journeys *journeys = own->journeys;
    Errand *errand = &own->errands[task];
    errand->fan.source =
        site_of_id(&journeys->spots, journeys->sources.items[errand->source], false);
    for (size_t i = errand->targets.begin; i < errand->targets.end; i++) {
        Site target = site_of_id(&journeys->spots, journeys->targets.items[i], true);
        if (!goes_on(journeys->streets.assignment->host, i) ||
            !fan_add_target(&errand->fan, &target))
            return;
    }
    fan_search(&errand->fan, wants_paths(journeys));
}

/* Returns how many of the errands a hierarchy would help with. */
static size_t plan_batch(PairRows *own)
{
    const Journeys *journeys = own->journeys;
    size_t suited = 0;
    own->batch = (Range){0};
    size_t load = 0;
    do {
        Range all = targets_of(journeys, own->source);
        bool has_few = all.end - all.begin <= few_targets(journeys);
        bool is_guided = has_few && journeys->streets.terrain.hierarchy;
        size_t begin = all.begin + own->targets_planned;
        Range targets = {begin, is_guided ? begin + 1 : all.end};
        own->errands[own->batch.end++] =
            (Errand){own->source, targets, {.streets = &journeys->streets}};
        own->targets_planned = targets.end == all.end ? 0 : targets.end - all.begin;
        own->source += targets.end == all.end;
        load += is_guided ? 1 : GUIDED_FANS_PER_THREAD;
        suited += has_few;
    } while (load < own->most_errands && own->source < journeys->sources.count);
    return suited;
}

static bool search_batch(PairRows *own)
{
    Streets *streets = &own->journeys->streets;
    Monitor *monitor = workspace_monitor(streets->assignment->host);
    uint32_t sources = own->journeys->sources.count;
    monitor_enter(monitor, PHASE_COMPUTE);
    monitor_advance(monitor, own->source, sources);
    size_t suited = plan_batch(own);
    assignment_set_method(streets->assignment,
                          streets->terrain.hierarchy && suited > 0 ? "hierarchy" : "dijkstra");
    size_t count = own->batch.end;
    double began = clock_ms();
    if (!parallel_for(monitor, count, run_errand, own))
        return false;
    double ms = (clock_ms() - began) * (double)suited / (double)count;
    uint64_t settled = 0;
    for (size_t i = 0; i < count; i++)
        settled += own->errands[i].fan.corridor.count;
    if (suited > 0)
        streets_count_time(streets, ms, settled / count);
    monitor_enter(monitor, PHASE_RETURN);
    own->wants_hierarchy = !streets->hierarchy && streets->hierarchy_price_ms < INFINITY &&
                           settled / count > STATES_PER_GUIDED_ROUTE &&
                           ms * (sources - own->source) / (double)count >
                               hierarchy_build_ms(&streets->terrain.adjacency.graph);
    return true;
}

static void end_errand(PairRows *own)
{
    fan_release(&own->errands[own->batch.begin++].fan);
}

/* Writes the next pair's row, or makes its course the one at hand. */
static bool take_pair(PairRows *own, const Chunk *rows, uint32_t *row)
{
    const Journeys *journeys = own->journeys;
    Errand *errand = &own->errands[own->batch.begin];
    own->start = journeys->sources.items[errand->source];
    own->end = journeys->targets.items[errand->targets.begin];
    Site target = site_of_id(&journeys->spots, own->end, true);
    if (!goes_on(journeys->streets.assignment->host, errand->targets.begin++) ||
        !fan_trace(&errand->fan, &target, &own->trail))
        return false;
    if (errand->targets.begin == errand->targets.end)
        end_errand(own);
    if (own->start == own->end || own->trail.distance == INFINITE_COST)
        return true;
    own->step = 0;
    if (wants_paths(journeys))
        return course_describe(&own->course, journeys, own->start, own->end, &own->trail);
    put_pair(rows, (*row)++, own->start, own->end, own->trail.distance);
    return true;
}

static bool has_rows(const PairRows *own)
{
    return own->step < own->course.count || own->batch.begin < own->batch.end;
}

static bool next_rows(void *result, Chunk *rows, bool *is_last)
{
    PairRows *own = result;
    if (!has_rows(own) && ((own->wants_hierarchy &&
                            !streets_find_hierarchy(&own->journeys->streets, METHOD_HIERARCHY)) ||
                           !search_batch(own)))
        return false;
    uint32_t row = 0;
    while (row < rows->rows && has_rows(own)) {
        if (own->step < own->course.count) {
            Step step = ((const Step *)own->course.steps.memory)[own->step++];
            step.number = (int64_t)own->step;
            step.start = own->start;
            step.other = own->end;
            put_step(rows, row++, &step);
        } else if (!take_pair(own, rows, &row)) {
            return false;
        }
    }
    rows->rows = row;
    *is_last = !has_rows(own) && own->source == own->journeys->sources.count;
    return true;
}

static void rewind_rows(void *result)
{
    PairRows *own = result;
    while (own->batch.begin < own->batch.end)
        end_errand(own);
    own->step = own->course.count = own->targets_planned = own->source = 0;
}

JobResult *pair_rows_start(Journeys *journeys)
{
    Streets *streets = &journeys->streets;
    Workspace *host = streets->assignment->host;
    size_t most = (size_t)GUIDED_FANS_PER_THREAD * threads_limit();
    PairRows *own = CREATE(host, PairRows, {.next_rows = next_rows, .rewind = rewind_rows},
                           journeys, .most_errands = most, ALLOCATE(host, Errand, most));
    if (!own || !own->errands || !streets_find_hierarchy(streets, streets->rules->method))
        return NULL;
    /* Only a later batch may want to build a hierarchy, which is work for the GPU. */
    if (streets->hierarchy || streets->hierarchy_price_ms == INFINITY ||
        journeys->sources.count == 1)
        journeys_leave_gpu(journeys);
    return &own->result;
}
