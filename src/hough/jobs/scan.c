/* The search of a table of pictures. They stream past, and only ids and matches are kept. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/ordering.h"
#include "engine/slabs.h"
#include "hough/jobs/accept.h"
#include "hough/jobs/crew.h"

#define ERRANDS_AT_ONCE 512

/* What became of a row of the table. */
typedef struct Outcome {
    const char *id; /* these three may be NULL */
    const char *error;
    const Error *notice;
    const Match *matches;
    uint32_t count;
} Outcome;

/* The outcomes of a chunk. */
typedef struct Parcel {
    uint64_t position;
    Outcome *outcomes;
    uint32_t rows;
} Parcel;

typedef struct Scan {
    Assignment *assignment;
    Crew crew;
    Slabs slabs;
    Scratch parcels;
    size_t parcel_count;
    size_t errand_count;
    Errand errands[ERRANDS_AT_ONCE];
    Outcome *owners[ERRANDS_AT_ONCE];

    Detections totals;
    uint64_t pixels;
    uint64_t refused;
    double decode_ms;

    size_t parcel; /* these three are the next row of the result */
    uint32_t row;
    uint32_t match;
} Scan;

/* Settles `auto` on the GPU, or a template that once fell back on the CPU would keep scans there.
 */
static bool choose_device(Assignment *assignment)
{
    assignment->unpacked_rows = GPU_PAYS_FROM_PIXELS;
    return true;
}

static void *start(Assignment *assignment, void *shape)
{
    Scan *scan = ALLOCATE_ZEROED(assignment->host, Scan, 1);
    if (!scan)
        return NULL;
    scan->assignment = assignment;
    scan->crew = (Crew){assignment, shape, .width = MAX_THREADS};
    scan->slabs = NO_SLABS;
    return scan;
}

/* Failure shows in the monitor. */
static const void *keep(Scan *scan, const void *bytes, size_t size)
{
    void *copy = slabs_take(&scan->slabs, scan->assignment->host, size);
    return copy ? memcpy(copy, bytes, size) : NULL;
}

static const char *keep_text(Scan *scan, const char *text)
{
    size_t length = strlen(text);
    scan->assignment->longest_text = GREATER(scan->assignment->longest_text, length);
    return keep(scan, text, length + 1);
}

static const char *keep_id(Scan *scan, const Chunk *chunk, uint32_t row)
{
    const RowShape *shape = scan->assignment->shape;
    if (shape->columns <= SCANNED_ID || chunk_is_null(chunk, SCANNED_ID, row))
        return NULL;
    Value id = *chunk_value(chunk, SCANNED_ID, row);
    if (is_text_column(shape, SCANNED_ID))
        return keep_text(scan, id.text);
    Spelling number;
    snprintf(number.text, sizeof number.text, "%" PRId64, id.integer);
    return keep_text(scan, number.text);
}

static void keep_outcome(Scan *scan, const Errand *errand, Outcome *outcome)
{
    const Detections *found = &errand->found;
    if (errand->refusal.message[0])
        outcome->error = keep_text(scan, errand->refusal.message);
    if (found->notice.message[0])
        outcome->notice = keep(scan, &found->notice, sizeof found->notice);
    if (found->count > 0)
        outcome->matches = keep(scan, found->items, found->count * sizeof(Match));
    outcome->count = found->count;
    scan->totals.edges += found->edges;
    scan->totals.votes += found->votes;
    scan->totals.candidates += found->candidates;
    scan->pixels += errand->pixels;
    scan->refused += outcome->error != NULL;
    scan->decode_ms += errand->decode_ms;
}

static bool run_errands(Scan *scan)
{
    bool done = crew_run(&scan->crew, scan->errands, scan->errand_count);
    for (size_t i = 0; i < scan->errand_count; i++) {
        if (done)
            keep_outcome(scan, &scan->errands[i], scan->owners[i]);
        holding_release(scan->errands[i].holding);
    }
    scan->errand_count = 0;
    return monitor_running(workspace_monitor(scan->assignment->host));
}

static bool take_chunk(Scan *scan, const Chunk *chunk)
{
    Workspace *host = scan->assignment->host;
    Parcel *parcels =
        EXTEND(host, &scan->parcels, Parcel, scan->parcel_count, scan->parcel_count + 1);
    Outcome *outcomes = slabs_take(&scan->slabs, host, chunk->rows * sizeof(Outcome));
    if (!parcels || !outcomes)
        return false;
    parcels[scan->parcel_count++] = (Parcel){chunk->position, outcomes, chunk->rows};
    for (uint32_t row = 0; row < chunk->rows; row++) {
        outcomes[row] = (Outcome){.id = keep_id(scan, chunk, row)};
        if (chunk_is_null(chunk, SCANNED_IMAGE, row))
            continue;
        scan->owners[scan->errand_count] = &outcomes[row];
        scan->errands[scan->errand_count++] =
            (Errand){.image = chunk_value(chunk, SCANNED_IMAGE, row)->blob};
        if (scan->errand_count == ERRANDS_AT_ONCE && !run_errands(scan))
            return false;
    }
    return true;
}

static bool take_rows(void *result, const Chunk *chunks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!take_chunk(result, &chunks[i]))
            return false;
    return run_errands(result);
}

static int by_position(const void *left, const void *right)
{
    const Parcel *a = left;
    const Parcel *b = right;
    return COMPARE(a->position, b->position);
}

/* The first picture's notice stands for them all. */
static void choose_notice(Scan *scan)
{
    const Parcel *parcels = scan->parcels.memory;
    const Outcome *first = NULL;
    uint64_t count = 0;
    for (size_t i = 0; i < scan->parcel_count; i++)
        for (uint32_t row = 0; row < parcels[i].rows; row++)
            if (parcels[i].outcomes[row].notice && count++ == 0)
                first = &parcels[i].outcomes[row];
    if (!first)
        return;
    scan->totals.notice = *first->notice;
    error_detail(&scan->totals.notice,
                 "A limit was reached in %" PRIu64 " of the images, first in the one with id %s.",
                 count, first->id ? spell_word(first->id).text : "NULL");
}

static bool end_rows(void *result)
{
    Scan *scan = result;
    Assignment *assignment = scan->assignment;
    if (scan->parcel_count > 0)
        qsort(scan->parcels.memory, scan->parcel_count, sizeof(Parcel), by_position);
    choose_notice(scan);
    report_findings(assignment, &scan->totals);
    assignment_set_detail(assignment, "images", scan->crew.done);
    assignment_set_detail(assignment, "errors", scan->refused);
    assignment_set_detail(assignment, "retries", scan->crew.retries);
    assignment_set_detail(assignment, "pixels", scan->pixels);
    assignment_set_detail(assignment, "decode_us", (uint64_t)(1000 * scan->decode_ms));
    return true;
}

static void write_row(const Outcome *outcome, uint32_t match, const Chunk *batch, uint32_t row)
{
    double cells[MATCH_COLUMNS] = {0};
    if (outcome->count > 0)
        memcpy(cells, &outcome->matches[match], sizeof cells);
    for (int i = 0; i < MATCH_COLUMNS; i++)
        chunk_put(batch, SCAN_MATCH + i, row, (Value){.real = cells[i]}, outcome->count == 0);
    chunk_put(batch, SCAN_ID, row, (Value){.text = outcome->id}, !outcome->id);
    chunk_put(batch, SCAN_ERROR, row, (Value){.text = outcome->error}, !outcome->error);
}

static bool next_rows(void *result, Chunk *batch, bool *is_last)
{
    Scan *scan = result;
    uint32_t written = 0;
    for (; written < batch->rows && scan->parcel < scan->parcel_count; written++) {
        const Parcel *parcel = (const Parcel *)scan->parcels.memory + scan->parcel;
        const Outcome *outcome = &parcel->outcomes[scan->row];
        write_row(outcome, scan->match, batch, written);
        if (++scan->match < outcome->count)
            continue;
        scan->match = 0;
        scan->row = (scan->row + 1) % parcel->rows;
        scan->parcel += scan->row == 0;
    }
    batch->rows = written;
    *is_last = scan->parcel == scan->parcel_count;
    return true;
}

static void rewind_rows(void *result)
{
    Scan *scan = result;
    scan->parcel = scan->row = scan->match = 0;
}

static char *spell(const void *result, int column, int64_t cell, char *text)
{
    (void)result, (void)column;
    return stpcpy(text, (Value){.integer = cell}.text);
}

const Algorithm hough_scan = {
    .accepts = accepts_scan,
    .unpack_arguments = choose_device,
    .build = build_shape,
    .start = start,
    .take_rows = take_rows,
    .end_rows = end_rows,
    .next_rows = next_rows,
    .rewind = rewind_rows,
    .spell = spell,
    .max_rows = UINT32_MAX,
    .gpu_pays_from_rows = GPU_PAYS_FROM_PIXELS,
};
