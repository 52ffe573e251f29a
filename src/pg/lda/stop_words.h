/* The words that a model leaves out: those of PostgreSQL's files, and the user's own. */
#pragma once

#include "lda/parameters.h"
#include "pg/arguments/options.h"

/* From the options language and stop_words; sorted, in UTF-8. The other rules are filled in. */
Names stop_words_of(const Option *language, const Option *own, Oid config, const TextRules *rules);
