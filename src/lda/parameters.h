/* What a backend tells the engine about a job on documents. */
#pragma once

#include "lda/model/topic_model.h"

/* Places in the input, or NO_COLUMN. There is either `text`, or `id` with `word`. */
typedef struct DocumentColumns {
    DocumentForm form;
    int id;
    int text;
    int word;
    int count;
} DocumentColumns;

/* A number of documents, a share of them, or neither, to leave it to the engine. */
typedef struct DocumentFrequency {
    double value;
    bool is_share;
    bool is_given;
} DocumentFrequency;

typedef struct Pruning {
    DocumentFrequency least;
    DocumentFrequency most;
} Pruning;
