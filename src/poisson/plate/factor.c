/*
 * Among rubble, a plate falls into many small slabs that hang together by hinges. Each can move
 * almost freely in ways of its own, which no smooth coarse level has. Nor do coarse levels have the
 * rows between walls that only the weak axis holds, if the cells are very oblong. Elimination does
 * not care about either.
 *
 * The energy is a sum of squares, so the plate's matrix is B'B, where B has a row for each term.
 * This finds the triangle R of B = QR by Givens rotations, and then R'R is that matrix. Cholesky's
 * method would be quicker, but it adds up the terms first. Their weights can be over 1e16 apart,
 * so the weak ones would be lost. Rotations work on the weights' square roots.
 *
 * The method is multifrontal, in the order of dissection.c. A front is a small dense triangle. It
 * takes in the rows that its children left, and the terms at its pivots. The pivots' rows are then
 * final, and the others wait on a stack for its parent.
 *
 * For n cells it takes n^1.5 steps and n log n of memory, on one thread of the host. So solver.c
 * turns to it last.
 */
#include "poisson/plate/factor.h"

#include <string.h>

#include "engine/cpu.h"

/* So many rows are rotated into a front together, so that each of its own is fetched once. */
#define BLOCK_ROWS 16

/* This is far below the rounding of the weakest term, and its square is still a normal number. */
#define NEGLIGIBLE 1e-60

#define ELIMINATED UINT32_MAX

/* A bend along a row of the globe has the most. */
#define MOST_TERM_CELLS 5

/* Two bends, a twist and two pulls. */
#define TERMS_PER_CELL 5

typedef struct TermRow {
    double weight;
    size_t cells[MOST_TERM_CELLS];
    double coefficients[MOST_TERM_CELLS]; /* 0 where there is no cell */
} TermRow;

typedef struct Elimination {
    const PlateFactor *factor;
    const Front *front;
    uint32_t *places; /* of each cell among the front's, or ELIMINATED */
    double *triangle;
    double *block; /* of rows as long as the front; those that are not in use are 0 */
    int block_rows;
    double *stack;         /* the end of the triangles that wait */
    const Front **waiting; /* and of their fronts */
} Elimination;

bool plate_factor_open(PlateFactor *factor, Workspace *device, Workspace *host, const Plate *plate)
{
    size_t cells = plate_cells(plate);
    *factor = (PlateFactor){host, .plate = *plate};
    Plate *own = &factor->plate;
    own->cells = DOWNLOAD(device, host, uint8_t, plate->cells, cells);
    own->rows = DOWNLOAD(device, host, PlateRow, plate->rows, cells / plate->width);
    own->slack = plate->slack ? DOWNLOAD(device, host, float, plate->slack, cells) : NULL;
    return monitor_running(workspace_monitor(host)) &&
           dissect_plate(host, own, &factor->dissection);
}

void plate_factor_close(const PlateFactor *factor)
{
    RELEASE(factor->host, factor->plate.cells, factor->plate.rows, factor->plate.slack,
            factor->dissection.fronts.memory, factor->dissection.cells.memory, factor->rows,
            factor->vector);
}

/* Turns two rows so that the second begins with 0. */
VECTORIZED static void rotate(double *restrict kept, double *restrict added, size_t length)
{
    double norm = sqrt(kept[0] * kept[0] + added[0] * added[0]);
    double cosine = kept[0] / norm;
    double sine = added[0] / norm;
    for (size_t i = 0; i < length; i++) {
        double old = kept[i];
        kept[i] = cosine * old + sine * added[i];
        added[i] = cosine * added[i] - sine * old;
    }
}

static bool merge_block(Elimination *work)
{
    size_t size = work->front->size;
    for (size_t column = 0; column < size; column++)
        for (int row = 0; row < work->block_rows; row++) {
            double *added = work->block + row * size + column;
            if (fabs(*added) > NEGLIGIBLE)
                rotate(work->triangle + triangle_entries(size, column), added, size - column);
            *added = 0;
        }
    work->block_rows = 0;
    return monitor_running(workspace_monitor(work->factor->host));
}

/* A row of zeros for the caller to fill in, or NULL if the job has stopped. */
static double *new_row(Elimination *work)
{
    if (work->block_rows == BLOCK_ROWS && !merge_block(work))
        return NULL;
    return work->block + (size_t)work->block_rows++ * work->front->size;
}

static bool take_child(Elimination *work)
{
    const Front *child = *--work->waiting;
    const uint32_t *cells = front_cells(&work->factor->dissection, child);
    const double *entry = work->stack -= entries_handed_on(child);
    for (uint32_t i = child->pivots; i < child->size; i++) {
        double *row = new_row(work);
        if (!row)
            return false;
        for (uint32_t j = i; j < child->size; j++)
            row[work->places[cells[j]]] = *entry++;
    }
    return true;
}

static bool is_in_box(const Plate *plate, Box box, size_t cell)
{
    int32_t x = (int32_t)(cell % plate->width);
    int32_t y = (int32_t)(cell / plate->width % plate->height);
    return x >= box.first[GRID_X] && x < box.end[GRID_X] && y >= box.first[GRID_Y] &&
           y < box.end[GRID_Y];
}

/* A term belongs to the front that eliminates the first of its free cells. */
static bool take_term(Elimination *work, TermRow term)
{
    const Plate *plate = &work->factor->plate;
    bool has_pivot = false;
    for (int i = 0; i < MOST_TERM_CELLS; i++) {
        if (term.coefficients[i] == 0 || !is_free_cell(plate->cells[term.cells[i]]))
            term.coefficients[i] = 0;
        else if (work->places[term.cells[i]] == ELIMINATED)
            return true;
        else
            has_pivot |= is_in_box(plate, work->front->box, term.cells[i]);
    }
    if (!has_pivot)
        return true;
    double *row = new_row(work);
    for (int i = 0; row && i < MOST_TERM_CELLS; i++)
        if (term.coefficients[i] != 0)
            row[work->places[term.cells[i]]] = sqrt(term.weight) * term.coefficients[i];
    return row != NULL;
}

static double tilt_toward(Spot spot, int side)
{
    return byte_at(spot) & OPEN(side) ? tilt_at(spot) * widening_to(spot, side) : 0;
}

/* The terms whose moments and pulls energy.h finds at this cell. */
static int terms_at(const Plate *plate, size_t cell, double slack_share,
                    TermRow terms[TERMS_PER_CELL])
{
    Spot spot = spot_at(plate, NULL, cell);
    const PlateRow *row = spot.row;
    uint8_t byte = byte_at(spot);
    size_t above = cell - spot.plate->width;
    size_t below = cell + spot.plate->width;
    int count = 0;
    if (are_open(byte, WEST, EAST)) {
        double north = tilt_toward(spot, NORTH);
        double south = tilt_toward(spot, SOUTH);
        terms[count++] = (TermRow){row->bend_x,
                                   {cell - 1, cell, cell + 1, above, below},
                                   {1, -2 - north - south, 1, north, south}};
    }
    if (are_open(byte, NORTH, SOUTH))
        terms[count++] = (TermRow){row->bend_y, {above, cell, below}, {1, -2, 1}};
    if (byte & HAS_TWIST) {
        double own = row->inverse_width;
        double next = row[1].inverse_width;
        terms[count++] =
            (TermRow){row->twist, {cell, cell + 1, below, below + 1}, {own, -own, -next, next}};
    }
    if (byte & OPEN(EAST))
        terms[count++] =
            (TermRow){whole_pull_to(spot, EAST, slack_share), {cell, cell + 1}, {1, -1}};
    if (byte & OPEN(SOUTH))
        terms[count++] = (TermRow){whole_pull_to(spot, SOUTH, slack_share), {cell, below}, {1, -1}};
    return count;
}

static bool take_terms_at(Elimination *work, size_t cell, double slack_share)
{
    TermRow terms[TERMS_PER_CELL];
    int count = terms_at(&work->factor->plate, cell, slack_share, terms);
    for (int i = 0; i < count; i++)
        if (!take_term(work, terms[i]))
            return false;
    return true;
}

/* A term is found at most one line from any of its cells. */
static bool take_terms(Elimination *work, double slack_share)
{
    const Plate *plate = &work->factor->plate;
    Box box = work->front->box;
    for (int32_t y = GREATER(box.first[GRID_Y] - 1, 0);
         y < LESSER(box.end[GRID_Y] + 1, (int32_t)plate->height); y++)
        for (int32_t x = GREATER(box.first[GRID_X] - 1, 0);
             x < LESSER(box.end[GRID_X] + 1, (int32_t)plate->width); x++)
            if (!take_terms_at(work, cell_in_box(plate, box, x, y), slack_share))
                return false;
    return true;
}

/* Writes the pivots' rows to `kept`. */
static bool eliminate_front(Elimination *work, double slack_share, double *kept)
{
    const Front *front = work->front;
    const uint32_t *cells = front_cells(&work->factor->dissection, front);
    for (uint32_t i = 0; i < front->size; i++)
        work->places[cells[i]] = i;
    memset(work->triangle, 0, triangle_entries(front->size, front->size) * sizeof(double));
    if (!take_terms(work, slack_share))
        return false;
    for (uint32_t child = 0; child < front->children; child++)
        if (!take_child(work))
            return false;
    if (!merge_block(work))
        return false;
    for (uint32_t i = 0; i < front->pivots; i++)
        work->places[cells[i]] = ELIMINATED;
    size_t kept_entries = triangle_entries(front->size, front->pivots);
    memcpy(kept, work->triangle, kept_entries * sizeof(double));
    memcpy(work->stack, work->triangle + kept_entries, entries_handed_on(front) * sizeof(double));
    work->stack += entries_handed_on(front);
    *work->waiting++ = front;
    return true;
}

bool plate_factor_compute(PlateFactor *factor, const double *slack_shares)
{
    Workspace *host = factor->host;
    const Dissection *dissection = &factor->dissection;
    size_t cells = plate_cells(&factor->plate);
    size_t largest = dissection->largest_size;
    if (!factor->rows) {
        factor->rows = ALLOCATE(host, double, dissection->kept_entries);
        factor->vector = ALLOCATE(host, double, cells);
    }
    double *stack = ALLOCATE(host, double, dissection->waiting_entries);
    const Front **waiting = ALLOCATE(host, const Front *, dissection->front_count);
    Elimination work = {factor,
                        .places = ALLOCATE_ZEROED(host, uint32_t, cells),
                        .triangle = ALLOCATE(host, double, triangle_entries(largest, largest)),
                        .block = ALLOCATE_ZEROED(host, double, BLOCK_ROWS *largest),
                        .stack = stack,
                        .waiting = waiting};
    if (!monitor_running(workspace_monitor(host)))
        return false;
    const Front *fronts = dissection->fronts.memory;
    double *kept = factor->rows;
    for (size_t number = 0; number < dissection->front_count; number++) {
        work.front = &fronts[number];
        if (!eliminate_front(&work, slack_shares[work.front->box.grid], kept))
            return false;
        kept += triangle_entries(work.front->size, work.front->pivots);
    }
    RELEASE(host, stack, (const void *)waiting, work.places, work.triangle, work.block);
    return true;
}

/* A cell that nothing holds has no pivot, and does not move. */
static double over_pivot(double number, double pivot)
{
    return pivot > 0 ? number / pivot : 0;
}

static void substitute_forward(const Front *front, const uint32_t *cells, const double *rows,
                               double *vector)
{
    for (uint32_t i = 0; i < front->pivots; i++) {
        const double *row = rows + triangle_entries(front->size, i) - i;
        double found = vector[cells[i]] = over_pivot(vector[cells[i]], row[i]);
        for (uint32_t j = i + 1; j < front->size; j++)
            vector[cells[j]] -= row[j] * found;
    }
}

static void substitute_back(const Front *front, const uint32_t *cells, const double *rows,
                            double *vector)
{
    for (uint32_t i = front->pivots; i-- > 0;) {
        const double *row = rows + triangle_entries(front->size, i) - i;
        double rest = vector[cells[i]];
        for (uint32_t j = i + 1; j < front->size; j++)
            rest -= row[j] * vector[cells[j]];
        vector[cells[i]] = over_pivot(rest, row[i]);
    }
}

bool plate_factor_solve(const PlateFactor *factor, Workspace *device, const double *load,
                        double *heights)
{
    const Dissection *dissection = &factor->dissection;
    Monitor *monitor = workspace_monitor(device);
    size_t bytes = plate_cells(&factor->plate) * sizeof(double);
    if (!workspace_copy(device, factor->vector, load, bytes))
        return false;
    const Front *fronts = dissection->fronts.memory;
    const double *rows = factor->rows;
    for (size_t number = 0; number < dissection->front_count; number++) {
        const Front *front = &fronts[number];
        if (!monitor_running(monitor))
            return false;
        substitute_forward(front, front_cells(dissection, front), rows, factor->vector);
        rows += triangle_entries(front->size, front->pivots);
    }
    for (size_t number = dissection->front_count; number-- > 0;) {
        const Front *front = &fronts[number];
        if (!monitor_running(monitor))
            return false;
        rows -= triangle_entries(front->size, front->pivots);
        substitute_back(front, front_cells(dissection, front), rows, factor->vector);
    }
    return workspace_copy(device, heights, factor->vector, bytes);
}

/* Knuth's sum of two numbers, which also adds what their rounding loses to `lost`. */
static void add_exactly(double *sum, double *lost, double number)
{
    double total = *sum + number;
    double taken = total - *sum;
    *lost += (*sum - (total - taken)) + (number - taken);
    *sum = total;
}

static void subtract_forces(const TermRow *term, const double *heights, double *sums, double *lost)
{
    double moment = 0;
    for (int i = 1; i < MOST_TERM_CELLS; i++)
        if (term->coefficients[i] != 0)
            moment += term->coefficients[i] * (heights[term->cells[i]] - heights[term->cells[0]]);
    moment *= term->weight;
    for (int i = 0; i < MOST_TERM_CELLS; i++)
        if (term->coefficients[i] != 0)
            add_exactly(&sums[term->cells[i]], &lost[term->cells[i]],
                        -term->coefficients[i] * moment);
}

bool plate_factor_residual(const PlateFactor *factor, Workspace *device, const double *heights,
                           double slack_share, double *residual)
{
    Workspace *host = factor->host;
    const Plate *plate = &factor->plate;
    size_t cells = plate_cells(plate);
    double *own_heights = DOWNLOAD(device, host, double, heights, cells);
    double *sums = ALLOCATE_ZEROED(host, double, 2 * cells);
    if (!own_heights || !sums)
        return false;
    double *lost = sums + cells;
    for (size_t cell = 0; cell < cells; cell++) {
        if (cell % CPU_GRAIN == 0 && !monitor_running(workspace_monitor(host)))
            return false;
        TermRow terms[TERMS_PER_CELL];
        int count = terms_at(plate, cell, slack_share, terms);
        for (int i = 0; i < count; i++)
            subtract_forces(&terms[i], own_heights, sums, lost);
    }
    for (size_t cell = 0; cell < cells; cell++)
        sums[cell] = is_free_cell(plate->cells[cell]) ? sums[cell] + lost[cell] : 0;
    if (!workspace_copy(device, residual, sums, cells * sizeof *sums))
        return false;
    RELEASE(host, own_heights, sums);
    return true;
}
