#include "postgres.h"

#include "mb/pg_wchar.h"
#include "pg/read/directions.h"
#include "utils/lsyscache.h"

#define SHOWN_BYTES 40

typedef struct WayName {
    const char *name;
    int direction;
} WayName;

/* OpenStreetMap's, and what osm2pgrouting, osmnx, pgRouting and pandas make of them. */
static const WayName names[] = {
    {"yes", 1},   {"no", 0},  {"unknown", 0},   {"true", 1},       {"false", 0},
    {"1", 1},     {"0", 0},   {"-1", -1},       {"", 0},           {"reverse", -1},
    {"ft", 1},    {"tf", -1}, {"reversed", -1}, {"reversible", 0}, {"alternating", 0},
    {"b", 0},     {"y", 1},   {"n", 0},         {"1.0", 1},        {"0.0", 0},
    {"-1.0", -1}, {"nan", 0}, {"none", 0},
};

bool type_can_be_direction(Oid type)
{
    return type == BOOLOID || type_is_number(type) || type_is_string(type) || type_is_enum(type);
}

static Text trimmed(Text text)
{
    while (text.length > 0 && text.bytes[0] == ' ')
        text = (Text){text.bytes + 1, text.length - 1};
    while (text.length > 0 && text.bytes[text.length - 1] == ' ')
        text.length--;
    return text;
}

int64 value_as_direction(const Column *column, Datum datum)
{
    Text text = trimmed(value_as_whole_text(column, datum));
    for (size_t i = 0; i < lengthof(names); i++)
        if (pg_strncasecmp(text.bytes, names[i].name, text.length) == 0 &&
            names[i].name[text.length] == '\0')
            return names[i].direction;
    /* These are PostgreSQL's booleans. In capitals, shapefiles use them for "to" and "from". */
    char letter = text.length == 1 ? text.bytes[0] : '\0';
    if (letter == 't' || letter == 'f')
        return letter == 't';
    /* osm2pgrouting's codes for two-way and reversible streets. Elsewhere 2 may mean backward. */
    if ((letter == '2' || letter == '3') && strcmp(NameStr(column->name), "one_way") == 0)
        return 0;
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("could not tell which way \"%.*s\" in column \"%s\" lets an edge be traveled",
                   pg_mbcliplen(text.bytes, (int)text.length, SHOWN_BYTES), text.bytes,
                   NameStr(column->name)),
            errhint("In a view, turn it into 'yes' for source to target only, '-1' for the other "
                    "way only, or 'no' for both. To ignore the column, pass options => "
                    "'{\"oneway_column\": \"\"}'."));
}
