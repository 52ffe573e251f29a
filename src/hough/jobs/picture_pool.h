/* Searches many pictures for one shape, each on one thread with workspaces of its own. */
#pragma once

#include "hough/jobs/common.h"

typedef struct PictureTask {
    const Blob *image; /* NULL once it is done */
    Detections found;
    Error refusal; /* with a message, if the picture is at fault */
    uint64_t pixels;
    double decode_ms;
    Block *holding; /* has the matches, and is the caller's to release */
} PictureTask;

typedef struct PicturePool {
    const Assignment *assignment;
    const Shape *shape;
    unsigned width;   /* how many pictures may be searched at once */
    uint64_t retries; /* for want of memory */
    uint64_t done;
} PicturePool;

/* Fails if the job has stopped, or if a picture finds too little memory even when it is alone. */
bool picture_pool_run(PicturePool *pool, PictureTask *pictures, size_t count);
