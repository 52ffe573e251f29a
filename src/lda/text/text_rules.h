/* How a model's documents become words. This folder is compiled into both programs. */
#pragma once

#include "common/arena.h"

#define MAX_WORD_BYTES 2047 /* the limit of a tsvector's lexeme */
#define MAX_LANGUAGES 48    /* a bit for each, in a LanguageSet */
#define PHRASE_ROUNDS 2     /* each joins pairs, so a phrase has up to four words */

/* What the training documents were. Stored models hold these numbers. */
typedef enum DocumentForm {
    FORM_TEXT,
    FORM_ARRAY,
    FORM_TSVECTOR,
    FORM_COUNTS, /* rows of id, word and count */
    DOCUMENT_FORMS
} DocumentForm;

typedef uint64_t LanguageSet;
#define ONLY_LANGUAGE(place) ((LanguageSet)1 << (place))

typedef struct Language {
    const char *name;
    Names stop_words;
    bool folds_accents; /* no two of its words differ only by an accent */
    bool is_usual;      /* it is assumed of a document that shows no language */
} Language;

/* The words to start some topics from. The tokenizer's words in one seed have spaces between. */
typedef struct Seeds {
    Names texts;
    uint32_t *topics; /* of each text, from 0 */
    uint32_t topic_count;
} Seeds;

/* Strings are in UTF-8. A model of format 1 has the first five, and zero for the rest. */
typedef struct TextRules {
    DocumentForm form;
    const char *config; /* a text search configuration, with its schema; or "" */
    Names stop_words;   /* those of every document, whatever its language */
    uint8_t min_length; /* of a word from the tokenizer, in characters */
    bool folds_accents;

    bool strips_markup;
    bool keeps_terms;       /* such as "C++", "new_york" and "WHO" */
    bool stems_tokens;      /* the configuration stems the tokenizer's words, and does not parse */
    bool folds_by_language; /* accents are folded only if the usual languages allow it, */
    bool usually_folds;     /* which this says */
    bool recognizes_languages; /* otherwise all of them apply to each document */
    bool joins_phrases;
    uint32_t language_count;
    Language *languages;
    Names false_friends;          /* stop words that do not show a language, such as "war" */
    Names borrowed_words;         /* stop words of one language that are dropped in all */
    Names kept_words;             /* the seeds, which no list leaves out */
    Names common_words;           /* which training left out, and an update must not bring in */
    Names stems;                  /* in pairs: a word and its stem, which is "" for a stop word */
    Names phrases[PHRASE_ROUNDS]; /* in pairs: the keys of two words that are joined */

    /* These two are for one job. A model does not store them. */
    Seeds seeds;
    uint32_t candidate_count; /* the last so many languages stay only if the table has them */
} TextRules;

static inline bool rules_use_tokenizer(const TextRules *rules)
{
    return rules->form == FORM_TEXT && (!*rules->config || rules->stems_tokens);
}

/* Whether the tokenizer splits documents of this form, which need not be the form of training. */
static inline bool rules_split(const TextRules *rules, DocumentForm form)
{
    return form == FORM_TEXT && (!*rules->config || rules->stems_tokens);
}

/*
 * Whether accents are folded. It holds for all of a model's documents, since the vocabulary does
 * not say which language a word came from: English "Sur" could not be kept from French "sûr".
 */
static inline bool rules_usually_fold(const TextRules *rules)
{
    return rules->folds_by_language ? rules->usually_folds : rules->folds_accents;
}
