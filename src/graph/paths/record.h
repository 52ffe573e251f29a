/* One row of any result, and writing out the fields that were asked for. */
#pragma once

#include "common/chunk.h"
#include "graph/graph.h"
#include "graph/paths/parameters.h"

typedef struct Record {
    int64_t source;
    int64_t target;
    int64_t vertex;
    int64_t predecessor;
    double distance; /* INFINITE_COST is NULL */
    uint32_t arc;
    uint32_t step; /* also the depth */
    bool source_is_null;
    bool target_is_null;
    int64_t path;
    double total;
} Record;

typedef struct RowWriter {
    RowFormat format;
    Chunk rows;
    bool flips_arcs; /* an undirected graph is serving as its own transpose */
} RowWriter;

PORTABLE Record record_at(int64_t source, int64_t vertex, double distance)
{
    Record record = {source, vertex, vertex, vertex, distance, NO_ARC, 0, false, false, 0, 0};
    return record;
}

PORTABLE void write_record(const RowWriter *writer, uint32_t row, const Graph *graph,
                           const Record *record)
{
    bool has_arc = record->arc != NO_ARC;
    for (int column = 0; column < writer->format.field_count; column++) {
        Value value = {0};
        bool is_null = false;
        switch ((ResultField)writer->format.fields[column]) {
        case FIELD_SEQ:
            value.integer = (int64_t)writer->rows.first_row + row + 1;
            break;
        case FIELD_STEP:
        case FIELD_DEPTH:
            value.integer = record->step;
            break;
        case FIELD_SOURCE:
            is_null = record->source_is_null;
            value.integer = record->source;
            break;
        case FIELD_TARGET:
            is_null = record->target_is_null;
            value.integer = record->target;
            break;
        case FIELD_VERTEX:
            value.integer = record->vertex;
            break;
        case FIELD_PREDECESSOR:
            is_null = !has_arc;
            value.integer = record->predecessor;
            break;
        case FIELD_EDGE:
            is_null = !has_arc || !arc_has_id(graph, record->arc);
            value.integer = is_null ? -1 : graph->edge_ids[record->arc];
            break;
        case FIELD_FORWARD:
            is_null = !has_arc;
            value.integer = has_arc && arc_has_flag(graph, record->arc, ARC_RUNS_BACKWARD) ==
                                           writer->flips_arcs;
            break;
        case FIELD_COST:
            value.real = has_arc ? arc_cost(graph, record->arc) : 0;
            break;
        case FIELD_DISTANCE:
            is_null = record->distance == INFINITE_COST;
            value.real = record->distance;
            break;
        case FIELD_HOPS:
            value.integer = (int64_t)record->distance;
            break;
        case FIELD_PATH:
            value.integer = record->path;
            break;
        case FIELD_TOTAL:
            value.real = record->total;
            break;
        }
        *chunk_value(&writer->rows, column, row) = value;
        *chunk_null(&writer->rows, column, row) = is_null && !writer->format.pgrouting;
    }
}
