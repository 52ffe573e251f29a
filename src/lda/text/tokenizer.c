/*
 * The tokenizer, which splits text into words. docs/text.md gives its rules.
 *
 * A word is a run of letters and digits with at least one letter. It is folded to lower case and
 * composed, by the project's own Unicode tables, so that a model reads text alike on every host and
 * in every locale. Scripts without spaces give overlapping pairs of characters, which needs no
 * dictionary.
 *
 * Most text is ASCII, so there are two paths. A word of ASCII letters and digits is lowered and
 * copied eight bytes at a time, within one 64-bit integer. If it turns out to hold anything else,
 * it is read again a character at a time, into the open word. Words come out in small batches, so
 * that the caller can prefetch their lookups and check for a cancel, however long the document is.
 */
#include "lda/text/tokenizer.h"

#include <endian.h>
#include <string.h>

#include "lda/text/terms.h"

#define BATCH_BYTES 16384
#define MAX_MARGIN_BYTES 80 /* of blanks around a line break within a hyphenated word */
#define NO_BREAK_SPACE 0xa0
#define SOFT_HYPHEN 0xad
#define MIDDLE_DOT 0xb7
#define ALEF 0x5d0
#define TAV 0x5ea
#define GERESH 0x5f3
#define GERSHAYIM 0x5f4
#define EACH_BYTE(value) (0x0101010101010101U * (uint64_t)(value))

static void start(Tokenizer *tokenizer, const char *bytes, size_t length, bool is_list)
{
    tokenizer->start = tokenizer->next = bytes;
    tokenizer->end = bytes + length;
    tokenizer->is_list = is_list;
    memset(&tokenizer->open, 0, offsetof(OpenWord, codes));
}

void tokenizer_start_text(Tokenizer *tokenizer, const char *text, size_t length,
                          const TextRules *rules)
{
    start(tokenizer, text, length, false);
    tokenizer->folds_accents = rules->folds_accents;
    tokenizer->keeps_terms = rules->keeps_terms;
    tokenizer->marks_breaks = rules->joins_phrases;
}

void tokenizer_start_list(Tokenizer *tokenizer, const char *words, size_t length)
{
    start(tokenizer, words, length, true);
}

static inline void add_buffered(Tokenizer *tokenizer, size_t length)
{
    tokenizer->words[tokenizer->count++] = (Word){tokenizer->buffer + tokenizer->used, length};
    tokenizer->used += length;
}

/* Blanks and hyphens may be within a phrase, and so may a line's end, but not an empty line. */
static bool breaks_phrase(const Tokenizer *tokenizer, uint32_t separator, const char *at)
{
    if (separator == '\n') {
        at -= at > tokenizer->start && at[-1] == '\r';
        return at > tokenizer->start && at[-1] == '\n';
    }
    return separator != ' ' && separator != '-' && separator != '\r' && separator != NO_BREAK_SPACE;
}

static void add_break(Tokenizer *tokenizer)
{
    tokenizer->buffer[tokenizer->used] = *BREAK_TOKEN;
    add_buffered(tokenizer, 1);
}

static bool is_digit(uint32_t code)
{
    return code - '0' < 10;
}

static void emit_open_word(Tokenizer *tokenizer)
{
    const OpenWord *open = &tokenizer->open;
    size_t count = open->count;
    bool has_letter = open->has_letter;
    if (count > 2 && count < MAX_COMPOSED_CODES && open->codes[count - 2] == '\'' &&
        open->codes[count - 1] == 's') {
        count -= 2;
        has_letter = false; /* of "1990's", none is left */
        for (size_t i = 0; i < count && !has_letter; i++)
            has_letter = !is_digit(open->codes[i]) && unicode_kind(open->codes[i]) >= KIND_LETTER;
    }
    if (!has_letter) {
        if (count > 0 && tokenizer->marks_breaks)
            add_break(tokenizer);
        return;
    }
    Word word = spelling_of_codes(open->codes, count, open->needs_composing,
                                  tokenizer->buffer + tokenizer->used);
    if (word.length > 0)
        add_buffered(tokenizer, word.length);
}

static void close_word(Tokenizer *tokenizer)
{
    emit_open_word(tokenizer);
    memset(&tokenizer->open, 0, offsetof(OpenWord, codes));
}

/* A word that fills the array is too long in any form, so what it loses does not matter. */
static inline void append(OpenWord *open, uint32_t code, CharInfo info)
{
    if (open->count < MAX_COMPOSED_CODES)
        open->codes[open->count++] = code;
    open->needs_composing |=
        info.composes || (info.mark_order > 0 && info.mark_order < open->last_order);
    open->last_order = info.mark_order;
}

/* The second character of one pair, with its marks, is the first of the next. */
static void begin_next_pair(Tokenizer *tokenizer)
{
    OpenWord *open = &tokenizer->open;
    if (open->second > 0) {
        emit_open_word(tokenizer);
        open->count -= open->second;
        memmove(open->codes, open->codes + open->second, open->count * sizeof *open->codes);
    }
    open->second = open->count;
}

static inline void add_letter_or_digit(Tokenizer *tokenizer, uint32_t code, CharInfo info)
{
    OpenWord *open = &tokenizer->open;
    CharacterKind script = info.kind == KIND_DIGIT ? KIND_LETTER : info.kind;
    if (open->script != KIND_SEPARATOR &&
        (open->script != script || (open->pending_apostrophe && info.kind != KIND_LETTER)))
        close_word(tokenizer);
    if (open->pending_apostrophe)
        append(open, '\'', (CharInfo){0});
    if (script == KIND_UNSPACED)
        begin_next_pair(tokenizer);
    open->pending_apostrophe = false;
    open->script = script;
    open->has_letter |= info.kind != KIND_DIGIT;
    append(open, code, info);
}

static const char *pass_blanks(const char *next, const char *end)
{
    while (next < end && (*next == ' ' || *next == '\t'))
        next++;
    return next;
}

/* After a hyphen, skips to the rest of the word if that starts the next line. */
static bool pass_line_break(Tokenizer *tokenizer, char before_hyphen)
{
    const OpenWord *open = &tokenizer->open;
    if (open->script != KIND_LETTER || open->pending_apostrophe ||
        is_digit(open->codes[open->count - 1]))
        return false;
    const char *end = tokenizer->next + LESSER(tokenizer->end - tokenizer->next, MAX_MARGIN_BYTES);
    const char *line_end = pass_blanks(tokenizer->next, end);
    const char *next = line_end + (line_end < end && *line_end == '\r');
    next += next < end && *next == '\n';
    if (next == line_end)
        return false;
    const char *rest = next = pass_blanks(next, end);
    if (next == end || unicode_kind(utf8_read(&next, tokenizer->end)) != KIND_LETTER)
        return false;
    /* In "anti-\nAmerican" the hyphen would be there on one line too. */
    if (before_hyphen >= 'a' && before_hyphen <= 'z' && *rest >= 'A' && *rest <= 'Z')
        return false;
    tokenizer->next = rest;
    return true;
}

/* An underscore, Catalan's dot in "l·l", and Hebrew's signs of abbreviation, as printed or typed.
 */
static bool may_join(const OpenWord *open, uint32_t code)
{
    bool follows_hebrew = open->codes[open->count - 1] - ALEF <= TAV - ALEF;
    return code == '_' || (code == MIDDLE_DOT && open->codes[open->count - 1] == 'l') ||
           (follows_hebrew && (code == GERESH || code == GERSHAYIM || code == '"'));
}

/* Between two letters or digits, such a sign is part of the word. */
static bool joins_at(const Tokenizer *tokenizer, uint32_t sign)
{
    const char *next = tokenizer->next;
    if (!tokenizer->keeps_terms || tokenizer->open.script != KIND_LETTER ||
        tokenizer->open.pending_apostrophe || next == tokenizer->end ||
        !may_join(&tokenizer->open, sign))
        return false;
    uint32_t code = utf8_read(&next, tokenizer->end);
    return is_digit(code) || (code | 0x20) - 'a' < 26 || unicode_kind(code) == KIND_LETTER;
}

static inline void add_separator(Tokenizer *tokenizer, uint32_t code, const char *at)
{
    if (tokenizer->open.script != KIND_SEPARATOR)
        close_word(tokenizer);
    if (tokenizer->marks_breaks && breaks_phrase(tokenizer, code, at))
        add_break(tokenizer);
}

static inline void add_folded(Tokenizer *tokenizer, uint32_t code, CharInfo info, const char *at)
{
    OpenWord *open = &tokenizer->open;
    if (info.kind >= KIND_DIGIT) {
        add_letter_or_digit(tokenizer, code, info);
    } else if (open->script == KIND_SEPARATOR) {
        if (info.kind == KIND_SEPARATOR)
            add_separator(tokenizer, code, at);
    } else if (info.kind == KIND_IGNORED) {
        if (code == SOFT_HYPHEN)
            pass_line_break(tokenizer, '\0');
    } else if (info.kind != KIND_SEPARATOR) {
        if (!open->pending_apostrophe && !(info.kind == KIND_POINT && tokenizer->folds_accents))
            append(open, code, info);
    } else if (code == '\'' && open->script == KIND_LETTER && !open->pending_apostrophe) {
        open->pending_apostrophe = true;
    } else if (joins_at(tokenizer, code)) {
        append(open, code, (CharInfo){0});
    } else if (code != '-' || !pass_line_break(tokenizer, at[-1])) {
        add_separator(tokenizer, code, at);
    }
}

/*
 * Looks a character up through a cache, which saves three binary searches. A zeroed entry is right
 * for NUL, so the cache needs no other initialization.
 */
static inline const Character *look_up_character(Tokenizer *tokenizer, uint32_t code)
{
    Character *known = &tokenizer->memo[code % MEMO_ENTRIES];
    if (known->code != code) {
        uint32_t folded[MAX_FOLDED_CODES];
        bool is_one = unicode_fold(code, folded) == 1;
        *known = (Character){code, is_one ? folded[0] : NOT_A_CHARACTER, unicode_info(folded[0])};
    }
    return known;
}

static inline void read_character(Tokenizer *tokenizer)
{
    const char *at = tokenizer->next;
    uint32_t code = utf8_read(&tokenizer->next, tokenizer->end);
    const Character *known = look_up_character(tokenizer, code == NOT_A_CHARACTER ? ' ' : code);
    if (known->folded != NOT_A_CHARACTER) {
        add_folded(tokenizer, known->folded, known->info, at);
        return;
    }
    uint32_t folded[MAX_FOLDED_CODES];
    for (int i = 0, count = unicode_fold(code, folded); i < count; i++)
        add_folded(tokenizer, folded[i], look_up_character(tokenizer, folded[i])->info, at);
}

/* Sets the top bit of each byte that is ASCII and within the range. */
static inline uint64_t bytes_within(uint64_t bytes, char least, char most)
{
    uint64_t low = bytes & EACH_BYTE(0x7f);
    return (low + EACH_BYTE(0x80 - least)) & ~(low + EACH_BYTE(0x7f - most)) & ~bytes &
           EACH_BYTE(0x80);
}

/* Bytes past the end read as zero, which is a separator. */
static inline uint64_t load_eight(const char *next, const char *end)
{
    uint64_t bytes = 0;
    if (end - next >= (ptrdiff_t)sizeof bytes)
        memcpy(&bytes, next, sizeof bytes);
    else
        memcpy(&bytes, next, end - next);
    return le64toh(bytes);
}

/*
 * Copies a run of letters and digits in lower case, and returns its length. It gives up once that
 * is more than a word may have.
 */
static inline size_t copy_ascii_run(const char *next, const char *end, char *to, bool *has_letter)
{
    size_t length = 0;
    uint64_t letters_seen = 0;
    for (uint64_t others = 0; !others && length <= MAX_TOKEN_CHARACTERS;) {
        uint64_t bytes = load_eight(next + length, end);
        uint64_t lower = bytes | EACH_BYTE(0x20); /* digits have that bit already */
        uint64_t letters = bytes_within(lower, 'a', 'z');
        others = ~(letters | bytes_within(bytes, '0', '9')) & EACH_BYTE(0x80);
        letters_seen |= letters & (others ^ (others - 1));
        lower = htole64(lower);
        memcpy(to + length, &lower, sizeof lower);
        length += others ? (size_t)__builtin_ctzll(others) / 8 : sizeof bytes;
    }
    *has_letter = letters_seen != 0;
    return length;
}

/*
 * Stops when the batch is full, or before something that needs the open word. `marks_breaks` is a
 * constant, so that the usual text does not pay for it.
 */
static inline __attribute__((always_inline)) void
read_ascii_words(Tokenizer *tokenizer, const char *limit, bool marks_breaks)
{
    const char *next = tokenizer->next;
    const char *end = tokenizer->end;
    char *to = tokenizer->buffer + tokenizer->used;
    size_t count = tokenizer->count;
    const bool keeps_terms = tokenizer->keeps_terms;
    while (next < limit && count < BATCH_WORDS) {
        bool has_letter;
        size_t length = copy_ascii_run(next, end, to, &has_letter);
        bool is_last = next + length == end;
        uint8_t after = is_last ? ' ' : next[length];
        if (may_begin_term(next, length, after) && keeps_terms) {
            TermSpan term = read_term((Word){tokenizer->start, end - tokenizer->start},
                                      (Word){next, length}, to);
            if (term.read > 0) {
                tokenizer->words[count++] = (Word){to, term.written};
                to += term.written;
                next += term.read;
                continue;
            }
        }
        bool may_go_on =
            after == '\'' || after == '_' ||
            (after == '-' && next + length + 1 < end && (uint8_t)next[length + 1] <= ' ');
        if (after >= 0x80 || length > MAX_TOKEN_CHARACTERS || (may_go_on && length > 0))
            break;
        tokenizer->words[count] = (Word){to, length};
        count += has_letter;
        to += has_letter ? length : 0;
        if (marks_breaks &&
            ((length > 0 && !has_letter) || breaks_phrase(tokenizer, after, next + length))) {
            *to = *BREAK_TOKEN;
            tokenizer->words[count++] = (Word){to++, 1};
        }
        next += length + !is_last;
    }
    tokenizer->next = next;
    tokenizer->used = to - tokenizer->buffer;
    tokenizer->count = count;
}

static void read_text(Tokenizer *tokenizer, const char *limit)
{
    while (tokenizer->next < limit && tokenizer->count < BATCH_WORDS) {
        if (tokenizer->open.script == KIND_SEPARATOR && (uint8_t)*tokenizer->next < 0x80) {
            if (tokenizer->marks_breaks)
                read_ascii_words(tokenizer, limit, true);
            else
                read_ascii_words(tokenizer, limit, false);
            if (tokenizer->next >= limit || tokenizer->count >= BATCH_WORDS)
                break;
        }
        read_character(tokenizer);
    }
    if (tokenizer->next == tokenizer->end)
        close_word(tokenizer);
}

static void read_list(Tokenizer *tokenizer, const char *limit)
{
    while (tokenizer->next < limit && tokenizer->count < BATCH_WORDS) {
        size_t left = tokenizer->end - tokenizer->next;
        Word word = {tokenizer->next, strnlen(tokenizer->next, left)};
        tokenizer->next += LESSER(word.length + 1, left);
        if (word.length > 0 && left >= READABLE_WORD_BYTES) {
            tokenizer->words[tokenizer->count++] = word;
        } else if (word.length > 0) {
            memcpy(tokenizer->buffer + tokenizer->used, word.bytes, word.length);
            add_buffered(tokenizer, word.length);
        }
    }
}

bool tokenizer_advance(Tokenizer *tokenizer)
{
    tokenizer->count = tokenizer->used = 0;
    if (tokenizer->next == tokenizer->end)
        return false;
    const char *limit = tokenizer->next + LESSER(tokenizer->end - tokenizer->next, BATCH_BYTES);
    if (tokenizer->is_list)
        read_list(tokenizer, limit);
    else
        read_text(tokenizer, limit);
    return true;
}
