/* Measures how the frequent words of a table are used (see habits.c). */
#pragma once

#include "lda/corpus/raw.h"

/* The commonest that are not yet marked as common. A rarer word leads no topic by being everywhere.
 */
#define JUDGED_WORDS 384

/* Those that are marked already are measured too, since they show a language best. */
#define MARKED_WORDS 128

#define EVERY_DOCUMENT (NO_LANGUAGE + 1)

typedef struct WordHabits {
    Term *term;
    double documents; /* of the sample */
    double share;     /* of the tokens */
    double length;    /* as a multiple of the mean */
    double
        distance; /* of its company from everyone's, or 0 if marked; chance can make it negative */
    double burstiness; /* how many times as often as by chance a document repeats it */
    double fixity;     /* how many times as often as by chance it has the same neighbours again */
} WordHabits;

typedef struct Habits {
    WordHabits words[JUDGED_WORDS + MARKED_WORDS]; /* those in enough documents to tell */
    uint32_t count;
    double order;   /* 0 if neighbours come either way round, and 1 if they keep one order */
    double formula; /* the chance that a word has the same neighbour twice, on its freer side */
} Habits;

/* Of the documents that have this value in the reader's `languages`, or of EVERY_DOCUMENT. */
bool observe_habits(const TableReader *reader, Terms terms, int language, Habits *habits);
