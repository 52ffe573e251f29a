/* The columns of a table that are not features: its label, weight, group and id. */
#pragma once

#include "gbdt/parameters.h"
#include "pg/arguments/roles.h"
#include "pg/gbdt/fields.h"

#define NO_ROLES ((RoleColumns){NO_COLUMN, NO_COLUMN, NO_COLUMN, NO_COLUMN})

/* A number, boolean or category; anything else is an error. */
FieldKind label_kind_of(const InputTable *table, AttrNumber attribute);

/* Adds the columns that the model names, after its fields'. Rows with a NULL in one are skipped. */
RoleColumns take_targets(InputTable *table, const Model *model);
#define TARGET_ROLES "label, weight or group"
