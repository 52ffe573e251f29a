/*
 * Where a job's rows come from: a relation, or the text of a query.
 *
 * Names are resolved once, when the Source is made, and the locks that this takes last to the end
 * of the transaction. From then on it goes by OIDs and attribute numbers. A lock does not prevent
 * the renaming of a schema, or this backend's own DDL, so a second look-up could find other
 * columns.
 */
#pragma once

#include "nodes/parsenodes.h"
#include "nodes/plannodes.h"
#include "pg/read/columns.h"
#include "utils/relcache.h"

typedef struct Source {
    Relation relation;  /* NULL for a query */
    Query *query;       /* analyzed, and not yet rewritten */
    const char *text;   /* of the query, or the relation's name */
    const char *label;  /* for messages */
    TupleDesc row_type; /* which outlasts source_close */
} Source;

bool relation_has_rows(Relation relation);
bool may_read_column(Oid relation, AttrNumber attribute);

Source source_of_relation(Oid relation_id);

/* One SELECT that changes nothing, or the name of such a prepared statement. */
Source source_of_query(const char *text, const char *label);
void source_close(const Source *source);

/* The SELECT of these columns as text, for other extensions' logs. It is never parsed. */
const char *source_statement(const Source *source, const ColumnList *columns);

/* That SELECT, with its views and policies written out. */
Query *source_rewrite(const Source *source, const ColumnList *columns);

/* Planning takes every lock that the query needs, and scribbles on it. */
PlannedStmt *plan_statement(Query *query, const char *text);

/* Both of those. */
PlannedStmt *source_plan(const Source *source, const ColumnList *columns);

/* For a column that is no longer what it was when the Source was made. */
void source_refuse_changed(const Source *source, const Column *column) __attribute__((noreturn));
