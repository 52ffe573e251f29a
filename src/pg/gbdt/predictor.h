/* A model that is unpacked once a query, and the row that it is looking at. */
#pragma once

#include "access/htup.h"
#include "fmgr.h"
#include "gbdt/model/forest.h"
#include "pg/columns.h"
#include "utils/array.h"

typedef struct Predictor {
    MemoryContext context;
    Model model;
    UsedFeatures used;
    Forest forest;
    uint32_t *first_used;  /* for each field and the end, a place in `used` */
    NameIndex *categories; /* for each field */
    double *slots;
    double *margins;

    /* The type of the last row, and where the fields are in it. */
    MemoryContext row_context;
    uint64 row_type_identifier;
    TupleDesc row_type;
    ColumnList columns;
    Datum *values;
    bool *nulls;
} Predictor;

/* For the model that is the call's first argument. */
Predictor *predictor_for(FunctionCallInfo fcinfo);

void predictor_load_row(Predictor *predictor, HeapTupleHeader row);
void predictor_load_array(Predictor *predictor, Datum array);
Margins predictor_margins(Predictor *predictor);
