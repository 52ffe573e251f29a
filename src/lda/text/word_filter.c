#include "lda/text/word_filter.h"

#include <string.h>

#include "common/cancel.h"

static bool is_stop_word(const WordFilter *filter, Word word)
{
    return word_table_has(&filter->stop_words, word);
}

/* Each stop word goes in twice: as it is spelled, and as its key. */
static bool add_spellings(WordFilter *filter, const TextRules *rules, const Arena *arena)
{
    Names given = rules->stop_words;
    char buffer[MAX_SPELLING_BYTES];
    size_t bytes = 1;
    for (uint32_t i = 0; i < given.count; i++) {
        allow_cancel();
        Word word = word_of(given.items[i]);
        bytes += 2 * spelling_of_word(word, rules->folds_accents, buffer).length;
    }
    char *next = ARENA_ARRAY(arena, char, bytes);
    for (uint32_t i = 0; next && i < given.count; i++) {
        allow_cancel();
        Word word = word_of(given.items[i]);
        Word spelling = without_possessive(spelling_of_word(word, rules->folds_accents, buffer));
        spelling.bytes = memcpy(next, buffer, spelling.length);
        Word key = key_of_spelling(spelling, rules_folding(rules), next + spelling.length);
        word_table_add(&filter->stop_words, spelling, 0);
        word_table_add(&filter->stop_words, key, 0);
        next += spelling.length + key.length;
    }
    filter->has_english_stop_words = is_stop_word(filter, (Word){"not", 3});
    return next != NULL;
}

bool word_filter_build(WordFilter *filter, const TextRules *rules, const Arena *arena)
{
    Names given = rules->stop_words;
    *filter = (WordFilter){.takes_spellings = rules_use_tokenizer(rules),
                           .min_length = rules->min_length};
    if (!filter->takes_spellings || given.count == 0)
        return word_table_of_names(&filter->stop_words, given, arena);
    return word_table_create(&filter->stop_words, 2 * (size_t)given.count, arena) &&
           add_spellings(filter, rules, arena);
}

static bool ends_with(Word word, const char *ending)
{
    size_t length = strlen(ending);
    return word.length > length && memcmp(word.bytes + word.length - length, ending, length) == 0;
}

/* What ends in n't is always an auxiliary verb, though its stem may not look like one: "won't". */
static Word without_english_ending(Word word)
{
    static const char *const endings[] = {"'ll", "'ve", "'re", "'d", "'m"};
    if (ends_with(word, "n't"))
        return (Word){word.bytes, 0};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (ends_with(word, endings[i]))
            return (Word){word.bytes, word.length - strlen(endings[i])};
    return word;
}

/*
 * Whether this is a stop word, perhaps without its last vowel: l', dell', quest', or French jusqu'.
 */
static bool is_elided(const WordFilter *filter, Word head)
{
    if (is_stop_word(filter, head) ||
        (ends_with(head, "qu") && is_stop_word(filter, (Word){"qu", 2})))
        return true;
    char whole[MAX_SPELLING_BYTES];
    memcpy(whole, head.bytes, head.length);
    for (const char *vowel = "aeio"; *vowel; vowel++) {
        whole[head.length] = *vowel;
        if (is_stop_word(filter, (Word){whole, head.length + 1}))
            return true;
    }
    return false;
}

/* Takes one part off a word with an apostrophe, if any is a stop word. */
static Word without_contraction(const WordFilter *filter, Word word)
{
    const char *apostrophe = memchr(word.bytes, '\'', word.length);
    if (!apostrophe)
        return word;
    Word stem = filter->has_english_stop_words ? without_english_ending(word) : word;
    size_t head = apostrophe - word.bytes;
    if (stem.length == word.length && is_elided(filter, (Word){word.bytes, head}))
        return (Word){apostrophe + 1, word.length - head - 1};
    return stem;
}

Word without_contractions(const WordFilter *filter, Word word)
{
    for (size_t length = SIZE_MAX; word.length < length; word = without_contraction(filter, word))
        length = word.length;
    return word;
}

static bool is_long_enough(const WordFilter *filter, Word word)
{
    size_t characters = 0;
    bool has_letter = false;
    for (const char *next = word.bytes, *end = next + word.length; next < end; characters++) {
        uint32_t code = utf8_read(&next, end);
        if (characters == 0 && code >= 0x80 && unicode_kind(code) >= KIND_KATAKANA)
            return true;
        has_letter |= code > '9';
    }
    return has_letter && characters >= filter->min_length;
}

Word word_filter_apply(const WordFilter *filter, Word token)
{
    const Word none = {token.bytes, 0};
    while (!is_stop_word(filter, token)) {
        if (!filter->takes_spellings)
            return token;
        Word rest = without_contraction(filter, token);
        if (rest.length == token.length)
            return is_long_enough(filter, token) ? token : none;
        token = rest;
    }
    return none;
}
