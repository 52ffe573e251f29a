/* The SQL functions that import models, and export them to XGBoost. */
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
static const char *recoded(char *message)
{
    int length = (int)strlen(message);
    for (int at = 0; (at += pg_encoding_verifymbstr(PG_UTF8, message + at, length - at)) < length;)
        message[at] = '?';
    return pstrdup(text_from_utf8(message));
}

static void recode(char *message, size_t size)
{
    const char *translated = recoded(message);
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
    Error *notice = &diagnostics->notice;
    if (diagnostics->notice_detail)
        ereport(NOTICE, errmsg_internal("%s", notice->message),
                errdetail_internal("%s", recoded(pstrdup(diagnostics->notice_detail))),
                errhint("%s", notice->hint));
    else
        report(NOTICE, notice);
    report(WARNING, &diagnostics->warning);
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

static Datum imported_value(Model *model, Diagnostics *diagnostics)
{
    report_diagnostics(diagnostics);
    for (uint32_t i = 0; i < model->field_count; i++)
        cut_long_categories(&model->fields[i]);
    return model_value(model);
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
    return imported_value(&model, &diagnostics);
}

SQL_FUNCTION(gpu_gbdt_import)
{
    if (PG_ARGISNULL(0))
        PG_RETURN_NULL();
    Bytes file = bytes_of_bytea(PG_GETARG_DATUM(0));
    Model model;
    Diagnostics diagnostics;
    model_import(file.data, file.size, feature_names(fcinfo->args[1]), &backend_arena, &model,
                 &diagnostics);
    return imported_value(&model, &diagnostics);
}
