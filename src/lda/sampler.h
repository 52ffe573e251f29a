/*
 * Trains latent Dirichlet allocation by collapsed Gibbs sampling, laid out for a GPU as in ezLDA
 * (Wang, Liu, Gaihre and Yu, 2023).
 *
 * The state is a topic for each token. From it follow W, the word-topic counts, and D, the
 * document-topic counts. A sweep draws each token's topic anew, with a probability proportional to
 * (D[k] + alpha[k]) phi[k], where phi[k] = (W[k] + beta) / (the tokens of topic k + V beta) and V
 * is the size of the vocabulary. A serial sampler updates the counts after each token. Here they
 * stay frozen during a sweep, so that all tokens can be drawn at once. The steps of a sweep are
 * these:
 *
 * 1. Each word's row of W is summarized by its three greatest phi.
 * 2. For each chunk of documents, D is rebuilt from the tokens' topics, new topics are drawn
 *    (draw.h), and they are counted into the next W.
 * 3. The devices' parts of the next W are summed, and it replaces W.
 *
 * A chunk's tokens are sorted by word, so a word's phi is computed once for all of them. Its tokens
 * in one document then lie together too, and share one sum over that document's row. Each document
 * lists the places of its tokens, and D is rebuilt from that inverted index. A common word would
 * keep one block busy long after the rest, so its tokens are cut into pieces, which blocks take
 * from a counter. That is the option "balance"; "skip" is in draw.h, and "hybrid" in sweep.h.
 *
 * Chunks go to the devices in turn. Those that a device has no room to keep stay on the host, and
 * are streamed through it in each sweep.
 *
 * A token's random number depends only on the seed, the sweep and its place in the corpus, and
 * weights and counts are integers. So the model is the same for any devices, threads and chunks.
 */
#pragma once

#include "lda/corpus/corpus.h"
#include "lda/ops.h"
#include "lda/parameters.h"
#include "lda/relabel.h"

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
    const uint16_t *document_topics; /* see SamplerPlan */
    uint32_t next_document;
    uint32_t *next_serials; /* for each word */
    Scratch cursors;
    Scratch block; /* the last chunk's bytes, unless that stays on the host */
} ChunkCutter;

/* An upper bound on what documents take on a device, with the space to work on them. */
uint64_t chunk_working_bytes(const Sweep *shape, uint64_t documents, uint64_t tokens);

/* Packs the documents from the cutter's next one up to `end`. */
bool chunk_cut(ChunkCutter *cutter, uint32_t end, PackedChunk *chunk);

/* Takes the chunk that was just cut to where it will stay, and gives its tokens first topics. */
bool chunk_place(ChunkCutter *cutter, Workspace *home, PackedChunk *chunk);

/* The view of a chunk whose bytes have been copied to `bytes`. */
TokenChunk chunk_view_at(const PackedChunk *chunk, char *bytes);

typedef struct SamplerDevice {
    Workspace *workspace;
    uint64_t room; /* the bytes that the sampler may take there */
} SamplerDevice;

typedef struct SamplerPlan {
    const Corpus *corpus;
    const Vocabulary *vocabulary;
    uint32_t topics;
    const double *alpha; /* read before each sweep */
    double beta;
    uint64_t seed;
    SamplerTuning tuning;
    bool keeps_histogram;
    SamplerDevice devices[MAX_GPUS];
    uint32_t device_count;
    uint64_t visiting_bytes; /* the room to leave on each for rules, and for reading topics */

    /* Each of these may be NULL. */
    const uint16_t *document_topics; /* where each document starts; ANY_TOPIC is at random */
    const RuleBook *pins;            /* applied after every draw */
    const TopicModel *earlier; /* counts that W always has, and that the frequencies include */
} SamplerPlan;

typedef struct PlacedChunk {
    PackedChunk packed;
    bool is_streamed; /* otherwise its bytes are on its device */
} PlacedChunk;

/* One device's share of the work. */
typedef struct Worker {
    Workspace *device;
    Sweep sweep;
    Scratch scratch;
    char *staging; /* where streamed chunks go */
    Relabelling pins;
    Relabelling moves; /* during sampler_relabel */
} Worker;

typedef struct Sampler {
    SamplerPlan plan;
    Workspace *host;
    Sweep shape; /* the sizes and priors that all devices share; its arrays are on the host */
    size_t count_cells;
    uint64_t fixed_bytes;
    uint32_t tokens;
    uint32_t *earlier_cells;    /* the plan's earlier counts as a W, on the first device */
    int64_t earlier_likelihood; /* their part of the likelihood */
    PlacedChunk *chunks;
    uint32_t chunk_count;
    uint32_t streamed_chunks;
    Worker workers[MAX_GPUS];
    uint32_t worker_count;
    uint32_t sweeps;
    uint64_t skipped_tokens;
} Sampler;

/*
 * Adds the other GPUs to a plan that has the job's own, and sets the room on each. The workspaces
 * after the first are the caller's to close.
 */
bool sampler_enlist_gpus(SamplerPlan *plan);

/* Gives every token a first topic. The corpus is not needed afterwards. */
Sampler *sampler_open(Workspace *host, const SamplerPlan *plan);

/*
 * Draws every token's topic anew, in `parts` parts with the counts rebuilt between them. That must
 * be a power of two, or 0 to draw nothing. With `likelihood`, it first measures the state: the
 * joint log-likelihood per token, and the histogram in `shape`.
 */
bool sampler_sweep(Sampler *sampler, uint32_t parts, double *likelihood);

/* Moves tokens to other topics, and counts W again. */
bool sampler_relabel(Sampler *sampler, const RuleBook *book);

/* Gives the topics of the tokens at these places in the corpus, which must rise. */
bool sampler_read_topics(const Sampler *sampler, const uint32_t *places, uint32_t count,
                         uint16_t *topics);

/* Converts W to a model's sparse rows, which are allocated from `lasting`. */
bool sampler_export(const Sampler *sampler, Workspace *lasting, TopicModel *model);

/* The histogram of the documents' lengths. */
void count_lengths(const Corpus *corpus, uint32_t lengths[COUNT_BUCKETS]);

/* Moves alpha towards its estimate, given the histogram of D that a sweep has measured. */
void improve_alpha(double *alpha, uint32_t topics, const uint32_t *histogram,
                   const uint32_t lengths[COUNT_BUCKETS]);

/* These are for the sampler's own files. The first two lay their arrays out in one block. */
WordCounts counts_over(const Sweep *shape, uint32_t *cells);
TopicFactors factors_over(const Sweep *shape, float *cells);
bool sampler_count_topics(Sampler *sampler);
bool sampler_import(Sampler *sampler); /* of the earlier counts */
