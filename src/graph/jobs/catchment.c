/* gpu_catchment as the engine sees it. */
#include "graph/jobs/routing.h"

/* Catchments that are found together, for each thread. */
#define SOURCES_PER_THREAD 4

typedef struct CatchmentRows {
    JobResult result;
    Routing routing;
    Range batch; /* of sources */
    size_t most_in_batch;
    Catchment *catchments; /* of those */
    uint32_t source;       /* of the next row */
    size_t reach;          /* its place in that source's catchment */
} CatchmentRows;

static void find_catchment(const void *context, size_t task)
{
    const CatchmentRows *own = context;
    catchment_find(&own->routing.streets,
                   &own->routing.sources.sites.items[own->batch.begin + task],
                   &own->catchments[task]);
}

static bool find_batch(CatchmentRows *own)
{
    Monitor *monitor = workspace_monitor(own->routing.assignment->host);
    size_t sources = own->routing.sources.sites.count;
    own->batch = (Range){own->source, LESSER(own->source + own->most_in_batch, sources)};
    monitor_enter(monitor, PHASE_COMPUTE);
    monitor_advance(monitor, own->source, (double)sources);
    bool done = parallel_for(monitor, own->batch.end - own->batch.begin, find_catchment, own);
    monitor_enter(monitor, PHASE_RETURN);
    return done;
}

/* A source without a place gets one row of NULLs. */
static bool next_rows(void *result, Chunk *rows, bool *is_last)
{
    CatchmentRows *own = result;
    const Routing *routing = &own->routing;
    if (own->source == own->batch.end && !find_batch(own))
        return false;
    uint32_t row = 0;
    while (row < rows->rows && own->source < own->batch.end) {
        const Catchment *catchment = &own->catchments[own->source - own->batch.begin];
        chunk_put_integer(rows, CATCHMENT_SOURCE, row, own->source + 1);
        if (own->reach < catchment->count) {
            Reach reach = ((const Reach *)catchment->reaches.memory)[own->reach++];
            put_reach(routing, rows, CATCHMENT_EDGE, row, reach);
            chunk_put_real(rows, CATCHMENT_DISTANCE, row++, reach.distance);
            continue;
        }
        if (routing->sources.places[own->source].line == NO_LINE) {
            for (int column = CATCHMENT_EDGE; column < CATCHMENT_COLUMNS; column++)
                chunk_put(rows, column, row, (Value){0}, true);
            row++;
        }
        own->reach = 0;
        own->source++;
    }
    rows->rows = row;
    *is_last = own->source == routing->sources.sites.count;
    return true;
}

/* The first batch is read again if it is still here. */
static void rewind_rows(void *result)
{
    CatchmentRows *own = result;
    own->reach = own->source = 0;
    if (own->batch.begin > 0)
        own->batch = (Range){0};
}

static JobResult *run(Assignment *assignment)
{
    size_t most = (size_t)SOURCES_PER_THREAD * threads_limit();
    CatchmentRows *own =
        CREATE(assignment->host, CatchmentRows, {.next_rows = next_rows, .rewind = rewind_rows},
               .most_in_batch = most, ALLOCATE_ZEROED(assignment->host, Catchment, most));
    if (!own || !own->catchments || !routing_start(&own->routing, assignment))
        return NULL;
    assignment_set_method(assignment, "dijkstra");
    routing_leave_gpu(&own->routing);
    return &own->result;
}

const Algorithm place_catchment = ROUTING(run);
