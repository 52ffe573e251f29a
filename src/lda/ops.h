/* What a device does for topic models. */
#pragma once

#include "engine/pass.h"
#include "lda/model/mixture.h"
#include "lda/sweep.h"

BEGIN_C_LINKAGE

/* `scratch` is the device's own, and zero at first. */
typedef bool SweepStep(Workspace *workspace, const Sweep *sweep, Scratch *scratch);

/* Brings cells of W from another device, and adds them to `sum` if there is one. */
typedef struct CountTransfer {
    const Device *source;
    const uint32_t *from;
    uint32_t *to;
    uint32_t *sum;
    size_t cells;
} CountTransfer;

typedef bool TransferCounts(Workspace *workspace, const CountTransfer *transfer);

typedef struct Bag {
    uint32_t first;
    uint32_t items;
} Bag;

/* Documents whose mixtures are wanted. The mixer is on the device, and the rest on the host. */
typedef struct Mixing {
    Mixer mixer;
    uint32_t documents;
    uint32_t item_room;
    Bag *bags;
    BagItem *items;
    double *masses; /* the result: for each document, each topic's */
} Mixing;

typedef bool MixDocuments(Workspace *workspace, const Mixing *mixing, Scratch *scratch);

typedef struct LdaOps {
    SweepStep *summarize_words; /* from `counts`; the other steps are for the chunk at hand */
    SweepStep *mark_tokens;     /* leaves topics beside them */
    SweepStep *rebuild_rows;    /* makes D, and leaves counts beside the tokens */
    SweepStep *draw_topics;
    SweepStep *count_tokens; /* adds them to `next` */
    TransferCounts *transfer_counts;
} LdaOps;

SweepStep cpu_summarize_words, cpu_mark_tokens, cpu_rebuild_rows, cpu_draw_topics, cpu_count_tokens;
SweepStep gpu_summarize_words, gpu_mark_tokens, gpu_rebuild_rows, gpu_draw_topics, gpu_count_tokens;
TransferCounts cpu_transfer_counts, gpu_transfer_counts;
MixDocuments cpu_mix_documents, gpu_mix_documents;

static inline LdaOps lda_ops(const Workspace *workspace)
{
    LdaOps ops = {ON_DEVICE(workspace, summarize_words), ON_DEVICE(workspace, mark_tokens),
                  ON_DEVICE(workspace, rebuild_rows),    ON_DEVICE(workspace, draw_topics),
                  ON_DEVICE(workspace, count_tokens),    ON_DEVICE(workspace, transfer_counts)};
    return ops;
}

END_C_LINKAGE
