#include "postgres.h"

#include "access/relation.h"
#include "access/sysattr.h"
#include "catalog/pg_type.h"
#include "lib/stringinfo.h"
#include "pg/columns.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#define MAX_LISTED_COLUMNS 50

bool relation_has_rows(Relation relation)
{
    char kind = relation->rd_rel->relkind;
    return kind == RELKIND_RELATION || kind == RELKIND_PARTITIONED_TABLE || kind == RELKIND_VIEW ||
           kind == RELKIND_MATVIEW || kind == RELKIND_FOREIGN_TABLE;
}

Relation relation_open_input(Oid relation_id)
{
    Relation relation = try_relation_open(relation_id, AccessShareLock);
    if (!relation)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
                errmsg("relation with OID %u does not exist", relation_id),
                errhint("Pass the name of a table or view."));
    if (!relation_has_rows(relation))
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
                errmsg("\"%s\" is not a table or view", RelationGetRelationName(relation)),
                errhint("Pass a table, view, materialized view or foreign table."));
    return relation;
}

static Form_pg_attribute definition_of(const Discovery *discovery, AttrNumber attribute)
{
    return TupleDescAttr(RelationGetDescr(discovery->relation), attribute - 1);
}

/* The next column after `attribute` that exists and has no role yet. */
static AttrNumber next_free(const Discovery *discovery, AttrNumber attribute)
{
    while (++attribute <= RelationGetNumberOfAttributes(discovery->relation))
        if (!definition_of(discovery, attribute)->attisdropped &&
            !bms_is_member(attribute, discovery->taken))
            return attribute;
    return InvalidAttrNumber;
}

#define FOR_EACH_FREE_COLUMN(attribute, discovery)                                                 \
    for (AttrNumber attribute = next_free(discovery, InvalidAttrNumber); attribute;                \
         attribute = next_free(discovery, attribute))

const char *column_name(const Discovery *discovery, AttrNumber attribute)
{
    return NameStr(definition_of(discovery, attribute)->attname);
}

bool column_is_number(const Discovery *discovery, AttrNumber attribute)
{
    Oid type = getBaseType(definition_of(discovery, attribute)->atttypid);
    return type == INT2OID || type == INT4OID || type == INT8OID || type == FLOAT4OID ||
           type == FLOAT8OID || type == NUMERICOID;
}

int errdetail_columns(const Discovery *discovery)
{
    Discovery whole = {.relation = discovery->relation};
    StringInfo list = makeStringInfo();
    int listed = 0;
    FOR_EACH_FREE_COLUMN (attribute, &whole) {
        if (listed == MAX_LISTED_COLUMNS) {
            appendStringInfoString(list, " and more");
            break;
        }
        appendStringInfo(list, "%s%s %s", listed++ ? ", " : "",
                         quote_identifier(column_name(&whole, attribute)),
                         format_type_be(definition_of(&whole, attribute)->atttypid));
    }
    return listed ? errdetail("Its columns are %s.", list->data) : errdetail("It has no columns.");
}

static AttrNumber sole_candidate(const Discovery *discovery, const Role *role, AttrNumber found,
                                 AttrNumber another)
{
    if (found && another)
        ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
                errmsg("both \"%s\" and \"%s\" could be the %s column of \"%s\"",
                       column_name(discovery, found), column_name(discovery, another), role->name,
                       RelationGetRelationName(discovery->relation)),
                errdetail_columns(discovery),
                errhint("Name one, as in %s_column => %s.", role->name,
                        quote_literal_cstr(column_name(discovery, found))));
    return found ? found : another;
}

AttrNumber column_named(const Discovery *discovery, const Role *role, const char *name)
{
    FOR_EACH_FREE_COLUMN (attribute, discovery)
        if (strcmp(column_name(discovery, attribute), name) == 0)
            return attribute;
    AttrNumber found = InvalidAttrNumber;
    FOR_EACH_FREE_COLUMN (attribute, discovery)
        if (pg_strcasecmp(column_name(discovery, attribute), name) == 0)
            found = sole_candidate(discovery, role, found, attribute);
    return found;
}

AttrNumber column_by_usual_name(const Discovery *discovery, const Role *role)
{
    AttrNumber found = column_named(discovery, role, role->usual_names[0]);
    if (found)
        return found;
    for (const char *const *name = role->usual_names + 1; *name; name++)
        found = sole_candidate(discovery, role, found, column_named(discovery, role, *name));
    return found;
}

AttrNumber column_of_primary_key(const Discovery *discovery)
{
    Bitmapset *key = RelationGetIndexAttrBitmap(discovery->relation, INDEX_ATTR_BITMAP_PRIMARY_KEY);
    int member;
    if (!bms_get_singleton_member(key, &member))
        return InvalidAttrNumber;
    AttrNumber attribute = (AttrNumber)(member + FirstLowInvalidHeapAttributeNumber);
    if (bms_is_member(attribute, discovery->taken))
        return InvalidAttrNumber;
    return attribute;
}

AttrNumber first_number_column(const Discovery *discovery, const char *prefix)
{
    FOR_EACH_FREE_COLUMN (attribute, discovery)
        if (pg_strncasecmp(column_name(discovery, attribute), prefix, strlen(prefix)) == 0 &&
            column_is_number(discovery, attribute))
            return attribute;
    return InvalidAttrNumber;
}

AttrNumber column_from_argument(const Discovery *discovery, const Role *role, const char *name)
{
    /* Looks among all columns: one may serve twice, as when both directions cost the same. */
    AttrNumber attribute = column_named(&(Discovery){.relation = discovery->relation}, role, name);
    if (!attribute)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                errmsg("column \"%s\" of \"%s\" does not exist", name,
                       RelationGetRelationName(discovery->relation)),
                errdetail_columns(discovery),
                errhint("Pass one of them as %s_column.", role->name));
    return attribute;
}

int column_take(Discovery *discovery, const Role *role, AttrNumber attribute)
{
    Form_pg_attribute definition = definition_of(discovery, attribute);
    if (!column_is_number(discovery, attribute))
        ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
                errmsg("the %s column \"%s\" of \"%s\" has type %s, which is not a number",
                       role->name, NameStr(definition->attname),
                       RelationGetRelationName(discovery->relation),
                       format_type_be(definition->atttypid)),
                errdetail_columns(discovery),
                errhint("Cast it in a view, or name another column with %s_column.", role->name));
    discovery->taken = bms_add_member(discovery->taken, attribute);
    discovery->list.columns[discovery->list.count] =
        (Column){definition->attname, getBaseType(definition->atttypid), role->kind};
    return discovery->list.count++;
}
