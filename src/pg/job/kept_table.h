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

/* Asks for a resident input, and returns whether it has still to be sent. */
bool is_missing(Client *client, int input, ResidentKey key, Message *reply);

/* Returns what it sent. */
ReadTally supply_kept_table(const TableSupply *supply);
