/*
 * Recognizes a document's languages by its stop words.
 *
 * A third to a half of any prose is its language's stop words, so a sample of the tokens tells.
 * Languages share many of them, and one language's stop word may be another's noun. So the measure
 * is how many different ones a document has: a text about war has "war" on every line, but not
 * "und", "nicht" and "ist" as well. The language with the most wins. A second one joins it if the
 * stop words that the first does not explain would be enough by themselves, as in a German reply
 * that quotes an English mail.
 *
 * A document with too few, such as a title, is taken to be in one of the table's usual languages:
 * in those that have most of its stop words.
 */
#include "lda/text/languages.h"

#include "common/cancel.h"
#include "lda/text/word_table.h"

/* So many tokens have some thirty different stop words. */
#define SAMPLED_TOKENS 128

/* Even the shortest lists, Turkish and Finnish, cover more of a text than one token in so many. */
#define TOKENS_PER_STOP_WORD 8

/* A second language needs more proof, since English nouns alone make up four German stop words. */
#define LEAST_SECOND_SIGNS 5

/* The sample's different signs: the languages that each is a stop word of, and its tokens. */
typedef struct Signs {
    LanguageSet languages[SAMPLED_TOKENS + 1];
    uint8_t tokens[SAMPLED_TOKENS + 1];
    uint32_t count;
    uint32_t sampled;
} Signs;

static void collect_signs(const WordClass *classes, const uint32_t *tokens, size_t count,
                          Signs *signs)
{
    uint8_t places[UINT8_MAX + 1] = {0}; /* by print, from 1 */
    signs->count = signs->sampled = 0;
    for (size_t i = 0, step = divide_up(count, SAMPLED_TOKENS); i < count; i += step) {
        const WordClass *word = &classes[tokens[i]];
        signs->sampled += !word->is_break;
        if (!word->is_sign)
            continue;
        if (places[word->print] == 0) {
            signs->languages[signs->count] = word->stop_in;
            signs->tokens[signs->count] = 0;
            places[word->print] = (uint8_t)++signs->count;
        }
        signs->tokens[places[word->print] - 1]++;
    }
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
        LanguageSet rest = signs->languages[i] & known ? 0 : signs->languages[i] & candidates;
        for (; rest; rest &= rest - 1) {
            different[__builtin_ctz(rest)]++;
            tokens[__builtin_ctz(rest)] += signs->tokens[i];
        }
    }
    Lead lead = {0};
    for (LanguageSet rest = candidates; rest; rest &= rest - 1) {
        int language = __builtin_ctz(rest);
        if (different[language] > lead.signs || !lead.languages)
            lead = (Lead){0, different[language], tokens[language]};
        lead.languages |= different[language] == lead.signs ? 1U << language : 0;
    }
    return lead;
}

static LanguageSet recognize(const Signs *signs, LanguageSet all)
{
    LanguageSet found = 0;
    for (uint32_t least = LEAST_SIGNS;; least = LEAST_SECOND_SIGNS) {
        Lead lead = find_lead(signs, all & ~found, found);
        if (lead.signs < least || lead.tokens * TOKENS_PER_STOP_WORD < signs->sampled)
            return found;
        found |= lead.languages & -lead.languages;
    }
}

DocumentLanguages languages_of_document(const TextRules *rules, const WordClass *classes,
                                        const uint32_t *tokens, size_t count)
{
    LanguageSet all = (LanguageSet)(((uint64_t)1 << rules->language_count) - 1);
    if (!rules->recognizes_languages)
        return (DocumentLanguages){all, false, rules_usually_fold(rules)};
    LanguageSet usual = 0;
    LanguageSet folding = 0;
    for (uint32_t i = 0; i < rules->language_count; i++) {
        usual |= (LanguageSet)rules->languages[i].is_usual << i;
        folding |= (LanguageSet)rules->languages[i].folds_accents << i;
    }
    Signs signs;
    collect_signs(classes, tokens, count, &signs);
    LanguageSet found = recognize(&signs, all);
    if (!found)
        return (DocumentLanguages){find_lead(&signs, usual, 0).languages, false,
                                   rules_usually_fold(rules)};
    return (DocumentLanguages){
        found, true, rules->folds_by_language ? !(found & ~folding) : rules->folds_accents};
}

size_t drop_stop_words(LanguageSet languages, const WordClass *classes, uint32_t break_token,
                       uint32_t *tokens, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        allow_cancel();
        const WordClass *word = &classes[tokens[i]];
        bool stays = !(word->stop_in & languages) & !word->is_dropped;
        tokens[kept] = stays || break_token == NO_WORD ? tokens[i] : break_token;
        kept += stays | (break_token != NO_WORD);
    }
    return kept;
}
