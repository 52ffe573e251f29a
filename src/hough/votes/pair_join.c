#include "hough/votes/pair_join.h"

#include "engine/cpu.h"

/* Enough to repay a task's start, and few enough that a cancel is soon seen. */
#define ENTRIES_PER_TASK (CPU_GRAIN / 4)
#define COMPARISONS_PER_TASK ((size_t)1 << 19)

JOIN_PASSES(DEFINE_CPU_PASS)

static size_t count_tasks(const Join *join)
{
    return join->schedule == SCHEDULE_BALANCED
               ? divide_up(group_end(join, join_groups(join, join->stage) - 1),
                           COMPARISONS_PER_TASK)
               : divide_up(join_entries(join, join->stage), ENTRIES_PER_TASK);
}

/* This is inlined, so that each stage gets its own copy of the loops. */
PORTABLE int64_t vote_in_task(const Join *join, Stage stage, size_t task, uint32_t *replica)
{
    if (join->schedule == SCHEDULE_BALANCED)
        return vote_in_part(join, stage, task, count_tasks(join), 0, 1, replica);
    int64_t votes = 0;
    Range range = task_range(task, ENTRIES_PER_TASK, join_entries(join, stage));
    for (size_t entry = range.begin; entry < range.end; entry++)
        votes += vote_with_entry(join, stage, entry, replica);
    return votes;
}

static void run_task(const void *context, size_t task)
{
    const Join join = *(const Join *)context;
    uint32_t rotations[PAIR_DEGREES] = {0};
    atomic_add64(join.votes,
                 join.stage == STAGE_ROTATION ? vote_in_task(&join, STAGE_ROTATION, task, rotations)
                 : join.stage == STAGE_SCALE
                     ? vote_in_task(&join, STAGE_SCALE, task, replica_at(&join, task_lane()))
                     : vote_in_task(&join, STAGE_POSITION, task, replica_at(&join, task_lane())));
    for (size_t cell = 0; join.stage == STAGE_ROTATION && cell < PAIR_DEGREES; cell++)
        atomic_add64(&join.rotations[cell], rotations[cell]);
}

static bool cpu_vote_in_join(Workspace *workspace, const Join *join)
{
    return parallel_for(workspace_monitor(workspace), count_tasks(join), run_task, join);
}

/*
 * The scale's few cells need many replicas. The CPU's threads seldom collide among the positions.
 */
uint32_t join_replicas(const Workspace *device, Stage stage)
{
    return stage == STAGE_SCALE ? 32 : workspace_is_gpu(device) ? 2 : 1;
}

bool join_run(Workspace *device, Join join, Stage stage)
{
    /* On a GPU, balancing is faster or little slower in the first two stages, but not the third. */
    if (join.schedule == SCHEDULE_AUTO)
        join.schedule = workspace_is_gpu(device) && stage != STAGE_POSITION ? SCHEDULE_BALANCED
                                                                            : SCHEDULE_OCCUPANCY;
    join.stage = stage;
    join.replicas = join_replicas(device, stage);
    if (join.schedule == SCHEDULE_BALANCED) {
        size_t groups = join_groups(&join, stage);
        join.group_ends = ALLOCATE(device, int64_t, 2 * groups);
        if (!join.group_ends || !RUN_PASS(device, count_group, &join, groups) ||
            !workspace_accumulate_pairs(device, join.group_ends, groups))
            return false;
    }
    bool done =
        RUN_PASS(device, vote_in_join, &join) &&
        (stage == STAGE_ROTATION || join.replicas == 1 ||
         RUN_PASS(device, sum_replicas, &join, (size_t)join.slice_count * join.slice_cells));
    RELEASE(device, join.group_ends);
    return done;
}
