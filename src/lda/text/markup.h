/* Removes from a text what a reader of it would not take for words. docs/text.md has the rules. */
#pragma once

#include "lda/text/spelling.h"

/* Lets the engine stop within a long text. A backend is cancelled by allow_cancel instead. */
typedef struct Patience {
    bool (*lasts)(void *context); /* or NULL */
    void *context;
} Patience;

/* A byte of another character set becomes up to three of UTF-8. */
static inline size_t markup_room(size_t length)
{
    return 3 * length;
}

/*
 * Returns the clean text, in `to`, which has markup_room bytes. Any bytes will do,
 * and the time is linear. It ends early if the patience does.
 */
Word strip_markup(Word text, char *to, Patience patience);
