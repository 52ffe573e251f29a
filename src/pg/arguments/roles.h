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

/* The <role>_column argument of each role. */
const NullableDatum *role_arguments(const Call *call, const Role *roles, int count);

/* Keeps the columns that are named for some roles from being found for others. */
void set_aside_named_roles(InputTable *table, const Role *roles, const NullableDatum *names,
                           int count);

AttrNumber find_role(const InputTable *table, const Role *role, NullableDatum name);
AttrNumber require_role(const InputTable *table, const Role *role, NullableDatum name);

/*
 * Two roles that go together, such as an edge's ends. Their usual names are listed in step, so that
 * each has its partner at the same place. Either column may be missing.
 */
void find_pair_of_roles(const InputTable *table, const Role pair[2], const NullableDatum names[2],
                        AttrNumber found[2]);

/*
 * For a role that only some types can play, and that may also be found by its type alone. The first
 * goes by the usual names. The second takes the only column that suits, and if there is none its
 * error says that there is no column of `what`.
 */
AttrNumber find_typed_role(const InputTable *table, const Role *role, bool (*suits)(Oid type));
AttrNumber require_only_column(const InputTable *table, const Role *role, bool (*suits)(Oid type),
                               const char *what, const char *hint);

/* An id is the primary key or `id`. The second is for calls that do not need to know which. */
AttrNumber require_id_column(const InputTable *table, NullableDatum name);
void set_aside_id_columns(InputTable *table, NullableDatum name);

/* As column_add, but it checks the column's type. */
int take_role(InputTable *table, const Role *role, ColumnKind kind, AttrNumber attribute);

/* The parts of the functions above, for a role with rules of its own. A name may differ in letter
 * case. */
AttrNumber column_named(const InputTable *table, const Role *role, const char *name);
AttrNumber column_by_usual_name(const InputTable *table, const Role *role);
bool column_can_be(const InputTable *table, AttrNumber attribute, ColumnKind kind);
const char *types_of_kind(ColumnKind kind);

/* In any letter case. The second takes a column's name apart, as "cell_lat" or "decimalLatitude".
 */
bool is_one_of(const char *name, const char *const *names);
bool has_word(const char *name, const char *const *words);

/* Whichever of the two is valid. If both are, the error offers the first. */
AttrNumber sole_candidate(const InputTable *table, const Role *role, AttrNumber found,
                          AttrNumber another);

/* These two look among all columns, for a name that comes from no <role>_column argument. */
AttrNumber find_column(const InputTable *table, const char *name);
AttrNumber require_column(const InputTable *table, const char *name, const char *argument);

/* `hint` is NULL for the usual one. */
void refuse_missing_role(const InputTable *table, const Role *role, const char *hint)
    __attribute__((noreturn));
void refuse_role_type(const InputTable *table, const Role *role, AttrNumber attribute,
                      const char *wanted, const char *hint) __attribute__((noreturn));
