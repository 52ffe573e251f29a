/* Memory for one iteration of a loop. It is the current context from `enter` to `leave`. */
#pragma once

#include "utils/memutils.h"

typedef struct ScratchMemory {
    MemoryContext own;
    MemoryContext caller;
} ScratchMemory;

static inline ScratchMemory scratch_enter(void)
{
    MemoryContext own =
        AllocSetContextCreate(CurrentMemoryContext, "irregpu scratch", ALLOCSET_DEFAULT_SIZES);
    return (ScratchMemory){own, MemoryContextSwitchTo(own)};
}

static inline void scratch_clear(ScratchMemory scratch)
{
    MemoryContextReset(scratch.own);
}

static inline void scratch_leave(ScratchMemory scratch)
{
    MemoryContextSwitchTo(scratch.caller);
    MemoryContextDelete(scratch.own);
}
