#include "postgres.h"

#include <limits.h>

#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "pg/options.h"
#include "utils/builtins.h"
#include "utils/varlena.h"

#define MAX_SHOWN_BYTES 60

static char *clipped(const char *text, int length)
{
    int shown = pg_mbcliplen(text, length, MAX_SHOWN_BYTES);
    return psprintf("%.*s%s", shown, text, shown < length ? "..." : "");
}

static char *shown_json(Jsonb *json)
{
    char *text = JsonbToCString(NULL, &json->root, VARSIZE(json));
    return clipped(text, (int)strlen(text));
}

static bool is_string(const JsonbValue *value, const char *text)
{
    return value->type == jbvString && (size_t)value->val.string.len == strlen(text) &&
           memcmp(value->val.string.val, text, strlen(text)) == 0;
}

static Option *find_option(const JsonbValue *key, Option *options, int count)
{
    for (int i = 0; i < count; i++)
        if (is_string(key, options[i].key))
            return &options[i];

    char *given = clipped(key->val.string.val, key->val.string.len);
    StringInfo known = makeStringInfo();
    const char *nearest = NULL;
    int least = INT_MAX;
    for (int i = 0; i < count; i++) {
        const char *name = options[i].key;
        int distance =
            varstr_levenshtein(given, (int)strlen(given), name, (int)strlen(name), 1, 1, 1, true);
        if (distance < least) {
            least = distance;
            nearest = name;
        }
        appendStringInfo(known, "%s\"%s\"", i ? ", " : "", name);
    }
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("unknown option \"%s\"", given),
            errdetail("The options are %s.", known->data),
            errhint("Perhaps you meant \"%s\".", nearest));
}

void option_refuse(const Option *option, JsonbValue *value, const char *hint)
{
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("invalid value for option \"%s\": %s", option->key,
                   shown_json(JsonbValueToJsonb(value))),
            errhint("%s", hint));
}

static int parse_choice(const Option *option, JsonbValue *value)
{
    StringInfo choices = makeStringInfo();
    for (int i = 0; option->choices[i]; i++) {
        if (is_string(value, option->choices[i]))
            return i;
        appendStringInfo(choices, "%s\"%s\"", i ? ", " : "", option->choices[i]);
    }
    option_refuse(option, value, psprintf("Use one of %s.", choices->data));
}

static List *parse_list(const Option *option, JsonbValue *value)
{
    if (value->type != jbvBinary || !JsonContainerIsArray(value->val.binary.data))
        option_refuse(option, value, "Use an array.");
    List *items = NIL;
    for (uint32 i = 0; i < JsonContainerSize(value->val.binary.data); i++)
        items = lappend(items, getIthJsonbValueFromContainer(value->val.binary.data, i));
    return items;
}

static void parse_value(Option *option, JsonbValue *value)
{
    option->given = true;
    switch (option->kind) {
    case OPTION_CHOICE:
        option->choice = parse_choice(option, value);
        break;
    case OPTION_SWITCH:
        if (value->type != jbvBool)
            option_refuse(option, value, "Use true or false.");
        option->is_on = value->val.boolean;
        break;
    case OPTION_NUMBER:
        if (value->type != jbvNumeric)
            option_refuse(option, value, "Use a number.");
        option->number = DatumGetFloat8(
            DirectFunctionCall1(numeric_float8, NumericGetDatum(value->val.numeric)));
        if (option->number < option->least)
            option_refuse(option, value, psprintf("Use a number from %g up.", option->least));
        break;
    case OPTION_LIST:
        option->items = parse_list(option, value);
        break;
    }
}

void options_parse(NullableDatum argument, Option *options, int count)
{
    if (argument.isnull)
        return;
    Jsonb *object = DatumGetJsonbP(argument.value);
    if (!JB_ROOT_IS_OBJECT(object))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("options must be a JSON object, not %s", shown_json(object)),
                errhint("Write it like '{\"%s\": ...}'.", options->key));

    JsonbIterator *iterator = JsonbIteratorInit(&object->root);
    JsonbValue item;
    for (JsonbIteratorToken token;
         (token = JsonbIteratorNext(&iterator, &item, true)) != WJB_DONE;) {
        if (token != WJB_KEY)
            continue;
        Option *option = find_option(&item, options, count);
        JsonbIteratorNext(&iterator, &item, true);
        parse_value(option, &item);
    }
}
