/* Checks lines and circles against the known ones, and each device against the CPU. */
#pragma once

#include <math.h>

#include "common/random.h"
#include "engine/threads.h"
#include "hough/finders.h"
#include "jobs.h"

#define MOST_KNOWN 512

/* What a case must give. A line is known by its ends. */
typedef struct Known {
    Line lines[MOST_KNOWN];
    Circle circles[MOST_KNOWN];
    uint32_t line_count;
    uint32_t circle_count;
    double error;                  /* across a line, or in a circle's centre and radius */
    double end_error;              /* along a line */
    double end_errors[MOST_KNOWN]; /* what each line may have beyond that */
} Known;

enum { LINES = 1, CIRCLES = 2, BOTH = 3 };

typedef bool (*Search)(Workspaces spaces, const void *input, Detections *detections);

static uint64_t draws;
static uint64_t seed;

static inline double uniform(double from, double to)
{
    return from + (to - from) * random_share(seed, draws++);
}

static inline double normal(double deviation)
{
    double length = deviation * sqrt(-2 * log(1 - uniform(0, 1)));
    return length * cos(uniform(0, 2 * M_PI));
}

static inline bool is_line(const Line *row, const Line *line, const Known *known)
{
    double c = cos(row->theta * M_PI / 180);
    double s = sin(row->theta * M_PI / 180);
    double forwards = fmax(hypot(row->x1 - line->x1, row->y1 - line->y1),
                           hypot(row->x2 - line->x2, row->y2 - line->y2));
    double backwards = fmax(hypot(row->x1 - line->x2, row->y1 - line->y2),
                            hypot(row->x2 - line->x1, row->y2 - line->y1));
    return row->theta >= 0 && row->theta < 180 &&
           fabs(line->x1 * c + line->y1 * s - row->rho) <= known->error &&
           fabs(line->x2 * c + line->y2 * s - row->rho) <= known->error &&
           fmin(forwards, backwards) <= known->end_error + known->end_errors[line - known->lines];
}

static inline bool is_circle(const Circle *row, const Circle *circle, const Known *known)
{
    return hypot(row->x - circle->x, row->y - circle->y) <= known->error &&
           fabs(row->radius - circle->radius) <= known->error;
}

static inline bool is_match(const Detections *found, uint32_t row, const Known *known,
                            uint32_t index, bool are_lines)
{
    return are_lines ? is_line((const Line *)found->items + row, &known->lines[index], known)
                     : is_circle((const Circle *)found->items + row, &known->circles[index], known);
}

static inline const double *numbers_of(const void *rows, size_t row, bool are_lines)
{
    return (const double *)rows + row * (are_lines ? 7 : 4);
}

static inline const char *blame(const char *fault, const double *numbers, bool are_lines)
{
    printf("# %s:", fault);
    for (int i = 0; i < (are_lines ? 7 : 4); i++)
        printf(" %.10g", numbers[i]);
    printf("\n");
    return fault;
}

static inline const char *fault_in(const Detections *found, const Known *known, bool are_lines)
{
    const void *answers = are_lines ? (const void *)known->lines : known->circles;
    uint32_t count = are_lines ? known->line_count : known->circle_count;
    const char *fault = NULL;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t rows = 0;
        for (uint32_t row = 0; row < found->count; row++)
            rows += is_match(found, row, known, i, are_lines);
        if (rows != 1)
            fault =
                blame(rows ? "repeated" : "missing", numbers_of(answers, i, are_lines), are_lines);
    }
    double last = 1;
    for (uint32_t row = 0; row < found->count; row++) {
        const double *numbers = numbers_of(found->items, row, are_lines);
        bool is_known = false;
        for (uint32_t i = 0; i < count; i++)
            is_known |= is_match(found, row, known, i, are_lines);
        double score = numbers[are_lines ? 6 : 3];
        if (!is_known || !(score <= last && score > 0))
            fault = blame(is_known ? "out of order" : "false", numbers, are_lines);
        last = score;
    }
    return fault;
}

static inline void check_search(const char *name, Search search, const void *input,
                                const Known *known, bool are_lines)
{
    Monitor *monitor = monitor_create(keep_going, NULL);
    Workspace *host = workspace_open(devices_cpu(), monitor);
    Detections found = {0};
    threads_set_limit(3);
    const char *fault = search((Workspaces){host, host}, input, &found)
                            ? fault_in(&found, known, are_lines)
                            : "it failed";
    report(name, are_lines ? "lines" : "circles", fault);
    /* Without a GPU, some cases are compared with one thread's result instead. */
    Error error;
    Device *gpu = devices_pick_gpu(&error);
    if (gpu || seed % 4 == 1) {
        threads_set_limit(1);
        Workspace *device = workspace_open(gpu ? gpu : devices_cpu(), monitor);
        Detections again = {0};
        size_t bytes = found.count * (are_lines ? sizeof(Line) : sizeof(Circle));
        bool same = device && search((Workspaces){host, device}, input, &again) &&
                    again.count == found.count && again.edges == found.edges &&
                    again.candidates == found.candidates &&
                    (bytes == 0 || memcmp(again.items, found.items, bytes) == 0);
        report(name, gpu ? "the same on the GPU" : "the same on one thread",
               same ? NULL : "other rows");
        workspace_close(device);
    }
    workspace_close(host);
    monitor_destroy(monitor);
}
