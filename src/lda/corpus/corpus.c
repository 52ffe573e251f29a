/*
 * Builds a corpus from rows of text, of arrays of words, or of id, word and count.
 *
 * Which words are kept, and in which order, is known only when all the text has been read. So that
 * it is read only once, the steps are these:
 *
 * 1. Threads split the rows into words, and give each distinct spelling a provisional number
 *    (rows.c, spellings.c). The result is the raw corpus.
 * 2. Rows of id, word and count are grouped into documents (counts.c).
 * 3. The table's languages are found, and each document loses its stop words (languages.c).
 * 4. Phrases are found and joined (phrases.c).
 * 5. The spellings are merged into terms, counted, and pruned into a vocabulary (terms.c,
 *    pruning.c, vocabulary.c).
 * 6. The tokens get their final numbers, and the documents are copied into one array.
 *
 * Provisional numbers depend on the threads' timing, but the final ones only on counts and bytes.
 * When a model is applied, its rules have the languages and the phrases, and its lexicon takes the
 * place of step 5.
 */
#include <inttypes.h>
#include <string.h>

#include "engine/algorithm/accept.h"
#include "engine/cpu.h"
#include "lda/corpus/raw.h"
#include "lda/model/format.h"
#include "lda/text/tokenizer.h"

#define TASK_WORDS ((uint64_t)1 << 17)
#define SPELLINGS_PER_TASK 4096

bool refuse_token_count(Monitor *monitor)
{
    return monitor_refuse(monitor, SQLSTATE_LIMIT_EXCEEDED, "Pass a view of part of the table.",
                          "the documents have more than %" PRIu64 " tokens", MAX_CORPUS_TOKENS);
}

uint64_t raw_tokens(const RawCorpus *raw, uint32_t most)
{
    uint64_t tokens = 0;
    for (uint32_t list = 0; list < raw->count; list++)
        tokens += LESSER(raw->lengths[list], most);
    return tokens;
}

bool raw_plan_tasks(RawCorpus *raw)
{
    /* An empty list is some work too, so it counts as a word. */
    size_t max_tasks = (MAX_CORPUS_TOKENS + raw->count) / TASK_WORDS + 1;
    raw->task_starts = ALLOCATE(raw->scratch, uint32_t, LESSER(max_tasks, raw->count) + 1);
    if (!raw->task_starts)
        return false;
    raw->tasks = 0;
    uint64_t words = TASK_WORDS;
    for (uint32_t list = 0; list < raw->count; words += (uint64_t)raw->lengths[list++] + 1)
        if (words >= TASK_WORDS) {
            raw->task_starts[raw->tasks++] = list;
            words = 0;
        }
    raw->task_starts[raw->tasks] = raw->count;
    return true;
}

bool keep_names(Workspace *host, Names *names, Names more)
{
    size_t bytes = 0;
    for (uint32_t i = 0; i < more.count; i++)
        bytes += strlen(more.items[i]) + 1;
    const char **items = ALLOCATE(host, const char *, (size_t)names->count + more.count);
    char *next = ALLOCATE(host, char, bytes);
    if (!items || !next)
        return false;
    for (uint32_t i = 0; i < names->count; i++)
        items[i] = names->items[i];
    for (uint32_t i = 0; i < more.count; i++) {
        items[names->count + i] = next;
        next = stpcpy(next, more.items[i]) + 1;
    }
    *names = (Names){items, names->count + more.count};
    return true;
}

bool reader_list_words(TableReader *reader)
{
    if (reader->words.items && reader->words.count == spellings_count(reader->spellings))
        return true;
    RELEASE(reader->raw.scratch, reader->words.items);
    reader->words = (Names){spellings_list(reader->spellings), spellings_count(reader->spellings)};
    return reader->words.items != NULL;
}

static uint32_t number_word(const TableReader *reader, Word word)
{
    if (word.length == 0 || word.length > MAX_WORD_BYTES ||
        (!reader->splits && !utf8_is_valid(word.bytes, word.length)))
        return NO_WORD;
    return spellings_number(reader->spellings, word);
}

/* For a model that exists, a word that is too long is just one that it does not know. */
static uint32_t collect_any_word(const void *context, Word token)
{
    const TableReader *reader = context;
    return number_word(reader, reading_token(&reader->reading, token, reader->splits));
}

static uint32_t collect_new_word(const void *context, Word token)
{
    const TableReader *reader = context;
    if (token.length > MAX_WORD_BYTES) {
        Error error = error_make(SQLSTATE_LIMIT_EXCEEDED, "a word has %zu bytes", token.length);
        error_hint(&error,
                   "A word may have %d. To have text split into words, pass it as a text "
                   "column.",
                   MAX_WORD_BYTES);
        monitor_fail(reader_monitor(reader), &error);
    }
    return collect_any_word(context, token);
}

static bool check_input(Assignment *assignment, const Input *input, DocumentColumns columns)
{
    const RowShape *shape = input->shape;
    bool fits = columns.form == FORM_COUNTS
                    ? has_column(shape, columns.id, KEY_CELLS) &&
                          has_column(shape, columns.word, KIND_BIT(CELL_BLOB)) &&
                          may_have_column(shape, columns.count, NUMBER_CELLS)
                    : may_have_column(shape, columns.id, KEY_CELLS) &&
                          has_column(shape, columns.text, KIND_BIT(CELL_BLOB));
    return fits ||
           monitor_fail_protocol(workspace_monitor(assignment->host), "column of documents");
}

static bool copy_ids(const Input *input, int column, Workspace *host, Corpus *corpus)
{
    corpus->ids = ALLOCATE(host, Value, input->rows);
    corpus->id_is_null = ALLOCATE_ZEROED(host, uint8_t, input->rows);
    for (size_t i = 0; i < input->chunk_count && monitor_running(workspace_monitor(host)); i++) {
        const Chunk *chunk = &input->chunks[i];
        for (uint32_t row = 0; row < chunk->rows; row++) {
            bool is_null = chunk_is_null(chunk, column, row);
            corpus->id_is_null[chunk->first_row + row] = is_null;
            corpus->ids[chunk->first_row + row] =
                is_null ? (Value){0} : *chunk_value(chunk, column, row);
        }
    }
    return monitor_running(workspace_monitor(host));
}

static bool read_documents(Assignment *assignment, const Input *input, DocumentColumns columns,
                           const Numbering *numbering, RawCorpus *raw, Corpus *corpus)
{
    *corpus = (Corpus){0};
    if (!check_input(assignment, input, columns))
        return false;
    if (columns.form == FORM_COUNTS)
        return check_counts(raw->scratch, input, columns) &&
               raw_read_rows(raw, input, columns.word, numbering) &&
               raw_group_by_id(raw, input, columns, assignment->host, corpus);
    return raw_read_rows(raw, input, columns.text, numbering) && raw_plan_tasks(raw) &&
           (columns.id == NO_COLUMN || copy_ids(input, columns.id, assignment->host, corpus));
}

typedef struct Compaction {
    const TableReader *reader;
    const uint32_t *numbers; /* the final ones */
    const Corpus *corpus;
} Compaction;

static void renumber_documents(const Compaction *compaction, size_t task)
{
    const RawCorpus *raw = &compaction->reader->raw;
    Monitor *monitor = workspace_monitor(raw->scratch);
    const uint32_t *numbers = compaction->numbers;
    FOR_EACH_LIST_OF (document, raw, task) {
        uint32_t *words = raw->words[document];
        uint32_t kept = 0;
        for (uint32_t i = 0, length = raw->lengths[document]; i < length; i++) {
            uint32_t number = numbers[words[i]];
            words[kept] = number;
            kept += number != NO_WORD;
            if ((i + 1) % WORDS_BETWEEN_CHECKS == 0 && !monitor_running(monitor))
                return;
        }
        raw->lengths[document] = kept;
    }
}
DEFINE_HOST_PASS(TEAM, renumber_documents, Compaction)

static void copy_documents(const Compaction *compaction, size_t task)
{
    const RawCorpus *raw = &compaction->reader->raw;
    const Corpus *corpus = compaction->corpus;
    FOR_EACH_LIST_OF (document, raw, task) {
        size_t length = raw->lengths[document];
        for (size_t done = 0; done < length; done += WORDS_BETWEEN_CHECKS) {
            if (done > 0 && !monitor_running(workspace_monitor(raw->scratch)))
                return;
            memcpy(corpus->words + corpus->starts[document] + done, raw->words[document] + done,
                   LESSER(length - done, WORDS_BETWEEN_CHECKS) * sizeof(uint32_t));
        }
    }
}
DEFINE_HOST_PASS(TEAM, copy_documents, Compaction)

static bool compact_corpus(const TableReader *reader, const uint32_t *numbers, Corpus *corpus)
{
    const RawCorpus *raw = &reader->raw;
    Workspace *host = reader->assignment->host;
    Compaction compaction = {reader, numbers, corpus};
    if (!cpu_renumber_documents(host, &compaction, raw->tasks))
        return false;
    corpus->documents = raw->count;
    corpus->text_bytes = raw->text_bytes;
    corpus->starts = ALLOCATE(host, uint64_t, (size_t)raw->count + 1);
    if (!corpus->starts)
        return false;
    corpus->starts[0] = 0;
    for (size_t document = 0; document < raw->count; document++)
        corpus->starts[document + 1] = corpus->starts[document] + raw->lengths[document];
    corpus->words = ALLOCATE(host, uint32_t, corpus->starts[raw->count]);
    return corpus->words && cpu_copy_documents(host, &compaction, raw->tasks);
}

/* Steps 1 and 2. The caller closes reader->raw.scratch, whether or not this succeeds. */
static bool read_table(TableReader *reader, const Input *input, DocumentColumns columns,
                       uint32_t (*collect)(const void *, Word), Corpus *corpus)
{
    Workspace *host = reader->assignment->host;
    Workspace *scratch = workspace_open(workspace_device(host), workspace_monitor(host));
    reader->raw.scratch = scratch;
    if (!scratch || !(reader->spellings = spellings_create(scratch)))
        return false;
    reader->splits = rules_split(reader->rules, columns.form);
    reader->break_token = reader->splits && reader->rules->joins_phrases
                              ? spellings_number(reader->spellings, word_of(BREAK_TOKEN))
                              : NO_WORD;
    Arena arena = arena_over(scratch);
    Numbering numbering = {collect, reader, reader->splits, reader->rules};
    return reading_build(&reader->reading, reader->rules, &arena) &&
           read_documents(reader->assignment, input, columns, &numbering, &reader->raw, corpus) &&
           reader_list_words(reader);
}

static bool learn_words(TableReader *reader, const Input *input, DocumentColumns columns,
                        Pruning pruning, Corpus *corpus, Vocabulary *vocabulary)
{
    Monitor *monitor = workspace_monitor(reader->assignment->host);
    if (input->rows == 0)
        return monitor_refuse(monitor, SQLSTATE_INVALID_VALUE,
                              columns.form == FORM_COUNTS
                                  ? "The input has no rows, or only rows with a NULL."
                                  : "The input has no rows.",
                              "there are no documents to learn from");
    if (rules_split(reader->rules, columns.form) != rules_use_tokenizer(reader->rules))
        return monitor_fail_protocol(monitor, "form of documents");
    uint32_t *numbers = NULL;
    if (read_table(reader, input, columns, collect_new_word, corpus) &&
        take_fingerprints(reader, columns.form, corpus) && settle_languages(reader) &&
        read_seeds(reader) && drop_all_stop_words(reader) &&
        join_all_phrases(reader, !reader->earlier))
        numbers = choose_vocabulary(reader, pruning, vocabulary);
    bool done = numbers && number_seeds(reader, numbers, vocabulary) &&
                compact_corpus(reader, numbers, corpus);
    workspace_close(reader->raw.scratch);
    return done;
}

bool corpus_learn(Assignment *assignment, const Input *input, DocumentColumns columns,
                  TextRules *rules, Pruning pruning, Corpus *corpus, Vocabulary *vocabulary)
{
    TableReader reader = {assignment, .rules = rules};
    return learn_words(&reader, input, columns, pruning, corpus, vocabulary);
}

bool corpus_extend(Assignment *assignment, const Input *input, DocumentColumns columns,
                   const TopicModel *earlier, Pruning pruning, Corpus *corpus,
                   Vocabulary *vocabulary, TextRules *rules)
{
    *rules = earlier->rules;
    TableReader reader = {assignment, rules, .earlier = earlier};
    return take_text_rules(assignment, rules) &&
           learn_words(&reader, input, columns, pruning, corpus, vocabulary);
}

typedef struct Lookup {
    TableReader *reader;
    const Input *input;
    DocumentColumns columns;
    WordLoader loader;
    Corpus *corpus;
    Workspace *memory; /* of the lexicon */
    const Lexicon **lexicon;
    uint32_t *numbers;
} Lookup;

/* One thread builds the lexicon, which takes about as long as all the others take to read. */
static void read_or_build_lexicon(const Lookup *lookup, size_t task)
{
    TableReader *reader = lookup->reader;
    Arena arena = arena_over(lookup->memory);
    Reading reading;
    Names words;
    if (task == 0) {
        if (read_table(reader, lookup->input, lookup->columns, collect_any_word, lookup->corpus) &&
            drop_all_stop_words(reader))
            join_all_phrases(reader, false);
    } else if (lookup->loader.load(lookup->loader.context, &words) &&
               reading_build(&reading, reader->rules, &arena)) {
        *lookup->lexicon = lexicon_build(&reading, words,
                                         rules_split(reader->rules, lookup->columns.form), &arena);
    }
}
DEFINE_HOST_PASS(TEAM, read_or_build_lexicon, Lookup)

static void look_up_spellings(const Lookup *lookup, Span span)
{
    const TableReader *reader = lookup->reader;
    FOR_EACH_IN_SPAN (i, span)
        lookup->numbers[i] = lexicon_find(*lookup->lexicon, &reader->reading,
                                          word_of(reader->words.items[i]), reader->splits);
}
DEFINE_HOST_PASS(SPAN, look_up_spellings, Lookup, SPELLINGS_PER_TASK)

bool corpus_read(Assignment *assignment, const Input *input, DocumentColumns columns,
                 const TextRules *rules, WordLoader loader, Corpus *corpus)
{
    Workspace *host = assignment->host;
    TextRules own = *rules;
    TableReader reader = {assignment, .rules = &own};
    const Lexicon *lexicon = NULL;
    Lookup lookup = {&reader,  input,
                     columns,  loader,
                     corpus,   workspace_open(workspace_device(host), workspace_monitor(host)),
                     &lexicon, NULL};
    bool done = lookup.memory && take_text_rules(assignment, &own) &&
                cpu_read_or_build_lexicon(host, &lookup, 2) &&
                (lookup.numbers = ALLOCATE(lookup.memory, uint32_t, reader.words.count)) &&
                cpu_look_up_spellings(host, &lookup, reader.words.count) &&
                compact_corpus(&reader, lookup.numbers, corpus);
    workspace_close(lookup.memory);
    workspace_close(reader.raw.scratch);
    return done;
}

/* Returns NO_WORD, since the tokens themselves are not wanted. */
static uint32_t collect_spelling(const void *context, Word token)
{
    collect_any_word(context, token);
    return NO_WORD;
}

bool corpus_spellings(Assignment *assignment, const Input *input, DocumentColumns columns,
                      const TextRules *rules, Names *spellings)
{
    TextRules own = *rules;
    TableReader reader = {assignment, .rules = &own};
    Corpus unused;
    *spellings = (Names){0};
    bool done = read_table(&reader, input, columns, collect_spelling, &unused) &&
                keep_names(assignment->host, spellings, reader.words);
    workspace_close(reader.raw.scratch);
    return done;
}

bool take_text_rules(const Assignment *assignment, TextRules *rules)
{
    const Input *given = &assignment->inputs[LDA_RULES];
    Arena arena = arena_over(assignment->host);
    Error error;
    return given->value_bytes == 0 ||
           text_rules_decode(given->value, given->value_bytes, &arena, rules, &error) ||
           monitor_fail(workspace_monitor(assignment->host), &error);
}
