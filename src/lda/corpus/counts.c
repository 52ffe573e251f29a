/*
 * Makes documents of rows of id, word and count. A stable sort by id brings each document's rows
 * together, and documents keep the order of their first rows.
 */
#include <math.h>
#include <stdatomic.h>

#include "engine/cpu.h"
#include "lda/corpus/raw.h"

#define GRAIN 256
#define MAX_WORD_COUNT 2097151 /* the most tokens in a training document */
#define NO_ROW UINT32_MAX

static double count_in(const Chunk *chunk, DocumentColumns columns, uint32_t row)
{
    if (chunk_is_null(chunk, columns.id, row) || chunk_is_null(chunk, columns.word, row))
        return 0;
    if (columns.count == NO_COLUMN)
        return 1;
    return chunk_is_null(chunk, columns.count, row) ? NAN
                                                    : chunk_value(chunk, columns.count, row)->real;
}

static bool is_count(double count)
{
    return count >= 0 && count <= MAX_WORD_COUNT && count == rint(count);
}

typedef struct ChunkSum {
    double tokens;
    uint32_t rows; /* before the first whose count is refused */
} ChunkSum;

typedef struct CountCheck {
    const Input *input;
    DocumentColumns columns;
    ChunkSum *sums;
} CountCheck;

static void check_chunk(const CountCheck *check, size_t task)
{
    const Chunk *chunk = &check->input->chunks[task];
    ChunkSum sum = {0};
    for (; sum.rows < chunk->rows; sum.rows++) {
        double count = count_in(chunk, check->columns, sum.rows);
        if (!is_count(count))
            break;
        sum.tokens += count;
    }
    check->sums[task] = sum;
}
DEFINE_HOST_PASS(TEAM, check_chunk, CountCheck)

static bool refuse_count(Monitor *monitor, const Chunk *chunk, int column, uint32_t row)
{
    if (chunk_is_null(chunk, column, row))
        return monitor_refuse(monitor, SQLSTATE_NULL_VALUE,
                              "Filter out such rows in a view, or give them a count with coalesce.",
                              "a word has the count NULL");
    double count = chunk_value(chunk, column, row)->real;
    bool is_huge = count > MAX_WORD_COUNT;
    return monitor_refuse(monitor, is_huge ? SQLSTATE_LIMIT_EXCEEDED : SQLSTATE_INVALID_VALUE,
                          is_huge ? "A count may be up to 2097151. Scale them down in a view."
                                  : "A count is a whole number from 0 up. Round weights in a view.",
                          "a word has the count %s", spell_real(count).text);
}

bool check_counts(Workspace *scratch, const Input *input, DocumentColumns columns)
{
    Monitor *monitor = workspace_monitor(scratch);
    CountCheck check = {input, columns, ALLOCATE(scratch, ChunkSum, input->chunk_count)};
    if (!check.sums || !cpu_check_chunk(scratch, &check, input->chunk_count))
        return false;
    double total = 0;
    for (size_t i = 0; i < input->chunk_count; i++) {
        if (check.sums[i].rows < input->chunks[i].rows)
            return refuse_count(monitor, &input->chunks[i], columns.count, check.sums[i].rows);
        total += check.sums[i].tokens;
    }
    return total <= (double)MAX_CORPUS_TOKENS || refuse_token_count(monitor);
}

typedef struct Grouping {
    const Input *input;
    DocumentColumns columns;
    const RawCorpus *rows;
    uint32_t *counts; /* by row; 0 for one whose word is dropped */

    /* The rows that have an id, by id. */
    uint64_t *ids;
    uint32_t *sorted_rows;
    atomic_bool *lacks_an_id;
    uint32_t with_id;

    /* For each document, its first row, and where that is among the sorted ones. */
    uint64_t *first_rows;
    uint32_t *places;
    RawCorpus documents;
} Grouping;

static void list_row(const Grouping *grouping, const Chunk *chunk, uint32_t row)
{
    int id = grouping->columns.id;
    size_t place = chunk->first_row + row;
    bool has_word = grouping->rows->lengths[place] > 0;
    grouping->counts[place] = has_word ? (uint32_t)count_in(chunk, grouping->columns, row) : 0;
    grouping->ids[place] = chunk_value(chunk, id, row)->integer;
    grouping->sorted_rows[place] = chunk_is_null(chunk, id, row) ? NO_ROW : place;
    if (grouping->sorted_rows[place] == NO_ROW)
        *grouping->lacks_an_id = true;
}
DEFINE_HOST_PASS(ROW, list_row, Grouping)

static bool starts_document(const Grouping *grouping, size_t place)
{
    return place == 0 || grouping->ids[place] != grouping->ids[place - 1];
}

/* A reader skips rows without an id, so there is hardly ever one to drop here. */
static void drop_rows_without_id(Grouping *grouping)
{
    uint32_t kept = 0;
    for (uint32_t place = 0; place < grouping->rows->count; place++) {
        grouping->ids[kept] = grouping->ids[place];
        grouping->sorted_rows[kept] = grouping->sorted_rows[place];
        kept += grouping->sorted_rows[place] != NO_ROW;
    }
    grouping->with_id = kept;
}

static bool find_documents(Grouping *grouping)
{
    Workspace *scratch = grouping->rows->scratch;
    if (!cpu_list_row(scratch, grouping, grouping->input))
        return false;
    grouping->with_id = grouping->rows->count;
    if (*grouping->lacks_an_id)
        drop_rows_without_id(grouping);
    if (!workspace_sort_pairs(scratch, grouping->ids, grouping->sorted_rows, grouping->with_id, 64))
        return false;
    uint32_t count = 0;
    for (size_t place = 0; place < grouping->with_id; place++)
        count += starts_document(grouping, place);
    grouping->documents.count = count;
    grouping->first_rows = ALLOCATE(scratch, uint64_t, count);
    grouping->places = ALLOCATE(scratch, uint32_t, count);
    if (!grouping->first_rows || !grouping->places)
        return false;
    for (size_t place = 0, document = 0; place < grouping->with_id; place++)
        if (starts_document(grouping, place)) {
            grouping->first_rows[document] = grouping->sorted_rows[place];
            grouping->places[document++] = place;
        }
    return workspace_sort_pairs(scratch, grouping->first_rows, grouping->places, count, 32);
}

#define FOR_EACH_ROW_OF(place, grouping, document)                                                 \
    for (size_t first = (grouping)->places[document], place = first;                               \
         place < (grouping)->with_id && (grouping)->ids[place] == (grouping)->ids[first]; place++)

static void measure_documents(const Grouping *grouping, Span span)
{
    FOR_EACH_IN_SPAN (document, span) {
        uint32_t length = 0;
        FOR_EACH_ROW_OF(place, grouping, document)
        length += grouping->counts[grouping->sorted_rows[place]];
        grouping->documents.lengths[document] = length;
    }
}
DEFINE_HOST_PASS(SPAN, measure_documents, Grouping, GRAIN)

static void fill_documents(const Grouping *grouping, size_t task)
{
    const RawCorpus *documents = &grouping->documents;
    Monitor *monitor = workspace_monitor(documents->scratch);
    uint32_t written = 0;
    FOR_EACH_LIST_OF (document, documents, task) {
        uint32_t *next = documents->words[document];
        FOR_EACH_ROW_OF(place, grouping, document)
        {
            uint32_t row = grouping->sorted_rows[place];
            for (uint32_t i = 0; i < grouping->counts[row]; i++) {
                *next++ = grouping->rows->words[row][0];
                if (++written % WORDS_BETWEEN_CHECKS == 0 && !monitor_running(monitor))
                    return;
            }
        }
    }
}
DEFINE_HOST_PASS(TEAM, fill_documents, Grouping)

static bool make_documents(Grouping *grouping)
{
    RawCorpus *documents = &grouping->documents;
    Workspace *scratch = documents->scratch;
    documents->words = ALLOCATE(scratch, uint32_t *, documents->count);
    documents->lengths = ALLOCATE(scratch, uint32_t, documents->count);
    if (!documents->words || !documents->lengths ||
        !cpu_measure_documents(scratch, grouping, documents->count))
        return false;
    size_t tokens = 0;
    for (uint32_t document = 0; document < documents->count; document++)
        tokens += documents->lengths[document];
    uint32_t *next = ALLOCATE(scratch, uint32_t, tokens);
    if (!next || !raw_plan_tasks(documents))
        return false;
    for (uint32_t document = 0; document < documents->count; next += documents->lengths[document++])
        documents->words[document] = next;
    return cpu_fill_documents(scratch, grouping, documents->tasks);
}

bool raw_group_by_id(RawCorpus *raw, const Input *input, DocumentColumns columns, Workspace *host,
                     Corpus *corpus)
{
    Workspace *scratch = raw->scratch;
    atomic_bool lacks_an_id = false;
    Grouping grouping = {.input = input,
                         .columns = columns,
                         .rows = raw,
                         .counts = ALLOCATE(scratch, uint32_t, raw->count),
                         .ids = ALLOCATE(scratch, uint64_t, raw->count),
                         .sorted_rows = ALLOCATE(scratch, uint32_t, raw->count),
                         .lacks_an_id = &lacks_an_id,
                         .documents = *raw};
    if (!grouping.counts || !grouping.ids || !grouping.sorted_rows || !find_documents(&grouping) ||
        !make_documents(&grouping))
        return false;
    uint32_t count = grouping.documents.count;
    corpus->ids = ALLOCATE(host, Value, count);
    corpus->id_is_null = ALLOCATE_ZEROED(host, uint8_t, count);
    if (!corpus->ids || !corpus->id_is_null)
        return false;
    for (uint32_t document = 0; document < count; document++)
        corpus->ids[document].integer = (int64_t)grouping.ids[grouping.places[document]];
    RELEASE(scratch, grouping.counts, grouping.ids, grouping.sorted_rows, grouping.first_rows,
            grouping.places, raw->words, raw->lengths);
    *raw = grouping.documents;
    return true;
}
