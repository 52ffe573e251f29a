#include "postgres.h"

#include "pg/graph/analysis.h"

EdgeLayout analysis_take_edges(const Call *call, EdgeNeeds needs, InputTable *edges)
{
    enum { NEGATIVE, ONEWAY };
    Option options[] = {[NEGATIVE] = negative_option, [ONEWAY] = oneway_option};
    options_parse(argument(call, "options"), options, lengthof(options), NULL);
    *edges = argument_table(call, "edges");
    return layout_of_edges(call, edges, needs, true, &options[NEGATIVE], &options[ONEWAY]);
}

RowStream *analysis_run(const Call *call, InputTable *edges, Analysis analysis)
{
    return job_run(&(JobRequest){
        .function = call->function->name,
        .algorithm = analysis.algorithm,
        .parameters = analysis.parameters,
        .inputs = {[GRAPH_EDGES] = edges_as_input(edges, analysis.parameters.data),
                   [GRAPH_IDS] = {.value = analysis.given_ids}},
        .result = {analysis.columns, has_text_ids(edges) ? analysis.id_columns : 0},
    });
}
