#include "hough/jobs/crew.h"

#include <stdatomic.h>
#include <string.h>

#include "common/clock.h"
#include "engine/threads.h"

/* Its monitor is its own, so that a picture can fail without the job. */
typedef struct Lane {
    Monitor *monitor;
    Workspaces site;
} Lane;

typedef struct Shift {
    Crew *crew;
    Monitor *monitor;
    Errand *errands;
    unsigned width;
    atomic_uint shortages;
    Lane lanes[MAX_THREADS];
} Shift;

static bool open_lane(const Shift *shift, Lane *lane)
{
    const Assignment *assignment = shift->crew->assignment;
    if (lane->monitor)
        return true;
    lane->monitor = monitor_create_part(shift->monitor);
    if (!lane->monitor)
        return false;
    lane->site = (Workspaces){workspace_open(workspace_device(assignment->host), lane->monitor),
                              workspace_open(workspace_device(assignment->device), lane->monitor)};
    return lane->site.host && lane->site.device;
}

static void close_lane(Lane *lane)
{
    workspace_close(lane->site.device);
    workspace_close(lane->site.host);
    monitor_destroy(lane->monitor);
    *lane = (Lane){0};
}

/* Leaves the site empty if it succeeds. */
static bool search(const Crew *crew, Workspaces site, Errand *errand)
{
    const HoughParameters *asked = crew->assignment->parameters;
    double began = clock_ms();
    Image scene;
    if (!decode_or_fail(site.host, "image", blob_bytes(errand->image), errand->image->length,
                        &scene))
        return false;
    errand->decode_ms = clock_ms() - began;
    errand->pixels = (uint64_t)scene.width * scene.height;
    Detections found = {0};
    if (!find_shapes(site, crew->shape, &scene, &asked->shapes, &found) ||
        !(found.items = UPLOAD(site.host, Match, found.items, found.count)))
        return false;
    workspace_release_all(site.device);
    workspace_release_all_but(site.host, found.items);
    workspace_hand_over(site.host, &errand->holding);
    errand->found = found;
    return true;
}

/* Bad data, something unsupported, or a stated limit: the classes that no retry would change. */
static bool picture_is_at_fault(const Error *error)
{
    return strncmp(error->code, SQLSTATE_INVALID_VALUE, 2) == 0 ||
           strncmp(error->code, SQLSTATE_NOT_SUPPORTED, 2) == 0 ||
           strncmp(error->code, SQLSTATE_LIMIT_EXCEEDED, 2) == 0;
}

/* Returns whether the errand is done with. */
static bool handle_failure(Shift *shift, Lane *lane, Errand *errand)
{
    if (!lane->monitor)
        return false;
    Error error = monitor_error(lane->monitor);
    close_lane(lane);
    if (picture_is_at_fault(&error))
        errand->refusal = error;
    else if (shift->width > 1 && strcmp(error.code, SQLSTATE_OUT_OF_MEMORY) == 0)
        shift->shortages++;
    else
        monitor_fail(shift->monitor, &error);
    return errand->refusal.message[0];
}

static void run_errand(const void *context, size_t task, unsigned number)
{
    Shift *shift = (Shift *)context;
    Crew *crew = shift->crew;
    Errand *errand = &shift->errands[task];
    Lane *lane = &shift->lanes[number];
    if (!errand->image || shift->shortages > 0)
        return;
    if (!(open_lane(shift, lane) && search(crew, lane->site, errand)) &&
        !handle_failure(shift, lane, errand))
        return;
    errand->image = NULL;
    monitor_advance(shift->monitor, (double)__atomic_add_fetch(&crew->done, 1, __ATOMIC_RELAXED),
                    crew->assignment->expected_rows);
}

/* A shortage of memory ends a shift, and the next has half the threads. */
bool crew_run(Crew *crew, Errand *errands, size_t count)
{
    for (bool first = true;; first = false) {
        Shift shift = {crew, workspace_monitor(crew->assignment->host), errands,
                       .width = LESSER(LESSER(crew->width, threads_limit()), count)};
        bool running = parallel_for_lanes(shift.monitor, shift.width, count, run_errand, &shift);
        for (unsigned lane = 0; lane < shift.width; lane++)
            close_lane(&shift.lanes[lane]);
        if (!running || shift.shortages == 0) {
            crew->width = LESSER(crew->width + first, MAX_THREADS);
            return running;
        }
        crew->retries += shift.shortages;
        crew->width = shift.width / 2;
    }
}
