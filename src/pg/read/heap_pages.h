/* Reads runs of a leaf's pages into chunks, bypassing as much of the executor as it can. */
#pragma once

#include "access/heapam.h"
#include "pg/read/chunk_writer.h"
#include "pg/read/row_versions.h"

typedef struct HeapPages {
    Leaf leaf;
    TableScanDesc scan;
    MemoryContext scratch;
    AttrNumber *attributes; /* of each column, in the slot that has its value */
    bool is_projected;      /* that slot is not the scan's own */
    AttrNumber last_attribute;

    /*
     * All the columns that are stored lie before any of varying length, so a row without nulls
     * needs no deforming. The others are computed into cells of their own.
     */
    bool has_fixed_offsets;
    PlainColumn *plain;
    const char **rows;
    struct ComputedColumn *computed;
    int computed_count;
} HeapPages;

/* Until it is opened, a leaf that shares its top with others gives no rows. */
void leaf_shut(const Leaf *leaf);

void heap_pages_open(HeapPages *pages, const Leaf *leaf, const ChunkWriter *writer);

/* `look` is optional. It is kept in step, so that each page is fetched only once. */
void heap_pages_read(HeapPages *pages, PageRun run, ChunkWriter *writer, PartLook *look);
void heap_pages_close(HeapPages *pages);
