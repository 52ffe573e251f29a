/* An unpacked model, and the row that it is looking at. */
#pragma once

#include "access/htup.h"
#include "gbdt/model/vector_forest.h"
#include "pg/read/input_table.h"
#include "pg/sql_function.h"

/* Where a model's fields are in rows of one type. */
typedef struct Binding {
    MemoryContext context;
    uint64 type_identifier;
    TupleDesc type;
    ColumnList columns;
    Datum *values; /* of the last row */
    bool *nulls;
} Binding;

#define KEPT_BINDINGS 4

typedef struct Predictor {
    MemoryContext context;
    Model model;
    UsedFeatures used;
    Forest forest;
    VectorForest vectors;
    uint32_t *first_used;  /* for each field and the end, a place in `used` */
    NameIndex *categories; /* for each field */
    double *slots;
    double *margins;
    Binding bindings[KEPT_BINDINGS];
    uint32_t bindings_made;
    Binding *row;
} Predictor;

/* For the model that is the call's first argument. It is good until the next such call. */
Predictor *predictor_for(FunctionCallInfo fcinfo);

void predictor_load_row(Predictor *predictor, HeapTupleHeader row);
void predictor_load_array(Predictor *predictor, Datum array);
Margins predictor_margins(Predictor *predictor);
