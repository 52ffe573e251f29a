/* For an Algorithm's `accepts`. Backends check what users give; this only keeps the engine safe. */
#pragma once

#include <string.h>

#include "common/protocol.h"

#define KIND_BIT(kind) (1U << (kind))
#define NUMBER_CELLS KIND_BIT(CELL_NUMBER)
#define KEY_CELLS (NUMBER_CELLS | KIND_BIT(CELL_TEXT))

#define READ_PARAMETERS(name, order)                                                               \
    _Static_assert(sizeof(name) <= MAX_PARAMETER_BYTES, "must fit in a JobOrder");                 \
    memcpy(&(name), (order)->parameters, sizeof(name))

/* The shape of an input's rows, which has no columns if none were given. */
static inline const RowShape *input_shape(const JobOrder *order, int input)
{
    static const RowShape none;
    return order->inputs[input].kind == ROW_INPUT ? &order->inputs[input].shape : &none;
}

/* Any other byte in a bool is undefined behavior, so it is read as a byte. */
static inline bool is_flag(const bool *flag)
{
    return *(const unsigned char *)flag <= 1;
}

/* False for NaN. */
static inline bool is_between(double number, double least, double most)
{
    return number >= least && number <= most;
}

static inline bool has_column(const RowShape *shape, int column, unsigned kinds)
{
    return column >= 0 && column < shape->columns && (KIND_BIT(shape->kinds[column]) & kinds);
}

static inline bool may_have_column(const RowShape *shape, int column, unsigned kinds)
{
    return column == NO_COLUMN || has_column(shape, column, kinds);
}

/* So many columns of numbers, or of text where `text_columns` has the bit. */
static inline bool is_result_shape(const RowShape *shape, int columns, uint64_t text_columns)
{
    bool fits = shape->columns == columns;
    for (int column = 0; fits && column < columns; column++)
        fits = has_column(shape, column, text_columns >> column & 1 ? KEY_CELLS : NUMBER_CELLS);
    return fits;
}
