/* The stop words that the extension has itself. They are in UTF-8, each with a space after it. */
#pragma once

typedef struct OwnStopList {
    const char *language;
    const char *words;
    bool has_file; /* PostgreSQL has a list too. These are added to it, or to one that is installed.
                    */
    bool folds_accents;
} OwnStopList;

/* English is the first. */
extern const OwnStopList stop_lists[];
extern const int stop_list_count;

/*
 * Words that may only look like stop words: those of one language that are nouns or verbs of
 * another, and Chinese words that have a particle's character.
 */
extern const char false_friends[];

/* Titles and names bring these into any language, too few at a time to show English. */
extern const char borrowed_stop_words[];
