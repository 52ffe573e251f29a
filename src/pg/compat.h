/* Everything that differs between PostgreSQL versions. */
#pragma once

#include "catalog/objectaccess.h"
#include "catalog/pg_proc.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "utils/acl.h"
#include "utils/rel.h"

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#endif

#if PG_VERSION_NUM >= 180000
#include "commands/explain_format.h"
#include "commands/explain_state.h"
#else
#include "commands/explain.h"
#endif

static inline void executor_run_all(QueryDesc *query)
{
#if PG_VERSION_NUM >= 180000
    ExecutorRun(query, ForwardScanDirection, 0);
#else
    ExecutorRun(query, ForwardScanDirection, 0, true);
#endif
}

static inline AclResult check_execute_privilege(Oid function)
{
#if PG_VERSION_NUM >= 160000
    return object_aclcheck(ProcedureRelationId, function, GetUserId(), ACL_EXECUTE);
#else
    return pg_proc_aclcheck(function, GetUserId(), ACL_EXECUTE);
#endif
}

static inline bool may_run_plan(const PlannedStmt *plan)
{
#if PG_VERSION_NUM >= 160000
    return ExecCheckPermissions(plan->rtable, plan->permInfos, false);
#else
    return ExecCheckRTPerms(plan->rtable, false);
#endif
}

static inline bool file_is_from_this_transaction(Relation table)
{
#if PG_VERSION_NUM >= 160000
    SubTransactionId rewritten_in = table->rd_firstRelfilelocatorSubid;
#else
    SubTransactionId rewritten_in = table->rd_firstRelfilenodeSubid;
#endif
    return table->rd_createSubid != InvalidSubTransactionId ||
           rewritten_in != InvalidSubTransactionId;
}

/* As that many calls of pgstat_count_heap_getnext. */
static inline void count_rows_returned(Relation table, int rows)
{
    if (!pgstat_should_count_relation(table))
        return;
#if PG_VERSION_NUM >= 160000
    table->pgstat_info->counts.tuples_returned += rows;
#else
    table->pgstat_info->t_counts.t_tuples_returned += rows;
#endif
}
