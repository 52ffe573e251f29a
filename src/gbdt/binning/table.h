/*
 * How the columns of an input become a model's features. This is done on the host.
 *
 * A field is a column that the model reads, or the two columns of a sparse vector. A number or a
 * category is one feature, and an array is a feature for each element. An entry is an element of an
 * array that is present, with its feature.
 */
#pragma once

#include "engine/algorithm/algorithm.h"
#include "gbdt/binning/ops.h"
#include "gbdt/parameters.h"

#define MAX_ENTRIES 1000000000

typedef struct Entries {
    uint32_t *first;
    uint32_t *features;
    double *values;
    uint32_t rows;
} Entries;

/* The values of a column that are none of its categories. */
typedef struct Unseen {
    const char *column;
    const char *example;
    uint64_t values;
    uint64_t rows;
} Unseen;

typedef struct Table {
    Model model;
    int *field_columns;    /* each field's first in the input */
    UsedFeatures features; /* the passes number them by their place here */
    Entries entries[MAX_INPUTS];
    Unseen *unseen; /* for each column that has any, in the input that was last unpacked */
    uint32_t unseen_count;
    bool is_updated; /* so the model learns the new categories of its training rows */
} Table;

/* Opens the model that is among the job's inputs. */
Table *table_open(Assignment *assignment);

/* For training: finds categories and widths, drops near-unique text, and lists the features. */
bool table_discover(Assignment *assignment, const Input *input, bool keeps_all, Table *table);

/* For updating: keeps the model's fields, and lists the features. */
bool table_resume(Assignment *assignment, const Input *input, Table *table);

/* Turns categories into codes, in place, and arrays into entries. */
bool table_unpack(Assignment *assignment, Table *table, int input);

/* Uses up the input's entries. */
bool table_upload(Assignment *assignment, Table *table, int input, Values *values);
void values_release(Workspace *device, const Values *values);

static inline const Field *table_field(const Table *table, uint32_t feature)
{
    return model_field_of(&table->model, table->features.features[feature]);
}

static inline NumberList *list_at(const Chunk *chunk, int column, uint32_t row)
{
    return chunk_is_null(chunk, column, row) ? NULL : chunk_value(chunk, column, row)->list;
}
