/*
 * Some questions depend on the answers to others: which pairs are nearest decides which paths are
 * wanted, and one leg's last edge decides how the next may start. Each of those is an ordinary
 * query here, so it is searched on the graph's device or helped by the hierarchy, and breaks ties
 * as any other. Its rows are read on the host, and all else that it allocated is freed.
 */
#include "graph/paths/itinerary.h"

#include "engine/long_loop.h"
#include "engine/memory/account.h"

#define BATCH_ROWS 4096

static const RowFormat waypoint_format = {
    6, {FIELD_SOURCE, FIELD_TARGET, FIELD_VERTEX, FIELD_EDGE, FIELD_COST, FIELD_DISTANCE}, true};

static Waypoint waypoint_of(const Chunk *rows, uint32_t row)
{
    return (Waypoint){chunk_value(rows, 0, row)->integer, chunk_value(rows, 1, row)->integer,
                      chunk_value(rows, 2, row)->integer, chunk_value(rows, 3, row)->integer,
                      chunk_value(rows, 4, row)->real,    chunk_value(rows, 5, row)->real};
}

static bool read_rows(Query *query, TakeWaypoint *take, void *context)
{
    Workspace *host = query->assignment->host;
    Chunk batch = workspace_allocate_chunk(host, BATCH_ROWS, waypoint_format.field_count);
    if (!batch.values || !upkeep_find_hierarchy(query) || !query_plan(query) ||
        !strategy_choose(query))
        return false;
    for (bool is_last = false; !is_last;) {
        batch.rows = BATCH_ROWS;
        if (!monitor_running(workspace_monitor(host)) ||
            !query->result.next_rows(query, &batch, &is_last))
            return false;
        monitor_enter(workspace_monitor(host), PHASE_COMPUTE);
        for (uint32_t row = 0; row < batch.rows; row++) {
            Waypoint waypoint = waypoint_of(&batch, row);
            if (!take(context, &waypoint))
                return false;
        }
    }
    return true;
}

/*
 * A query keeps its plan, and the residents that it uses, to the end of the job. A job may have
 * thousands of these, so each gets a workspace of its own, and lets go of those residents.
 */
static bool ask(const Itinerary *itinerary, PathParameters asked, const int64_t *ids,
                TakeWaypoint *take, void *context)
{
    Assignment *assignment = itinerary->query->assignment;
    asked.format = waypoint_format;
    Query query = query_of(assignment, &asked);
    query.own_ids = ids;
    query.keeps_own_pairs = true;
    size_t held = account_held(assignment->account);
    assignment->host =
        workspace_open(workspace_device(itinerary->host), workspace_monitor(itinerary->host));
    bool done = assignment->host && read_rows(&query, take, context);
    workspace_release_all(assignment->device);
    workspace_close(assignment->host);
    assignment_release_index(assignment);
    account_release_since(assignment->account, held);
    assignment->host = itinerary->host;
    assignment->device = query.home;
    return done;
}

bool itinerary_measure(const Itinerary *itinerary, TakeWaypoint *take, void *context)
{
    PathParameters asked = *itinerary->query->asked;
    asked.question = ASK_DISTANCES;
    return ask(itinerary, asked, NULL, take, context);
}

bool itinerary_add(Itinerary *itinerary, const Waypoint *waypoint)
{
    size_t count = itinerary->waypoint_count;
    if (count == INT32_MAX)
        return monitor_refuse(workspace_monitor(itinerary->host), SQLSTATE_LIMIT_EXCEEDED,
                              "Split the vertices over several calls.",
                              "the result would have more than %d rows", INT32_MAX);
    if (!EXTEND(itinerary->host, &itinerary->waypoints, Waypoint, count, count + 1))
        return false;
    *waypoint_at(itinerary, itinerary->waypoint_count++) = *waypoint;
    return true;
}

static bool keep_waypoint(void *itinerary, const Waypoint *waypoint)
{
    return itinerary_add(itinerary, waypoint);
}

static int compare_ends(const Waypoint *waypoint, const Leg *leg)
{
    return waypoint->source != leg->source ? COMPARE(waypoint->source, leg->source)
                                           : COMPARE(waypoint->target, leg->target);
}

bool itinerary_route(Itinerary *itinerary, Leg *legs, size_t count, const int64_t *closed_edge)
{
    PathParameters asked = *itinerary->query->asked;
    asked.question = ASK_PATHS;
    asked.pairing = ONE_TO_ONE;
    asked.source_count = asked.target_count = count;
    asked.excluded_count = closed_edge != NULL;
    int64_t *ids = ALLOCATE(itinerary->host, int64_t, 2 * count + 1);
    if (!ids)
        return false;
    for (size_t i = 0; i < count; i++) {
        ids[i] = legs[i].source;
        ids[count + i] = legs[i].target;
    }
    ids[2 * count] = closed_edge ? *closed_edge : 0;
    size_t first = itinerary->waypoint_count;
    if (!ask(itinerary, asked, ids, keep_waypoint, itinerary))
        return false;
    RELEASE(itinerary->host, ids);

    /* Each pair's path has come once, in the order of the pairs' ids. */
    for (Leg *leg = legs; leg < legs + count; leg++) {
        Range *found = &leg->waypoints;
        found->begin = found->end = first;
        size_t end = itinerary->waypoint_count;
        BISECT(found->end, end, middle, compare_ends(waypoint_at(itinerary, middle), leg) <= 0);
        end = found->end;
        BISECT(found->begin, end, middle, compare_ends(waypoint_at(itinerary, middle), leg) < 0);
        if (!goes_on(itinerary->host, leg - legs))
            return false;
    }
    return true;
}

/* A row's edge and cost are those of an arc, so the waypoint stands in as a graph of one. */
static void write_waypoint(Itinerary *itinerary, const RowWriter *writer, uint32_t row,
                           Waypoint waypoint)
{
    Record record = record_at(waypoint.source, waypoint.vertex, waypoint.distance);
    record.target = waypoint.target;
    record.arc = 0;
    record.step = ++itinerary->next_step;
    record.path = (int64_t)itinerary->next_leg + 1;
    record.total = itinerary->total;
    write_record(writer, row, &(Graph){.costs = &waypoint.cost, .edge_ids = &waypoint.edge},
                 &record);
    itinerary->total += waypoint.cost;
}

static bool next_rows(void *result, Chunk *batch, bool *is_last)
{
    Itinerary *itinerary = result;
    RowWriter writer = {itinerary->query->asked->format, *batch, false};
    writer.rows.first_row = itinerary->rows_given;
    uint32_t rows = 0;
    while (itinerary->next_leg < itinerary->leg_count) {
        Range waypoints = itinerary->legs[itinerary->next_leg].waypoints;
        size_t place = waypoints.begin + itinerary->next_step;
        if (place == waypoints.end) {
            itinerary->next_leg++;
            itinerary->next_step = 0;
        } else if (rows < batch->rows) {
            write_waypoint(itinerary, &writer, rows++, *waypoint_at(itinerary, place));
        } else {
            break;
        }
    }
    itinerary->rows_given += batch->rows = rows;
    *is_last = itinerary->next_leg == itinerary->leg_count;
    return true;
}

static void rewind_rows(void *result)
{
    Itinerary *itinerary = result;
    itinerary->next_leg = itinerary->rows_given = itinerary->next_step = 0;
    itinerary->total = 0;
}

Itinerary *itinerary_open(const Query *query)
{
    Workspace *host = query->assignment->host;
    return CREATE(host, Itinerary, {.next_rows = next_rows, .rewind = rewind_rows}, query,
                  .host = host);
}
