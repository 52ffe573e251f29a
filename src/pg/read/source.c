/*
 * Binding a source: from a regclass or a query's text to a planned SELECT of the chosen columns.
 *
 * Choosing the columns and reading them are separate steps, and a name could come to mean something
 * else in between. So a source is resolved only once. A relation is opened and locked, a query is
 * parsed and analyzed, and the row type of either is copied.
 *
 * The SELECT is then built as a Query tree from OIDs and attribute numbers, so no name or text of
 * the user's is ever spliced into SQL. It goes through PostgreSQL's rewriter and planner, so views,
 * row-level security and privileges apply as they do to any other statement.
 */
#include "postgres.h"

#include "access/relation.h"
#include "commands/prepare.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "parser/analyze.h"
#include "parser/parse_relation.h"
#include "pg/compat.h"
#include "pg/read/source.h"
#include "tcop/tcopprot.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

bool relation_has_rows(Relation relation)
{
    char kind = relation->rd_rel->relkind;
    return kind == RELKIND_RELATION || kind == RELKIND_PARTITIONED_TABLE || kind == RELKIND_VIEW ||
           kind == RELKIND_MATVIEW || kind == RELKIND_FOREIGN_TABLE;
}

bool may_read_column(Oid relation, AttrNumber attribute)
{
    return pg_class_aclcheck(relation, GetUserId(), ACL_SELECT) == ACLCHECK_OK ||
           pg_attribute_aclcheck(relation, attribute, GetUserId(), ACL_SELECT) == ACLCHECK_OK;
}

Source source_of_relation(Oid relation_id)
{
    Relation relation = try_relation_open(relation_id, AccessShareLock);
    if (!relation)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
                errmsg("relation with OID %u does not exist", relation_id),
                errhint("Pass the name of a table or view."));
    const char *label = psprintf("\"%s\"", RelationGetRelationName(relation));
    if (!relation_has_rows(relation))
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
                errmsg("%s is not a table or view", label),
                errhint("Pass a table, view, materialized view or foreign table."));
    if (RELATION_IS_OTHER_TEMP(relation))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("%s is a temporary table of another session", label),
                errhint("Copy its rows into an ordinary table."));
    /* An OID can be passed without the look-up that would have checked this. */
    Oid schema_id = RelationGetNamespace(relation);
    const char *schema = get_namespace_name(schema_id);
    if (object_aclcheck(NamespaceRelationId, schema_id, GetUserId(), ACL_USAGE) != ACLCHECK_OK)
        aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_SCHEMA, schema);
    return (Source){.relation = relation,
                    .text = quote_qualified_identifier(schema, RelationGetRelationName(relation)),
                    .label = label,
                    .row_type = CreateTupleDescCopy(RelationGetDescr(relation))};
}

void source_close(const Source *source)
{
    if (source->relation)
        relation_close(source->relation, NoLock);
}

/* An error's position is in the query's own text, not in the statement that passed it. */
static void relocate_error(void *text)
{
    int position = geterrposition();
    if (position > 0) {
        errposition(0);
        internalerrposition(position);
        internalerrquery(text);
    }
}

static void refuse_query(const char *label)
{
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("%s must be one SELECT that changes and locks no rows", label),
            errhint("Pass the text of a query, or the name of a prepared one without parameters."));
}

Source source_of_query(const char *text, const char *label)
{
    const PreparedStatement *prepared =
        strlen(text) < NAMEDATALEN ? FetchPreparedStatement(text, false) : NULL;
    Source source = {.text = prepared ? pstrdup(prepared->plansource->query_string) : text,
                     .label = label};
    ErrorContextCallback context = {error_context_stack, relocate_error, (void *)source.text};
    error_context_stack = &context;

    List *statements = prepared ? list_make1(copyObjectImpl(prepared->plansource->raw_parse_tree))
                                : pg_parse_query(text);
    if (list_length(statements) != 1 || !linitial(statements) ||
        (prepared && prepared->plansource->num_params > 0))
        refuse_query(label);
    RawStmt *statement = linitial_node(RawStmt, statements);
    if (!IsA(statement->stmt, SelectStmt))
        refuse_query(label);
    Query *query = source.query = parse_analyze_fixedparams(statement, source.text, NULL, 0, NULL);
    if (query->commandType != CMD_SELECT || query->hasModifyingCTE || query->hasForUpdate)
        refuse_query(label);
    source.row_type = ExecCleanTypeFromTL(query->targetList);

    error_context_stack = context.previous;
    return source;
}

const char *source_statement(const Source *source, const ColumnList *columns)
{
    if (!source->relation)
        return source->text;
    StringInfo text = makeStringInfo();
    appendStringInfoString(text, "SELECT");
    for (int i = 0; i < columns->count; i++)
        appendStringInfo(text, "%s %s", i ? "," : "",
                         quote_identifier(NameStr(columns->items[i].name)));
    appendStringInfo(text, " FROM %s", source->text);
    return text->data;
}

/* What the parser would make of the statement, had it found the same relation and columns. */
static Query *select_columns(const Source *source, const ColumnList *columns)
{
    ParseState *parser = make_parsestate(NULL);
    RangeTblRef *from = makeNode(RangeTblRef);
    from->rtindex =
        (source->relation ? addRangeTableEntryForRelation(parser, source->relation, AccessShareLock,
                                                          NULL, true, true)
                          : addRangeTableEntryForSubquery(parser, copyObjectImpl(source->query),
                                                          makeAlias("input", NIL), false, true))
            ->p_rtindex;
    Query *query = makeNode(Query);
    query->commandType = CMD_SELECT;
    query->canSetTag = true;
    query->jointree = makeFromExpr(list_make1(from), NULL);
    for (int i = 0; i < columns->count; i++) {
        const Column *column = &columns->items[i];
        Form_pg_attribute definition = TupleDescAttr(source->row_type, column->attribute - 1);
        Var *value = makeVar(from->rtindex, column->attribute, definition->atttypid,
                             definition->atttypmod, definition->attcollation, 0);
        markVarForSelectPriv(parser, value);
        query->targetList =
            lappend(query->targetList, makeTargetEntry((Expr *)value, (AttrNumber)(i + 1),
                                                       pstrdup(NameStr(column->name)), false));
    }
    adopt_range_table(query, parser);
    free_parsestate(parser);
    return query;
}

Query *source_rewrite(const Source *source, const ColumnList *columns)
{
    check_stack_depth();
    return linitial_node(Query, pg_rewrite_query(select_columns(source, columns)));
}

PlannedStmt *plan_statement(Query *query, const char *text)
{
    ErrorContextCallback context = {error_context_stack, relocate_error, (void *)text};
    error_context_stack = &context;
    /* Without CURSOR_OPT_PARALLEL_OK: a Gather would return rows in a different order each time. */
    PlannedStmt *plan = pg_plan_query(query, text, 0, NULL);
    error_context_stack = context.previous;
    return plan;
}

PlannedStmt *source_plan(const Source *source, const ColumnList *columns)
{
    return plan_statement(source_rewrite(source, columns), source_statement(source, columns));
}

void source_refuse_changed(const Source *source, const Column *column)
{
    ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
            errmsg("column \"%s\" of %s was altered during the call", NameStr(column->name),
                   source->label),
            errhint("Alter the table in a statement of its own."));
}
