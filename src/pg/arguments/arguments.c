#include "postgres.h"

#include "miscadmin.h"
#include "pg/arguments/arguments.h"
#include "pg/bytes.h"
#include "utils/array.h"
#include "utils/builtins.h"

const NullableDatum *function_arguments(FunctionCallInfo fcinfo, int count)
{
    if (PG_NARGS() != count)
        refuse_declaration();
    return fcinfo->args;
}

Datum argument_required(NullableDatum argument, const char *name)
{
    if (argument.isnull)
        ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("%s must not be NULL", name),
                errhint("Pass a value, or filter out the rows that have none."));
    return argument.value;
}

uint32 argument_count(NullableDatum argument, const char *name, int32 most)
{
    int32 count = DatumGetInt32(argument_required(argument, name));
    if (count < 1 || count > most)
        refuse_argument(name, count, psprintf("Use a number from 1 to %d.", most));
    return count;
}

double argument_between(NullableDatum argument, const char *name, double least, double most)
{
    double number = DatumGetFloat8(argument_required(argument, name));
    if (!(number >= least && number <= most))
        refuse_argument(name, number, psprintf("Use a number from %g to %g.", least, most));
    return number;
}

InputTable argument_table(NullableDatum argument, const char *name)
{
    return table_of_relation(DatumGetObjectId(argument_required(argument, name)));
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
        texts = lappend(texts, TextDatumGetCString(argument_required(item, element)));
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
