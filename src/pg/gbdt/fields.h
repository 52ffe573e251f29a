/* Between a model's fields and the columns of a table or a row. */
#pragma once

#include "gbdt/model/model.h"
#include "pg/arguments/columns.h"

/* FIELD_KINDS for a type that cannot be a feature. */
FieldKind field_kind_of(Oid type);
const char *field_kind_name(FieldKind kind);
ColumnKind column_kind_for(FieldKind kind);

/* The column of this name, or failing that in another letter case. Doubles are an error. */
AttrNumber sole_column(const Discovery *discovery, const char *name);

/* Adds a column for each field, in their order; for a sparse one, its indexes and then its values.
 */
void take_fields(Discovery *discovery, const Model *model);
