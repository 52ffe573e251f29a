/* gpu_components, and the two functions that take pgRouting's arguments for the same. */
#include "postgres.h"

#include "graph/components/parameters.h"
#include "pg/graph/analysis.h"
#include "utils/builtins.h"

static RowStream *start(const Call *call)
{
    bool strong = DatumGetBool(argument_required(call, "strong"));
    EdgeNeeds needs = {id_kind_of(call), .cost_use = COSTS_ONLY_CLOSE};
    InputTable edges;
    ComponentParameters asked = {analysis_take_edges(call, needs, &edges), .strong = strong};
    return analysis_run(call, &edges,
                        (Analysis){ALGORITHM_COMPONENTS, BYTES_OF(asked), COMPONENT_COLUMNS,
                                   .id_columns = COMPONENT_IDS});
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
    return analysis_run(
        call, &edges, (Analysis){ALGORITHM_COMPONENTS, BYTES_OF(asked), .columns = ROSTER_COLUMNS});
}

DEFINE_ANALYSIS(gpu_components, start, a_row_for_each_vertex)
DEFINE_ROW_FUNCTION(gpu_connectedcomponents, start_as_pgrouting, a_row_for_each_vertex,
                    .variant = &(const bool){false})
DEFINE_ROW_FUNCTION(gpu_strongcomponents, start_as_pgrouting, a_row_for_each_vertex,
                    .variant = &(const bool){true})
