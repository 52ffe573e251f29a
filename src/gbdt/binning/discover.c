/* Learns from the training rows what the backend could not know of the fields. */
#include "gbdt/binning/table.h"
#include "gbdt/binning/text_notices.h"
#include "gbdt/model/lists.h"

#define TEXT_HANDLING                                                                              \
    "Text is taken for categories, which have no order, or left out if near-unique."

typedef struct ColumnScan {
    Workspace *host;
    const Dictionary *dictionary; /* NULL without text */
    const Chunk *chunks;
    const Chunk *chunks_end;
    uint32_t *counts;  /* for each word; all 0 between columns */
    uint64_t *found;   /* a column's words */
    uint64_t *indexes; /* of the sparse field, ascending */
    size_t index_count;
} ColumnScan;

static bool has_more(const ColumnScan *scan, const Chunk *chunk)
{
    return chunk < scan->chunks_end && monitor_running(workspace_monitor(scan->host));
}

/* Names, addresses and free text would only let the trees learn rows by heart. */
static bool is_near_unique(uint64_t distinct, uint64_t present)
{
    return (present >= 20 && distinct * 10 > present * 9) ||
           (distinct > 1000 && distinct * 2 > present);
}

static TextContent content_found(const ColumnScan *scan, size_t distinct)
{
    const char *values[SAMPLED_VALUES];
    uint32_t count = LESSER(distinct, SAMPLED_VALUES);
    for (uint32_t i = 0; i < count; i++)
        values[i] = scan->dictionary->words[scan->found[i]];
    return content_of_text((Names){values, count});
}

/* Returns how many there are, or -1 for a column that is to be left out, or on failure. */
static int64_t find_categories(const ColumnScan *scan, int column, bool keeps_all, Field *field,
                               TextContent *content)
{
    size_t distinct = 0;
    uint64_t present = 0;
    for (const Chunk *chunk = scan->chunks; has_more(scan, chunk); chunk++)
        for (uint32_t row = 0; row < chunk->rows; row++)
            if (!chunk_is_null(chunk, column, row)) {
                int64_t word = chunk_value(chunk, column, row)->integer;
                if (scan->counts[word]++ == 0)
                    scan->found[distinct++] = word;
                present++;
            }
    *content = content_found(scan, distinct);
    for (size_t i = 0; i < distinct; i++)
        scan->counts[scan->found[i]] = 0;
    if ((!keeps_all && is_near_unique(distinct, present)) ||
        !workspace_sort_unique(scan->host, scan->found, &distinct, 32))
        return -1;
    const char **names = ALLOCATE(scan->host, const char *, distinct);
    for (uint32_t code = 0; names && code < distinct; code++)
        names[code] = scan->dictionary->words[scan->found[code]];
    field->categories = (Names){names, distinct};
    return (int64_t)distinct;
}

static void find_width(const ColumnScan *scan, int column, Field *field)
{
    size_t shortest = SIZE_MAX;
    size_t longest = 0;
    for (const Chunk *chunk = scan->chunks; has_more(scan, chunk); chunk++)
        for (uint32_t row = 0; row < chunk->rows; row++) {
            size_t length = list_count(list_at(chunk, column, row));
            shortest = length ? LESSER(shortest, length) : shortest;
            longest = GREATER(longest, length);
        }
    field->kind = shortest == longest ? FIELD_ARRAY : FIELD_RAGGED_ARRAY;
    field->width = GREATER(longest, 1);
}

/*
 * Those of the rows, and those that a model already splits on. Bad indexes are passed over here,
 * and refused when the entries are gathered.
 */
static bool find_indexes(ColumnScan *scan, int column, UsedFeatures known, Field *field)
{
    size_t total = known.count;
    for (const Chunk *chunk = scan->chunks; has_more(scan, chunk); chunk++)
        for (uint32_t row = 0; row < chunk->rows; row++)
            total += list_count(list_at(chunk, column, row));
    if (total > MAX_ENTRIES)
        return monitor_refuse(workspace_monitor(scan->host), SQLSTATE_LIMIT_EXCEEDED,
                              "Pass a view of part of the table.",
                              "\"%s\" holds more than %d values", field->name, MAX_ENTRIES);
    if (!(scan->indexes = ALLOCATE(scan->host, uint64_t, total)))
        return false;
    for (uint32_t i = 0; i < known.count; i++)
        if (known.features[i] >= field->first)
            scan->indexes[scan->index_count++] = known.features[i] - field->first;
    for (const Chunk *chunk = scan->chunks; has_more(scan, chunk); chunk++)
        for (uint32_t row = 0; row < chunk->rows; row++) {
            NumberList *list = list_at(chunk, column, row);
            for (size_t i = 0; i < list_count(list); i++)
                if (list_items(list)[i] >= 0 && list_items(list)[i] <= MAX_SPARSE_INDEX)
                    scan->indexes[scan->index_count++] = (uint64_t)list_items(list)[i];
        }
    if (!workspace_sort_unique(scan->host, scan->indexes, &scan->index_count,
                               bit_length(MAX_FEATURES)))
        return false;
    if (scan->index_count > 0)
        field->width = GREATER(field->width, scan->indexes[scan->index_count - 1] + 1);
    return true;
}

static bool list_features(const ColumnScan *scan, Table *table)
{
    Model *model = &table->model;
    size_t count = 0;
    for (uint32_t i = 0, first = 0; i < model->field_count; first += model->fields[i++].width) {
        model->fields[i].first = first;
        count += model->fields[i].kind == FIELD_SPARSE ? scan->index_count : model->fields[i].width;
    }
    if (count == 0)
        return monitor_refuse(workspace_monitor(scan->host), SQLSTATE_INVALID_VALUE,
                              "Near-unique text is left out unless it is named in features. "
                              "If it holds numbers or dates, cast it in a view.",
                              "there is no feature to learn from");
    UsedFeatures *used = &table->features;
    if (!(used->features = ALLOCATE(scan->host, uint32_t, count)))
        return false;
    for (const Field *field = model->fields; field < model->fields + model->field_count; field++) {
        bool is_sparse = field->kind == FIELD_SPARSE;
        for (size_t i = 0; i < (is_sparse ? scan->index_count : field->width); i++)
            used->features[used->count++] = field->first + (is_sparse ? scan->indexes[i] : i);
    }
    return true;
}

bool table_discover(Assignment *assignment, const Input *input, bool keeps_all, Table *table)
{
    Workspace *host = assignment->host;
    const Dictionary *dictionary = input->dictionary;
    size_t words = dictionary ? dictionary->count : 0;
    ColumnScan scan = {host,
                       dictionary,
                       input->chunks,
                       input->chunks + input->chunk_count,
                       .counts = ALLOCATE_ZEROED(host, uint32_t, words),
                       .found = ALLOCATE(host, uint64_t, LESSER(words, input->rows))};
    Model *model = &table->model;
    uint32_t kept = 0;
    bool has_alike_names = false;
    uint32_t columns_holding[TEXT_CONTENTS] = {0};
    const char *first_holding[TEXT_CONTENTS] = {0};
    model->folds_names = true;
    for (uint32_t i = 0; i < model->field_count && monitor_running(workspace_monitor(host)); i++) {
        Field field = model->fields[i];
        int column = table->field_columns[i];
        TextContent content = HOLDS_WORDS;
        int64_t distinct = dictionary && field.kind == FIELD_CATEGORY
                               ? find_categories(&scan, column, keeps_all, &field, &content)
                               : 0;
        if (columns_holding[content]++ == 0)
            first_holding[content] = field.name;
        if (distinct > 1 && !has_alike_names)
            has_alike_names = notice_alike_names(assignment, field.name, field.categories);
        if (field.kind == FIELD_ARRAY)
            find_width(&scan, column, &field);
        if (field.kind == FIELD_SPARSE)
            find_indexes(&scan, column, (UsedFeatures){0}, &field);
        if (distinct >= 0) {
            table->field_columns[kept] = column;
            model->fields[kept++] = field;
        }
    }
    model->field_count = kept;
    for (TextContent content = HOLDS_NUMBERS; content < TEXT_CONTENTS; content++)
        if (columns_holding[content] > 0)
            notice_mistyped_text(assignment, first_holding[content], content,
                                 columns_holding[content] > 1
                                     ? "So do later columns. " TEXT_HANDLING
                                     : TEXT_HANDLING);
    bool done = monitor_running(workspace_monitor(host)) && list_features(&scan, table);
    RELEASE(host, scan.counts, scan.found, scan.indexes);
    return done;
}

bool table_resume(Assignment *assignment, const Input *input, Table *table)
{
    Arena arena = arena_over(assignment->host);
    Model *model = &table->model;
    ColumnScan scan = {assignment->host, .chunks = input->chunks,
                       .chunks_end = input->chunks + input->chunk_count};
    uint32_t last = model->field_count - 1;
    UsedFeatures known;
    table->is_updated = true;
    bool done = (model->fields[last].kind != FIELD_SPARSE ||
                 (model_used_features(model, &arena, &known) &&
                  find_indexes(&scan, table->field_columns[last], known, &model->fields[last]))) &&
                list_features(&scan, table);
    RELEASE(assignment->host, scan.indexes);
    return done;
}
