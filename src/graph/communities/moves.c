/*
 * Moves vertices between communities, many at once, with a result that no race can change.
 *
 * A sweep gives each vertex one chance to move. A hash of its number puts it in one of a few
 * rounds. All the vertices of a round first choose, from the same state, and then all move. Two
 * neighbours that move at once may spoil each other's gain, but few share a round, and the next
 * sweep deals the rounds anew. It takes only the neighbours of the vertices that have moved.
 *
 * To choose, a vertex adds up its arcs' weights by the community of their heads, in a hash table.
 * One thread does that for a vertex with few arcs. A hub has a thread for each arc, and these share
 * a table by atomic operations. Both ways give the same sums, so each device draws the line between
 * them where it likes.
 *
 * Refining is one more such sweep. It starts from every vertex alone, and a vertex that is still
 * alone joins the best part next to it in its own community.
 */
#include "graph/communities/moves.h"

#include "graph/communities/level_steps.h"
#include "graph/communities/move_steps.h"
#include "graph/cpu_arc_pass.h"

LEIDEN_MOVE_PASSES(DEFINE_CPU_PASS)

_Static_assert((SCATTER) * (UNSCATTER) == 1, "a bid must give its label back");

/* Sweeps end when one adds less to the modularity. The next level finds that for less work. */
#define LEAST_SWEEP_GAIN 1e-3

/* Moves that are made at once could undo each other for ever. */
#define MOST_SWEEPS 32

/* A serial sweep takes its rounds only for a random order. So many are sorted in one pass. */
#define SERIAL_ROUNDS 512

/* What the sweeps of one level share, beside their steps' arguments. */
typedef struct Sweeper {
    Workspace *workspace;
    Moves moves;
    Scratch owners;
    Scratch slots;
} Sweeper;

static bool play_round(Sweeper *sweeper, const TurnStart turns[3])
{
    Workspace *workspace = sweeper->workspace;
    Moves *moves = &sweeper->moves;
    size_t hub_threads = (size_t)(turns[2].segment - turns[0].segment) * SEGMENT_ARCS;
    moves->round = turns[0];
    moves->hubs_at = turns[1].place;
    moves->slots = EXTEND(workspace, &sweeper->slots, Tally, 0, hub_threads * SLOTS_PER_ARC);
    return moves->slots &&
           RUN_PASS(workspace, choose_moves, moves, turns[1].place - turns[0].place) &&
           RUN_PASS(workspace, tally_hub_arc, moves, hub_threads) &&
           RUN_PASS(workspace, bid_for_hub, moves, hub_threads) &&
           RUN_PASS(workspace, make_move, moves, turns[2].place - turns[0].place);
}

static bool sweep_in_rounds(Sweeper *sweeper)
{
    Workspace *workspace = sweeper->workspace;
    Moves *moves = &sweeper->moves;
    size_t places = (size_t)moves->level.simple.graph.vertex_count + 1;
    uint32_t segments;
    TurnStart turns[SWEEP_TURNS + 1];
    if (!RUN_PASS(workspace, count_segments, moves, places) ||
        !workspace_accumulate(workspace, moves->segments, places, &segments) ||
        !RUN_PASS(workspace, find_turn_start, moves, COUNT_OF(turns)) ||
        !workspace_copy(workspace, turns, moves->plan->turns, sizeof turns))
        return false;
    moves->owners = SCRATCH(workspace, &sweeper->owners, uint32_t, segments);
    bool done = moves->owners && RUN_PASS(workspace, find_segment_owner, moves, segments);
    for (size_t round = 0; done && round < SWEEP_ROUNDS; round++)
        done = play_round(sweeper, &turns[2 * round]);
    return done;
}

static bool sweep_serially(Sweeper *sweeper)
{
    Moves *moves = &sweeper->moves;
    const Graph *graph = &moves->level.simple.graph;
    size_t most_degree = graph->arc_count / 2;
    Tally *tallies = SCRATCH(sweeper->workspace, &sweeper->slots, Tally, most_degree);
    uint32_t *slots =
        SCRATCH(sweeper->workspace, &sweeper->owners, uint32_t, most_degree * SLOTS_PER_ARC);
    if (!tallies || !slots)
        return false;
    for (uint32_t place = 0; place < graph->vertex_count && moves->turns[place] < 2 * moves->rounds;
         place++) {
        moves->bids[moves->order[place]] = best_bid(moves, moves->order[place], tallies, slots);
        make_move(moves, place);
    }
    return true;
}

/* Gives the vertices that are due their turns, and tells what the sweep before has gained. */
static bool plan_sweep(Sweeper *sweeper, double *gain)
{
    Workspace *workspace = sweeper->workspace;
    Moves *moves = &sweeper->moves;
    int64_t weight;
    moves->seed++;
    if (!workspace_zero(workspace, &moves->plan->last_gain, sizeof weight) ||
        !RUN_PASS(workspace, assign_turns, moves, moves->level.simple.graph.vertex_count) ||
        !workspace_copy(workspace, &weight, &moves->plan->last_gain, sizeof weight))
        return false;
    *gain = 2 * (double)weight / (double)moves->level.total;
    return true;
}

static bool run_sweep(Sweeper *sweeper)
{
    Moves *moves = &sweeper->moves;
    return workspace_sort_pairs(sweeper->workspace, moves->turns, moves->order,
                                moves->level.simple.graph.vertex_count,
                                bit_length(2 * (uint64_t)moves->rounds)) &&
           (moves->is_serial ? sweep_serially : sweep_in_rounds)(sweeper);
}

/* Takes the labels as they are, and plans a sweep of all vertices. */
static bool start_phase(Sweeper *sweeper, uint32_t *labels)
{
    Workspace *workspace = sweeper->workspace;
    Moves *moves = &sweeper->moves;
    size_t vertices = moves->level.simple.graph.vertex_count;
    double gain;
    moves->labels = labels;
    return workspace_zero(workspace, moves->totals, 2 * vertices * sizeof *moves->totals) &&
           level_add_strengths(workspace, &moves->level, labels, moves->totals) &&
           RUN_PASS(workspace, make_vertex_due, moves, vertices) && plan_sweep(sweeper, &gain);
}

static bool move_vertices(Sweeper *sweeper, uint32_t *communities)
{
    Moves *moves = &sweeper->moves;
    if (!start_phase(sweeper, communities))
        return false;
    double gain = INFINITY;
    for (int sweep = 0; sweep < MOST_SWEEPS && gain > (moves->is_serial ? 0 : LEAST_SWEEP_GAIN);
         sweep++)
        if (!run_sweep(sweeper) ||
            !RUN_PASS(sweeper->workspace, make_neighbor_due, moves, &moves->level.simple.graph,
                      1) ||
            !plan_sweep(sweeper, &gain))
            return false;
    return true;
}

static bool refine(Sweeper *sweeper, const uint32_t *communities, uint32_t *parts)
{
    sweeper->moves.parents = communities;
    return RUN_PASS(sweeper->workspace, label_by_number, &(Relabeling){.labels = parts},
                    sweeper->moves.level.simple.graph.vertex_count) &&
           start_phase(sweeper, parts) && run_sweep(sweeper);
}

bool move_and_refine(Workspace *workspace, const Level *level, double resolution, uint64_t seed,
                     uint32_t *communities, uint32_t *parts)
{
    size_t vertices = level->simple.graph.vertex_count;
    bool is_serial = level_is_serial(level);
    uint32_t hub_degree = workspace_is_gpu(workspace) ? GPU_HUB_DEGREE : CPU_HUB_DEGREE;
    Sweeper sweeper = {.workspace = workspace,
                       {.level = *level,
                        .penalty = resolution / (double)GREATER(level->total, 1),
                        .totals = ALLOCATE(workspace, int64_t, 2 * vertices),
                        .is_due = ALLOCATE(workspace, uint8_t, vertices),
                        .bids = ALLOCATE(workspace, uint64_t, vertices),
                        .seed = seed,
                        .is_serial = is_serial,
                        .rounds = is_serial ? SERIAL_ROUNDS : SWEEP_ROUNDS,
                        .hub_degree = is_serial ? UINT32_MAX : hub_degree,
                        .turns = ALLOCATE(workspace, uint64_t, vertices),
                        .order = ALLOCATE(workspace, uint32_t, vertices),
                        .segments = ALLOCATE(workspace, uint32_t, vertices + 1),
                        .plan = ALLOCATE(workspace, SweepPlan, 1),
                        .hubs_at = UINT32_MAX,
                        .inside = ALLOCATE_ZEROED(workspace, int64_t, vertices)}};
    const Moves *moves = &sweeper.moves;
    bool done = monitor_running(workspace_monitor(workspace)) &&
                move_vertices(&sweeper, communities) && refine(&sweeper, communities, parts);
    RELEASE(workspace, moves->totals, moves->is_due, moves->bids, moves->turns, moves->order,
            moves->segments, moves->plan, moves->inside, sweeper.owners.memory,
            sweeper.slots.memory);
    return done;
}
