/*
 * Nested dissection: an order of the vertices that gives a hierarchy few edges.
 *
 * A small set of vertices that cuts the graph in two, a separator, gets the highest ranks. No
 * shortcut can then join the two sides, and each is ordered in the same way. METIS finds the
 * separators, from the arcs alone.
 *
 * METIS uses one core, but the sides are independent. So the first few cuts are made here, a round
 * at a time, until there are enough pieces for many cores, and METIS then orders each piece whole.
 * The pieces depend only on the graph, so the order is the same on any number of threads.
 */
#include <stdatomic.h>
#include <stdlib.h>

#include "engine/long_loop.h"
#include "engine/threads.h"
#include "graph/hierarchy/order.h"
#include "graph/hierarchy/piece.h"

#define MAX_ROUNDS 8
#define PIECES_WANTED 32
/* Ordering fewer vertices than this takes little longer than starting a process. */
#define SMALL_PIECE_VERTICES 16384

/* Below this, METIS and an exact count of the fill-in are quick enough. */
#define HOPELESS_FROM_ARCS ((uint32_t)1 << 20)
/* In road networks and grids, a level closes cycles with under a hundredth of the arcs. */
#define ARCS_PER_CYCLE_IN_LEVEL 16

typedef struct Dissection {
    Workspace *host;
    uint32_t *ranks;
    uint32_t vertex_count;
    Piece *pieces;
    size_t
        piece_count; /* at the start of the round; a piece's second side goes that far after it */
    atomic_bool *is_too_high;
    _Atomic uint64_t *ranked;
} Dissection;

/*
 * A breadth-first level separates the graph. If one of them closes cycles with a large share of all
 * arcs, the graph is a small world, such as a social network, and METIS would spend minutes on it.
 * The search leaves out the busiest vertices, such as depots, which are few enough for a separator.
 */
bool order_is_hopeless(Workspace *host, const Graph *graph)
{
    if (graph->arc_count < HOPELESS_FROM_ARCS)
        return false;
    const uint32_t *first_arc = graph->first_arc;
    uint32_t *queue = ALLOCATE(host, uint32_t, graph->vertex_count);
    uint8_t *states = ALLOCATE_ZEROED(host, uint8_t, graph->vertex_count);
    if (!queue || !states)
        return true;
    enum { UNSEEN, SEEN, HUB };
    queue[0] = 0;
    for (uint32_t vertex = 0, most = 0; vertex < graph->vertex_count; vertex++) {
        uint32_t degree = first_arc[vertex + 1] - first_arc[vertex];
        if (degree > graph->arc_count / MAX_TREE_HEIGHT) {
            states[vertex] = HUB;
        } else if (degree > most) {
            queue[0] = vertex;
            most = degree;
        }
    }
    states[queue[0]] = SEEN;
    int64_t cycles = 0;
    int64_t most_cycles = graph->arc_count / ARCS_PER_CYCLE_IN_LEVEL;
    for (uint32_t next = 0, level_end = 1, end = 1;
         next < end && cycles <= most_cycles && goes_on(host, next); next++) {
        if (next == level_end) {
            level_end = end;
            cycles = 0;
        }
        cycles--; /* one arc may lead back to where it was reached from */
        for (uint32_t arc = first_arc[queue[next]]; arc < first_arc[queue[next] + 1]; arc++) {
            uint32_t head = graph->heads[arc];
            cycles += states[head] == SEEN;
            if (states[head] == UNSEEN)
                states[queue[end++] = head] = SEEN;
        }
    }
    RELEASE(host, queue, states);
    return cycles > most_cycles;
}

static bool has_edges(const Piece *piece)
{
    return piece->graph.vertex_count > 0 &&
           piece->graph.first_neighbour[piece->graph.vertex_count] > 0;
}

static bool is_large(const Dissection *dissection, const Piece *piece)
{
    return has_edges(piece) &&
           (uint32_t)piece->graph.vertex_count >
               GREATER(dissection->vertex_count / PIECES_WANTED, SMALL_PIECE_VERTICES);
}

static void cut_piece(const void *context, size_t task)
{
    const Dissection *dissection = context;
    Workspace *host = dissection->host;
    Piece whole = dissection->pieces[task];
    if (!is_large(dissection, &whole))
        return;
    idx_t count = whole.graph.vertex_count;
    idx_t *sides = ALLOCATE(host, idx_t, (size_t)2 * count);
    if (!sides || !metis_ask(host, METIS_SIDES, &whole.graph, sides))
        return;
    idx_t *numbers = sides + count;
    idx_t sizes[IN_SEPARATOR + 1] = {0};
    for (idx_t vertex = 0; vertex < count; vertex++)
        numbers[vertex] = sizes[sides[vertex]]++;
    for (idx_t vertex = 0; vertex < count; vertex++)
        if (sides[vertex] == IN_SEPARATOR)
            dissection->ranks[piece_vertex(&whole, vertex)] =
                whole.first_rank + sizes[0] + sizes[1] + numbers[vertex];
    uint32_t depth = whole.depth + sizes[IN_SEPARATOR];
    if (depth >= MAX_TREE_HEIGHT)
        *dissection->is_too_high = true;
    for (idx_t side = 0; side < IN_SEPARATOR; side++) {
        Piece *piece = &dissection->pieces[task + side * dissection->piece_count];
        *piece = (Piece){.graph.vertex_count = sizes[side],
                         .first_rank = whole.first_rank + side * sizes[0],
                         depth};
        piece_copy_side(host, &whole, sides, numbers, side, piece);
    }
    piece_release(host, &whole);
    RELEASE(host, sides);
}

static void order_piece(const void *context, size_t task)
{
    const Dissection *dissection = context;
    Piece *piece = &dissection->pieces[task];
    idx_t count = piece->graph.vertex_count;
    idx_t *ranks = has_edges(piece) ? ALLOCATE(dissection->host, idx_t, count) : NULL;
    if (has_edges(piece) &&
        !(ranks && metis_ask(dissection->host, METIS_RANKS, &piece->graph, ranks)))
        return;
    for (idx_t vertex = 0; vertex < count; vertex++)
        dissection->ranks[piece_vertex(piece, vertex)] =
            piece->first_rank + (ranks ? ranks[vertex] : vertex);
    RELEASE(dissection->host, ranks);
    piece_release(dissection->host, piece);
    monitor_advance(workspace_monitor(dissection->host),
                    (double)(atomic_fetch_add(dissection->ranked, count) + count),
                    dissection->vertex_count);
}

static int compare_sizes(const void *left, const void *right)
{
    return COMPARE(((const Piece *)right)->graph.vertex_count,
                   ((const Piece *)left)->graph.vertex_count);
}

bool order_by_dissection(Workspace *host, const Adjacency *adjacency, uint32_t *ranks)
{
    Monitor *monitor = workspace_monitor(host);
    Piece pieces[1 << MAX_ROUNDS] = {0};
    atomic_bool is_too_high = false;
    _Atomic uint64_t ranked = 0;
    if (!piece_of_whole(host, adjacency, pieces) || !piece_reduce(host, pieces, ranks))
        return false;
    Dissection dissection = {host,         ranks,  pieces->graph.vertex_count, pieces, 1,
                             &is_too_high, &ranked};
    /* Each round has twice the cores of the last, and so takes half the time. */
    monitor_set_share(monitor, 0, ORDER_PROGRESS * 2 / 3);
    for (; dissection.piece_count < COUNT_OF(pieces) && !is_too_high; dissection.piece_count *= 2) {
        if (!parallel_for(monitor, dissection.piece_count, cut_piece, &dissection))
            return false;
        monitor_advance(monitor, (double)(2 * dissection.piece_count - 1),
                        (double)(2 * dissection.piece_count));
    }
    /* The largest go first, so that all threads end at about the same time. */
    qsort(pieces, COUNT_OF(pieces), sizeof *pieces, compare_sizes);
    monitor_set_share(monitor, ORDER_PROGRESS * 2 / 3, ORDER_PROGRESS);
    return !is_too_high && parallel_for(monitor, COUNT_OF(pieces), order_piece, &dissection);
}
