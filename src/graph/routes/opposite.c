/* Maps also have streets that were drawn twice, or one above the other. Those stay two streets. */
#include "graph/routes/opposite.h"

static bool has_arc(const Graph *graph, const Line *line, bool is_backward)
{
    uint32_t tail = place_of_id(graph->vertex_ids, graph->vertex_count,
                                is_backward ? line->target : line->source);
    if (tail == NO_VERTEX)
        return false;
    for (uint32_t arc = graph->first_arc[tail]; arc < graph->first_arc[tail + 1]; arc++)
        if (graph->edge_ids[arc] == line->id &&
            arc_has_flag(graph, arc, ARC_RUNS_BACKWARD) == is_backward)
            return true;
    return false;
}

/* 1 for only forward, -1 for only backward, and 0 for both or neither. */
static int direction_of(const Graph *graph, const Line *line)
{
    return has_arc(graph, line, false) - has_arc(graph, line, true);
}

/* A twin's ends are swapped, so it is opposite if it runs the same way between them. */
uint32_t opposite_line(const Graph *graph, const Lines *lines, uint32_t line)
{
    uint32_t twin = line == NO_LINE ? NO_LINE : lines->lines[line].twin;
    if (twin == NO_LINE)
        return NO_LINE;
    int direction = direction_of(graph, &lines->lines[line]);
    return direction != 0 && direction == direction_of(graph, &lines->lines[twin]) ? twin : NO_LINE;
}
