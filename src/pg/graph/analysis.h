/* What the entry points of the analyses share: the functions that ask about a whole graph. */
#pragma once

#include "pg/graph/estimates.h"
#include "pg/graph/layout.h"

/* Defines a function in its two forms, for integer ids and for text ids. */
#define DEFINE_ANALYSIS(name, start, estimate)                                                     \
    DEFINE_ROW_FUNCTION(name, start, estimate, .variant = &(const ColumnKind){COLUMN_INTEGER})     \
    DEFINE_ROW_FUNCTION(name##_text, start, estimate, .variant = &(const ColumnKind){COLUMN_TEXT})

/* Which of the two was called. */
static inline ColumnKind id_kind_of(const Call *call)
{
    return *(const ColumnKind *)call->function->variant;
}

/*
 * For a function that has no `directed`, and no options of its own. The graph is directed even if
 * that does not matter, since that is the one that routes keep.
 */
EdgeLayout analysis_take_edges(const Call *call, EdgeNeeds needs, InputTable *edges);

typedef struct Analysis {
    AlgorithmId algorithm;
    Bytes parameters;    /* which begin with an EdgeLayout */
    int columns;         /* of the result */
    uint64_t id_columns; /* a bit for each of those that holds ids, and so may be text */
    Bytes given_ids;     /* the input GRAPH_IDS, if the algorithm takes one */
} Analysis;

RowStream *analysis_run(const Call *call, InputTable *edges, Analysis analysis);
