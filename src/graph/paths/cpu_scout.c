/*
 * The scout: a local search with a budget, here for the CPU.
 *
 * A full search clears and scans arrays that are as long as the graph. For a route of a few streets
 * in the map of a continent, that is nearly all of its time. The scout instead runs Dijkstra's
 * algorithm with a binary heap, and keeps its distances in a hash table that grows with what it
 * explores.
 *
 * It stops when it has settled its goals, or everything within the greatest distance. It then
 * copies the settled vertices and the arcs among them into a small graph, on which the usual passes
 * choose parents and write rows. That graph keeps the vertices in the order of their ids, and holds
 * every vertex that is as near as the last goal, so ties are broken just as in a full search.
 *
 * If the budget runs out first, the scout gives up and the full search runs. The budget is in
 * proportion to the graph, so a failure adds little to that search's time.
 */
#include <stdlib.h>

#include "common/ordering.h"
#include "graph/build.h"
#include "graph/paths/ops.h"

/* Scouting an arc costs several times what clearing this many vertices' states does. */
#define VERTICES_PER_SCOUTED_ARC 16
#define MAX_SCOUTED_ARCS ((size_t)1 << 18)
#define FIRST_CAPACITY 1024

typedef struct Entry {
    double distance;
    uint32_t vertex; /* NO_VERTEX in a free place of the table */
    bool is_settled;
    bool is_goal;
} Entry;

typedef struct LocalSearch {
    Workspace *workspace;
    const Search *search;
    size_t budget;
    Entry *table;
    size_t capacity; /* of the table, a power of two, and of the heap */
    size_t entries;
    Entry *heap; /* from 1 */
    size_t queued;
} LocalSearch;

static Entry *place_for(const LocalSearch *scout, uint32_t vertex)
{
    size_t place = vertex * 0x9e3779b97f4a7c15U >> (64 - __builtin_ctzll(scout->capacity));
    while (scout->table[place].vertex != NO_VERTEX && scout->table[place].vertex != vertex)
        place = (place + 1) & (scout->capacity - 1);
    return &scout->table[place];
}

static bool grow_if_half_full(LocalSearch *scout)
{
    if (2 * GREATER(scout->entries, scout->queued) < scout->capacity)
        return true;
    LocalSearch old = *scout;
    scout->capacity = GREATER(4 * old.capacity, FIRST_CAPACITY);
    scout->table = ALLOCATE(scout->workspace, Entry, 2 * scout->capacity);
    if (!scout->table)
        return false;
    scout->heap = scout->table + scout->capacity;
    for (size_t i = 0; i < scout->capacity; i++)
        scout->table[i] = (Entry){.distance = INFINITE_COST, .vertex = NO_VERTEX};
    for (size_t i = 0; i < old.capacity; i++)
        if (old.table[i].vertex != NO_VERTEX)
            *place_for(scout, old.table[i].vertex) = old.table[i];
    for (size_t i = 1; i <= old.queued; i++)
        scout->heap[i] = old.heap[i];
    RELEASE(scout->workspace, old.table);
    return true;
}

/* NULL once the budget or the memory has run out. */
static Entry *entry_for(LocalSearch *scout, uint32_t vertex)
{
    if (scout->budget-- == 0 || !grow_if_half_full(scout))
        return NULL;
    Entry *entry = place_for(scout, vertex);
    scout->entries += entry->vertex == NO_VERTEX;
    entry->vertex = vertex;
    return entry;
}

static bool offer(LocalSearch *scout, uint32_t vertex, double distance)
{
    Entry *entry = entry_for(scout, vertex);
    if (!entry || distance >= entry->distance || distance > scout->search->max_distance)
        return entry != NULL;
    entry->distance = distance;
    size_t at = ++scout->queued;
    for (; at > 1 && scout->heap[at / 2].distance > distance; at /= 2)
        scout->heap[at] = scout->heap[at / 2];
    scout->heap[at] = *entry;
    return true;
}

static Entry take_nearest(LocalSearch *scout)
{
    Entry *heap = scout->heap;
    Entry nearest = heap[1];
    Entry last = heap[scout->queued--];
    size_t at = 1;
    for (size_t child; (child = 2 * at) <= scout->queued; at = child) {
        child += child < scout->queued && heap[child + 1].distance < heap[child].distance;
        if (heap[child].distance >= last.distance)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return nearest;
}

static bool explore(LocalSearch *scout, const SearchEnds *ends)
{
    const Search *search = scout->search;
    for (uint32_t i = 0; i < ends->goal_count; i++) {
        Entry *goal = entry_for(scout, ends->goals[i]);
        if (!goal)
            return false;
        goal->is_goal = true;
    }
    for (uint32_t i = 0; i < ends->seed_count; i++)
        if (!offer(scout, ends->seeds[i], 0))
            return false;

    /* Vertices as far as the last goal are settled too, since the tie rule looks at them. */
    double bound = INFINITE_COST;
    for (uint32_t goals_left = ends->goal_count;
         scout->queued && scout->heap[1].distance <= bound;) {
        Entry tail = take_nearest(scout);
        Entry *entry = place_for(scout, tail.vertex);
        if (entry->is_settled)
            continue;
        entry->is_settled = true;
        if (entry->is_goal && --goals_left == 0)
            bound = tail.distance;
        const uint32_t *arcs = &search->graph.first_arc[tail.vertex];
        for (uint32_t arc = arcs[0]; arc < arcs[1]; arc++) {
            uint32_t head = search->graph.heads[arc];
            double cost = cost_of(search, tail.vertex, head, arc);
            if (overflows(tail.distance, cost) || !offer(scout, head, tail.distance + cost))
                return false;
        }
    }
    return true;
}

/* extract has copied the distances out of the table, and put each vertex's new number there. */
static uint32_t new_number(const LocalSearch *scout, uint32_t vertex)
{
    const Entry *entry = place_for(scout, vertex);
    return entry->is_settled || entry->is_goal ? (uint32_t)entry->distance : NO_VERTEX;
}

static bool extract(const LocalSearch *scout, Graph *subgraph, double **distances)
{
    const Graph *whole = &scout->search->graph;
    uint32_t *kept = ALLOCATE(scout->workspace, uint32_t, scout->entries);
    if (!kept)
        return false;
    for (const Entry *entry = scout->table; entry < scout->table + scout->capacity; entry++) {
        if (entry->is_settled || entry->is_goal)
            kept[subgraph->vertex_count++] = entry->vertex;
        if (entry->is_settled)
            subgraph->arc_count +=
                whole->first_arc[entry->vertex + 1] - whole->first_arc[entry->vertex];
    }
    qsort(kept, subgraph->vertex_count, sizeof *kept, compare_numbers);
    subgraph->vertex_ids = ALLOCATE(scout->workspace, int64_t, subgraph->vertex_count);
    *distances = ALLOCATE(scout->workspace, double, subgraph->vertex_count);
    if (!graph_allocate_like(scout->workspace, whole, subgraph))
        return false;
    for (uint32_t i = 0; i < subgraph->vertex_count; i++) {
        Entry *entry = place_for(scout, kept[i]);
        (*distances)[i] = entry->distance;
        entry->distance = i;
    }

    subgraph->arc_count = 0;
    for (uint32_t i = 0; i < subgraph->vertex_count; i++) {
        const uint32_t *arcs = &whole->first_arc[kept[i]];
        uint32_t end = place_for(scout, kept[i])->is_settled ? arcs[1] : arcs[0];
        for (uint32_t arc = arcs[0]; arc < end; arc++) {
            uint32_t head = new_number(scout, whole->heads[arc]);
            if (head == NO_VERTEX)
                continue;
            subgraph->heads[subgraph->arc_count] = head;
            copy_arc(subgraph, subgraph->arc_count++, whole, arc);
        }
        subgraph->vertex_ids[i] = whole->vertex_ids[kept[i]];
        subgraph->first_arc[i + 1] = subgraph->arc_count;
    }
    return true;
}

size_t cpu_scout_budget(const Graph *graph)
{
    return LESSER(graph->vertex_count / VERTICES_PER_SCOUTED_ARC, MAX_SCOUTED_ARCS);
}

bool cpu_scout(Workspace *workspace, Search *search, const SearchEnds *ends)
{
    LocalSearch scout = {
        .workspace = workspace, .search = search, .budget = cpu_scout_budget(&search->graph)};
    Graph subgraph = {0};
    double *distances;
    bool succeeded = grow_if_half_full(&scout) && explore(&scout, ends) &&
                     extract(&scout, &subgraph, &distances);
    if (succeeded) {
        for (uint32_t i = 0; i < ends->seed_count; i++)
            ends->seeds[i] = new_number(&scout, ends->seeds[i]);
        for (uint32_t i = 0; i < ends->goal_count; i++)
            ends->goals[i] = new_number(&scout, ends->goals[i]);
        search_use_subgraph(search, &subgraph, distances);
    }
    RELEASE(workspace, scout.table);
    return succeeded;
}
