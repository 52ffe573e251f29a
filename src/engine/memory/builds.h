/* Wakes the jobs that are waiting for another's build, so that they need not wait out a poll. */
#pragma once

/* A resident has been published, or given up. */
void builds_announce(void);

/*
 * Sleeps for less than a second, and no longer than until a build ends. One that has ended since
 * this thread last slept counts, so a caller that looks between two sleeps misses none.
 */
void builds_await(unsigned microseconds);
