/* What a backend tells the engine about reading documents. */
#pragma once

#include "lda/model/topic_model.h"

#define MAX_DOCUMENT_ROWS ((uint64_t)INT32_MAX)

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

/*
 * The inputs. Training takes any alphas, the options' text, and the text rules. A job
 * with a model may take rules too, which then replace the model's.
 */
enum { LDA_DOCUMENTS, LDA_MODEL };
enum { LDA_ALPHA = LDA_DOCUMENTS + 1, LDA_OPTIONS, LDA_RULES };
