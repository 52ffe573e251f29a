#include "graph/given_ids.h"

#include <string.h>

#include "graph/parameters.h"

static const Dictionary *dictionary_of(const Assignment *assignment)
{
    return assignment->inputs[GRAPH_EDGES].dictionary;
}

int64_t given_id(const Assignment *assignment, size_t cell)
{
    const Input *ids = &assignment->inputs[GRAPH_IDS];
    int64_t value = ((const Value *)ids->value)[cell].integer;
    if (!dictionary_of(assignment))
        return value;
    /* A value is followed by a NUL, so any offset gives a string. */
    int64_t offset = (int64_t)LESSER((uint64_t)value, ids->value_bytes);
    int64_t number = dictionary_find(dictionary_of(assignment), ids->value + offset);
    return number >= 0 ? number : -1 - offset;
}

const char *given_word(const Assignment *assignment, int64_t id)
{
    return id >= 0 ? dictionary_of(assignment)->words[id]
                   : assignment->inputs[GRAPH_IDS].value + (-1 - id);
}

size_t longest_given_word(const Assignment *assignment)
{
    const Input *ids = &assignment->inputs[GRAPH_IDS];
    size_t longest = 0;
    for (size_t at = 0, length; dictionary_of(assignment) && at < ids->value_bytes;
         at += length + 1) {
        length = strlen(ids->value + at);
        longest = GREATER(longest, length);
    }
    return longest;
}

IdSpelling spell_given_id(const Assignment *assignment, int64_t id)
{
    return dictionary_of(assignment) ? spell_word(given_word(assignment, id))
                                     : assignment_spell(assignment, id);
}
