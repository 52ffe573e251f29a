#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_statistic.h"
#include "nodes/nodeFuncs.h"
#include "pg/graph/estimates.h"
#include "pg/graph/layout.h"
#include "utils/array.h"
#include "utils/lsyscache.h"
#include "utils/rls.h"
#include "utils/syscache.h"

#define ESTIMATED_VERTICES_PER_EDGE 0.5
#define ESTIMATED_IDS 10

static double distinct_values(Oid id, const Role *role, double rows)
{
    AttrNumber attribute = InvalidAttrNumber;
    for (const char *const *name = role->usual_names; *name && !attribute; name++)
        attribute = get_attnum(id, *name);
    /* The same rule as the pg_stats view's. */
    if (!attribute || check_enable_rls(id, InvalidOid, true) == RLS_ENABLED ||
        !may_read_column(id, attribute))
        return 0;
    HeapTuple statistics =
        SearchSysCache3(STATRELATTINH, ObjectIdGetDatum(id), Int16GetDatum(attribute),
                        BoolGetDatum(has_subclass(id)));
    if (!statistics)
        return 0;
    double distinct = ((Form_pg_statistic)GETSTRUCT(statistics))->stadistinct;
    ReleaseSysCache(statistics);
    return distinct < 0 ? -distinct * rows : Min(distinct, rows);
}

double estimate_vertices(Oid edges, double edge_rows)
{
    double sources = distinct_values(edges, &end_roles[SOURCE_ROLE], edge_rows);
    double targets = distinct_values(edges, &end_roles[TARGET_ROLE], edge_rows);
    return sources > 0 || targets > 0 ? Max(sources, targets)
                                      : edge_rows * ESTIMATED_VERTICES_PER_EDGE;
}

double a_row_for_each_vertex(const Call *call, Oid edges, double edge_rows)
{
    (void)call;
    return estimate_vertices(edges, edge_rows);
}

double estimate_ids(const Call *call, int place)
{
    const Node *ids = place < 0 ? NULL : list_nth(call->expression->args, place);
    if (!ids || !type_is_array(exprType(ids)))
        return 1;
    if (IsA(ids, ArrayExpr))
        return list_length(((const ArrayExpr *)ids)->elements);
    if (!IsA(ids, Const) || ((const Const *)ids)->constisnull)
        return ESTIMATED_IDS;
    const ArrayType *array = DatumGetArrayTypeP(((const Const *)ids)->constvalue);
    return ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
}

double estimate_count(const Call *call, int place)
{
    const Const *count = list_nth(call->expression->args, place);
    if (!IsA(count, Const) || count->constisnull)
        return ESTIMATED_IDS;
    return count->consttype == INT8OID ? (double)DatumGetInt64(count->constvalue)
                                       : DatumGetInt32(count->constvalue);
}

double estimate_graph_rows(Question question, Pairing pairing, double vertices, double sources,
                           double targets)
{
    double pairs = pairing == ALL_VERTICES ? vertices * vertices
                   : pairing == ONE_TO_ONE ? sources
                                           : sources * targets;
    switch (question) {
    case ASK_TREES:
        return sources * vertices;
    case ASK_FOREST:
        return vertices;
    case ASK_PATHS:
    case ASK_ALTERNATIVES:
    case ASK_TOUR:
        return pairs * sqrt(vertices); /* as on a road map */
    default:
        return pairs;
    }
}
