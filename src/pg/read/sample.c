#include "postgres.h"

#include <ctype.h>

#include "pg/read/reader.h"
#include "pg/read/sample.h"
#include "utils/builtins.h"
#include "utils/jsonb.h"
#include "utils/rel.h"

#define SAMPLED_ROWS 200

/* Room for "2 hours 30 minutes", and not for a hash or a sentence. */
#define LONGEST_QUANTITY 24

/* A number, perhaps with a sign, a currency or a unit. Dates and "3rd Avenue" do not count. */
static bool is_quantity(Text text)
{
    size_t at = text.length > 2 && strncmp(text.bytes, "PT", 2) == 0 ? 2 : 0; /* as in PT10M */
    while (at < text.length && (strchr(" +-.$~", text.bytes[at]) || IS_HIGHBIT_SET(text.bytes[at])))
        at++;
    if (at == text.length || text.length > LONGEST_QUANTITY || !isdigit(text.bytes[at]))
        return false;
    for (at++; at + 1 < text.length; at++) {
        const char pair[] = {text.bytes[at], text.bytes[at + 1], '\0'};
        bool is_ordinal =
            isalpha((unsigned char)*pair) && strstr("st nd rd th", pair) && pair[1] != ' ';
        bool is_date = strchr("-/", *pair) && isdigit((unsigned char)pair[1]);
        if (isdigit((unsigned char)text.bytes[at - 1]) && (is_ordinal || is_date))
            return false;
    }
    return true;
}

/* Half is enough, since a loader may have left a header or a mark such as "n/a" among them. */
static bool holds_quantities(BufferedRows rows, const Column *column, int place)
{
    int quantities = 0;
    int others = 0;
    while (buffered_rows_next(rows)) {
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

static InputTable readable_columns(const InputTable *table, bool (*suits)(Oid type))
{
    InputTable chosen = narrowed_table(table, suits);
    FOR_EACH_FREE_COLUMN (attribute, &chosen)
        if (may_read_column(RelationGetRelid(table->source.relation), attribute))
            column_add(&chosen, COLUMN_UTF8, attribute);
    return chosen;
}

AttrNumber first_text_of_quantities(const InputTable *table)
{
    InputTable texts = readable_columns(table, type_is_string);
    if (texts.columns.count == 0)
        return InvalidAttrNumber;
    BufferedRows rows = buffered_rows_read(&texts, SAMPLED_ROWS);
    AttrNumber found = InvalidAttrNumber;
    for (int i = 0; i < texts.columns.count && !found; i++)
        if (holds_quantities(rows, &texts.columns.items[i], i))
            found = texts.columns.items[i].attribute;
    buffered_rows_free(rows);
    return found;
}

static bool is_json(Oid type)
{
    return type == JSONBOID || type == JSONOID;
}

static const char *first_key_in(const Column *column, Datum value, const char *const *keys)
{
    if (column->type == JSONOID)
        value = DirectFunctionCall1(jsonb_in, CStringGetDatum(TextDatumGetCString(value)));
    Jsonb *json = DatumGetJsonbP(value);
    for (; *keys && JB_ROOT_IS_OBJECT(json); keys++)
        if (getKeyJsonValueFromContainer(&json->root, *keys, (int)strlen(*keys), NULL))
            return *keys;
    return NULL;
}

AttrNumber first_json_with_key(const InputTable *table, const char *const *keys, const char **key)
{
    InputTable objects = readable_columns(table, is_json);
    if (objects.columns.count == 0)
        return InvalidAttrNumber;
    BufferedRows rows = buffered_rows_read(&objects, SAMPLED_ROWS);
    AttrNumber found = InvalidAttrNumber;
    while (!found && buffered_rows_next(rows))
        for (int i = 0; i < objects.columns.count && !found; i++)
            if (!rows.row->tts_isnull[i] &&
                (*key = first_key_in(&objects.columns.items[i], rows.row->tts_values[i], keys)))
                found = objects.columns.items[i].attribute;
    buffered_rows_free(rows);
    return found;
}
