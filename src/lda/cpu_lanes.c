#include "lda/cpu_lanes.h"

typedef struct LanePass {
    const Sweep *sweep;
    LaneTask *task;
    size_t count;
    size_t grain;
    uint32_t *tables;
    size_t table_cells;
} LanePass;

enum { TABLES_PER_LANE = 6 };

static Lane lane_of(const LanePass *pass, unsigned lane)
{
    size_t cells = pass->table_cells;
    uint32_t *first = pass->tables + (size_t)lane * TABLES_PER_LANE * cells;
    return (Lane){first,
                  first + cells,
                  (uint64_t *)(first + 2 * cells),
                  first + 3 * cells,
                  (uint64_t *)(first + 4 * cells),
                  (uint8_t *)(first + 5 * cells)};
}

static void run_task(const void *context, size_t task)
{
    const LanePass *pass = context;
    Lane lane = lane_of(pass, task_lane());
    pass->task(pass->sweep, &lane, task_range(task, pass->grain, pass->count));
}

bool run_on_lanes(Workspace *workspace, const Sweep *sweep, Scratch *scratch, LaneTask *task,
                  size_t count, size_t grain)
{
    unsigned lanes = threads_limit();
    size_t cells = round_up(sweep->topic_count, SEGMENT_TOPICS);
    uint32_t *tables = EXTEND(workspace, scratch, uint32_t, 0, cells * TABLES_PER_LANE * lanes);
    LanePass pass = {sweep, task, count, grain, tables, cells};
    if (!tables || !parallel_for_lanes(workspace_monitor(workspace), lanes, divide_up(count, grain),
                                       run_task, &pass))
        return false;
    for (unsigned number = 0; number < lanes; number++) {
        uint32_t *totals = lane_of(&pass, number).totals;
        for (uint32_t topic = 0; topic < sweep->topic_count; topic++) {
            sweep->next.totals[topic] += totals[topic];
            totals[topic] = 0;
        }
    }
    return true;
}
