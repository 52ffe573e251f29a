#include "postgres.h"

#include <ctype.h>

#include "pg/compat.h"
#include "pg/read/glance.h"
#include "pg/read/reader.h"

#define GLANCED_ROWS 200

/* Room for "2 hours 30 minutes", and not for a hash or a sentence. */
#define LONGEST_QUANTITY 24

/* A number, perhaps with a sign, a currency or a unit. Dates and codes have a dash or a slash. */
static bool is_quantity(Text text)
{
    size_t at = 0;
    while (at < text.length && (strchr(" +-.$~", text.bytes[at]) || IS_HIGHBIT_SET(text.bytes[at])))
        at++;
    if (at == text.length || text.length > LONGEST_QUANTITY || !isdigit(text.bytes[at]))
        return false;
    for (at++; at + 1 < text.length; at++)
        if (strchr("-/", text.bytes[at]) && isdigit((unsigned char)text.bytes[at - 1]) &&
            isdigit((unsigned char)text.bytes[at + 1]))
            return false;
    return true;
}

static bool may_read(Relation relation, AttrNumber attribute)
{
    Oid id = RelationGetRelid(relation);
    return pg_class_aclcheck(id, GetUserId(), ACL_SELECT) == ACLCHECK_OK ||
           pg_attribute_aclcheck(id, attribute, GetUserId(), ACL_SELECT) == ACLCHECK_OK;
}

/* A loader may have left a header or a mark such as "n/a" among them. */
static bool holds_quantities(HeldRows rows, const Column *column, int place)
{
    int quantities = 0;
    int others = 0;
    while (held_rows_next(rows)) {
        if (rows.row->tts_isnull[place])
            continue;
        Text text = value_as_whole_text(column, rows.row->tts_values[place]);
        if (is_quantity(text))
            quantities++;
        else
            others += text.length > 0;
    }
    return quantities > 0 && quantities >= others;
}

AttrNumber first_text_of_quantities(const InputTable *table)
{
    InputTable texts = narrowed_table(table, type_is_string);
    FOR_EACH_FREE_COLUMN (attribute, &texts)
        if (may_read(table->source.relation, attribute))
            column_add(&texts, COLUMN_UTF8, attribute);
    if (texts.columns.count == 0)
        return InvalidAttrNumber;
    HeldRows rows = held_rows_read(&texts, GLANCED_ROWS);
    AttrNumber found = InvalidAttrNumber;
    for (int i = 0; i < texts.columns.count && !found; i++)
        if (holds_quantities(rows, &texts.columns.items[i], i))
            found = texts.columns.items[i].attribute;
    held_rows_free(rows);
    return found;
}
