/*
 * Long copies between a GPU and ordinary host memory. The driver makes those on one thread, at a
 * tenth of the link's speed, so several threads pass them through idle shared buffers instead.
 */
#pragma once

#include "engine/workspace.h"

BEGIN_C_LINKAGE

#define STAGED_FROM_BYTES ((size_t)6 << 20)

/* As workspace_copy, for a GPU's workspace. */
bool staged_copy(Workspace *gpu, void *to, const void *from, size_t bytes);

END_C_LINKAGE
