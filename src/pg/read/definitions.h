/* Hashes what a query's rows can depend on that is in neither its text nor its tables' pages. */
#pragma once

#include "common/hash.h"
#include "utils/relcache.h"

void hash_table_definition(Relation table, Hasher *hasher);

/* Those that say how times and numbers are written. */
void hash_settings(Hasher *hasher);

/* A number that changes whenever this backend learns that the next hash may have. */
uint64 catalog_generation(void);

/* All the functions, types and the like that users have made, and the path by which they are found.
 */
void hash_catalogs(Hasher *hasher);
