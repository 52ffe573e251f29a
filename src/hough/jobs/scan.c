/* The search of a table of pictures. They stream past, and only ids and matches are kept. */
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/ordering.h"
#include "engine/slabs.h"
#include "engine/threads.h"
#include "hough/jobs/common.h"

#define PICTURES_AT_ONCE 512

/* A pool searches many pictures, each on one thread with workspaces of its own. */
typedef struct PictureTask {
    const Blob *image; /* NULL once it is done */
    Detections found;
    Error refusal; /* with a message, if the picture is at fault */
    uint64_t pixels;
    double decode_ms;
    Block *holding; /* has the matches, and is the caller's to release */
} PictureTask;

typedef struct PicturePool {
    const Assignment *assignment;
    int columns;      /* of a detection */
    unsigned width;   /* how many pictures may be searched at once */
    uint64_t retries; /* for want of memory */
    uint64_t done;
} PicturePool;

/* Its monitor is its own, so that a picture can fail without the job. */
typedef struct Lane {
    Monitor *monitor;
    Workspaces workspaces;
} Lane;

typedef struct Round {
    PicturePool *pool;
    Monitor *monitor;
    PictureTask *pictures;
    unsigned width;
    atomic_uint shortages;
    Lane lanes[MAX_THREADS];
} Round;

static bool open_lane(const Round *round, Lane *lane)
{
    const Assignment *assignment = round->pool->assignment;
    if (lane->monitor)
        return true;
    lane->monitor = monitor_create_part(round->monitor, round->width == 1);
    if (!lane->monitor)
        return false;
    lane->workspaces =
        (Workspaces){workspace_open(workspace_device(assignment->host), lane->monitor),
                     workspace_open(workspace_device(assignment->device), lane->monitor)};
    return lane->workspaces.host && lane->workspaces.device;
}

static void close_lane(Lane *lane)
{
    workspace_close(lane->workspaces.device);
    workspace_close(lane->workspaces.host);
    monitor_destroy(lane->monitor);
    *lane = (Lane){0};
}

/* Leaves the workspaces empty if it succeeds. */
static bool search(const PicturePool *pool, Workspaces workspaces, PictureTask *picture)
{
    double began = clock_ms();
    Image scene;
    if (!decode_scene(pool->assignment, workspaces.host, blob_bytes(picture->image),
                      picture->image->length, &scene))
        return false;
    picture->decode_ms = clock_ms() - began;
    picture->pixels = (uint64_t)scene.width * scene.height;
    Detections found = {0};
    if (!search_scene(pool->assignment, workspaces, &scene, &found) ||
        !(found.items =
              UPLOAD(workspaces.host, double, found.items, (size_t)found.count * pool->columns)))
        return false;
    workspace_release_all(workspaces.device);
    workspace_release_all_but(workspaces.host, found.items);
    workspace_hand_over(workspaces.host, &picture->holding);
    picture->found = found;
    return true;
}

/* Bad data, something unsupported, or a stated limit: the classes that no retry would change. */
static bool picture_is_at_fault(const Error *error)
{
    return strncmp(error->code, SQLSTATE_INVALID_VALUE, 2) == 0 ||
           strncmp(error->code, SQLSTATE_NOT_SUPPORTED, 2) == 0 ||
           strncmp(error->code, SQLSTATE_LIMIT_EXCEEDED, 2) == 0;
}

/* Returns whether the picture is done with. */
static bool handle_failure(Round *round, Lane *lane, PictureTask *picture)
{
    if (!lane->monitor)
        return false;
    Error error = monitor_error(lane->monitor);
    close_lane(lane);
    if (picture_is_at_fault(&error))
        picture->refusal = error;
    else if (round->width > 1 && strcmp(error.code, SQLSTATE_OUT_OF_MEMORY) == 0)
        round->shortages++;
    else
        monitor_fail(round->monitor, &error);
    return picture->refusal.message[0];
}

static void run_picture(const void *context, size_t task)
{
    Round *round = (Round *)context;
    PicturePool *pool = round->pool;
    PictureTask *picture = &round->pictures[task];
    Lane *lane = &round->lanes[task_lane()];
    if (!picture->image || round->shortages > 0)
        return;
    if (!(open_lane(round, lane) && search(pool, lane->workspaces, picture)) &&
        !handle_failure(round, lane, picture))
        return;
    picture->image = NULL;
    monitor_advance(round->monitor, (double)__atomic_add_fetch(&pool->done, 1, __ATOMIC_RELAXED),
                    pool->assignment->inputs[HOUGH_SCENE].expected_rows);
}

/* A shortage of memory ends a round, and the next has half the threads. One alone waits for it. */
/* Fails if the job has stopped, or if a picture finds too little memory even when it is alone. */
static bool picture_pool_run(PicturePool *pool, PictureTask *pictures, size_t count)
{
    for (bool first = true;; first = false) {
        Round round = {pool, workspace_monitor(pool->assignment->host), pictures,
                       .width = LESSER(LESSER(pool->width, threads_limit()), count)};
        bool running = parallel_for_lanes(round.monitor, round.width, count, run_picture, &round);
        for (unsigned lane = 0; lane < round.width; lane++)
            close_lane(&round.lanes[lane]);
        if (!running || round.shortages == 0) {
            pool->width = LESSER(pool->width + first, MAX_THREADS);
            return running;
        }
        pool->retries += round.shortages;
        pool->width = round.width / 2;
    }
}

/* What became of a row of the table. */
typedef struct Outcome {
    const char *id; /* these three may be NULL */
    const char *error;
    const Error *notice;
    const double *matches; /* by row */
    uint32_t count;
} Outcome;

/* The outcomes of a chunk. */
typedef struct ChunkOutcomes {
    uint64_t position; /* first, for compare_keys */
    Outcome *outcomes;
    uint32_t rows;
} ChunkOutcomes;

typedef struct Scan {
    JobResult result;
    Assignment *assignment;
    PicturePool pool;
    Slabs slabs;
    Scratch chunk_outcomes;
    size_t chunk_count;
    size_t picture_count;
    PictureTask pictures[PICTURES_AT_ONCE];
    Outcome *owners[PICTURES_AT_ONCE];

    Detections totals;
    uint64_t pixels;
    uint64_t refused;
    double decode_ms;

    size_t chunk; /* these three are the next row of the result */
    uint32_t row;
    uint32_t match;
} Scan;

/* Failure shows in the monitor. */
static const void *keep(Scan *scan, const void *bytes, size_t size)
{
    void *copy = slabs_take(&scan->slabs, scan->assignment->host, size);
    return copy ? memcpy(copy, bytes, size) : NULL;
}

static const char *keep_text(Scan *scan, const char *text)
{
    size_t length = strlen(text);
    scan->result.longest_text = GREATER(scan->result.longest_text, length);
    return keep(scan, text, length + 1);
}

static const char *keep_id(Scan *scan, const Chunk *chunk, uint32_t row)
{
    const RowShape *shape = scan->assignment->inputs[HOUGH_SCENE].shape;
    if (shape->columns <= SCANNED_ID || chunk_is_null(chunk, SCANNED_ID, row))
        return NULL;
    Value id = *chunk_value(chunk, SCANNED_ID, row);
    if (is_text_column(shape, SCANNED_ID))
        return keep_text(scan, id.text);
    Spelling number;
    snprintf(number.text, sizeof number.text, "%" PRId64, id.integer);
    return keep_text(scan, number.text);
}

static void keep_outcome(Scan *scan, const PictureTask *picture, Outcome *outcome)
{
    const Detections *found = &picture->found;
    if (picture->refusal.message[0])
        outcome->error = keep_text(scan, picture->refusal.message);
    if (found->notice.message[0])
        outcome->notice = keep(scan, &found->notice, sizeof found->notice);
    if (found->count > 0)
        outcome->matches =
            keep(scan, found->items, sizeof(double) * found->count * scan->pool.columns);
    outcome->count = found->count;
    scan->totals.edges += found->edges;
    scan->totals.votes += found->votes;
    scan->totals.candidates += found->candidates;
    scan->pixels += picture->pixels;
    scan->refused += outcome->error != NULL;
    scan->decode_ms += picture->decode_ms;
}

static bool run_pictures(Scan *scan)
{
    bool done = picture_pool_run(&scan->pool, scan->pictures, scan->picture_count);
    for (size_t i = 0; i < scan->picture_count; i++) {
        if (done)
            keep_outcome(scan, &scan->pictures[i], scan->owners[i]);
        holding_release(scan->pictures[i].holding);
    }
    scan->picture_count = 0;
    return monitor_running(workspace_monitor(scan->assignment->host));
}

static bool take_chunk(Scan *scan, const Chunk *chunk)
{
    Workspace *host = scan->assignment->host;
    ChunkOutcomes *chunk_outcomes = EXTEND(host, &scan->chunk_outcomes, ChunkOutcomes,
                                           scan->chunk_count, scan->chunk_count + 1);
    Outcome *outcomes = slabs_take(&scan->slabs, host, chunk->rows * sizeof(Outcome));
    if (!chunk_outcomes || !outcomes)
        return false;
    chunk_outcomes[scan->chunk_count++] = (ChunkOutcomes){chunk->position, outcomes, chunk->rows};
    for (uint32_t row = 0; row < chunk->rows; row++) {
        outcomes[row] = (Outcome){.id = keep_id(scan, chunk, row)};
        if (chunk_is_null(chunk, SCANNED_IMAGE, row))
            continue;
        scan->owners[scan->picture_count] = &outcomes[row];
        scan->pictures[scan->picture_count++] =
            (PictureTask){.image = chunk_value(chunk, SCANNED_IMAGE, row)->blob};
        if (scan->picture_count == PICTURES_AT_ONCE && !run_pictures(scan))
            return false;
    }
    return true;
}

static bool take_rows(void *result, const Chunk *chunks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!take_chunk(result, &chunks[i]))
            return false;
    return run_pictures(result);
}

/* The first picture's notice stands for them all. */
static void choose_notice(Scan *scan)
{
    const ChunkOutcomes *chunk_outcomes = scan->chunk_outcomes.memory;
    const Outcome *first = NULL;
    uint64_t count = 0;
    for (size_t i = 0; i < scan->chunk_count; i++)
        for (uint32_t row = 0; row < chunk_outcomes[i].rows; row++)
            if (chunk_outcomes[i].outcomes[row].notice && count++ == 0)
                first = &chunk_outcomes[i].outcomes[row];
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
    if (scan->chunk_count > 0)
        qsort(scan->chunk_outcomes.memory, scan->chunk_count, sizeof(ChunkOutcomes), compare_keys);
    choose_notice(scan);
    report_detections(assignment, &scan->totals);
    assignment_set_detail(assignment, "images", scan->pool.done);
    assignment_set_detail(assignment, "errors", scan->refused);
    assignment_set_detail(assignment, "retries", scan->pool.retries);
    assignment_set_detail(assignment, "pixels", scan->pixels);
    assignment_set_detail(assignment, "decode_us", (uint64_t)(1000 * scan->decode_ms));
    return true;
}

static void write_row(const Scan *scan, const Outcome *outcome, const Chunk *batch, uint32_t row)
{
    int columns = scan->pool.columns;
    for (int i = 0; i < columns; i++) {
        double cell = outcome->count > 0 ? outcome->matches[(size_t)scan->match * columns + i] : 0;
        chunk_put(batch, SCAN_DETECTION + i, row, (Value){.real = cell}, outcome->count == 0);
    }
    chunk_put(batch, SCAN_ID, row, (Value){.text = outcome->id}, !outcome->id);
    chunk_put(batch, SCAN_DETECTION + columns, row, (Value){.text = outcome->error},
              !outcome->error);
}

static bool next_rows(void *result, Chunk *batch, bool *is_last)
{
    Scan *scan = result;
    uint32_t written = 0;
    for (; written < batch->rows && scan->chunk < scan->chunk_count; written++) {
        const ChunkOutcomes *chunk =
            (const ChunkOutcomes *)scan->chunk_outcomes.memory + scan->chunk;
        const Outcome *outcome = &chunk->outcomes[scan->row];
        write_row(scan, outcome, batch, written);
        if (++scan->match < outcome->count)
            continue;
        scan->match = 0;
        scan->row = (scan->row + 1) % chunk->rows;
        scan->chunk += scan->row == 0;
    }
    batch->rows = written;
    *is_last = scan->chunk == scan->chunk_count;
    return true;
}

static void rewind_rows(void *result)
{
    Scan *scan = result;
    scan->chunk = scan->row = scan->match = 0;
}

static char *spell(const void *result, int column, int64_t cell, char *text)
{
    (void)result, (void)column;
    return stpcpy(text, (Value){.integer = cell}.text);
}

static JobResult *begin_scan(Assignment *assignment)
{
    Scan *scan = ALLOCATE_ZEROED(assignment->host, Scan, 1);
    if (!scan)
        return NULL;
    scan->result = (JobResult){.next_rows = next_rows,
                               .rewind = rewind_rows,
                               .spell = spell,
                               .take_rows = take_rows,
                               .end_rows = end_rows};
    scan->assignment = assignment;
    scan->pool =
        (PicturePool){assignment, columns_of_search(assignment->algorithm), .width = MAX_THREADS};
    scan->slabs = NO_SLABS;
    return &scan->result;
}

/* No picture has come yet. A table of them is taken to be worth a GPU. */
static bool estimate_pixels(Assignment *assignment, uint64_t *pixels)
{
    (void)assignment;
    *pixels = GPU_PAYS_FROM_PIXELS;
    return true;
}

#define SCAN(...)                                                                                  \
    .inputs = {[HOUGH_SCENE] = {"images", STREAMED_ROWS, .max_rows = UINT32_MAX}, __VA_ARGS__},    \
    .accepts = accepts_scan, .estimate = estimate_pixels, .gpu_pays_from = GPU_PAYS_FROM_PIXELS

const Algorithm hough_scan = {SCAN(TEMPLATE_AS_SHAPE), .run = begin_scan};
const Algorithm hough_line_scan = {SCAN(), .run = begin_scan};
const Algorithm hough_circle_scan = {SCAN(), .run = begin_scan};
