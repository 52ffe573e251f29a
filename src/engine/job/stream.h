/*
 * Rows that are used as they come. Readers queue chunks up to a budget, while a thread of the job's
 * own gives the result all those that were queued before, and frees them.
 */
#pragma once

#include "engine/result.h"

typedef struct Stream Stream;

/* It is allocated from `host`. NULL on failure. */
Stream *stream_open(Workspace *host, JobResult *result);

/* Returns once the result has taken every chunk. It may be called again. */
void stream_close(Stream *stream);

/* These wait while the stream holds enough. An overflow of any size is admitted alone. */
bool stream_admit_overflow(Stream *stream, size_t bytes);
void *stream_allocate(Stream *stream, size_t bytes, Block **holding);

/* Takes over the holding, which has the chunk and all that it points at. */
void stream_add(Stream *stream, const Chunk *chunk, size_t bytes, size_t overflow_bytes,
                Block *holding);
