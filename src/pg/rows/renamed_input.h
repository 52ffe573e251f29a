/* A table that is replaced by renaming, while a statement that names it is being planned. */
#pragma once

#include "nodes/pg_list.h"

/* Locks each constant regclass among a call's arguments, and points it at what it now names. */
void follow_renamed_inputs(List *arguments);
