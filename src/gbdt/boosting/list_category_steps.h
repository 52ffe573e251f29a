/*
 * The passes that find the best set of categories in sorted lists. A segment may hold thousands, so
 * they go over all of a level's categories at once, and no thread walks a whole segment.
 */
#pragma once

#include "gbdt/boosting/list_steps.h"

/* Counts an upper bound. The items that turn out to be empty are ranked last. */
PORTABLE void count_categories(const ListLevel *level, size_t number)
{
    const Segment *segment = &level->lists.segments[number];
    FeatureInfo info = level->rules.feature_info[segment->feature];
    bool is_tried = info.is_category && feature_is_sampled(&level->rules, segment->feature,
                                                           level->depth, segment->node);
    level->sets.first[number + 1] =
        is_tried ? LESSER(segment[1].first_run - segment->first_run, info.category_count) : 0;
    if (number == 0)
        level->sets.first[0] = 0;
    SetChoice none = {0, 0};
    level->sets.choices[number] = none;
}

/* An item is a run or, in a segment with more runs than there are categories, a value. */
PORTABLE ListRange runs_of_item(const ListLevel *level, const Segment *segment, uint32_t item)
{
    uint32_t first = segment->first_run;
    ListRange runs = {first + item, first + item + 1};
    if (level->lists.run_begin)
        return runs;
    const uint32_t *ranks = level->lists.run_rank + first;
    uint32_t count = segment[1].first_run - first;
    if (count > level->rules.feature_info[segment->feature].category_count) {
        runs.begin = first + first_not_below(ranks, count, ranks[0] + item);
        runs.end = first + first_not_below(ranks, count, ranks[0] + item + 1);
    } else if (item > 0 && ranks[item] == ranks[item - 1]) {
        runs.end = runs.begin;
    } else {
        runs.end = runs.begin + first_not_below(ranks + item, count - item, ranks[item] + 1);
    }
    return runs;
}

PORTABLE void list_category(const ListLevel *level, size_t item)
{
    const CategorySets *sets = &level->sets;
    uint32_t number = sets->segments[item] =
        first_not_below(sets->first, level->lists.segment_count, (uint32_t)item + 1) - 1;
    ListRange runs = sets->runs[item] =
        runs_of_item(level, &level->lists.segments[number], (uint32_t)item - sets->first[number]);
    Sum sum = sum_between(level, runs.begin, runs.end);
    sets->ratios[item] = sum.h ? category_ratio(&level->rules, sum) : INFINITY;
}

/* In place of a sort, where segments have few items. */
PORTABLE void rank_by_counting(const ListLevel *level, size_t item)
{
    const CategorySets *sets = &level->sets;
    const uint32_t *first = sets->first + sets->segments[item];
    double ratio = sets->ratios[item];
    uint32_t place = first[0];
    for (uint32_t other = first[0]; other < first[1]; other++)
        place += (sets->ratios[other] < ratio) | ((sets->ratios[other] == ratio) & (other < item));
    sets->order[place] = (uint32_t)item;
}

PORTABLE void sum_category(const ListLevel *level, size_t place)
{
    const CategorySets *sets = &level->sets;
    ListRange runs = sets->runs[sets->order[place]];
    Sum sum = sets->before[place + 1] = sum_between(level, runs.begin, runs.end);
    Sum none = {0, 0};
    if (place == 0)
        sets->before[0] = none;
    uint32_t number = sets->segments[place];
    if (sum.h &&
        (place + 1 == sets->first[number + 1] || isinf(sets->ratios[sets->order[place + 1]])))
        sets->choices[number].count = (uint32_t)place + 1 - sets->first[number];
}

PORTABLE void score_category(const ListLevel *level, size_t place)
{
    const CategorySets *sets = &level->sets;
    uint32_t number = sets->segments[place];
    SetChoice *choice = &sets->choices[number];
    uint32_t rank = (uint32_t)place - sets->first[number];
    if (rank >= choice->count)
        return;
    const Segment *segment = &level->lists.segments[number];
    const GrownNode node = node_to_score(&level->nodes[segment->node]);
    const Sum *before = sets->before + sets->first[number];
    uint64_t key = ranked_category_key(
        &level->rules, &node, choice->count, rank, sum_minus(before[rank], before[0]),
        sum_minus(before[rank + 1], before[rank]), sum_minus(before[choice->count], before[0]));
    if (!key)
        return;
    atomic_raise64(&choice->key, key);
    atomic_raise64(&level->nodes[segment->node].best, key >> 32 << 32 | ~(segment->first_run << 1));
}

/* Fills the sets, which are empty at first, of the nodes whose best split is one. */
PORTABLE void add_to_set(const ListLevel *level, size_t place)
{
    const CategorySets *sets = &level->sets;
    uint32_t number = sets->segments[place];
    const Segment *segment = &level->lists.segments[number];
    SetChoice choice = sets->choices[number];
    uint32_t rank = (uint32_t)place - sets->first[number];
    if (!choice.key || key_position(level->nodes[segment->node].best) != segment->first_run ||
        rank >= choice.count || !is_in_set(&level->rules, choice.count, choice.key, rank))
        return;
    uint32_t run = sets->runs[sets->order[place]].begin;
    uint32_t code = (uint32_t)level->distinct[level->lists.run_rank[run]];
    atomic_add32(&sets->of_node[(size_t)segment->node * sets->words + code / 32], 1U << code % 32);
}

PORTABLE Split set_split(const ListLevel *level, const GrownNode *node, uint32_t segment)
{
    SetChoice choice = level->sets.choices[segment];
    const Sum *before = level->sets.before + level->sets.first[segment];
    uint32_t rank = key_position(choice.key) % choice.count;
    return category_split(
        &level->rules, node, choice.count, choice.key, sum_minus(before[rank], before[0]),
        sum_minus(before[rank + 1], before[rank]), sum_minus(before[choice.count], before[0]));
}
