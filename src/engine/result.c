#include "engine/result.h"

static JobResult *create(Workspace *host, uint32_t rows, int columns, bool with_nulls)
{
    JobResult *result =
        workspace_allocate_zeroed(host, sizeof *result + chunk_bytes(rows, columns, with_nulls));
    if (result) {
        result->chunk = chunk_over(result + 1, rows, columns, with_nulls);
        result->chunk.rows = rows;
    }
    return result;
}

JobResult *result_of_rows(Workspace *host, uint32_t rows, int columns)
{
    return create(host, rows, columns, true);
}

JobResult *result_of_bytes(Workspace *host, size_t bytes)
{
    JobResult *result = create(host, 1 + divide_up(bytes, sizeof(Value)), 1, false);
    if (result)
        result->chunk.values[0].integer = (int64_t)bytes;
    return result;
}
