/* gpu_components. */
#include "postgres.h"

#include "graph/components/parameters.h"
#include "pg/graph/estimates.h"
#include "pg/graph/layout.h"

static RowStream *start(const Call *call)
{
    ColumnKind id_kind = *(const ColumnKind *)call->function->variant;
    bool strong = DatumGetBool(argument_required(call, "strong"));
    Option options[] = {negative_option, oneway_option};
    options_parse(argument(call, "options"), options, lengthof(options), NULL);
    InputTable edges = argument_table(call, "edges");
    /* Even where directions do not matter, the directed graph is the one that routes keep. */
    EdgeLayout layout = layout_of_edges(call, &edges, (EdgeNeeds){.id_kind = id_kind}, true,
                                        &options[0], &options[1]);
    ComponentParameters asked = {layout, strong};
    return job_run(&(JobRequest){
        .function = call->function->name,
        .algorithm = ALGORITHM_COMPONENTS,
        .parameters = BYTES_OF(asked),
        .inputs = {[GRAPH_EDGES] = edges_as_input(&edges, &layout)},
        .result = {3, id_kind == COLUMN_TEXT ? TEXT_AT(0) | TEXT_AT(1) : 0},
    });
}

static double a_row_for_each_vertex(const Call *call, Oid edges, double edge_rows)
{
    (void)call;
    return estimate_vertices(edges, edge_rows);
}

DEFINE_ROW_FUNCTION(gpu_components, start, a_row_for_each_vertex,
                    .variant = &(const ColumnKind){COLUMN_INTEGER})
DEFINE_ROW_FUNCTION(gpu_components_text, start, a_row_for_each_vertex,
                    .variant = &(const ColumnKind){COLUMN_TEXT})
