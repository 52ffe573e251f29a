/*
 * A restriction with a mistyped id, or with ids from another column, would ban nothing, and routes
 * would take the turn that was meant. So each of its edges must be a row, and must share a vertex
 * with the one before. One that one-way streets or closures make pointless is no mistake, unless it
 * names the wrong one of the two rows of a street.
 */
#include <inttypes.h>

#include "engine/long_loop.h"
#include "graph/routes/opposite.h"
#include "graph/routes/turn_graph.h"

static bool meet(const ListedArc *a, const ListedArc *b)
{
    return a->ends[0] == NO_VERTEX || b->ends[0] == NO_VERTEX || a->ends[0] == b->ends[0] ||
           a->ends[0] == b->ends[1] || a->ends[1] == b->ends[0] || a->ends[1] == b->ends[1];
}

typedef struct Check {
    const Directory *directory;
    const Graph *graph;
    const Lines *lines; /* optional */
} Check;

/* Whether an arc with the first id ends where one with the second begins. */
static bool leads_onto(const Check *check, int64_t from, int64_t onto)
{
    const ListedArc *arcs = check->directory->arcs;
    Range first = directory_find(check->directory, from);
    Range second = directory_find(check->directory, onto);
    for (const ListedArc *a = arcs + first.begin; a < arcs + first.end && a->arc != NO_ARC; a++)
        for (const ListedArc *b = arcs + second.begin; b < arcs + second.end && b->arc != NO_ARC;
             b++)
            if (check->graph->heads[a->arc] ==
                b->ends[arc_has_flag(check->graph, b->arc, ARC_RUNS_BACKWARD)])
                return true;
    return false;
}

/* The id of the street's other row, or its own. */
static int64_t other_direction(const Check *check, int64_t id)
{
    uint32_t line = opposite_line(check->graph, check->lines, line_of_id(check->lines, id));
    return line == NO_LINE ? id : check->lines->lines[line].id;
}

static bool names_wrong_row(const Check *check, int64_t from, int64_t onto)
{
    if (!check->lines || leads_onto(check, from, onto))
        return false;
    int64_t other_from = other_direction(check, from);
    int64_t other_onto = other_direction(check, onto);
    return leads_onto(check, other_from, onto) || leads_onto(check, from, other_onto) ||
           leads_onto(check, other_from, other_onto);
}

/* `before` is NULL for the first edge. Returns NULL if the step is sound, or else what is wrong. */
static const char *fault_of_step(const Check *check, const ListedArc *before, const ListedArc *edge)
{
    return !before               ? NULL
           : !meet(before, edge) ? "do not meet"
           : names_wrong_row(check, before->id, edge->id)
               ? "can be driven in that order only by the row for the other direction"
               : NULL;
}

bool find_strays(Assignment *assignment, const Graph *graph, const Directory *directory,
                 Strays *strays)
{
    Workspace *host = assignment->host;
    const Restrictions *restrictions = assignment->prepared[GRAPH_RESTRICTIONS];
    const Check check = {directory, graph, assignment->prepared[GRAPH_LINES]};
    /* For each prefix an arc of its last edge, or NULL once it has gone astray. */
    const ListedArc **last = ALLOCATE_ZEROED(host, const ListedArc *, restrictions->count);
    for (uint32_t prefix = 1; last && prefix < restrictions->count && goes_on(host, prefix);
         prefix++) {
        const Prefix *own = &restrictions->prefixes[prefix];
        Range listed = directory_find(directory, own->last_id);
        bool is_known = listed.begin < listed.end;
        if (is_known && !directory_has_one_edge(directory, listed))
            return monitor_refuse(
                workspace_monitor(host), SQLSTATE_INVALID_VALUE, "Give each edge an id of its own.",
                "a restriction names the edge %" PRId64 ", which is the id of several edges",
                own->last_id);
        const ListedArc *before = last[own->parent];
        const ListedArc *edge = &directory->arcs[listed.begin];
        const char *fault = is_known ? fault_of_step(&check, before, edge) : NULL;
        if (is_known && !fault && (before || own->parent == NO_PREFIX)) {
            last[prefix] = edge;
            continue;
        }
        strays->count += !isnan(own->cost);
        if (strays->first.message[0])
            continue;
        strays->first = fault ? error_make(SQLSTATE_INVALID_VALUE,
                                           "a restriction leads from edge %" PRId64
                                           " to edge %" PRId64 ", which %s",
                                           before->id, own->last_id, fault)
                              : error_make(SQLSTATE_INVALID_VALUE,
                                           "a restriction names the edge %" PRId64
                                           ", which is the id of no edge",
                                           own->last_id);
    }
    RELEASE(host, last);
    return monitor_running(workspace_monitor(host));
}

bool report_strays(Assignment *assignment, const Strays *strays, bool are_skipped)
{
    if (strays->count == 0)
        return true;
    Error error = strays->first;
    if (are_skipped) {
        error =
            error_make(SQLSTATE_SUCCESS, "skipped %" PRIu32 " of the restrictions", strays->count);
        error_detail(&error, "They apply to no route. For one, %s.", strays->first.message);
        assignment_add_notice(assignment, &error);
        return true;
    }
    if (strays->count > 1)
        error_detail(&error, "%" PRIu32 " of the restrictions apply to no route.", strays->count);
    error_hint(
        &error,
        "Correct the ids, or if they are from another column, name it with id_column. If some edges are "
        "left out on purpose, pass options => '{\"stray_restrictions\": \"skip\"}'.");
    return monitor_fail(workspace_monitor(assignment->host), &error);
}
