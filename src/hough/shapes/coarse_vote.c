/*
 * The coarse vote, which proposes poses for the method `auto`.
 *
 * In the classic transform each edge scatters votes, so dense clutter outvotes a real object. Here
 * each cell gathers them. For each of 16 directions, a response map says which pixels have an edge
 * of that direction nearby. A cell's votes at one angle and scale are the sum of the responses
 * under 96 points of the template, so a point counts once however dense the clutter. Neighbouring
 * cells read neighbouring bytes, so they are summed side by side and without atomics.
 *
 * Each scale votes on the level where the shape's radius is 16 to 32 pixels. Its angles are cut
 * into groups, and a cell keeps only the best angle of each group, which bounds the memory. The
 * cells that are local maxima, well above what their surroundings give by chance, and not far below
 * another group's there, become candidates. This file plans the groups and runs them in batches,
 * and coarse_steps.h has the steps.
 */
#include "engine/cpu.h"
#include "hough/shapes/coarse_steps.h"

/* From one angle or scale to the next, the shape's farthest point moves this many pixels. */
#define STEP_PIXELS 2.0

/* Of a batch's cells and offsets. A GPU's passes are then long enough to hide their launches. */
#define BATCH_BYTES ((size_t)64 << 20)

/* To fit more would take a processor minutes. */
#define MAX_CANDIDATES (1U << 22)

COARSE_PASSES(DEFINE_CPU_PASS)

typedef uint8_t VoteBytes __attribute__((vector_size(CELLS_PER_VECTOR), aligned(1), may_alias));

typedef struct CoarsePlan {
    Workspaces spaces;
    const ShapeSearch *search;
    CoarseVote vote;
    LIST(AngleGroup) groups; /* the next batch, on the host */
    Scratch pixels, group_copies, best;
    Candidates *candidates;
    Detections *detections;
} CoarsePlan;

static VECTORIZED void gather_row(const void *context, size_t row)
{
    const CoarseVote *vote = context;
    size_t number = row / vote->field.height;
    const AngleGroup group = vote->groups[number];
    const uint8_t *responses = vote->responses + row % vote->field.height * vote->map_width;
    for (int32_t first = 0; first < vote->row_cells; first += CELLS_PER_VECTOR) {
        const uint32_t *offsets = vote->offsets + number * GROUP_SLICES * (size_t)GATHERED_POINTS;
        uint16_t best[CELLS_PER_VECTOR] = {0};
        for (uint32_t slice = 0; slice < group.slices; slice++) {
            VoteBytes votes[2] = {{0}, {0}};
            for (int point = 0; point < POINTS_PER_BYTE; point++, offsets += 2) {
                votes[0] += *(const VoteBytes *)(responses + first + offsets[0]);
                votes[1] += *(const VoteBytes *)(responses + first + offsets[1]);
            }
            for (int i = 0; i < CELLS_PER_VECTOR; i++) {
                uint16_t key = (uint16_t)((votes[0][i] + votes[1][i]) * GROUP_SLICES | slice);
                best[i] = GREATER(best[i], key);
            }
        }
        uint16_t least = (uint16_t)(group.min_votes * GROUP_SLICES);
        for (int i = 0; i < CELLS_PER_VECTOR; i++)
            vote->best[row * vote->row_cells + first + i] = best[i] < least ? 0 : best[i];
    }
}

bool cpu_gather_votes(Workspace *workspace, const CoarseVote *vote, size_t count)
{
    return parallel_for(workspace_monitor(workspace), count * vote->field.height, gather_row, vote);
}

static size_t group_cells(const CoarseVote *vote)
{
    return (size_t)vote->row_cells * vote->field.height;
}

static bool open_level(CoarsePlan *plan, uint32_t level)
{
    Workspace *device = plan->spaces.device;
    const ShapeSearch *search = plan->search;
    CoarseVote *vote = &plan->vote;
    const GradientField *field = &search->pyramid.fields[level];
    vote->field = *field;
    vote->level = level;
    vote->takes_reversed = search->takes_reversed;
    vote->row_cells = (int32_t)round_up(field->width, CELLS_PER_VECTOR);
    vote->map_width = vote->row_cells + 2 * MAP_MARGIN;
    vote->map_height = field->height + 2 * MAP_MARGIN;
    size_t pixels = (size_t)field->width * field->height;
    size_t map_bytes = (size_t)DIRECTIONS * vote->map_width * vote->map_height;
    vote->responses =
        workspace_scratch(device, &plan->pixels, map_bytes + pixels * sizeof(uint16_t));
    if (!vote->responses)
        return false;
    vote->directions = (uint16_t *)(vote->responses + map_bytes);
    return workspace_zero(device, vote->responses, map_bytes) &&
           RUN_PASS(device, find_directions, vote, pixels) &&
           RUN_PASS(device, spread_directions, vote, pixels);
}

/* If the list of peaks overflows, they are picked again into a larger one. */
static bool pick_peaks(CoarsePlan *plan)
{
    Workspace *device = plan->spaces.device;
    CoarseVote *vote = &plan->vote;
    Candidates *candidates = plan->candidates;
    uint32_t added = LARGE_SAMPLE; /* few pictures have more peaks */
    do {
        if (added > MAX_CANDIDATES - candidates->count)
            return monitor_refuse(
                workspace_monitor(device), SQLSTATE_LIMIT_EXCEEDED,
                "Raise min_score, narrow the angles or scales, or use a template with more detail.",
                "the template nearly matches at more than %u poses", MAX_CANDIDATES);
        if (!RESERVE(device, *candidates, added))
            return false;
        vote->candidates = candidates->items + candidates->count;
        vote->candidate_capacity = added;
        if (!workspace_zero(device, vote->candidate_count, sizeof added) ||
            !RUN_PASS(device, pick_peak, vote, vote->group_count * group_cells(vote)) ||
            !workspace_copy(device, &added, vote->candidate_count, sizeof added))
            return false;
    } while (added > vote->candidate_capacity);
    candidates->count += added;
    return true;
}

static bool run_batch(CoarsePlan *plan)
{
    Workspace *device = plan->spaces.device;
    CoarseVote *vote = &plan->vote;
    size_t groups = vote->group_count = plan->groups.count;
    size_t offsets = groups * GROUP_SLICES * (size_t)GATHERED_POINTS;
    AngleGroup *copies =
        workspace_scratch(device, &plan->group_copies,
                          groups * sizeof(AngleGroup) + (offsets + 1) * sizeof(uint32_t));
    vote->best = SCRATCH(device, &plan->best, uint16_t, groups * group_cells(vote));
    if (!copies || !vote->best)
        return false;
    vote->groups = copies;
    vote->offsets = (uint32_t *)(copies + groups);
    vote->candidate_count = vote->offsets + offsets;
    bool done = workspace_copy(device, copies, plan->groups.items, groups * sizeof(AngleGroup)) &&
                RUN_PASS(device, find_point_offset, vote, offsets) &&
                RUN_PASS(device, gather_votes, vote, groups) && pick_peaks(plan) &&
                is_running(device);
    plan->groups.count = 0;
    return done;
}

static bool add_groups(CoarsePlan *plan, float scale, float sign)
{
    const ShapeSearch *search = plan->search;
    uint32_t level = plan->vote.level;
    double radius = search->models.radius * scale / (float)(1U << level);
    double range = search->max_angle - search->min_angle;
    uint32_t angles = (uint32_t)(range * RADIANS_PER_TURN * radius / STEP_PIXELS) + 1;
    double share = search->min_score * PASSING_SHARE;
    AngleGroup group = {.angle_step = (float)(range / angles),
                        .scale = scale,
                        .sign = sign,
                        .model = model_for(&search->models, scale, level),
                        .min_votes = (uint32_t)(share * GATHERED_POINTS * NEAR_VOTE) + 1};
    size_t bytes = group_cells(&plan->vote) * sizeof(uint16_t) +
                   sizeof(uint32_t) * GROUP_SLICES * (size_t)GATHERED_POINTS;
    for (uint32_t first = 0; first < angles; first += GROUP_SLICES) {

        group.first_angle = search->min_angle + ((float)first + 0.5F) * group.angle_step;
        group.slices = LESSER(angles - first, GROUP_SLICES);
        if ((plan->groups.count * bytes >= BATCH_BYTES && !run_batch(plan)) ||
            !APPEND(plan->spaces.host, plan->groups, group))
            return false;
        plan->detections->votes += (uint64_t)group.slices * GATHERED_POINTS *
                                   plan->vote.field.width * plan->vote.field.height;
    }
    return true;
}

bool propose_by_coarse_vote(Workspaces spaces, const ShapeSearch *search, Candidates *candidates,
                            Detections *detections)
{
    CoarsePlan plan = {spaces, search,

                       .candidates = candidates, detections};
    bool done = true;
    for (float from = search->min_scale, to; done; from = to) {
        float size = search->models.radius * from;
        float radius = size / (float)(1U << level_for(size, COARSE_RADIUS));
        float step = 1 + (float)STEP_PIXELS / radius;
        /* What is left of the range joins the last step, so that a few percent take one scale. */
        to = from * step * step < search->max_scale ? from * step : search->max_scale;
        float scale = (from + to) / 2;
        uint32_t level = level_for(search->models.radius * scale, COARSE_RADIUS);
        if (plan.groups.count == 0 || level != plan.vote.level)
            done = (plan.groups.count == 0 || run_batch(&plan)) && open_level(&plan, level);
        done = done && add_groups(&plan, scale, 1) &&
               (!search->takes_negatives || add_groups(&plan, scale, -1));
        monitor_advance(workspace_monitor(spaces.host), to - search->min_scale,
                        2 * (search->max_scale - search->min_scale));
        if (to == search->max_scale)
            break;
    }
    done = done && run_batch(&plan);
    RELEASE(spaces.device, plan.pixels.memory, plan.best.memory);
    return done;
}
