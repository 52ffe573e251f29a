/* The columns that hold documents, and how the reader is to take them. */
#pragma once

#include "pg/lda/stems.h"
#include "pg/lda/text_options.h"

/* For training, once the options are parsed. The id is read only where it gathers rows. */
DocumentColumns take_training_documents(InputTable *table, const Call *call,
                                        const Option options[TEXT_OPTIONS], TextRules *rules);

/*
 * For a model that exists: the first to apply it, and the second for corpus_extend. Both set what
 * the job is to get as its input LDA_RULES, which may be nothing.
 *
 * With stems, all three read the call's table once themselves (see stems.c).
 */
DocumentColumns take_documents(InputTable *table, const Call *call, const TextRules *rules,
                               bool wants_id, Bytes *rules_input);
DocumentColumns take_more_documents(InputTable *table, const Call *call, const TextRules *rules,
                                    Bytes *rules_input);

/* How to take a text, text[] or tsvector that is an argument. */
Column column_of_document(Oid type, const TextRules *rules);
