#include "postgres.h"

#include "pg/bytes.h"
#include "pg/gbdt/constraints.h"
#include "utils/numeric.h"

static void add_constraint(const Option *option, uint32_t column, uint32_t element,
                           JsonbValue *value, StringInfo constraints)
{
    MonotoneConstraint constraint = {
        column, element, (int64_t)option_number(&(Option){option->key, WHOLE(0, -1, 1)}, value)};
    append_bytes(constraints, BYTES_OF(constraint));
}

/* A column's name, or an array's with a subscript. */
static const Field *field_named(const Option *option, const Model *draft, const char *name,
                                uint32_t *element)
{
    const Field *found = NULL;
    for (const Field *field = draft->fields; field < draft->fields + draft->field_count; field++) {
        size_t length = strlen(field->name);
        if (strcmp(field->name, name) == 0) {
            *element = WHOLE_FIELD;
            return field;
        }
        if (!field_is_list(field->kind) || strncmp(field->name, name, length) != 0 ||
            name[length] != '[')
            continue;
        char *end;
        long place = strtol(name + length + 1, &end, 10) - field_subscript(field, field->first);
        if (strcmp(end, "]") == 0 && place >= 0 && place < INT32_MAX) {
            *element = (uint32_t)place;
            found = field;
        }
    }
    if (!found)
        option_refuse(option, option->json, psprintf("\"%s\" is not among the features.", name));
    return found;
}

void read_constraints(const Option *option, const Model *draft, StringInfo constraints)
{
    JsonbValue *given = option->json;
    ListCell *cell;
    if (json_is_object(given)) {
        foreach (cell, json_members(given)) {
            JsonMember *member = lfirst(cell);
            uint32_t element;
            const Field *field = field_named(option, draft, member->key, &element);
            add_constraint(option, field - draft->fields, element, &member->value, constraints);
        }
        return;
    }
    List *items = NIL;
    if (given->type != jbvString)
        items = option_items(option, given);
    char *rest = given->type == jbvString ? option_text(option, given) : "";
    for (char *word; (word = strtok_r(rest, "(), ", &rest));) {
        CHECK_FOR_INTERRUPTS();
        if (strcmp(word, "0") != 0 && strcmp(word, "1") != 0 && strcmp(word, "-1") != 0)
            option_refuse(option, given,
                          "Write it like {\"rooms\": 1, \"age\": -1}, or [1, 0, -1].");
        JsonbValue *item = palloc(sizeof *item);
        *item = (JsonbValue){.type = jbvNumeric,
                             .val.numeric = int64_to_numeric(strtol(word, NULL, 10))};
        items = lappend(items, item);
    }
    foreach (cell, items)
        add_constraint(option, BY_POSITION, foreach_current_index(cell), lfirst(cell), constraints);
}
