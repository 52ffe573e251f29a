/*
 * Reads the option seed_words. Each seed is a little document that goes through the same steps as
 * the table's, but is not counted. So it meets the words' accents, stems and phrases. A word
 * also seeds the phrases that it is in, since they have taken some of its tokens, or all.
 */
#include "common/ordering.h"
#include "engine/growing_list.h"
#include "lda/corpus/raw.h"
#include "lda/text/phrases.h"

/* A backend has split a seed as the tokenizer does. Any other is one word. */
static bool read_seed(TableReader *reader, const char *text, uint32_t *tokens, uint32_t *count)
{
    size_t most_bytes = reader->splits ? MAX_SPELLING_BYTES : MAX_WORD_BYTES;
    for (*count = 0; *text;) {
        Word token = {text, reader->splits ? strcspn(text, " ") : strlen(text)};
        text += token.length + (text[token.length] != '\0');
        if (token.length == 0 || token.length > most_bytes)
            continue;
        Word word = reading_token(&reader->reading, token, reader->splits);
        if (word.length > 0)
            tokens[(*count)++] = spellings_number(reader->spellings, word);
    }
    return monitor_running(reader_monitor(reader));
}

bool read_seeds(TableReader *reader)
{
    Workspace *scratch = reader->raw.scratch;
    Names texts = reader->rules->seeds.texts;
    size_t room = 0;
    for (uint32_t i = 0; i < texts.count; i++)
        room += strlen(texts.items[i]) / 2 + 1;
    RawCorpus *seeds = &reader->seeds;
    *seeds = (RawCorpus){scratch, texts.count, ALLOCATE(scratch, uint32_t *, texts.count),
                         .lengths = ALLOCATE(scratch, uint32_t, texts.count)};
    uint32_t *next = ALLOCATE(scratch, uint32_t, room);
    if (!seeds->words || !seeds->lengths || !next)
        return false;
    for (uint32_t i = 0; i < texts.count; next += seeds->lengths[i++])
        if (!read_seed(reader, texts.items[i], seeds->words[i] = next, &seeds->lengths[i]))
            return false;
    return raw_plan_tasks(seeds) && reader_list_words(reader);
}

typedef struct SeedList {
    const TableReader *reader;
    const uint32_t *numbers;
    Vocabulary *vocabulary;
    uint32_t *last_topics; /* by word: the last that it seeds, plus one */
    Names missing;
    Scratch seeds;

    /* For each part of each phrase, sorted: the number of the part's key, and the phrase. */
    uint64_t *part_keys;
    uint32_t *phrases;
    uint32_t part_count;
} SeedList;

static uint64_t number_key(const TableReader *reader, Word word)
{
    char buffer[MAX_SPELLING_BYTES];
    Word key = reading_key(&reader->reading, word, buffer);
    return key.length > 0 ? spellings_number(reader->spellings, key) : NO_WORD;
}

static bool index_phrases(SeedList *list)
{
    const TableReader *reader = list->reader;
    Names words = reader->rules->joins_phrases ? list->vocabulary->words : (Names){0};
    size_t parts = 0;
    for (uint32_t word = 0; word < words.count; word++)
        for (const char *next = words.items[word]; (next = strchr(next, '_')); next++)
            parts += 2;
    list->part_keys = ALLOCATE(reader->raw.scratch, uint64_t, parts);
    list->phrases = ALLOCATE(reader->raw.scratch, uint32_t, parts);
    for (uint32_t word = 0; word < words.count && monitor_running(reader_monitor(reader)); word++)
        for (Word rest = word_of(words.items[word]);
             strchr(words.items[word], '_') && rest.length;) {
            list->part_keys[list->part_count] = number_key(reader, next_part(&rest));
            list->phrases[list->part_count++] = word;
        }
    return monitor_running(reader_monitor(reader)) &&
           workspace_sort_pairs(reader->raw.scratch, list->part_keys, list->phrases,
                                list->part_count, 32);
}

static void add_word(SeedList *list, uint32_t word, uint32_t topic)
{
    Vocabulary *vocabulary = list->vocabulary;
    size_t count = vocabulary->seed_count;
    if (list->last_topics[word] == topic + 1)
        return;
    vocabulary->seeds = ROOM_FOR_ONE(list->reader->assignment->host, &list->seeds, SeedWord, count);
    if (!vocabulary->seeds)
        return;
    vocabulary->seeds[vocabulary->seed_count++] = (SeedWord){word, topic};
    list->last_topics[word] = topic + 1;
}

/* Both return whether the documents have any of it. */
static bool add_token(SeedList *list, uint32_t token, uint32_t topic)
{
    if (list->numbers[token] != NO_WORD)
        add_word(list, list->numbers[token], topic);
    if (list->part_count == 0)
        return list->numbers[token] != NO_WORD;
    uint64_t key = number_key(list->reader, word_of(list->reader->words.items[token]));
    uint32_t first = first_key_not_below(list->part_keys, list->part_count, key);
    uint32_t next = first;
    for (; next < list->part_count && list->part_keys[next] == key; next++)
        add_word(list, list->phrases[next], topic);
    return list->numbers[token] != NO_WORD || next > first;
}

static bool add_seed(SeedList *list, uint32_t seed)
{
    const RawCorpus *seeds = &list->reader->seeds;
    const Seeds *given = &list->reader->rules->seeds;
    uint32_t found = 0;
    for (uint32_t i = 0; i < seeds->lengths[seed]; i++)
        found += add_token(list, seeds->words[seed][i], given->topics[seed]);
    if (found == 0 || found < seeds->lengths[seed])
        list->missing.items[list->missing.count++] = given->texts.items[seed];
    return found > 0;
}

static bool refuse_topic(const TableReader *reader, uint32_t topic, Names seeds)
{
    Error error = error_make(SQLSTATE_INVALID_VALUE,
                             "no document has any of the seed words of topic %u", topic + 1);
    detail_words(reader->assignment, &error, "Not found", seeds, seeds.count);
    error_hint(&error, "Give words that the documents have, or [] to leave the topic unseeded.");
    return monitor_fail(reader_monitor(reader), &error);
}

bool number_seeds(const TableReader *reader, const uint32_t *numbers, Vocabulary *vocabulary)
{
    const Seeds *given = &reader->rules->seeds;
    uint32_t count = reader->seeds.count;
    if (count == 0)
        return true;
    Workspace *scratch = reader->raw.scratch;
    SeedList list = {reader, numbers, vocabulary,
                     ALLOCATE_ZEROED(scratch, uint32_t, vocabulary->words.count),
                     .missing = {ALLOCATE(scratch, const char *, count), 0}};
    if (!list.last_topics || !list.missing.items || !index_phrases(&list))
        return false;
    for (uint32_t first = 0, seed = 0; first < count; first = seed) {
        bool has_one = false;
        for (; seed < count && given->topics[seed] == given->topics[first]; seed++)
            has_one |= add_seed(&list, seed);
        if (!has_one)
            return refuse_topic(reader, given->topics[first],
                                (Names){given->texts.items + first, seed - first});
    }
    if (list.missing.count > 0) {
        Error notice = error_make(SQLSTATE_SUCCESS, "%u of the seed words %s in no document",
                                  list.missing.count, list.missing.count == 1 ? "is" : "are");
        detail_words(reader->assignment, &notice, "Not found", list.missing, list.missing.count);
        assignment_add_notice(reader->assignment, &notice);
    }
    return monitor_running(reader_monitor(reader));
}
