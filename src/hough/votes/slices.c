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

#include "engine/cpu.h"

/* A stack stays in a processor's cache, or keeps a GPU busy. Only a large slice exceeds these. */
#define CPU_STACK_CELLS ((size_t)1 << 19)
#define GPU_STACK_CELLS ((size_t)1 << 23)
#define MAX_STACK_CELLS ((size_t)1 << 25)

/* One pose makes peaks in about 16 neighbouring slices. */
#define MAX_PEAKS (16 * MAX_VOTED_POSES)

typedef LIST(SlicePeak) Peaks;

Slice slice_at(double degrees, double scale, double expected_votes)
{
    float angle = (float)(degrees / DEGREES_PER_TURN);
    return (Slice){scaled(direction_of(angle), (float)scale), angle, (float)scale,
                   (float)expected_votes};
}

/* Most rows have no square with enough votes, which a vectorized loop shows quickly. */
static VECTORIZED void list_layer_peaks(const void *context, size_t layer)
{
    const SliceStack *stack = context;
    const CellPlane plane = stack->plane;
    for (int32_t y = 0; y + 1 < plane.height; y++) {
        const uint32_t *row = stack->cells + (layer * plane.height + y) * plane.width;
        uint32_t most = 0;
        for (int32_t x = 0; x + 1 < plane.width; x++)
            most = GREATER(most, square_votes(row + x, plane.width));
        if ((float)most / stack->slices[stack->first + layer].expected_votes >= stack->min_share)
            for (int32_t x = 0; x < plane.width; x++)
                list_slice_peak(stack, layer, x, y);
    }
}

static bool cpu_list_slice_peaks(Workspace *workspace, const SliceStack *stack)
{
    return parallel_for(workspace_monitor(workspace), stack->count, list_layer_peaks, stack);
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

/* Leaves the strongest peaks, which are MAX_PEAKS if there were more. */
static bool gather_peaks(const Transform *transform, const SliceSearch *search, Peaks *peaks)
{
    Workspaces spaces = transform->spaces;
    Workspace *device = spaces.device;
    size_t cells = plane_cells(transform->plane);
    size_t wanted = workspace_is_gpu(device)
                        ? GPU_STACK_CELLS / cells
                        : GREATER(CPU_STACK_CELLS / cells, 2 * (size_t)threads_limit());
    uint32_t depth = GREATER(LESSER(LESSER(wanted, MAX_STACK_CELLS / cells), search->count), 1);
    /* No two peaks touch, so the list cannot overflow. */
    SliceStack stack = {.slices = UPLOAD(device, Slice, search->slices, search->count),
                        .plane = transform->plane,
                        .cells = ALLOCATE(device, uint32_t, depth * cells * search->replicas),
                        .min_share = search->min_share,
                        .peaks = ALLOCATE(device, SlicePeak, depth * cells / 4),
                        .totals = ALLOCATE(device, SliceTotals, 1)};
    if (!stack.slices || !stack.cells || !stack.peaks || !stack.totals)
        return false;
    for (; stack.first < search->count; stack.first += depth) {
        stack.count = LESSER(depth, search->count - stack.first);
        SliceTotals totals;
        if (!workspace_zero(device, stack.cells,
                            stack.count * cells * search->replicas * sizeof *stack.cells) ||
            !workspace_zero(device, stack.totals, sizeof totals) ||
            !search->cast(device, &stack, search->context) ||
            !RUN_PASS(device, list_slice_peaks, &stack) ||
            !workspace_copy(device, &totals, stack.totals, sizeof totals) ||
            !APPEND_FROM_DEVICE(spaces, *peaks, stack.peaks, totals.peaks) || !is_running(device))
            return false;
        transform->poses->votes += totals.votes;
        if (peaks->count <= (stack.first + depth < search->count ? 2 : 1) * MAX_PEAKS)
            continue;
        if (!SORT(spaces.host, *peaks, strongest_first))
            return false;
        /* A later peak with less would be dropped too, so raising the bar changes no result. */
        peaks->count = MAX_PEAKS;
        stack.min_share = peaks->items[MAX_PEAKS - 1].share;
    }
    RELEASE(device, stack.slices, stack.cells, stack.peaks, stack.totals);
    return true;
}

/* Whether a neighbour is stronger. The rivals are in order of x, from the first within reach. */
static bool is_suppressed(const Slice *slices, float radius, const SlicePeak *peak,
                          const SlicePeak *rival, const SlicePeak *end)
{
    for (; rival < end && rival->place.x <= peak->place.x + AGREEMENT_PIXELS; rival++) {
        if (fabsf(rival->place.y - peak->place.y) > AGREEMENT_PIXELS)
            continue;
        Vec2f turn = moved(slices[rival->slice].rotation, -1, slices[peak->slice].rotation);
        if (GREATER(fabsf(turn.x), fabsf(turn.y)) * radius <= AGREEMENT_PIXELS &&
            strongest_first(rival, peak) < 0)
            return true;
    }
    return false;
}

bool search_slices(const Transform *transform, const SliceSearch *search)
{
    Workspace *host = transform->spaces.host;
    Peaks peaks = {0};
    Peaks kept = {0};
    if (search->count == 0)
        return true;
    if (!gather_peaks(transform, search, &peaks) || !SORT(host, peaks, by_place))
        return false;
    const SlicePeak *first = peaks.items;
    FOR_EACH_ITEM (peak, peaks) {
        while (first->place.x < peak->place.x - AGREEMENT_PIXELS)
            first++;
        if (!is_running(host) || !(is_suppressed(search->slices, transform->radius, peak, first,
                                                 peaks.items + peaks.count) ||
                                   APPEND(host, kept, *peak)))
            return false;
    }
    Detections *poses = transform->poses;
    poses->candidates = poses->count = LESSER(kept.count, MAX_VOTED_POSES);
    Pose *found = poses->items = ALLOCATE(host, Pose, poses->count);
    if (!found || !SORT(host, kept, strongest_first))
        return false;
    for (uint32_t i = 0; i < poses->count; i++) {
        Slice slice = search->slices[kept.items[i].slice];
        found[i] =
            (Pose){moved(kept.items[i].place, -1, rotated(transform->middle, slice.rotation)),
                   slice.angle - floorf(slice.angle), slice.scale};
    }
    if (peaks.count == MAX_PEAKS || kept.count > MAX_VOTED_POSES) {
        poses->notice = error_make(
            SQLSTATE_SUCCESS, "only the %u poses with the most votes were verified", poses->count);
        error_hint(&poses->notice, "Raise min_score, narrow the ranges, or use method \"auto\".");
    }
    RELEASE(host, peaks.items, kept.items);
    return true;
}
