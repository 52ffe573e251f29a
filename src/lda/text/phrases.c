#include "lda/text/phrases.h"

#include "common/cancel.h"

bool phrases_build(Phrases *phrases, Names pairs, const Arena *arena)
{
    uint32_t *parts = ARENA_ARRAY(arena, uint32_t, (size_t)pairs.count + 1);
    if (!parts || !word_table_of_names(&phrases->parts, pairs, arena) ||
        !word_table_create(&phrases->pairs, pairs.count / 2, arena))
        return false;
    for (uint32_t i = 0; i < pairs.count; i++) {
        allow_cancel();
        parts[i] = word_table_find(&phrases->parts, word_of(pairs.items[i]));
        if (i % 2 == 1)
            word_table_add(&phrases->pairs, (Word){(char *)&parts[i - 1], 2 * sizeof *parts}, 0);
    }
    return true;
}

uint32_t phrases_part(const Phrases *phrases, const Reading *reading, Word word)
{
    char buffer[MAX_SPELLING_BYTES];
    return word_table_find(&phrases->parts, reading_key(reading, word, buffer));
}

static uint32_t join(const Phrases *phrases, const PhraseTokens *known, const uint32_t tokens[2])
{
    uint32_t pair[2] = {known->parts[tokens[0]], known->parts[tokens[1]]};
    if (pair[0] == NO_WORD || pair[1] == NO_WORD ||
        !word_table_has(&phrases->pairs, (Word){(char *)pair, sizeof pair}))
        return NO_WORD;
    Word first = word_of(known->spellings[tokens[0]]);
    Word second = word_of(known->spellings[tokens[1]]);
    char joined[MAX_SPELLING_BYTES];
    size_t length = first.length + 1 + second.length;
    if (length > sizeof joined)
        return NO_WORD;
    memcpy(joined, first.bytes, first.length);
    joined[first.length] = '_';
    memcpy(joined + first.length + 1, second.bytes, second.length);
    return known->number(known->context, (Word){joined, length});
}

size_t phrases_join(const Phrases *phrases, const PhraseTokens *known, uint32_t *tokens,
                    size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        allow_cancel();
        uint32_t phrase = i + 1 < count ? join(phrases, known, tokens + i) : NO_WORD;
        tokens[kept++] = phrase == NO_WORD ? tokens[i] : phrase;
        i += phrase != NO_WORD;
    }
    return kept;
}
