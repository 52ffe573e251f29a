#include "common/name_index.h"

#include <string.h>

#include "common/merge_sort.h"
#include "common/ordering.h"

static int by_name(const void *left, const void *right)
{
    return strcmp(**(const char *const *const *)left, **(const char *const *const *)right);
}

bool name_index_build(NameIndex *index, Names names, const Arena *arena)
{
    *index = (NameIndex){ARENA_ARRAY(arena, const char *const *, names.count), names};
    if (!index->sorted)
        return false;
    for (uint32_t i = 0; i < names.count; i++) {
        allow_cancel();
        index->sorted[i] = &names.items[i];
    }
    return sort_in_arena(arena, index->sorted, names.count, sizeof *index->sorted, by_name);
}

int64_t name_index_find(const NameIndex *index, const char *name, size_t length)
{
    uint32_t place = 0;
    BISECT(place, index->names.count, middle, strncmp(*index->sorted[middle], name, length) < 0);
    const char *found = place < index->names.count ? *index->sorted[place] : NULL;
    bool is_same = found && strncmp(found, name, length) == 0 && found[length] == '\0';
    return is_same ? index->sorted[place] - index->names.items : -1;
}

const char *name_index_repeat(const NameIndex *index)
{
    for (uint32_t i = 1; i < index->names.count; i++) {
        allow_cancel();
        if (by_name(&index->sorted[i - 1], &index->sorted[i]) == 0)
            return *index->sorted[i];
    }
    return NULL;
}
