#pragma once

#include "nodes/plannodes.h"
#include "utils/snapshot.h"

/* Raises 40001 if one of the plan's tables has lost rows that this snapshot should see. */
void refuse_rewritten_tables(const PlannedStmt *plan, Snapshot snapshot);
