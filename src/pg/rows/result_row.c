#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "pg/arguments/arguments.h"
#include "pg/bytes.h"
#include "pg/rows/result_row.h"
#include "utils/builtins.h"

void row_add(Row *row, Datum value, bool known)
{
    row->values[row->count] = value;
    row->nulls[row->count++] = !known;
}

void row_add_text(Row *row, const char *text)
{
    row_add(row, text ? CStringGetTextDatum(text) : 0, text != NULL);
}

void row_add_name(Row *row, const char *text)
{
    row_add_text(row, text && *text ? text : NULL);
}

void row_add_real(Row *row, double value)
{
    row_add(row, Float8GetDatum(value), !isnan(value));
}

void row_add_integer(Row *row, uint32_t value, bool known)
{
    row_add(row, Int32GetDatum((int32)value), known);
}

void row_add_json(Row *row, const char *json)
{
    row_add(row, *json ? DirectFunctionCall1(jsonb_in, CStringGetDatum(json)) : 0, *json != '\0');
}

void text_array_add(TextArray *array, const char *text)
{
    CHECK_FOR_INTERRUPTS();
    if (array->count++ == 0) {
        initStringInfo(&array->bytes);
        memset(append_space(&array->bytes, ARR_OVERHEAD_NONULLS(1)), 0, ARR_OVERHEAD_NONULLS(1));
    }
    size_t length = strlen(text);
    size_t size = INTALIGN(VARHDRSZ + length);
    char *element = memset(append_space(&array->bytes, size), 0, size);
    SET_VARSIZE(element, VARHDRSZ + length);
    cancellable_copy(VARDATA(element), text, length);
}

void row_add_texts(Row *row, const TextArray *array)
{
    ArrayType *header = (ArrayType *)array->bytes.data;
    if (header) {
        SET_VARSIZE(header, array->bytes.len);
        header->ndim = 1;
        header->elemtype = TEXTOID;
        ARR_DIMS(header)[0] = array->count;
        ARR_LBOUND(header)[0] = 1;
    }
    row_add(row, PointerGetDatum(header), header != NULL);
}

void row_add_names(Row *row, Names names)
{
    TextArray array = {0};
    for (uint32_t i = 0; i < names.count; i++)
        text_array_add(&array, names.items[i]);
    row_add_texts(row, &array);
}

static void check_row_type(const Row *row, TupleDesc type)
{
    if (!type || type->natts != row->count)
        refuse_declaration();
}

void row_store(FunctionCallInfo fcinfo, Row *row)
{
    CHECK_FOR_INTERRUPTS();
    const ReturnSetInfo *result = (ReturnSetInfo *)fcinfo->resultinfo;
    check_row_type(row, result->setDesc);
    tuplestore_putvalues(result->setResult, result->setDesc, row->values, row->nulls);
}

Datum row_as_datum(FunctionCallInfo fcinfo, Row *row)
{
    TupleDesc type;
    get_call_result_type(fcinfo, NULL, &type);
    check_row_type(row, type);
    return HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(type), row->values, row->nulls));
}
