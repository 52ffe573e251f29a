/* The passes that find each node's best split in sorted lists. */
#pragma once

#include "gbdt/list_steps.h"

PORTABLE void gather_gradients(const ListLevel *level, Span span)
{
    FOR_EACH_IN_SPAN (entry, span)
        level->before[entry + 1] = sum_of(level->gradients[level->lists.rows[entry]]);
}

/* Spans are of entries, so a long run is shared out. The sums must be zero at first. */
PORTABLE void sum_runs(const ListLevel *level, Span span)
{
    const Lists *lists = &level->lists;
    uint32_t run = run_of_entry(lists, (uint32_t)span.begin);
    for (size_t entry = span.begin; entry < span.end; run++) {
        bool is_whole = entry == lists->run_begin[run] && lists->run_begin[run + 1] <= span.end;
        Sum sum = {0, 0};
        for (size_t end = LESSER(lists->run_begin[run + 1], span.end); entry < end; entry++)
            sum = sum_plus(sum, sum_of(level->gradients[lists->rows[entry]]));
        if (is_whole) {
            level->before[run + 1] = sum;
        } else {
            atomic_add64(&level->before[run + 1].g, sum.g);
            atomic_add64(&level->before[run + 1].h, sum.h);
        }
    }
}

/* Others are raising the node's best key meanwhile. */
PORTABLE GrownNode node_to_score(const GrownNode *shared)
{
    GrownNode node;
    node.sum = shared->sum;
    node.lower = shared->lower;
    node.upper = shared->upper;
    node.score = shared->score;
    return node;
}

PORTABLE Sum sum_between(const ListLevel *level, uint32_t run, uint32_t end)
{
    return sum_minus(level->before[end], level->before[run]);
}

/* Scores the boundary before each of these runs. */
PORTABLE void score_segment(const ListLevel *level, const Segment *segment, uint32_t begin,
                            uint32_t end)
{
    const Lists *lists = &level->lists;
    const Rules *rules = &level->rules;
    Trait trait = rules->traits[segment->feature];
    if (trait.is_category ||
        !feature_is_sampled(rules, segment->feature, level->depth, segment->node))
        return;
    const GrownNode node = node_to_score(&level->nodes[segment->node]);
    Sum origin = level->before[segment->first_run];
    Sum present = sum_minus(level->before[segment[1].first_run], origin);
    uint64_t best = 0;
    for (uint32_t run = begin; run < end; run++) {
        if (!lists->run_begin && run > segment->first_run &&
            lists->run_rank[run] == lists->run_rank[run - 1])
            continue;
        uint64_t key = boundary_key(rules, &node, sum_minus(level->before[run], origin), present,
                                    trait.direction, run);
        best = GREATER(best, key);
    }
    if (best)
        atomic_raise64(&level->nodes[segment->node].best, best);
}

PORTABLE void score_runs(const ListLevel *level, Span span)
{
    for (uint32_t run = (uint32_t)span.begin, end; run < span.end; run = end) {
        const Segment *segment = &level->lists.segments[level->lists.run_segment[run]];
        end = (uint32_t)LESSER(segment[1].first_run, span.end);
        score_segment(level, segment, run, end);
    }
}

PORTABLE bool ranks_before(RankedRuns a, RankedRuns b)
{
    return a.pull < b.pull || (a.pull == b.pull && a.run < b.run);
}

/* Shell's sort, which needs neither a stack nor a library. There are at most a few thousand. */
PORTABLE void sort_ranked(RankedRuns *ranked, uint32_t count)
{
    for (uint32_t gap = count; gap > 1;) {
        gap = gap < 5 ? 1 : gap * 5 / 11;
        for (uint32_t next = gap; next < count; next++) {
            RankedRuns item = ranked[next];
            uint32_t place = next;
            for (; place >= gap && ranks_before(item, ranked[place - gap]); place -= gap)
                ranked[place] = ranked[place - gap];
            ranked[place] = item;
        }
    }
}

PORTABLE SetChoice rank_categories(const ListLevel *level, const Segment *segment, uint32_t most)
{
    const Lists *lists = &level->lists;
    uint32_t last = segment[1].first_run;
    SetChoice choice = {
        0, atomic_add32(level->sets.ranked_count, LESSER(last - segment->first_run, most)), 0};
    RankedRuns *ranked = level->sets.ranked + choice.first;
    for (uint32_t run = segment->first_run, end; run < last; run = end) {
        /* Without compression, equal values are several runs. */
        end = run + (lists->run_begin ? 1
                                      : first_not_below(lists->run_rank + run, last - run,
                                                        lists->run_rank[run] + 1));
        Sum sum = sum_between(level, run, end);
        if (sum.h == 0)
            continue;
        RankedRuns category = {category_pull(&level->rules, sum), run, end};
        ranked[choice.count++] = category;
    }
    sort_ranked(ranked, choice.count);
    return choice;
}

PORTABLE void score_sets(const ListLevel *level, Span span)
{
    const Rules *rules = &level->rules;
    FOR_EACH_IN_SPAN (number, span) {
        const Segment *segment = &level->lists.segments[number];
        Trait trait = rules->traits[segment->feature];
        if (!trait.is_category ||
            !feature_is_sampled(rules, segment->feature, level->depth, segment->node))
            continue;
        const GrownNode node = node_to_score(&level->nodes[segment->node]);
        SetChoice choice = rank_categories(level, segment, trait.category_count);
        Sum present = sum_between(level, segment->first_run, segment[1].first_run);
        Sum before = {0, 0};
        for (uint32_t rank = 0; rank < choice.count; rank++) {
            RankedRuns category = level->sets.ranked[choice.first + rank];
            Sum own = sum_between(level, category.run, category.end);
            uint64_t key =
                ranked_category_key(rules, &node, choice.count, rank, before, own, present);
            choice.key = GREATER(choice.key, key);
            before = sum_plus(before, own);
        }
        level->sets.choices[number] = choice;
        if (choice.key)
            atomic_raise64(&level->nodes[segment->node].best,
                           choice.key >> 32 << 32 | ~(segment->first_run << 1));
    }
}

/* Returns the sum of the categories that go right. */
PORTABLE Sum adopt_set(const ListLevel *level, size_t node, uint32_t segment)
{
    SetChoice choice = level->sets.choices[segment];
    uint32_t *set = level->sets.of_node + node * level->sets.words;
    memset(set, 0, level->sets.words * sizeof *set);
    Sum sum = {0, 0};
    for (uint32_t rank = 0; rank < choice.count; rank++)
        if (is_in_set(&level->rules, choice.count, choice.key, rank)) {
            RankedRuns category = level->sets.ranked[choice.first + rank];
            uint32_t code = (uint32_t)level->distinct[level->lists.run_rank[category.run]];
            set[code / 32] |= 1U << code % 32;
            sum = sum_plus(sum, sum_between(level, category.run, category.end));
        }
    return sum;
}

PORTABLE void adopt_best(const ListLevel *level, size_t place)
{
    const Lists *lists = &level->lists;
    size_t number = level->first_node + place;
    GrownNode *node = &level->nodes[number];
    if (!node->best)
        return;
    uint32_t run = key_position(node->best);
    const Segment *segment = &lists->segments[lists->run_segment[run]];
    uint32_t first = segment->first_run;
    uint32_t end = segment[1].first_run;
    Trait trait = level->rules.traits[segment->feature];
    node->split =
        trait.is_category
            ? split_make(&level->rules, node,
                         sum_minus(node->sum, adopt_set(level, number, lists->run_segment[run])), 0)
            : boundary_split(&level->rules, node, sum_between(level, first, run),
                             sum_between(level, first, end), trait.direction, node->best);
    node->split.column = segment->feature;
    node->split.position = (uint32_t)number;
    node->split.between.below = run > first ? level->distinct[lists->run_rank[run - 1]] : NAN;
    node->split.between.above = level->distinct[lists->run_rank[run]];
    node->begin = run_begin(lists, node->split.missing_right ? first : run);
    node->end = run_begin(lists, node->split.missing_right ? run : end);
}
