/*
 * Solves a table's grids in batches, since one small grid cannot fill a GPU. A batch has grids of
 * like shape, each padded with walls to the largest. It is put together on the host.
 */
#include "poisson/table/globe.h"
#include "poisson/table/table.h"

/* Enough to fill a GPU. A larger grid is a batch by itself. */
#define BATCH_CELLS ((uint64_t)1 << 24)

/* A side of 2^30 cells has the class 59. */
#define CLASS_BITS 6

typedef struct GridBatch {
    const Table *table;
    const uint32_t *members; /* the numbers of its grids in the table */
    Spacing *spacings;
    double *row_widths;
    Grids grids; /* with its arrays on the host */
} GridBatch;

/* The numbers of the grids, sorted so that those of like shape are together. */
typedef struct ShapeOrder {
    const Table *table;
    uint64_t *keys;
    uint32_t *grids;
} ShapeOrder;

/* The classes end at 1, 2, 3, 4, 6, 8, 12, 16 and so on, so padding adds under half to a side. */
static uint64_t size_class(uint32_t lines)
{
    uint32_t last = lines - 1;
    if (last < 2)
        return last;
    int shift = bit_length(last) - 2;
    return 2 * shift + (last >> shift);
}

static void key_by_shape(const ShapeOrder *order, size_t number)
{
    const Axis *axes = order->table->grids[number].axes;
    order->keys[number] =
        size_class(axes[GRID_Y].lines) << CLASS_BITS | size_class(axes[GRID_X].lines);
    order->grids[number] = (uint32_t)number;
}
DEFINE_HOST_PASS(INDEX, key_by_shape, ShapeOrder)

static const TableGrid *grid_of_batch(const GridBatch *batch, size_t number)
{
    return &batch->table->grids[batch->members[number]];
}

/* Part of a batch's row: `inside` cells of the table from `cell` on, and then walls. */
typedef struct Stretch {
    size_t length;
    size_t inside;
    uint32_t cell;
} Stretch;

static Stretch stretch_at(const GridBatch *batch, size_t index, size_t end)
{
    uint32_t line = (uint32_t)index / batch->grids.width;
    uint32_t x = (uint32_t)index % batch->grids.width;
    uint32_t y = line % batch->grids.height;
    const TableGrid *grid = grid_of_batch(batch, line / batch->grids.height);
    uint32_t width = grid->axes[GRID_X].lines;
    size_t length = LESSER(batch->grids.width - x, end - index);
    size_t inside = y < grid->axes[GRID_Y].lines && x < width ? LESSER(width - x, length) : 0;
    return (Stretch){length, inside, grid->first[BY_CELL] + y * width + x};
}

static PlaceName name_cell(const void *context, uint64_t index)
{
    const GridBatch *batch = context;
    Stretch stretch = stretch_at(batch, index, index + 1);
    return stretch.inside ? table_name_cell(batch->table, stretch.cell) : (PlaceName){"a wall"};
}

static PlaceName name_grid(const void *context, uint32_t grid)
{
    const GridBatch *batch = context;
    return table_name_grid(batch->table, grid_of_batch(batch, grid));
}

/* A single line has no spacing, and needs none. */
static void set_spacing(const GridBatch *batch, size_t number)
{
    const GridOptions *options = &batch->table->asked->options;
    const Axis *axes = grid_of_batch(batch, number)->axes;
    if (batch->row_widths) {
        uint32_t rows = batch->grids.height;
        batch->spacings[number] = globe_measure(axes, batch->row_widths + number * rows, rows);
        return;
    }
    double dx = options->dx > 0 ? options->dx : axis_spacing(axes[GRID_X]);
    double dy = options->dy > 0 ? options->dy : axis_spacing(axes[GRID_Y]);
    double either = dx > 0 ? dx : dy > 0 ? dy : 1;
    batch->spacings[number] = (Spacing){dx > 0 ? dx : either, dy > 0 ? dy : either};
}
DEFINE_HOST_PASS(INDEX, set_spacing, GridBatch)

/* The arrays start as zeros, which make walls. */
static void fill_cells(const GridBatch *batch, Span span)
{
    const Table *table = batch->table;
    const Grids *grids = &batch->grids;
    uint8_t absent = table->asked->absent == ABSENT_SOLVE ? ROLE_FREE : ROLE_WALL;
    for (size_t index = span.begin; index < span.end;) {
        Stretch stretch = stretch_at(batch, index, span.end);
        for (size_t i = 0; i < stretch.inside; i++) {
            uint32_t row = table->cell_rows[stretch.cell + i];
            grids->roles[index + i] = absent;
            if (grids->conductivity)
                grids->conductivity[index + i] = 1;
            if (row-- == 0)
                continue;
            bool is_free = table->row_flags[row] & ROW_IS_FREE;
            grids->roles[index + i] = is_free ? ROLE_FREE : ROLE_FIXED;
            grids->value[index + i] = is_free ? 0 : table->numbers[GRID_VALUE][row];
            if (grids->source)
                grids->source[index + i] = table->numbers[GRID_SOURCE][row];
            if (table->numbers[GRID_CONDUCTIVITY])
                grids->conductivity[index + i] = table->numbers[GRID_CONDUCTIVITY][row];
        }
        index += stretch.length;
    }
}
DEFINE_HOST_PASS(SPAN, fill_cells, GridBatch, CPU_GRAIN)

static void store_solution(const GridBatch *batch, Span span)
{
    for (size_t index = span.begin; index < span.end;) {
        Stretch stretch = stretch_at(batch, index, span.end);
        for (size_t i = 0; i < stretch.inside; i++)
            batch->table->solution[stretch.cell + i] = batch->grids.value[index + i];
        index += stretch.length;
    }
}
DEFINE_HOST_PASS(SPAN, store_solution, GridBatch, CPU_GRAIN)

static size_t cells_of(const Grids *grids)
{
    return (size_t)grids->count * grids->width * grids->height;
}

static bool build_batch(GridBatch *batch)
{
    const Table *table = batch->table;
    Workspace *host = table->host;
    Grids *grids = &batch->grids;
    size_t cells = cells_of(grids);
    grids->spacings = batch->spacings = ALLOCATE(host, Spacing, grids->count);
    grids->roles = ALLOCATE_ZEROED(host, uint8_t, cells);
    grids->value = ALLOCATE_ZEROED(host, double, cells);
    if (table_has(table, GRID_SOURCE))
        grids->source = ALLOCATE_ZEROED(host, double, cells);
    if (table->asked->is_on_globe)
        grids->row_widths = batch->row_widths =
            ALLOCATE(host, double, (size_t)grids->count * grids->height);
    if (table_has(table, GRID_CONDUCTIVITY) || table->asked->is_on_globe)
        grids->conductivity = ALLOCATE_ZEROED(host, double, cells);
    if (!monitor_running(workspace_monitor(host)) || !cpu_set_spacing(host, batch, grids->count))
        return false;
    grids->narrowest_row = 1;
    for (size_t row = 0; batch->row_widths && row < (size_t)grids->count * grids->height; row++)
        grids->narrowest_row = LESSER(grids->narrowest_row, batch->row_widths[row]);
    return cpu_fill_cells(host, batch, cells);
}

static bool solve_on(Workspace *device, const GridBatch *batch, Outcome *outcome)
{
    Workspace *host = batch->table->host;
    const SolverOptions *options = &batch->table->asked->options.solver;
    Grids grids = batch->grids;
    if (!workspace_is_gpu(device))
        return poisson_solve(device, host, &grids, options, outcome);
    size_t cells = cells_of(&grids);
    grids.roles = UPLOAD(device, uint8_t, grids.roles, cells);
    grids.value = UPLOAD(device, double, grids.value, cells);
    if (grids.source)
        grids.source = UPLOAD(device, double, grids.source, cells);
    if (grids.conductivity)
        grids.conductivity = UPLOAD(device, double, grids.conductivity, cells);
    if (grids.row_widths)
        grids.row_widths =
            UPLOAD(device, double, grids.row_widths, (size_t)grids.count *grids.height);
    if (!monitor_running(workspace_monitor(host)) ||
        !poisson_solve(device, host, &grids, options, outcome) || !workspace_finish(device))
        return false;
    monitor_enter(workspace_monitor(host), PHASE_BUILD);
    bool done = workspace_copy(device, batch->grids.value, grids.value, cells * sizeof(double));
    RELEASE(device, grids.roles, grids.value, grids.source, grids.conductivity, grids.row_widths);
    return done;
}

/* Takes as many of the grids from `first` on as make one batch. */
static GridBatch plan_batch(const ShapeOrder *order, size_t first)
{
    const Table *table = order->table;
    GridBatch batch = {table, order->grids + first,
                       .grids = {.name_cell = name_cell,
                                 .name_grid = name_grid,
                                 .may_have_marks = !table->asked->options.trusts_values,
                                 .has_declared_mark = table->asked->options.nodata.is_given}};
    for (size_t i = first; i < table->grid_count && order->keys[i] == order->keys[first]; i++) {
        const Axis *axes = table->grids[order->grids[i]].axes;
        uint32_t width = GREATER(batch.grids.width, axes[GRID_X].lines);
        uint32_t height = GREATER(batch.grids.height, axes[GRID_Y].lines);
        if (i > first && (i - first + 1) * width * height > BATCH_CELLS)
            break;
        batch.grids.count++;
        batch.grids.width = width;
        batch.grids.height = height;
    }
    return batch;
}

bool table_solve(Table *table, Workspace *device, Outcome *outcome)
{
    Workspace *host = table->host;
    ShapeOrder order = {table, ALLOCATE(host, uint64_t, table->grid_count),
                        ALLOCATE(host, uint32_t, table->grid_count)};
    table->solution = ALLOCATE(host, double, table->cell_count);
    if (!order.keys || !order.grids || !table->solution ||
        !cpu_key_by_shape(host, &order, table->grid_count) ||
        !workspace_sort_pairs(host, order.keys, order.grids, table->grid_count, 2 * CLASS_BITS))
        return false;
    for (size_t first = 0; first < table->grid_count;) {
        GridBatch batch = plan_batch(&order, first);
        Grids *grids = &batch.grids;
        grids->context = &batch;
        if (!build_batch(&batch) || !solve_on(device, &batch, outcome))
            return false;
        monitor_enter(workspace_monitor(host), PHASE_BUILD);
        if (!cpu_store_solution(host, &batch, cells_of(grids)))
            return false;
        RELEASE(host, batch.spacings, batch.row_widths, grids->roles, grids->value, grids->source,
                grids->conductivity);
        first += grids->count;
    }
    RELEASE(host, order.keys, order.grids);
    return true;
}
