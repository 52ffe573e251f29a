#include "postgres.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "pg/arguments/json.h"
#include "pg/bytes.h"
#include "utils/builtins.h"
#include "utils/json.h"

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
        CHECK_FOR_INTERRUPTS();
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
    CHECK_FOR_INTERRUPTS();
    return DatumGetFloat8(
        DirectFunctionCall1(numeric_float8_no_overflow, NumericGetDatum(number->val.numeric)));
}

static void append_string(StringInfo text, const JsonbValue *string)
{
    size_t length = string->val.string.len;
    appendStringInfoChar(text, '"');
    StringInfoData quoted;
    initStringInfo(&quoted);
    /* Only ASCII is escaped, so a piece may end inside a character. */
    for (size_t at = 0; at < length; at += BYTES_BETWEEN_CANCELS) {
        char *piece =
            pnstrdup(string->val.string.val + at, Min(length - at, BYTES_BETWEEN_CANCELS));
        resetStringInfo(&quoted);
        escape_json(&quoted, piece);
        append_bytes(text, (Bytes){quoted.data + 1, quoted.len - 2});
        pfree(piece);
    }
    pfree(quoted.data);
    appendStringInfoChar(text, '"');
}

static void append_scalar(StringInfo text, const JsonbValue *value)
{
    if (value->type == jbvString) {
        append_string(text, value);
    } else if (value->type == jbvNumeric) {
        char *digits =
            DatumGetCString(DirectFunctionCall1(numeric_out, NumericGetDatum(value->val.numeric)));
        appendStringInfoString(text, digits);
        pfree(digits);
    } else {
        appendStringInfoString(text, value->type == jbvNull ? "null"
                                     : value->val.boolean   ? "true"
                                                            : "false");
    }
}

char *json_as_text(const JsonbValue *value, int wanted)
{
    StringInfo text = makeStringInfo();
    JsonbValue part = *value;
    if (value->type != jbvBinary || JsonbExtractScalar(value->val.binary.data, &part)) {
        append_scalar(text, &part);
        return text->data;
    }
    JsonbIterator *iterator = JsonbIteratorInit(value->val.binary.data);
    const char *separator = "";
    for (JsonbIteratorToken token;
         text->len <= wanted && (token = JsonbIteratorNext(&iterator, &part, false)) != WJB_DONE;) {
        CHECK_FOR_INTERRUPTS();
        bool opens = token == WJB_BEGIN_ARRAY || token == WJB_BEGIN_OBJECT;
        bool closes = token == WJB_END_ARRAY || token == WJB_END_OBJECT;
        if (!closes)
            appendStringInfoString(text, separator);
        if (opens)
            appendStringInfoChar(text, token == WJB_BEGIN_ARRAY ? '[' : '{');
        else if (closes)
            appendStringInfoChar(text, token == WJB_END_ARRAY ? ']' : '}');
        else
            append_scalar(text, &part);
        separator = opens ? "" : token == WJB_KEY ? ": " : ", ";
    }
    return text->data;
}

char *shown_text(const char *text)
{
    int length = (int)strlen(text);
    int shown = pg_mbcliplen(text, length, MAX_SHOWN_BYTES);
    return psprintf("%.*s%s", shown, text, shown < length ? "..." : "");
}

char *shown_json(JsonbValue *value)
{
    return shown_text(json_as_text(value, MAX_SHOWN_BYTES));
}
