/*
 * Plans the searches that answer a query.
 *
 * One search from an origin gives the paths to all of that origin's goals, so the cost of a query
 * is mostly its number of origins. Planning makes that small:
 *
 * 1. Lists of ids are sorted and freed of repeats, and then looked up in the graph in one trip to
 *    the device. Pairs keep the caller's order, except under pgRouting's conventions.
 * 2. If there are fewer distinct targets than sources, the searches may run backward: they start at
 *    the targets, on the transposed graph, and the sources are their goals.
 * 3. Pairs that share an origin are grouped into one search, and each remembers where its answer
 *    will be.
 *
 * The plan depends only on the query and the graph, never on the device. That matters because a
 * backward search adds the same costs in another order, which can round differently. batch.c runs
 * the plan.
 */
#include <inttypes.h>

#include "common/ordering.h"
#include "engine/sort.h"
#include "graph/paths/query.h"

/* Searching backward gives a matrix by columns, so it has to be held whole before it is sent. */
#define MAX_HELD_CELLS ((uint64_t)1 << 27)

typedef struct Pair {
    int64_t first;
    int64_t second;
    uint32_t place;
} Pair;

static int compare_pairs(const void *left, const void *right)
{
    const Pair *a = left;
    const Pair *b = right;
    return COMPARE_OR(a->first, b->first, COMPARE(a->second, b->second));
}

static bool make_set(Workspace *host, IdList *list)
{
    return sort_distinct_integers(host, list->ids, &list->count);
}

static bool read_ids(const Query *query, uint32_t first_cell, uint32_t count, IdList *list)
{
    *list = (IdList){ALLOCATE(query->assignment->host, int64_t, count), .count = count};
    for (uint32_t i = 0; list->ids && i < count; i++)
        list->ids[i] = query_id(query, first_cell + i);
    return list->ids != NULL;
}

/* A NULL source or target arrives with a placeholder id, which must not match a vertex. */
static bool mark_nulls(const Query *query, Plan *plan)
{
    const PathParameters *asked = query->asked;
    uint32_t ends = asked->source_count + asked->target_count;
    if (asked->null_count == 0)
        return true;
    bool *nulls = plan->sources.nulls = ALLOCATE_ZEROED(query->assignment->host, bool, ends);
    if (!nulls)
        return false;
    plan->targets.nulls = nulls + asked->source_count;
    const Value *places =
        (const Value *)query->assignment->inputs[GRAPH_IDS].value + ends + asked->excluded_count;
    for (uint32_t i = 0; i < asked->null_count; i++) {
        uint64_t place = (uint64_t)places[i].integer;
        if (place >= ends)
            continue;
        nulls[place] = true;
        plan->sources.vertices[place] = NO_VERTEX; /* the targets' follow the sources' */
    }
    return true;
}

static bool make_set_of_pairs(Workspace *host, Plan *plan)
{
    Pair *pairs = ALLOCATE(host, Pair, plan->sources.count);
    if (!pairs)
        return false;
    for (uint32_t i = 0; i < plan->sources.count; i++)
        pairs[i] = (Pair){plan->sources.ids[i], plan->targets.ids[i], i};
    if (!sort_items(host, pairs, plan->sources.count, sizeof *pairs, compare_pairs))
        return false;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < plan->sources.count; i++)
        if (i == 0 || compare_pairs(&pairs[i - 1], &pairs[i]) != 0) {
            plan->sources.ids[kept] = pairs[i].first;
            plan->targets.ids[kept++] = pairs[i].second;
        }
    plan->sources.count = plan->targets.count = kept;
    RELEASE(host, pairs);
    return true;
}

/* Looks both lists up together, to make only one trip to the device. */
static bool look_up(const Query *query, const Graph *graph, IdList *sources, IdList *targets)
{
    Workspace *host = query->assignment->host;
    size_t count = (size_t)sources->count + targets->count;
    int64_t *ids = ALLOCATE(host, int64_t, count);
    sources->vertices = ALLOCATE(host, uint32_t, count);
    if (!ids || !sources->vertices)
        return false;
    targets->vertices = sources->vertices + sources->count;
    memcpy(ids, sources->ids, sources->count * sizeof *ids);
    memcpy(ids + sources->count, targets->ids, targets->count * sizeof *ids);
    Workspace *device = query->assignment->device;
    VertexLookup lookup = {*graph, UPLOAD(device, int64_t, ids, count),
                           ALLOCATE(device, uint32_t, count)};
    bool done =
        lookup.ids && lookup.vertices && RUN_PASS(device, look_up_vertex, &lookup, count) &&
        workspace_copy(device, sources->vertices, lookup.vertices, count * sizeof(uint32_t));
    RELEASE(device, lookup.ids, lookup.vertices);
    RELEASE(host, ids);
    return done;
}

static bool refuse_vertex(const Query *query, const Graph *graph, const char *role, int64_t id)
{
    const Assignment *assignment = query->assignment;
    Error error = error_make(SQLSTATE_INVALID_VALUE, "%s vertex %s is in no edge", role,
                             spell_given_id(query->assignment, id).text);
    int64_t least;
    int64_t greatest;
    if (graph->vertex_count == 0)
        error_detail(&error, "There are no edges.");
    else if (workspace_copy(assignment->device, &least, graph->vertex_ids, sizeof least) &&
             workspace_copy(assignment->device, &greatest,
                            graph->vertex_ids + graph->vertex_count - 1, sizeof greatest))
        error_detail(&error, "The %" PRIu32 " vertex ids lie between %s and %s.",
                     graph->vertex_count, spell_given_id(query->assignment, least).text,
                     spell_given_id(query->assignment, greatest).text);
    error_hint(&error, "Pass an id from the table's source or target column.");
    return monitor_fail(workspace_monitor(assignment->device), &error);
}

static bool report_unknown_vertices(const Query *query, const Graph *graph)
{
    const IdList *lists[] = {&query->plan.sources, &query->plan.targets};
    const char *roles[] = {"source", "target"};
    uint32_t unknown[] = {0, 0};
    int64_t example = 0;
    for (size_t side = 0; side < COUNT_OF(lists); side++)
        for (uint32_t i = 0; i < lists[side]->count; i++) {
            if (lists[side]->vertices[i] != NO_VERTEX ||
                (lists[side]->nulls && lists[side]->nulls[i]))
                continue;
            if (query->asked->vertices_must_exist)
                return refuse_vertex(query, graph, roles[side], lists[side]->ids[i]);
            if (unknown[0] + unknown[1] == 0)
                example = lists[side]->ids[i];
            unknown[side]++;
        }
    if (unknown[0] + unknown[1] == 0 || query->asked->format.pgrouting)
        return true;
    Error notice = error_make(SQLSTATE_SUCCESS, "vertex %s is in no edge",
                              spell_given_id(query->assignment, example).text);
    if (unknown[0] + unknown[1] > 1)
        error_detail(&notice,
                     "That holds for %" PRIu32 " of the sources and %" PRIu32 " of the targets.",
                     unknown[0], unknown[1]);
    assignment_add_notice(query->assignment, &notice);
    return true;
}

static void drop_unknown(IdList *list)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < list->count; i++)
        if (list->vertices[i] != NO_VERTEX) {
            list->ids[kept] = list->ids[i];
            list->vertices[kept++] = list->vertices[i];
        }
    list->count = kept;
}

/*
 * Paths must be returned in the order of their sources, which a backward search does only if there
 * is one target. Alternatives are found for one pair at a time, so they would gain nothing.
 */
static bool backward_is_better(const Query *query, const Graph *graph, uint64_t sources,
                               uint64_t targets)
{
    /* The two directions could reach different negative cycles, so they could disagree. */
    if (graph->cost_range.has_negative || targets >= sources ||
        query->asked->question == ASK_ALTERNATIVES)
        return false;
    if (query->asked->question == ASK_PATHS)
        return targets == 1;
    return query->asked->pairing == ONE_TO_ONE || sources * targets <= MAX_HELD_CELLS;
}

static bool plan_lists(Query *query, const Graph *graph)
{
    Plan *plan = &query->plan;
    bool has_targets = query->asked->pairing == EVERY_COMBINATION;
    /* pgRouting gives an unknown source a tree of its own. */
    if (has_targets || !query->asked->format.pgrouting)
        drop_unknown(&plan->sources);
    drop_unknown(&plan->targets);
    plan->backward =
        has_targets && backward_is_better(query, graph, plan->sources.count, plan->targets.count);
    const IdList *starts = plan->backward ? &plan->targets : &plan->sources;
    const IdList *ends = plan->backward ? &plan->sources : &plan->targets;
    plan->goals = has_targets ? ends->vertices : NULL;
    plan->origin_count = has_targets && ends->count == 0 ? 0 : starts->count;
    plan->origins = ALLOCATE(query->assignment->host, Origin, plan->origin_count);
    for (uint32_t i = 0; plan->origins && i < plan->origin_count; i++)
        plan->origins[i] = (Origin){starts->vertices[i], 0, ends->count};
    return plan->origins != NULL;
}

/* Sorts the pairs whose ends are both known, by the end that a search would start at. */
static bool sort_pairs(const Query *query, bool backward, Pair *pairs, uint32_t *known,
                       uint32_t *distinct_starts)
{
    const Plan *plan = &query->plan;
    uint32_t count = 0;
    for (uint32_t i = 0; i < plan->sources.count; i++) {
        uint32_t source = plan->sources.vertices[i];
        uint32_t target = plan->targets.vertices[i];
        if (source != NO_VERTEX && target != NO_VERTEX)
            pairs[count++] = backward ? (Pair){target, source, i} : (Pair){source, target, i};
    }
    if (!sort_items(query->assignment->host, pairs, count, sizeof *pairs, compare_pairs))
        return false;
    *known = count;
    *distinct_starts = 0;
    for (uint32_t i = 0; i < count; i++)
        *distinct_starts += i == 0 || pairs[i].first != pairs[i - 1].first;
    return true;
}

static bool plan_pairs(Query *query, const Graph *graph)
{
    Plan *plan = &query->plan;
    Workspace *host = query->assignment->host;
    uint32_t asked = plan->sources.count;
    Pair *pairs = ALLOCATE(host, Pair, asked);
    uint32_t *goals = ALLOCATE(host, uint32_t, asked);
    plan->goals = goals;
    plan->origins = ALLOCATE(host, Origin, asked);
    plan->item_of_pair = ALLOCATE(host, uint32_t, asked);
    if (!pairs || !goals || !plan->origins || !plan->item_of_pair)
        return false;

    uint32_t sources;
    uint32_t targets;
    uint32_t count;
    if (!sort_pairs(query, true, pairs, &count, &targets) ||
        !sort_pairs(query, false, pairs, &count, &sources))
        return false;
    plan->backward = backward_is_better(query, graph, sources, targets);
    if (plan->backward && !sort_pairs(query, true, pairs, &count, &targets))
        return false;

    memset(plan->item_of_pair, 0xff, asked * sizeof *plan->item_of_pair);
    for (uint32_t i = 0, items = 0; i < count; i++) {
        if (i == 0 || pairs[i].first != pairs[i - 1].first)
            plan->origins[plan->origin_count++] = (Origin){pairs[i].first, items, 0};
        if (i == 0 || compare_pairs(&pairs[i - 1], &pairs[i]) != 0) {
            goals[items++] = pairs[i].second;
            plan->origins[plan->origin_count - 1].goal_count++;
        }
        plan->item_of_pair[pairs[i].place] = items - 1;
    }
    RELEASE(host, pairs);
    return true;
}

static bool plan_all_vertices(Query *query, const Graph *graph)
{
    Plan *plan = &query->plan;
    uint32_t count = plan->origin_count = graph->vertex_count;
    plan->origins = ALLOCATE(query->assignment->host, Origin, count);
    plan->sources = (IdList){ALLOCATE(query->assignment->host, int64_t, count), .count = count};
    plan->targets = plan->sources;
    for (uint32_t vertex = 0; plan->origins && vertex < count; vertex++)
        plan->origins[vertex] = (Origin){vertex, 0, count};
    return plan->origins && plan->sources.ids &&
           workspace_copy(query->assignment->device, plan->sources.ids, graph->vertex_ids,
                          count * sizeof(int64_t));
}

uint64_t plan_items(const Plan *plan)
{
    uint64_t items = 0;
    for (uint32_t i = 0; i < plan->origin_count; i++)
        items += plan->origins[i].goal_count;
    return items;
}

bool plan_query(Query *query, const Graph *graph)
{
    const PathParameters *asked = query->asked;
    Plan *plan = &query->plan;
    Workspace *host = query->assignment->host;
    IdList excluded;
    if (!read_ids(query, asked->source_count + asked->target_count, asked->excluded_count,
                  &excluded) ||
        !make_set(host, &excluded))
        return false;
    query->exclusions = (Exclusions){asked->max_cost, excluded.ids, excluded.count};
    if (asked->pairing == ALL_VERTICES)
        return plan_all_vertices(query, graph);

    if (!read_ids(query, 0, asked->source_count, &plan->sources) ||
        !read_ids(query, asked->source_count, asked->target_count, &plan->targets))
        return false;
    if (asked->pairing != ONE_TO_ONE) {
        if (!make_set(host, &plan->sources) || !make_set(host, &plan->targets))
            return false;
    } else if (asked->format.pgrouting && !make_set_of_pairs(host, plan)) {
        return false;
    }
    return look_up(query, graph, &plan->sources, &plan->targets) && mark_nulls(query, plan) &&
           report_unknown_vertices(query, graph) &&
           (asked->pairing == ONE_TO_ONE ? plan_pairs(query, graph) : plan_lists(query, graph));
}
