/*
 * Distances between lists of vertices, from a hierarchy, on either device.
 *
 * A shortest path climbs from its origin to an ancestor that both its ends have, and then descends.
 * A vertex's label is its distance to each of its ancestors, or from each, and one walk up the tree
 * makes it. Labels are laid out by depth, so the ancestors that two vertices share are the first
 * entries of both. Their distance is the least sum of two such entries.
 *
 * So a matrix costs a walk for each row and each column, and for each cell a short run through two
 * arrays. Neither depends on the number of vertices, and neither has a queue, which suits a GPU.
 *
 * The costs are added in another order than a search's, so fractional sums differ in their last
 * bits. On a very long path the search rounds more: by 1.3e-11 over a million arcs of 0.1.
 */
#include "graph/paths/labels.h"

#include "engine/cpu.h"
#include "graph/paths/query.h"

LABEL_PASSES(DEFINE_CPU_PASS)

bool labels_fill(Workspace *device, Labels *labels, size_t count)
{
    labels->ancestors = ALLOCATE(device, uint32_t, count * labels->skeleton.height);
    labels->distances = ALLOCATE(device, double, count * labels->skeleton.height);
    return monitor_running(workspace_monitor(device)) &&
           RUN_PASS(device, make_label, labels, count);
}

void labels_release(Workspace *device, const Labels *labels)
{
    RELEASE(device, labels->vertices, labels->ancestors, labels->distances, labels->first_seed,
            labels->seeds);
}

uint64_t labels_that_fit(Workspace *device, const Hierarchy *hierarchy)
{
    uint64_t bytes = hierarchy->on_device.height * (sizeof(uint32_t) + sizeof(double));
    return device_room(workspace_device(device)) / 4 / bytes;
}

bool labels_join(Workspace *device, LabelJoin join, size_t count, double *cells)
{
    join.cells = workspace_is_gpu(device) ? ALLOCATE(device, double, count) : cells;
    bool done =
        join.cells && RUN_PASS(device, join_labels, &join, count) &&
        (join.cells == cells || workspace_copy(device, cells, join.cells, count * sizeof *cells));
    RELEASE(device, join.cells == cells ? NULL : join.cells);
    return done;
}

bool labels_make(const Query *query, bool of_origins, const uint32_t *vertices, size_t count,
                 Labels *labels)
{
    Workspace *device = query->assignment->device;
    const Skeleton *skeleton = &query->terrain.hierarchy->on_device;
    Direction direction = of_origins == query->terrain.is_transposed ? DOWNWARD : UPWARD;
    *labels = (Labels){*skeleton, query->weights + weights_offset(skeleton, direction),
                       .vertices = vertices};
    return labels_fill(device, labels, count);
}

static bool label_list(const Query *query, bool of_origins, const uint32_t *vertices, size_t count,
                       Labels *labels)
{
    return labels_make(query, of_origins,
                       UPLOAD(query->assignment->device, uint32_t, vertices, count), count, labels);
}

void labels_choose_batch(Query *query)
{
    const Plan *plan = &query->plan;
    uint64_t most = labels_that_fit(query->assignment->device, query->terrain.hierarchy);
    uint64_t labels = 0;
    query->first_origin = query->next_origin;
    query->item_count = 0;
    for (; query->next_origin < plan->origin_count; query->next_origin++) {
        uint32_t goals = plan->origins[query->next_origin].goal_count;
        labels += 1 + (plan->item_of_pair ? goals : 0);
        if (query->item_count > 0 && (labels > most || query->item_count + goals > MAX_BATCH_ITEMS))
            break;
        query->item_count += goals;
    }
}

/* The list has the batch's origins, and then for pairs the origin of each goal. */
static bool label_batch(Query *query, uint32_t *list, LabelJoin *join)
{
    const Plan *plan = &query->plan;
    const Origin *origins = plan->origins + query->first_origin;
    uint32_t count = query->next_origin - query->first_origin;
    uint32_t *next = list + count;
    for (uint32_t origin = 0; origin < count; origin++) {
        list[origin] = origins[origin].vertex;
        for (uint32_t goal = 0; plan->item_of_pair && goal < origins[origin].goal_count; goal++)
            *next++ = origin;
    }
    join->goal_count = plan->item_of_pair ? query->item_count : origins->goal_count;
    if (plan->item_of_pair)
        join->origin_of_goal =
            UPLOAD(query->assignment->device, uint32_t, list + count, query->item_count);
    if (!query->goal_labels.distances &&
        !label_list(query, false, plan->goals + origins->first_goal, join->goal_count,
                    &query->goal_labels))
        return false;
    join->goals = query->goal_labels;
    return label_list(query, true, list, count, &join->origins);
}

bool labels_read_batch(Query *query, double *cells)
{
    Workspace *device = query->assignment->device;
    Workspace *host = query->assignment->host;
    bool has_pairs = query->plan.item_of_pair != NULL;
    size_t items = query->item_count;
    uint32_t *list =
        ALLOCATE(host, uint32_t, query->next_origin - query->first_origin + has_pairs * items);
    LabelJoin join = {.max_distance = query->asked->max_distance};
    bool done = list && strategy_weigh(query) && label_batch(query, list, &join) &&
                labels_join(device, join, items, cells);
    RELEASE(host, list);
    RELEASE(device, join.origin_of_goal);
    labels_release(device, &join.origins);
    if (has_pairs) {
        labels_release(device, &query->goal_labels);
        query->goal_labels = (Labels){0};
    }
    return done;
}
