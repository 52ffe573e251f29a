/* Plans the coarse vote: each scale at its own level, in fans of angles, a batch of fans at a time.
 */
#include "engine/cpu.h"
#include "hough/shapes/gather_steps.h"

/* From one angle or scale to the next, the shape's farthest point moves this many pixels. */
#define STEP_PIXELS 2.0

/* Votes are more forgiving than the score, but a coarse level loses some edges. */
#define VOTE_SHARE 0.85
#define LEAST_VOTE_SHARE 0.2

#define BATCH_CELLS ((size_t)1 << 25)
#define MOST_BATCH_FANS 1024
#define FIRST_CANDIDATE_ROOM 4096
#define MAX_CANDIDATES (1U << 22)

GATHER_PASSES(DEFINE_CPU_PASS)

typedef uint8_t Stretch __attribute__((vector_size(CELLS_PER_STRETCH), aligned(1), may_alias));

typedef struct Election {
    Site site;
    const Hunt *hunt;
    Gathering gathering;
    Fan *fans; /* those that wait, on the host */
    uint32_t fan_count;
    uint32_t fan_room;
    Scratch pixels, fan_copies, best, found;
    Candidates candidates;
    uint64_t votes;
} Election;

static VECTORIZED void gather_row(const void *context, size_t row, unsigned lane)
{
    (void)lane;
    const Gathering *gathering = context;
    size_t number = row / gathering->field.height;
    const Fan fan = gathering->fans[number];
    const uint8_t *planes =
        gathering->planes + row % gathering->field.height * gathering->plane_width;
    for (int32_t first = 0; first < gathering->row_cells; first += CELLS_PER_STRETCH) {
        const uint32_t *offsets =
            gathering->offsets + number * FAN_SLICES * (size_t)GATHERED_POINTS;
        uint16_t best[CELLS_PER_STRETCH] = {0};
        for (uint32_t slice = 0; slice < fan.slices; slice++) {
            Stretch votes[2] = {{0}, {0}};
            for (int point = 0; point < POINTS_PER_BYTE; point++, offsets += 2) {
                votes[0] += *(const Stretch *)(planes + first + offsets[0]);
                votes[1] += *(const Stretch *)(planes + first + offsets[1]);
            }
            uint16_t rank = (uint16_t)slice_rank(&fan, slice);
            for (int i = 0; i < CELLS_PER_STRETCH; i++) {
                uint16_t key = (uint16_t)((votes[0][i] + votes[1][i]) << SLICE_BITS | rank);
                best[i] = GREATER(best[i], key);
            }
        }
        uint16_t least = (uint16_t)(fan.least_votes << SLICE_BITS);
        for (int i = 0; i < CELLS_PER_STRETCH; i++)
            gathering->best[row * gathering->row_cells + first + i] = best[i] < least ? 0 : best[i];
    }
}

bool cpu_gather_votes(Workspace *workspace, const Gathering *gathering, size_t count)
{
    return parallel_for(workspace_monitor(workspace), count * gathering->field.height, gather_row,
                        gathering);
}

static size_t fan_cells(const Gathering *gathering)
{
    return (size_t)gathering->row_cells * gathering->field.height;
}

static bool open_level(Election *election, uint32_t level)
{
    Workspace *device = election->site.device;
    const Hunt *hunt = election->hunt;
    Gathering *gathering = &election->gathering;
    const Field *field = &hunt->pyramid.fields[level];
    gathering->field = *field;
    gathering->level = level;
    gathering->margin = 2 * COARSE_RADIUS + 4;
    gathering->row_cells = (int32_t)round_up(field->width, CELLS_PER_STRETCH);
    gathering->plane_width = gathering->row_cells + 2 * gathering->margin;
    gathering->plane_height = field->height + 2 * gathering->margin;
    election->fan_room = LESSER(BATCH_CELLS / fan_cells(gathering) + 1, MOST_BATCH_FANS);
    size_t pixels = (size_t)field->width * field->height;
    size_t plane_bytes = (size_t)DIRECTIONS * gathering->plane_width * gathering->plane_height;
    gathering->planes =
        workspace_scratch(device, &election->pixels, plane_bytes + pixels * sizeof(uint16_t));
    if (!gathering->planes)
        return false;
    gathering->directions = (uint16_t *)(gathering->planes + plane_bytes);
    return workspace_zero(device, gathering->planes, plane_bytes) &&
           RUN_PASS(device, find_directions, gathering, pixels) &&
           RUN_PASS(device, spread_directions, gathering, pixels);
}

/* If the peaks turn out not to fit, they are picked again into more room. */
static bool pick_peaks(Election *election)
{
    Workspace *device = election->site.device;
    Gathering *gathering = &election->gathering;
    Candidates *candidates = &election->candidates;
    uint32_t added = FIRST_CANDIDATE_ROOM;
    do {
        if (added > MAX_CANDIDATES - candidates->count)
            return monitor_refuse(
                workspace_monitor(device), SQLSTATE_LIMIT_EXCEEDED,
                "Raise min_score, narrow the angles or scales, or use a template with more detail.",
                "the template nearly matches at more than %u poses", MAX_CANDIDATES);
        candidates->items = EXTEND(device, &election->found, Candidate, candidates->count,
                                   candidates->count + added);
        if (!candidates->items)
            return false;
        gathering->candidates = candidates->items + candidates->count;
        gathering->candidate_room = added;
        if (!workspace_zero(device, gathering->candidate_count, sizeof added) ||
            !RUN_PASS(device, pick_peak, gathering, election->fan_count * fan_cells(gathering)) ||
            !workspace_copy(device, &added, gathering->candidate_count, sizeof added))
            return false;
    } while (added > gathering->candidate_room);
    candidates->count += added;
    return true;
}

static bool count_waiting_fans(Election *election)
{
    Workspace *device = election->site.device;
    Gathering *gathering = &election->gathering;
    size_t fans = election->fan_count;
    size_t offsets = fans * FAN_SLICES * (size_t)GATHERED_POINTS;
    Fan *copies = workspace_scratch(device, &election->fan_copies,
                                    fans * sizeof(Fan) + (offsets + 1) * sizeof(uint32_t));
    gathering->best = SCRATCH(device, &election->best, uint16_t, fans * fan_cells(gathering));
    if (!copies || !gathering->best)
        return false;
    gathering->fans = copies;
    gathering->offsets = (uint32_t *)(copies + fans);
    gathering->candidate_count = gathering->offsets + offsets;
    bool done = workspace_copy(device, copies, election->fans, fans * sizeof(Fan)) &&
                RUN_PASS(device, place_point, gathering, offsets) &&
                RUN_PASS(device, gather_votes, gathering, fans) && pick_peaks(election) &&
                monitor_running(workspace_monitor(device));
    election->fan_count = 0;
    return done;
}

static bool add_fans(Election *election, float scale, float sign)
{
    const Hunt *hunt = election->hunt;
    const PoseBounds *bounds = &hunt->bounds;
    uint32_t level = election->gathering.level;
    double radius = hunt->stencils.radius * scale / (float)(1U << level);
    double range = bounds->max_angle - bounds->min_angle;
    uint32_t angles = (uint32_t)(range * RADIANS_PER_TURN * radius / STEP_PIXELS) + 1;
    double share = fmax(bounds->min_score * VOTE_SHARE, LEAST_VOTE_SHARE);
    Fan fan = {.angle_step = (float)(range / angles),
               .scale = scale,
               .sign = sign,
               .stencil = hunt->stencils.items[stencil_for(&hunt->stencils, scale, level)],
               .least_votes = (uint32_t)(share * GATHERED_POINTS * NEAR_VOTE)};
    for (uint32_t first = 0; first < angles; first += FAN_SLICES - 2) {
        if (election->fan_count == election->fan_room && !count_waiting_fans(election))
            return false;
        fan.first_angle = bounds->min_angle + ((float)first - 0.5F) * fan.angle_step;
        fan.slices = LESSER(angles - first + 2, FAN_SLICES);
        fan.lacks_before = !bounds->turns_freely && first == 0;
        fan.lacks_after = !bounds->turns_freely && first + fan.slices - 2 == angles;
        election->fans[election->fan_count++] = fan;
        election->votes += (uint64_t)fan.slices * GATHERED_POINTS *
                           election->gathering.field.width * election->gathering.field.height;
    }
    return true;
}

bool propose_by_gathering(Site site, const Hunt *hunt, Candidates *candidates, Findings *findings)
{
    Election election = {
        .site = site, .hunt = hunt, .fans = ALLOCATE(site.host, Fan, MOST_BATCH_FANS)};
    const PoseBounds *bounds = &hunt->bounds;
    bool done = election.fans != NULL;
    for (float from = bounds->min_scale, to; done; from = to) {
        float size = hunt->stencils.radius * from;
        float radius = size / (float)(1U << level_for(size, COARSE_RADIUS));
        to = fminf(from * (1 + (float)STEP_PIXELS / radius), bounds->max_scale);
        float scale = (from + to) / 2;
        uint32_t level = level_for(hunt->stencils.radius * scale, COARSE_RADIUS);
        if (election.fan_count == 0 || level != election.gathering.level)
            done = (election.fan_count == 0 || count_waiting_fans(&election)) &&
                   open_level(&election, level);
        done = done && add_fans(&election, scale, 1) &&
               (!hunt->either_polarity || add_fans(&election, scale, -1));
        monitor_advance(workspace_monitor(site.host), to - bounds->min_scale,
                        2 * (bounds->max_scale - bounds->min_scale));
        if (to == bounds->max_scale)
            break;
    }
    done = done && count_waiting_fans(&election);
    RELEASE(site.device, election.pixels.memory, election.best.memory);
    *candidates = election.candidates;
    findings->votes = election.votes;
    return done;
}
