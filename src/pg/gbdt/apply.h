/* What the SQL functions that apply a model to a whole table share. */
#pragma once

#include "gbdt/parameters.h"
#include "pg/rows/row_function.h"

/* Returns false if there is no model, and so no rows. */
bool apply_open(const Call *call, Model *model, InputTable *data);

/* Takes the model's features and then the id. */
RoleColumns take_fields_and_id(const Call *call, InputTable *data, const Model *model);

/* The parameters begin with ApplyParameters. */
RowStream *apply_run(const Call *call, AlgorithmId algorithm, const Model *model,
                     const InputTable *data, Bytes parameters, ResultColumns result);
