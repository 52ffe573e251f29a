/* Finds a job's inputs among the residents, or else older versions to derive them from. */
#pragma once

#include "engine/job/intake.h"
#include "engine/memory/account.h"

typedef struct Lookup {
    Intake *intake;
    Resident *turn; /* while this is the job that reads its tables for the first time */
    Resident *bases[MAX_INPUTS]; /* until the input has been derived from it */
    Revision revisions[MAX_INPUTS];
    bool has_used_base;
} Lookup;

/* If there are no page notes, it waits for any job that is making them for the same input. */
bool lookup_recall(Lookup *lookup, const NotesKey *key, Buffer *buffer, uint32_t *bytes);
bool lookup_remember(Lookup *lookup, const NotesKey *key, const Buffer *buffer);

/* Gives the input a resident, which is empty if it has to be prepared. The key may be NULL. */
bool lookup_input(Lookup *lookup, int input, const ResidentKey *key);

/* The same for every input of rows, unless one would be empty. All are then left without. */
bool lookup_all_or_none(Lookup *lookup, const ResidentKey keys[MAX_INPUTS], bool *has_all);

/* For an input that was not found: takes the key's parts from the slot, and says which to send. */
bool lookup_parts(Lookup *lookup, const ResidentKey *key, void *slot);

/* Prepares the input, on that workspace, into its empty resident. */
void lookup_prepare(Lookup *lookup, int input, Workspace *device);
