/* A tree for each source, a batch of them at a time on all threads; or one forest for them all. */
#include "graph/waypoints/tree.h"

#define TREES_PER_THREAD 2

typedef struct TreeRows {
    JobResult result;
    const Journeys *journeys;
    JunctionSpots junctions;
    uint32_t starts_per_tree;
    size_t most_in_batch;
    Tree *trees; /* of the batch */
    Range batch;
    size_t tree; /* of the next row */
    size_t step;
} TreeRows;

static size_t count_trees(const TreeRows *own)
{
    return own->journeys->sources.count / own->starts_per_tree;
}

static void grow_tree(const void *context, size_t task)
{
    const TreeRows *own = context;
    tree_grow(
        &own->trees[task], own->journeys, &own->junctions,
        (IdList){own->journeys->sources.items + own->batch.begin + task, own->starts_per_tree});
}

static bool grow_batch(TreeRows *own)
{
    Monitor *monitor = workspace_monitor(own->journeys->streets.assignment->host);
    own->batch = (Range){own->tree, LESSER(own->tree + own->most_in_batch, count_trees(own))};
    monitor_enter(monitor, PHASE_COMPUTE);
    monitor_advance(monitor, (double)own->tree, (double)count_trees(own));
    bool done = parallel_for(monitor, own->batch.end - own->batch.begin, grow_tree, own);
    monitor_enter(monitor, PHASE_RETURN);
    return done;
}

static bool next_rows(void *result, Chunk *rows, bool *is_last)
{
    TreeRows *own = result;
    if (own->tree == own->batch.end && !grow_batch(own))
        return false;
    uint32_t row = 0;
    while (row < rows->rows && own->tree < own->batch.end) {
        const Tree *tree = &own->trees[own->tree - own->batch.begin];
        put_step(rows, row++, (const Step *)tree->steps.memory + own->step++);
        own->tree += own->step == tree->count;
        own->step %= tree->count;
    }
    rows->rows = row;
    *is_last = own->tree == count_trees(own);
    return true;
}

/* The first batch is read again if it is still here. */
static void rewind_rows(void *result)
{
    TreeRows *own = result;
    own->tree = own->step = 0;
    if (own->batch.begin > 0)
        own->batch = (Range){0};
}

JobResult *tree_rows_start(Journeys *journeys)
{
    Assignment *assignment = journeys->streets.assignment;
    size_t most = (size_t)TREES_PER_THREAD * threads_limit();
    TreeRows *own = CREATE(
        assignment->host, TreeRows, {.next_rows = next_rows, .rewind = rewind_rows}, journeys,
        .starts_per_tree = journeys->asked->question == ASK_FOREST ? journeys->sources.count : 1,
        most, ALLOCATE_ZEROED(assignment->host, Tree, most));
    if (!own || !own->trees || !list_junction_spots(&journeys->spots, &own->junctions))
        return NULL;
    assignment_set_method(assignment, "dijkstra");
    journeys_leave_gpu(journeys);
    return &own->result;
}
