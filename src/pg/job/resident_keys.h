/* The keys under which the engine keeps inputs. They are hashed with the engine's secret. */
#pragma once

#include "pg/job/job.h"
#include "pg/read/reader.h"

/* For tables that are read directly, from their fingerprint. Tells how many rows that took. */
ResidentKey key_of_tables(const RequestInput *input, const Reader *reader, Digest secret,
                          uint64_t *rows_hashed);

/* For an executor's rows, from their digest. */
ResidentKey key_of_rows(const RequestInput *input, const Reader *reader, Digest secret,
                        Digest rows);

ResidentKey key_of_value(Bytes value, Digest secret);
