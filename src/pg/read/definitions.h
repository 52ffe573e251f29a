/* Hashes what a query's rows can depend on that is in neither its text nor its tables' pages. */
#pragma once

#include "common/hash.h"
#include "utils/relcache.h"

void hash_table_definition(Relation table, Hasher *hasher);

/* Those that say how times and numbers are written, and what a function's names mean. */
void hash_settings(Hasher *hasher);

/* A number that changes whenever this backend learns that the next hash may have. */
uint64 catalog_generation(void);

/* All the functions, operators and enum labels that users have made. */
void hash_catalogs(Hasher *hasher);
