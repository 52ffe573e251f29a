#include <string.h>

#include "graph/paths/query.h"

static const Dictionary *dictionary_of(const Query *query)
{
    return query->assignment->inputs[GRAPH_EDGES].dictionary;
}

int64_t query_id(const Query *query, size_t cell)
{
    if (query->own_ids)
        return query->own_ids[cell];
    const Input *ids = &query->assignment->inputs[GRAPH_IDS];
    int64_t value = ((const Value *)ids->value)[cell].integer;
    if (!dictionary_of(query))
        return value;
    /* A value is followed by a NUL, so any offset gives a string. */
    int64_t offset = (int64_t)LESSER((uint64_t)value, ids->value_bytes);
    int64_t number = dictionary_find(dictionary_of(query), ids->value + offset);
    return number >= 0 ? number : -1 - offset;
}

const char *query_word(const Query *query, int64_t id)
{
    return id >= 0 ? dictionary_of(query)->words[id]
                   : query->assignment->inputs[GRAPH_IDS].value + (-1 - id);
}

size_t query_longest_word(const Query *query)
{
    const Input *ids = &query->assignment->inputs[GRAPH_IDS];
    size_t longest = 0;
    for (size_t at = 0, length; dictionary_of(query) && at < ids->value_bytes; at += length + 1) {
        length = strlen(ids->value + at);
        longest = GREATER(longest, length);
    }
    return longest;
}

IdSpelling query_spell(const Query *query, int64_t id)
{
    return dictionary_of(query) ? spell_word(query_word(query, id))
                                : assignment_spell(query->assignment, id);
}
