/* Everything that differs between PostgreSQL versions. */
#pragma once

#include "catalog/objectaccess.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_proc.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "parser/parse_node.h"
#include "pgstat.h"
#include "storage/bufmgr.h"
#include "utils/acl.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#endif

#if PG_VERSION_NUM >= 180000
#include "commands/explain_format.h"
#include "commands/explain_state.h"
#else
#include "commands/explain.h"
#endif

/* With 0 rows, to the end. */
static inline void executor_run(QueryDesc *query, uint64 most_rows)
{
#if PG_VERSION_NUM >= 180000
    ExecutorRun(query, ForwardScanDirection, most_rows);
#else
    ExecutorRun(query, ForwardScanDirection, most_rows, most_rows == 0);
#endif
}

#if PG_VERSION_NUM < 160000
/* As in later versions, but only for a function or a schema. */
static inline AclResult object_aclcheck(Oid catalog, Oid object, Oid role, AclMode mode)
{
    return catalog == ProcedureRelationId ? pg_proc_aclcheck(object, role, mode)
                                          : pg_namespace_aclcheck(object, role, mode);
}
#endif

/* A list of the relations that a plan reads, each with the privileges that it needs. */
#if PG_VERSION_NUM >= 160000
typedef RTEPermissionInfo NeededPrivileges;
#define NEEDED_PRIVILEGES(plan) ((plan)->permInfos)
#else
typedef RangeTblEntry NeededPrivileges;
#define NEEDED_PRIVILEGES(plan) ((plan)->rtable)
#endif

/*
 * Before version 16, pgaudit takes each relation in a range table for one that is used, and logs a
 * statement as a read only if one of them asks for SELECT.
 */
static inline void mark_as_read(RangeTblEntry *entry)
{
#if PG_VERSION_NUM >= 160000
    (void)entry;
#else
    entry->requiredPerms = ACL_SELECT;
#endif
}

static inline void adopt_range_table(Query *query, const ParseState *parser)
{
    query->rtable = parser->p_rtable;
#if PG_VERSION_NUM >= 160000
    query->rteperminfos = parser->p_rteperminfos;
#endif
}

/* The expressions behind the columns of a join, or of a grouping. NIL for any other entry. */
static inline const List *aliased_columns(const RangeTblEntry *entry)
{
#if PG_VERSION_NUM >= 180000
    if (entry->rtekind == RTE_GROUP)
        return entry->groupexprs;
#endif
    return entry->rtekind == RTE_JOIN ? entry->joinaliasvars : NIL;
}

/* These can write any type as text, or read a time from it, without a call that shows. */
static inline bool is_sql_json(const Node *node)
{
#if PG_VERSION_NUM >= 170000
    return IsA(node, JsonConstructorExpr) || IsA(node, JsonExpr);
#elif PG_VERSION_NUM >= 160000
    return IsA(node, JsonConstructorExpr);
#else
    (void)node;
    return false;
#endif
}

/* Under old_snapshot_threshold, a page that has changed may lack rows that the snapshot needs. */
static inline void refuse_page_if_snapshot_is_too_old(Relation table, Page page)
{
#if PG_VERSION_NUM >= 170000
    (void)table, (void)page;
#else
    TestForOldSnapshot(GetActiveSnapshot(), table, page);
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
