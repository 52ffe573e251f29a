/*
 * The stages of gpu_poisson's job, from a table's rows to its solved cells. A *row* is the table's.
 * A *line* is a row or a column of a grid's lattice, and a *cell* is where two lines cross, whether
 * or not a row lists it.
 */
#pragma once

#include "common/atomics.h"
#include "engine/cpu.h"
#include "poisson/report.h"
#include "poisson/table/lattice.h"

#define SCATTERED_HINT "To make a grid of scattered points, use gpu_surface."

enum { ROW_IS_FREE = 1, ROW_LACKS_CONDUCTIVITY = 2 };

/* Where a grid's rows, cells and lines begin among those of all grids. */
typedef enum Numbering { BY_ROW, BY_CELL, BY_LINE, NUMBERINGS } Numbering;

typedef struct TableGrid {
    int64_t key;
    Axis axes[AXES];
    uint32_t first[NUMBERINGS];
} TableGrid;

/* All of it is on the host. */
typedef struct Table {
    Assignment *assignment;
    const TableParameters *asked;
    Workspace *host;

    uint32_t row_count;
    double *numbers[GRID_KEY]; /* by column, each grid's rows together; NULL for a missing role */
    uint8_t *row_flags;

    uint32_t grid_count;
    TableGrid *grids; /* by key, and one more where they end */

    uint32_t cell_count;
    uint32_t *cell_rows;      /* by grid, y and x: 1 + the row, or 0 for an absent cell */
    double *line_coordinates; /* only if absent cells are solved: the least listed, or infinite */
    double *solution;         /* by cell; NaN where there is none */
} Table;

/* They run in this order. Each reports its first fault, by grid, y and x. */
bool table_gather_rows(Table *table, Input *input);                  /* rows.c */
bool table_find_lattices(Table *table);                              /* grids.c */
bool table_place_rows(Table *table);                                 /* cells.c */
bool table_solve(Table *table, Workspace *device, Outcome *outcome); /* batches.c */

/* The grid that holds a row or a cell. */
const TableGrid *table_grid_at(const Table *table, Numbering numbering, size_t number);

/* A listed cell's own, and otherwise that of its line. */
double table_coordinate(const Table *table, const TableGrid *grid, uint32_t cell, int axis);

Spelling table_spell(const Table *table, int axis, double coordinate);
PlaceName table_name_grid(const Table *table, const TableGrid *grid);
PlaceName table_name_point(const Table *table, const TableGrid *grid, double x, double y);
PlaceName table_name_cell(const Table *table, uint32_t cell);

static inline bool table_has(const Table *table, GridColumn column)
{
    return table->asked->columns[column] != NO_COLUMN;
}

static inline uint32_t grid_size(const TableGrid *grid, Numbering numbering)
{
    return grid[1].first[numbering] - grid->first[numbering];
}

/* The least number that any thread has noted. It starts as zero, which stands for none. */
typedef struct Earliest {
    uint64_t complement;
} Earliest;

static inline void earliest_note(Earliest *earliest, uint32_t number)
{
    atomic_raise64(&earliest->complement, ~(uint64_t)number);
}

static inline bool earliest_get(Earliest earliest, uint32_t *number)
{
    *number = (uint32_t)~earliest.complement;
    return earliest.complement != 0;
}
