/* Copies a table's rows out of their chunks, with each grid's rows together. */
#include "poisson/table/table.h"

#define SIGN_BIT ((uint64_t)1 << 63)

typedef struct Gathering {
    Table *table;
    uint64_t *keys;   /* ordered as the signed ones are */
    uint32_t *order;  /* the rows by key; later the number of grids up to each */
    uint32_t *places; /* the inverse, or NULL if the rows stay in their order */
    uint64_t *greatest_key;
    uint64_t *least_key_complement;
} Gathering;

static void read_key(const Gathering *gathering, const Chunk *chunk, uint32_t row)
{
    int column = gathering->table->asked->columns[GRID_KEY];
    uint64_t key = (uint64_t)chunk_value(chunk, column, row)->integer ^ SIGN_BIT;
    gathering->keys[chunk->first_row + row] = key;
    atomic_raise64(gathering->greatest_key, key);
    atomic_raise64(gathering->least_key_complement, ~key);
}
DEFINE_HOST_PASS(ROW, read_key, Gathering)

static void shorten_key(const Gathering *gathering, size_t row)
{
    gathering->keys[row] -= ~*gathering->least_key_complement;
    gathering->order[row] = (uint32_t)row;
}
DEFINE_HOST_PASS(INDEX, shorten_key, Gathering)

static bool starts_grid(const Gathering *gathering, size_t place)
{
    return place == 0 || gathering->keys[place] != gathering->keys[place - 1];
}

static void invert_order(const Gathering *gathering, size_t place)
{
    gathering->places[gathering->order[place]] = (uint32_t)place;
    gathering->order[place] = starts_grid(gathering, place);
}
DEFINE_HOST_PASS(INDEX, invert_order, Gathering)

static void open_grid(const Gathering *gathering, size_t place)
{
    if (!starts_grid(gathering, place))
        return;
    TableGrid *grid = &gathering->table->grids[gathering->order[place] - 1];
    grid->key = (int64_t)((gathering->keys[place] + ~*gathering->least_key_complement) ^ SIGN_BIT);
    grid->first[BY_ROW] = (uint32_t)place;
}
DEFINE_HOST_PASS(INDEX, open_grid, Gathering)

static void copy_row(const Gathering *gathering, const Chunk *chunk, uint32_t row)
{
    const Table *table = gathering->table;
    const int32_t *columns = table->asked->columns;
    size_t number = chunk->first_row + row;
    size_t place = gathering->places ? gathering->places[number] : number;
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
DEFINE_HOST_PASS(ROW, copy_row, Gathering)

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
    Gathering gathering = {table,
                           ALLOCATE(host, uint64_t, rows),
                           ALLOCATE(host, uint32_t, rows),
                           ALLOCATE(host, uint32_t, rows),
                           &greatest,
                           &least_complement};
    bool done = gathering.keys && gathering.order && gathering.places &&
                cpu_read_key(host, &gathering, input) && cpu_shorten_key(host, &gathering, rows) &&
                workspace_sort_pairs(host, gathering.keys, gathering.order, rows,
                                     bit_length((greatest - ~least_complement) | 1)) &&
                cpu_invert_order(host, &gathering, rows) &&
                workspace_accumulate(host, gathering.order, rows, &table->grid_count) &&
                allocate_grids(table) && cpu_open_grid(host, &gathering, rows);
    RELEASE(host, gathering.keys, gathering.order);
    return done ? gathering.places : NULL;
}

bool table_gather_rows(Table *table, Input *input)
{
    table->row_count = (uint32_t)input->rows;
    table->grid_count = 1;
    Gathering gathering = {.table = table};
    if (table_has(table, GRID_KEY) ? !(gathering.places = sort_by_grid(table, input))
                                   : !allocate_grids(table))
        return false;
    for (int role = 0; role < GRID_KEY; role++)
        if (table_has(table, role) &&
            !(table->numbers[role] = ALLOCATE(table->host, double, table->row_count)))
            return false;
    table->row_flags = ALLOCATE(table->host, uint8_t, table->row_count);
    if (!table->row_flags || !cpu_copy_row(table->host, &gathering, input))
        return false;
    RELEASE(table->host, gathering.places);
    input_release(input);
    return true;
}
