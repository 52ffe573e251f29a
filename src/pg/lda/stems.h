/* A model's text search configuration, and the stems that it gives (see stems.c). */
#pragma once

#include "lda/parameters.h"
#include "lda/text/reading.h"
#include "pg/arguments/options.h"
#include "pg/bytes.h"

/* The rules' text search configuration, or InvalidOid if they have none. */
Oid config_of_rules(const TextRules *rules);
Oid config_of_option(const Option *option);
const char *config_name(Oid config);

/* Whether the configuration's dictionaries can stem the tokenizer's words, one at a time. */
bool config_stems_tokens(Oid config);

/* It keeps the pointer. */
Stemmer stemmer_of_config(const Oid *config);

/* Runs a job on the table, which that closes, and adds the stems of its words to the rules. */
void add_stems_of_table(TextRules *rules, const InputTable *table, DocumentColumns columns);

Bytes text_rules_bytes(const TextRules *rules);
