#include "lda/text/document.h"

#include "common/cancel.h"
#include "lda/text/markup.h"
#include "lda/text/tokenizer.h"

#define FIRST_SPELLINGS 256

bool document_reader_build(DocumentReader *reader, const TextRules *rules, Names words,
                           const Arena *arena)
{
    bool done = reading_build(&reader->reading, rules, arena) &&
                (reader->lexicon = lexicon_build(&reader->reading, words, false, arena));
    for (int round = 0; done && round < PHRASE_ROUNDS; round++)
        done = phrases_build(&reader->phrases[round], rules->phrases[round], arena);
    return done;
}

/* A token is the number of its spelling, so that the rules are applied once to each. */
typedef struct Document {
    const Arena *arena;
    WordTable numbers;
    const char **spellings;
    uint32_t spelling_count;
    uint32_t spelling_room;
    uint32_t *tokens;
    size_t count;
    size_t room;
} Document;

static void *grown(const Arena *arena, const void *items, size_t bytes, size_t new_bytes)
{
    char *copy = ARENA_ARRAY(arena, char, new_bytes);
    cancellable_copy(copy, items, bytes);
    return copy;
}

static void make_room_for_spellings(Document *document)
{
    size_t room = document->spelling_room = GREATER(2 * document->spelling_room, FIRST_SPELLINGS);
    document->spellings = grown(document->arena, document->spellings,
                                document->spelling_count * sizeof(char *), room * sizeof(char *));
    word_table_create(&document->numbers, room, document->arena);
    for (uint32_t i = 0; i < document->spelling_count; i++) {
        allow_cancel();
        word_table_add(&document->numbers, word_of(document->spellings[i]), i);
    }
}

static uint32_t number_spelling(void *context, Word word)
{
    Document *document = context;
    uint32_t number = word_table_find(&document->numbers, word);
    if (number != NO_WORD)
        return number;
    if (document->spelling_count == document->spelling_room)
        make_room_for_spellings(document);
    word.bytes = grown(document->arena, word.bytes, word.length, word.length + 1);
    document->spellings[document->spelling_count] = word.bytes;
    word_table_add(&document->numbers, word, document->spelling_count);
    return document->spelling_count++;
}

static void read_tokens(Document *document, const Reading *reading, Word text, bool splits)
{
    const Arena *arena = document->arena;
    Tokenizer *tokenizer = ARENA_ARRAY(arena, Tokenizer, 1);
    if (splits && reading->rules->strips_markup)
        text = strip_markup(text, ARENA_ARRAY(arena, char, markup_room(text.length) + 1),
                            (Patience){0});
    if (splits)
        tokenizer_start_text(tokenizer, text.bytes, text.length, reading->rules);
    else
        tokenizer_start_list(tokenizer, text.bytes, text.length);
    while (tokenizer_advance(tokenizer)) {
        allow_cancel();
        if (document->count + tokenizer->count > document->room) {
            document->room = 2 * (document->count + tokenizer->count);
            document->tokens = grown(arena, document->tokens, document->count * sizeof(uint32_t),
                                     document->room * sizeof(uint32_t));
        }
        for (size_t i = 0; i < tokenizer->count; i++) {
            Word word = reading_token(reading, tokenizer->words[i], splits);
            if (word.length > 0 && word.length <= MAX_WORD_BYTES)
                document->tokens[document->count++] = number_spelling(document, word);
        }
    }
}

static void drop_its_stop_words(Document *document, const Reading *reading)
{
    uint32_t break_token =
        reading->rules->joins_phrases ? number_spelling(document, word_of(BREAK_TOKEN)) : NO_WORD;
    WordClass *classes = ARENA_ARRAY(document->arena, WordClass, document->spelling_count);
    for (uint32_t i = 0; i < document->spelling_count; i++) {
        allow_cancel();
        classes[i] = reading_class(reading, word_of(document->spellings[i]));
    }
    DocumentLanguages languages =
        languages_of_document(reading->rules, classes, document->tokens, document->count);
    document->count =
        drop_stop_words(languages.set, classes, break_token, document->tokens, document->count);
}

static void join_its_phrases(Document *document, const Reading *reading, const Phrases *phrases)
{
    uint32_t *parts = ARENA_ARRAY(document->arena, uint32_t, document->spelling_count);
    for (uint32_t i = 0; i < document->spelling_count; i++) {
        allow_cancel();
        parts[i] = phrases_part(phrases, reading, word_of(document->spellings[i]));
    }
    PhraseTokens known = {document->spellings, parts, number_spelling, document};
    document->count = phrases_join(phrases, &known, document->tokens, document->count);
}

uint32_t *document_words(const DocumentReader *reader, Word text, bool splits, Stemmer stemmer,
                         const Arena *arena, uint32_t *count)
{
    Reading own = reader->reading;
    own.stemmer = stemmer;
    const Reading *reading = &own;
    Document document = {arena, .tokens = ARENA_ARRAY(arena, uint32_t, BATCH_WORDS),
                         .room = BATCH_WORDS};
    read_tokens(&document, reading, text, splits);
    if (reading_has_stop_lists(reading, splits))
        drop_its_stop_words(&document, reading);
    for (int round = 0; splits && reading->rules->joins_phrases && round < PHRASE_ROUNDS; round++)
        join_its_phrases(&document, reading, &reader->phrases[round]);
    uint32_t *numbers = ARENA_ARRAY(arena, uint32_t, document.spelling_count);
    for (uint32_t i = 0; i < document.spelling_count; i++) {
        allow_cancel();
        numbers[i] = lexicon_find(reader->lexicon, reading, word_of(document.spellings[i]), splits);
    }
    *count = 0;
    for (size_t i = 0; i < document.count; i++) {
        allow_cancel();
        document.tokens[*count] = numbers[document.tokens[i]];
        *count += document.tokens[*count] != NO_WORD;
    }
    return document.tokens;
}
