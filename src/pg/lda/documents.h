/* The columns that hold documents, and how the reader is to take them. */
#pragma once

#include "lda/model/lexicon.h"
#include "pg/arguments/columns.h"
#include "pg/lda/text_options.h"

/* The arguments id_column, text_column, word_column and count_column, in this order. */
#define DOCUMENT_ARGUMENTS 4

/* For training, once the options are parsed. The id is read only where it gathers rows. */
DocumentColumns take_training_documents(Discovery *discovery, const NullableDatum *names,
                                        const Option options[TEXT_OPTIONS], TextRules *rules,
                                        Pruning *pruning);

/* For a model that exists. */
DocumentColumns take_documents(Discovery *discovery, const NullableDatum *names,
                               const TextRules *rules, bool wants_id);

/* The words of one text, text[] or tsvector: just those that corpus_read would give it. */
uint32_t *document_words(const Lexicon *lexicon, const TextRules *rules, Oid type, Datum document,
                         uint32_t *count);
