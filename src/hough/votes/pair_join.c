#include "hough/votes/pair_join.h"

#include "engine/cpu.h"

/* Enough to repay a task's start, and few enough that a cancel is soon seen. */
#define ENTRIES_PER_TASK (CPU_GRAIN / 4)
#define COMPARISONS_PER_TASK ((size_t)1 << 19)

typedef struct JoinPass {
    const Join *join;
    Schedule schedule;
    size_t tasks;
} JoinPass;

JOIN_PASSES(DEFINE_CPU_PASS)

/* This is inlined, so that each stage gets its own copy of the loops. */
PORTABLE void vote_in_task(const JoinPass *pass, Stage stage, size_t task, uint32_t *replica)
{
    const Join join = *pass->join;
    int64_t votes = 0;
    if (pass->schedule == SCHEDULE_BALANCED) {
        votes = vote_in_part(&join, stage, task, pass->tasks, 0, 1, replica);
    } else {
        Range range = task_range(task, ENTRIES_PER_TASK, join_entries(&join, stage));
        for (size_t entry = range.begin; entry < range.end; entry++)
            votes += vote_with_entry(&join, stage, entry, replica);
    }
    atomic_add64(join.votes, votes);
}

static void run_task(const void *context, size_t task)
{
    unsigned lane = task_lane();
    const JoinPass *pass = context;
    if (pass->join->stage == STAGE_ROTATION) {
        uint32_t replica[PAIR_DEGREES] = {0};
        vote_in_task(pass, STAGE_ROTATION, task, replica);
        for (size_t cell = 0; cell < PAIR_DEGREES; cell++)
            atomic_add64(&pass->join->rotations[cell], replica[cell]);
    } else if (pass->join->stage == STAGE_SCALE) {
        vote_in_task(pass, STAGE_SCALE, task, replica_at(pass->join, lane));
    } else {
        vote_in_task(pass, STAGE_POSITION, task, replica_at(pass->join, lane));
    }
}

static bool cpu_vote_in_join(Workspace *workspace, const Join *join, Schedule schedule)
{
    size_t tasks =
        schedule == SCHEDULE_BALANCED
            ? divide_up(group_end(join, join_groups(join, join->stage) - 1), COMPARISONS_PER_TASK)
            : divide_up(join_entries(join, join->stage), ENTRIES_PER_TASK);
    return parallel_for(workspace_monitor(workspace), tasks, run_task,
                        &(JoinPass){join, schedule, tasks});
}

/*
 * The scale's few cells need many replicas. The CPU's threads seldom collide among the positions.
 */
uint32_t join_replicas(const Workspace *device, Stage stage)
{
    return stage == STAGE_SCALE ? 32 : workspace_is_gpu(device) ? 2 : 1;
}

bool join_run(Workspace *device, const Join *join, Stage stage, Schedule schedule)
{
    /* On a GPU, balancing is faster or little slower in the first two stages, but not the third. */
    if (schedule == SCHEDULE_AUTO)
        schedule = workspace_is_gpu(device) && stage != STAGE_POSITION ? SCHEDULE_BALANCED
                                                                       : SCHEDULE_OCCUPANCY;
    Join whole = *join;
    whole.stage = stage;
    if (schedule == SCHEDULE_BALANCED) {
        size_t groups = join_groups(join, stage);
        whole.group_ends = ALLOCATE(device, int64_t, 2 * groups);
        if (!whole.group_ends || !RUN_PASS(device, count_group, &whole, groups) ||
            !workspace_accumulate_pairs(device, whole.group_ends, groups))
            return false;
    }
    bool done =
        RUN_PASS(device, vote_in_join, &whole, schedule) &&
        (stage == STAGE_ROTATION || join->replicas == 1 ||
         RUN_PASS(device, sum_replicas, join, (size_t)join->slice_count * join->slice_cells));
    RELEASE(device, whole.group_ends);
    return done;
}
