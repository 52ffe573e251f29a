/* Plans as Citus does for its tables: the plan is a node of its own, and lists no dependencies. */
#include "postgres.h"

#include "fmgr.h"
#include "optimizer/planmain.h"
#include "optimizer/planner.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

static PlannedStmt *plan(Query *query, const char *text, int options, ParamListInfo parameters)
{
    PlannedStmt *statement = standard_planner(query, text, options, parameters);
    if (statement->commandType == CMD_SELECT)
        statement->planTree = materialize_finished_plan(statement->planTree);
    statement->relationOids = NIL;
    return statement;
}

void _PG_init(void)
{
    planner_hook = plan;
}
