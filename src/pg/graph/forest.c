/* gpu_spanning_forest. */
#include "postgres.h"

#include "graph/forest/parameters.h"
#include "pg/graph/estimates.h"
#include "pg/graph/layout.h"

static RowStream *start(const Call *call)
{
    EdgeNeeds needs = {*(const ColumnKind *)call->function->variant, .adds_costs = true,
                       .shows_ids = true, .cost_use = COSTS_OF_FORESTS};
    Option options[] = {negative_option, oneway_option};
    options_parse(argument(call, "options"), options, lengthof(options), NULL);
    InputTable edges = argument_table(call, "edges");
    /* Directions do not matter, but the directed graph is the one that routes keep. */
    EdgeLayout layout = layout_of_edges(call, &edges, needs, true, &options[0], &options[1]);
    uint64_t ids = TEXT_AT(FOREST_EDGE) | TEXT_AT(FOREST_SOURCE) | TEXT_AT(FOREST_TARGET);
    return job_run(&(JobRequest){
        .function = call->function->name,
        .algorithm = ALGORITHM_SPANNING_FOREST,
        .parameters = BYTES_OF(layout),
        .inputs = {[GRAPH_EDGES] = edges_as_input(&edges, &layout)},
        .result = {FOREST_COLUMNS, needs.id_kind == COLUMN_TEXT ? ids : 0},
    });
}

DEFINE_ROW_FUNCTION(gpu_spanning_forest, start, a_row_for_each_vertex,
                    .variant = &(const ColumnKind){COLUMN_INTEGER})
DEFINE_ROW_FUNCTION(gpu_spanning_forest_text, start, a_row_for_each_vertex,
                    .variant = &(const ColumnKind){COLUMN_TEXT})
