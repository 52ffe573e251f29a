/*
 * Bans can cut a street off although the plain graph joins it to the rest. This finds the lines
 * that legal routes connect both ways with the turn graph's largest strong component. Any two
 * points on those have a route.
 *
 * The line need not be in that component. A dead end is not, as no route turns round in it, but one
 * may end there and another begin.
 */
#include "engine/long_loop.h"
#include "graph/components/strong.h"
#include "graph/places/snap.h"
#include "graph/prepared.h"
#include "graph/routes/opposite.h"
#include "graph/routes/turn_graph.h"

typedef struct Flood {
    Workspace *host;
    const TurnGraph *turns;
    const Graph *plain;
    const uint32_t *tails;
    uint8_t *marks; /* of each state */
    uint32_t *queue;
    uint32_t queued;
} Flood;

static void mark(Flood *flood, uint32_t state, uint8_t side)
{
    if (!(flood->marks[state] & side))
        flood->queue[flood->queued++] = state;
    flood->marks[state] |= side;
}

static void mark_successors(Flood *flood, uint32_t state)
{
    const Graph *states = &flood->turns->states;
    for (uint32_t turn = states->first_arc[state]; turn < states->first_arc[state + 1]; turn++)
        if (states->costs[turn] != INFINITE_COST)
            mark(flood, states->heads[turn], FROM_MAIN);
}

static void mark_predecessors(Flood *flood, uint32_t state)
{
    const TurnGraph *turns = flood->turns;
    uint32_t arc = arc_of_state(turns, state);
    uint32_t tail = flood->tails[arc];
    for (uint32_t i = turns->first_arrival[tail]; i < turns->first_arrival[tail + 1]; i++) {
        uint32_t turn = turn_onto(turns, flood->plain, turns->arrivals[i], tail, arc);
        if (turns->states.heads[turn] == state && turns->states.costs[turn] != INFINITE_COST)
            mark(flood, turns->arrivals[i], TO_MAIN);
    }
}

static bool flood_from(Flood *flood, uint32_t start, uint8_t side)
{
    flood->queued = 0;
    mark(flood, start, side);
    for (uint32_t next = 0; next < flood->queued && goes_on(flood->host, next); next++)
        (side == FROM_MAIN ? mark_successors : mark_predecessors)(flood, flood->queue[next]);
    return monitor_running(workspace_monitor(flood->host));
}

/*
 * Small networks can have several components of one size, such as the two ways round a ring. The
 * states' numbers differ from build to build, so the choice among those goes by their names.
 */
static bool find_main_state(Assignment *assignment, const TurnGraph *turns, uint32_t *main)
{
    Workspace *device = assignment->device;
    Workspace *host = assignment->host;
    const Graph *states = &turns->states;
    uint32_t *on_device = ALLOCATE(device, uint32_t, states->vertex_count);
    if (!on_device || !strong_components(device, &turns->built.graph, on_device))
        return false;
    uint32_t *components = DOWNLOAD(device, host, uint32_t, on_device, states->vertex_count);
    uint32_t *sizes = ALLOCATE_ZEROED(host, uint32_t, states->vertex_count);
    if (!components || !sizes)
        return false;
    for (uint32_t state = 0; state < states->vertex_count && goes_on(host, state); state++)
        sizes[components[state]]++;
    *main = 0;
    for (uint32_t state = 0; state < states->vertex_count && goes_on(host, state); state++)
        if (COMPARE_OR(sizes[components[state]], sizes[components[*main]],
                       COMPARE(states->vertex_ids[state], states->vertex_ids[*main])) > 0)
            *main = state;
    RELEASE(device, on_device);
    RELEASE(host, components, sizes);
    return monitor_running(workspace_monitor(host));
}

/* A route that begins on a line has no past, so only an arc's own state counts for leaving it. */
static bool mark_lines(Assignment *assignment, const TurnGraph *turns, const uint32_t *tails,
                       uint8_t *line_marks)
{
    Workspace *host = assignment->host;
    const Lines *lines = assignment->prepared[GRAPH_LINES];
    uint32_t count = turns->states.vertex_count;
    Flood flood = {host,
                   turns,
                   graph_on_host(assignment),
                   tails,
                   ALLOCATE_ZEROED(host, uint8_t, count),
                   .queue = ALLOCATE(host, uint32_t, count)};
    uint32_t main;
    if (!monitor_running(workspace_monitor(host)) || !find_main_state(assignment, turns, &main) ||
        !flood_from(&flood, main, FROM_MAIN) || !flood_from(&flood, main, TO_MAIN))
        return false;
    for (uint32_t state = 0; state < count && goes_on(host, state); state++) {
        uint32_t arc = arc_of_state(turns, state);
        uint32_t line = line_of_id(lines, flood.plain->edge_ids[arc]);
        if (line == NO_LINE)
            continue;
        uint8_t marks = flood.marks[state] & (state == arc ? BOTH_WAYS : FROM_MAIN);
        line_marks[line] |= marks;
        uint32_t opposite = opposite_line(flood.plain, lines, line);
        if (opposite != NO_LINE)
            line_marks[opposite] |= marks;
    }
    RELEASE(host, flood.marks, flood.queue);
    return monitor_running(workspace_monitor(host));
}

uint8_t *legal_lines(Assignment *assignment, const TurnGraph *turns, const uint32_t *tails)
{
    const Lines *lines = assignment->prepared[GRAPH_LINES];
    const uint8_t *networks = lines_in_main_network(assignment);
    uint8_t *is_legal = ALLOCATE_ZEROED(assignment->host, uint8_t, (size_t)2 * lines->count);
    if (!networks || !is_legal)
        return NULL;
    uint8_t *marks = is_legal + lines->count;
    if (turns->states.vertex_count > 0 && !mark_lines(assignment, turns, tails, marks))
        return NULL;
    size_t in_main = 0;
    size_t legal = 0;
    for (uint32_t line = 0; line < lines->count; line++) {
        bool is_in_main = networks[line] == LARGEST_NETWORK;
        in_main += is_in_main;
        legal += is_legal[line] = is_in_main && marks[line] == BOTH_WAYS;
        /* It is no ban that parts an island from the rest, so its points stay where they are. */
        if (networks[line] == OTHER_NETWORK)
            marks[line] = BOTH_WAYS;
    }
    /* A network with hardly any loops, such as a tree, has no main part without U-turns. */
    if (2 * legal <= in_main)
        memset(marks, BOTH_WAYS, lines->count);
    return is_legal;
}
