/* Rows of id, word and count. A stable sort by id brings each document's rows together. */
#include <math.h>
#include <stdatomic.h>

#include "engine/threads.h"
#include "lda/corpus_draft.h"

#define GRAIN 256
#define MAX_WORD_COUNT 2097151 /* a whole training document */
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

typedef struct Check {
    const Input *input;
    DocumentColumns columns;
    ChunkSum *sums;
} Check;

static void check_chunk(const void *context, size_t task, unsigned lane)
{
    (void)lane;
    const Check *check = context;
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
    Check check = {input, columns, ALLOCATE(scratch, ChunkSum, input->chunk_count)};
    if (!check.sums || !parallel_for(monitor, input->chunk_count, check_chunk, &check))
        return false;
    double total = 0;
    for (size_t i = 0; i < input->chunk_count; i++) {
        if (check.sums[i].rows < input->chunks[i].rows)
            return refuse_count(monitor, &input->chunks[i], columns.count, check.sums[i].rows);
        total += check.sums[i].tokens;
    }
    return total <= (double)MAX_CORPUS_TOKENS || refuse_token_count(monitor);
}

typedef struct Gathering {
    const Input *input;
    DocumentColumns columns;
    const Draft *rows;
    uint32_t *counts; /* by row; 0 for one whose word is dropped */

    /* The rows that have an id, by id. */
    uint64_t *ids;
    uint32_t *sorted_rows;
    atomic_bool *lacks_an_id;
    uint32_t with_id;

    /* For each document, its first row, and where that is among the sorted ones. */
    uint64_t *first_rows;
    uint32_t *places;
    Draft documents;
} Gathering;

static void list_rows(const void *context, size_t task, unsigned lane)
{
    (void)lane;
    const Gathering *gathering = context;
    const Chunk *chunk = &gathering->input->chunks[task];
    int id = gathering->columns.id;
    for (uint32_t row = 0; row < chunk->rows; row++) {
        size_t place = chunk->first_row + row;
        bool has_word = gathering->rows->lengths[place] > 0;
        gathering->counts[place] =
            has_word ? (uint32_t)count_in(chunk, gathering->columns, row) : 0;
        gathering->ids[place] = chunk_value(chunk, id, row)->integer;
        gathering->sorted_rows[place] = chunk_is_null(chunk, id, row) ? NO_ROW : place;
        if (gathering->sorted_rows[place] == NO_ROW)
            *gathering->lacks_an_id = true;
    }
}

static bool starts_document(const Gathering *gathering, size_t place)
{
    return place == 0 || gathering->ids[place] != gathering->ids[place - 1];
}

/* A reader skips rows without an id, so there is hardly ever one to drop here. */
static void drop_rows_without_id(Gathering *gathering)
{
    uint32_t kept = 0;
    for (uint32_t place = 0; place < gathering->rows->count; place++) {
        gathering->ids[kept] = gathering->ids[place];
        gathering->sorted_rows[kept] = gathering->sorted_rows[place];
        kept += gathering->sorted_rows[place] != NO_ROW;
    }
    gathering->with_id = kept;
}

static bool find_documents(Gathering *gathering)
{
    Workspace *scratch = gathering->rows->scratch;
    Monitor *monitor = workspace_monitor(scratch);
    if (!parallel_for(monitor, gathering->input->chunk_count, list_rows, gathering))
        return false;
    gathering->with_id = gathering->rows->count;
    if (*gathering->lacks_an_id)
        drop_rows_without_id(gathering);
    if (!workspace_sort_pairs(scratch, gathering->ids, gathering->sorted_rows, gathering->with_id,
                              64))
        return false;
    uint32_t count = 0;
    for (size_t place = 0; place < gathering->with_id; place++)
        count += starts_document(gathering, place);
    gathering->documents.count = count;
    gathering->first_rows = ALLOCATE(scratch, uint64_t, count);
    gathering->places = ALLOCATE(scratch, uint32_t, count);
    if (!gathering->first_rows || !gathering->places)
        return false;
    for (size_t place = 0, document = 0; place < gathering->with_id; place++)
        if (starts_document(gathering, place)) {
            gathering->first_rows[document] = gathering->sorted_rows[place];
            gathering->places[document++] = place;
        }
    return workspace_sort_pairs(scratch, gathering->first_rows, gathering->places, count, 32);
}

#define FOR_EACH_ROW_OF(place, gathering, document)                                                \
    for (size_t first = (gathering)->places[document], place = first;                              \
         place < (gathering)->with_id && (gathering)->ids[place] == (gathering)->ids[first];       \
         place++)

static void measure_documents(const void *context, size_t task, unsigned lane)
{
    (void)lane;
    const Gathering *gathering = context;
    Range range = task_range(task, GRAIN, gathering->documents.count);
    for (size_t document = range.begin; document < range.end; document++) {
        uint32_t length = 0;
        FOR_EACH_ROW_OF(place, gathering, document)
        length += gathering->counts[gathering->sorted_rows[place]];
        gathering->documents.lengths[document] = length;
    }
}

static void fill_documents(const void *context, size_t task, unsigned lane)
{
    (void)lane;
    const Gathering *gathering = context;
    const Draft *documents = &gathering->documents;
    Monitor *monitor = workspace_monitor(documents->scratch);
    uint32_t written = 0;
    for (uint32_t document = documents->task_starts[task];
         document < documents->task_starts[task + 1]; document++) {
        uint32_t *next = documents->words[document];
        FOR_EACH_ROW_OF(place, gathering, document)
        {
            uint32_t row = gathering->sorted_rows[place];
            for (uint32_t i = 0; i < gathering->counts[row]; i++) {
                *next++ = gathering->rows->words[row][0];
                if (++written % WORDS_BETWEEN_CHECKS == 0 && !monitor_running(monitor))
                    return;
            }
        }
    }
}

static bool make_documents(Gathering *gathering)
{
    Draft *documents = &gathering->documents;
    Workspace *scratch = documents->scratch;
    Monitor *monitor = workspace_monitor(scratch);
    documents->words = ALLOCATE(scratch, uint32_t *, documents->count);
    documents->lengths = ALLOCATE(scratch, uint32_t, documents->count);
    if (!documents->words || !documents->lengths ||
        !parallel_for(monitor, divide_up(documents->count, GRAIN), measure_documents, gathering))
        return false;
    size_t tokens = 0;
    for (uint32_t document = 0; document < documents->count; document++)
        tokens += documents->lengths[document];
    uint32_t *next = ALLOCATE(scratch, uint32_t, tokens);
    if (!next || !draft_deal(documents))
        return false;
    for (uint32_t document = 0; document < documents->count; next += documents->lengths[document++])
        documents->words[document] = next;
    return parallel_for(monitor, documents->tasks, fill_documents, gathering);
}

bool draft_gather(Draft *draft, const Input *input, DocumentColumns columns, Workspace *host,
                  Corpus *corpus)
{
    Workspace *scratch = draft->scratch;
    atomic_bool lacks_an_id = false;
    Gathering gathering = {.input = input,
                           .columns = columns,
                           .rows = draft,
                           .counts = ALLOCATE(scratch, uint32_t, draft->count),
                           .ids = ALLOCATE(scratch, uint64_t, draft->count),
                           .sorted_rows = ALLOCATE(scratch, uint32_t, draft->count),
                           .lacks_an_id = &lacks_an_id,
                           .documents = *draft};
    if (!gathering.counts || !gathering.ids || !gathering.sorted_rows ||
        !find_documents(&gathering) || !make_documents(&gathering))
        return false;
    uint32_t count = gathering.documents.count;
    corpus->ids = ALLOCATE(host, Value, count);
    corpus->id_is_null = ALLOCATE_ZEROED(host, uint8_t, count);
    if (!corpus->ids || !corpus->id_is_null)
        return false;
    for (uint32_t document = 0; document < count; document++)
        corpus->ids[document].integer = (int64_t)gathering.ids[gathering.places[document]];
    RELEASE(scratch, gathering.counts, gathering.ids, gathering.sorted_rows, gathering.first_rows,
            gathering.places, draft->words, draft->lengths);
    *draft = gathering.documents;
    return true;
}
