/* gpu_snap as the engine sees it. The places stay where they were found until they are fetched. */
#include "engine/algorithm/accept.h"
#include "graph/places/snap.h"
#include "graph/prepared.h"

_Static_assert(sizeof(Point) == POINT_BYTES, "the job's value is read in place");

typedef struct SnapResult {
    JobResult result;
    Workspace *host;
    const Lines *lines;
    FoundPlaces found;
    size_t count;
    Scratch batch;
} SnapResult;

static bool accepts(const JobOrder *order)
{
    uint64_t bytes = order->inputs[GRAPH_IDS].bytes;
    return accepts_edges(order) && accepts_lines(order) && bytes % POINT_BYTES == 0 &&
           bytes <= MAX_POINTS * POINT_BYTES && is_result_shape(&order->output, SNAP_COLUMNS, 0);
}

static bool next_rows(void *result, Chunk *batch, bool *is_last)
{
    SnapResult *own = result;
    batch->rows = LESSER(batch->rows, own->count - batch->first_row);
    *is_last = batch->first_row + batch->rows == own->count;
    if (batch->rows == 0)
        return true;
    monitor_enter(workspace_monitor(own->host), PHASE_RETURN);
    Place *places = SCRATCH(own->host, &own->batch, Place, batch->rows);
    if (!places ||
        !workspace_copy(own->found.workspace, places, own->found.places + batch->first_row,
                        batch->rows * sizeof *places))
        return false;
    for (uint32_t row = 0; row < batch->rows; row++) {
        const Place *place = &places[row];
        bool is_null = place->line == NO_LINE;
        const Value cells[SNAP_COLUMNS] = {
            [SNAP_POINT].integer = (int64_t)(batch->first_row + row + 1),
            [SNAP_EDGE].integer = is_null ? 0 : own->lines->lines[place->line].id,
            [SNAP_FRACTION].real = place->fraction,
            [SNAP_X].real = place->x,
            [SNAP_Y].real = place->y,
            [SNAP_GAP].real = place->gap};
        for (int column = 0; column < SNAP_COLUMNS; column++)
            chunk_put(batch, column, row, cells[column], is_null && column != SNAP_POINT);
    }
    return true;
}

static JobResult *run(Assignment *assignment)
{
    const SnapRules *rules = &((const PlaceParameters *)assignment->parameters)->rules;
    const Lines *lines = assignment->prepared[GRAPH_LINES];
    const Input *points = &assignment->inputs[GRAPH_IDS];
    size_t count = points->value_bytes / POINT_BYTES;
    monitor_enter(workspace_monitor(assignment->host), PHASE_COMPUTE);
    assignment_set_method(assignment, lines->shapes.is_on_earth ? "degrees" : "planar");
    report_graph(assignment, assignment->prepared[GRAPH_EDGES], false);
    report_lines(assignment);
    const uint8_t *is_eligible = NULL;
    if (rules->snap == SNAP_TO_MAIN && !(is_eligible = lines_in_main_network(assignment)))
        return NULL;
    FoundPlaces found =
        find_places(assignment, rules, is_eligible, NULL, (const Point *)points->value, count);
    return found.places
               ? (JobResult *)CREATE(assignment->host, SnapResult, {.next_rows = next_rows},
                                     assignment->host, lines, found, .count = count)
               : NULL;
}

const Algorithm snap = {
    .inputs = {EDGES_AS_GRAPH, [GRAPH_IDS] = {.name = "points", ONE_VALUE}, LINES_AS_INDEX},
    .accepts = accepts,
    .run = run,
    .gpu_pays_from = GRAPH_GPU_PAYS_FROM_ROWS,
    .least_bytes = graph_bytes_per_row,
};
