/*
 * Finds which column plays each role. What is not clear is an error, not a guess.
 *
 * The argument <role>_column names the column, or is '' to do without, or NULL to look for it by
 * the role's usual names among the columns that are not taken. No column is InvalidAttrNumber.
 */
#pragma once

#include "pg/arguments/arguments.h"

typedef struct Role {
    const char *name;
    const char *const *usual_names; /* optional; the first wins over the rest */
    const char *if_missing;         /* optional words to follow "has no <role> column" */
} Role;

#define USUALLY(...) .usual_names = NAMES(__VA_ARGS__)

/* Keeps the columns that are named for some roles from being found for others. */
void set_aside_named_roles(InputTable *table, const Role *roles, const NullableDatum *names,
                           int count);

AttrNumber find_role(const InputTable *table, const Role *role, NullableDatum name);
AttrNumber require_role(const InputTable *table, const Role *role, NullableDatum name);

/* The one column that is free. If there is none, the error says that there is no column of `what`.
 */
AttrNumber require_only_column(const InputTable *table, const Role *role, const char *what,
                               const char *hint);

/* An id is the primary key, or else `id`. The second insists on one, unless `name` is ''. */
AttrNumber find_id_column(const InputTable *table, NullableDatum name);
AttrNumber require_id_column(const InputTable *table, NullableDatum name);

/* As column_add, but it checks the column's type. */
int take_role(InputTable *table, const Role *role, ColumnKind kind, AttrNumber attribute);

/* The steps of those, for a role with rules of its own. A name may differ in letter case. */
AttrNumber column_named(const InputTable *table, const Role *role, const char *name);
AttrNumber column_by_usual_name(const InputTable *table, const Role *role);
bool column_can_be(const InputTable *table, AttrNumber attribute, ColumnKind kind);
const char *types_of_kind(ColumnKind kind);

/* These two look among all columns, for a name that comes from no <role>_column argument. */
AttrNumber find_column(const InputTable *table, const char *name);
AttrNumber require_column(const InputTable *table, const char *name, const char *argument);

/* `hint` is NULL for the usual one. */
void refuse_missing_role(const InputTable *table, const Role *role, const char *hint)
    __attribute__((noreturn));
void refuse_role_type(const InputTable *table, const Role *role, AttrNumber attribute,
                      const char *wanted, const char *hint) __attribute__((noreturn));
