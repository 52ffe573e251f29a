/* gpu_snap. */
#include "postgres.h"

#include "pg/graph/estimates.h"
#include "pg/graph/places.h"

static RowStream *start(const Call *call)
{
    Option options[PLACE_OPTION_COUNT];
    list_place_options(options);
    options_parse(argument(call, "options"), options, lengthof(options), NULL);
    Network network;
    PlaceParameters asked = network_open(&network, call, options, false);
    StringInfo points = makeStringInfo();
    append_points(points, call, "points");
    return job_run(&(JobRequest){
        .function = call->function->name,
        .algorithm = ALGORITHM_SNAP,
        .parameters = BYTES_OF(asked),
        .inputs = {NETWORK_AS_INPUTS(&network, &asked), [GRAPH_IDS] = {.value = bytes_of_buffer(
                                                                           points)}},
        .result = NUMBER_COLUMNS(SNAP_COLUMNS),
    });
}

static double a_row_for_each_point(const Call *call, Oid edges, double edge_rows)
{
    (void)edges;
    (void)edge_rows;
    return estimate_ids(call, argument_place(call, "points"));
}

DEFINE_ROW_FUNCTION(gpu_snap, start, .estimate_rows = a_row_for_each_point)
