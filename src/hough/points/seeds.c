#include "hough/points/seeds.h"

#include "engine/cpu.h"
#include "hough/points/seed_steps.h"

/* In a window. So many draws have all their anchors on a curve that has half of its marks. */
#define LEAST_TRIALS (UINT32_C(1) << CIRCLE_FREEDOMS)

/* A peak of the sweep, which is two bins wide, then has as many voters as a trial. */
#define MOST_SWEPT (SWEEP_BINS / 2 * TRIAL_VOTERS)

/* To the frame's corners, with the strays that it leaves out. */
#define SWEEP_REACH (M_SQRT2 * (1 + 2.0 / POINTS_PER_STRAY))

SEED_PASSES(DEFINE_CPU_PASS)

typedef struct Proposer {
    Workspaces spaces;
    const Fitter *fitter;
    Marks left;
    uint32_t *numbers; /* that they have in the cloud */
    Mark *sent;
    Seeds *seeds;
    uint64_t *votes;
} Proposer;

/* The device names only its best trials, and the host repeats them. */
static bool add_trial(const Proposer *proposer, const Trials *trials, uint32_t number)
{
    Trial trial = {0};
    if (!draw_trial(trials, number, &trial))
        return true;
    Seed seed = {{trial.curve, trial.width, -2 * trial.span, 2 * trial.span},
                 trial.merit,
                 .anchor_count = trials->anchors};
    for (uint32_t i = 0; i < trials->anchors; i++)
        seed.anchors[i] = proposer->numbers[trial.anchors[i]];
    return APPEND(proposer->spaces.host, *proposer->seeds, seed) &&
           is_running(proposer->fitter->cloud->host);
}

static bool try_windows(const Proposer *proposer, uint32_t window, uint32_t anchors, uint32_t round)
{
    Workspace *device = proposer->spaces.device;
    size_t windows = divide_up(proposer->left.count - window, window / 2) + 1;
    /* Each size of window has one budget. Lines need less, since they have fewer anchors. */
    size_t budget = LARGE_SAMPLE / windows / (anchors == 2 ? 2 : 1);
    uint32_t each = LEAST_TRIALS;
    while (2 * each <= LESSER(budget, (size_t)window * window))
        each *= 2;
    size_t groups = windows * divide_up(each, TRIALS_PER_SEED);
    Trials trials = {{proposer->sent, proposer->left.count},
                     anchors,
                     window,
                     (uint32_t)divide_up(window, TRIAL_VOTERS),
                     each,
                     ranked(round, window),
                     proposer->fitter->tolerance,
                     proposer->fitter->cloud->rounding,
                     ALLOCATE_ZEROED(device, uint64_t, groups)};
    if (!trials.bests || !RUN_PASS(device, run_trial, &trials, windows * each))
        return false;
    uint64_t *bests = DOWNLOAD(device, proposer->spaces.host, uint64_t, trials.bests, groups);
    RELEASE(device, trials.bests);
    if (!bests)
        return false;
    trials.marks = proposer->left;
    /* Noise passes this in a few of the windows, however many there are. */
    double least = log((double)windows * LEAST_TRIALS) * FIXED_UNIT;
    for (size_t i = 0; i < groups; i++)
        if ((double)rank_of(bests[i]) >= least && !add_trial(proposer, &trials, (uint32_t)bests[i]))
            return false;
    *proposer->votes += windows * each * LESSER(window, TRIAL_VOTERS);
    RELEASE(proposer->spaces.host, bests);
    return true;
}

static bool sweep_thetas(const Proposer *proposer)
{
    Workspace *device = proposer->spaces.device;
    uint32_t stride = (uint32_t)divide_up(proposer->left.count, MOST_SWEPT);
    const uint32_t sections = SWEEP_BINS * SWEEP_SECTIONS;
    double least_bin = fmax(proposer->fitter->tolerance, proposer->fitter->cloud->rounding);
    Sweep sweep = {proposer->sent, proposer->left.count / stride, stride,
                   fmax(2 * SWEEP_REACH / SWEEP_BINS, least_bin),
                   ALLOCATE_ZEROED(device, uint64_t, sections)};
    if (!sweep.bests || !RUN_PASS(device, sweep_theta, &sweep, SWEEP_BINS))
        return false;
    uint64_t *bests = DOWNLOAD(device, proposer->spaces.host, uint64_t, sweep.bests, sections);
    RELEASE(device, sweep.bests);
    if (!bests)
        return false;
    for (uint32_t i = 0; i < sections; i++) {
        double merit = (double)rank_of(bests[i]) / FIXED_UNIT;
        /* The theta after the last is the first, with its rhos reversed. */
        uint32_t before = i >= SWEEP_SECTIONS ? i - SWEEP_SECTIONS : sections - 1 - i;
        uint32_t after = i + SWEEP_SECTIONS < sections ? i + SWEEP_SECTIONS : sections - 1 - i;
        if (merit < log(sections) || bests[before] > bests[i] || bests[after] > bests[i])
            continue;
        double rho = ((uint32_t)bests[i] - SWEEP_BINS / 2.0) * sweep.bin;
        Strip strip = {swept_line(i / SWEEP_SECTIONS, rho), sweep.bin, -SWEEP_REACH, SWEEP_REACH};
        if (!APPEND(proposer->spaces.host, *proposer->seeds, (Seed){strip, .merit = merit}))
            return false;
    }
    *proposer->votes += (uint64_t)sweep.voters * SWEEP_BINS;
    RELEASE(proposer->spaces.host, bests);
    return true;
}

static int compare_seeds(const void *left, const void *right)
{
    return COMPARE(((const Seed *)right)->merit, ((const Seed *)left)->merit);
}

bool seeds_propose(Workspaces spaces, const Fitter *fitter, uint32_t round, bool sweeps,
                   Seeds *seeds, uint64_t *votes)
{
    Marks all = fitter->cloud->marks;
    Marks left = {ALLOCATE(spaces.host, Mark, all.count), 0};
    uint32_t *numbers = ALLOCATE(spaces.host, uint32_t, all.count);
    if (!left.items || !numbers)
        return false;
    for (uint32_t i = 0; i < all.count; i++)
        if (fitter->claims[i].bands == 0) {
            left.items[left.count] = all.items[i];
            numbers[left.count++] = i;
        }
    seeds->count = 0;
    left.count = left.count > 2 ? left.count : 0;
    Proposer proposer = {
        spaces, fitter, left, numbers, UPLOAD(spaces.device, Mark, left.items, left.count),
        seeds,  votes};
    bool done = proposer.sent && (!sweeps || left.count == 0 || sweep_thetas(&proposer));
    /* Each window has twice the side of the last. */
    for (uint64_t side = 1, window = 0; done && !sweeps && window < left.count; side *= 2) {
        window = LESSER(FEW_MARKS * side * side, left.count);
        done = try_windows(&proposer, window, 2, round) &&
               try_windows(&proposer, window, CIRCLE_FREEDOMS, round);
    }
    RELEASE(spaces.device, proposer.sent);
    RELEASE(spaces.host, left.items, numbers);
    return done && SORT(spaces.host, *seeds, compare_seeds);
}
