/* An unpacked model, and the row that it is looking at. */
#pragma once

#include "access/htup.h"
#include "gbdt/model/vector_forest.h"
#include "pg/read/input_table.h"
#include "pg/sql_function.h"

/* A plain column of numbers that the model uses. Most are, so they have a short loop of their own.
 */
typedef struct NumberColumn {
    Oid type;
    uint32_t place;  /* among the used features */
    uint32_t offset; /* in a row without NULLs, if the binding has offsets */
    int16 attribute;
    int16 column;
} NumberColumn;

/* Where a model's fields are in rows of one type. */
typedef struct Binding {
    MemoryContext context;
    uint64 type_identifier;
    TupleDesc type;
    ColumnList columns;
    NumberColumn *numbers;
    int number_count;
    bool has_others;
    bool has_offsets; /* the model reads only numbers, and only columns of fixed width lead to them
                       */
    Datum *values;    /* of the last row */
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

/* Fills in the binding's values, which loading a row may not have needed. */
void predictor_deform_row(const Predictor *predictor, HeapTupleHeader row);
void predictor_load_array(Predictor *predictor, Datum array);
Margins predictor_margins(Predictor *predictor);
