/* The open jobs. A job lives until its owner and every parallel worker have left it. */
#pragma once

#include "engine/job/job.h"

typedef struct Entry Entry;

/* Draws the secret for hashes. False if the system has no random numbers to give. */
bool registry_start(void);

/* `socket` is the owner's connection: progress goes to it, and its closing cancels the job. */
Entry *registry_open(const JobOrder *order, int socket, Error *error);
Entry *registry_join(uint64_t id, Error *error);
void registry_leave(Entry *entry, bool owner);

/* When the latest job began, by clock_ms(). */
double registry_last_opened(void);

Job *entry_job(const Entry *entry);
Welcome entry_welcome(Entry *entry);

/* Returns an array to free(), or NULL when out of memory. */
JobStatus *registry_list(size_t *count);

/* For a job that ends while its connection stays open. It is no longer listed. */
void entry_set_over(Entry *entry, bool is_over);
