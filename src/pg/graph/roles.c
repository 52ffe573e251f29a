#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_statistic.h"
#include "miscadmin.h"
#include "pg/graph/roles.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/rls.h"
#include "utils/syscache.h"

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define REVERSE_PREFIX "reverse_"
#define GUESSED_VERTICES_PER_EDGE 0.5

static const Role source_role = {"source", NAMES("source", "src", "from", "from_id", "u",
                                                 "source_id", "src_id", "from_node", "from_vertex",
                                                 "start_id", "start_node", "start_vid")};
static const Role target_role = {"target", NAMES("target", "dst", "to", "to_id", "v", "target_id",
                                                 "dst_id", "to_node", "to_vertex", "end_id",
                                                 "end_node", "end_vid", "dest", "destination")};
static const Role cost_role = {"cost",
                               NAMES("cost", "weight", "length", "distance", "w", "dist", "len")};
static const Role reverse_cost_role = {"reverse_cost", NAMES("reverse_cost")};
static const Role id_role = {"id", NAMES("id", "gid", "edge_id")};

/* Keeps a column that is named for one role from being found for another. */
static AttrNumber reserve(Discovery *discovery, const Role *role, const char *name)
{
    if (!name || !*name)
        return InvalidAttrNumber;
    AttrNumber attribute = column_from_argument(discovery, role, name);
    discovery->taken = bms_add_member(discovery->taken, attribute);
    return attribute;
}

static void take_end(Discovery *discovery, const Role *role, ColumnKind kind, const char *name,
                     AttrNumber named)
{
    AttrNumber attribute = name ? named : column_by_usual_name(discovery, role);
    if (!attribute)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                errmsg("could not find the %s column of %s", role->name, discovery->source->label),
                errdetail_columns(discovery), errhint("Name it with %s_column.", role->name));
    column_take(discovery, role, kind, attribute);
}

static AttrNumber find_id(Discovery *discovery, ColumnKind kind)
{
    AttrNumber key = column_of_primary_key(discovery);
    if (key && column_can_be(discovery, key, kind))
        return key;
    AttrNumber attribute = column_by_usual_name(discovery, &id_role);
    if (attribute && column_can_be(discovery, attribute, kind))
        return attribute;
    if (attribute || key)
        ereport(NOTICE,
                errmsg("edge is NULL in the result, since the id column \"%s\" is not %s",
                       column_name(discovery, attribute ? attribute : key),
                       kind == COLUMN_TEXT ? "text, uuid or an exact number" : "a number"),
                errhint("Name another with id_column, or pass id_column => ''."));
    return InvalidAttrNumber;
}

static void refuse_unit_costs(const Discovery *discovery, AttrNumber candidate)
{
    ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
            errmsg("could not find the cost column of %s", discovery->source->label),
            errdetail_columns(discovery),
            errhint("Name it, as in cost_column => %s, or pass cost_column => '' for a cost of 1.",
                    quote_literal_cstr(column_name(discovery, candidate))));
}

/* cost_s pairs with reverse_cost_s. Any other reverse_ column may be in another unit. */
static AttrNumber find_reverse_cost(const Discovery *discovery, AttrNumber cost)
{
    AttrNumber partner = InvalidAttrNumber;
    if (cost)
        partner = column_named(discovery, &reverse_cost_role,
                               psprintf(REVERSE_PREFIX "%s", column_name(discovery, cost)));
    AttrNumber stranger = first_number_column(discovery, REVERSE_PREFIX);
    if (!partner && stranger)
        ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
                errmsg("could not tell whether \"%s\" is the reverse cost of %s",
                       column_name(discovery, stranger), discovery->source->label),
                errdetail_columns(discovery),
                errhint("Pass reverse_cost_column => %s, or reverse_cost_column => '' for none.",
                        quote_literal_cstr(column_name(discovery, stranger))));
    return partner;
}

static int take_optional(Discovery *discovery, const Role *role, ColumnKind kind,
                         AttrNumber attribute)
{
    return attribute ? column_take(discovery, role, kind, attribute) : NO_COLUMN;
}

void find_edge_columns(Discovery *discovery, const EdgeColumnNames *names, ColumnKind id_kind,
                       bool needs_costs, EdgeLayout *layout)
{
    AttrNumber source = reserve(discovery, &source_role, names->source);
    AttrNumber target = reserve(discovery, &target_role, names->target);
    AttrNumber cost = reserve(discovery, &cost_role, names->cost);
    AttrNumber reverse_cost = reserve(discovery, &reverse_cost_role, names->reverse_cost);
    AttrNumber id = reserve(discovery, &id_role, names->id);

    take_end(discovery, &source_role, id_kind, names->source, source);
    take_end(discovery, &target_role, id_kind, names->target, target);
    if (!names->cost)
        cost = column_by_usual_name(discovery, &cost_role);
    layout->cost_column = take_optional(discovery, &cost_role, COLUMN_REAL, cost);
    if (!names->id)
        id = find_id(discovery, id_kind);
    layout->id_column = take_optional(discovery, &id_role, id_kind, id);

    /* Counting hops needs no costs, unless they say which way an edge may be travelled. */
    AttrNumber candidate = first_number_column(discovery, "");
    bool costs_matter =
        needs_costs || reverse_cost || first_number_column(discovery, REVERSE_PREFIX);
    if (!cost && !names->cost && candidate && costs_matter)
        refuse_unit_costs(discovery, candidate);
    if (!names->reverse_cost)
        reverse_cost = find_reverse_cost(discovery, cost);
    layout->reverse_cost_column =
        take_optional(discovery, &reverse_cost_role, COLUMN_REAL, reverse_cost);
}

static int take_by_role_name(Discovery *discovery, const Role *role, ColumnKind kind, bool required)
{
    AttrNumber attribute = column_named_exactly(discovery, role->name);
    if (!attribute && required)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                errmsg("%s has no column \"%s\"", discovery->source->label, role->name),
                errdetail_columns(discovery),
                errhint("Give one that name with AS %s.", role->name));
    return take_optional(discovery, role, kind, attribute);
}

/* In the order of find_edge_columns, so that both ways of asking share one resident graph. */
void find_pgrouting_columns(Discovery *discovery, bool needs_id, EdgeLayout *layout)
{
    take_by_role_name(discovery, &source_role, COLUMN_INTEGER, true);
    take_by_role_name(discovery, &target_role, COLUMN_INTEGER, true);
    if (!layout)
        return;
    layout->cost_column = take_by_role_name(discovery, &cost_role, COLUMN_REAL, true);
    layout->id_column =
        needs_id ? take_by_role_name(discovery, &id_role, COLUMN_INTEGER, true) : NO_COLUMN;
    layout->reverse_cost_column =
        take_by_role_name(discovery, &reverse_cost_role, COLUMN_REAL, false);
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
    double sources = relation ? distinct_values(relation, &source_role, edge_rows) : 0;
    double targets = relation ? distinct_values(relation, &target_role, edge_rows) : 0;
    return sources > 0 || targets > 0 ? Max(sources, targets)
                                      : edge_rows * GUESSED_VERTICES_PER_EDGE;
}
