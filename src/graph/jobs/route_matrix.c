/*
 * gpu_route_matrix as the engine sees it. A point that restrictions have cut off has a second site,
 * right after its first. A pair takes the second sites only if the first have no route, as
 * gpu_route does.
 */
#include "graph/jobs/stranded.h"
#include "graph/routes/matrix.h"

typedef struct MatrixRows {
    JobResult result;
    Routing routing;
    SiteMatrix matrix;
    const uint32_t *first_source; /* each point's first site, and one more entry for the end */
    const uint32_t *first_target;
    double *distances; /* from the source of the next row */
} MatrixRows;

/* Returns the place of each point's first site. */
static const uint32_t *list_sites(Routing *routing, const PlacedList *list, uint8_t way,
                                  SiteList *all)
{
    Workspace *host = routing->assignment->host;
    uint32_t count = list->sites.count;
    uint32_t *first = ALLOCATE_ZEROED(host, uint32_t, (size_t)count + 1);
    PlacedList moved;
    if (!first || !find_second_places(routing, list, way, &moved))
        return NULL;
    report_moves(routing, way == TO_MAIN ? "sources" : "targets", list, &moved);
    for (uint32_t i = 0; i < count; i++)
        first[i + 1] = first[i] + 1 + (list->places[i].line != moved.places[i].line);
    *all = list->sites;
    if (first[count] == count)
        return first;
    Site *sites = ALLOCATE(host, Site, first[count]);
    for (uint32_t i = 0; sites && i < count; i++) {
        sites[first[i + 1] - 1] = moved.sites.items[i];
        sites[first[i]] = list->sites.items[i];
    }
    *all = (SiteList){sites, first[count]};
    return sites ? first : NULL;
}

static bool find_distances(MatrixRows *own, size_t source)
{
    uint32_t width = own->routing.targets.sites.count;
    const double *row = matrix_row(&own->matrix, own->first_source[source]);
    for (uint32_t target = 0; row && target < width; target++)
        own->distances[target] = row[own->first_target[target]];
    row = row ? matrix_row(&own->matrix, own->first_source[source + 1] - 1) : NULL;
    for (uint32_t target = 0; row && target < width; target++)
        if (own->distances[target] == INFINITE_COST)
            own->distances[target] = row[own->first_target[target + 1] - 1];
    return row != NULL;
}

static bool next_rows(void *result, Chunk *rows, bool *is_last)
{
    MatrixRows *own = result;
    uint64_t width = own->routing.targets.sites.count;
    uint64_t left = own->routing.sources.sites.count * width - rows->first_row;
    uint64_t source = rows->first_row / width;
    uint64_t target = rows->first_row % width;
    double limit = own->routing.asked->travel.max_distance;
    rows->rows = LESSER(rows->rows, left);
    for (uint32_t row = 0; row < rows->rows; row++) {
        if (target == 0 && !find_distances(own, source))
            return false;
        double distance = own->distances[target++];
        chunk_put_integer(rows, MATRIX_SOURCE, row, (int64_t)source + 1);
        chunk_put_integer(rows, MATRIX_TARGET, row, (int64_t)target);
        chunk_put(rows, MATRIX_DISTANCE, row, (Value){.real = distance},
                  distance == INFINITE_COST || distance > limit);
        source += target == width;
        target = target == width ? 0 : target;
    }
    *is_last = rows->rows == left;
    return true;
}

static JobResult *run(Assignment *assignment)
{
    MatrixRows *own = CREATE(assignment->host, MatrixRows, .result.next_rows = next_rows);
    if (!own || !routing_start(&own->routing, assignment))
        return NULL;
    Routing *routing = &own->routing;
    if (routing->sources.sites.count == 0 || routing->targets.sites.count == 0)
        return result_of_rows(assignment->host, 0, MATRIX_COLUMNS);
    own->matrix.streets = &routing->streets;
    own->first_source = list_sites(routing, &routing->sources, TO_MAIN, &own->matrix.sources);
    own->first_target = list_sites(routing, &routing->targets, FROM_MAIN, &own->matrix.targets);
    own->distances = ALLOCATE(assignment->host, double, routing->targets.sites.count);
    return own->first_source && own->first_target && own->distances &&
                   streets_find_hierarchy(&routing->streets, routing->asked->travel.method)
               ? &own->result
               : NULL;
}

const Algorithm place_matrix = ROUTING(run);
