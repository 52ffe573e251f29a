/*
 * Makes the graphs that METIS is given.
 *
 * Most vertices of a road network are dead ends, bends and three-way junctions. Contracting one of
 * those adds no more edges than it removes, and no separator needs it. So a few rounds of that come
 * first, which leaves METIS a graph several times smaller. No two vertices of a round are
 * neighbours, so a round makes the tree higher by just one.
 */
#include "graph/hierarchy/piece.h"

#include <stdlib.h>

#include "engine/long_loop.h"

#define REDUCTION_ROUNDS 4
#define MAX_REDUCED_DEGREE 3
#define CONTRACTED (-1)

/* Up to here, an insertion sort is quicker than a call of qsort. */
#define FEW_NEIGHBOURS 16

static int compare_indexes(const void *left, const void *right)
{
    return COMPARE(*(const idx_t *)left, *(const idx_t *)right);
}

/*
 * Ends the list of a vertex's neighbours, of which `count` have been written. It is sorted, because
 * the order of a vertex's arcs differs from run to run, and freed of repeats and of the vertex
 * itself.
 */
static void end_list(const SimpleGraph *graph, idx_t vertex, size_t count)
{
    idx_t end = graph->first_neighbour[vertex];
    idx_t *list = graph->neighbours + end;
    if (count > FEW_NEIGHBOURS)
        qsort(list, count, sizeof *list, compare_indexes);
    for (size_t i = 1; i < count; i++) {
        idx_t moved = list[i];
        size_t place = i;
        for (; place > 0 && list[place - 1] > moved; place--)
            list[place] = list[place - 1];
        list[place] = moved;
    }
    idx_t last = vertex;
    for (size_t i = 0; i < count; i++)
        if (list[i] != last && list[i] != vertex)
            last = graph->neighbours[end++] = list[i];
    graph->first_neighbour[vertex + 1] = end;
}

static bool allocate_graph(Workspace *host, SimpleGraph *graph, size_t most_neighbours)
{
    graph->first_neighbour = ALLOCATE(host, idx_t, graph->vertex_count + (size_t)1);
    graph->neighbours = ALLOCATE(host, idx_t, most_neighbours);
    if (graph->first_neighbour)
        graph->first_neighbour[0] = 0;
    return graph->first_neighbour && graph->neighbours;
}

/*
 * The order that METIS finds depends on how the vertices are numbered, and a matrix's last bits on
 * that order. A turn graph's numbers differ from run to run, as the order of arcs does, but its ids
 * do not. Returns each vertex's place by id, or NULL if that is its number or the job has stopped.
 */
static idx_t *number_by_id(Workspace *host, const Graph *graph, Piece *piece)
{
    const uint32_t count = graph->vertex_count;
    uint32_t ascending = 1;
    while (ascending < count && graph->vertex_ids[ascending - 1] <= graph->vertex_ids[ascending])
        ascending++;
    if (ascending >= count)
        return NULL;
    uint64_t *ids = UPLOAD(host, uint64_t, graph->vertex_ids, count);
    idx_t *numbers = ALLOCATE(host, idx_t, count);
    piece->vertices = ALLOCATE(host, uint32_t, count);
    if (!ids || !numbers || !piece->vertices)
        return NULL;
    for (uint32_t vertex = 0; vertex < count; vertex++)
        piece->vertices[vertex] = vertex;
    if (!workspace_sort_pairs(host, ids, piece->vertices, count, 64))
        return NULL;
    for (uint32_t number = 0; number < count; number++)
        numbers[piece->vertices[number]] = (idx_t)number;
    RELEASE(host, ids);
    return numbers;
}

static void list_neighbours(const Adjacency *adjacency, const idx_t *numbers, const Piece *piece,
                            idx_t number)
{
    idx_t *list = piece->graph.neighbours + piece->graph.first_neighbour[number];
    uint32_t vertex = piece_vertex(piece, number);
    uint32_t count = count_neighbours(adjacency, vertex);
    for (uint32_t i = 0; i < count; i++)
        list[i] = (idx_t)neighbour_of(adjacency, vertex, i);
    for (uint32_t i = 0; numbers && i < count; i++)
        list[i] = numbers[list[i]];
    end_list(&piece->graph, number, count);
}

bool piece_of_whole(Workspace *host, const Adjacency *adjacency, Piece *piece)
{
    const Graph *graph = &adjacency->graph;
    size_t most = (size_t)graph->arc_count * (adjacency->first_incoming ? 2 : 1);
    *piece = (Piece){.graph.vertex_count = (idx_t)graph->vertex_count};
    if (most > INT32_MAX || !allocate_graph(host, &piece->graph, most))
        return false;
    const idx_t *numbers = number_by_id(host, graph, piece);
    if (!monitor_running(workspace_monitor(host)))
        return false;
    for (idx_t number = 0; number < piece->graph.vertex_count && goes_on(host, number); number++)
        list_neighbours(adjacency, numbers, piece, number);
    RELEASE(host, numbers);
    return monitor_running(workspace_monitor(host));
}

/* Sets each vertex's number in the rest, or CONTRACTED. */
static void choose_contracted(const Piece *piece, idx_t *numbers, uint32_t *ranks, Piece *rest)
{
    const SimpleGraph *graph = &piece->graph;
    for (idx_t vertex = 0; vertex < graph->vertex_count; vertex++) {
        const idx_t *first = &graph->first_neighbour[vertex];
        bool stays = first[1] - first[0] > MAX_REDUCED_DEGREE;
        for (idx_t at = first[0]; !stays && at < first[1] && graph->neighbours[at] < vertex; at++)
            stays = numbers[graph->neighbours[at]] == CONTRACTED;
        numbers[vertex] = stays ? rest->graph.vertex_count++ : CONTRACTED;
        if (!stays)
            ranks[piece_vertex(piece, vertex)] = rest->first_rank++;
    }
}

static void join_neighbours(const SimpleGraph *old, const idx_t *numbers, idx_t vertex,
                            const SimpleGraph *new)
{
    idx_t *list = new->neighbours + new->first_neighbour[numbers[vertex]];
    size_t count = 0;
    for (idx_t at = old->first_neighbour[vertex]; at < old->first_neighbour[vertex + 1]; at++) {
        idx_t near = old->neighbours[at];
        if (numbers[near] != CONTRACTED) {
            list[count++] = numbers[near];
            continue;
        }
        for (idx_t far = old->first_neighbour[near]; far < old->first_neighbour[near + 1]; far++)
            if (old->neighbours[far] != vertex)
                list[count++] = numbers[old->neighbours[far]];
    }
    end_list(new, numbers[vertex], count);
}

bool piece_reduce(Workspace *host, Piece *piece, uint32_t *ranks)
{
    idx_t *numbers = ALLOCATE(host, idx_t, piece->graph.vertex_count);
    for (int round = 0; round < REDUCTION_ROUNDS && monitor_running(workspace_monitor(host));
         round++) {
        const SimpleGraph *old = &piece->graph;
        Piece rest = {.first_rank = piece->first_rank};
        choose_contracted(piece, numbers, ranks, &rest);
        rest.vertices = ALLOCATE(host, uint32_t, rest.graph.vertex_count);
        if (!rest.vertices ||
            !allocate_graph(host, &rest.graph, old->first_neighbour[old->vertex_count]))
            return false;
        for (idx_t vertex = 0; vertex < old->vertex_count && goes_on(host, vertex); vertex++) {
            if (numbers[vertex] == CONTRACTED)
                continue;
            rest.vertices[numbers[vertex]] = piece_vertex(piece, vertex);
            join_neighbours(old, numbers, vertex, &rest.graph);
        }
        piece_release(host, piece);
        *piece = rest;
    }
    RELEASE(host, numbers);
    return monitor_running(workspace_monitor(host));
}

bool piece_copy_side(Workspace *host, const Piece *whole, const idx_t *sides, const idx_t *numbers,
                     idx_t side, Piece *piece)
{
    const SimpleGraph *from = &whole->graph;
    SimpleGraph *to = &piece->graph;
    size_t most = 0;
    for (idx_t vertex = 0; vertex < from->vertex_count; vertex++)
        most += sides[vertex] == side
                    ? from->first_neighbour[vertex + 1] - from->first_neighbour[vertex]
                    : 0;
    piece->vertices = ALLOCATE(host, uint32_t, to->vertex_count);
    if (!piece->vertices || !allocate_graph(host, to, most))
        return false;
    idx_t end = 0;
    for (idx_t vertex = 0; vertex < from->vertex_count && goes_on(host, vertex); vertex++) {
        if (sides[vertex] != side)
            continue;
        for (idx_t at = from->first_neighbour[vertex]; at < from->first_neighbour[vertex + 1]; at++)
            if (sides[from->neighbours[at]] == side)
                to->neighbours[end++] = numbers[from->neighbours[at]];
        piece->vertices[numbers[vertex]] = piece_vertex(whole, vertex);
        to->first_neighbour[numbers[vertex] + 1] = end;
    }
    return monitor_running(workspace_monitor(host));
}

void piece_release(Workspace *host, Piece *piece)
{
    RELEASE(host, piece->graph.first_neighbour, piece->graph.neighbours, piece->vertices);
    *piece = (Piece){0};
}
