/* Joins neighbouring words into the phrases that training has found (see corpus/phrases.c). */
#pragma once

#include "lda/text/reading.h"

/* The pairs that one round joins. */
typedef struct Phrases {
    WordTable parts; /* numbers the keys that are in any pair */
    WordTable pairs; /* of two such numbers, as bytes */
} Phrases;

/* Returns false for lack of memory. */
bool phrases_build(Phrases *phrases, Names pairs, const Arena *arena);

/* The word's number among the parts, or NO_WORD. */
uint32_t phrases_part(const Phrases *phrases, const Reading *reading, Word word);

/* Each token's spelling and its part, and what gives a token for a new spelling. */
typedef struct PhraseTokens {
    const char *const *spellings;
    const uint32_t *parts;
    uint32_t (*number)(void *context, Word phrase); /* NO_WORD leaves the two apart */
    void *context;
} PhraseTokens;

/* Replaces each pair with one token, from left to right. Returns how many tokens are left. */
size_t phrases_join(const Phrases *phrases, const PhraseTokens *known, uint32_t *tokens,
                    size_t count);
