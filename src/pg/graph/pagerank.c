/* gpu_pagerank. */
#include "postgres.h"

#include "graph/pagerank/parameters.h"
#include "pg/graph/analysis.h"
#include "pg/graph/query.h"

/* The ranks of a million vertices are then right to four digits, even if all errors fall on one. */
#define DEFAULT_TOLERANCE 1e-10

enum { NEGATIVE, ONEWAY, TOLERANCE, ITERATIONS, OPTION_COUNT };

static double read_damping(const Call *call)
{
    double damping = DatumGetFloat8(argument_required(call, "damping"));
    if (!(damping >= 0 && damping < 1))
        refuse_argument("damping", damping, "Use a number from 0 up and below 1, such as 0.85.");
    return damping;
}

static uint32_t add_seeds(GraphQuery *query, const Call *call)
{
    if (argument(call, "seeds").isnull)
        return 0;
    uint32_t count =
        graph_query_add_argument(query, EDGE_SOURCE, call, argument_place(call, "seeds"), "seeds");
    if (count == 0)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("seeds is empty"),
                errhint("Pass at least one vertex, or NULL for all of them."));
    return count;
}

static RowStream *start(const Call *call)
{
    Option options[OPTION_COUNT] = {
        [NEGATIVE] = negative_option,
        [ONEWAY] = oneway_option,
        [TOLERANCE] = {"tolerance", REAL(DEFAULT_TOLERANCE, LEAST_RANK_TOLERANCE, 1)},
        [ITERATIONS] = {"iterations", WHOLE(0, 1, MAX_RANK_ITERATIONS)},
    };
    options_parse(argument(call, "options"), options, OPTION_COUNT, NULL);
    if (options[TOLERANCE].given && options[ITERATIONS].given)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("options \"tolerance\" and \"iterations\" cannot both be given"),
                errhint("Leave one out. Each says when to stop."));
    PageRankParameters asked = {.damping = read_damping(call),
                                .tolerance = options[TOLERANCE].number,
                                .iterations = (uint32_t)options[ITERATIONS].number};
    GraphQuery query = graph_query_of(argument_table(call, "edges"));
    EdgeNeeds needs = {id_kind_of(call), .takes_weights = true, .cost_use = COSTS_ONLY_CLOSE};
    asked.layout = layout_of_edges(call, &query.edges, needs,
                                   DatumGetBool(argument_required(call, "directed")),
                                   &options[NEGATIVE], &options[ONEWAY]);
    asked.seed_count = add_seeds(&query, call);
    return analysis_run(call, &query.edges,
                        (Analysis){ALGORITHM_PAGERANK, BYTES_OF(asked), RANK_COLUMNS, RANK_IDS,
                                   graph_query_pack_ids(&query)});
}

DEFINE_ANALYSIS(gpu_pagerank, start, a_row_for_each_vertex)
