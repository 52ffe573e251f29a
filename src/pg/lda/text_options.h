/* The options that say how documents become words. */
#pragma once

#include "lda/parameters.h"
#include "pg/arguments/options.h"

/* language, stop_words, config, min_df, max_df, min_length and fold_accents */
#define TEXT_OPTIONS 7
void text_options_declare(Option options[TEXT_OPTIONS]);

/* Once they are parsed. */
TextRules text_options_rules(const Option options[TEXT_OPTIONS], DocumentForm form);
Pruning text_options_pruning(const Option options[TEXT_OPTIONS]);

/* The rules' text search configuration, or InvalidOid if they have none. */
Oid config_of_rules(const TextRules *rules);
