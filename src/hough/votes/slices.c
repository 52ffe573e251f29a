/*
 * The search of the accumulator's slices, with which the classic and the fast transform both end.
 *
 * A slice is the plane of positions at one angle and one scale. All of them would not fit in
 * memory, so a stack of a few is cleared, filled by the method's votes, and searched for peaks, and
 * only the peaks are kept. A peak is a square of four cells, since a position near a cell's border
 * splits its votes. Its strength is its share of the votes that a whole copy would get in that
 * slice, so that scales can be compared.
 *
 * One object makes peaks in several neighbouring slices, so the host ends with non-maximum
 * suppression across slices. It breaks ties by position and slice, so the order in which threads
 * listed the peaks does not matter.
 */
#include "hough/votes/slices.h"

#include <stdlib.h>

#include "engine/cpu.h"

/* One pose makes peaks in about so many neighbouring slices. */
#define MAX_PEAKS (16 * MAX_VOTED_POSES)

/* A stack stays in a processor's cache, or keeps a GPU busy. Only a large slice exceeds these. */
#define CPU_STACK_CELLS ((size_t)1 << 19)
#define GPU_STACK_CELLS ((size_t)1 << 23)
#define MAX_STACK_CELLS ((size_t)1 << 25)
#define ROWS_PER_TASK 64 /* enough to repay a task's start */

/*
 * Two peaks are neighbours if their positions differ by at most this many pixels, and their slices
 * move the shape's farthest point by no more.
 */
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
    Vec2f low = shape.count ? points->place : (Vec2f){0, 0};
    Vec2f high = low;
    for (uint32_t i = 0; i < shape.count; i++) {
        low = (Vec2f){fminf(low.x, points[i].place.x), fminf(low.y, points[i].place.y)};
        high = (Vec2f){fmaxf(high.x, points[i].place.x), fmaxf(high.y, points[i].place.y)};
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

CellPlane plane_for(const VoteInput *input, const CentredEdges *shape)
{
    double overhang =
        fmin(shape->radius * input->query->max_scale, GREATER(input->width, input->height)) / 4;
    int32_t margin = (int32_t)overhang + 3 * CELL_PIXELS;
    return (CellPlane){(input->width + 2 * margin) / CELL_PIXELS,
                       (input->height + 2 * margin) / CELL_PIXELS, (float)margin};
}

Slice slice_at(double degrees, double scale, double expected_votes)
{
    float angle = (float)(degrees / DEGREES_PER_TURN);
    return (Slice){rotated(direction_of(angle), (Vec2f){(float)scale, 0}), angle, (float)scale,
                   (float)expected_votes};
}

static VECTORIZED uint32_t most_in_squares(const uint32_t *row, int32_t width)
{
    uint32_t most = 0;
    for (int32_t x = 0; x + 1 < width; x++)
        most = GREATER(most, square_votes(row + x, width));
    return most;
}

static void list_row_peaks(const SliceStack *stack, Span rows)
{
    FOR_EACH_IN_SPAN (row, rows) {
        uint32_t layer = row / stack->plane.height;
        uint32_t most =
            most_in_squares(stack->cells + row * stack->plane.width, stack->plane.width);
        if ((float)most / stack->slices[stack->first + layer].expected_votes >= stack->min_share)
            for (int32_t x = 0; x < stack->plane.width; x++)
                list_slice_peak(stack, layer, x, (int32_t)(row % stack->plane.height));
    }
}
DEFINE_HOST_PASS(SPAN, list_row_peaks, SliceStack, ROWS_PER_TASK)

static bool cpu_list_slice_peaks(Workspace *workspace, const SliceStack *stack)
{
    return cpu_list_row_peaks(workspace, stack, (size_t)stack->count * stack->plane.height - 1);
}

static int by_place(const void *first, const void *second)
{
    const SlicePeak *a = first;
    const SlicePeak *b = second;
    return COMPARE_OR(a->place.x, b->place.x,
                      COMPARE_OR(a->place.y, b->place.y, COMPARE(a->slice, b->slice)));
}

static int strongest_first(const void *first, const void *second)
{
    const SlicePeak *a = first;
    const SlicePeak *b = second;
    return COMPARE_OR(b->share, a->share, by_place(a, b));
}

/*
 * Keeps the strongest peaks, and returns the share that later ones need. Any with less would be
 * dropped in the end, so raising the bar changes no result.
 */
static float keep_strongest(PeakList *list, size_t most, float min_share)
{
    if (list->count <= most)
        return min_share;
    qsort(list->peaks, list->count, sizeof *list->peaks, strongest_first);
    list->dropped += list->count - most;
    list->count = most;
    return list->peaks[most - 1].share;
}

static bool take_peaks(Workspaces spaces, SliceStack *stack, PeakList *list, Detections *poses)
{
    SliceTotals totals;
    if (!workspace_copy(spaces.device, &totals, stack->totals, sizeof totals))
        return false;
    poses->votes += totals.votes;
    list->peaks =
        EXTEND(spaces.host, &list->memory, SlicePeak, list->count, list->count + totals.peaks);
    if (!list->peaks || !workspace_copy(spaces.device, list->peaks + list->count, stack->peaks,
                                        totals.peaks * sizeof(SlicePeak)))
        return false;
    list->count += totals.peaks;
    if (list->count > 2 * MAX_PEAKS)
        stack->min_share = keep_strongest(list, MAX_PEAKS, stack->min_share);
    return true;
}

static uint32_t stack_depth(const Workspace *device, const SliceSearch *search)
{
    size_t cells = plane_cells(search->plane);
    size_t wanted = workspace_is_gpu(device)
                        ? GPU_STACK_CELLS / cells
                        : GREATER(CPU_STACK_CELLS / cells, 2 * (size_t)threads_limit());
    return GREATER(LESSER(LESSER(wanted, MAX_STACK_CELLS / cells), search->count), 1);
}

static bool gather_peaks(Workspaces spaces, const SliceSearch *search, PeakList *list,
                         Detections *poses)
{
    Workspace *device = spaces.device;
    uint32_t depth = stack_depth(device, search);
    size_t cells = plane_cells(search->plane);
    /* No two peaks touch, so the list cannot overflow. */
    SliceStack stack = {.slices = UPLOAD(device, Slice, search->slices, search->count),
                        .plane = search->plane,
                        .cells = ALLOCATE(device, uint32_t, depth * cells * search->replicas),
                        .min_share = search->min_share,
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
            !RUN_PASS(device, list_slice_peaks, &stack) ||
            !take_peaks(spaces, &stack, list, poses) || !monitor_running(workspace_monitor(device)))
            return false;
    }
    keep_strongest(list, MAX_PEAKS, 0);
    RELEASE(device, stack.slices, stack.cells, stack.peaks, stack.totals);
    return true;
}

static bool suppresses(const SliceSearch *search, const SlicePeak *rival, const SlicePeak *peak)
{
    if (fabsf(rival->place.y - peak->place.y) > NEIGHBOUR_PIXELS)
        return false;
    Vec2f a = search->slices[rival->slice].rotation;
    Vec2f b = search->slices[peak->slice].rotation;
    float apart = GREATER(fabsf(a.x - b.x), fabsf(a.y - b.y)) * search->shape->radius;
    return apart <= NEIGHBOUR_PIXELS && strongest_first(rival, peak) < 0;
}

/* Non-maximum suppression: `kept` gets the peaks that have no stronger neighbour. */
static bool suppress_neighbours(Monitor *monitor, const SliceSearch *search, const PeakList *list,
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
            lost = suppresses(search, &peaks[j], &peaks[i]);
        if (!lost)
            kept->peaks[kept->count++] = peaks[i];
        if (i % 1024 == 0 && !monitor_running(monitor))
            return false;
    }
    qsort(kept->peaks, kept->count, sizeof *peaks, strongest_first);
    return true;
}

bool search_slices(Workspaces spaces, const SliceSearch *search, Detections *poses)
{
    PeakList list = {0};
    if (search->count == 0)
        return true;
    if (!gather_peaks(spaces, search, &list, poses))
        return false;
    PeakList kept = {.peaks = ALLOCATE(spaces.host, SlicePeak, list.count)};
    Pose *found = ALLOCATE(spaces.host, Pose, LESSER(list.count, MAX_VOTED_POSES));
    if (!kept.peaks || !found ||
        !suppress_neighbours(workspace_monitor(spaces.host), search, &list, &kept))
        return false;
    poses->items = found;
    poses->count = LESSER(kept.count, MAX_VOTED_POSES);
    poses->candidates += poses->count;
    for (uint32_t i = 0; i < poses->count; i++) {
        const SlicePeak *peak = &kept.peaks[i];
        const Slice *slice = &search->slices[peak->slice];
        Vec2f middle = rotated(search->shape->middle, slice->rotation);
        found[i] = (Pose){{peak->place.x - middle.x, peak->place.y - middle.y},
                          slice->angle - floorf(slice->angle),
                          slice->scale};
    }
    if (list.dropped || kept.count > MAX_VOTED_POSES) {
        poses->notice = error_make(
            SQLSTATE_SUCCESS, "only the %u poses with the most votes were verified", poses->count);
        error_hint(&poses->notice, "Raise min_score, narrow the ranges, or use method \"auto\".");
    }
    RELEASE(spaces.host, list.peaks, kept.peaks);
    return true;
}
