/* Chooses the plan by which an input is read. */
#pragma once

#include "nodes/plannodes.h"
#include "pg/read/purity.h"

/* Turns a setting off until the current level of settings is left. */
void turn_off(const char *setting);

/* Leaves the query as it is. */
PlannedStmt *plan_reading(const Query *query, const Purity *purity, const char *text);
