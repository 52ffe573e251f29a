/* Where a job's rows come from: a relation, or the text of a query. */
#pragma once

#include "nodes/plannodes.h"
#include "utils/relcache.h"

typedef struct Source {
    Relation relation; /* NULL for a query */
    Node *query;       /* its raw parse tree */
    const char *text;
    const char *label;  /* for messages */
    TupleDesc row_type; /* which outlasts source_close */
} Source;

bool relation_has_rows(Relation relation);

/* Its lock lasts to the end of the transaction. */
Source source_of_relation(Oid relation_id);

/* One SELECT that changes nothing, or the name of such a prepared statement. */
Source source_of_query(const char *text, const char *label);
void source_close(const Source *source);

/* Plans `SELECT <columns> FROM <source>`, which takes every lock that it needs. */
PlannedStmt *source_plan(const Source *source, List *column_names);
