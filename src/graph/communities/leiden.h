#pragma once

#include "graph/communities/level.h"
#include "graph/communities/parameters.h"

typedef struct Partition {
    uint32_t *labels; /* on the device */
    uint32_t count;
    double modularity;
    uint32_t iterations; /* how many were run */
} Partition;

/* Labels each vertex by the least one in its community. The level is on the device. */
bool leiden(Workspace *device, Workspace *host, const Level *level,
            const CommunityParameters *asked, Partition *best);
