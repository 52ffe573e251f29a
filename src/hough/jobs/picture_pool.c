#include "hough/jobs/picture_pool.h"

#include <stdatomic.h>
#include <string.h>

#include "common/clock.h"
#include "engine/threads.h"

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
    const HoughParameters *asked = pool->assignment->parameters;
    double began = clock_ms();
    Image scene;
    if (!decode_or_fail(workspaces.host, "image", blob_bytes(picture->image),
                        picture->image->length, &scene))
        return false;
    picture->decode_ms = clock_ms() - began;
    picture->pixels = (uint64_t)scene.width * scene.height;
    Detections found = {0};
    if (!find_shapes(workspaces, pool->shape, &scene, &asked->shapes, &found) ||
        !(found.items = UPLOAD(workspaces.host, Match, found.items, found.count)))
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

static void run_picture(const void *context, size_t task, unsigned number)
{
    Round *round = (Round *)context;
    PicturePool *pool = round->pool;
    PictureTask *picture = &round->pictures[task];
    Lane *lane = &round->lanes[number];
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
bool picture_pool_run(PicturePool *pool, PictureTask *pictures, size_t count)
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
