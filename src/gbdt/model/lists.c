#include "gbdt/model/lists.h"

#include <math.h>
#include <stdlib.h>

#include "common/ordering.h"

bool array_fits(const Field *field, size_t length, Error *error)
{
    if (length == field->width || length == 0 || field->kind == FIELD_RAGGED_ARRAY)
        return true;
    *error = error_make(SQLSTATE_ARRAY_MISMATCH, "\"%s\" holds an array of %zu elements",
                        field->name, length);
    error_hint(error, "The model takes arrays of %u.", field->width);
    return false;
}

static bool lengths_fit(const Field *field, size_t indexes, size_t values, Error *error)
{
    if (indexes != values) {
        *error = error_make(SQLSTATE_ARRAY_MISMATCH,
                            "a row has %zu elements in \"%s\" but %zu in \"%s\"", indexes,
                            field->index_name, values, field->name);
        error_hint(error, "Give each index one value.");
    } else if (values > MAX_SPARSE_ENTRIES) {
        *error = error_make(SQLSTATE_LIMIT_EXCEEDED, "a row has %zu elements in \"%s\"", values,
                            field->name);
        error_hint(error, "A sparse row may have at most %d.", MAX_SPARSE_ENTRIES);
    }
    return indexes == values && values <= MAX_SPARSE_ENTRIES;
}

bool sparse_entries(const Field *field, NumberList *indexes, NumberList *values,
                    SparseEntry *entries, Error *error)
{
    size_t count = list_count(values);
    if (!lengths_fit(field, list_count(indexes), count, error))
        return false;
    bool ascending = true;
    for (size_t i = 0; i < count; i++) {
        double index = list_items(indexes)[i];
        if (!(index >= 0 && index <= MAX_SPARSE_INDEX) || index != (uint32_t)index) {
            *error = error_make(SQLSTATE_OUT_OF_RANGE, "\"%s\" holds the index %s",
                                field->index_name, isnan(index) ? "NULL" : spell_real(index).text);
            error_hint(error, "Use whole numbers from 0 to %d.", MAX_SPARSE_INDEX);
            return false;
        }
        entries[i] = (SparseEntry){(uint32_t)index, list_items(values)[i]};
        ascending &= i == 0 || entries[i - 1].index < entries[i].index;
    }
    if (ascending)
        return true;
    qsort(entries, count, sizeof *entries, compare_numbers);
    for (size_t i = 1; i < count; i++)
        if (entries[i - 1].index == entries[i].index) {
            *error = error_make(SQLSTATE_INVALID_VALUE, "a row has the index %u twice in \"%s\"",
                                entries[i].index, field->index_name);
            error_hint(error, "Add up its values first.");
            return false;
        }
    return true;
}
