/* Between a model's fields and the columns of a table or a row. */
#pragma once

#include "gbdt/model/model.h"
#include "pg/read/input_table.h"

/* FIELD_KINDS for a type that cannot be a feature. */
FieldKind field_kind_of(Oid type);
const char *field_kind_name(FieldKind kind);

/* Adds a column for each field, in order; for a sparse one, its indexes and then its values. */
void take_fields(InputTable *table, const Model *model);
