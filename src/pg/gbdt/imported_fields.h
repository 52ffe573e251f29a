/* A file does not say what types its features had, so their columns need more care. */
#pragma once

#include "gbdt/model/model.h"
#include "pg/read/input_table.h"

/*
 * The column whose name LightGBM would have spelled so, or InvalidAttrNumber. It serves any model,
 * since one that is updated no longer says where it came from.
 */
AttrNumber find_respelled_column(const InputTable *table, const char *name);

/* Refuses a column whose values would not reach the model as they reached its source. */
void check_imported_column(const InputTable *table, AttrNumber attribute, const Model *model,
                           const Field *field);
