/*
 * Remembers the inputs that newer versions pushed out. Nobody asks again for a changing table's old
 * rows, so an input that does come back is one of several in use, such as a tenant's rows.
 * Needs the lock of the resident inputs.
 */
#pragma once

#include "common/hash.h"

void displaced_add(Digest key);
bool displaced_has(Digest key);
