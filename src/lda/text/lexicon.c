#include "lda/text/lexicon.h"

#include "common/cancel.h"

struct Lexicon {
    WordTable by_spelling;
    WordTable by_key; /* zeroed if no text is ever split by the tokenizer */
};

static Word key_of_word(const Reading *reading, Word word, char key[MAX_SPELLING_BYTES])
{
    char spelling[MAX_SPELLING_BYTES];
    if (!reading->filter.takes_spellings || word.length > MAX_SPELLING_BYTES)
        word = spelling_of_word(word, reading->rules->folds_accents, spelling);
    return reading_key(reading, word, key);
}

static bool is_own_key(Word word, Word key)
{
    return key.length <= word.length && memcmp(word.bytes, key.bytes, key.length) == 0;
}

/*
 * If two words have one key, the commoner gets it. A given word such as "John's" is entered as
 * "john", in a second round, so that it does so only if no other word has that key.
 */
static bool add_keys(Lexicon *lexicon, const Reading *reading, Names words, const Arena *arena)
{
    WordTable *table = &lexicon->by_key;
    char buffer[MAX_SPELLING_BYTES];
    size_t bytes = 1;
    for (uint32_t place = 0; place < words.count; place++) {
        allow_cancel();
        Word word = word_of(words.items[place]);
        Word key = key_of_word(reading, word, buffer);
        bytes += is_own_key(word, key) ? 0 : key.length;
    }
    char *next = ARENA_ARRAY(arena, char, bytes);
    if (!next || !word_table_create(table, words.count, arena))
        return false;
    for (int round = 0, rounds = 1; round < rounds; round++)
        for (uint32_t place = 0; place < words.count; place++) {
            allow_cancel();
            Word word = word_of(words.items[place]);
            Word key = key_of_word(reading, word, buffer);
            bool waits =
                !reading->filter.takes_spellings && without_possessive(key).length < key.length;
            rounds = waits ? 2 : rounds;
            if (waits != (round == 1))
                continue;
            if (is_own_key(word, key)) {
                key.bytes = word.bytes;
            } else {
                key.bytes = memcpy(next, buffer, key.length);
                next += key.length;
            }
            word_table_add(table, waits ? without_possessive(key) : key, place);
        }
    return true;
}

Lexicon *lexicon_build(const Reading *reading, Names words, bool only_tokens, const Arena *arena)
{
    const TextRules *rules = reading->rules;
    Lexicon *lexicon = ARENA_ARRAY(arena, Lexicon, 1);
    if (!lexicon || (!only_tokens && !word_table_of_names(&lexicon->by_spelling, words, arena)))
        return NULL;
    bool done = !rules_split(rules, FORM_TEXT) || add_keys(lexicon, reading, words, arena);
    return done ? lexicon : NULL;
}

static uint32_t find_token(const Lexicon *lexicon, const Reading *reading, Word spelling)
{
    char key[MAX_SPELLING_BYTES];
    const WordTable *table = &lexicon->by_key;
    return table->slots ? word_table_find(table, reading_key(reading, spelling, key)) : NO_WORD;
}

/* A model of stemmed text takes no split words but lexemes, which are its keys. */
static uint32_t find_lexeme(const Lexicon *lexicon, const Reading *reading, Word lexeme)
{
    char buffers[2][MAX_SPELLING_BYTES];
    bool folds_accents = reading->rules->folds_accents;
    Word spelling = spelling_of_word(lexeme, folds_accents, buffers[0]);
    return word_table_find(&lexicon->by_key,
                           key_of_spelling(spelling, rules_folding(reading->rules), buffers[1]));
}

uint32_t lexicon_find(const Lexicon *lexicon, const Reading *reading, Word word, bool is_token)
{
    if (is_token)
        return find_token(lexicon, reading, word);
    if (reading->rules->stems_tokens)
        return find_lexeme(lexicon, reading, word);
    uint32_t place = word_table_find(&lexicon->by_spelling, word);
    if (place != NO_WORD || !reading->filter.takes_spellings)
        return place;
    char buffer[MAX_SPELLING_BYTES];
    Word spelling = spelling_of_word(word, reading->rules->folds_accents, buffer);
    return find_token(lexicon, reading, reading_word(reading, without_possessive(spelling)));
}
