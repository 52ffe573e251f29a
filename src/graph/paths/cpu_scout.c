/* Scouting on a CPU: Dijkstra's algorithm over a hash table that grows with what it explores. */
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

typedef struct Exploration {
    Workspace *workspace;
    const Search *search;
    size_t budget;
    Entry *table;
    size_t capacity; /* of the table, a power of two, and of the heap */
    size_t entries;
    Entry *heap; /* from 1 */
    size_t queued;
} Exploration;

static Entry *place_for(const Exploration *scout, uint32_t vertex)
{
    size_t place = vertex * 0x9e3779b97f4a7c15U >> (64 - __builtin_ctzll(scout->capacity));
    while (scout->table[place].vertex != NO_VERTEX && scout->table[place].vertex != vertex)
        place = (place + 1) & (scout->capacity - 1);
    return &scout->table[place];
}

static bool make_room(Exploration *scout)
{
    if (2 * GREATER(scout->entries, scout->queued) < scout->capacity)
        return true;
    Exploration old = *scout;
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
static Entry *entry_for(Exploration *scout, uint32_t vertex)
{
    if (scout->budget-- == 0 || !make_room(scout))
        return NULL;
    Entry *entry = place_for(scout, vertex);
    scout->entries += entry->vertex == NO_VERTEX;
    entry->vertex = vertex;
    return entry;
}

static bool offer(Exploration *scout, uint32_t vertex, double distance)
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

static Entry take_nearest(Exploration *scout)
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

static bool explore(Exploration *scout, const SearchEnds *ends)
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

/* The table's distances have served, and now hold the new numbers. */
static uint32_t new_number(const Exploration *scout, uint32_t vertex)
{
    const Entry *entry = place_for(scout, vertex);
    return entry->is_settled || entry->is_goal ? (uint32_t)entry->distance : NO_VERTEX;
}

static bool extract(const Exploration *scout, Graph *part, double **distances)
{
    const Graph *whole = &scout->search->graph;
    uint32_t *kept = ALLOCATE(scout->workspace, uint32_t, scout->entries);
    if (!kept)
        return false;
    for (const Entry *entry = scout->table; entry < scout->table + scout->capacity; entry++) {
        if (entry->is_settled || entry->is_goal)
            kept[part->vertex_count++] = entry->vertex;
        if (entry->is_settled)
            part->arc_count +=
                whole->first_arc[entry->vertex + 1] - whole->first_arc[entry->vertex];
    }
    qsort(kept, part->vertex_count, sizeof *kept, compare_numbers);
    part->vertex_ids = ALLOCATE(scout->workspace, int64_t, part->vertex_count);
    *distances = ALLOCATE(scout->workspace, double, part->vertex_count);
    if (!graph_allocate_like(scout->workspace, whole, part))
        return false;
    for (uint32_t i = 0; i < part->vertex_count; i++) {
        Entry *entry = place_for(scout, kept[i]);
        (*distances)[i] = entry->distance;
        entry->distance = i;
    }

    part->arc_count = 0;
    for (uint32_t i = 0; i < part->vertex_count; i++) {
        const uint32_t *arcs = &whole->first_arc[kept[i]];
        uint32_t end = place_for(scout, kept[i])->is_settled ? arcs[1] : arcs[0];
        for (uint32_t arc = arcs[0]; arc < end; arc++) {
            uint32_t head = new_number(scout, whole->heads[arc]);
            if (head == NO_VERTEX)
                continue;
            part->heads[part->arc_count] = head;
            copy_arc(part, part->arc_count++, whole, arc);
        }
        part->vertex_ids[i] = whole->vertex_ids[kept[i]];
        part->first_arc[i + 1] = part->arc_count;
    }
    return true;
}

bool cpu_scout(Workspace *workspace, Search *search, const SearchEnds *ends)
{
    size_t budget = LESSER(search->graph.vertex_count / VERTICES_PER_SCOUTED_ARC, MAX_SCOUTED_ARCS);
    Exploration scout = {.workspace = workspace, .search = search, .budget = budget};
    Graph part = {0};
    double *distances;
    bool succeeded =
        make_room(&scout) && explore(&scout, ends) && extract(&scout, &part, &distances);
    if (succeeded) {
        for (uint32_t i = 0; i < ends->seed_count; i++)
            ends->seeds[i] = new_number(&scout, ends->seeds[i]);
        for (uint32_t i = 0; i < ends->goal_count; i++)
            ends->goals[i] = new_number(&scout, ends->goals[i]);
        search_adopt_part(search, &part, distances);
    }
    RELEASE(workspace, scout.table);
    return succeeded;
}
