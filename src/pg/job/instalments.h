/* Runs a request on a few rows of its table at a time, as its result is read. */
#pragma once

#include "pg/job/job.h"

/*
 * The request's first input is a table, each of whose rows has a result of its own, and any others
 * are values. The rows are those that job_run would give. The caller must end with the stream's
 * `close`, unless its statement fails.
 */
RowStream *job_run_in_instalments(const JobRequest *request);
