/* The option language: which stop lists a job gets. */
#pragma once

#include "lda/text/text_rules.h"
#include "pg/arguments/options.h"

/* Sets the rules' languages, and what follows from them. The form and config must be set. */
void set_languages(TextRules *rules, const Option *option);

/* Adds the languages that the rules lack, for the engine to keep if the table has them. */
void add_candidate_languages(TextRules *rules);

/* The rules' own stop words and those of their usual languages. */
Names usual_stop_words(const TextRules *rules);

Names sorted_without_repeats(List *words);
