/*
 * People declare a function IMMUTABLE to make it quick, or to index it, though it looks a speed up
 * in a table or reads the tenant from a setting. A plain SELECT still gives them the right rows, so
 * a resident input should too.
 *
 * A body can be in any language and is only text, so it is read as a list of words, with those of
 * its comments and strings. It is suspect if it could name a table, run a query that it has put
 * together, ask what time it is, or call something that is suspect or not immutable. A false
 * alarm costs only speed.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_class.h"
#include "catalog/pg_language.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "parser/scansup.h"
#include "pg/compat.h"
#include "pg/read/function_text.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

typedef struct Inquiry {
    bool (*builtin_is_pure)(Oid function);
    List *seen;
} Inquiry;

static bool is_suspect(Oid function, Inquiry *inquiry);

static bool is_word_character(char character)
{
    return isalnum((unsigned char)character) || character == '_' || IS_HIGHBIT_SET(character);
}

/* Returns the next name, as the parser would spell it, or NULL at the end. `after` is what follows.
 */
static char *next_word(const char **text, const char **after)
{
    const char *start = *text;
    while (*start && *start != '"' && !is_word_character(*start))
        start++;
    if (!*start)
        return NULL;
    const char *end = start + 1;
    if (*start == '"') {
        /* A quote may be a stray one, so the words within it are read next all the same. */
        *text = end;
        while (*end && *end != '"' && end - start < NAMEDATALEN)
            end++;
        *after = end + (*end == '"');
        return pnstrdup(start + 1, end - start - 1);
    }
    while (is_word_character(*end) || *end == '$')
        end++;
    *text = *after = end;
    return downcase_truncate_identifier(start, (int)(end - start), false);
}

/* A comment may hide the parenthesis. */
static bool starts_arguments(const char *text)
{
    text += strspn(text, " \t\r\n");
    return *text == '(' || strncmp(text, "/*", 2) == 0 || strncmp(text, "--", 2) == 0;
}

static bool is_among(const char *word, const char *const *words)
{
    while (*words && strcmp(word, *words) != 0)
        words++;
    return *words != NULL;
}

static bool names_a_table(const char *word)
{
    CatCList *relations = SearchSysCacheList1(RELNAMENSP, CStringGetDatum(word));
    bool is_table = relations->n_members > 0;
    ReleaseSysCacheList(relations);
    return is_table;
}

/* These are stable for no more than a setting, and share a name that most bodies use. */
static bool is_harmless(Oid function)
{
    return function == F_LENGTH_BYTEA_NAME || function == F_NUMERIC_MONEY ||
           function == F_FORMAT_TEXT || function == F_FORMAT_TEXT_ANY || function == F_CONCAT ||
           function == F_CONCAT_WS;
}

/* One that the role may not call would be an error, which a resident input must not spare it. */
static bool callee_is_suspect(Oid function, Inquiry *inquiry)
{
    if (function < FirstNormalObjectId)
        return !inquiry->builtin_is_pure(function) && !is_harmless(function);
    return func_volatile(function) != PROVOLATILE_IMMUTABLE ||
           object_aclcheck(ProcedureRelationId, function, GetUserId(), ACL_EXECUTE) !=
               ACLCHECK_OK ||
           is_suspect(function, inquiry);
}

/* Which of several with one name is meant is not known, so any of them makes the name suspect. */
static bool names_a_mutable_function(const char *word, Inquiry *inquiry)
{
    CatCList *functions = SearchSysCacheList1(PROCNAMEARGSNSP, CStringGetDatum(word));
    bool has_suspect = false;
    for (int i = 0; i < functions->n_members && !has_suspect; i++)
        has_suspect = callee_is_suspect(
            ((Form_pg_proc)GETSTRUCT(&functions->members[i]->tuple))->oid, inquiry);
    ReleaseSysCacheList(functions);
    return has_suspect;
}

/* Only users' operators count, since PostgreSQL's own are at worst stable for the time zone. */
static bool has_mutable_operator(const char *text, Inquiry *inquiry)
{
    static const char signs[] = "+-*/<>=~!@#%^&|`?";
    bool has_suspect = false;
    for (size_t length; *(text += strcspn(text, signs)) && !has_suspect; text += length) {
        CHECK_FOR_INTERRUPTS();
        length = Min(strspn(text, signs), NAMEDATALEN - 1);
        CatCList *operators =
            SearchSysCacheList1(OPERNAMENSP, CStringGetDatum(pnstrdup(text, length)));
        for (int i = 0; i < operators->n_members && !has_suspect; i++) {
            Oid function = ((Form_pg_operator)GETSTRUCT(&operators->members[i]->tuple))->oprcode;
            has_suspect = function >= FirstNormalObjectId && callee_is_suspect(function, inquiry);
        }
        ReleaseSysCacheList(operators);
    }
    return has_suspect;
}

static bool text_is_suspect(const char *text, Inquiry *inquiry)
{
    static const char *const readers[] = {"from", "table", NULL};
    static const char *const mutables[] = {"execute",
                                           "current_date",
                                           "current_time",
                                           "current_timestamp",
                                           "localtime",
                                           "localtimestamp",
                                           "now",
                                           "today",
                                           "tomorrow",
                                           "yesterday",
                                           NULL};
    bool reads_rows = false;
    bool has_table = false;
    for (const char *rest = text, *word, *after; (word = next_word(&rest, &after));) {
        CHECK_FOR_INTERRUPTS();
        reads_rows |= is_among(word, readers);
        has_table = has_table || names_a_table(word);
        bool is_call = starts_arguments(after);
        if ((reads_rows && has_table) || is_among(word, mutables) ||
            (is_call && names_a_mutable_function(word, inquiry)))
            return true;
    }
    return has_mutable_operator(text, inquiry);
}

static const char *described_by(Oid describer, Oid function)
{
    return TextDatumGetCString(OidFunctionCall1(describer, ObjectIdGetDatum(function)));
}

/* Its body, unless that is in C, and its default arguments. */
static const char *text_of(Oid function)
{
    HeapTuple entry = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
    if (!entry)
        return "";
    Oid language = ((Form_pg_proc)GETSTRUCT(entry))->prolang;
    bool has_defaults = ((Form_pg_proc)GETSTRUCT(entry))->pronargdefaults > 0;
    bool is_null;
    Datum source = SysCacheGetAttr(PROCOID, entry, Anum_pg_proc_prosrc, &is_null);
    const char *body = language == ClanguageId || language == INTERNALlanguageId
                           ? ""
                           : TextDatumGetCString(source);
    SysCacheGetAttr(PROCOID, entry, Anum_pg_proc_prosqlbody, &is_null);
    ReleaseSysCache(entry);
    return psprintf("%s %s", is_null ? body : described_by(F_PG_GET_FUNCTION_SQLBODY, function),
                    has_defaults ? described_by(F_PG_GET_FUNCTION_ARGUMENTS, function) : "");
}

static bool is_suspect(Oid function, Inquiry *inquiry)
{
    check_stack_depth();
    if (list_member_oid(inquiry->seen, function))
        return false;
    inquiry->seen = lappend_oid(inquiry->seen, function);
    return text_is_suspect(text_of(function), inquiry);
}

bool function_seems_mutable(Oid function, bool (*builtin_is_pure)(Oid function))
{
    return is_suspect(function, &(Inquiry){builtin_is_pure, NIL});
}
