/* The open jobs. A job lives until its owner and every parallel worker have left it. */
#pragma once

#include "engine/job.h"

typedef struct Entry Entry;

/* `socket` is the owner's connection: progress goes to it, and its closing cancels the job. */
Entry *registry_open(const JobOrder *order, int socket, Error *error);
Entry *registry_join(uint64_t id, Error *error);
void registry_leave(Entry *entry, bool owner);

Job *entry_job(const Entry *entry);
uint64_t entry_id(const Entry *entry);

/* Returns an array to free(), or NULL when out of memory. */
JobStatus *registry_list(size_t *count);
