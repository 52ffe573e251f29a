/*
 * PageRank: the part of its time that a random walker spends at each vertex. With the probability
 * `damping` it follows an arc, chosen by weight. Otherwise, and wherever no arc leads on, it
 * restarts at one of the seeds.
 *
 * The method is the power iteration, in two passes. The first gathers, for each vertex, the shares
 * of rank that come along its arcs. The second adds the restarts, and divides the new rank into
 * shares. Whatever part of the whole is not passed on in shares is the next restart, which covers
 * the damping, the dangling vertices and the rounding of the shares alike.
 *
 * Ranks are integers, in units of 2^-61. Their sums are exact, so neither the order of the arcs nor
 * the division of the work can show, and both devices stop after the same iteration.
 *
 * Each iteration shrinks the error, summed over the vertices, by the damping d at least. So after a
 * change of c the error is at most c d / (1 - d), and after k iterations it is at most 2 d^k. The
 * iteration stops as soon as either is within the tolerance, and so it always does stop: at the
 * defaults after 146 iterations at most, and for a d near 1 after about 24 / (1 - d). Such a d is
 * not refused, since most graphs need far fewer. The bounds leave out the rounding of the shares,
 * which can add about 5e-19 / (1 - d) for each arc.
 */
#include <inttypes.h>

#include "engine/algorithm/accept.h"
#include "engine/cpu.h"
#include "engine/long_loop.h"
#include "graph/analysis.h"
#include "graph/given_ids.h"
#include "graph/pagerank/steps.h"

PAGERANK_PASSES(DEFINE_CPU_PASS)

/* As for other arrays of ids, an unknown one is only a notice, as long as another is known. */
static bool report_unknown_seeds(Assignment *assignment, SeedCounts counts)
{
    if (counts.unknown == 0)
        return true;
    int64_t example = given_id(assignment, ~counts.first_unknown);
    Error error =
        error_make(counts.distinct > 0 ? SQLSTATE_SUCCESS : SQLSTATE_INVALID_VALUE,
                   "seed vertex %s is in no edge", spell_given_id(assignment, example).text);
    if (counts.unknown > 1)
        error_detail(&error, "That holds for %" PRIu32 " of the seeds.", counts.unknown);
    if (counts.distinct > 0) {
        assignment_add_notice(assignment, &error);
        return true;
    }
    error_hint(&error, "Pass ids from the table's source or target column.");
    return monitor_fail(workspace_monitor(assignment->device), &error);
}

static bool mark_seeds(Assignment *assignment, const Graph *graph, Ranking *ranking,
                       uint32_t *distinct)
{
    Workspace *device = assignment->device;
    Monitor *monitor = workspace_monitor(device);
    uint32_t count = ((const PageRankParameters *)assignment->parameters)->seed_count;
    int64_t *ids = ALLOCATE(assignment->host, int64_t, count);
    for (uint32_t i = 0; i < count; i++) {
        if (!ids || !goes_on(device, i))
            return false;
        ids[i] = given_id(assignment, i);
    }
    ranking->is_seed = ALLOCATE_ZEROED(device, uint32_t, graph->vertex_count);
    Seeding seeding = {*graph, *ranking, UPLOAD(device, int64_t, ids, count),
                       ALLOCATE_ZEROED(device, SeedCounts, 1)};
    SeedCounts counts;
    if (!monitor_running(monitor) || !RUN_PASS(device, mark_rank_seed, &seeding, count) ||
        !workspace_copy(device, &counts, seeding.counts, sizeof counts))
        return false;
    RELEASE(assignment->host, ids);
    RELEASE(device, seeding.ids, seeding.counts);
    *distinct = counts.distinct;
    return report_unknown_seeds(assignment, counts);
}

typedef struct Iteration {
    Ranking ranking;
    uint32_t seed_count;
    uint64_t totals[RANK_TOTALS]; /* as the device had them last */
    int64_t passed_on;
    double change;
} Iteration;

static bool renew(Workspace *device, Iteration *iteration)
{
    Ranking *ranking = &iteration->ranking;
    ranking->restart = GREATER(WHOLE_RANK - iteration->passed_on, 0) / iteration->seed_count;
    uint64_t totals[RANK_TOTALS];
    if (!RUN_PASS(device, renew_ranks, ranking, ranking->inflow.vertex_count) ||
        !workspace_copy(device, totals, ranking->totals, sizeof totals))
        return false;
    iteration->passed_on = (int64_t)(totals[RANK_PASSED_ON] - iteration->totals[RANK_PASSED_ON]);
    iteration->change =
        (double)(totals[RANK_CHANGED] - iteration->totals[RANK_CHANGED]) / (double)WHOLE_RANK;
    memcpy(iteration->totals, totals, sizeof totals);
    return true;
}

static bool iterate(Assignment *assignment, Iteration *iteration)
{
    const PageRankParameters *asked = assignment->parameters;
    Workspace *device = assignment->device;
    Monitor *monitor = workspace_monitor(device);
    /* Nothing has been passed on yet, so this shares the whole among the seeds. */
    if (!renew(device, iteration))
        return false;
    double error = 2;
    uint64_t done = 0;
    while (asked->iterations ? done < asked->iterations : error > asked->tolerance) {
        if (!monitor_running(monitor) || !RUN_PASS(device, gather_shares, &iteration->ranking) ||
            !renew(device, iteration))
            return false;
        error = asked->damping * LESSER(error, iteration->change / (1 - asked->damping));
        done++;
        if (asked->iterations)
            monitor_advance(monitor, (double)done, asked->iterations);
        else
            monitor_advance(monitor, log(2 / GREATER(error, asked->tolerance)),
                            log(2 / asked->tolerance));
    }
    assignment_set_detail(assignment, "iterations", done);
    assignment_set_real_detail(assignment, "error", error);
    return true;
}

static bool rank_vertices(Assignment *assignment, const Graph *graph, Chunk *rows)
{
    const PageRankParameters *asked = assignment->parameters;
    Workspace *device = assignment->device;
    uint32_t vertices = graph->vertex_count;
    const Inflow *inflow = inflow_of(assignment);
    if (!inflow)
        return false;
    Iteration iteration = {{*inflow, .damping = asked->damping}, .seed_count = vertices};
    Ranking *ranking = &iteration.ranking;
    if (asked->seed_count > 0 && !mark_seeds(assignment, graph, ranking, &iteration.seed_count))
        return false;
    ranking->ranks = ALLOCATE_ZEROED(device, int64_t, vertices);
    ranking->shares = ALLOCATE(device, int64_t, vertices);
    ranking->gathered = ALLOCATE_ZEROED(device, int64_t, vertices);
    ranking->totals = ALLOCATE_ZEROED(device, int64_t, RANK_TOTALS);
    if (!monitor_running(workspace_monitor(device)) ||
        (iteration.seed_count > 0 && !iterate(assignment, &iteration)))
        return false;
    RELEASE(device, ranking->is_seed, ranking->shares, ranking->gathered, ranking->totals);

    *rows = allocate_full_rows(device, vertices, RANK_COLUMNS);
    RankRows table = {*ranking, graph->vertex_ids, *rows};
    if (!rows->values || !RUN_PASS(device, write_rank, &table, vertices))
        return false;
    RELEASE(device, ranking->ranks);
    return workspace_finish(device);
}

static JobResult *run(Assignment *assignment)
{
    const BuiltGraph *built = assignment->prepared[GRAPH_EDGES];
    JobResult *result = analysis_begin(assignment, "power iteration", false);
    return result && rank_vertices(assignment, &built->graph, &result->chunk) ? result : NULL;
}

static bool accepts(const JobOrder *order)
{
    PageRankParameters asked;
    READ_PARAMETERS(asked, order);
    return accepts_edges(order) && asked.damping >= 0 && asked.damping < 1 &&
           is_between(asked.tolerance, LEAST_RANK_TOLERANCE, 1) &&
           asked.iterations <= MAX_RANK_ITERATIONS &&
           asked.seed_count * sizeof(Value) <= order->inputs[GRAPH_IDS].bytes &&
           is_result_shape(&order->output, RANK_COLUMNS, RANK_IDS);
}

const Algorithm pagerank = {
    .inputs = {EDGES_AS_GRAPH, [GRAPH_IDS] = {"seeds", ONE_VALUE, .is_optional = true}},
    .accepts = accepts,
    .run = run,
    .gpu_pays_from = GRAPH_GPU_PAYS_FROM_ROWS,
    .least_bytes = graph_bytes_per_row,
};
