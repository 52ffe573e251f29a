/*
 * People declare a function IMMUTABLE to make it quick, or to index it, though it looks a speed up
 * in a table or reads the tenant from a setting. A plain SELECT still gives them the right rows, so
 * a resident input should too.
 *
 * A body can be in any language and is only text, so it is read as a list of words, with those of
 * its comments and strings. It is suspect if it could name a table, run a query that it has put
 * together, ask who or when it is, or call something that is suspect or not immutable. A false
 * alarm costs only speed.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_class.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "parser/scansup.h"
#include "pg/read/function_text.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/fmgroids.h"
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

/* Returns the next name, as the parser would spell it, or NULL at the end. */
static char *next_word(const char **text)
{
    const char *start = *text;
    while (*start && *start != '"' && !is_word_character(*start))
        start++;
    if (!*start)
        return NULL;
    /* A quote may be a stray one, so the words within it are read next all the same. */
    const char *end = start + 1;
    while (*end &&
           (*start == '"' ? *end != '"' && end - start < NAMEDATALEN : is_word_character(*end)))
        end++;
    *text = *start == '"' ? start + 1 : end;
    if (*start == '"')
        return pnstrdup(start + 1, end - start - 1);
    return downcase_truncate_identifier(start, (int)(end - start), false);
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

/* Which of several with one name is meant is not known, so any that could be pure excuses the name.
 */
static bool names_a_mutable_function(const char *word, Inquiry *inquiry)
{
    CatCList *functions = SearchSysCacheList1(PROCNAMEARGSNSP, CStringGetDatum(word));
    bool could_be_pure = functions->n_members == 0;
    bool has_suspect = false;
    for (int i = 0; i < functions->n_members && !has_suspect; i++) {
        Form_pg_proc function = (Form_pg_proc)GETSTRUCT(&functions->members[i]->tuple);
        if (function->oid < FirstNormalObjectId)
            could_be_pure |= inquiry->builtin_is_pure(function->oid);
        else if (function->provolatile == PROVOLATILE_IMMUTABLE)
            could_be_pure = !(has_suspect = is_suspect(function->oid, inquiry));
    }
    ReleaseSysCacheList(functions);
    return !could_be_pure;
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
    for (const char *word; (word = next_word(&text));) {
        CHECK_FOR_INTERRUPTS();
        reads_rows |= is_among(word, readers);
        has_table = has_table || names_a_table(word);
        bool is_call = text[strspn(text, " \t\r\n\"")] == '(';
        if ((reads_rows && has_table) || is_among(word, mutables) ||
            (is_call && names_a_mutable_function(word, inquiry)))
            return true;
    }
    return false;
}

/* NULL for a function in C. */
static const char *body_of(Oid function)
{
    HeapTuple entry = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
    if (!entry)
        return NULL;
    Oid language = ((Form_pg_proc)GETSTRUCT(entry))->prolang;
    bool is_null;
    Datum source = SysCacheGetAttr(PROCOID, entry, Anum_pg_proc_prosrc, &is_null);
    const char *body = TextDatumGetCString(source);
    SysCacheGetAttr(PROCOID, entry, Anum_pg_proc_prosqlbody, &is_null);
    ReleaseSysCache(entry);
    if (!is_null)
        return TextDatumGetCString(
            OidFunctionCall1(F_PG_GET_FUNCTION_SQLBODY, ObjectIdGetDatum(function)));
    return language == ClanguageId || language == INTERNALlanguageId ? NULL : body;
}

static bool is_suspect(Oid function, Inquiry *inquiry)
{
    check_stack_depth();
    if (list_member_oid(inquiry->seen, function))
        return false;
    inquiry->seen = lappend_oid(inquiry->seen, function);
    const char *body = body_of(function);
    return body && text_is_suspect(body, inquiry);
}

bool function_seems_mutable(Oid function, bool (*builtin_is_pure)(Oid function))
{
    return is_suspect(function, &(Inquiry){builtin_is_pure, NIL});
}
