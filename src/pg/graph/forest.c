/* gpu_spanning_forest. */
#include "postgres.h"

#include "graph/forest/parameters.h"
#include "pg/graph/analysis.h"

static RowStream *start(const Call *call)
{
    EdgeNeeds needs = {id_kind_of(call), .adds_costs = true, .shows_ids = true,
                       .cost_use = COSTS_OF_FORESTS};
    InputTable edges;
    EdgeLayout layout = analysis_take_edges(call, needs, &edges);
    return analysis_run(call, &edges,
                        (Analysis){ALGORITHM_SPANNING_FOREST, BYTES_OF(layout), FOREST_COLUMNS,
                                   .id_columns = FOREST_IDS});
}

DEFINE_ANALYSIS(gpu_spanning_forest, start, a_row_for_each_vertex)
