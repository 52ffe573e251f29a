/* Splits a document into spellings, a batch at a time. docs/text.md gives the rules. */
#pragma once

#include "lda/text/spelling.h"
#include "lda/text/text_rules.h"

#define BATCH_WORDS 64
#define MEMO_ENTRIES 2048

/* This many bytes can be read from the start of any word of a batch, however short it is. */
#define READABLE_WORD_BYTES 24

/* Where the rules join phrases, this token stands for punctuation and numbers. */
#define BREAK_TOKEN "."

static inline bool is_break(Word token)
{
    return token.length == 1 && token.bytes[0] == *BREAK_TOKEN;
}

/* A batch may be this much over BATCH_WORDS: a character may end a pair and a word, and break. */
#define BATCH_OVERRUN (4 * MAX_FOLDED_CODES)

typedef struct Character {
    uint32_t code;
    uint32_t folded; /* NOT_A_CHARACTER if it folds to several */
    CharInfo info;   /* of the folded one */
} Character;

/* The word that is being read a character at a time, because it is not plain ASCII. */
typedef struct OpenWord {
    CharacterKind script; /* KIND_SEPARATOR between words; digits count as KIND_LETTER */
    bool needs_composing;
    bool pending_apostrophe;
    uint8_t last_order;
    bool has_letter;
    uint32_t second; /* where the second character of a pair starts, or 0 */
    uint32_t count;
    uint32_t codes[MAX_COMPOSED_CODES];
} OpenWord;

/* It has to be zeroed before its first document. */
typedef struct Tokenizer {
    size_t count;
    Word words[BATCH_WORDS + BATCH_OVERRUN];

    const char *start;
    const char *next;
    const char *end;
    bool is_list;
    bool folds_accents;
    bool keeps_terms;
    bool marks_breaks;
    OpenWord open;
    size_t used;
    char buffer[(BATCH_WORDS + BATCH_OVERRUN + 1) * MAX_SPELLING_BYTES];
    Character memo[MEMO_ENTRIES];
} Tokenizer;

/* The text may be any bytes. Those that are not UTF-8 separate words. */
void tokenizer_start_text(Tokenizer *tokenizer, const char *text, size_t length,
                          const TextRules *rules);

/*
 * For a list of words that are already split, each ended by a NUL or the end. They are not changed.
 */
void tokenizer_start_list(Tokenizer *tokenizer, const char *words, size_t length);

/* Reads the next batch into `words`, in a bounded time, so it may be empty. False at the end. */
bool tokenizer_advance(Tokenizer *tokenizer);
