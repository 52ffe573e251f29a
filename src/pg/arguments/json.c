#include "postgres.h"

#include "mb/pg_wchar.h"
#include "pg/arguments/json.h"
#include "utils/builtins.h"

#define MAX_SHOWN_BYTES 60

JsonbValue *json_root(Jsonb *json)
{
    JsonbValue *root = palloc(sizeof *root);
    JsonbToJsonbValue(json, root);
    return root;
}

bool json_is_object(const JsonbValue *value)
{
    return value->type == jbvBinary && JsonContainerIsObject(value->val.binary.data);
}

List *json_members(const JsonbValue *object)
{
    List *members = NIL;
    JsonbIterator *iterator = JsonbIteratorInit(object->val.binary.data);
    JsonbValue key;
    for (JsonbIteratorToken token;
         (token = JsonbIteratorNext(&iterator, &key, true)) != WJB_DONE;) {
        if (token != WJB_KEY)
            continue;
        JsonMember *member = palloc(sizeof *member);
        member->key = pnstrdup(key.val.string.val, key.val.string.len);
        JsonbIteratorNext(&iterator, &member->value, true);
        members = lappend(members, member);
    }
    return members;
}

double json_number(const JsonbValue *number)
{
    return DatumGetFloat8(
        DirectFunctionCall1(numeric_float8_no_overflow, NumericGetDatum(number->val.numeric)));
}

char *shown_text(const char *text)
{
    int length = (int)strlen(text);
    int shown = pg_mbcliplen(text, length, MAX_SHOWN_BYTES);
    return psprintf("%.*s%s", shown, text, shown < length ? "..." : "");
}

char *shown_json(JsonbValue *value)
{
    return shown_text(JsonbToCString(NULL, &JsonbValueToJsonb(value)->root, 0));
}
