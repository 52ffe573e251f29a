/*
 * Reads the option seed_words. Each seed is a little document that goes through the same steps as
 * the table's, but is not counted. So it meets the words' accents, stems and phrases.
 */
#include "lda/corpus_raw.h"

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
} SeedList;

/* Returns whether the documents have any word of the seed. */
static bool add_seed(SeedList *list, uint32_t seed)
{
    const RawCorpus *seeds = &list->reader->seeds;
    Vocabulary *vocabulary = list->vocabulary;
    uint32_t topic = list->reader->rules->seeds.topics[seed];
    uint32_t found = 0;
    for (uint32_t i = 0; i < seeds->lengths[seed]; i++) {
        uint32_t word = list->numbers[seeds->words[seed][i]];
        if (word == NO_WORD)
            continue;
        found++;
        if (list->last_topics[word] != topic + 1)
            vocabulary->seeds[vocabulary->seed_count++] = (SeedWord){word, topic};
        list->last_topics[word] = topic + 1;
    }
    if (found == 0 || found < seeds->lengths[seed])
        list->missing.items[list->missing.count++] = list->reader->rules->seeds.texts.items[seed];
    return found > 0;
}

static bool refuse_topic(const TableReader *reader, uint32_t topic, Names seeds)
{
    Error error = error_make(SQLSTATE_INVALID_VALUE,
                             "no document has any of the seed words of topic %u", topic + 1);
    detail_words(&error, "Not found", seeds, seeds.count);
    error_hint(&error, "Give words that the documents have, or [] to leave the topic unseeded.");
    return monitor_fail(reader_monitor(reader), &error);
}

bool number_seeds(const TableReader *reader, const uint32_t *numbers, Vocabulary *vocabulary)
{
    const Seeds *given = &reader->rules->seeds;
    uint32_t count = reader->seeds.count;
    if (count == 0)
        return true;
    size_t tokens = 0;
    for (uint32_t seed = 0; seed < count; seed++)
        tokens += reader->seeds.lengths[seed];
    Workspace *scratch = reader->raw.scratch;
    vocabulary->seeds = ALLOCATE(reader->assignment->host, SeedWord, tokens);
    SeedList list = {reader,
                     numbers,
                     vocabulary,
                     ALLOCATE_ZEROED(scratch, uint32_t, vocabulary->words.count),
                     {ALLOCATE(scratch, const char *, count), 0}};
    if (!vocabulary->seeds || !list.last_topics || !list.missing.items)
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
        detail_words(&notice, "Not found", list.missing, list.missing.count);
        assignment_add_notice(reader->assignment, &notice);
    }
    return true;
}
