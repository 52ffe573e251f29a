/* The keys by which the engine finds an input that is resident. */
#pragma once

#include "pg/job/job.h"
#include "pg/read/fingerprint.h"
#include "pg/read/reader.h"

/*
 * Hashes all that the rows depend on but the rows of the tables. False if there is more than can be
 * hashed, so that only the rows themselves can be the key.
 */
bool hash_query(const RequestInput *input, const Reader *reader, Digest secret, Digest *query);

/* The key of a query that has been hashed, once the fingerprint is complete. */
ResidentKey key_of_tables(const RequestInput *input, const Reader *reader, Digest query,
                          const Fingerprint *fingerprint);

/* `rows` is the hash of the rows that were sent. */
ResidentKey key_of_rows(const RequestInput *input, const Reader *reader, Digest secret,
                        Digest rows);

ResidentKey key_of_value(const RequestInput *input, Digest secret);

/* Whether the input is all the rows of its tables, which any role that may read them can share. */
bool is_whole(const Reader *reader);
