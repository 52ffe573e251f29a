/*
 * The Gibbs sampler over a corpus. Its chunks are dealt to the devices in turn. Those that a
 * device has no room to keep wait on the host, and pass through it in each sweep.
 */
#pragma once

#include "lda/chunks.h"
#include "lda/ops.h"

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
} SamplerPlan;

typedef struct PlacedChunk {
    PackedChunk packed;
    bool is_streamed; /* otherwise its bytes are on its device */
} PlacedChunk;

/* One device's part of the work. */
typedef struct Worker {
    Workspace *device;
    LdaOps ops;
    Sweep sweep;
    Scratch scratch;
    char *transit; /* where streamed chunks go */
} Worker;

typedef struct Sampler {
    SamplerPlan plan;
    Workspace *host;
    Sweep shape; /* what is the same on every device; its arrays are on the host */
    size_t count_cells;
    PlacedChunk *chunks;
    uint32_t chunk_count;
    uint32_t streamed_chunks;
    Worker workers[MAX_GPUS];
    uint32_t worker_count;
    uint32_t sweeps;
    uint64_t skipped_tokens;
} Sampler;

/* About what the sampler takes of one device, if it streams nothing. */
uint64_t sampler_bytes(const SamplerPlan *plan);

/* Gives every token a first topic. The corpus is not needed afterwards. */
Sampler *sampler_open(Workspace *host, const SamplerPlan *plan);

/*
 * Draws every token's topic anew, in a number of parts that is a power of two; or with 0, none.
 * With `likelihood`, it measures the state before that: the joint log-likelihood for each token,
 * and the histogram in `shape`.
 */
bool sampler_sweep(Sampler *sampler, uint32_t parts, double *likelihood);

/* Gives W as a model's rows, allocated from `lasting`. */
bool sampler_harvest(const Sampler *sampler, Workspace *lasting, TopicModel *model);

/* Between the sampler's files. */
WordCounts counts_over(const Sweep *shape, uint32_t *cells);
TopicTerms terms_over(const Sweep *shape, float *cells);
bool sampler_count_first_topics(Sampler *sampler);
