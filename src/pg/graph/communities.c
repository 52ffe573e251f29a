/* gpu_communities. */
#include "postgres.h"

#include "graph/communities/parameters.h"
#include "graph/components/parameters.h"
#include "pg/graph/analysis.h"

enum { NEGATIVE, ONEWAY, ITERATIONS, SEED };

static RowStream *start(const Call *call)
{
    double resolution = argument_between(call, "resolution", 0, MOST_RESOLUTION);
    Option options[] = {[NEGATIVE] = negative_option,
                        [ONEWAY] = oneway_option,
                        [ITERATIONS] = {"iterations", WHOLE(0, 1, MOST_LEIDEN_ITERATIONS)},
                        [SEED] = {"seed", RANDOM_SEED}};
    options_parse(argument(call, "options"), options, lengthof(options), NULL);
    InputTable edges = argument_table(call, "edges");
    EdgeNeeds needs = {id_kind_of(call), .takes_weights = true, .counts_rows_once = true,
                       .cost_use = COSTS_ONLY_CLOSE};
    CommunityParameters asked = {
        layout_of_edges(call, &edges, needs, true, &options[NEGATIVE], &options[ONEWAY]),
        (uint32)options[ITERATIONS].number, resolution, (int64)options[SEED].number};
    return analysis_run(call, &edges,
                        (Analysis){ALGORITHM_COMMUNITIES, BYTES_OF(asked), COMPONENT_COLUMNS,
                                   .id_columns = COMPONENT_IDS});
}

DEFINE_ANALYSIS(gpu_communities, start, a_row_for_each_vertex)
