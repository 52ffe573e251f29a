/* The cost from each source to each target. A pair without a route, or of one id, has no row. */
#include "engine/long_loop.h"
#include "graph/routes/matrix.h"
#include "graph/waypoints/journeys.h"

typedef struct MatrixRows {
    JobResult result;
    const Journeys *journeys;
    SiteMatrix matrix;
    uint32_t source; /* of the next pair */
    uint32_t target;
} MatrixRows;

static bool next_rows(void *result, Chunk *rows, bool *is_last)
{
    MatrixRows *own = result;
    IdList sources = own->journeys->sources;
    IdList targets = own->journeys->targets;
    uint32_t row = 0;
    do {
        const double *distances = matrix_row(&own->matrix, own->source);
        if (!distances)
            return false;
        int64_t start = sources.items[own->source];
        for (; row < rows->rows && own->target < targets.count; own->target++)
            if (distances[own->target] != INFINITE_COST && targets.items[own->target] != start)
                put_pair(rows, row++, start, targets.items[own->target], distances[own->target]);
        own->source += own->target == targets.count;
        own->target %= targets.count;
    } while (row < rows->rows && own->source < own->matrix.batch.end);
    rows->rows = row;
    *is_last = own->source == sources.count;
    return true;
}

static void rewind_rows(void *result)
{
    MatrixRows *own = result;
    own->source = own->target = 0;
}

static SiteList list_sites(const Journeys *journeys, IdList ids, bool are_targets)
{
    Workspace *host = journeys->streets.assignment->host;
    Site *sites = ALLOCATE(host, Site, ids.count);
    for (uint32_t i = 0; sites && i < ids.count && goes_on(host, i); i++)
        sites[i] = site_of_id(&journeys->spots, ids.items[i], are_targets);
    return (SiteList){sites, ids.count};
}

JobResult *matrix_rows_start(Journeys *journeys)
{
    Streets *streets = &journeys->streets;
    Workspace *host = streets->assignment->host;
    MatrixRows *own =
        CREATE(host, MatrixRows, {.next_rows = next_rows, .rewind = rewind_rows}, journeys,
               .matrix = {streets, list_sites(journeys, journeys->sources, false),
                          .targets = list_sites(journeys, journeys->targets, true)});
    if (!monitor_running(workspace_monitor(host)))
        return NULL;
    /* A hierarchy needs a label for each target, which only enough sources repay. */
    if (journeys->targets.count > journeys->sources.count * few_targets(journeys))
        journeys_leave_gpu(journeys);
    else if (!streets_find_hierarchy(streets, streets->rules->method))
        return NULL;
    return &own->result;
}
