/* The search of a table of pictures. They stream past, and only ids and matches are kept. */
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "engine/slabs.h"
#include "engine/threads.h"
#include "hough/jobs/common.h"

#define PICTURES_AT_ONCE 1024 /* so many that the threads seldom wait for the last of them */

/* A row of the result. */
typedef struct Outcome {
    uint64_t position; /* of its chunk of the table; first, for compare_keys */
    const char *id;    /* these three may be NULL */
    const char *error;
    const double *match;
} Outcome;

/* A row of the table. */
typedef struct PictureTask {
    const Blob *image; /* NULL if it has none, or once it is done */
    Outcome outcome;
    Scene scene;
    Detections found;
    Error refusal;  /* with a message, if the picture is at fault */
    Block *holding; /* has the matches */
} PictureTask;

/* A thread searches in workspaces of its own, so that a picture can fail without the job. */
typedef struct Lane {
    Monitor *monitor;
    Workspaces spaces;
} Lane;

typedef struct Scan {
    JobResult result;
    Assignment *assignment;
    int columns; /* of a detection */
    Slabs slabs;
    LIST(Outcome) outcomes;
    uint32_t next_row;
    size_t picture_count;
    PictureTask pictures[PICTURES_AT_ONCE];
    Lane lanes[MAX_THREADS];
    unsigned most_lanes;   /* that memory has been found to allow */
    unsigned lane_count;   /* in this round, and */
    atomic_uint shortages; /* how often it has lacked memory */

    Detections totals;
    Scene scenes; /* the sums of their counts */
    _Atomic uint64_t done;
    uint64_t refused;
    uint64_t retries;
    uint64_t notices;
    Outcome first_noticed; /* whose notice stands for them all */
} Scan;

static bool open_lane(const Scan *scan, Lane *lane)
{
    Workspaces own = workspaces_of(scan->assignment);
    if (lane->monitor)
        return true;
    if (!(lane->monitor = monitor_create_part(workspace_monitor(own.host), scan->lane_count == 1)))
        return false;
    lane->spaces = (Workspaces){workspace_open(workspace_device(own.host), lane->monitor),
                                workspace_open(workspace_device(own.device), lane->monitor)};
    return lane->spaces.host && lane->spaces.device;
}

static void close_lane(Lane *lane)
{
    workspace_close(lane->spaces.device);
    workspace_close(lane->spaces.host);
    monitor_destroy(lane->monitor);
    *lane = (Lane){0};
}

/* Leaves the workspaces empty if it succeeds. */
static bool search(Scan *scan, Workspaces spaces, PictureTask *picture)
{
    const HoughParameters *asked = scan->assignment->parameters;
    PictureFile file = {blob_bytes(picture->image), picture->image->length, asked->page};
    /* A lane that is alone may be so for want of memory. */
    if (scan->lane_count > 1) {
        workspace_recycle(spaces.host);
        workspace_recycle(spaces.device);
    }
    Detections found = {0};
    if (!decode_scene(scan->assignment, spaces.host, file, &picture->scene) ||
        !search_scene(scan->assignment, spaces, &picture->scene, &found) ||
        !(found.items =
              UPLOAD(spaces.host, double, found.items, (size_t)found.count * scan->columns)))
        return false;
    workspace_release_all(spaces.device);
    workspace_release_all_but(spaces.host, found.items);
    workspace_hand_over(spaces.host, &picture->holding);
    picture->found = found;
    return true;
}

/* Returns whether the picture is done with, as it is if no retry would change the error. */
static bool handle_failure(Scan *scan, Lane *lane, PictureTask *picture)
{
    if (!lane->monitor)
        return false;
    Error error = monitor_error(lane->monitor);
    close_lane(lane);
    if (strncmp(error.code, SQLSTATE_INVALID_VALUE, 2) == 0 ||
        strncmp(error.code, SQLSTATE_NOT_SUPPORTED, 2) == 0 ||
        strncmp(error.code, SQLSTATE_LIMIT_EXCEEDED, 2) == 0)
        picture->refusal = error;
    else if (scan->lane_count > 1 && strcmp(error.code, SQLSTATE_OUT_OF_MEMORY) == 0)
        scan->shortages++;
    else
        monitor_fail(workspace_monitor(scan->assignment->host), &error);
    return picture->refusal.message[0];
}

static void run_picture(const void *context, size_t task)
{
    Scan *scan = (Scan *)context;
    PictureTask *picture = &scan->pictures[task];
    Lane *lane = &scan->lanes[task_lane()];
    if (!picture->image || scan->shortages > 0 ||
        !((open_lane(scan, lane) && search(scan, lane->spaces, picture)) ||
          handle_failure(scan, lane, picture)))
        return;
    picture->image = NULL;
    monitor_advance(workspace_monitor(scan->assignment->host), (double)++scan->done,
                    scan->assignment->inputs[HOUGH_SCENE].expected_rows);
}

/* A shortage of memory ends a round, and the next has half the threads. One alone waits for it. */
static bool run_rounds(Scan *scan)
{
    for (bool first = true;; first = false) {
        scan->lane_count = LESSER(LESSER(scan->most_lanes, threads_limit()), scan->picture_count);
        scan->shortages = 0;
        bool running = parallel_for_lanes(workspace_monitor(scan->assignment->host),
                                          scan->lane_count, scan->picture_count, run_picture, scan);
        for (unsigned lane = 0; lane < scan->lane_count; lane++)
            close_lane(&scan->lanes[lane]);
        if (!running || scan->shortages == 0) {
            scan->most_lanes = LESSER(scan->most_lanes + first, MAX_THREADS);
            return running;
        }
        scan->retries += scan->shortages;
        scan->most_lanes = scan->lane_count / 2;
    }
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

static void keep_outcome(Scan *scan, const PictureTask *picture)
{
    Outcome outcome = picture->outcome;
    const Detections *found = &picture->found;
    if (picture->refusal.message[0])
        outcome.error = keep_text(scan, picture->refusal.message);
    if (found->notice.message[0] &&
        (scan->notices++ == 0 || outcome.position < scan->first_noticed.position)) {
        scan->first_noticed = outcome;
        scan->totals.notice = found->notice;
    }
    for (size_t i = 0; i < GREATER(found->count, 1); i++) {
        size_t bytes = sizeof(double) * scan->columns;
        outcome.match = found->count ? keep(scan, (char *)found->items + i * bytes, bytes) : NULL;
        if (!APPEND(scan->assignment->host, scan->outcomes, outcome))
            return;
    }
    scan->totals.edges += found->edges;
    scan->totals.votes += found->votes;
    scan->totals.candidates += found->candidates;
    scan->scenes.pixels += picture->scene.pixels;
    scan->scenes.decode_us += picture->scene.decode_us;
    scan->refused += outcome.error != NULL;
}

static bool run_pictures(Scan *scan)
{
    bool done = run_rounds(scan);
    for (size_t i = 0; i < scan->picture_count; i++) {
        if (done)
            keep_outcome(scan, &scan->pictures[i]);
        holding_release(scan->pictures[i].holding);
    }
    scan->picture_count = 0;
    return is_running(scan->assignment->host);
}

static bool take_rows(void *result, const Chunk *chunks, size_t count)
{
    Scan *scan = result;
    for (const Chunk *chunk = chunks; chunk < chunks + count; chunk++)
        for (uint32_t row = 0; row < chunk->rows; row++) {
            bool is_null = chunk_is_null(chunk, SCANNED_IMAGE, row);
            scan->pictures[scan->picture_count++] =
                (PictureTask){is_null ? NULL : chunk_value(chunk, SCANNED_IMAGE, row)->blob,
                              .outcome = {chunk->position, .id = keep_id(scan, chunk, row)}};
            if (scan->picture_count == PICTURES_AT_ONCE && !run_pictures(scan))
                return false;
        }
    return run_pictures(scan);
}

static bool end_rows(void *result)
{
    Scan *scan = result;
    Assignment *assignment = scan->assignment;
    const char *id = scan->first_noticed.id;
    if (scan->notices)
        error_detail(&scan->totals.notice,
                     "A limit was reached in %" PRIu64
                     " of the images, first in the one with id %s.",
                     scan->notices, id ? spell_word(id).text : "NULL");
    report_detections(assignment, &scan->totals);
    assignment_set_detail(assignment, "images", scan->done);
    assignment_set_detail(assignment, "errors", scan->refused);
    assignment_set_detail(assignment, "retries", scan->retries);
    report_scene(assignment, &scan->scenes);
    /* The sort is stable, so a chunk's rows and a picture's matches keep their order. */
    return SORT(assignment->host, scan->outcomes, compare_keys);
}

static bool next_rows(void *result, Chunk *batch, bool *is_last)
{
    Scan *scan = result;
    batch->rows = LESSER(batch->rows, scan->outcomes.count - scan->next_row);
    for (uint32_t row = 0; row < batch->rows; row++) {
        Outcome outcome = scan->outcomes.items[scan->next_row++];
        for (int i = 0; i < scan->columns; i++)
            chunk_put(batch, SCAN_DETECTION + i, row,
                      (Value){.real = outcome.match ? outcome.match[i] : 0}, !outcome.match);
        chunk_put(batch, SCAN_ID, row, (Value){.text = outcome.id}, !outcome.id);
        chunk_put(batch, SCAN_DETECTION + scan->columns, row, (Value){.text = outcome.error},
                  !outcome.error);
    }
    *is_last = scan->next_row == scan->outcomes.count;
    return true;
}

static void rewind_rows(void *result)
{
    ((Scan *)result)->next_row = 0;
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
    scan->columns = columns_of_search(assignment->algorithm);
    scan->most_lanes = MAX_THREADS;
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
