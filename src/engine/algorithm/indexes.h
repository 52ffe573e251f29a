/*
 * An index of one of a job's prepared things, such as a graph's hierarchy. It speeds calls up, but
 * takes far longer to build than any of them. So it is built in the background, and outlives the
 * version that it was built for. What an index of another version is good for is the algorithm's
 * business.
 */
#pragma once

#include "engine/algorithm/algorithm.h"
#include "engine/memory/resident.h"

typedef struct IndexSource {
    const void *prepared;
    const Dictionary *dictionary; /* of its text, if it has any */
    Block *holding;               /* its memory, for workspace_share */
    const void *older;            /* optional: the index of some other version */
    Block *older_holding;
    bool is_unsuitable; /* set by the builder if what it returns only says that there can be none */
} IndexSource;

typedef struct IndexType {
    /* All that it leaves in the assignment's workspaces stays. It may not use the job's inputs. */
    void *(*build)(Assignment *assignment, IndexSource *source);
    IndexTest *is_current;
    Relocation *relocate;
} IndexType;

static inline const void *indexed_thing(const Assignment *assignment)
{
    return assignment->prepared[assignment->indexed_input];
}

/*
 * Sets assignment->index to the latest that is built for any version, or to NULL, and never waits.
 * A job that then runs out of memory is run again, and finds none.
 */
void assignment_find_index(Assignment *assignment);

/* Lets it be evicted while the job goes on. */
void assignment_release_index(Assignment *assignment);

/*
 * Sets assignment->index to a current one. It waits for any other builder, and then if
 * need be builds it as a part of the job. False if that has stopped.
 */
bool assignment_await_index(Assignment *assignment, const IndexType *type);

/* Counts time that a current index would have saved. When that reaches the price, one is begun. */
void assignment_owe_index(const Assignment *assignment, const IndexType *type, double lost_ms,
                          double price_ms);
