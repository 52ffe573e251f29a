/* The order in which a plate's cells are eliminated, when it is factored (see factor.c). */
#pragma once

#include "poisson/plate/energy.h"

/* The cells from `first` up to `end` on each axis. */
typedef struct Box {
    uint32_t grid;
    int32_t first[AXES];
    int32_t end[AXES];
} Box;

/* Free cells that are eliminated together, which are its pivots, and those they are then tied to.
 */
typedef struct Front {
    Box box;           /* of the pivots */
    size_t first_cell; /* in the list of all fronts' cells, where its pivots come first */
    uint32_t pivots;
    uint32_t size;
    uint32_t children; /* the earlier fronts that hand it their other cells */
} Front;

typedef struct Dissection {
    size_t front_count;
    Scratch fronts; /* of Front, each after its children */
    Scratch cells;  /* of uint32_t */
    uint32_t largest_size;
    size_t kept_entries;    /* in the rows of all pivots */
    size_t waiting_entries; /* the most in the other rows, of fronts whose parent is yet to come */
    double work;            /* about the number of pairs of entries that will be rotated */
} Dissection;

/* The entries in the first rows of an upper triangle. */
static inline size_t triangle_entries(size_t size, size_t rows)
{
    return rows * (2 * size + 1 - rows) / 2;
}

static inline size_t entries_handed_on(const Front *front)
{
    return triangle_entries(front->size - front->pivots, front->size - front->pivots);
}

static inline const uint32_t *front_cells(const Dissection *dissection, const Front *front)
{
    return (const uint32_t *)dissection->cells.memory + front->first_cell;
}

static inline uint32_t cell_in_box(const Plate *plate, Box box, int32_t x, int32_t y)
{
    return (box.grid * plate->height + y) * plate->width + x;
}

/* It reads only the plate's shape and its cells, which are on the host. */
bool dissect_plate(Workspace *host, const Plate *plate, Dissection *dissection);
