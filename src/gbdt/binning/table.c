#include "gbdt/binning/table.h"

#include "engine/cpu.h"
#include "gbdt/binning/categories.h"
#include "gbdt/model/format.h"
#include "gbdt/model/lists.h"

Table *table_open(Assignment *assignment)
{
    Workspace *host = assignment->host;
    Arena arena = arena_over(host);
    Table *table = ALLOCATE_ZEROED(host, Table, 1);
    const Input *given = &assignment->inputs[GBDT_MODEL];
    Error error;
    if (!table)
        return NULL;
    if (!model_decode(given->value, given->value_bytes, &arena, &table->model, &error)) {
        monitor_fail(workspace_monitor(host), &error);
        return NULL;
    }
    table->field_columns = ALLOCATE(host, int, table->model.field_count);
    for (uint32_t i = 0, column = 0; table->field_columns && i < table->model.field_count; i++) {
        table->field_columns[i] = (int)column;
        column += table->model.fields[i].kind == FIELD_SPARSE ? 2 : 1;
    }
    return table->field_columns ? table : NULL;
}

/* One pass counts each row's entries, and another writes them. */
typedef struct Gathering {
    const Table *table;
    Monitor *monitor;
    const Chunk *chunks;
    SparseEntry *sort_buffers; /* for each lane */
    Entries *entries;
    bool writes;
} Gathering;

typedef struct RowEntries {
    uint32_t next;
    uint32_t guess; /* a dense array's features follow each other */
} RowEntries;

static void add_entry(const Gathering *gathering, RowEntries *row, uint32_t feature, double value)
{
    const UsedFeatures *used = &gathering->table->features;
    uint32_t place = row->guess < used->count && used->features[row->guess] == feature
                         ? row->guess
                         : first_not_below(used->features, used->count, feature);
    bool is_used = place < used->count && used->features[place] == feature;
    row->guess = place + is_used;
    if (!is_used || isnan(value))
        return;
    if (gathering->writes) {
        gathering->entries->features[row->next] = place;
        gathering->entries->values[row->next] = value;
    }
    row->next++;
}

static bool add_list(const Gathering *gathering, RowEntries *entries, const Field *field,
                     NumberList *list, NumberList *values, SparseEntry *sorted)
{
    Error error;
    if (field->kind != FIELD_SPARSE) {
        if (!array_fits(field, list_count(list), &error))
            return monitor_fail(gathering->monitor, &error);
        for (uint32_t i = 0; i < LESSER(list_count(list), field->width); i++)
            add_entry(gathering, entries, field->first + i, list_items(list)[i]);
        return true;
    }
    if (!sparse_entries(field, list, values, sorted, &error))
        return monitor_fail(gathering->monitor, &error);
    for (size_t i = 0; i < list_count(values) && sorted[i].index < field->width; i++)
        add_entry(gathering, entries, field->first + sorted[i].index, sorted[i].value);
    return true;
}

static void gather_chunk(const void *context, size_t task)
{
    const Gathering *gathering = context;
    const Table *table = gathering->table;
    const Chunk *chunk = &gathering->chunks[task];
    uint32_t *first = gathering->entries->first + (chunk->first_row - gathering->chunks->first_row);
    for (uint32_t row = 0; row < chunk->rows; row++) {
        RowEntries entries = {gathering->writes ? first[row] : 0, 0};
        for (uint32_t i = 0; i < table->model.field_count; i++) {
            const Field *field = &table->model.fields[i];
            int column = table->field_columns[i];
            if (field_is_list(field->kind) &&
                !add_list(gathering, &entries, field, list_at(chunk, column, row),
                          field->kind == FIELD_SPARSE ? list_at(chunk, column + 1, row) : NULL,
                          gathering->sort_buffers + (size_t)task_lane() * MAX_SPARSE_ENTRIES))
                return;
        }
        if (!gathering->writes)
            first[row + 1] = entries.next;
    }
}

static bool gather_entries(Workspace *host, const Table *table, const Chunk *chunks, size_t count,
                           Entries *entries)
{
    Monitor *monitor = workspace_monitor(host);
    unsigned lanes = LESSER(threads_limit(), count);
    entries->rows = chunks[count - 1].first_row + chunks[count - 1].rows - chunks->first_row;
    entries->first = ALLOCATE_ZEROED(host, uint32_t, entries->rows + 1);
    Gathering gathering = {table,   monitor,
                           chunks,  ALLOCATE(host, SparseEntry, lanes * MAX_SPARSE_ENTRIES),
                           entries, false};
    if (!entries->first || !gathering.sort_buffers ||
        !parallel_for_lanes(monitor, lanes, count, gather_chunk, &gathering))
        return false;
    for (uint32_t row = 0; row < entries->rows; row++)
        if ((entries->first[row + 1] += entries->first[row]) > MAX_ENTRIES)
            return monitor_refuse(monitor, SQLSTATE_LIMIT_EXCEEDED,
                                  "Pass a view of part of the table.",
                                  "the arrays hold more than %d values", MAX_ENTRIES);
    entries->features = ALLOCATE(host, uint32_t, entries->first[entries->rows]);
    entries->values = ALLOCATE(host, double, entries->first[entries->rows]);
    gathering.writes = true;
    bool done = entries->features && entries->values &&
                parallel_for_lanes(monitor, lanes, count, gather_chunk, &gathering);
    RELEASE(host, gathering.sort_buffers);
    return done;
}

bool table_unpack(Assignment *assignment, Table *table, int input)
{
    const Input *rows = &assignment->inputs[input];
    return rows->rows == 0 ||
           ((!rows->dictionary ||
             encode_categories(assignment, rows, table->is_updated && input == GBDT_ROWS, table)) &&
            (rows->shape->counts[CELL_LIST] == 0 ||
             gather_entries(assignment->host, table, rows->chunks, rows->chunk_count,
                            &table->entries[input])));
}

bool table_upload(Assignment *assignment, Table *table, int input, Values *values)
{
    Workspace *device = assignment->device;
    uint32_t count = table->features.count;
    Scalar *scalars = ALLOCATE(assignment->host, Scalar, table->model.field_count);
    int *columns = ALLOCATE(assignment->host, int, count);
    if (!scalars || !columns)
        return false;
    *values = (Values){0};
    for (uint32_t feature = 0; feature < count; feature++) {
        const Field *field = table_field(table, feature);
        columns[feature] = field_is_list(field->kind)
                               ? NO_COLUMN
                               : table->field_columns[field - table->model.fields];
        if (columns[feature] != NO_COLUMN)
            scalars[values->scalar_count++] = (Scalar){feature, columns[feature]};
    }
    values->scalars = UPLOAD(device, Scalar, scalars, values->scalar_count);
    values->columns = UPLOAD(device, int, columns, count);
    const Entries *entries = &table->entries[input];
    if (entries->first) {
        values->first_entry = UPLOAD(device, uint32_t, entries->first, entries->rows + 1);
        values->entry_features =
            UPLOAD(device, uint32_t, entries->features, entries->first[entries->rows]);
        values->entry_values =
            UPLOAD(device, double, entries->values, entries->first[entries->rows]);
    }
    RELEASE(assignment->host, scalars, columns, entries->first, entries->features, entries->values);
    return monitor_running(workspace_monitor(device));
}

void values_release(Workspace *device, const Values *values)
{
    RELEASE(device, values->scalars, values->columns, values->first_entry, values->entry_features,
            values->entry_values);
}
