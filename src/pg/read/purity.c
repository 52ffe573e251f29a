/*
 * A query is pure if its result is a function of its tables' rows, of its own text, and of a few
 * things that are cheap to put in a key. It then need not be run again to learn that its result is
 * the same.
 *
 * Immutable functions are taken at their word, unless their text belies it. Stable ones may read
 * any table or setting, so they are impure, but for some of PostgreSQL's own whose reasons are
 * known. Most stable calls have no columns in them, and simplify.c has replaced those with their
 * values.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "access/transam.h"
#include "catalog/pg_class.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "pg/compat.h"
#include "pg/read/columns.h"
#include "pg/read/function_text.h"
#include "pg/read/purity.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

bool is_user_defined(Oid object)
{
    return object >= FirstNormalObjectId;
}

/*
 * Those that take a time may read the time zone, its abbreviations and the styles. One that makes a
 * time of text is not among them, since the text may be "today".
 */
static bool depends_only_on_settings(Oid function)
{
    Oid *types;
    int count;
    bool takes_time = false;
    get_func_signature(function, &types, &count);
    for (int i = 0; i < count; i++) {
        takes_time |= type_is_time(types[i]) || types[i] == INTERVALOID;
        if (!type_is_time(types[i]) && types[i] != INTERVALOID && types[i] != TEXTOID &&
            types[i] != INT4OID)
            return false;
    }
    /* These two measure from today. */
    return takes_time && function != F_AGE_TIMESTAMP && function != F_AGE_TIMESTAMPTZ;
}

static bool builtin_is_pure(Oid function)
{
    char volatility = func_volatile(function);
    return volatility == PROVOLATILE_IMMUTABLE || function == F_ENUM_OUT || function == F_ENUM_IN ||
           (volatility == PROVOLATILE_STABLE && depends_only_on_settings(function));
}

static bool note_function(Oid function, void *context)
{
    Purity *purity = context;
    char volatility = func_volatile(function);
    purity->needs_leader |= func_parallel(function) != PROPARALLEL_SAFE;
    purity->is_volatile |= volatility == PROVOLATILE_VOLATILE;
    if (is_user_defined(function)) {
        /* An aggregate is called immutable whatever it is made of. */
        purity->is_impure = purity->is_impure || volatility != PROVOLATILE_IMMUTABLE ||
                            get_func_prokind(function) != PROKIND_FUNCTION ||
                            function_seems_mutable(function, builtin_is_pure);
        purity->reads_catalogs = purity->reads_settings = true;
    } else {
        purity->is_impure |= !builtin_is_pure(function);
        /* Some of these are called immutable, and obey a setting all the same. */
        purity->reads_settings |= depends_only_on_settings(function) || function == F_QUOTE_IDENT ||
                                  get_func_rettype(function) == CSTRINGOID;
    }
    return false;
}

/* These of PostgreSQL's aggregates write their values as text, by any type's function. */
static bool is_json_type(Oid type)
{
    return type == JSONOID || type == JSONBOID;
}

static void note_type(Oid type, Purity *purity)
{
    /* Users' types bring labels and comparisons of their own. */
    purity->reads_catalogs |= is_user_defined(type);
    purity->is_impure |= type == REGCONFIGOID || type == REGDICTIONARYOID;
}

static bool has_changing_rows(const RangeTblEntry *entry)
{
    return entry->rtekind == RTE_RELATION
               ? entry->tablesample || entry->relkind == RELKIND_SEQUENCE ||
                     entry->relkind == RELKIND_FOREIGN_TABLE
               : entry->rtekind == RTE_TABLEFUNC || entry->rtekind == RTE_NAMEDTUPLESTORE;
}

static void note_node(Node *node, Purity *purity)
{
    switch (nodeTag(node)) {
    case T_Var: {
        AttrNumber attribute = ((Var *)node)->varattno;
        purity->is_impure |= attribute < 0 && attribute != SelfItemPointerAttributeNumber &&
                             attribute != TableOidAttributeNumber;
        note_type(exprType(node), purity);
        break;
    }
    case T_CoerceViaIO:
        purity->reads_settings = true;
        note_type(exprType(node), purity);
        break;
    case T_FuncExpr:
    case T_Const:
        note_type(exprType(node), purity);
        break;
    case T_Aggref:
    case T_WindowFunc:
        purity->is_impure |= is_json_type(exprType(node));
        break;
    case T_CoerceToDomain:
        purity->is_impure = purity->needs_leader = true;
        break;
    case T_SQLValueFunction:
    case T_XmlExpr:
        purity->is_impure = true;
        break;
    case T_FromExpr:
        purity->has_filter |= ((FromExpr *)node)->quals != NULL;
        break;
    default:
        purity->is_impure |= is_sql_json(node);
    }
}

static bool note_tree(Node *node, void *context)
{
    Purity *purity = context;
    if (!node)
        return false;
    if (IsA(node, RangeTblEntry)) {
        purity->is_impure |= has_changing_rows((RangeTblEntry *)node);
        purity->has_filter |= ((RangeTblEntry *)node)->securityQuals != NIL;
        return false;
    }
    if (IsA(node, Query)) {
        Query *query = (Query *)node;
        /* Which rows a limit keeps may depend on the plan, and locking rows is a side effect. */
        purity->is_impure |= query->limitCount || query->limitOffset || query->rowMarks;
        purity->is_volatile |= query->rowMarks != NIL;
        return query_tree_walker(query, note_tree, context,
                                 QTW_EXAMINE_RTES_BEFORE | QTW_IGNORE_JOINALIASES);
    }
    check_functions_in_node(node, note_function, context);
    note_node(node, purity);
    return expression_tree_walker(node, note_tree, context);
}

Purity purity_of(Query *query)
{
    Purity purity = {0};
    note_tree((Node *)query, &purity);
    return purity;
}
