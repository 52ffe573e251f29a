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
 * another group's there, become candidates. This file runs the groups in batches, level by level,
 * and coarse_steps.h has the steps.
 */
#include "engine/cpu.h"
#include "hough/shapes/coarse_steps.h"

/* Of a batch's cells and offsets. A GPU's passes are then long enough to hide their launches. */
#define BATCH_BYTES ((size_t)64 << 20)

/* To fit more would take a processor minutes. */
#define MAX_CANDIDATES (1U << 22)

COARSE_PASSES(DEFINE_CPU_PASS)

typedef uint8_t VoteBytes __attribute__((vector_size(CELLS_PER_VECTOR), aligned(1), may_alias));

static VECTORIZED void gather_row(const void *context, size_t row)
{
    const CoarseVote *vote = context;
    size_t number = row / vote->field.height;
    const AngleGroup group = angle_group(vote, number);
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
        uint16_t least = (uint16_t)(vote->min_votes * GROUP_SLICES);
        for (int i = 0; i < CELLS_PER_VECTOR; i++)
            vote->best[row * vote->row_cells + first + i] = best[i] < least ? 0 : best[i];
    }
}

bool cpu_gather_votes(Workspace *workspace, const CoarseVote *vote, size_t count)
{
    return parallel_for(workspace_monitor(workspace), count * vote->field.height, gather_row, vote);
}

/* If the list of peaks overflows, they are picked again into a larger one. */
static bool pick_peaks(Workspace *device, CoarseVote *vote, Candidates *candidates)
{
    size_t cells = (size_t)vote->group_count * vote->row_cells * vote->field.height;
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
            !RUN_PASS(device, pick_peak, vote, cells) ||
            !workspace_copy(device, &added, vote->candidate_count, sizeof added))
            return false;
    } while (added > vote->candidate_capacity);
    candidates->count += added;
    return is_running(device);
}

static bool vote_on_level(Workspace *device, CoarseVote *vote, uint32_t scales,
                          Candidates *candidates, uint64_t *votes)
{
    const GradientField *field = &vote->field;
    vote->row_cells = (int32_t)round_up(field->width, CELLS_PER_VECTOR);
    vote->map_width = vote->row_cells + 2 * MAP_MARGIN;
    vote->map_height = field->height + 2 * MAP_MARGIN;
    vote->groups_per_sign =
        divide_up(count_angles(vote, vote->first_scale + (float)(scales - 1) * vote->scale_step),
                  GROUP_SLICES);
    uint32_t groups = scales * vote->groups_per_sign << vote->search.takes_negatives;
    size_t pixels = (size_t)field->width * field->height;
    size_t cells = (size_t)vote->row_cells * field->height;
    size_t offsets = GROUP_SLICES * (size_t)GATHERED_POINTS;
    size_t batch =
        LESSER(divide_up(BATCH_BYTES, cells * sizeof *vote->best + offsets * sizeof *vote->offsets),
               groups);
    vote->responses =
        ALLOCATE_ZEROED(device, uint8_t, (size_t)DIRECTIONS * vote->map_width * vote->map_height);
    vote->offsets = ALLOCATE(device, uint32_t, batch * offsets + 1);
    /* The directions are done with before the first cell is written. */
    vote->best = vote->directions = ALLOCATE(device, uint16_t, batch * cells);
    if (!vote->responses || !vote->offsets || !vote->best)
        return false;
    vote->candidate_count = vote->offsets + batch * offsets;
    bool done = RUN_PASS(device, find_directions, vote, pixels) &&
                RUN_PASS(device, spread_directions, vote, pixels);
    for (vote->first_group = 0; done && vote->first_group < groups; vote->first_group += batch) {
        vote->group_count = LESSER(batch, groups - vote->first_group);
        for (uint32_t i = 0; i < vote->group_count; i++)
            *votes += pixels * angle_group(vote, i).slices * (size_t)GATHERED_POINTS;
        done =
            RUN_PASS(device, find_point_offsets, vote, (size_t)vote->group_count * GROUP_SLICES) &&
            RUN_PASS(device, gather_votes, vote, vote->group_count) &&
            pick_peaks(device, vote, candidates);
    }
    RELEASE(device, vote->responses, vote->offsets, vote->best);
    return done;
}

bool propose_by_coarse_vote(Workspace *device, const ShapeSearch *search, Candidates *candidates,
                            uint64_t *votes)
{
    CoarseVote vote = {*search, .min_votes = (uint32_t)(search->min_score * PASSING_SHARE *
                                                        GATHERED_POINTS * NEAR_VOTE) +
                                             1};
    float most = search->max_scale;
    for (float from = search->min_scale, to;; from = to) {
        /* The level suits the first scale, which is half a step on. */
        float first = fminf(from * (1 + STEP_PIXELS / SCORED_RADIUS), (from + most) / 2);
        vote.level = level_for(search->models.radius * first, COARSE_RADIUS);
        vote.field = search->pyramid.fields[vote.level];
        float pixel = (float)(1U << vote.level) / search->models.radius; /* as a change of scale */
        float scales =
            fmaxf(floorf((fminf(most, SCORED_RADIUS * pixel) - from) / (STEP_PIXELS * pixel)), 1);
        /* What is left of the range joins the last steps, so that a few percent take one scale. */
        to = from + (scales + 1) * STEP_PIXELS * pixel < most ? from + scales * STEP_PIXELS * pixel
                                                              : most;
        vote.scale_step = (to - from) / scales;
        vote.first_scale = from + vote.scale_step / 2;
        if (!vote_on_level(device, &vote, (uint32_t)scales, candidates, votes))
            return false;
        monitor_advance(workspace_monitor(device), to - search->min_scale,
                        2 * (most - search->min_scale));
        if (to == most)
            return true;
    }
}
