/* The columns that hold documents, and how the reader is to take them. */
#pragma once

#include "pg/lda/text_options.h"

/* For training, once the options are parsed. The id is read only where it gathers rows. */
DocumentColumns take_training_documents(InputTable *table, const Call *call,
                                        const Option options[TEXT_OPTIONS], TextRules *rules);

/* For a model that exists. */
DocumentColumns take_documents(InputTable *table, const Call *call, const TextRules *rules,
                               bool wants_id);

/* How to take a text, text[] or tsvector that is an argument. */
Column column_of_document(Oid type, const TextRules *rules);
