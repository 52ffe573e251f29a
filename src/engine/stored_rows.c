#include "engine/stored_rows.h"

static StoredRows *create(Workspace *host, uint32_t rows, int columns, bool with_nulls)
{
    StoredRows *stored =
        workspace_allocate_zeroed(host, sizeof *stored + chunk_bytes(rows, columns, with_nulls));
    if (stored) {
        stored->chunk = chunk_over(stored + 1, rows, columns, with_nulls);
        stored->chunk.rows = rows;
    }
    return stored;
}

StoredRows *stored_rows_create(Workspace *host, uint32_t rows, int columns)
{
    return create(host, rows, columns, true);
}

StoredRows *stored_bytes_create(Workspace *host, size_t bytes)
{
    StoredRows *stored = create(host, 1 + divide_up(bytes, sizeof(Value)), 1, false);
    if (stored)
        stored->chunk.values[0].integer = (int64_t)bytes;
    return stored;
}
