#include "engine/job/orders.h"

#include <string.h>

#define DECLARE(id, name) extern const Algorithm name;
#define LIST(id, name) [id] = &(name),

ALGORITHMS(DECLARE)
static const Algorithm *const algorithms[] = {ALGORITHMS(LIST)};

static bool is_valid_shape(const RowShape *shape, int most_columns)
{
    if (shape->columns <= 0 || shape->columns > most_columns)
        return false;
    RowShape rebuilt = {0};
    for (int column = 0; column < shape->columns; column++)
        shape_add(&rebuilt, shape->kinds[column] % CELL_KINDS);
    return memcmp(&rebuilt, shape, sizeof rebuilt) == 0;
}

static bool follows_rule(const InputOrder *given, const InputRule *rule)
{
    if (given->kind == NO_INPUT)
        return given->bytes == 0 && (rule->form == NOT_TAKEN || rule->is_optional);
    if (rule->form == ONE_VALUE)
        return given->kind == VALUE_INPUT && given->bytes <= INT32_MAX &&
               (given->bytes > SHORT_VALUE_BYTES || given->short_value[given->bytes] == '\0');
    return rule->form != NOT_TAKEN && given->kind == ROW_INPUT && given->expected_rows >= 0 &&
           is_valid_shape(&given->shape, MAX_COLUMNS);
}

const Algorithm *algorithm_for(const JobOrder *order)
{
    if (order->algorithm >= ALGORITHM_COUNT || order->device_choice > FALL_BACK_ON_CPU ||
        !is_valid_shape(&order->output, MAX_RESULT_COLUMNS))
        return NULL;
    const Algorithm *algorithm = algorithms[order->algorithm];
    for (int i = 0; i < MAX_INPUTS; i++)
        if (!follows_rule(&order->inputs[i], &algorithm->inputs[i]))
            return NULL;
    return algorithm->accepts(order) ? algorithm : NULL;
}
