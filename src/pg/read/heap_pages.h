/* Reads runs of a leaf's pages into chunks, bypassing as much of the executor as it can. */
#pragma once

#include "access/heapam.h"
#include "pg/read/chunk_writer.h"
#include "pg/read/row_versions.h"
#include "pg/read/vector.h"

typedef struct HeapPages {
    Leaf leaf;
    TableScanDesc scan;
    HeapTupleData row; /* that is in the scan's slot */
    MemoryContext memory;
    MemoryContext scratch;
    AttrNumber *attributes; /* of each column, in the slot that has its value */
    bool is_projected;      /* that slot is not the scan's own */
    AttrNumber last_attribute;

    /*
     * Rows without nulls are copied without being deformed, if each column is a number that lies at
     * a fixed offset, or that vector.c can compute.
     */
    bool copies_rows;
    FixedLayout layout;
    VectorStep *filter; /* if there is one, and that can do it too */
    PlainColumn *plain;
    struct ComputedColumn **computed; /* NULL for a column that is stored */
    const char *stored_rows[MaxHeapTuplesPerPage];
} HeapPages;

/* Until it is opened, a leaf that shares its top with others gives no rows. */
void leaf_shut(const Leaf *leaf);

void heap_pages_open(HeapPages *pages, const Leaf *leaf, const ChunkWriter *writer);

/* `look` is optional. It is kept in step, so that each page is fetched only once. */
void heap_pages_read(HeapPages *pages, PageRun run, ChunkWriter *writer, PartLook *look);
void heap_pages_close(HeapPages *pages);
