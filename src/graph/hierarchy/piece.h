/* A part of a graph that is still to be ordered. */
#pragma once

#include "graph/hierarchy/adjacency.h"
#include "graph/hierarchy/metis_process.h"

typedef struct Piece {
    SimpleGraph graph;
    uint32_t *vertices;  /* their numbers in the whole graph; NULL if they are the same */
    uint32_t first_rank; /* it is to have the ranks from this one up */
    uint32_t depth;      /* the vertices in the separators above it */
} Piece;

static inline uint32_t piece_vertex(const Piece *piece, idx_t vertex)
{
    return piece->vertices ? piece->vertices[vertex] : (uint32_t)vertex;
}

/* The whole graph. False if it is too large for METIS, or if the job has stopped. */
bool piece_of_whole(Workspace *host, const Adjacency *adjacency, Piece *piece);

/* Gives the lowest ranks to vertices that have few neighbours, and leaves the rest in the piece. */
bool piece_reduce(Workspace *host, Piece *piece, uint32_t *ranks);

/* The vertices on one side of a separator. `numbers` has each vertex's number within its side. */
bool piece_copy_side(Workspace *host, const Piece *whole, const idx_t *sides, const idx_t *numbers,
                     idx_t side, Piece *piece);

void piece_release(Workspace *host, Piece *piece);
