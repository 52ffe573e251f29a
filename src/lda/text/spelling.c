#include "lda/text/spelling.h"

#include "lda/text/ascii.h"

/* Code points of Latin-1, and of Greek and Cyrillic letters. */
enum { MICRO = 0xb5, SHARP_S = 0xdf };
enum { MU = 0x3bc, FINAL_SIGMA = 0x3c2, SIGMA = 0x3c3, IE = 0x435, IO = 0x451 };

Word spelling_of_codes(const uint32_t *codes, size_t count, bool needs_composing,
                       char buffer[MAX_SPELLING_BYTES])
{
    uint32_t composed[MAX_COMPOSED_CODES];
    if (needs_composing && count < MAX_COMPOSED_CODES) {
        count = unicode_compose(codes, count, composed);
        codes = composed;
    }
    char *next = buffer;
    for (size_t i = 0; i < count && count <= MAX_TOKEN_CHARACTERS; i++) {
        bool is_final = codes[i] == SIGMA && i > 0 && i + 1 == count;
        next = utf8_write(next, is_final ? FINAL_SIGMA : codes[i]);
    }
    return (Word){buffer, next - buffer};
}

Word spelling_of_word(Word word, bool folds_accents, char buffer[MAX_SPELLING_BYTES])
{
    uint32_t codes[MAX_COMPOSED_CODES + MAX_FOLDED_CODES];
    size_t count = 0;
    bool is_ascii = true;
    for (const char *next = word.bytes, *end = next + word.length; next < end;) {
        uint32_t code = utf8_read(&next, end);
        if (code == NOT_A_CHARACTER || count >= MAX_COMPOSED_CODES)
            return (Word){buffer, 0};
        if (code < 0x80) {
            codes[count++] = code - 'A' < 26 ? code | 0x20 : code;
            continue;
        }
        is_ascii = false;
        uint32_t folded[MAX_FOLDED_CODES];
        for (int i = 0, parts = unicode_fold(code, folded); i < parts; i++) {
            CharacterKind kind = unicode_kind(folded[i]);
            if (kind != KIND_IGNORED && !(kind == KIND_POINT && folds_accents))
                codes[count++] = folded[i];
        }
    }
    return spelling_of_codes(codes, count, !is_ascii, buffer);
}

Word without_capitals(Word spelling, char buffer[MAX_SPELLING_BYTES])
{
    bool has_capital = false;
    for (size_t i = 0; i < spelling.length && i < MAX_SPELLING_BYTES; i++) {
        buffer[i] = in_lower_case(spelling.bytes[i]);
        has_capital |= is_capital(spelling.bytes[i]);
    }
    return has_capital ? (Word){buffer, LESSER(spelling.length, MAX_SPELLING_BYTES)} : spelling;
}

static bool is_latin_or_greek(uint32_t code)
{
    return code < 0x2b0 || (code >= 0x370 && code < 0x400) || (code >= 0x1e00 && code < 0x2000);
}

/* For letters that Unicode does not decompose, the ASCII that people type in their place. */
static const char *plain_letters(uint32_t code)
{
    static const struct {
        uint32_t code;
        const char *plain;
    } letters[] = {{0xe6, "ae"}, {0xf8, "o"},  {0x111, "d"}, {0x127, "h"},
                   {0x131, "i"}, {0x142, "l"}, {0x153, "oe"}};
    for (size_t i = 0; i < COUNT_OF(letters); i++)
        if (letters[i].code == code)
            return letters[i].plain;
    return NULL;
}

static uint32_t usual_form(uint32_t code, bool folds_accents)
{
    if (code == IO && folds_accents)
        return IE;
    return code == FINAL_SIGMA ? SIGMA : code == MICRO ? MU : code;
}

Word key_of_spelling(Word spelling, Folding folding, char *buffer)
{
    bool folds_accents = folding == FOLDS_ACCENTS;
    char *key = buffer;
    bool drops_marks = false;
    for (const char *next = spelling.bytes, *end = next + spelling.length; next < end;) {
        uint32_t code = utf8_read(&next, end);
        if (code == NOT_A_CHARACTER || (drops_marks && code >= 0x300 && code < 0x370))
            continue;
        drops_marks = folds_accents && is_latin_or_greek(code);
        if (drops_marks && code >= 0x80)
            code = unicode_base(code);
        const char *plain = code == SHARP_S && folding != KEEPS_ACCENTS ? "ss"
                            : drops_marks && code >= 0x80               ? plain_letters(code)
                                                                        : NULL;
        if (!plain)
            key = utf8_write(key, usual_form(code, folds_accents));
        while (plain && *plain)
            *key++ = *plain++;
    }
    return (Word){buffer, key - buffer};
}
