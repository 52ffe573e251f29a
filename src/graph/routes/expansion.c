/*
 * With turn restrictions, where a route may go depends on how it came. So it is no longer enough to
 * know the best way to each vertex: a legal route may have to pass one twice, as in a loop round a
 * block. The turn graph has a state for each arc, which is the last that a route has taken, and a
 * turn to each arc that can follow. A turn costs what that arc does, plus any penalty. Restrictions
 * of three edges or more add a state for each of their prefixes (restrictions.c).
 *
 * That is an ordinary graph again, so it is searched as any other, and gets a hierarchy of its own.
 * A banned turn stays in it, at an infinite cost. A ban that comes or goes then changes only costs,
 * and the hierarchy keeps its order and its shortcuts.
 *
 * Left alone, a route would get round most bans by turning back at the next vertex. So U-turns have
 * a cost too, which is infinite unless the caller gives one.
 */
#include "graph/routes/expansion.h"

#include <inttypes.h>

#include "engine/long_loop.h"
#include "graph/prepared.h"
#include "graph/routes/opposite.h"

#define STATES_PER_TASK 4096

typedef struct Expansion {
    Workspace *host;
    const Graph *plain;
    const Restrictions *restrictions;
    const Directory *directory;
    const Lines *lines; /* optional */
    double u_turn_cost;
    TurnGraph *turns;

    uint32_t *tails;         /* of each arc */
    uint32_t *prefixes;      /* of each state */
    uint32_t *first_further; /* for each prefix, the first of its states */
    uint64_t shape;          /* a hash of the prefixes that have further states */
} Expansion;

static bool needs_states(const Prefix *prefix)
{
    return prefix->parent != NO_PREFIX && prefix->child_count > 0;
}

/* Rows without an arc are listed last. */
static Range arcs_of_prefix(const Expansion *expansion, uint32_t prefix)
{
    const Directory *directory = expansion->directory;
    Range listed = directory_find(directory, expansion->restrictions->prefixes[prefix].last_id);
    while (listed.end > listed.begin && directory->arcs[listed.end - 1].arc == NO_ARC)
        listed.end--;
    return listed;
}

static bool refuse_size(const Expansion *expansion, uint64_t count)
{
    return monitor_refuse(workspace_monitor(expansion->host), SQLSTATE_LIMIT_EXCEEDED,
                          "A vertex has a turn for each pair of its edges. Leave out those with "
                          "very many, or pass a part of the graph.",
                          "the graph has %" PRIu64 " turns or more, and may have at most %d", count,
                          INT32_MAX);
}

static bool count_states(Expansion *expansion)
{
    const Restrictions *restrictions = expansion->restrictions;
    uint32_t *first = ALLOCATE(expansion->host, uint32_t, restrictions->count);
    uint64_t count = expansion->plain->arc_count;
    double dearest = isinf(expansion->u_turn_cost) ? 0 : expansion->u_turn_cost;
    for (uint32_t prefix = 1;
         first && prefix < restrictions->count && goes_on(expansion->host, prefix); prefix++) {
        const Prefix *own = &restrictions->prefixes[prefix];
        first[prefix] = (uint32_t)count;
        dearest = isfinite(own->cost) ? GREATER(dearest, own->cost) : dearest;
        if (!needs_states(own))
            continue;
        Range listed = arcs_of_prefix(expansion, prefix);
        count += listed.end - listed.begin;
        expansion->shape += own->name;
    }
    expansion->first_further = first;
    expansion->turns->dearest_penalty = dearest * MAX_RESTRICTION_EDGES;
    expansion->turns->states.vertex_count = (uint32_t)count;
    return (count <= INT32_MAX || refuse_size(expansion, count)) &&
           monitor_running(workspace_monitor(expansion->host));
}

static bool list_states(Expansion *expansion)
{
    Workspace *host = expansion->host;
    TurnGraph *turns = expansion->turns;
    const Graph *plain = expansion->plain;
    const Restrictions *restrictions = expansion->restrictions;
    expansion->tails = ALLOCATE(host, uint32_t, plain->arc_count);
    expansion->prefixes = ALLOCATE_ZEROED(host, uint32_t, turns->states.vertex_count);
    turns->further_arcs = ALLOCATE(host, uint32_t, turns->states.vertex_count - plain->arc_count);
    if (!monitor_running(workspace_monitor(host)))
        return false;
    for (uint32_t tail = 0; tail < plain->vertex_count && goes_on(host, tail); tail++)
        for (uint32_t arc = plain->first_arc[tail]; arc < plain->first_arc[tail + 1]; arc++)
            expansion->tails[arc] = tail;
    for (uint32_t prefix = 1; prefix < restrictions->count && goes_on(host, prefix); prefix++) {
        if (restrictions->prefixes[prefix].child_count == 0)
            continue;
        Range listed = arcs_of_prefix(expansion, prefix);
        for (size_t place = listed.begin; place < listed.end; place++) {
            uint32_t arc = expansion->directory->arcs[place].arc;
            uint32_t state = arc;
            if (needs_states(&restrictions->prefixes[prefix])) {
                state = expansion->first_further[prefix] + (uint32_t)(place - listed.begin);
                turns->further_arcs[state - plain->arc_count] = arc;
            }
            expansion->prefixes[state] = prefix;
        }
    }
    return monitor_running(workspace_monitor(host));
}

/* Lists the states that arrive at each vertex, and counts each state's turns. */
static bool group_by_vertex(const Expansion *expansion)
{
    Workspace *host = expansion->host;
    TurnGraph *turns = expansion->turns;
    Graph *states = &turns->states;
    const Graph *plain = expansion->plain;
    size_t entries = (size_t)plain->vertex_count + 1;
    turns->first_arrival = ALLOCATE_ZEROED(host, uint32_t, entries);
    turns->arrivals = ALLOCATE(host, uint32_t, states->vertex_count);
    states->first_arc = ALLOCATE_ZEROED(host, uint32_t, (size_t)states->vertex_count + 1);
    if (!monitor_running(workspace_monitor(host)))
        return false;
    uint64_t count = 0;
    for (uint32_t state = 0; state < states->vertex_count && goes_on(host, state); state++) {
        uint32_t vertex = plain->heads[arc_of_state(turns, state)];
        turns->first_arrival[vertex]++;
        count += plain->first_arc[vertex + 1] - plain->first_arc[vertex];
        states->first_arc[state + 1] = (uint32_t)count;
    }
    states->arc_count = (uint32_t)count;
    if ((count > INT32_MAX && !refuse_size(expansion, count)) ||
        !workspace_accumulate(host, turns->first_arrival, entries, &(uint32_t){0}))
        return false;
    for (uint32_t state = 0; state < states->vertex_count && goes_on(host, state); state++)
        turns->arrivals[--turns->first_arrival[plain->heads[arc_of_state(turns, state)]]] = state;
    return monitor_running(workspace_monitor(host));
}

/*
 * It is the same in every version of the graph, so that a hierarchy's order can be carried over.
 * METIS gets the states by their names, so the tail's id leads, to keep neighbours near in memory.
 */
static int64_t name_of_state(const Expansion *expansion, uint32_t state)
{
    const Graph *plain = expansion->plain;
    uint32_t arc = arc_of_state(expansion->turns, state);
    uint64_t past =
        state == arc ? 0 : expansion->restrictions->prefixes[expansion->prefixes[state]].name;
    Hasher hasher = hasher_start((Digest){past, arc_has_flag(plain, arc, ARC_RUNS_BACKWARD)});
    uint64_t tail = plain->vertex_ids[expansion->tails[arc]];
    hasher_add_word(&hasher, tail);
    hasher_add_word(&hasher, plain->vertex_ids[plain->heads[arc]]);
    hasher_add_word(&hasher, plain->edge_ids[arc]);
    return (int64_t)(tail << 32 | (uint32_t)hasher_finish(hasher).low);
}

/* Back along the same row, or along the row that is the other direction of the same street. */
static bool is_u_turn(const Expansion *expansion, uint32_t from, uint32_t onto)
{
    const Graph *plain = expansion->plain;
    if (plain->heads[onto] != expansion->tails[from] || onto == from)
        return false;
    if (plain->edge_ids[onto] == plain->edge_ids[from])
        return true;
    const Lines *lines = expansion->lines;
    uint32_t line =
        lines ? opposite_line(plain, lines, line_of_id(lines, plain->edge_ids[from])) : NO_LINE;
    return line != NO_LINE && lines->lines[line].id == plain->edge_ids[onto];
}

static uint32_t state_after(const Expansion *expansion, uint32_t arc, uint32_t prefix)
{
    if (!needs_states(&expansion->restrictions->prefixes[prefix]))
        return arc;
    Range listed = arcs_of_prefix(expansion, prefix);
    uint32_t place = listed.begin;
    BISECT(place, listed.end, middle, expansion->directory->arcs[middle].arc < arc);
    return expansion->first_further[prefix] + place - (uint32_t)listed.begin;
}

static void make_turn(const Expansion *expansion, uint32_t state, uint32_t onto, uint32_t place)
{
    const Graph *plain = expansion->plain;
    const TurnGraph *turns = expansion->turns;
    Turn turn = {NO_PREFIX, false, 0};
    if (arc_has_id(plain, onto))
        turn = restrictions_follow(expansion->restrictions, expansion->prefixes[state],
                                   plain->edge_ids[onto], expansion->prefixes[onto]);
    copy_arc(&turns->states, place, plain, onto);
    if (!turn.is_restricted && is_u_turn(expansion, arc_of_state(turns, state), onto)) {
        turn.cost = expansion->u_turn_cost;
        turns->states.arc_flags[place] |= TURN_IS_U_TURN;
    }
    turns->states.heads[place] = state_after(expansion, onto, turn.prefix);
    turns->states.costs[place] = turn.cost + arc_cost(plain, onto);
    if (turns->penalties)
        turns->penalties[place] = turn.cost;
}

static void make_turns(const void *context, size_t task)
{
    const Expansion *expansion = context;
    const Graph *states = &expansion->turns->states;
    const Graph *plain = expansion->plain;
    Range range = task_range(task, STATES_PER_TASK, states->vertex_count);
    for (uint32_t state = range.begin; state < range.end; state++) {
        states->vertex_ids[state] = name_of_state(expansion, state);
        uint32_t onto = plain->first_arc[plain->heads[arc_of_state(expansion->turns, state)]];
        for (uint32_t place = states->first_arc[state];
             place < states->first_arc[state + 1] && goes_on(expansion->host, place); place++)
            make_turn(expansion, state, onto++, place);
    }
}

static bool expand(Expansion *expansion)
{
    Workspace *host = expansion->host;
    Graph *states = &expansion->turns->states;
    if (!count_states(expansion) || !list_states(expansion) || !group_by_vertex(expansion))
        return false;
    states->vertex_ids = ALLOCATE(host, int64_t, states->vertex_count);
    states->heads = ALLOCATE(host, uint32_t, states->arc_count);
    states->costs = ALLOCATE(host, double, states->arc_count);
    states->edge_ids = ALLOCATE(host, int64_t, states->arc_count);
    states->arc_flags = ALLOCATE(host, uint8_t, states->arc_count);
    if (expansion->turns->dearest_penalty > 0)
        expansion->turns->penalties = ALLOCATE(host, double, states->arc_count);
    return monitor_running(workspace_monitor(host)) &&
           parallel_for(workspace_monitor(host), divide_up(states->vertex_count, STATES_PER_TASK),
                        make_turns, expansion);
}

bool expand_graph(Assignment *assignment, double u_turn_cost, TurnGraph *turns, Expanded *expanded)
{
    Workspace *host = assignment->host;
    Expansion expansion = {host,
                           graph_on_host(assignment),
                           assignment->prepared[GRAPH_RESTRICTIONS],
                           graph_directory(assignment),
                           assignment->prepared[GRAPH_LINES],
                           u_turn_cost,
                           .turns = turns};
    if (!monitor_running(workspace_monitor(host)) ||
        !find_strays(assignment, expansion.plain, expansion.directory, &turns->strays) ||
        !expand(&expansion))
        return false;
    RELEASE(host, expansion.prefixes, expansion.first_further);
    *expanded = (Expanded){expansion.plain, expansion.tails, expansion.shape};
    return true;
}
