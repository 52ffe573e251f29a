/* Finds the columns of a table or query of turn restrictions. */
#pragma once

#include "pg/job/job.h"

/* Takes `path`, or `from_edge` and `to_edge`, and any cost. */
RequestInput restrictions_as_input(InputTable *table);
