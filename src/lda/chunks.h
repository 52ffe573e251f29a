/* Cuts a corpus into chunks, and sorts each one's tokens by word. */
#pragma once

#include "lda/corpus.h"
#include "lda/sweep.h"

/* A chunk in one block of memory, which one copy takes to a device. */
typedef struct PackedChunk {
    TokenChunk view; /* into `bytes` */
    char *bytes;
    size_t size;
    uint32_t quads; /* how many its rows of D need */
} PackedChunk;

typedef struct ChunkCutter {
    Workspace *host;
    const Corpus *corpus;
    const Sweep *shape; /* for its sizes, and its word_starts on the host */
    uint64_t seed;
    uint32_t next_document;
    uint32_t *next_serials; /* for each word */
    Scratch cursors;
    Scratch block; /* the last chunk's bytes; a caller that keeps them zeroes this */
} ChunkCutter;

/* An upper bound on what documents take on a device, with the space to work on them. */
uint64_t chunk_working_bytes(const Sweep *shape, uint64_t documents, uint64_t tokens);

/*
 * Packs the documents from the cutter's next one up to `end`, and gives their tokens random topics.
 */
bool chunk_cut(ChunkCutter *cutter, uint32_t end, PackedChunk *chunk);

/* The view of a chunk whose bytes have been copied to `bytes`. */
TokenChunk chunk_view_at(const PackedChunk *chunk, char *bytes);
