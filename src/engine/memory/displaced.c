#include "engine/memory/displaced.h"

#define REMEMBERED_KEYS 1024

static Digest keys[REMEMBERED_KEYS];
static uint64_t added;

void displaced_add(Digest key)
{
    keys[added++ % REMEMBERED_KEYS] = key;
}

bool displaced_has(Digest key)
{
    for (size_t i = 0; i < LESSER(added, REMEMBERED_KEYS); i++)
        if (digests_equal(keys[i], key))
            return true;
    return false;
}
