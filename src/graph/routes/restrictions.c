/*
 * A restriction is a sequence of edges that a route must not take, or must pay for. Finding them in
 * a route is finding words in a text, so they are kept as the automaton of Aho and Corasick (1975).
 * Its states are the prefixes of the restrictions. All that matters of a route's past is the
 * longest prefix that it ends with, since every shorter one is a suffix of that.
 *
 * Restrictions that overlap each add their cost. Rows with the very same edges count once, with the
 * greatest of their costs, so a table that was loaded twice means the same.
 */
#include "graph/routes/restrictions.h"

#include <inttypes.h>
#include <math.h>

#include "common/hash.h"
#include "common/ordering.h"
#include "engine/algorithm/accept.h"
#include "engine/long_loop.h"
#include "engine/sort.h"

typedef struct Restriction {
    const int64_t *ids;
    uint64_t length;
    double cost;
} Restriction;

static bool has_lists(const RowShape *shape)
{
    return has_column(shape, 0, KIND_BIT(CELL_LIST));
}

static int cost_column(const RowShape *shape)
{
    return has_lists(shape) ? 1 : 2;
}

bool accepts_restrictions(const JobOrder *order)
{
    const RowShape *shape = input_shape(order, GRAPH_RESTRICTIONS);
    return order->inputs[GRAPH_RESTRICTIONS].kind == NO_INPUT ||
           (is_between(shape->columns, cost_column(shape), cost_column(shape) + 1) &&
            shape->counts[CELL_NUMBER] == shape->columns - has_lists(shape));
}

static bool check_restriction(Monitor *monitor, const Restriction *restriction)
{
    if (restriction->length == 0)
        return monitor_refuse(monitor, SQLSTATE_INVALID_VALUE, "Leave such rows out.",
                              "a restriction has no edges");
    if (restriction->length == 1)
        return monitor_refuse(
            monitor, SQLSTATE_INVALID_VALUE,
            "A restriction needs two edges or more. To close an edge, change its cost.",
            "a restriction has only the edge %" PRId64, restriction->ids[0]);
    if (restriction->length > MAX_RESTRICTION_EDGES)
        return monitor_refuse(monitor, SQLSTATE_LIMIT_EXCEEDED, "Leave it out.",
                              "the restriction from edge %" PRId64 " has %" PRIu64
                              " edges, and may have at most %d",
                              restriction->ids[0], restriction->length, MAX_RESTRICTION_EDGES);
    return restriction->cost >= 0 ||
           monitor_refuse(monitor, SQLSTATE_INVALID_VALUE,
                          "Use a number from 0 up, or NULL or Infinity to ban the turn.",
                          "the restriction from edge %" PRId64 " to edge %" PRId64
                          " has a cost of %s",
                          restriction->ids[0], restriction->ids[restriction->length - 1],
                          spell_real(restriction->cost).text);
}

/* Such as an empty line of a file leaves. */
static bool is_blank(const RowShape *shape, const Chunk *chunk, uint32_t row)
{
    for (int column = 0; column < shape->columns; column++)
        if (!chunk_is_null(chunk, column, row))
            return false;
    return true;
}

/* `pair` is room for two ids. */
static bool read_restriction(Monitor *monitor, const RowShape *shape, const Chunk *chunk,
                             uint32_t row, int64_t *pair, Restriction *restriction)
{
    int costs = cost_column(shape);
    bool lacks_first = chunk_is_null(chunk, 0, row);
    bool lacks_last = chunk_is_null(chunk, costs - 1, row);
    const char *hint = "Leave such rows out, in a view.";
    if (lacks_first && lacks_last)
        return monitor_refuse(monitor, SQLSTATE_NULL_VALUE, hint, "a restriction's edges are NULL");
    if (lacks_first || lacks_last)
        return monitor_refuse(monitor, SQLSTATE_NULL_VALUE, hint,
                              "the restriction %s edge %" PRId64 " has a NULL for its other edge",
                              lacks_first ? "to" : "from",
                              chunk_value(chunk, lacks_first, row)->integer);
    bool has_cost = costs < shape->columns && !chunk_is_null(chunk, costs, row);
    *restriction =
        (Restriction){pair, 2, has_cost ? chunk_value(chunk, costs, row)->real + 0.0 : INFINITY};
    if (has_lists(shape)) {
        NumberList *list = chunk_value(chunk, 0, row)->list;
        restriction->ids = list_keys(list);
        restriction->length = list->count;
    } else {
        pair[0] = chunk_value(chunk, 0, row)->integer;
        pair[1] = chunk_value(chunk, 1, row)->integer;
    }
    return check_restriction(monitor, restriction);
}

static int compare_restrictions(const void *left, const void *right)
{
    const Restriction *a = left;
    const Restriction *b = right;
    for (size_t i = 0; i < LESSER(a->length, b->length); i++)
        if (a->ids[i] != b->ids[i])
            return COMPARE(a->ids[i], b->ids[i]);
    return COMPARE(a->length, b->length);
}

static size_t shared_length(const Restriction *a, const Restriction *b)
{
    size_t length = 0;
    while (length < LESSER(a->length, b->length) && a->ids[length] == b->ids[length])
        length++;
    return length;
}

/*
 * In sorted order, each restriction adds the prefixes that it does not share with the one before.
 * `next` has the place of the next prefix of each length, or counts them if there is no list yet.
 */
static bool list_prefixes(Workspace *host, const Restriction *sorted, size_t count, uint64_t *next,
                          Prefix *prefixes)
{
    for (size_t i = 0; i < count && goes_on(host, i); i++) {
        const Restriction *own = &sorted[i];
        for (size_t length = (i > 0 ? shared_length(own - 1, own) : 0) + 1; length <= own->length;
             length++) {
            uint32_t place = (uint32_t)next[length]++;
            if (!prefixes)
                continue;
            uint32_t parent = length > 1 ? (uint32_t)next[length - 1] - 1 : NO_PREFIX;
            Hasher hasher = hasher_start((Digest){prefixes[parent].name, 0});
            hasher_add_word(&hasher, own->ids[length - 1]);
            prefixes[place] =
                (Prefix){own->ids[length - 1], NAN, hasher_finish(hasher).low, .parent = parent};
            if (prefixes[parent].child_count++ == 0)
                prefixes[parent].first_child = place;
        }
        if (prefixes) {
            double *cost = &prefixes[next[own->length] - 1].cost;
            *cost = fmax(*cost, own->cost);
        }
    }
    return monitor_running(workspace_monitor(host));
}

/* NO_PREFIX if no restriction goes on with this edge. */
static uint32_t prefix_child(const Restrictions *restrictions, uint32_t prefix, int64_t id)
{
    const Prefix *prefixes = restrictions->prefixes;
    uint32_t child = prefixes[prefix].first_child;
    uint32_t end = child + prefixes[prefix].child_count;
    BISECT(child, end, middle, prefixes[middle].last_id < id);
    return child < end && prefixes[child].last_id == id ? child : NO_PREFIX;
}

static bool make_automaton(Workspace *host, const Restriction *sorted, size_t count,
                           Restrictions *restrictions)
{
    uint64_t next[MAX_RESTRICTION_EDGES + 1] = {1};
    if (!list_prefixes(host, sorted, count, next, NULL))
        return false;
    uint64_t total = 0;
    for (size_t length = 0; length < COUNT_OF(next); length++) {
        total += next[length];
        next[length] = total - next[length];
    }
    if (total > INT32_MAX)
        return monitor_refuse(workspace_monitor(host), SQLSTATE_LIMIT_EXCEEDED, "Use fewer.",
                              "the restrictions have more than %d edges in all", INT32_MAX);
    Prefix *prefixes = ALLOCATE_ZEROED(host, Prefix, total);
    static _Atomic uint64_t automata_made;
    *restrictions = (Restrictions){++automata_made, total, prefixes};
    if (!prefixes || !list_prefixes(host, sorted, count, next, prefixes))
        return false;
    for (uint32_t place = 1; place < total && goes_on(host, place); place++) {
        Prefix *own = &prefixes[place];
        if (own->parent != NO_PREFIX && own->child_count > 0)
            own->fallback =
                restrictions_follow(restrictions, prefixes[own->parent].fallback, own->last_id,
                                    prefix_child(restrictions, NO_PREFIX, own->last_id))
                    .prefix;
    }
    return monitor_running(workspace_monitor(host));
}

static void *prepare_restrictions(Assignment *assignment, Input *input)
{
    Workspace *host = assignment->host;
    Restrictions *restrictions = ALLOCATE(host, Restrictions, 1);
    Restriction *rows = ALLOCATE(host, Restriction, input->rows);
    int64_t *pairs = ALLOCATE(host, int64_t, 2 * input->rows);
    if (!restrictions || !rows || !pairs)
        return NULL;
    size_t count = 0;
    for (const Chunk *chunk = input->chunks; chunk < input->chunks + input->chunk_count; chunk++)
        for (uint32_t row = 0; row < chunk->rows; row++) {
            if (is_blank(input->shape, chunk, row))
                continue;
            if (!goes_on(host, count) ||
                !read_restriction(workspace_monitor(host), input->shape, chunk, row,
                                  pairs + 2 * count, &rows[count]))
                return NULL;
            count++;
        }
    if (!sort_items(host, rows, count, sizeof *rows, compare_restrictions) ||
        !make_automaton(host, rows, count, restrictions))
        return NULL;
    RELEASE(host, rows, pairs);
    return restrictions;
}

const PreparedType restrictions_type = {.name = "restrictions", .prepare = prepare_restrictions};

Turn restrictions_follow(const Restrictions *restrictions, uint32_t prefix, int64_t id,
                         uint32_t alone)
{
    Turn turn = {NO_PREFIX, false, 0};
    for (; prefix != NO_PREFIX; prefix = restrictions->prefixes[prefix].fallback) {
        uint32_t child = prefix_child(restrictions, prefix, id);
        if (child == NO_PREFIX)
            continue;
        const Prefix *longer = &restrictions->prefixes[child];
        if (!isnan(longer->cost)) {
            turn.is_restricted = true;
            turn.cost += longer->cost;
        }
        if (turn.prefix == NO_PREFIX && longer->child_count > 0)
            turn.prefix = child;
    }
    turn.prefix = turn.prefix == NO_PREFIX ? alone : turn.prefix;
    return turn;
}
