#include "postgres.h"

#include "catalog/pg_type.h"
#include "datatype/timestamp.h"
#include "gbdt/exchange/exchange.h"
#include "mb/pg_wchar.h"
#include "pg/arguments/roles.h"
#include "pg/gbdt/imported_fields.h"
#include "pg/gbdt/type.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

/*
 * The greatest threshold on seconds since 1970 is taken to lie within these. Below are only the
 * years 1967 to 1972, but also all days, hours and dates written as 20240131. XGBoost may double
 * the greatest value for a threshold, and that may be the end of the year 9999.
 */
#define LEAST_SECONDS 1e8
#define MOST_SECONDS 5.1e11
#define MOST_SECONDS_OF_DAY (4.0 * SECS_PER_DAY) /* doubled, after a zone is taken off */

AttrNumber find_respelled_column(const InputTable *table, const char *name)
{
    InputTable whole = whole_table(table);
    AttrNumber found = InvalidAttrNumber;
    FOR_EACH_FREE_COLUMN (attribute, &whole) {
        char respelled[NAMEDATALEN];
        strlcpy(respelled, column_name(table, attribute), sizeof respelled);
        for (char *space = respelled; (space = strchr(space, ' '));)
            *space = '_';
        if (pg_strcasecmp(respelled, name) != 0)
            continue;
        if (found)
            return InvalidAttrNumber;
        found = attribute;
    }
    return found;
}

/* A threshold near 0 or beyond float32 only sets missing values apart, in any unit. */
static double greatest_threshold(const Model *model, uint32_t feature)
{
    double greatest = 0;
    FOR_EACH_NODE (node, model) {
        double size = fabs(node->value);
        if (node->kind != NODE_LEAF && node->feature == feature && size >= 1 && size < FLT_MAX)
            greatest = Max(greatest, size);
    }
    return greatest;
}

static void check_unit(const InputTable *table, const char *column, double threshold)
{
    static const struct {
        double below;
        const char *name;
        const char *scaling;
    } units[] = {{LEAST_SECONDS, "days", "/ 86400"},
                 {MOST_SECONDS * 1e3, "milliseconds", "* 1e3"},
                 {MOST_SECONDS * 1e6, "microseconds", "* 1e6"},
                 {INFINITY, "nanoseconds", "* 1e9"}};
    if (threshold == 0 || (threshold >= LEAST_SECONDS && threshold <= MOST_SECONDS))
        return;
    size_t unit = 0;
    while (threshold >= units[unit].below)
        unit++;
    const char *quoted = quote_identifier(column);
    ereport(
        ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
        errmsg(
            "column \"%s\" of %s is a time, but the model's feature is not in seconds since 1970",
            column, table->source.label),
        errdetail("Its greatest threshold is %g.", threshold),
        errhint("Pass the number that it was trained on. For %s since 1970, that is "
                "extract(epoch FROM %s) %s AS %s.",
                units[unit].name, quoted, units[unit].scaling, quoted));
}

/* Only a unit that is smaller than a second can be noticed. */
static void check_duration(const InputTable *table, const char *column, double threshold,
                           double most)
{
    if (threshold > most)
        ereport(
            ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
            errmsg(
                "column \"%s\" of %s is read as seconds, but the model's feature is in another unit",
                column, table->source.label),
            errdetail("Its greatest threshold is %g.", threshold),
            errhint("Pass the number that it was trained on. For nanoseconds, that is "
                    "extract(epoch FROM %s) * 1e9 AS %s.",
                    quote_identifier(column), quote_identifier(column)));
}

static List *splits_on(const Model *model, const Field *field)
{
    List *splits = NIL;
    FOR_EACH_NODE (node, model)
        if (node->kind == NODE_CATEGORY && node->feature == field->first)
            splits = lappend(splits, node);
    return splits;
}

/* The other code is -1 for a missing value. */
static bool go_alike(const List *splits, uint32_t code, int64 other)
{
    for (int i = 0; i < list_length(splits); i++, allow_cancel()) {
        const TreeNode *node = list_nth(splits, i);
        if (node_has_code(node, code) !=
            (other < 0 ? node->missing_right : node_has_code(node, other)))
            return false;
    }
    return true;
}

/*
 * The source got the values of a char(n) column padded, and the model gets them bare. An import
 * makes the two spellings go alike, unless the file tells them apart.
 */
static void check_padding(const InputTable *table, AttrNumber attribute, const Model *model,
                          const Field *field)
{
    Form_pg_attribute column = TupleDescAttr(table->source.row_type, attribute - 1);
    int32 modifier = column->atttypmod;
    getBaseTypeAndTypmod(column->atttypid, &modifier);
    const List *splits = splits_on(model, field);
    NameIndex index;
    name_index_build(&index, field->categories, &backend_arena);
    for (uint32_t code = 0; code < field->categories.count; code++) {
        allow_cancel();
        const char *name = field->categories.items[code];
        size_t length = unpadded_length(name);
        if (!name[length] || (modifier >= 0 && pg_mbstrlen(name) != modifier - VARHDRSZ) ||
            go_alike(splits, code, name_index_find(&index, name, length)))
            continue;
        const char *quoted = quote_identifier(NameStr(column->attname));
        ereport(
            ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
            errmsg(
                "column \"%s\" of %s ignores trailing spaces, but the model tells \"%s\" from \"%.*s\"",
                NameStr(column->attname), table->source.label, name, (int)length, name),
            errhint("Pass it as text with its padding, as nullif(concat(%s), '') AS %s.", quoted,
                    quoted));
    }
}

void check_imported_column(const InputTable *table, AttrNumber attribute, const Model *model,
                           const Field *field)
{
    Oid type = column_type(table, attribute);
    if (field->kind == FIELD_ANY_NUMBER && type_is_time(type))
        check_unit(table, column_name(table, attribute), greatest_threshold(model, field->first));
    if (field->kind == FIELD_ANY_NUMBER &&
        (type == INTERVALOID || type == TIMEOID || type == TIMETZOID))
        check_duration(table, column_name(table, attribute),
                       greatest_threshold(model, field->first),
                       type == INTERVALOID ? MOST_SECONDS : MOST_SECONDS_OF_DAY);
    if (type == BPCHAROID && model_is_imported(model) && !model->folds_names)
        check_padding(table, attribute, model, field);
}
