/* The SQL functions that exchange models with XGBoost. */
#include "postgres.h"

#include "gbdt/exchange/exchange.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "pg/arguments/arguments.h"
#include "pg/connection/client.h"
#include "pg/gbdt/type.h"
#include "pg/read/values.h"

static const char *utf8_or_null(NullableDatum argument)
{
    const char *text = argument_text_or_null(argument);
    return text ? text_to_utf8(text) : NULL;
}

/* A message may quote part of a character, or bytes from the file that are not text. */
static void recode(char *message, size_t size)
{
    int length = (int)strlen(message);
    for (int at = 0; (at += pg_encoding_verifymbstr(PG_UTF8, message + at, length - at)) < length;)
        message[at] = '?';
    const char *translated = pstrdup(text_from_utf8(message));
    strlcpy(message, translated,
            pg_mbcliplen(translated, (int)strlen(translated), (int)size - 1) + 1);
}

static void report(int level, Error *error)
{
    if (!error->code[0])
        return;
    recode(error->message, sizeof error->message);
    recode(error->detail, sizeof error->detail);
    client_report(level, error);
}

static void report_diagnostics(Diagnostics *diagnostics)
{
    report(ERROR, &diagnostics->error);
    report(NOTICE, &diagnostics->notice);
    report(WARNING, &diagnostics->warning);
    report(WARNING, &diagnostics->category_warning);
}

SQL_FUNCTION(gpu_gbdt_to_xgboost)
{
    Model model = model_in_utf8(PG_GETARG_DATUM(0));
    Diagnostics diagnostics;
    const char *json = xgboost_export(&model, &backend_arena, &diagnostics);
    report_diagnostics(&diagnostics);
    json = text_from_utf8(json);
    return PointerGetDatum(bytea_of_bytes((Bytes){json, strlen(json)}));
}

static Names feature_names(NullableDatum argument)
{
    const List *given = argument_names(argument, "features");
    uint32_t count = list_length(given);
    Names names = {argument.isnull ? NULL : ARENA_ARRAY(&backend_arena, const char *, count),
                   count};
    for (uint32_t i = 0; i < count; i++) {
        CHECK_FOR_INTERRUPTS();
        names.items[i] = text_to_utf8(list_nth(given, (int)i));
    }
    return names;
}

/* Rows' long categories are cut before they are looked up, so the model's must be too. */
static void cut_long_categories(Field *field)
{
    for (uint32_t i = 0; i < field->categories.count; i++) {
        CHECK_FOR_INTERRUPTS();
        const char *name = text_from_utf8(field->categories.items[i]);
        Text cut = text_as_category((Text){name, strlen(name)});
        if (cut.bytes != name)
            field->categories.items[i] = text_to_utf8(pnstrdup(cut.bytes, cut.length));
    }
}

SQL_FUNCTION(gpu_gbdt_from_xgboost)
{
    if (PG_ARGISNULL(0))
        PG_RETURN_NULL();
    ChosenColumns columns = {feature_names(fcinfo->args[1]), utf8_or_null(fcinfo->args[2]),
                             utf8_or_null(fcinfo->args[3])};
    if (!columns.index != !columns.value)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("index_column and value_column go together"),
                errhint("Name both for sparse rows, or neither."));
    Model model;
    Diagnostics diagnostics;
    xgboost_import(utf8_or_null(fcinfo->args[0]), &columns, &backend_arena, &model, &diagnostics);
    report_diagnostics(&diagnostics);
    for (uint32_t i = 0; i < model.field_count; i++)
        cut_long_categories(&model.fields[i]);
    return model_value(&model);
}
