/* Unpacked models of every type, kept in the backend under one budget. */
#pragma once

#include "fmgr.h"

/*
 * What `unpack` makes of the call's first argument, a model. `unpack` runs in a memory context that
 * the cache then owns. The result is good until the next call. This uses the call's fn_extra.
 */
void *model_cache_get(FunctionCallInfo fcinfo, void *(*unpack)(Datum value));
