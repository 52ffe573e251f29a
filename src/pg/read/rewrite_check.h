#pragma once

#include "nodes/plannodes.h"
#include "utils/snapshot.h"

/* Raises 40001 if one of the plan's tables would wrongly read as empty under this snapshot. */
void refuse_rewritten_tables(const PlannedStmt *plan, Snapshot snapshot);
