/* Supplies a table that the engine prepares and keeps, sending as little of it as will do. */
#pragma once

#include "pg/job/job.h"
#include "pg/read/reader.h"

typedef struct TableSupply {
    const RequestInput *input;
    Reader *reader;
    Client *client;
    Welcome job;
    Message *reply; /* is left FAILED if the job has */
    JobSummary *summary;
} TableSupply;

/* Whether a prepared input, of any kind, has still to be sent. False if the job has failed. */
bool input_is_missing(Client *client, int input, ResidentKey key, Message *reply);

/* Works out the table's key without the engine, if this backend's own page notes still hold. */
bool recognise_table(const RequestInput *input, Reader *reader, Digest secret, ResidentKey *key);

/* Returns what it sent. */
ReadTally supply_kept_table(const TableSupply *supply);
