/*
 * Recognizes a document's languages by its stop words.
 *
 * A third to a half of any prose is its language's stop words, so a sample of the tokens tells.
 * Languages share many of them, and one language's stop word may be another's noun. So the measure
 * is how many different ones a document has: a text about war has "war" on every line, but not
 * "und", "nicht" and "ist" as well. The language with the most wins. A second one joins it if the
 * stop words that the first does not explain would be enough by themselves, or are many different
 * ones, as in a German reply that quotes a line of an English mail.
 *
 * A document with too few, such as a title, is taken to be in one of the table's usual languages:
 * in those that have most of its stop words.
 */
#include "lda/text/languages.h"

#include "common/cancel.h"
#include "lda/text/word_table.h"

/* Even the shortest lists, Turkish and Finnish, cover more of a text than one token in so many. */
#define TOKENS_PER_STOP_WORD 8

/* So many different stop words, which no other language explains, show one however small its share.
 */
#define SURE_SIGNS 5

/* The sample's different signs, and how many of its tokens have each print. */
typedef struct Signs {
    WordClass words[EXAMINED_TOKENS + 1];
    uint8_t tokens[UINT8_MAX + 1];
    uint32_t count;
    uint32_t sampled;
} Signs;

/* The loop has no branch, since every other token is a stop word. */
static void collect_signs(const WordClass *classes, const uint32_t *tokens, size_t count,
                          Signs *signs)
{
    uint32_t different = 0;
    uint32_t sampled = 0;
    memset(signs->tokens, 0, sizeof signs->tokens);
    for (size_t i = 0, step = divide_up(count, EXAMINED_TOKENS); i < count; i += step) {
        WordClass word = signs->words[different] = classes[tokens[i]];
        sampled += !word.is_break;
        different += word.is_sign & (signs->tokens[word.print] == 0);
        signs->tokens[word.print] += word.is_sign;
    }
    signs->count = different;
    signs->sampled = sampled;
}

/* The candidates that have the most signs, among those that the languages `known` lack. */
typedef struct Lead {
    LanguageSet languages;
    uint32_t signs;
    uint32_t tokens; /* of the first of them */
} Lead;

static Lead find_lead(const Signs *signs, LanguageSet candidates, LanguageSet known)
{
    uint8_t different[MAX_LANGUAGES] = {0};
    uint8_t tokens[MAX_LANGUAGES] = {0};
    for (uint32_t i = 0; i < signs->count; i++) {
        const WordClass *word = &signs->words[i];
        LanguageSet rest = word->stop_in & known ? 0 : word->stop_in & candidates;
        for (; rest; rest &= rest - 1) {
            different[__builtin_ctzll(rest)]++;
            tokens[__builtin_ctzll(rest)] += signs->tokens[word->print];
        }
    }
    Lead lead = {0};
    for (LanguageSet rest = candidates; rest; rest &= rest - 1) {
        int language = __builtin_ctzll(rest);
        if (different[language] > lead.signs || !lead.languages)
            lead = (Lead){0, different[language], tokens[language]};
        lead.languages |= different[language] == lead.signs ? ONLY_LANGUAGE(language) : 0;
    }
    return lead;
}

static LanguageSet recognize(const Signs *signs, LanguageSet all)
{
    LanguageSet found = 0;
    while (found != all) {
        Lead lead = find_lead(signs, all & ~found, found);
        bool has_share = lead.tokens * TOKENS_PER_STOP_WORD >= signs->sampled;
        if (lead.signs < (has_share ? LEAST_SIGNS : SURE_SIGNS) || (!has_share && !found))
            break;
        found |= lead.languages & -lead.languages;
    }
    return found;
}

DocumentLanguages languages_of_document(const TextRules *rules, const WordClass *classes,
                                        const uint32_t *tokens, size_t count)
{
    LanguageSet all = ONLY_LANGUAGE(rules->language_count) - 1;
    if (!rules->recognizes_languages)
        return (DocumentLanguages){all, false};
    LanguageSet usual = 0;
    for (uint32_t i = 0; i < rules->language_count; i++)
        usual |= (LanguageSet)rules->languages[i].is_usual << i;
    /* With one language, as in most tables, the answer is the same whatever the document shows. */
    if (all == 1 && usual == all)
        return (DocumentLanguages){all, false};
    Signs signs;
    collect_signs(classes, tokens, count, &signs);
    LanguageSet found = recognize(&signs, all);
    LanguageSet set = found ? found : find_lead(&signs, usual, 0).languages;
    return (DocumentLanguages){set, found != 0};
}

size_t drop_stop_words(LanguageSet languages, const WordClass *classes, uint32_t break_token,
                       uint32_t *tokens, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        allow_cancel();
        uint32_t token = tokens[i];
        uint32_t goes = ((classes[token].stop_in & languages) | classes[token].is_dropped) != 0;
        tokens[kept] = token ^ ((token ^ break_token) & -goes);
        kept += !goes | (break_token != NO_WORD);
    }
    return kept;
}
