/*
 * Copies a table's rows out of their chunks, with each grid's rows together. Only the grids' keys
 * are sorted, and then each row is written straight to its place.
 */
#include "poisson/table/table.h"

#define SIGN_BIT ((uint64_t)1 << 63)

typedef struct RowSort {
    Table *table;
    uint64_t *keys;   /* ordered as the signed ones are */
    uint32_t *order;  /* the rows by key; later the number of grids up to each */
    uint32_t *places; /* the inverse, or NULL if the rows stay in their order */
    uint64_t *greatest_key;
    uint64_t *least_key_complement;
} RowSort;

static void read_key(const RowSort *sort, const Chunk *chunk, uint32_t row)
{
    int column = sort->table->asked->columns[GRID_KEY];
    uint64_t key = (uint64_t)chunk_value(chunk, column, row)->integer ^ SIGN_BIT;
    sort->keys[chunk->first_row + row] = key;
    atomic_raise64(sort->greatest_key, key);
    atomic_raise64(sort->least_key_complement, ~key);
}
DEFINE_HOST_PASS(ROW, read_key, RowSort)

/* A radix sort then needs only the bits in which the keys differ. */
static void subtract_least_key(const RowSort *sort, size_t row)
{
    sort->keys[row] -= ~*sort->least_key_complement;
    sort->order[row] = (uint32_t)row;
}
DEFINE_HOST_PASS(INDEX, subtract_least_key, RowSort)

static bool starts_grid(const RowSort *sort, size_t place)
{
    return place == 0 || sort->keys[place] != sort->keys[place - 1];
}

static void invert_order(const RowSort *sort, size_t place)
{
    sort->places[sort->order[place]] = (uint32_t)place;
    sort->order[place] = starts_grid(sort, place);
}
DEFINE_HOST_PASS(INDEX, invert_order, RowSort)

static void begin_grid(const RowSort *sort, size_t place)
{
    if (!starts_grid(sort, place))
        return;
    TableGrid *grid = &sort->table->grids[sort->order[place] - 1];
    grid->key = (int64_t)((sort->keys[place] + ~*sort->least_key_complement) ^ SIGN_BIT);
    grid->first[BY_ROW] = (uint32_t)place;
}
DEFINE_HOST_PASS(INDEX, begin_grid, RowSort)

static void copy_row(const RowSort *sort, const Chunk *chunk, uint32_t row)
{
    const Table *table = sort->table;
    const int32_t *columns = table->asked->columns;
    size_t number = chunk->first_row + row;
    size_t place = sort->places ? sort->places[number] : number;
    for (int role = 0; role < GRID_KEY; role++)
        if (table->numbers[role])
            table->numbers[role][place] = chunk_is_null(chunk, columns[role], row)
                                              ? 0
                                              : chunk_value(chunk, columns[role], row)->real;
    bool is_free = chunk_is_null(chunk, columns[GRID_VALUE], row) ||
                   is_nodata(table->asked->options.nodata, table->numbers[GRID_VALUE][place]);
    bool lacks_conductivity =
        table->numbers[GRID_CONDUCTIVITY] && chunk_is_null(chunk, columns[GRID_CONDUCTIVITY], row);
    table->row_flags[place] =
        (is_free ? ROW_IS_FREE : 0) | (lacks_conductivity ? ROW_LACKS_CONDUCTIVITY : 0);
}
DEFINE_HOST_PASS(ROW, copy_row, RowSort)

static bool allocate_grids(Table *table)
{
    table->grids = ALLOCATE_ZEROED(table->host, TableGrid, table->grid_count + 1);
    if (table->grids)
        table->grids[table->grid_count].first[BY_ROW] = table->row_count;
    return table->grids != NULL;
}

/* Returns the place of each row. */
static uint32_t *sort_by_grid(Table *table, const Input *input)
{
    Workspace *host = table->host;
    size_t rows = table->row_count;
    uint64_t greatest = 0;
    uint64_t least_complement = 0;
    RowSort sort = {table,
                    ALLOCATE(host, uint64_t, rows),
                    ALLOCATE(host, uint32_t, rows),
                    ALLOCATE(host, uint32_t, rows),
                    &greatest,
                    &least_complement};
    bool done = sort.keys && sort.order && sort.places && cpu_read_key(host, &sort, input) &&
                cpu_subtract_least_key(host, &sort, rows) &&
                workspace_sort_pairs(host, sort.keys, sort.order, rows,
                                     bit_length((greatest - ~least_complement) | 1)) &&
                cpu_invert_order(host, &sort, rows) &&
                workspace_accumulate(host, sort.order, rows, &table->grid_count) &&
                allocate_grids(table) && cpu_begin_grid(host, &sort, rows);
    RELEASE(host, sort.keys, sort.order);
    return done ? sort.places : NULL;
}

bool table_gather_rows(Table *table, Input *input)
{
    table->row_count = (uint32_t)input->rows;
    table->grid_count = 1;
    RowSort sort = {.table = table};
    if (table_has(table, GRID_KEY) ? !(sort.places = sort_by_grid(table, input))
                                   : !allocate_grids(table))
        return false;
    for (int role = 0; role < GRID_KEY; role++)
        if (table_has(table, role) &&
            !(table->numbers[role] = ALLOCATE(table->host, double, table->row_count)))
            return false;
    table->row_flags = ALLOCATE(table->host, uint8_t, table->row_count);
    if (!table->row_flags || !cpu_copy_row(table->host, &sort, input))
        return false;
    RELEASE(table->host, sort.places);
    input_release(input);
    return true;
}
