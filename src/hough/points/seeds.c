#include "hough/points/seeds.h"

#include "engine/cpu.h"
#include "hough/points/seed_steps.h"

#define LEAST_WINDOW 16 /* marks, which is about as few as a curve among outliers can show in */
#define WINDOW_GROWTH 4 /* which doubles the side of a window */
#define LEAST_TRIALS 8  /* in a window, enough for a curve that has half of its marks */
#define TRIALS_PER_SIZE 4096 /* of window, so the fewer marks are left, the harder it looks */
#define MOST_SWEPT 65536     /* voters, which put about a hundred in each bin */
#define SWEEP_REACH 1.6      /* the frame's corners are at the root of 2 */

SEED_PASSES(DEFINE_CPU_PASS)

typedef struct Proposer {
    Workspaces spaces;
    const Fitter *fitter;
    Marks left;
    uint32_t *numbers; /* that they have in the cloud */
    Mark *sent;
    Seeds *seeds;
} Proposer;

static bool add_seed(const Proposer *proposer, Seed seed)
{
    Seeds *seeds = proposer->seeds;
    seed.number = seeds->count++;
    Seed *all = EXTEND(proposer->spaces.host, &seeds->list, Seed, seed.number, seeds->count);
    if (all)
        all[seed.number] = seed;
    return all != NULL;
}

/* The device names only its best trials, and the host repeats them. */
static bool add_trial(const Proposer *proposer, const Trials *trials, uint32_t number)
{
    Trial trial;
    if (!draw_trial(trials, number, &trial))
        return true;
    judge_trial(trials, &trial);
    Seed seed = {{trial.curve, trial.width, -2 * trial.span, 2 * trial.span},
                 trial.merit,
                 .anchor_count = trials->anchors};
    for (uint32_t i = 0; i < trials->anchors; i++)
        seed.anchors[i] = proposer->numbers[trial.anchors[i]];
    return add_seed(proposer, seed) && monitor_running(proposer->fitter->cloud->monitor);
}

static bool try_windows(const Proposer *proposer, uint32_t window, uint32_t anchors, uint32_t round)
{
    Workspace *device = proposer->spaces.device;
    size_t windows = divide_up(proposer->left.count - window, window / 2) + 1;
    /* Two anchors are on a curve far more often than three, so lines need fewer trials. */
    size_t budget = TRIALS_PER_SIZE / windows / (anchors == 2 ? 2 : 1);
    uint32_t each = LEAST_TRIALS;
    while (2 * each <= LESSER(budget, (size_t)window * LEAST_WINDOW))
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
    double least = log((double)windows * LEAST_TRIALS) * MERIT_UNIT;
    for (size_t i = 0; i < groups; i++)
        if ((double)rank_of(bests[i]) >= least && !add_trial(proposer, &trials, (uint32_t)bests[i]))
            return false;
    proposer->seeds->votes += windows * each * LESSER(window, TRIAL_VOTERS);
    RELEASE(proposer->spaces.host, bests);
    return true;
}

static bool try_all_windows(const Proposer *proposer, uint32_t round)
{
    for (uint64_t size = LEAST_WINDOW, window = 0; window < proposer->left.count;
         size *= WINDOW_GROWTH) {
        window = LESSER(size, proposer->left.count);
        if (!try_windows(proposer, window, 2, round) ||
            !try_windows(proposer, window, CIRCLE_FREEDOMS, round))
            return false;
    }
    return true;
}

static bool sweep_thetas(const Proposer *proposer)
{
    Workspace *device = proposer->spaces.device;
    const Fitter *fitter = proposer->fitter;
    uint32_t stride = (uint32_t)divide_up(proposer->left.count, MOST_SWEPT);
    const uint32_t sections = SWEEP_BINS * SWEEP_SECTIONS;
    double least_bin = fmax(fitter->tolerance, fitter->cloud->rounding);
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
        double merit = (double)rank_of(bests[i]) / MERIT_UNIT;
        /* The theta after the last is the first, with its rhos reversed. */
        uint32_t before = i >= SWEEP_SECTIONS ? i - SWEEP_SECTIONS : sections - 1 - i;
        uint32_t after = i + SWEEP_SECTIONS < sections ? i + SWEEP_SECTIONS : sections - 1 - i;
        if (merit < log(sections) || bests[before] > bests[i] || bests[after] > bests[i])
            continue;
        double rho = ((uint32_t)bests[i] - SWEEP_BINS / 2.0) * sweep.bin;
        Strip strip = {swept_line(i / SWEEP_SECTIONS, rho), sweep.bin, -SWEEP_REACH, SWEEP_REACH};
        if (!add_seed(proposer, (Seed){strip, .merit = merit}))
            return false;
    }
    proposer->seeds->votes += (uint64_t)sweep.voters * SWEEP_BINS;
    RELEASE(proposer->spaces.host, bests);
    return true;
}

static int compare_seeds(const void *left, const void *right)
{
    const Seed *a = left;
    const Seed *b = right;
    return COMPARE_OR(b->merit, a->merit, COMPARE(a->number, b->number));
}

bool seeds_propose(Workspaces spaces, const Fitter *fitter, uint32_t round, bool sweeps,
                   Seeds *seeds)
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
    if (left.count > 2) {
        Proposer proposer = {
            spaces, fitter, left, numbers, UPLOAD(spaces.device, Mark, left.items, left.count),
            seeds};
        if (!proposer.sent ||
            !(sweeps ? sweep_thetas(&proposer) : try_all_windows(&proposer, round)))
            return false;
        RELEASE(spaces.device, proposer.sent);
    }
    RELEASE(spaces.host, left.items, numbers);
    return sort_items(spaces.host, seeds->list.memory, seeds->count, sizeof(Seed), compare_seeds);
}
