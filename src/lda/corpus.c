/*
 * Builds a corpus from rows of text, of arrays of words, or of id, word and count.
 *
 * Which words are kept, and in which order, is known only when all the text has been read. So that
 * it is read only once, the steps are these:
 *
 * 1. Threads split the rows into words, and give each distinct spelling a provisional number
 *    (corpus_rows.c, corpus_spellings.c). The result is the raw corpus.
 * 2. Rows of id, word and count are grouped into documents (corpus_counts.c).
 * 3. The spellings are counted, merged and pruned into a vocabulary (corpus_vocabulary.c).
 * 4. The tokens get their final numbers, and the documents are copied into one array.
 *
 * Provisional numbers depend on the threads' timing, but the final ones only on counts and bytes.
 * When a model is applied, its vocabulary gives the final numbers at once, and step 3 is left out.
 */
#include <inttypes.h>
#include <string.h>

#include "engine/algorithm/accept.h"
#include "engine/cpu.h"
#include "lda/corpus_raw.h"
#include "lda/model/lexicon.h"
#include "lda/model/word_filter.h"

#define TASK_WORDS ((uint64_t)1 << 17)

bool refuse_token_count(Monitor *monitor)
{
    return monitor_refuse(monitor, SQLSTATE_LIMIT_EXCEEDED, "Pass a view of part of the table.",
                          "the documents have more than %" PRIu64 " tokens", MAX_CORPUS_TOKENS);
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

typedef struct WordCollector {
    Monitor *monitor;
    WordFilter filter;
    Spellings *spellings;
} WordCollector;

static uint32_t collect_word(const void *context, Word token)
{
    const WordCollector *collector = context;
    Word word = word_filter_apply(&collector->filter, token);
    if (word.length > MAX_WORD_BYTES) {
        Error error = error_make(SQLSTATE_LIMIT_EXCEEDED, "a word has %zu bytes", word.length);
        error_hint(&error,
                   "A word may have %d. To have text split into words, pass it as a text "
                   "column.",
                   MAX_WORD_BYTES);
        monitor_fail(collector->monitor, &error);
        return NO_WORD;
    }
    if (word.length == 0 ||
        (!collector->filter.takes_spellings && !utf8_is_valid(word.bytes, word.length)))
        return NO_WORD;
    return spellings_number(collector->spellings, word);
}

static uint32_t find_token(const void *lexicon, Word word)
{
    return lexicon_find_token(lexicon, word);
}

static uint32_t find_given(const void *lexicon, Word word)
{
    return lexicon_find_given(lexicon, word);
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
    const RawCorpus *raw;
    const uint32_t *numbers;
    const Corpus *corpus;
} Compaction;

static void renumber_documents(const Compaction *compaction, size_t task)
{
    const RawCorpus *raw = compaction->raw;
    const uint32_t *numbers = compaction->numbers;
    Monitor *monitor = workspace_monitor(raw->scratch);
    for (uint32_t document = raw->task_starts[task]; document < raw->task_starts[task + 1];
         document++) {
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
    const RawCorpus *raw = compaction->raw;
    const Corpus *corpus = compaction->corpus;
    for (uint32_t document = raw->task_starts[task]; document < raw->task_starts[task + 1];
         document++) {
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

/*
 * `numbers` has the final number for each provisional one. With NULL, the numbers are final
 * already.
 */
static bool compact_corpus(const RawCorpus *raw, const uint32_t *numbers, Workspace *host,
                           Corpus *corpus)
{
    Compaction compaction = {raw, numbers, corpus};
    if (numbers && !cpu_renumber_documents(host, &compaction, raw->tasks))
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

static RawCorpus open_raw_corpus(const Assignment *assignment)
{
    Workspace *host = assignment->host;
    return (RawCorpus){.scratch = workspace_open(workspace_device(host), workspace_monitor(host))};
}

bool corpus_learn(Assignment *assignment, const Input *input, DocumentColumns columns,
                  const TextRules *rules, Pruning pruning, Corpus *corpus, Vocabulary *vocabulary)
{
    WordCollector collector = {.monitor = workspace_monitor(assignment->host)};
    if (input->rows == 0)
        return monitor_refuse(collector.monitor, SQLSTATE_INVALID_VALUE,
                              columns.form == FORM_COUNTS
                                  ? "The input has no rows, or only rows with a NULL."
                                  : "The input has no rows.",
                              "there are no documents to learn from");
    RawCorpus raw = open_raw_corpus(assignment);
    if (!raw.scratch)
        return false;
    /* The filter must go by the form of these columns, whatever form the rules name. */
    TextRules own = *rules;
    own.form = columns.form;
    Arena arena = arena_over(raw.scratch);
    Numbering numbering = {collect_word, &collector, rules_use_tokenizer(&own),
                           rules->folds_accents};
    collector.spellings = spellings_create(raw.scratch);
    const uint32_t *numbers = NULL;
    if (collector.spellings && word_filter_build(&collector.filter, &own, &arena) &&
        read_documents(assignment, input, columns, &numbering, &raw, corpus))
        numbers =
            choose_vocabulary(assignment, &raw, collector.spellings, &own, pruning, vocabulary);
    bool done = numbers && compact_corpus(&raw, numbers, assignment->host, corpus);
    workspace_close(raw.scratch);
    return done;
}

bool corpus_read(Assignment *assignment, const Input *input, DocumentColumns columns,
                 const TextRules *rules, Names words, Corpus *corpus)
{
    RawCorpus raw = open_raw_corpus(assignment);
    if (!raw.scratch)
        return false;
    Arena arena = arena_over(raw.scratch);
    bool splits = columns.form == FORM_TEXT && !*rules->config;
    Numbering numbering = {splits ? find_token : find_given, lexicon_build(rules, words, &arena),
                           splits, rules->folds_accents};
    bool done = numbering.context &&
                read_documents(assignment, input, columns, &numbering, &raw, corpus) &&
                compact_corpus(&raw, NULL, assignment->host, corpus);
    workspace_close(raw.scratch);
    return done;
}
