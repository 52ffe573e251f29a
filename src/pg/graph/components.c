/* gpu_components, and the two functions that take pgRouting's arguments for the same. */
#include "postgres.h"

#include "graph/components/parameters.h"
#include "pg/graph/estimates.h"
#include "pg/graph/layout.h"
#include "utils/builtins.h"

static RowStream *run(const Call *call, InputTable *edges, const ComponentParameters *asked,
                      ResultColumns result)
{
    return job_run(&(JobRequest){
        .function = call->function->name,
        .algorithm = ALGORITHM_COMPONENTS,
        .parameters = BYTES_OF(*asked),
        .inputs = {[GRAPH_EDGES] = edges_as_input(edges, &asked->layout)},
        .result = result,
    });
}

static RowStream *start(const Call *call)
{
    ColumnKind id_kind = *(const ColumnKind *)call->function->variant;
    bool strong = DatumGetBool(argument_required(call, "strong"));
    Option options[] = {negative_option, oneway_option};
    options_parse(argument(call, "options"), options, lengthof(options), NULL);
    InputTable edges = argument_table(call, "edges");
    EdgeNeeds needs = {id_kind, .cost_use = COSTS_ONLY_CLOSE};
    /* Even where directions do not matter, the directed graph is the one that routes keep. */
    EdgeLayout layout = layout_of_edges(call, &edges, needs, true, &options[0], &options[1]);
    return run(
        call, &edges, &(ComponentParameters){layout, .strong = strong},
        (ResultColumns){COMPONENT_COLUMNS, id_kind == COLUMN_TEXT
                                               ? TEXT_AT(COMPONENT_VERTEX) | TEXT_AT(COMPONENT_NAME)
                                               : 0});
}

/* It asks for the graph that gpu_dijkstra keeps for the same query. */
static RowStream *start_as_pgrouting(const Call *call)
{
    InputTable edges = {.source = source_of_query(TextDatumGetCString(call->arguments[0].value),
                                                  "the edges query")};
    ComponentParameters asked = {{.negative = NEGATIVE_SKIP, .directed = true},
                                 .strong = *(const bool *)call->function->variant,
                                 .pgrouting = true};
    find_pgrouting_columns(&edges, true, &asked.layout);
    return run(call, &edges, &asked, NUMBER_COLUMNS(ROSTER_COLUMNS));
}

DEFINE_ROW_FUNCTION(gpu_components, start, a_row_for_each_vertex,
                    .variant = &(const ColumnKind){COLUMN_INTEGER})
DEFINE_ROW_FUNCTION(gpu_components_text, start, a_row_for_each_vertex,
                    .variant = &(const ColumnKind){COLUMN_TEXT})
DEFINE_ROW_FUNCTION(gpu_connectedcomponents, start_as_pgrouting, a_row_for_each_vertex,
                    .variant = &(const bool){false})
DEFINE_ROW_FUNCTION(gpu_strongcomponents, start_as_pgrouting, a_row_for_each_vertex,
                    .variant = &(const bool){true})
