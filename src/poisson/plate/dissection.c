/*
 * George's nested dissection. No term of the energy reaches across two lines of cells. So two lines
 * part a box into halves that can be eliminated apart, before those lines are, and each half is
 * parted again. Once a box is eliminated, what is left of it ties only the free cells that lie
 * within two lines around it, which are its ring.
 */
#include "poisson/plate/dissection.h"

#define SEPARATOR_LINES 2

/* A box with no longer side is eliminated whole. Parting it would save less than it costs. */
#define LEAF_SIDE 5

/* A list starts with room for so many, so that a small one is allocated once. */
#define LEAST_ROOM 4096

typedef struct Dissector {
    Workspace *host;
    const Plate *plate;
    Dissection *made;
    size_t cell_count;
} Dissector;

/* Fronts whose parent is yet to come. */
typedef struct Waiting {
    uint32_t fronts;
    size_t entries;
} Waiting;

static bool is_near_box(const Plate *plate, Box box, uint32_t cell)
{
    const int32_t place[AXES] = {(int32_t)(cell % plate->width),
                                 (int32_t)(cell / plate->width % plate->height)};
    int32_t distance = 0;
    for (int axis = 0; axis < AXES; axis++)
        distance +=
            GREATER(box.first[axis] - place[axis], 0) + GREATER(place[axis] + 1 - box.end[axis], 0);
    return distance <= SEPARATOR_LINES;
}

/*
 * A front's ring keeps the order that it has among its parent's cells. So the rows that it hands on
 * are a triangle there too, which saves most of the work of merging them.
 */
static bool list_cells(Dissector *dissector, Box whole, const Front *parent, Front *front)
{
    const Plate *plate = dissector->plate;
    Box box = front->box;
    size_t area =
        (size_t)(box.end[GRID_X] - box.first[GRID_X]) * (box.end[GRID_Y] - box.first[GRID_Y]);
    size_t count = front->first_cell = dissector->cell_count;
    uint32_t *cells = EXTEND(dissector->host, &dissector->made->cells, uint32_t, count,
                             GREATER(count + area + parent->size, LEAST_ROOM));
    if (!cells)
        return false;
    for (int32_t y = box.first[GRID_Y]; y < box.end[GRID_Y]; y++)
        for (int32_t x = box.first[GRID_X]; x < box.end[GRID_X]; x++)
            if (is_free_cell(plate->cells[cell_in_box(plate, box, x, y)]))
                cells[count++] = cell_in_box(plate, box, x, y);
    front->pivots = (uint32_t)(count - front->first_cell);
    for (size_t at = parent->first_cell; at < parent->first_cell + parent->size; at++)
        if (is_near_box(plate, whole, cells[at]))
            cells[count++] = cells[at];
    front->size = (uint32_t)(count - front->first_cell);
    dissector->cell_count = count;
    return true;
}

static bool add_front(Dissector *dissector, const Front *front)
{
    Dissection *made = dissector->made;
    Front *fronts = EXTEND(dissector->host, &made->fronts, Front, made->front_count,
                           GREATER(made->front_count + 1, LEAST_ROOM));
    if (!fronts)
        return false;
    fronts[made->front_count++] = *front;
    made->largest_size = GREATER(made->largest_size, front->size);
    made->kept_entries += triangle_entries(front->size, front->pivots);
    /* The children's triangles overlap in about as many rows as there are pivots. */
    made->work += (double)front->pivots * (double)triangle_entries(front->size, front->size);
    return true;
}

/* Adds to `waiting` what the box leaves for its parent. One without pivots leaves its children. */
static bool dissect(Dissector *dissector, Box box, const Front *parent, Waiting *waiting)
{
    int axis = box.end[GRID_Y] - box.first[GRID_Y] > box.end[GRID_X] - box.first[GRID_X];
    int32_t side = box.end[axis] - box.first[axis];
    Front front = {.box = box};
    Box before = box;
    Box after = box;
    if (side > LEAF_SIDE) {
        before.end[axis] = front.box.first[axis] += (side - SEPARATOR_LINES) / 2;
        after.first[axis] = front.box.end[axis] = before.end[axis] + SEPARATOR_LINES;
    }
    const Waiting earlier = *waiting;
    if (!list_cells(dissector, box, parent, &front) ||
        (side > LEAF_SIDE && !(monitor_running(workspace_monitor(dissector->host)) &&
                               dissect(dissector, before, &front, waiting) &&
                               dissect(dissector, after, &front, waiting))))
        return false;
    front.children = waiting->fronts - earlier.fronts;
    if (front.pivots == 0) {
        if (front.children == 0)
            dissector->cell_count = front.first_cell;
        return true;
    }
    *waiting = (Waiting){earlier.fronts + 1, earlier.entries + entries_handed_on(&front)};
    dissector->made->waiting_entries = GREATER(dissector->made->waiting_entries, waiting->entries);
    return add_front(dissector, &front);
}

bool dissect_plate(Workspace *host, const Plate *plate, Dissection *dissection)
{
    *dissection = (Dissection){0};
    Dissector dissector = {host, plate, dissection, .cell_count = 0};
    for (uint32_t grid = 0; grid < plate->grids; grid++) {
        Box whole = {grid, .end = {(int32_t)plate->width, (int32_t)plate->height}};
        if (!monitor_running(workspace_monitor(host)) ||
            !dissect(&dissector, whole, &(Front){.size = 0}, &(Waiting){0}))
            return false;
    }
    return true;
}
