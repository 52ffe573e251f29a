#include "engine/byte_result.h"

#include <string.h>

typedef struct ByteResult {
    size_t count;
    size_t given;
    Value cells[];
} ByteResult;

char *byte_result_create(Workspace *host, size_t bytes, void **result)
{
    size_t count = 1 + divide_up(bytes, sizeof(Value));
    ByteResult *rows = workspace_allocate_zeroed(host, sizeof *rows + count * sizeof(Value));
    *result = rows;
    if (!rows)
        return NULL;
    rows->count = count;
    rows->cells[0].integer = (int64_t)bytes;
    return (char *)(rows->cells + 1);
}

void *byte_result_start(Assignment *assignment, void *result)
{
    (void)assignment;
    return result;
}

bool byte_result_next_rows(void *result, Chunk *batch, bool *is_last)
{
    ByteResult *rows = result;
    batch->rows = LESSER(batch->rows, rows->count - rows->given);
    memcpy(batch->values, rows->cells + rows->given, batch->rows * sizeof(Value));
    memset(batch->nulls, false, batch->rows);
    rows->given += batch->rows;
    *is_last = rows->given == rows->count;
    return true;
}

void byte_result_rewind(void *result)
{
    ((ByteResult *)result)->given = 0;
}
