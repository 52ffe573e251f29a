/* The answer to ASK_ALTERNATIVES. */
#pragma once

#include "graph/paths/query.h"

/* NULL if the job has stopped. */
JobResult *alternatives_start(Query *query);
