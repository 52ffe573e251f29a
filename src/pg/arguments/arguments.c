#include "postgres.h"

#include "funcapi.h"
#include "miscadmin.h"
#include "pg/arguments/arguments.h"
#include "pg/bytes.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/syscache.h"

static Call with_names(Call call, Oid function)
{
    HeapTuple entry = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
    if (!entry)
        elog(ERROR, "cache lookup failed for function %u", function);
    Oid *types;
    char *modes;
    int declared = get_func_arg_info(entry, &types, &call.names, &modes);
    ReleaseSysCache(entry);
    if (declared < call.count)
        refuse_declaration();
    return call;
}

Call call_of(FunctionCallInfo fcinfo)
{
    return with_names((Call){.arguments = fcinfo->args, .count = PG_NARGS()},
                      fcinfo->flinfo->fn_oid);
}

Call call_of_expression(const struct RowFunction *function, const FuncExpr *expression,
                        const NullableDatum *arguments)
{
    return with_names(
        (Call){function, expression, arguments, .count = list_length(expression->args)},
        expression->funcid);
}

int argument_place(const Call *call, const char *name)
{
    for (int place = 0; call->names && place < call->count; place++)
        if (strcmp(call->names[place], name) == 0)
            return place;
    return -1;
}

NullableDatum argument(const Call *call, const char *name)
{
    int place = argument_place(call, name);
    if (place < 0)
        refuse_declaration();
    return call->arguments[place];
}

const Const *argument_constant(const Call *call, const char *name)
{
    int place = argument_place(call, name);
    const Const *given = place < 0 ? NULL : list_nth(call->expression->args, place);
    return given && IsA(given, Const) ? given : NULL;
}

Datum value_required(NullableDatum value, const char *name)
{
    if (value.isnull)
        ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("%s must not be NULL", name),
                errhint("Pass a value, or filter out the rows that have none."));
    return value.value;
}

Datum argument_required(const Call *call, const char *name)
{
    return value_required(argument(call, name), name);
}

uint32 argument_count(const Call *call, const char *name, int32 most)
{
    int32 count = DatumGetInt32(argument_required(call, name));
    if (count < 1 || count > most)
        refuse_argument(name, count, psprintf("Use a number from 1 to %d.", most));
    return count;
}

double argument_between(const Call *call, const char *name, double least, double most)
{
    double number = DatumGetFloat8(argument_required(call, name));
    if (!(number >= least && number <= most))
        refuse_argument(name, number, psprintf("Use a number from %g to %g.", least, most));
    return number;
}

InputTable argument_table(const Call *call, const char *name)
{
    Oid relation = DatumGetObjectId(argument_required(call, name));
    Source source = source_of_relation(relation); /* first, since it takes the lock */
    return (InputTable){.source = source, .keys = keys_of_relation(relation)};
}

const char *argument_text_or_null(NullableDatum argument)
{
    if (argument.isnull)
        return NULL;
    Bytes bytes = bytes_of_bytea(argument.value);
    char *string = palloc(bytes.size + 1);
    cancellable_copy(string, bytes.data, bytes.size);
    string[bytes.size] = '\0';
    return string;
}

List *argument_names(NullableDatum argument, const char *name)
{
    if (argument.isnull)
        return NIL;
    List *texts = NIL;
    const char *element = psprintf("a name in %s", name);
    ArrayIterator items = array_create_iterator(DatumGetArrayTypeP(argument.value), 0, NULL);
    for (NullableDatum item; array_iterate(items, &item.value, &item.isnull);) {
        CHECK_FOR_INTERRUPTS();
        texts = lappend(texts, TextDatumGetCString(value_required(item, element)));
    }
    return texts;
}

void refuse_argument(const char *name, double value, const char *hint)
{
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("%s cannot be %s", name, spell_real(value).text), errhint("%s", hint));
}

void refuse_declaration(void)
{
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("the function's declaration does not match the irregpu library"),
            errhint("Run ALTER EXTENSION irregpu UPDATE, and reconnect."));
}
