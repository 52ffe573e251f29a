/* Finds a graph's arcs by their edge's id, on the host. */
#pragma once

#include "engine/threads.h"
#include "graph/build.h"

typedef struct ListedArc {
    int64_t id;
    uint32_t arc;     /* NO_ARC for a row that has none */
    uint32_t ends[2]; /* the row's source and target; NO_VERTEX if it lacks either */
} ListedArc;

typedef struct Directory {
    uint32_t count;
    ListedArc *arcs; /* by id, and then by arc */
} Directory;

/* That of the job's graph, which must have edge ids. It stays resident. NULL on failure. */
const Directory *graph_directory(Assignment *assignment);

/* Where the arcs with that id are listed. It is empty for an id that no row has. */
Range directory_find(const Directory *directory, int64_t id);

/* Whether those arcs all lie between the same two vertices. */
bool directory_has_one_edge(const Directory *directory, Range listed);
