/*
 * Lays a forest out for vector_walk.c, which explains the method.
 *
 * Each split is given the share of the rows that would reach it if all splits were even. The
 * distinct bounds of each feature are cut into scales, and those that are visited most are kept. So
 * are the most visited features of categories, as far as their answers fit.
 */
#include "gbdt/model/vector_forest.h"

#include "common/merge_sort.h"

/* Padding may make a group's last level this many times as large as all its real nodes. */
#define MOST_PADDING 8

/* Ranking a value on a scale costs about as much as this many splits without one. */
#define LEAST_VISITS_OF_SCALE 1

/* A split that vectors cannot take costs about twice as much as in forest.c, and another little. */
#define LEAST_SHARE_IN_VECTORS 0.5

#define CACHE_LINE 64

typedef struct Bound {
    double value;
    uint32_t feature;
    float visits;
} Bound;

/* A run of the sorted bounds that could be a scale. */
typedef struct Candidate {
    uint32_t first;
    uint32_t count;
    double visits;
} Candidate;

/* All the splits on one feature's categories. */
typedef struct SetUse {
    uint32_t feature;
    uint32_t code_count; /* one more than the greatest in any set */
    double visits;
} SetUse;

typedef struct Layout {
    VectorForest *vectors;
    uint32_t group_count;
    Bound *bounds;
    uint32_t bound_count;
    double visits; /* of all the splits in the groups' levels */
    double vector_visits;
    SetUse *set_uses;             /* for each feature */
    Candidate chosen[MAX_SCALES]; /* in the order of their bounds */
} Layout;

static int compare_bounds(const void *left, const void *right)
{
    const Bound *a = left;
    const Bound *b = right;
    return COMPARE_OR(a->feature, b->feature, COMPARE(a->value, b->value));
}

static int most_visited_first(const void *left, const void *right)
{
    return COMPARE(((const Candidate *)right)->visits, ((const Candidate *)left)->visits);
}

static int most_used_first(const void *left, const void *right)
{
    return COMPARE(((const SetUse *)right)->visits, ((const SetUse *)left)->visits);
}

static int in_order_of_bounds(const void *left, const void *right)
{
    return COMPARE(((const Candidate *)left)->first, ((const Candidate *)right)->first);
}

static void *allocate_lines(const Arena *arena, size_t bytes)
{
    char *memory = ARENA_ARRAY(arena, char, bytes + CACHE_LINE);
    return memory ? memory + -(uintptr_t)memory % CACHE_LINE : NULL;
}

static bool is_leaf(const Forest *forest, uint32_t step)
{
    return forest->steps[step].left == step;
}

/* Lists a tree's steps by their numbers. A leaf stands for its left child, and UINT32_MAX for none.
 */
static void number_steps(const Forest *forest, uint32_t tree, uint32_t levels, uint32_t *steps)
{
    allow_cancel();
    steps[1] = forest->roots[tree].step;
    for (uint32_t width = 1; width < 1U << levels; width *= 2)
        for (uint32_t number = width; number < 2 * width; number++) {
            uint32_t step = steps[number];
            bool splits = step != UINT32_MAX && !is_leaf(forest, step);
            steps[number + width] = splits ? forest->steps[step].left : step;
            steps[number + 2 * width] = splits ? forest->steps[step].left + 1 : UINT32_MAX;
        }
}

static const Step *split_at(const Forest *forest, uint32_t step)
{
    return step == UINT32_MAX || is_leaf(forest, step) ? NULL : &forest->steps[step];
}

static uint32_t group_end(const Forest *forest, uint32_t group)
{
    return LESSER((group + 1) * GROUP_TREES, forest->tree_count);
}

static uint32_t group_depth(const Forest *forest, uint32_t group)
{
    uint32_t depth = 0;
    for (uint32_t tree = group * GROUP_TREES; tree < group_end(forest, group); tree++)
        depth = GREATER(depth, forest->roots[tree].depth);
    return depth;
}

/* Counts the splits in the upper levels, since the others take no room here. */
static size_t count_splits(const Forest *forest, uint32_t group)
{
    size_t splits = 0;
    for (uint32_t tree = group * GROUP_TREES; tree < group_end(forest, group); tree++) {
        uint32_t steps[2 << MAX_GROUP_LEVELS];
        uint32_t levels = LESSER(forest->roots[tree].depth, MAX_GROUP_LEVELS);
        number_steps(forest, tree, levels, steps);
        for (uint32_t number = 1; number < 1U << levels; number++)
            splits += split_at(forest, steps[number]) != NULL;
    }
    return splits;
}

static void list_split(Layout *layout, const Step *step, float visits)
{
    uint32_t feature = step_feature(step);
    layout->visits += visits;
    if (!(step->slot & STEP_BY_CATEGORY)) {
        layout->bounds[layout->bound_count++] = (Bound){step->bound, feature, visits};
        return;
    }
    uint32_t words = step->set.words;
    const uint32_t *set = layout->vectors->forest.sets + step->set.first;
    uint32_t codes = words ? 32 * (words - 1) + bit_length(set[words - 1] | 1) : 0;
    SetUse *use = &layout->set_uses[feature];
    *use = (SetUse){feature, GREATER(use->code_count, codes), use->visits + visits};
}

/* Chooses each group's levels, and lists the splits in those. */
static bool list_splits(Layout *layout, TreeGroup *groups, const Arena *scratch)
{
    const Forest *forest = &layout->vectors->forest;
    size_t all_splits = 0;
    for (uint32_t group = 0; group < layout->group_count; group++) {
        size_t splits = count_splits(forest, group);
        uint32_t levels = LESSER(group_depth(forest, group), MAX_GROUP_LEVELS);
        while (levels > 0 && (size_t)GROUP_TREES << levels > 2 * splits * MOST_PADDING)
            levels--;
        groups[group].levels = levels;
        all_splits += splits;
    }
    layout->bounds = ARENA_ARRAY(scratch, Bound, all_splits);
    layout->set_uses = ARENA_ARRAY(scratch, SetUse, forest->feature_count + forest->derived_count);
    if (!layout->bounds || !layout->set_uses)
        return false;
    for (uint32_t tree = 0; tree < forest->tree_count; tree++) {
        uint32_t steps[2 << MAX_GROUP_LEVELS];
        uint32_t levels = groups[tree / GROUP_TREES].levels;
        number_steps(forest, tree, levels, steps);
        for (uint32_t number = 1; number < 1U << levels; number++) {
            const Step *step = split_at(forest, steps[number]);
            if (step)
                list_split(layout, step, 2.0F / (float)(1 << bit_length(number)));
        }
    }
    return sort_in_arena(scratch, layout->bounds, layout->bound_count, sizeof(Bound),
                         compare_bounds);
}

/* Drops repeated bounds, and chooses the scales. */
static bool choose_scales(Layout *layout, const Arena *scratch)
{
    Bound *bounds = layout->bounds;
    const Forest *forest = &layout->vectors->forest;
    size_t features = LESSER(forest->feature_count + forest->derived_count, layout->bound_count);
    Candidate *candidates =
        ARENA_ARRAY(scratch, Candidate, features + layout->bound_count / SCALE_BOUNDS);
    if (!candidates)
        return false;
    uint32_t count = 0;
    for (uint32_t i = 0, kept = 0; i < layout->bound_count; i++) {
        allow_cancel();
        if (i == 0 || compare_bounds(&bounds[i], &bounds[kept - 1]) != 0) {
            if (i == 0 || bounds[i].feature != bounds[kept - 1].feature ||
                candidates[count - 1].count == SCALE_BOUNDS)
                candidates[count++].first = kept;
            candidates[count - 1].count++;
            bounds[kept++] = bounds[i];
        }
        candidates[count - 1].visits += bounds[i].visits;
    }
    if (!sort_in_arena(scratch, candidates, count, sizeof *candidates, most_visited_first))
        return false;
    uint32_t chosen = 0;
    while (chosen < LESSER(count, MAX_SCALES) && candidates[chosen].visits >= LEAST_VISITS_OF_SCALE)
        layout->vector_visits += candidates[chosen++].visits;
    layout->vectors->scale_count = chosen;
    memcpy(layout->chosen, candidates, chosen * sizeof *candidates);
    return sort_in_arena(scratch, layout->chosen, chosen, sizeof *candidates, in_order_of_bounds);
}

/* Reading a feature's answers costs each group about as much as one split without them. */
static bool choose_tabled(Layout *layout, const Arena *scratch)
{
    VectorForest *vectors = layout->vectors;
    SetUse *uses = layout->set_uses;
    uint32_t count = 0;
    for (uint32_t i = 0; i < vectors->forest.feature_count + vectors->forest.derived_count; i++)
        if (uses[i].visits >= layout->group_count)
            uses[count++] = uses[i];
    if (!sort_in_arena(scratch, uses, count, sizeof *uses, most_used_first))
        return false;
    for (const SetUse *use = uses; use < uses + count; use++) {
        if ((uint64_t)vectors->answer_rows + use->code_count + 2 > MAX_ANSWER_ROWS)
            continue;
        vectors->tabled[vectors->tabled_count++] =
            (TabledFeature){use->feature, use->code_count, vectors->answer_rows};
        vectors->answer_rows += use->code_count + 2;
        layout->vector_visits += use->visits;
    }
    return true;
}

static bool make_scales(const Layout *layout, const Arena *arena)
{
    VectorForest *vectors = layout->vectors;
    vectors->scales = allocate_lines(arena, vectors->scale_count * sizeof(Scale));
    for (uint32_t number = 0; vectors->scales && number < vectors->scale_count; number++) {
        const Bound *bounds = layout->bounds + layout->chosen[number].first;
        Scale *scale = &vectors->scales[number];
        vectors->scale_features[number] = bounds->feature;
        for (uint32_t i = 0; i < COUNT_OF(scale->bounds); i++)
            scale->run_ends[i / SCALE_RUN] = scale->bounds[i] =
                i < layout->chosen[number].count ? bounds[i].value : NAN;
    }
    return vectors->scales != NULL;
}

/* Returns false, and leaves the node as it is, if no scale has the split's bound. */
static bool put_on_scale(const Layout *layout, const Step *step, NodeVector *node, uint32_t lane)
{
    if (step->slot & STEP_BY_CATEGORY)
        return false;
    const Bound wanted = {step->bound, step_feature(step), 0};
    uint32_t next = 0;
    BISECT(next, layout->vectors->scale_count, middle,
           compare_bounds(&layout->bounds[layout->chosen[middle].first], &wanted) <= 0);
    if (next == 0 || layout->vectors->scale_features[next - 1] != wanted.feature)
        return false;
    const double *bounds = layout->vectors->scales[next - 1].bounds;
    uint32_t place = 0;
    for (uint32_t half = SCALE_RUN * SCALE_RUN / 2; half > 0; half /= 2)
        place += (bounds[place + half - 1] < wanted.value) * half;
    if (bounds[place] != wanted.value)
        return false;
    bool missing_right = step->slot & 1;
    node->scales[lane] = (next - 1) | (missing_right ? MISSING_GOES_RIGHT : 0);
    node->limits[lane] = (int8_t)(INT8_MIN + (int)place + !missing_right);
    return true;
}

/* Returns false if the split's feature is not tabled. */
static bool put_in_answers(const VectorForest *vectors, const Step *step, const TreeGroup *group,
                           size_t number, uint32_t lane)
{
    const TabledFeature *tabled = vectors->tabled;
    const TabledFeature *end = tabled + vectors->tabled_count;
    while (tabled < end && tabled->feature != step_feature(step))
        tabled++;
    if (!group->answers || tabled == end || !(step->slot & STEP_BY_CATEGORY))
        return false;
    for (uint32_t code = 0; code < tabled->code_count + 2; code++) {
        uint32_t goes_right = step_goes_right(step, vectors->forest.sets,
                                              code <= tabled->code_count ? (double)code : NAN);
        group->answers[(tabled->first_row + code) * answer_row_size(group) + number] |= goes_right
                                                                                        << lane;
    }
    return true;
}

/* `steps` has room for those of the largest group. */
static bool fill_group(const Layout *layout, uint32_t place, uint32_t *steps, const Arena *arena)
{
    const Forest *forest = &layout->vectors->forest;
    TreeGroup *group = &layout->vectors->groups[place];
    const Root *roots = forest->roots + (size_t)place * GROUP_TREES;
    size_t trees = group_end(forest, place) - place * GROUP_TREES;
    size_t width = (size_t)1 << group->levels;
    bool is_whole = group->levels == group_depth(forest, place);
    group->nodes = allocate_lines(arena, width * sizeof(NodeVector));
    group->leaves = is_whole ? ARENA_ARRAY(arena, double, trees *width) : NULL;
    size_t answers = layout->vectors->answer_rows * answer_row_size(group);
    group->answers = answers ? allocate_lines(arena, answers * sizeof(uint32_t)) : NULL;
    if (!group->nodes || (is_whole && !group->leaves) || (answers && !group->answers))
        return false;
    layout->vectors->leaf_count += trees * width;
    for (size_t number = 1; number < width; number++)
        memset(group->nodes[number].limits, INT8_MAX, GROUP_TREES);
    bool needs_steps = !is_whole;
    group->has_one_output = true;
    for (uint32_t lane = 0; lane < trees; lane++) {
        uint32_t *own = steps + 2 * width * lane;
        number_steps(forest, place * GROUP_TREES + lane, group->levels, own);
        group->has_one_output &= roots[lane].output == roots[0].output;
        for (size_t number = 1; number < width; number++) {
            const Step *step = split_at(forest, own[number]);
            if (step && !put_on_scale(layout, step, &group->nodes[number], lane) &&
                !put_in_answers(layout->vectors, step, group, number, lane)) {
                group->nodes[number].scales[lane] = NO_SCALE;
                needs_steps = true;
            }
        }
        for (size_t position = 0; is_whole && position < width; position++)
            if (own[width + position] != UINT32_MAX)
                group->leaves[width * lane + position] = forest->leaves[own[width + position]];
    }
    if (needs_steps && (group->steps = ARENA_ARRAY(arena, uint32_t, 2 * width * trees)))
        memcpy(group->steps, steps, 2 * width * trees * sizeof *steps);
    return !needs_steps || group->steps;
}

bool vector_forest_build(const Forest *forest, const Arena *arena, const Arena *scratch,
                         VectorForest *vectors)
{
    *vectors = (VectorForest){.forest = *forest};
    if (!cpu_walks_vectors() || forest->tree_count < GROUP_TREES / 2)
        return true;
    Layout layout = {vectors, .group_count = divide_up(forest->tree_count, GROUP_TREES)};
    TreeGroup *groups = ARENA_ARRAY(arena, TreeGroup, layout.group_count);
    if (!groups || !list_splits(&layout, groups, scratch) || !choose_scales(&layout, scratch) ||
        !choose_tabled(&layout, scratch))
        return false;
    if (layout.vector_visits <= LEAST_SHARE_IN_VECTORS * layout.visits)
        return true;
    vectors->groups = groups;
    uint32_t *steps = ARENA_ARRAY(scratch, uint32_t, GROUP_TREES * (2 << MAX_GROUP_LEVELS));
    bool done = steps && make_scales(&layout, arena);
    for (uint32_t place = 0; done && place < layout.group_count; place++)
        done = fill_group(&layout, place, steps, arena);
    return done;
}
