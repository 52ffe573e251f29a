/*
 * A restriction with a mistyped id, or with ids from another column, would ban nothing, and routes
 * would take the turn that was meant. So each of its edges must be a row, and must share a vertex
 * with the one before. One that one-way streets or closures make pointless is no mistake.
 */
#include <inttypes.h>

#include "graph/hierarchy/adjacency.h"
#include "graph/routes/turn_graph.h"

static bool meet(const ListedArc *a, const ListedArc *b)
{
    return a->ends[0] == NO_VERTEX || b->ends[0] == NO_VERTEX || a->ends[0] == b->ends[0] ||
           a->ends[0] == b->ends[1] || a->ends[1] == b->ends[0] || a->ends[1] == b->ends[1];
}

static Error describe_stray(const Prefix *prefixes, uint32_t prefix, bool is_known)
{
    const Prefix *own = &prefixes[prefix];
    if (!is_known)
        return error_make(SQLSTATE_INVALID_VALUE,
                          "a restriction names the edge %" PRId64 ", which is the id of no edge",
                          own->last_id);
    return error_make(SQLSTATE_INVALID_VALUE,
                      "a restriction leads from edge %" PRId64 " to edge %" PRId64
                      ", which do not meet",
                      prefixes[own->parent].last_id, own->last_id);
}

bool find_strays(Workspace *host, const Restrictions *restrictions, const Directory *directory,
                 Strays *strays)
{
    const Prefix *prefixes = restrictions->prefixes;
    /* For each prefix an arc of its last edge, or NULL once it has gone astray. */
    const ListedArc **last = ALLOCATE_ZEROED(host, const ListedArc *, restrictions->count);
    bool has_first = false;
    for (uint32_t prefix = 1; last && prefix < restrictions->count && goes_on(host, prefix);
         prefix++) {
        const Prefix *own = &prefixes[prefix];
        Range listed = directory_find(directory, own->last_id);
        bool is_known = listed.begin < listed.end;
        if (is_known && !directory_has_one_edge(directory, listed))
            return monitor_refuse(
                workspace_monitor(host), SQLSTATE_INVALID_VALUE, "Give each edge an id of its own.",
                "a restriction names the edge %" PRId64 ", which is the id of several edges",
                own->last_id);
        const ListedArc *edge = &directory->arcs[listed.begin];
        if (is_known &&
            (own->parent == NO_PREFIX || (last[own->parent] && meet(last[own->parent], edge)))) {
            last[prefix] = edge;
            continue;
        }
        if (!has_first)
            strays->first = describe_stray(prefixes, prefix, is_known);
        has_first = true;
        strays->count += !isnan(own->cost);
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
    error_hint(&error,
               "If those ids are from another column, name it with id_column. If some edges are "
               "left out on purpose, pass options => '{\"stray_restrictions\": \"skip\"}'.");
    return monitor_fail(workspace_monitor(assignment->host), &error);
}
