/* Matches a model's features, label, weight and group with the columns of a table or a row. */
#pragma once

#include "gbdt/parameters.h"
#include "pg/arguments/roles.h"

/* FIELD_KINDS for a type that cannot be a feature. */
FieldKind field_kind_of(Oid type);
const char *field_kind_name(FieldKind kind);

/* Adds a column for each field, in order; for a sparse one, its indexes and then its values. */
void take_fields(InputTable *table, const Model *model);

/*
 * For training, once the columns are taken: values that SQL calls equal become one category or
 * class. `validation` may be NULL, and must be read after `data`.
 */
void unify_spellings(InputTable *data, InputTable *validation);

/* For the model that was then trained, so that a column of plain text may have those spellings. */
void keep_aliases(Model *model, const InputTable *data);

#define NO_ROLES ((RoleColumns){NO_COLUMN, NO_COLUMN, NO_COLUMN, NO_COLUMN})

/* A number, which money is too, a boolean or a category; anything else is an error. */
FieldKind label_kind_of(const InputTable *table, AttrNumber attribute);

/* Adds the columns that the model names, after its fields'. Rows with a NULL in one are skipped. */
RoleColumns take_targets(InputTable *table, const Model *model);
#define TARGET_ROLES "label, weight or group"

/* For a trained model: the call may name other columns, and a weight that is not there is dropped.
 */
void name_targets(Model *model, const InputTable *data, const Call *call);
