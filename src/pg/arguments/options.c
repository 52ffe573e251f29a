#include "postgres.h"

#include <limits.h>
#include <math.h>

#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "pg/arguments/options.h"
#include "utils/builtins.h"
#include "utils/varlena.h"

#define TYPO_EDITS 3

/* Its key, then its aliases, then NULL. */
static const char *name_of(const Option *option, int number)
{
    return number == 0 ? option->key : option->aliases ? option->aliases[number - 1] : NULL;
}

Option *option_named(const char *key, Option *options, int count)
{
    for (int i = 0; i < count; i++)
        for (int n = 0; name_of(&options[i], n); n++)
            if (strcmp(key, name_of(&options[i], n)) == 0)
                return &options[i];
    return NULL;
}

static Option *find_option(const char *key, Option *options, int count, const OptionHint *hints)
{
    Option *found = option_named(key, options, count);
    if (found)
        return found;

    char *given = shown_text(key);
    while (hints && hints->key && strcmp(hints->key, key) != 0)
        hints++;
    const char *hint = count == 0 ? "This function has no options." : hints ? hints->hint : NULL;
    if (hint)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("unknown option \"%s\"", given), errhint("%s", hint));
    StringInfo known = makeStringInfo();
    const char *nearest = NULL;
    int least = INT_MAX;
    for (int i = 0; i < count; i++) {
        const char *name;
        for (int n = 0; (name = name_of(&options[i], n)); n++) {
            int distance = varstr_levenshtein(given, (int)strlen(given), name, (int)strlen(name), 1,
                                              1, 1, true);
            if (distance < least) {
                least = distance;
                nearest = name;
            }
        }
        appendStringInfo(known, "%s\"%s\"", i ? ", " : "", options[i].key);
    }
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("unknown option \"%s\"", given),
            errdetail("The options are %s.", known->data),
            least <= TYPO_EDITS
                ? errhint("Perhaps you meant \"%s\".", nearest)
                : errhint("The nearest is \"%s\". A function's arguments go outside options, as "
                          "name => value.",
                          nearest));
}

void option_refuse(const Option *option, JsonbValue *value, const char *hint)
{
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("invalid value for option \"%s\": %s", option->key, shown_json(value)),
            errhint("%s", hint));
}

static int parse_choice(const Option *option, JsonbValue *value)
{
    const char *given = value->type == jbvString ? option_text(option, value) : "";
    StringInfo choices = makeStringInfo();
    for (int i = 0; option->choices[i]; i++) {
        if (strcmp(given, option->choices[i]) == 0)
            return i;
        appendStringInfo(choices, "%s\"%s\"", i ? ", " : "", option->choices[i]);
    }
    option_refuse(option, value, psprintf("Use one of %s.", choices->data));
}

double option_number(const Option *option, JsonbValue *value)
{
    if (value->type != jbvNumeric)
        option_refuse(option, value, "Use a number.");
    double number = json_number(value);
    if ((option->excludes_least ? number > option->least : number >= option->least) &&
        (option->excludes_most ? number < option->most : number <= option->most) &&
        (!option->is_whole || number == rint(number)))
        return number;
    const char *to = isinf(option->most) ? "up"
                                         : psprintf("%s %.15g",
                                                    option->excludes_most    ? "and below"
                                                    : option->excludes_least ? "and up to"
                                                                             : "to",
                                                    option->most);
    option_refuse(option, value,
                  psprintf("Use a %s %s %.15g %s.", option->is_whole ? "whole number" : "number",
                           option->excludes_least ? "above" : "from", option->least, to));
}

char *option_text(const Option *option, JsonbValue *value)
{
    if (value->type == jbvString)
        return pnstrdup(value->val.string.val, value->val.string.len);
    if (value->type == jbvBool)
        return value->val.boolean ? "true" : "false";
    if (value->type != jbvNumeric)
        option_refuse(option, value, "Use a string.");
    return DatumGetCString(DirectFunctionCall1(numeric_out, NumericGetDatum(value->val.numeric)));
}

List *option_items(const Option *option, JsonbValue *value)
{
    if (value->type != jbvBinary || !JsonContainerIsArray(value->val.binary.data))
        option_refuse(option, value, "Use an array.");
    List *items = NIL;
    for (uint32 i = 0; i < JsonContainerSize(value->val.binary.data); i++) {
        CHECK_FOR_INTERRUPTS();
        items = lappend(items, getIthJsonbValueFromContainer(value->val.binary.data, i));
    }
    return items;
}

List *option_one_or_several(const Option *option)
{
    return option->json->type == jbvBinary ? option_items(option, option->json)
                                           : list_make1(option->json);
}

static void parse_value(Option *option, JsonbValue *value)
{
    if (option->given)
        option_refuse(option, value, "It is given twice, under two of its names.");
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
        option->number = option_number(option, value);
        break;
    case OPTION_LIST:
        option->items = option_items(option, value);
        break;
    case OPTION_JSON:
        option->json = value;
        break;
    }
}

void options_parse(NullableDatum argument, Option *options, int count, const OptionHint *hints)
{
    if (argument.isnull)
        return;
    JsonbValue *object = json_root(DatumGetJsonbP(argument.value));
    if (!json_is_object(object))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("options must be a JSON object, not %s", shown_json(object)),
                errhint("Write it like '{\"%s\": ...}'.", count ? options->key : "key"));

    ListCell *cell;
    foreach (cell, json_members(object)) {
        JsonMember *member = lfirst(cell);
        parse_value(find_option(member->key, options, count, hints), &member->value);
    }
}

const char *options_as_text(NullableDatum argument)
{
    return argument.isnull ? "{}"
                           : json_as_text(json_root(DatumGetJsonbP(argument.value)), INT_MAX);
}
