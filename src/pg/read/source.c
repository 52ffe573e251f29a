/* Statements are put together as parse trees, so no name or text of the user's is ever spliced. */
#include "postgres.h"

#include "access/relation.h"
#include "commands/prepare.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "parser/analyze.h"
#include "pg/read/source.h"
#include "tcop/tcopprot.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

bool relation_has_rows(Relation relation)
{
    char kind = relation->rd_rel->relkind;
    return kind == RELKIND_RELATION || kind == RELKIND_PARTITIONED_TABLE || kind == RELKIND_VIEW ||
           kind == RELKIND_MATVIEW || kind == RELKIND_FOREIGN_TABLE;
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
    return (Source){.relation = relation,
                    .text = psprintf("irregpu reading %s", label),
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

static RawStmt *as_statement(Node *query)
{
    RawStmt *statement = makeNode(RawStmt);
    statement->stmt = query;
    return statement;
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
    source.query = linitial_node(RawStmt, statements)->stmt;
    if (!IsA(source.query, SelectStmt))
        refuse_query(label);
    const Query *query = parse_analyze_fixedparams(as_statement(copyObjectImpl(source.query)),
                                                   source.text, NULL, 0, NULL);
    if (query->commandType != CMD_SELECT || query->hasModifyingCTE || query->hasForUpdate)
        refuse_query(label);
    source.row_type = ExecCleanTypeFromTL(query->targetList);

    error_context_stack = context.previous;
    return source;
}

/* Of several columns with one name the first keeps it, as in pgRouting. */
static List *distinct_names(TupleDesc row_type)
{
    List *names = NIL;
    for (int i = 0; i < row_type->natts; i++) {
        String *name = makeString(pstrdup(NameStr(TupleDescAttr(row_type, i)->attname)));
        names = lappend(names, list_member(names, name) ? makeString("?column?") : name);
    }
    return names;
}

static Node *from_item(const Source *source)
{
    if (source->relation)
        return (Node *)makeRangeVar(get_namespace_name(RelationGetNamespace(source->relation)),
                                    pstrdup(RelationGetRelationName(source->relation)), -1);
    RangeSubselect *item = makeNode(RangeSubselect);
    item->subquery = copyObjectImpl(source->query);
    item->alias = makeAlias("input", distinct_names(source->row_type));
    return (Node *)item;
}

static ResTarget *select_item(const char *name)
{
    ColumnRef *column = makeNode(ColumnRef);
    column->fields = list_make1(makeString(pstrdup(name)));
    column->location = -1;
    ResTarget *item = makeNode(ResTarget);
    item->val = (Node *)column;
    item->location = -1;
    return item;
}

PlannedStmt *source_plan(const Source *source, List *column_names)
{
    check_stack_depth();
    SelectStmt *select = makeNode(SelectStmt);
    select->fromClause = list_make1(from_item(source));
    ListCell *cell;
    foreach (cell, column_names)
        select->targetList = lappend(select->targetList, select_item(lfirst(cell)));

    ErrorContextCallback context = {error_context_stack, relocate_error, (void *)source->text};
    error_context_stack = &context;
    List *queries = pg_analyze_and_rewrite_fixedparams(as_statement((Node *)select), source->text,
                                                       NULL, 0, NULL);
    /* Without CURSOR_OPT_PARALLEL_OK: a Gather would return rows in a different order each time. */
    PlannedStmt *plan = pg_plan_query(linitial_node(Query, queries), source->text, 0, NULL);
    error_context_stack = context.previous;

    /* Our lock keeps the relation's name, but not its schema's. */
    if (source->relation &&
        !list_member_oid(plan->relationOids, RelationGetRelid(source->relation)))
        ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
                errmsg("the schema of %s was renamed meanwhile", source->label),
                errhint("Run the statement again."));
    return plan;
}
