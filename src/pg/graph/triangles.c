/* gpu_triangles. */
#include "postgres.h"

#include "graph/triangles/parameters.h"
#include "pg/graph/analysis.h"

static RowStream *start(const Call *call)
{
    EdgeNeeds needs = {id_kind_of(call), .cost_use = COSTS_ONLY_CLOSE};
    InputTable edges;
    EdgeLayout layout = analysis_take_edges(call, needs, &edges);
    return analysis_run(call, &edges,
                        (Analysis){ALGORITHM_TRIANGLES, BYTES_OF(layout), TRIANGLE_COLUMNS,
                                   .id_columns = TRIANGLE_IDS});
}

DEFINE_ANALYSIS(gpu_triangles, start, a_row_for_each_vertex)
