#pragma once

#include "pg/read/direct_read.h"

/*
 * Adds to the hash something that is the same twice only if the active snapshot sees the same
 * rows both times. Returns how many rows it had to read.
 */
uint64_t fingerprint_tables(DirectRead *read, Digest secret, Hasher *hasher);
