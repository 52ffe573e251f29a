/*
 * An input's text is numbered by one dictionary, so a column's categories are looked up once each,
 * and its cells are then recoded in parallel. Only if some cell matched no name exactly is the
 * column read again. Each such word is then folded, once, in case it differs from just one name by
 * case or padding. Any other is unseen.
 */
#include "gbdt/binning/categories.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "common/name_table.h"
#include "common/ordering.h"
#include "engine/cpu.h"
#include "gbdt/binning/text_notices.h"
#include "gbdt/model/new_categories.h"

#define UNSEEN UINT32_MAX

/* One notice is left for the rows that are skipped. */
#define MAX_WARNINGS (MAX_NOTICES - 1)

typedef struct Coder {
    Workspace *host;
    const Dictionary *dictionary;
    bool folds;
    uint32_t *codes; /* for each word: its code plus one, UNSEEN, or 0 if it is not looked up */
    uint32_t *noted; /* the words whose code is not 0 */
    size_t noted_count;
    Names names;
    Aliases aliases;
    Workspace *folding; /* holds `folded`, once that is needed */
    NameTable folded;
    Unseen unseen;
    const char **added; /* optional: takes the words that would be unseen, as further names */
    uint32_t added_count;
} Coder;

static bool coder_open(Coder *coder, Assignment *assignment, const Input *input, const Model *model)
{
    Workspace *host = assignment->host;
    size_t words = input->dictionary->count;
    *coder =
        (Coder){host, input->dictionary, model->folds_names && !assignment->has_other_encoding,
                ALLOCATE_ZEROED(host, uint32_t, words), .noted = ALLOCATE(host, uint32_t, words)};
    return coder->codes && coder->noted;
}

static void coder_close(Coder *coder)
{
    workspace_close(coder->folding);
    RELEASE(coder->host, coder->codes, coder->noted, coder->added);
}

static void note_word(Coder *coder, int64_t word, uint32_t code)
{
    coder->codes[word] = code;
    coder->noted[coder->noted_count++] = (uint32_t)word;
}

static void note_name(Coder *coder, const char *name, uint32_t code)
{
    int64_t word = dictionary_find(coder->dictionary, name);
    if (word >= 0)
        note_word(coder, word, code + 1);
}

static void begin_column(Coder *coder, const char *column, Names names, Aliases aliases)
{
    while (coder->noted_count > 0)
        coder->codes[coder->noted[--coder->noted_count]] = 0;
    workspace_close(coder->folding);
    coder->folding = NULL;
    coder->folded = (NameTable){0};
    coder->names = names;
    coder->aliases = aliases;
    coder->added_count = 0;
    coder->unseen = (Unseen){.column = column};
    for (uint32_t code = 0; code < names.count; code++)
        note_name(coder, names.items[code], code);
    for (uint32_t i = 0; i < aliases.spellings.count; i++)
        note_name(coder, aliases.spellings.items[i], aliases.places[i]);
}

/* If memory runs out, the job has failed, and so the answer does not matter. */
static int64_t find_folded(Coder *coder, const char *text)
{
    Monitor *monitor = workspace_monitor(coder->host);
    if (!coder->folding &&
        (coder->folding = workspace_open(workspace_device(coder->host), monitor))) {
        Arena arena = arena_over(coder->folding);
        if (name_table_build(&coder->folded, same_when_folded, coder->names, &arena))
            name_table_add_aliases(&coder->folded, coder->aliases, &arena);
    }
    return coder->folded.slots ? name_table_find(&coder->folded, text, strlen(text)) : -1;
}

static int64_t add_name(Coder *coder, const char *text)
{
    uint32_t code = coder->names.count + coder->added_count;
    coder->added[coder->added_count++] = text;
    if (coder->folded.slots) {
        Arena arena = arena_over(coder->folding);
        name_table_add(&coder->folded, text, code, &arena);
    }
    return code;
}

/* -1 for a word that is unseen, which is counted. */
static int64_t code_of_word(Coder *coder, int64_t word)
{
    Unseen *unseen = &coder->unseen;
    if (!coder->codes[word]) {
        const char *text = coder->dictionary->words[word];
        int64_t code = coder->folds ? find_folded(coder, text) : -1;
        if (code < 0 && coder->added)
            code = add_name(coder, text);
        note_word(coder, word, code < 0 ? UNSEEN : code + 1);
        if (code < 0 && unseen->values++ == 0)
            unseen->example = text;
    }
    unseen->rows += coder->codes[word] == UNSEEN;
    return coder->codes[word] == UNSEEN ? -1 : (int64_t)coder->codes[word] - 1;
}

typedef struct Coding {
    const uint32_t *codes;
    atomic_bool *has_others;
    int column;
    Value *labels;
} Coding;

/* A word that is not looked up yet becomes -1 - word, for finish_cells. */
static double exact_code(const Coding *coding, int64_t word)
{
    if (coding->codes[word])
        return coding->codes[word] - 1.0;
    if (!atomic_load_explicit(coding->has_others, memory_order_relaxed))
        *coding->has_others = true;
    return (double)(-1 - word);
}

static void encode_cell(const Coding *coding, const Chunk *chunk, uint32_t row)
{
    Value *cell = chunk_value(chunk, coding->column, row);
    cell->real =
        chunk_is_null(chunk, coding->column, row) ? NAN : exact_code(coding, cell->integer);
}
DEFINE_HOST_PASS(ROW, encode_cell, Coding)

static void encode_label(const Coding *coding, size_t row)
{
    coding->labels[row].real = exact_code(coding, coding->labels[row].integer);
}
DEFINE_HOST_PASS(INDEX, encode_label, Coding)

static void finish_cells(Coder *coder, Value *cells, size_t count, double unseen)
{
    Monitor *monitor = workspace_monitor(coder->host);
    for (Value *cell = cells; cell < cells + count; cell++)
        if (cell->real < 0 && monitor_running(monitor)) {
            int64_t code = code_of_word(coder, -1 - (int64_t)cell->real);
            cell->real = code < 0 ? unseen : (double)code;
        }
}

static bool encode_column(Coder *coder, const Input *input, int column)
{
    atomic_bool has_others = false;
    if (!cpu_encode_cell(coder->host, &(Coding){coder->codes, &has_others, column, NULL}, input))
        return false;
    for (size_t i = 0; has_others && i < input->chunk_count; i++)
        finish_cells(coder, chunk_value(&input->chunks[i], column, 0), input->chunks[i].rows, NAN);
    return monitor_running(workspace_monitor(coder->host));
}

bool encode_categories(Assignment *assignment, const Input *input, bool learns_names, Table *table)
{
    Model *model = &table->model;
    Arena arena = arena_over(assignment->host);
    table->unseen = ALLOCATE(assignment->host, Unseen, model->field_count);
    table->unseen_count = 0;
    Coder coder;
    bool done = coder_open(&coder, assignment, input, model) && table->unseen &&
                (!learns_names || (coder.added = ALLOCATE(assignment->host, const char *,
                                                          input->dictionary->count)));
    for (uint32_t i = 0; done && i < model->field_count; i++) {
        Field *field = &model->fields[i];
        if (!field_has_names(field->kind))
            continue;
        begin_column(&coder, field->name, field->categories, field->aliases);
        done =
            encode_column(&coder, input, table->field_columns[i]) &&
            (coder.added_count == 0 ||
             model_add_categories(model, field, (Names){coder.added, coder.added_count}, &arena));
        if (coder.unseen.rows > 0)
            table->unseen[table->unseen_count++] = coder.unseen;
    }
    coder_close(&coder);
    return done;
}

bool encode_classes(Assignment *assignment, const Input *input, const Model *model, Value *labels)
{
    Coder coder;
    atomic_bool has_others = false;
    if (coder_open(&coder, assignment, input, model)) {
        begin_column(&coder, model->label, model->classes, (Aliases){0});
        Coding coding = {coder.codes, &has_others, .labels = labels};
        if (cpu_encode_label(coder.host, &coding, input->rows) && has_others)
            finish_cells(&coder, labels, input->rows, -1);
    }
    coder_close(&coder);
    return monitor_running(workspace_monitor(assignment->host));
}

static int by_rows(const void *left, const void *right)
{
    const Unseen *a = left, *b = right;
    return a->rows != b->rows ? COMPARE(b->rows, a->rows) : strcmp(a->column, b->column);
}

static Error warning_of_column(const Assignment *assignment, const Unseen *unseen, uint64_t rows)
{
    Error warning = error_make(
        SQLSTATE_WARNING, "\"%s\" has %llu unseen value%s, in %llu of %llu rows", unseen->column,
        (unsigned long long)unseen->values, unseen->values == 1 ? "" : "s",
        (unsigned long long)unseen->rows, (unsigned long long)rows);
    error_detail(&warning,
                 "A category that the model does not know, such as \"%s\", counts as missing.",
                 shown_value(assignment, unseen->example).text);
    error_hint(&warning, "gpu_gbdt_features(model) lists the known ones. Map the values to those "
                         "in a view, or train on rows that have them.");
    return warning;
}

/* Names as many as the detail has room for. */
static Error warning_of_columns(const Unseen *unseen, uint32_t count)
{
    Error warning = error_make(SQLSTATE_WARNING, "%u more columns have unseen values", count);
    char list[sizeof warning.detail - sizeof "By their rows:  and others."] = "";
    uint32_t listed = 0;
    for (size_t length = 0; listed < count; listed++) {
        size_t added =
            snprintf(list + length, sizeof list - length, "%s\"%s\" %llu", listed ? ", " : "",
                     unseen[listed].column, (unsigned long long)unseen[listed].rows);
        if (added >= sizeof list - length) {
            list[length] = '\0';
            break;
        }
        length += added;
    }
    error_detail(&warning, "By their rows: %s%s.", list, listed < count ? " and others" : "");
    return warning;
}

void warn_of_unseen_categories(Assignment *assignment, const Table *table)
{
    uint32_t count = table->unseen_count;
    if (count > 1)
        qsort(table->unseen, count, sizeof *table->unseen, by_rows);
    for (uint32_t i = 0; i < LESSER(count, MAX_WARNINGS); i++) {
        Error warning = i + 1 == MAX_WARNINGS && count > MAX_WARNINGS
                            ? warning_of_columns(table->unseen + i, count - i)
                            : warning_of_column(assignment, &table->unseen[i],
                                                assignment->inputs[GBDT_ROWS].rows);
        assignment_add_notice(assignment, &warning);
    }
}
