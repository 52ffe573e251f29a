#include "postgres.h"

#include "access/tupmacs.h"
#include "common/category.h"
#include "common/shortest_dec.h"
#include "mb/pg_wchar.h"
#include "pg/compat.h"
#include "pg/read/values.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"
#include "utils/timestamp.h"

#define SHOWN_BYTES 40

/* A check for each element would slow prediction down. */
#define ELEMENTS_BETWEEN_CANCELS 65536

static char *spelled(Oid type, Datum datum)
{
    Oid output;
    bool is_varlena;
    getTypeOutputInfo(type, &output, &is_varlena);
    return OidOutputFunctionCall(output, datum);
}

void value_refuse_integer(const Column *column, Datum datum)
{
    ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
            errmsg("\"%s\" holds %.40s, which is not a 64-bit integer", NameStr(column->name),
                   spelled(column->type, datum)),
            errhint("Ids must be whole numbers in the range of bigint."));
}

void value_refuse_inexact(const Column *column, double real)
{
    ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
            errmsg("\"%s\" holds the id %.17g, which is too large for type %s to keep exact",
                   NameStr(column->name), real, format_type_be(column->type)),
            errdetail("Different ids may have been rounded to the same number."),
            errhint("Load the ids again from their origin, as bigint."));
}

static int compare_numeric(Datum number, int64 integer)
{
    return DatumGetInt32(
        DirectFunctionCall2(numeric_cmp, number, NumericGetDatum(int64_to_numeric(integer))));
}

Value value_from_numeric(const Column *column, Datum datum)
{
    CHECK_FOR_INTERRUPTS();
    if (column->kind == COLUMN_REAL)
        return (Value){.real = DatumGetFloat8(DirectFunctionCall1(numeric_float8, datum))};
    Datum number = NumericGetDatum(DatumGetNumeric(datum));
    /* NaN sorts above every number. */
    if (compare_numeric(number, PG_INT64_MIN) < 0 || compare_numeric(number, PG_INT64_MAX) > 0)
        value_refuse_integer(column, number);
    int64 integer = DatumGetInt64(DirectFunctionCall1(numeric_int8, number));
    if (compare_numeric(number, integer) != 0)
        value_refuse_integer(column, number);
    return (Value){.integer = integer};
}

Value value_from_interval(const Column *column, Datum datum)
{
    const Interval *interval = DatumGetIntervalP(datum);
    if (!column->has_even_months || !DatumGetBool(DirectFunctionCall1(interval_finite, datum)))
        return (Value){.real = DatumGetFloat8(DirectFunctionCall2(
                           interval_part, CStringGetTextDatum("epoch"), datum))};
    int64 days = (int64)interval->month * DAYS_PER_MONTH + interval->day;
    return (Value){.real = (double)((int128)days * USECS_PER_DAY + interval->time) / USECS_PER_SEC};
}

Value value_from_zoned_time(Datum datum)
{
    const TimeTzADT *time = DatumGetTimeTzADTP(datum);
    int64 in_utc = (time->time + time->zone * USECS_PER_SEC + USECS_PER_DAY) % USECS_PER_DAY;
    return (Value){.real = (double)in_utc / USECS_PER_SEC};
}

Value value_from_amount(Datum money)
{
    int64 units = DatumGetInt64(DirectFunctionCall1(int4_cash, Int32GetDatum(1)));
    return (Value){.real = (double)DatumGetInt64(money) / (double)units};
}

Value value_from_time(const Column *column, Oid type, Datum datum)
{
    if (OidIsValid(column->time_type)) {
        PGFunction cast = type == TIMESTAMPTZOID ? timestamptz_timestamp
                          : type == DATEOID      ? date_timestamptz
                                                 : timestamp_timestamptz;
        datum = DirectFunctionCall1(cast, datum);
        type = column->time_type;
    }
    const int64 epoch_days = POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE;
    int64 stored = type == DATEOID ? DatumGetDateADT(datum) : DatumGetTimestamp(datum);
    if (type == DATEOID ? DATE_NOT_FINITE(stored) : TIMESTAMP_NOT_FINITE(stored))
        return (Value){.real = stored < 0 ? -INFINITY : INFINITY};
    if (type == DATEOID)
        return (Value){.real = (double)((stored + epoch_days) * SECS_PER_DAY)};
    return (Value){.real = (double)((int128)stored + epoch_days * USECS_PER_DAY) / USECS_PER_SEC};
}

Text text_as_category(Text text)
{
    if (text.length * MAX_MULTIBYTE_CHAR_LEN <= MAX_CATEGORY_BYTES)
        return text;
    const char *utf8 = pg_server_to_any(text.bytes, (int)text.length, PG_UTF8);
    int length = (int)(utf8 == text.bytes ? text.length : strlen(utf8));
    if (length <= MAX_CATEGORY_BYTES)
        return text;
    Hasher hasher = hasher_start((Digest){0});
    hasher_add_bytes(&hasher, utf8, length);
    char *cut = psprintf(SHORTENED_CATEGORY_FORMAT,
                         pg_encoding_mbcliplen(PG_UTF8, utf8, length, CATEGORY_PREFIX_BYTES), utf8,
                         (unsigned long long)hasher_finish(hasher).low);
    cut = pg_any_to_server(cut, (int)strlen(cut), PG_UTF8);
    return (Text){cut, strlen(cut)};
}

Text value_as_whole_text(const Column *column, Datum datum)
{
    Oid type = column->type;
    if (type == TEXTOID || type == VARCHAROID || type == BPCHAROID) {
        text *stored = DatumGetTextPP(datum);
        int length = (int)VARSIZE_ANY_EXHDR(stored);
        return (Text){VARDATA_ANY(stored),
                      type == BPCHAROID ? bpchartruelen(VARDATA_ANY(stored), length) : length};
    }
    if (type == NUMERICOID && column->kind == COLUMN_CATEGORY)
        datum = DirectFunctionCall1(numeric_trim_scale, datum); /* 1.0 is 1 */
    /* The usual types are spared the catalog lookups. */
    PGFunction output = column->is_enum      ? enum_out
                        : type == UUIDOID    ? uuid_out
                        : type == NUMERICOID ? numeric_out
                        : type == INT8OID    ? int8out
                        : type == INT4OID    ? int4out
                        : type == INT2OID    ? int2out
                                             : NULL;
    const char *bytes =
        output ? DatumGetCString(DirectFunctionCall1(output, datum)) : spelled(type, datum);
    return (Text){bytes, strlen(bytes)};
}

/* In full, since extra_float_digits could make two keys one. */
static Text float_as_key(const Column *column, Datum datum)
{
    bool is_narrow = column->type == FLOAT4OID;
    double real = is_narrow ? DatumGetFloat4(datum) : DatumGetFloat8(datum);
    if (isfinite(real) && !is_exact_id(column->type, real))
        value_refuse_inexact(column, real);
    char *digits = palloc(DOUBLE_SHORTEST_DECIMAL_LEN);
    return (Text){digits, is_narrow ? float_to_shortest_decimal_buf((float)real, digits)
                                    : double_to_shortest_decimal_buf(real, digits)};
}

Text value_as_text(const Column *column, Datum datum)
{
    if (column->is_key && (column->type == FLOAT4OID || column->type == FLOAT8OID))
        return float_as_key(column, datum);
    Text text = value_as_whole_text(column, datum);
    if (column->kind == COLUMN_CATEGORY)
        return text_as_category(text);
    if (text.length > MAX_TEXT_BYTES)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("\"%s\" holds a value of %zu bytes", NameStr(column->name), text.length),
                errhint("Ids and classes may have at most %d bytes.", MAX_TEXT_BYTES));
    return text;
}

NumberList *value_as_list(const Column *column, Datum datum)
{
    if (OidIsValid(column->cast))
        datum = OidFunctionCall3(column->cast, datum, Int32GetDatum(-1), BoolGetDatum(true));
    ArrayType *array = DatumGetArrayTypeP(datum);
    int count = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
    NumberList *list = palloc(sizeof *list + count * sizeof(double));
    list->count = count;
    Oid type = column->type;
    int length = type == NUMERICOID                     ? -1
                 : type == INT2OID                      ? (int)sizeof(int16)
                 : type == INT4OID || type == FLOAT4OID ? (int)sizeof(int32)
                                                        : (int)sizeof(int64);
    const Column element = {.type = type, .kind = column->is_key ? COLUMN_INTEGER : COLUMN_REAL};
    if (column->is_key && array_contains_nulls(array))
        ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
                errmsg("an array of ids in column \"%s\" holds a NULL", NameStr(column->name)),
                errhint("Leave such rows out, in a view."));
    const bits8 *present = ARR_NULLBITMAP(array);
    const char *next = ARR_DATA_PTR(array);
    for (int i = 0; i < count;) {
        CHECK_FOR_INTERRUPTS();
        for (int end = Min(count, i + ELEMENTS_BETWEEN_CANCELS); i < end; i++) {
            if (present && att_isnull(i, present)) {
                list_items(list)[i] = NAN;
                continue;
            }
            Value item = value_as_number(&element, type, fetch_att(next, length > 0, length));
            memcpy(&list_items(list)[i], &item, sizeof item);
            next += length > 0 ? (Size)length : INTALIGN(VARSIZE_ANY(next));
        }
    }
    return list;
}

/* OpenStreetMap's, and what osm2pgrouting, osmnx, pgRouting and pandas make of them. */
static const struct {
    const char *name;
    int direction;
} spellings[] = {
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
    for (size_t i = 0; i < lengthof(spellings); i++)
        if (pg_strncasecmp(text.bytes, spellings[i].name, text.length) == 0 &&
            spellings[i].name[text.length] == '\0')
            return spellings[i].direction;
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
