/*
 * Rows become a draft, whose words have the numbers that came to hand. Learning then chooses a
 * vocabulary and renumbers them. Last, the documents are copied into one array.
 */
#include <string.h>

#include "engine/threads.h"
#include "lda/corpus_draft.h"
#include "lda/model/lexicon.h"
#include "lda/model/word_filter.h"

#define MAX_ROWS (UINT32_MAX - 1)

typedef struct Learning {
    Monitor *monitor;
    WordFilter filter;
    Spellings *spellings;
} Learning;

static uint32_t learn_word(const void *context, Word token)
{
    const Learning *learning = context;
    Word word = word_filter_apply(&learning->filter, token);
    if (word.length > MAX_WORD_BYTES) {
        Error error = error_make(SQLSTATE_LIMIT_EXCEEDED, "a word has %zu bytes", word.length);
        error_hint(&error,
                   "A word may have %d. To have text split into words, pass it as a text "
                   "column.",
                   MAX_WORD_BYTES);
        monitor_fail(learning->monitor, &error);
        return NO_WORD;
    }
    if (word.length == 0 ||
        (!learning->filter.takes_spellings && !utf8_is_valid(word.bytes, word.length)))
        return NO_WORD;
    return spellings_number(learning->spellings, word);
}

static uint32_t find_token(const void *lexicon, Word word)
{
    return lexicon_find_token(lexicon, word);
}

static uint32_t find_given(const void *lexicon, Word word)
{
    return lexicon_find_given(lexicon, word);
}

static bool splits_text(DocumentColumns columns, const TextRules *rules)
{
    return columns.form == FORM_TEXT && !*rules->config;
}

static bool has_kind(const RowShape *shape, int column, CellKind kind)
{
    return column >= 0 && column < shape->columns && shape->kinds[column] == kind;
}

static bool check_input(Assignment *assignment, const Input *input, DocumentColumns columns)
{
    const RowShape *shape = assignment->shape;
    Monitor *monitor = workspace_monitor(assignment->host);
    bool has_id =
        has_kind(shape, columns.id, CELL_NUMBER) || has_kind(shape, columns.id, CELL_TEXT);
    bool fits =
        columns.form == FORM_COUNTS
            ? has_id && has_kind(shape, columns.word, CELL_BLOB) &&
                  (columns.count == NO_COLUMN || has_kind(shape, columns.count, CELL_NUMBER))
            : (has_id || columns.id == NO_COLUMN) && has_kind(shape, columns.text, CELL_BLOB);
    if (!fits)
        return monitor_refuse(monitor, SQLSTATE_PROTOCOL_VIOLATION, "",
                              "the engine got invalid columns of documents");
    return input->rows <= MAX_ROWS ||
           monitor_refuse(monitor, SQLSTATE_LIMIT_EXCEEDED, "Pass a view of part of the table.",
                          "the input has more than %u rows", MAX_ROWS);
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

static bool draft_documents(Assignment *assignment, const Input *input, DocumentColumns columns,
                            const Numbering *numbering, Draft *draft, Corpus *corpus)
{
    *corpus = (Corpus){0};
    if (!check_input(assignment, input, columns))
        return false;
    if (columns.form == FORM_COUNTS)
        return check_counts(draft->scratch, input, columns) &&
               draft_rows(draft, input, columns.word, numbering) &&
               draft_gather(draft, input, columns, assignment->host, corpus);
    return draft_rows(draft, input, columns.text, numbering) && draft_deal(draft) &&
           (columns.id == NO_COLUMN || copy_ids(input, columns.id, assignment->host, corpus));
}

typedef struct Finish {
    const Draft *draft;
    const uint32_t *places;
    const Corpus *corpus;
} Finish;

static void renumber_documents(const void *context, size_t task, unsigned lane)
{
    (void)lane;
    const Draft *draft = ((const Finish *)context)->draft;
    const uint32_t *places = ((const Finish *)context)->places;
    Monitor *monitor = workspace_monitor(draft->scratch);
    for (uint32_t document = draft->task_starts[task]; document < draft->task_starts[task + 1];
         document++) {
        uint32_t *words = draft->words[document];
        uint32_t kept = 0;
        for (uint32_t i = 0, length = draft->lengths[document]; i < length; i++) {
            uint32_t place = places[words[i]];
            words[kept] = place;
            kept += place != NO_WORD;
            if ((i + 1) % WORDS_BETWEEN_CHECKS == 0 && !monitor_running(monitor))
                return;
        }
        draft->lengths[document] = kept;
    }
}

static void copy_documents(const void *context, size_t task, unsigned lane)
{
    (void)lane;
    const Draft *draft = ((const Finish *)context)->draft;
    const Corpus *corpus = ((const Finish *)context)->corpus;
    for (uint32_t document = draft->task_starts[task]; document < draft->task_starts[task + 1];
         document++) {
        size_t length = draft->lengths[document];
        for (size_t done = 0; done < length; done += WORDS_BETWEEN_CHECKS) {
            if (done > 0 && !monitor_running(workspace_monitor(draft->scratch)))
                return;
            memcpy(corpus->words + corpus->starts[document] + done, draft->words[document] + done,
                   LESSER(length - done, WORDS_BETWEEN_CHECKS) * sizeof(uint32_t));
        }
    }
}

/* Without `places`, the draft's numbers stay. */
static bool finish_corpus(const Draft *draft, const uint32_t *places, Workspace *host,
                          Corpus *corpus)
{
    Monitor *monitor = workspace_monitor(host);
    Finish finish = {draft, places, corpus};
    if (places && !parallel_for(monitor, draft->tasks, renumber_documents, &finish))
        return false;
    corpus->documents = draft->count;
    corpus->text_bytes = draft->text_bytes;
    corpus->starts = ALLOCATE(host, uint64_t, (size_t)draft->count + 1);
    if (!corpus->starts)
        return false;
    corpus->starts[0] = 0;
    for (size_t document = 0; document < draft->count; document++)
        corpus->starts[document + 1] = corpus->starts[document] + draft->lengths[document];
    corpus->words = ALLOCATE(host, uint32_t, corpus->starts[draft->count]);
    return corpus->words && parallel_for(monitor, draft->tasks, copy_documents, &finish);
}

static Draft open_draft(const Assignment *assignment)
{
    Workspace *host = assignment->host;
    return (Draft){.scratch = workspace_open(workspace_device(host), workspace_monitor(host))};
}

bool corpus_learn(Assignment *assignment, const Input *input, DocumentColumns columns,
                  const TextRules *rules, Pruning pruning, Corpus *corpus, Vocabulary *vocabulary)
{
    Learning learning = {.monitor = workspace_monitor(assignment->host)};
    if (input->rows == 0)
        return monitor_refuse(learning.monitor, SQLSTATE_INVALID_VALUE,
                              columns.form == FORM_COUNTS
                                  ? "The input has no rows, or only rows with a NULL."
                                  : "The input has no rows.",
                              "there are no documents to learn from");
    Draft draft = open_draft(assignment);
    if (!draft.scratch)
        return false;
    /* The filter has to expect what the columns give. */
    TextRules own = *rules;
    own.form = columns.form;
    Arena arena = arena_over(draft.scratch);
    Numbering numbering = {learn_word, &learning, splits_text(columns, rules),
                           rules->folds_accents};
    learning.spellings = spellings_create(draft.scratch);
    const uint32_t *places = NULL;
    if (learning.spellings && word_filter_build(&learning.filter, &own, &arena) &&
        draft_documents(assignment, input, columns, &numbering, &draft, corpus))
        places =
            choose_vocabulary(assignment, &draft, learning.spellings, &own, pruning, vocabulary);
    bool done = places && finish_corpus(&draft, places, assignment->host, corpus);
    workspace_close(draft.scratch);
    return done;
}

bool corpus_read(Assignment *assignment, const Input *input, DocumentColumns columns,
                 const TextRules *rules, Names words, Corpus *corpus)
{
    Draft draft = open_draft(assignment);
    if (!draft.scratch)
        return false;
    Arena arena = arena_over(draft.scratch);
    bool splits = splits_text(columns, rules);
    Numbering numbering = {splits ? find_token : find_given, lexicon_build(rules, words, &arena),
                           splits, rules->folds_accents};
    bool done = numbering.context &&
                draft_documents(assignment, input, columns, &numbering, &draft, corpus) &&
                finish_corpus(&draft, NULL, assignment->host, corpus);
    workspace_close(draft.scratch);
    return done;
}
