/* The options that say how documents become words. */
#pragma once

#include "lda/parameters.h"
#include "pg/arguments/options.h"

/*
 * language, stop_words, config, min_df, max_df, min_length, fold_accents, markup, phrases and
 * seed_words
 */
#define TEXT_OPTIONS 10
void text_options_declare(Option options[TEXT_OPTIONS]);

/* Once they are parsed. */
TextRules text_options_rules(const Option options[TEXT_OPTIONS], DocumentForm form);
Pruning text_options_pruning(const Option options[TEXT_OPTIONS]);

/* min_df and max_df by themselves */
#define PRUNING_OPTIONS 2
void pruning_options_declare(Option options[PRUNING_OPTIONS]);
Pruning pruning_of_options(const Option options[PRUNING_OPTIONS]);
