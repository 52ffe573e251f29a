/* Reads runs of a heap table's pages into chunks, bypassing the executor but not MVCC. */
#pragma once

#include "access/heapam.h"
#include "pg/read/chunk_writer.h"

typedef struct HeapPages {
    Relation table;
    TableScanDesc scan;
    TupleTableSlot *row;
    MemoryContext scratch;
    const AttrNumber *attributes;
    AttrNumber last_attribute;

    /* Up to the last attribute, all have a fixed length: a row without nulls needs no deforming. */
    bool has_fixed_offsets;
    int offsets[MAX_COLUMNS];
} HeapPages;

/* `attributes` has the table's attribute number for each column. Uses the active snapshot. */
void heap_pages_open(HeapPages *pages, Oid table, const AttrNumber *attributes,
                     const ChunkWriter *writer);
void heap_pages_read(HeapPages *pages, BlockNumber first, BlockNumber count, ChunkWriter *writer);
void heap_pages_close(HeapPages *pages);
