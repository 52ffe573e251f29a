#include "gbdt/exchange/json.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/cancel.h"
#include "common/utf8.h"

#define SHOWN_BYTES 24
#define SPACES " \t\r\n"
#define AFTER_SCALAR SPACES ",]}"

static void __attribute__((noreturn))
refuse_at(const JsonText *text, const char *at, const char *code, const char *fault)
{
    Error error = error_make(code, "invalid %s: %s", text->subject, fault);
    size_t place = at - text->start;
    int shown = 0;
    while (shown < SHOWN_BYTES && (uint8_t)at[shown] >= ' ')
        shown++;
    if (text->is_translated)
        error_detail(&error, "At: %.*s", shown, at);
    else if (*at)
        error_detail(&error, "At byte %zu: %.*s", place + 1, shown, at);
    else
        error_detail(&error, "The text ends after %zu bytes.", place);
    attempt_give_up(text->attempt, error, text->hint);
}

static void __attribute__((noreturn))
refuse_syntax(const JsonText *text, const char *at, const char *fault)
{
    refuse_at(text, at, SQLSTATE_INVALID_TEXT, *at ? fault : "it ends too soon");
}

void json_refuse(Json place, const char *format, ...)
{
    char fault[sizeof((Error){0}.message)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault, sizeof fault, format, arguments);
    va_end(arguments);
    refuse_at(place.text, place.at, SQLSTATE_INVALID_VALUE, fault);
}

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

static const char *after_spaces(const char *at)
{
    return *at > ' ' ? at : at + strspn(at, SPACES);
}

/* Of \uXXXX, or -1. */
static int32_t escaped_unit(const char *at)
{
    if (at[0] != '\\' || at[1] != 'u')
        return -1;
    int32_t unit = 0;
    for (int i = 2; i < 6; i++) {
        int letter = at[i] | ('a' - 'A');
        if (!is_digit(at[i]) && (letter < 'a' || letter > 'f'))
            return -1;
        unit = 16 * unit + (is_digit(at[i]) ? at[i] - '0' : letter - 'a' + 10);
    }
    return unit;
}

/* Moves past an escape, and returns its code point. */
static uint32_t take_escape(const JsonText *text, const char **at)
{
    static const char letters[] = "\"\\/bfnrt";
    static const char meanings[] = "\"\\/\b\f\n\r\t";
    const char *start = *at;
    const char *letter = memchr(letters, start[1], sizeof letters - 1);
    if (letter) {
        *at += 2;
        return (uint8_t)meanings[letter - letters];
    }
    int32_t unit = escaped_unit(start);
    if (unit <= 0)
        refuse_syntax(text, start, unit ? "an escape is malformed" : "a string holds \\u0000");
    *at += 6;
    if (unit < 0xD800 || unit > 0xDFFF)
        return unit;
    int32_t second = escaped_unit(*at);
    if (unit >= 0xDC00 || second < 0xDC00 || second > 0xDFFF)
        refuse_syntax(text, start, "a surrogate lacks its pair");
    *at += 6;
    return 0x10000 + ((unit - 0xD800) << 10) + (second - 0xDC00);
}

static const char *after_string(const JsonText *text, const char *at)
{
    for (at++; *at != '"';) {
        allow_cancel();
        if ((uint8_t)*at < ' ')
            refuse_syntax(text, at, "a string holds a control character");
        if (*at == '\\')
            take_escape(text, &at);
        else
            at++;
    }
    return at + 1;
}

static const char *check_digits(const JsonText *text, const char *at)
{
    if (!is_digit(*at))
        refuse_syntax(text, at, "a digit was expected");
    while (is_digit(*at)) {
        allow_cancel();
        at++;
    }
    return at;
}

static const char *check_scalar(const JsonText *text, const char *at)
{
    static const char *const words[] = {"true", "false", "null", "NaN", "Infinity", "-Infinity"};
    if (!is_digit(at[*at == '-'])) {
        for (size_t i = 0; i < COUNT_OF(words); i++)
            if (strncmp(at, words[i], strlen(words[i])) == 0)
                return at + strlen(words[i]);
        refuse_syntax(text, at, "a value was expected");
    }
    at += *at == '-';
    at = *at == '0' ? at + 1 : check_digits(text, at);
    if (*at == '.')
        at = check_digits(text, at + 1);
    if (*at == 'e' || *at == 'E')
        at = check_digits(text, at + 1 + (at[1] == '+' || at[1] == '-'));
    return at;
}

static const char *check_key(const JsonText *text, const char *at)
{
    if (*at != '"')
        refuse_syntax(text, at, "a key was expected");
    at = after_spaces(after_string(text, at));
    if (*at != ':')
        refuse_syntax(text, at, "a colon was expected");
    return after_spaces(at + 1);
}

static const char *check_value(const JsonText *text, const char *at, int depth)
{
    allow_cancel();
    if (*at != '{' && *at != '[')
        return *at == '"' ? after_string(text, at) : check_scalar(text, at);
    if (depth == MAX_JSON_DEPTH)
        refuse_at(text, at, SQLSTATE_LIMIT_EXCEEDED,
                  attempt_format(text->attempt, "it is nested more than %d deep", MAX_JSON_DEPTH));
    char closer = *at == '{' ? '}' : ']';
    at = after_spaces(at + 1);
    if (*at == closer)
        return at + 1;
    for (;; at = after_spaces(at + 1)) {
        at = after_spaces(check_value(text, closer == '}' ? check_key(text, at) : at, depth + 1));
        if (*at == closer)
            return at + 1;
        if (*at != ',')
            refuse_syntax(text, at, "a comma or a closing bracket was expected");
    }
}

Json json_parse(JsonText *text)
{
    const char *start = after_spaces(text->start);
    const char *end = after_spaces(check_value(text, start, 0));
    if (*end)
        refuse_syntax(text, end, "text follows its end");
    return (Json){text, NULL, start, true};
}

static const char *after_container(const JsonText *text, const char *at)
{
    int depth = 0;
    do {
        allow_cancel();
        at += strcspn(at, "\"[]{}");
        depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
        at = *at == '"' ? after_string(text, at) : at + 1;
    } while (depth > 0);
    return at;
}

/* What follows a value and its comma: another element or key, or a closing bracket. */
static const char *after_value(const JsonText *text, const char *at)
{
    allow_cancel();
    if (*at == '"')
        at = after_string(text, at);
    else if (*at == '[' || *at == '{')
        at = after_container(text, at);
    else
        at += strcspn(at, AFTER_SCALAR);
    at = after_spaces(at);
    return *at == ',' ? after_spaces(at + 1) : at;
}

static void expect(Json value, bool holds, const char *what)
{
    if (!value.is_there)
        json_refuse(value, "\"%s\" is missing", value.name);
    if (!holds)
        json_refuse(value, value.name ? "%s was expected in \"%s\"" : "%s was expected", what,
                    value.name);
}

void json_find(Json object, const JsonWanted *wanted)
{
    expect(object, *object.at == '{', "an object");
    for (const JsonWanted *each = wanted; each->name; each++)
        *each->value = (Json){object.text, each->name, object.at, false};
    for (const char *key = after_spaces(object.at + 1); *key != '}';) {
        const char *end = after_string(object.text, key);
        const char *value = after_spaces(after_spaces(end) + 1);
        size_t length = end - key - 2;
        for (const JsonWanted *each = wanted; each->name; each++) {
            if (strncmp(each->name, key + 1, length) != 0 || each->name[length])
                continue;
            Json found = {object.text, each->name, value, true};
            if (each->value->is_there)
                json_refuse(found, "\"%s\" is there twice", each->name);
            *each->value = found;
        }
        key = after_value(object.text, value);
    }
}

Json json_member(Json object, const char *name)
{
    Json value;
    JSON_FIND(object, {name, &value});
    return value;
}

static Json element_at(Json sibling, const char *at)
{
    return (Json){sibling.text, sibling.name, at, *at != ']'};
}

Json json_first(Json array)
{
    expect(array, *array.at == '[', "an array");
    return element_at(array, after_spaces(array.at + 1));
}

Json json_next(Json element)
{
    return element.is_there ? element_at(element, after_value(element.text, element.at)) : element;
}

uint32_t json_count(Json array)
{
    uint32_t count = 0;
    for (Json each = array.is_there ? json_first(array) : array; each.is_there;
         each = json_next(each))
        count++;
    return count;
}

const char *json_string(Json value)
{
    expect(value, *value.at == '"', "a string");
    char *string =
        attempt_allocate(value.text->attempt, after_string(value.text, value.at) - value.at);
    char *next = string;
    for (const char *at = value.at + 1; *at != '"';) {
        allow_cancel();
        if (*at == '\\')
            next = utf8_write(next, take_escape(value.text, &at));
        else
            *next++ = *at++;
    }
    return string;
}

Json json_parse_string(Json value)
{
    JsonText *text = ATTEMPT_ARRAY(value.text->attempt, JsonText, 1);
    *text = *value.text;
    text->start = json_string(value);
    text->is_translated = true;
    Json parsed = json_parse(text);
    parsed.name = value.name;
    return parsed;
}

/* 0 unless a whole integer is there. */
static size_t integer_length(const char *at, bool is_quoted)
{
    size_t length = *at == '-';
    if (!is_digit(at[length]))
        return 0;
    while (is_digit(at[length])) {
        allow_cancel();
        length++;
    }
    char after = at[length];
    return (is_quoted ? after == '"' : after != '.' && after != 'e' && after != 'E') ? length : 0;
}

const char *json_integer_digits(Json value)
{
    size_t length = integer_length(value.at, false);
    expect(value, length > 0, "an integer");
    return memcpy(attempt_allocate(value.text->attempt, length + 1), value.at, length);
}

int64_t json_integer(Json value, int64_t least, int64_t most)
{
    bool is_boolean = *value.at == 't' || *value.at == 'f';
    bool is_quoted = *value.at == '"';
    expect(value, is_boolean || integer_length(value.at + is_quoted, is_quoted), "an integer");
    int64_t integer = is_boolean ? *value.at == 't' : strtoll(value.at + is_quoted, NULL, 10);
    if (integer < least || integer > most)
        json_refuse(value, "\"%s\" holds a number outside %" PRId64 " to %" PRId64, value.name,
                    least, most);
    return integer;
}

JsonType json_type(Json value)
{
    switch (*value.at) {
    case 'n':
        return JSON_NULL;
    case 't':
    case 'f':
        return JSON_BOOLEAN;
    case '"':
        return JSON_STRING;
    case '[':
    case '{':
        return JSON_CONTAINER;
    default:
        return integer_length(value.at, false) ? JSON_INTEGER : JSON_REAL;
    }
}

static const char *number_text(Json value)
{
    char first = *value.at;
    expect(value, is_digit(first) || first == '-' || first == 'N' || first == 'I', "a number");
    return value.at;
}

double json_double(Json value)
{
    return strtod(number_text(value), NULL);
}

void json_expect_count(Json array, uint32_t count)
{
    expect(array, *array.at == '[', "an array");
    uint32_t found = json_count(array);
    if (found != count)
        json_refuse(array, "the length of \"%s\" is %u, not %u", array.name, found, count);
}

int32_t *json_integers(Json array, uint32_t count, int32_t least, int32_t most)
{
    json_expect_count(array, count);
    int32_t *integers = ATTEMPT_ARRAY(array.text->attempt, int32_t, count);
    Json each = json_first(array);
    for (uint32_t i = 0; i < count; i++, each = json_next(each))
        integers[i] = (int32_t)json_integer(each, least, most);
    return integers;
}

float *json_floats(Json array, uint32_t count)
{
    json_expect_count(array, count);
    float *floats = ATTEMPT_ARRAY(array.text->attempt, float, count);
    Json each = json_first(array);
    for (uint32_t i = 0; i < count; i++, each = json_next(each))
        floats[i] = strtof(number_text(each), NULL);
    return floats;
}
