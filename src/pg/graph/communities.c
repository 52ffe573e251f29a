/* gpu_communities. */
#include "postgres.h"

#include "graph/communities/parameters.h"
#include "graph/components/parameters.h"
#include "pg/graph/estimates.h"
#include "pg/graph/layout.h"

enum { NEGATIVE, ONEWAY, ITERATIONS, SEED };

static RowStream *start(const Call *call)
{
    ColumnKind id_kind = *(const ColumnKind *)call->function->variant;
    double resolution = argument_between(call, "resolution", 0, MOST_RESOLUTION);
    Option options[] = {[NEGATIVE] = negative_option,
                        [ONEWAY] = oneway_option,
                        [ITERATIONS] = {"iterations", WHOLE(0, 1, MOST_LEIDEN_ITERATIONS)},
                        [SEED] = {"seed", RANDOM_SEED}};
    options_parse(argument(call, "options"), options, lengthof(options), NULL);
    InputTable edges = argument_table(call, "edges");
    EdgeNeeds needs = {id_kind, .takes_weights = true, .counts_rows_once = true,
                       .cost_use = COSTS_ONLY_CLOSE};
    CommunityParameters asked = {
        layout_of_edges(call, &edges, needs, true, &options[NEGATIVE], &options[ONEWAY]),
        (uint32)options[ITERATIONS].number, resolution, (int64)options[SEED].number};
    uint64 ids = TEXT_AT(COMPONENT_VERTEX) | TEXT_AT(COMPONENT_NAME);
    return job_run(&(JobRequest){
        .function = call->function->name,
        .algorithm = ALGORITHM_COMMUNITIES,
        .parameters = BYTES_OF(asked),
        .inputs = {[GRAPH_EDGES] = edges_as_input(&edges, &asked.layout)},
        .result = {COMPONENT_COLUMNS, id_kind == COLUMN_TEXT ? ids : 0},
    });
}

DEFINE_ROW_FUNCTION(gpu_communities, start, a_row_for_each_vertex,
                    .variant = &(const ColumnKind){COLUMN_INTEGER})
DEFINE_ROW_FUNCTION(gpu_communities_text, start, a_row_for_each_vertex,
                    .variant = &(const ColumnKind){COLUMN_TEXT})
