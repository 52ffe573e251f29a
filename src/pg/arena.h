/* Memory for the code that both programs run. */
#pragma once

#include "common/arena.h"

/* Allocates in the current memory context, and raises an error rather than fail. */
extern const Arena backend_arena;

/* The same in another context. */
Arena arena_in(MemoryContext context);
