/* gpu_triangles. */
#include "postgres.h"

#include "graph/triangles/parameters.h"
#include "pg/graph/estimates.h"
#include "pg/graph/layout.h"

static RowStream *start(const Call *call)
{
    EdgeNeeds needs = {.id_kind = *(const ColumnKind *)call->function->variant,
                       .cost_use = COSTS_ONLY_CLOSE};
    Option options[] = {negative_option, oneway_option};
    options_parse(argument(call, "options"), options, lengthof(options), NULL);
    InputTable edges = argument_table(call, "edges");
    /* Directions do not matter, but the directed graph is the one that routes keep. */
    EdgeLayout layout = layout_of_edges(call, &edges, needs, true, &options[0], &options[1]);
    return job_run(&(JobRequest){
        .function = call->function->name,
        .algorithm = ALGORITHM_TRIANGLES,
        .parameters = BYTES_OF(layout),
        .inputs = {[GRAPH_EDGES] = edges_as_input(&edges, &layout)},
        .result = {TRIANGLE_COLUMNS, needs.id_kind == COLUMN_TEXT ? TEXT_AT(TRIANGLE_VERTEX) : 0},
    });
}

DEFINE_ROW_FUNCTION(gpu_triangles, start, a_row_for_each_vertex,
                    .variant = &(const ColumnKind){COLUMN_INTEGER})
DEFINE_ROW_FUNCTION(gpu_triangles_text, start, a_row_for_each_vertex,
                    .variant = &(const ColumnKind){COLUMN_TEXT})
