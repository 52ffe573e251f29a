#include "postgres.h"

#include "common/cancel.h"
#include "miscadmin.h"
#include "pg/arena.h"

static void *allocate(void *context, size_t bytes)
{
    CHECK_FOR_INTERRUPTS();
    char *memory = MemoryContextAllocHuge(context ? context : CurrentMemoryContext, bytes);
    for (size_t at = 0; at < bytes; at += BYTES_BETWEEN_CANCELS) {
        CHECK_FOR_INTERRUPTS();
        memset(memory + at, 0, Min(bytes - at, BYTES_BETWEEN_CANCELS));
    }
    return memory;
}

const Arena backend_arena = {allocate, NULL};

Arena arena_in(MemoryContext context)
{
    return (Arena){allocate, context};
}
