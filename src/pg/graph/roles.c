#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_statistic.h"
#include "miscadmin.h"
#include "pg/arguments/roles.h"
#include "pg/graph/roles.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/rls.h"
#include "utils/syscache.h"

#define REVERSE_PREFIX "reverse_"
#define GUESSED_VERTICES_PER_EDGE 0.5

static const Role roles[EDGE_ROLES] = {
    {"source", USUALLY("source", "src", "from", "from_id", "u", "source_id", "src_id", "from_node",
                       "from_vertex", "start_id", "start_node", "start_vid")},
    {"target", USUALLY("target", "dst", "to", "to_id", "v", "target_id", "dst_id", "to_node",
                       "to_vertex", "end_id", "end_node", "end_vid", "dest", "destination")},
    {"cost", USUALLY("cost", "weight", "length", "distance", "w", "dist", "len")},
    {.name = "reverse_cost"},
    {"id", USUALLY("id", "gid", "edge_id")},
};

static AttrNumber find_id(InputTable *table, ColumnKind kind)
{
    AttrNumber key = column_of_primary_key(table);
    if (key && column_can_be(table, key, kind))
        return key;
    AttrNumber attribute = column_by_usual_name(table, &roles[ID_ROLE]);
    if (attribute && column_can_be(table, attribute, kind))
        return attribute;
    if (attribute || key)
        ereport(NOTICE,
                errmsg("edge is NULL in the result, since the id column \"%s\" is not %s",
                       column_name(table, attribute ? attribute : key), types_of_kind(kind)),
                errhint("Name another with id_column, or pass id_column => ''."));
    return InvalidAttrNumber;
}

static void refuse_unit_costs(const InputTable *table, AttrNumber candidate)
{
    const char *name = quote_literal_cstr(column_name(table, candidate));
    refuse_missing_role(
        table, &roles[COST_ROLE],
        psprintf("Name one, as in cost_column => %s, or pass cost_column => '' for a cost of 1.",
                 name));
}

/* cost_s pairs with reverse_cost_s. Any other reverse_ column may be in another unit. */
static AttrNumber find_reverse_cost(const InputTable *table, AttrNumber cost)
{
    AttrNumber partner = InvalidAttrNumber;
    if (cost)
        partner = column_named(table, &roles[REVERSE_COST_ROLE],
                               psprintf(REVERSE_PREFIX "%s", column_name(table, cost)));
    AttrNumber stranger = first_number_column(table, REVERSE_PREFIX);
    if (!partner && stranger)
        ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
                errmsg("could not tell whether \"%s\" is the reverse cost of %s",
                       column_name(table, stranger), table->source.label),
                errdetail_columns(table),
                errhint("Pass reverse_cost_column => %s, or reverse_cost_column => '' for none.",
                        quote_literal_cstr(column_name(table, stranger))));
    return partner;
}

void find_edge_columns(InputTable *table, const NullableDatum *names, ColumnKind id_kind,
                       bool needs_costs, EdgeLayout *layout)
{
    set_aside_named_roles(table, roles, names, EDGE_ROLES);
    for (int end = SOURCE_ROLE; end <= TARGET_ROLE; end++)
        take_role(table, &roles[end], id_kind, require_role(table, &roles[end], names[end]));
    AttrNumber cost = find_role(table, &roles[COST_ROLE], names[COST_ROLE]);
    layout->cost_column = take_role(table, &roles[COST_ROLE], COLUMN_REAL, cost);
    AttrNumber id = names[ID_ROLE].isnull ? find_id(table, id_kind)
                                          : find_role(table, &roles[ID_ROLE], names[ID_ROLE]);
    layout->id_column = take_role(table, &roles[ID_ROLE], id_kind, id);

    /* Counting hops needs no costs, unless they say which way an edge may be travelled. */
    AttrNumber reverse_cost = find_role(table, &roles[REVERSE_COST_ROLE], names[REVERSE_COST_ROLE]);
    AttrNumber candidate = first_number_column(table, "");
    bool costs_matter = needs_costs || reverse_cost || first_number_column(table, REVERSE_PREFIX);
    if (!cost && names[COST_ROLE].isnull && candidate && costs_matter)
        refuse_unit_costs(table, candidate);
    if (names[REVERSE_COST_ROLE].isnull)
        reverse_cost = find_reverse_cost(table, cost);
    layout->reverse_cost_column =
        take_role(table, &roles[REVERSE_COST_ROLE], COLUMN_REAL, reverse_cost);
}

static int take_by_role_name(InputTable *table, const Role *role, ColumnKind kind, bool required)
{
    AttrNumber attribute = column_named_exactly(table, role->name);
    if (!attribute && required)
        refuse_missing_role(table, role, psprintf("Give one that name with AS %s.", role->name));
    return take_role(table, role, kind, attribute);
}

/* In the order of find_edge_columns, so that both ways of asking share one resident graph. */
void find_pgrouting_columns(InputTable *table, bool needs_id, EdgeLayout *layout)
{
    take_by_role_name(table, &roles[SOURCE_ROLE], COLUMN_INTEGER, true);
    take_by_role_name(table, &roles[TARGET_ROLE], COLUMN_INTEGER, true);
    if (!layout)
        return;
    layout->cost_column = take_by_role_name(table, &roles[COST_ROLE], COLUMN_REAL, true);
    layout->id_column =
        needs_id ? take_by_role_name(table, &roles[ID_ROLE], COLUMN_INTEGER, true) : NO_COLUMN;
    layout->reverse_cost_column =
        take_by_role_name(table, &roles[REVERSE_COST_ROLE], COLUMN_REAL, false);
}

static double distinct_values(Relation relation, const Role *role, double rows)
{
    Oid id = RelationGetRelid(relation);
    AttrNumber attribute = InvalidAttrNumber;
    for (const char *const *name = role->usual_names; *name && !attribute; name++)
        attribute = get_attnum(id, *name);
    /* The same rule as the pg_stats view's. */
    if (!attribute || check_enable_rls(id, InvalidOid, true) == RLS_ENABLED ||
        (pg_class_aclcheck(id, GetUserId(), ACL_SELECT) != ACLCHECK_OK &&
         pg_attribute_aclcheck(id, attribute, GetUserId(), ACL_SELECT) != ACLCHECK_OK))
        return 0;
    HeapTuple statistics =
        SearchSysCache3(STATRELATTINH, ObjectIdGetDatum(id), Int16GetDatum(attribute),
                        BoolGetDatum(relation->rd_rel->relhassubclass));
    if (!statistics)
        return 0;
    double distinct = ((Form_pg_statistic)GETSTRUCT(statistics))->stadistinct;
    ReleaseSysCache(statistics);
    return distinct < 0 ? -distinct * rows : Min(distinct, rows);
}

double estimate_vertices(const Source *edges, double edge_rows)
{
    Relation relation = edges->relation;
    double sources = relation ? distinct_values(relation, &roles[SOURCE_ROLE], edge_rows) : 0;
    double targets = relation ? distinct_values(relation, &roles[TARGET_ROLE], edge_rows) : 0;
    return sources > 0 || targets > 0 ? Max(sources, targets)
                                      : edge_rows * GUESSED_VERTICES_PER_EDGE;
}
