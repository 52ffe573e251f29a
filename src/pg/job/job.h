/* Runs one job on the engine: rows in, unless they are resident, then a stream of rows out. */
#pragma once

#include "pg/job/request.h"
#include "pg/job/row_stream.h"

/* Closes the request's tables. The result lives as long as the current memory context. */
RowStream *job_run(const JobRequest *request);

/* Tells of the rows with a NULL in one of these roles' columns, if there were any. */
void notice_skipped_rows(ReadTally rows, const char *roles);
