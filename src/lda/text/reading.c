#include "lda/text/reading.h"

#include "common/cancel.h"
#include "lda/text/tokenizer.h"

/* The English, French and Italian words that an apostrophe ties to another (see word_filter.c). */
static const char *contracted_words[] = {"not",   "qu",    "le",    "de",   "je",     "me",
                                         "ne",    "se",    "te",    "ce",   "una",    "della",
                                         "dalla", "nella", "sulla", "alla", "questo", "quello"};

static bool add_stop_lists(Reading *reading, const Arena *arena)
{
    const TextRules *rules = reading->rules;
    size_t count = 0;
    for (uint32_t i = 0; i < rules->language_count; i++)
        count += rules->languages[i].stop_words.count;
    WordTable *table = &reading->stop_lists;
    reading->stop_in = ARENA_ARRAY(arena, LanguageSet, count + 1);
    if (!reading->stop_in || !word_table_create(table, count, arena))
        return false;
    for (uint32_t i = 0, next = 0; i < rules->language_count; i++) {
        Names words = rules->languages[i].stop_words;
        for (uint32_t place = 0; place < words.count; place++) {
            allow_cancel();
            Word word = word_of(words.items[place]);
            word_table_add(table, word, next++);
            uint32_t first = word_table_find(table, word);
            if (first != NO_WORD)
                reading->stop_in[first] |= ONLY_LANGUAGE(i);
        }
    }
    return true;
}

static LanguageSet lists_with(const Reading *reading, Word word)
{
    uint32_t place = word_table_find(&reading->stop_lists, word);
    return place == NO_WORD ? 0 : reading->stop_in[place];
}

/* The stem that the rules list for a word without underscores, or NULL. */
static const char *reading_listed_stem(const Reading *reading, Word word)
{
    uint32_t place = word_table_find(&reading->stems, word);
    return place == NO_WORD ? NULL : reading->rules->stems.items[place];
}

static bool add_stems(Reading *reading, const Arena *arena)
{
    const TextRules *rules = reading->rules;
    if (!word_table_create(&reading->stems, rules->stems.count / 2, arena) ||
        !word_table_create(&reading->stop_stems, rules->stop_words.count, arena))
        return false;
    for (uint32_t i = 0; i + 1 < rules->stems.count; i += 2) {
        allow_cancel();
        word_table_add(&reading->stems, word_of(rules->stems.items[i]), i + 1);
    }
    for (uint32_t i = 0; i < rules->stop_words.count; i++) {
        allow_cancel();
        Word word = word_of(rules->stop_words.items[i]);
        const char *stem = reading_listed_stem(reading, word);
        word_table_add(&reading->stop_stems, stem ? word_of(stem) : word, 0);
    }
    return true;
}

bool reading_build(Reading *reading, const TextRules *rules, const Arena *arena)
{
    *reading = (Reading){.rules = rules};
    const TextRules contracted = {FORM_TEXT, "",
                                  .stop_words = {contracted_words, COUNT_OF(contracted_words)}};
    bool has_contractions = rules_use_tokenizer(rules) && rules->language_count > 0;
    return word_filter_build(&reading->filter, rules, arena) &&
           (!has_contractions || word_filter_build(&reading->contractions, &contracted, arena)) &&
           add_stop_lists(reading, arena) &&
           word_table_of_names(&reading->false_friends, rules->false_friends, arena) &&
           word_table_of_names(&reading->borrowed_words, rules->borrowed_words, arena) &&
           word_table_of_names(&reading->kept_words, rules->kept_words, arena) &&
           (!rules->stems_tokens || add_stems(reading, arena));
}

static bool is_kept(const Reading *reading, Word word)
{
    return word_table_has(&reading->kept_words, word);
}

Word reading_word(const Reading *reading, Word token)
{
    if (is_kept(reading, token))
        return token;
    if (!reading->filter.takes_spellings)
        return word_filter_apply(&reading->filter, token);
    if (reading->contractions.takes_spellings)
        token = without_contractions(&reading->contractions, token);
    char buffer[MAX_SPELLING_BYTES];
    Word lower = without_capitals(token, buffer);
    Word word = word_filter_apply(&reading->filter, lower);
    return lower.bytes == token.bytes ? word : (Word){token.bytes, word.length ? token.length : 0};
}

Word reading_token(const Reading *reading, Word token, bool splits)
{
    if (splits != reading->filter.takes_spellings)
        return token;
    Word word = reading_word(reading, token);
    return word.length == 0 && reading->rules->joins_phrases ? word_of(BREAK_TOKEN) : word;
}

bool reading_has_stop_lists(const Reading *reading, bool splits)
{
    const TextRules *rules = reading->rules;
    return splits == reading->filter.takes_spellings &&
           (rules->language_count > 0 || rules->stems_tokens || rules->joins_phrases);
}

static Word stem_of(const Reading *reading, Word word, char buffer[MAX_SPELLING_BYTES])
{
    const char *listed = reading_listed_stem(reading, word);
    if (listed)
        return word_of(listed);
    const Stemmer *stemmer = &reading->stemmer;
    return stemmer->stem ? stemmer->stem(stemmer->context, word, buffer) : word;
}

/* The configuration's own stop words are in lower case, like the languages', so "WHO" is none. */
static bool has_stop_stem(const Reading *reading, Word word)
{
    char buffers[2][MAX_SPELLING_BYTES];
    Word lower = without_capitals(word, buffers[0]);
    if (memchr(word.bytes, '_', word.length))
        return false;
    Word stem = stem_of(reading, lower, buffers[1]);
    return stem.length == 0 ? lower.bytes == word.bytes
                            : word_table_has(&reading->stop_stems, stem);
}

/* It decides what a stored model recognizes, so it must never change. */
static uint8_t print_of(Word word)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < word.length; i++)
        hash = (hash + (uint8_t)word.bytes[i]) * 0x9e3779b1U;
    return hash >> 24;
}

/* The languages that list a pair of unspaced characters by its first or its second alone. */
static LanguageSet stop_in_by_half(const Reading *reading, Word pair)
{
    const char *end = pair.bytes + pair.length;
    const char *second = pair.bytes;
    if (pair.length > 2 * MAX_UTF8_BYTES || (uint8_t)*second < 0x80 ||
        unicode_kind(utf8_read(&second, end)) != KIND_UNSPACED || second == end ||
        word_table_has(&reading->false_friends, pair))
        return 0;
    char pattern[2 * MAX_UTF8_BYTES];
    size_t first = second - pair.bytes;
    memcpy(pattern, pair.bytes, pair.length);
    pattern[first] = '*';
    LanguageSet found = lists_with(reading, (Word){pattern, first + 1});
    memcpy(pattern + 1, second, end - second);
    pattern[0] = '*';
    return found | lists_with(reading, (Word){pattern, end - second + 1});
}

WordClass reading_class(const Reading *reading, Word word)
{
    const TextRules *rules = reading->rules;
    if (rules->joins_phrases && is_break(word))
        return (WordClass){.is_dropped = true, .is_break = true};
    if (is_kept(reading, word))
        return (WordClass){0};
    WordClass class = {.stop_in = lists_with(reading, word)};
    if (reading->filter.takes_spellings && word.length > 0)
        class.stop_in |= stop_in_by_half(reading, word);
    if (class.stop_in) {
        class.print = print_of(word);
        class.is_sign = !word_table_has(&reading->false_friends, word);
    }
    class.is_dropped = word_table_has(&reading->borrowed_words, word) ||
                       reading_word(reading, word).length == 0 ||
                       (rules->stems_tokens && has_stop_stem(reading, word));
    return class;
}

Word next_part(Word *rest)
{
    const char *underscore = memchr(rest->bytes, '_', rest->length);
    Word part = {rest->bytes, underscore ? (size_t)(underscore - rest->bytes) : rest->length};
    size_t taken = part.length + (underscore != NULL);
    *rest = (Word){rest->bytes + taken, rest->length - taken};
    return part;
}

/* A phrase has the stems of its parts, so "united_states" and "united_state" meet. */
static Word with_stems(const Reading *reading, Word word, char buffer[MAX_SPELLING_BYTES])
{
    size_t length = 0;
    for (Word rest = word; rest.length > 0 && length < MAX_SPELLING_BYTES;) {
        if (length > 0)
            buffer[length++] = '_';
        char own[MAX_SPELLING_BYTES];
        Word part = next_part(&rest);
        Word stem = stem_of(reading, part, own);
        stem = stem.length > 0 ? stem : part;
        stem.length = LESSER(stem.length, MAX_SPELLING_BYTES - length);
        memcpy(buffer + length, stem.bytes, stem.length);
        length += stem.length;
    }
    return (Word){buffer, length};
}

Word reading_key(const Reading *reading, Word word, char buffer[MAX_SPELLING_BYTES])
{
    char buffers[2][MAX_SPELLING_BYTES];
    if (reading->rules->keeps_terms)
        word = without_capitals(word, buffers[0]);
    if (reading->rules->stems_tokens)
        word = with_stems(reading, word, buffers[1]);
    return key_of_spelling(word, rules_folding(reading->rules), buffer);
}
