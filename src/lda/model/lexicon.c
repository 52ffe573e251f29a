#include "lda/model/lexicon.h"

#include <string.h>

#include "common/cancel.h"
#include "lda/model/word_filter.h"

struct Lexicon {
    WordTable by_spelling;
    WordTable by_key; /* zeroed if no text is ever split by the tokenizer */
    /* Zeroed, so that it drops nothing, unless the tokenizer made the words. */
    WordFilter filter;
    bool folds_accents;
};

static Word word_at(Names words, uint32_t place)
{
    return (Word){words.items[place], strlen(words.items[place])};
}

static Word key_of_word(const Lexicon *lexicon, Word word, char key[MAX_SPELLING_BYTES])
{
    char spelling[MAX_SPELLING_BYTES];
    if (!lexicon->filter.takes_spellings || word.length > MAX_SPELLING_BYTES)
        word = spelling_of_word(word, lexicon->folds_accents, spelling);
    return key_of_spelling(word, lexicon->folds_accents, key);
}

static bool is_own_key(Word word, Word key)
{
    return key.length <= word.length && memcmp(word.bytes, key.bytes, key.length) == 0;
}

/*
 * If two words have one key, the commoner gets it. A given word such as "John's" is entered as
 * "john", in a second round, so that it does so only if no other word has that key.
 */
static bool add_keys(Lexicon *lexicon, Names words, const Arena *arena)
{
    char buffer[MAX_SPELLING_BYTES];
    size_t bytes = 1;
    for (uint32_t place = 0; place < words.count; place++) {
        allow_cancel();
        Word key = key_of_word(lexicon, word_at(words, place), buffer);
        bytes += is_own_key(word_at(words, place), key) ? 0 : key.length;
    }
    char *next = ARENA_ARRAY(arena, char, bytes);
    if (!next || !word_table_create(&lexicon->by_key, words.count, arena))
        return false;
    for (int round = 0, rounds = 1; round < rounds; round++)
        for (uint32_t place = 0; place < words.count; place++) {
            allow_cancel();
            Word word = word_at(words, place);
            Word key = key_of_word(lexicon, word, buffer);
            bool waits =
                !lexicon->filter.takes_spellings && without_possessive(key).length < key.length;
            rounds = waits ? 2 : rounds;
            if (waits != (round == 1))
                continue;
            if (is_own_key(word, key)) {
                key.bytes = word.bytes;
            } else {
                key.bytes = memcpy(next, buffer, key.length);
                next += key.length;
            }
            word_table_add(&lexicon->by_key, waits ? without_possessive(key) : key, place);
        }
    return true;
}

Lexicon *lexicon_build(const TextRules *rules, Names words, const Arena *arena)
{
    Lexicon *lexicon = ARENA_ARRAY(arena, Lexicon, 1);
    if (!lexicon || !word_table_create(&lexicon->by_spelling, words.count, arena))
        return NULL;
    lexicon->folds_accents = rules->folds_accents;
    for (uint32_t place = 0; place < words.count; place++) {
        allow_cancel();
        word_table_add(&lexicon->by_spelling, word_at(words, place), place);
    }
    if (rules_use_tokenizer(rules) && !word_filter_build(&lexicon->filter, rules, arena))
        return NULL;
    return *rules->config || add_keys(lexicon, words, arena) ? lexicon : NULL;
}

uint32_t lexicon_find_token(const Lexicon *lexicon, Word spelling)
{
    char key[MAX_SPELLING_BYTES];
    spelling = word_filter_apply(&lexicon->filter, spelling);
    return word_table_find(&lexicon->by_key,
                           key_of_spelling(spelling, lexicon->folds_accents, key));
}

uint32_t lexicon_find_given(const Lexicon *lexicon, Word word)
{
    uint32_t place = word_table_find(&lexicon->by_spelling, word);
    if (place != NO_WORD || !lexicon->filter.takes_spellings)
        return place;
    char buffer[MAX_SPELLING_BYTES];
    Word spelling = spelling_of_word(word, lexicon->folds_accents, buffer);
    return lexicon_find_token(lexicon, without_possessive(spelling));
}
