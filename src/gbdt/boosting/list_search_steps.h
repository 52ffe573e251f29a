/* The passes that find each node's best split in sorted lists. */
#pragma once

#include "gbdt/boosting/list_category_steps.h"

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

/* Scores the boundary before each of these runs. */
PORTABLE void score_segment(const ListLevel *level, const Segment *segment, uint32_t begin,
                            uint32_t end)
{
    const Lists *lists = &level->lists;
    const Rules *rules = &level->rules;
    FeatureInfo info = rules->feature_info[segment->feature];
    if (info.is_category ||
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
                                    info.direction, run);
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

PORTABLE void make_best_split(const ListLevel *level, size_t place)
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
    FeatureInfo info = level->rules.feature_info[segment->feature];
    node->split = info.is_category
                      ? set_split(level, node, lists->run_segment[run])
                      : boundary_split(&level->rules, node, sum_between(level, first, run),
                                       sum_between(level, first, end), info.direction, node->best);
    node->split.column = segment->feature;
    node->split.position = (uint32_t)number;
    node->split.between.below = run > first ? level->distinct[lists->run_rank[run - 1]] : NAN;
    node->split.between.above = level->distinct[lists->run_rank[run]];
    node->begin = run_begin(lists, node->split.missing_right ? first : run);
    node->end = run_begin(lists, node->split.missing_right ? run : end);
}
