#include "hough/votes/slices.h"

#include <stdlib.h>

#include "engine/cpu.h"

#define MAX_PEAKS (16 * MAX_VOTED_POSES)

/* A stack stays in a processor's cache, or keeps a GPU busy. Only a large slice exceeds these. */
#define CPU_STACK_CELLS ((size_t)1 << 19)
#define GPU_STACK_CELLS ((size_t)1 << 23)
#define MOST_STACK_CELLS ((size_t)1 << 25)
#define ROWS_PER_TASK 64

/* Peaks are neighbours within this many pixels, both in place and at the shape's rim. */
#define NEIGHBOUR_PIXELS (1.6F * (float)SLICE_PIXELS)

/* The strongest peaks so far, on the host. */
typedef struct PeakList {
    Scratch memory;
    SlicePeak *peaks;
    size_t count;
    uint64_t dropped;
} PeakList;

bool edges_centre(Workspace *host, Edges shape, CentredEdges *centred)
{
    EdgePoint *points = UPLOAD(host, EdgePoint, shape.points, shape.count);
    if (!points)
        return false;
    Vector low = shape.count ? points->place : (Vector){0, 0};
    Vector high = low;
    for (uint32_t i = 0; i < shape.count; i++) {
        low = (Vector){fminf(low.x, points[i].place.x), fminf(low.y, points[i].place.y)};
        high = (Vector){fmaxf(high.x, points[i].place.x), fmaxf(high.y, points[i].place.y)};
    }
    *centred =
        (CentredEdges){{points, shape.count}, {(low.x + high.x) / 2, (low.y + high.y) / 2}, 1};
    for (uint32_t i = 0; i < shape.count; i++) {
        points[i].place.x -= centred->middle.x;
        points[i].place.y -= centred->middle.y;
        centred->radius = fmaxf(centred->radius, sqrtf(dot(points[i].place, points[i].place)));
    }
    return true;
}

CellPlane plane_for(const Ballot *ballot, const CentredEdges *shape)
{
    double overhang =
        fmin(shape->radius * ballot->query->max_scale, GREATER(ballot->width, ballot->height)) / 4;
    int32_t margin = (int32_t)overhang + 3 * CELL_PIXELS;
    return (CellPlane){(ballot->width + 2 * margin) / CELL_PIXELS,
                       (ballot->height + 2 * margin) / CELL_PIXELS, (float)margin};
}

Slice slice_at(double degrees, double scale, double full)
{
    float angle = (float)(degrees / DEGREES_PER_TURN);
    return (Slice){turned(direction_of(angle), (Vector){(float)scale, 0}), angle, (float)scale,
                   (float)full};
}

static VECTORIZED uint32_t most_in_squares(const uint32_t *row, int32_t width)
{
    uint32_t most = 0;
    for (int32_t x = 0; x + 1 < width; x++)
        most = GREATER(most, square_votes(row + x, width));
    return most;
}

static void list_peaks_of_rows(const void *context, size_t task, unsigned lane)
{
    (void)lane;
    const SliceStack stack = *(const SliceStack *)context;
    Range rows = task_range(task, ROWS_PER_TASK, (size_t)stack.count * stack.plane.height - 1);
    for (size_t row = rows.begin; row < rows.end; row++) {
        uint32_t layer = row / stack.plane.height;
        uint32_t most = most_in_squares(stack.cells + row * stack.plane.width, stack.plane.width);
        if ((float)most / stack.slices[stack.first + layer].full >= stack.least_share)
            for (int32_t x = 0; x < stack.plane.width; x++)
                list_slice_peak(&stack, layer, x, (int32_t)(row % stack.plane.height));
    }
}

static bool cpu_list_slice_peaks(Workspace *workspace, const SliceStack *stack)
{
    return parallel_for(workspace_monitor(workspace),
                        divide_up((size_t)stack->count * stack->plane.height - 1, ROWS_PER_TASK),
                        list_peaks_of_rows, stack);
}

#define ORDER_OF(a, b) (((a) > (b)) - ((a) < (b)))

static int by_place(const void *first, const void *second)
{
    const SlicePeak *a = first;
    const SlicePeak *b = second;
    return a->place.x != b->place.x   ? ORDER_OF(a->place.x, b->place.x)
           : a->place.y != b->place.y ? ORDER_OF(a->place.y, b->place.y)
                                      : ORDER_OF(a->slice, b->slice);
}

static int strongest_first(const void *first, const void *second)
{
    const SlicePeak *a = first;
    const SlicePeak *b = second;
    return a->share != b->share ? ORDER_OF(b->share, a->share) : by_place(a, b);
}

/* Returns the share that a peak needs from now on, which cannot change what is kept in the end. */
static float keep_strongest(PeakList *list, size_t most, float least_share)
{
    if (list->count <= most)
        return least_share;
    qsort(list->peaks, list->count, sizeof *list->peaks, strongest_first);
    list->dropped += list->count - most;
    list->count = most;
    return list->peaks[most - 1].share;
}

static bool take_peaks(Site site, SliceStack *stack, PeakList *list, Findings *poses)
{
    SliceTotals totals;
    if (!workspace_copy(site.device, &totals, stack->totals, sizeof totals))
        return false;
    poses->votes += totals.votes;
    list->peaks =
        EXTEND(site.host, &list->memory, SlicePeak, list->count, list->count + totals.peaks);
    if (!list->peaks || !workspace_copy(site.device, list->peaks + list->count, stack->peaks,
                                        totals.peaks * sizeof(SlicePeak)))
        return false;
    list->count += totals.peaks;
    if (list->count > 2 * MAX_PEAKS)
        stack->least_share = keep_strongest(list, MAX_PEAKS, stack->least_share);
    return true;
}

static uint32_t stack_depth(const Workspace *device, const SliceSearch *search)
{
    size_t cells = plane_cells(search->plane);
    size_t wanted = workspace_is_gpu(device)
                        ? GPU_STACK_CELLS / cells
                        : GREATER(CPU_STACK_CELLS / cells, 2 * (size_t)threads_limit());
    return GREATER(LESSER(LESSER(wanted, MOST_STACK_CELLS / cells), search->count), 1);
}

static bool gather_peaks(Site site, const SliceSearch *search, PeakList *list, Findings *poses)
{
    Workspace *device = site.device;
    uint32_t depth = stack_depth(device, search);
    size_t cells = plane_cells(search->plane);
    /* No two peaks touch, so the list cannot overflow. */
    SliceStack stack = {.slices = UPLOAD(device, Slice, search->slices, search->count),
                        .plane = search->plane,
                        .cells = ALLOCATE(device, uint32_t, depth * cells * search->replicas),
                        .least_share = search->least_share,
                        .peaks = ALLOCATE(device, SlicePeak, depth * cells / 4),
                        .totals = ALLOCATE(device, SliceTotals, 1)};
    if (!stack.slices || !stack.cells || !stack.peaks || !stack.totals)
        return false;
    for (; stack.first < search->count; stack.first += depth) {
        stack.count = LESSER(depth, search->count - stack.first);
        if (!workspace_zero(device, stack.cells,
                            stack.count * cells * search->replicas * sizeof *stack.cells) ||
            !workspace_zero(device, stack.totals, sizeof *stack.totals) ||
            !search->cast(device, &stack, search->context) ||
            !RUN_PASS(device, list_slice_peaks, &stack) || !take_peaks(site, &stack, list, poses) ||
            !monitor_running(workspace_monitor(device)))
            return false;
    }
    keep_strongest(list, MAX_PEAKS, 0);
    RELEASE(device, stack.slices, stack.cells, stack.peaks, stack.totals);
    return true;
}

static bool outvotes(const SliceSearch *search, const SlicePeak *rival, const SlicePeak *peak)
{
    if (fabsf(rival->place.y - peak->place.y) > NEIGHBOUR_PIXELS)
        return false;
    Vector a = search->slices[rival->slice].turn;
    Vector b = search->slices[peak->slice].turn;
    float apart = GREATER(fabsf(a.x - b.x), fabsf(a.y - b.y)) * search->shape->radius;
    return apart <= NEIGHBOUR_PIXELS && strongest_first(rival, peak) < 0;
}

/* Leaves the peaks that no neighbour outvotes, in `kept`. */
static bool suppress(Monitor *monitor, const SliceSearch *search, const PeakList *list,
                     PeakList *kept)
{
    const SlicePeak *peaks = list->peaks;
    qsort(list->peaks, list->count, sizeof *peaks, by_place);
    for (size_t i = 0, from = 0; i < list->count; i++) {
        while (peaks[from].place.x < peaks[i].place.x - NEIGHBOUR_PIXELS)
            from++;
        bool lost = false;
        for (size_t j = from;
             !lost && j < list->count && peaks[j].place.x <= peaks[i].place.x + NEIGHBOUR_PIXELS;
             j++)
            lost = outvotes(search, &peaks[j], &peaks[i]);
        if (!lost)
            kept->peaks[kept->count++] = peaks[i];
        if (i % 1024 == 0 && !monitor_running(monitor))
            return false;
    }
    qsort(kept->peaks, kept->count, sizeof *peaks, strongest_first);
    return true;
}

bool search_slices(Site site, const SliceSearch *search, Findings *poses)
{
    PeakList list = {0};
    if (search->count == 0)
        return true;
    if (!gather_peaks(site, search, &list, poses))
        return false;
    PeakList kept = {.peaks = ALLOCATE(site.host, SlicePeak, list.count)};
    Pose *found = ALLOCATE(site.host, Pose, LESSER(list.count, MAX_VOTED_POSES));
    if (!kept.peaks || !found || !suppress(workspace_monitor(site.host), search, &list, &kept))
        return false;
    poses->items = found;
    poses->count = LESSER(kept.count, MAX_VOTED_POSES);
    poses->candidates += poses->count;
    for (uint32_t i = 0; i < poses->count; i++) {
        const SlicePeak *peak = &kept.peaks[i];
        const Slice *slice = &search->slices[peak->slice];
        Vector middle = turned(search->shape->middle, slice->turn);
        found[i] = (Pose){{peak->place.x - middle.x, peak->place.y - middle.y},
                          slice->angle - floorf(slice->angle),
                          slice->scale};
    }
    if (list.dropped || kept.count > MAX_VOTED_POSES) {
        poses->notice = error_make(
            SQLSTATE_SUCCESS, "only the %u poses with the most votes were verified", poses->count);
        error_hint(&poses->notice, "Raise min_score, narrow the ranges, or use method \"auto\".");
    }
    RELEASE(site.host, list.peaks, kept.peaks);
    return true;
}
