#include "postgres.h"

#include "pg/arguments/arguments.h"
#include "utils/builtins.h"

Datum argument_required(NullableDatum argument, const char *name)
{
    if (argument.isnull)
        ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("%s must not be NULL", name),
                errhint("Pass a value, or filter out the rows that have none."));
    return argument.value;
}

const char *argument_text_or_null(NullableDatum argument)
{
    return argument.isnull ? NULL : TextDatumGetCString(argument.value);
}

uint32 argument_count(NullableDatum argument, const char *name, int32 most)
{
    int32 count = DatumGetInt32(argument_required(argument, name));
    if (count < 1 || count > most)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("%s cannot be %d", name, count),
                errhint("Use a number from 1 to %d.", most));
    return count;
}

void append_terminated(StringInfo arguments, const char *text)
{
    appendBinaryStringInfo(arguments, text, (int)strlen(text) + 1);
}

void refuse_declaration(void)
{
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("the function's declaration does not match the irregpu library"),
            errhint("Run ALTER EXTENSION irregpu UPDATE, and reconnect."));
}
