/*
 * Makes a call's inputs part of the statement that calls it, if they are known while that is being
 * planned. PostgreSQL then treats them as it does the statement's own tables: it locks them before
 * it takes a snapshot, also for a cached plan, and plans again if one of them changes.
 */
#pragma once

#include "nodes/pathnodes.h"

typedef struct PlannedInput {
    Oid relation; /* InvalidOid for a query */
    double rows;
} PlannedInput;

/*
 * The argument is a regclass, or the text of a query. Returns false if nothing may be said of its
 * rows: it is no constant, or the call is going to fail.
 */
bool plan_input(PlannerInfo *root, const Node *argument, PlannedInput *input);

/*
 * Locks each constant regclass among a call's arguments, and points it at the table that has its
 * name once the lock is held. A loader often fills a new table and gives it the old one's name. A
 * plain SELECT that has waited for its lock looks the name up again, but a regclass literal is
 * looked up once, without a lock, and would go on to read the table that has been put aside.
 */
void follow_renamed_inputs(List *arguments);

void planned_inputs_install(void);
