#include "postgres.h"

#include "pg/compat.h"
#include "pg/values.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"

void value_refuse_integer(const Column *column, Datum datum)
{
    Oid output;
    bool is_varlena;
    getTypeOutputInfo(column->type, &output, &is_varlena);
    ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
            errmsg("\"%s\" holds %.40s, which is not a 64-bit integer", NameStr(column->name),
                   OidOutputFunctionCall(output, datum)),
            errhint("Ids must be whole numbers in the range of bigint."));
}

static int compare_numeric(Datum number, int64 integer)
{
    return DatumGetInt32(
        DirectFunctionCall2(numeric_cmp, number, NumericGetDatum(int64_to_numeric(integer))));
}

Value value_from_numeric(const Column *column, Datum datum)
{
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

Text value_as_text(const Column *column, Datum datum)
{
    Text result;
    if (column->type == TEXTOID || column->type == VARCHAROID || column->type == BPCHAROID) {
        const text *stored = DatumGetTextPP(datum);
        result = (Text){VARDATA_ANY(stored), VARSIZE_ANY_EXHDR(stored)};
        if (column->type == BPCHAROID)
            result.length = bpchartruelen((char *)result.bytes, (int)result.length);
    } else {
        PGFunction output = column->type == UUIDOID      ? uuid_out
                            : column->type == NUMERICOID ? numeric_out
                            : column->type == INT8OID    ? int8out
                            : column->type == INT4OID    ? int4out
                                                         : int2out;
        result.bytes = DatumGetCString(DirectFunctionCall1(output, datum));
        result.length = strlen(result.bytes);
    }
    if (result.length > MAX_TEXT_BYTES)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("\"%s\" holds an id of %zu bytes", NameStr(column->name), result.length),
                errhint("Ids may have at most %d bytes.", MAX_TEXT_BYTES));
    return result;
}
