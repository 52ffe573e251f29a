/* The passes that grow a tree over sorted lists. grow_lists.c explains the method. */
#pragma once

#include "common/atomics.h"
#include "gbdt/split.h"
#include "gbdt/value_steps.h"

enum { GOES_LEFT, GOES_RIGHT, STAYS };

/* The values that one feature has in one node. */
typedef struct Segment {
    uint32_t first_run;
    uint32_t feature;
    uint32_t node;
} Segment;

typedef struct Lists {
    uint32_t entry_count;
    uint32_t run_count;
    uint32_t segment_count;
    uint32_t *rows;      /* for each entry */
    uint32_t *run_begin; /* for each run and the end; NULL if each entry is a run */
    uint32_t *run_rank;  /* its value's place among the distinct ones */
    uint32_t *run_segment;
    Segment *segments; /* and one more, for the end */
} Lists;

PORTABLE uint32_t run_begin(const Lists *lists, size_t run)
{
    return lists->run_begin ? lists->run_begin[run] : (uint32_t)run;
}

typedef struct Encoding {
    SortedValues sorted;
    Bounds bounds; /* optional: the values become their bins */
    const Trait *traits;
    uint32_t *distinct_through; /* for each entry */
    double *distinct;
    Lists lists;
} Encoding;

PORTABLE void bin_entry(const Encoding *encoding, size_t entry)
{
    uint32_t feature = encoding->sorted.features[entry];
    if (!encoding->traits[feature].is_category)
        encoding->sorted.values[entry] =
            bin_of(&encoding->bounds, feature, encoding->sorted.values[entry]);
}

PORTABLE bool starts_run(const SortedValues *sorted, size_t entry)
{
    return entry == 0 || sorted->values[entry] != sorted->values[entry - 1] ||
           sorted->features[entry] != sorted->features[entry - 1];
}

PORTABLE void flag_distinct(const Encoding *encoding, size_t entry)
{
    encoding->distinct_through[entry] = starts_run(&encoding->sorted, entry);
}

PORTABLE void encode_entry(const Encoding *encoding, size_t entry)
{
    const Lists *lists = &encoding->lists;
    uint32_t rank = encoding->distinct_through[entry] - 1;
    if (starts_run(&encoding->sorted, entry))
        encoding->distinct[rank] = encoding->sorted.values[entry];
    else if (lists->run_begin)
        return;
    size_t run = lists->run_begin ? rank : entry;
    lists->run_rank[run] = rank;
    lists->run_segment[run] = encoding->sorted.features[entry];
    if (lists->run_begin)
        lists->run_begin[run] = (uint32_t)entry;
}

PORTABLE void encode_feature(const Encoding *encoding, size_t feature)
{
    const Lists *lists = &encoding->lists;
    uint32_t entry = encoding->sorted.first[feature];
    Segment segment = {lists->run_begin && entry ? encoding->distinct_through[entry - 1] : entry,
                       (uint32_t)feature, 0};
    lists->segments[feature] = segment;
    if (lists->run_begin && feature == lists->segment_count)
        lists->run_begin[lists->run_count] = lists->entry_count;
}

/*
 * Two slots for each item, one in each child. The used ones are numbered, all the left ones first,
 * by a scan over the counts of their bits.
 */
typedef struct Slots {
    uint32_t words; /* on each side; there is always a slot for the end */
    uint32_t *used;
    uint32_t *before; /* for each word and the end */
} Slots;

PORTABLE bool slot_is_used(const Slots *slots, int side, size_t item)
{
    return slots->used[side * slots->words + item / 32] >> item % 32 & 1;
}

PORTABLE uint32_t slot_number(const Slots *slots, int side, size_t item)
{
    size_t word = side * slots->words + item / 32;
    return slots->before[word] + count_bits(slots->used[word] & ((1U << item % 32) - 1));
}

/* For every item of whole words: by a warp together, or in order, with `words` to gather them in.
 */
PORTABLE void slots_use(const Slots *slots, size_t item, bool left, bool right, uint32_t *words)
{
#ifdef __CUDA_ARCH__
    words[GOES_LEFT] = __ballot_sync(~0U, left);
    words[GOES_RIGHT] = __ballot_sync(~0U, right);
#else
    words[GOES_LEFT] = words[GOES_LEFT] >> 1 | (uint32_t)left << 31;
    words[GOES_RIGHT] = words[GOES_RIGHT] >> 1 | (uint32_t)right << 31;
#endif
    if (item % 32 != 31)
        return;
    for (int side = GOES_LEFT; side <= GOES_RIGHT; side++) {
        slots->used[side * slots->words + item / 32] = words[side];
        slots->before[side * slots->words + item / 32 + 1] = count_bits(words[side]);
    }
    if (item == 31)
        slots->before[0] = 0;
}

PORTABLE bool any_used(const Slots *slots, int side, size_t begin, size_t end)
{
    return slot_number(slots, side, begin) < slot_number(slots, side, end);
}

typedef struct ListLevel {
    Rules rules;
    uint32_t depth;
    uint32_t first_node;
    uint32_t end_node;
    GrownNode *nodes;
    Gradient *gradients;
    const double *distinct;
    Sum *before; /* for each run and the end, the sum of all runs before it */
    uint32_t *node_of_row;
    uint8_t *side_of_row;
    Lists lists;
    Lists next;
    Slots entry_slots;
    Slots run_slots;
    Slots segment_slots;
} ListLevel;

PORTABLE void gather_gradients(const ListLevel *level, Span span)
{
    FOR_EACH_IN_SPAN (entry, span)
        level->before[entry + 1] = sum_of(level->gradients[level->lists.rows[entry]]);
}

/* Spans are of entries, so a long run is shared out. The sums must be zero at first. */
PORTABLE void sum_runs(const ListLevel *level, Span span)
{
    const Lists *lists = &level->lists;
    uint32_t run =
        first_not_below(lists->run_begin, lists->run_count, (uint32_t)span.begin + 1) - 1;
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

/* Without compression, equal values are several runs. */
PORTABLE uint32_t end_of_value(const Lists *lists, uint32_t run, uint32_t segment_end)
{
    return lists->run_begin ? run + 1
                            : run + first_not_below(lists->run_rank + run, segment_end - run,
                                                    lists->run_rank[run] + 1);
}

/* The boundary before each run. A category goes against the rest, or all against the missing. */
PORTABLE void score_segment(const ListLevel *level, const Segment *segment, uint32_t begin,
                            uint32_t end)
{
    const Lists *lists = &level->lists;
    const Rules *rules = &level->rules;
    if (!feature_is_sampled(rules, segment->feature, level->depth, segment->node))
        return;
    GrownNode *shared = &level->nodes[segment->node];
    GrownNode node;
    node.sum = shared->sum;
    node.lower = shared->lower;
    node.upper = shared->upper;
    node.score = shared->score;
    Trait trait = rules->traits[segment->feature];
    Sum origin = level->before[segment->first_run];
    Sum present = sum_minus(level->before[segment[1].first_run], origin);
    uint64_t best =
        trait.is_category && begin == segment->first_run
            ? split_key(rules, split_gain(rules, &node, sum_minus(node.sum, present), 0),
                        begin << 1 | 1)
            : 0;
    for (uint32_t run = begin; run < end; run++) {
        if (!lists->run_begin && run > segment->first_run &&
            lists->run_rank[run] == lists->run_rank[run - 1])
            continue;
        uint64_t key;
        if (trait.is_category) {
            Sum set = sum_minus(level->before[end_of_value(lists, run, segment[1].first_run)],
                                level->before[run]);
            key = split_key(rules, split_gain(rules, &node, sum_minus(node.sum, set), 0), run << 1);
        } else {
            key = boundary_key(rules, &node, sum_minus(level->before[run], origin), present,
                               trait.direction, run);
        }
        best = GREATER(best, key);
    }
    if (best)
        atomic_raise64(&shared->best, best);
}

PORTABLE void score_runs(const ListLevel *level, Span span)
{
    for (uint32_t run = (uint32_t)span.begin, end; run < span.end; run = end) {
        const Segment *segment = &level->lists.segments[level->lists.run_segment[run]];
        end = (uint32_t)LESSER(segment[1].first_run, span.end);
        score_segment(level, segment, run, end);
    }
}

PORTABLE void adopt_best(const ListLevel *level, size_t place)
{
    const Lists *lists = &level->lists;
    GrownNode *node = &level->nodes[level->first_node + place];
    if (!node->best)
        return;
    uint32_t run = key_position(node->best);
    const Segment *segment = &lists->segments[lists->run_segment[run]];
    uint32_t first = segment->first_run;
    uint32_t end = segment[1].first_run;
    Trait trait = level->rules.traits[segment->feature];
    double below = run > first ? level->distinct[lists->run_rank[run - 1]] : NAN;
    if (trait.is_category) {
        below = key_variant(node->best) ? NAN : 0;
        end = key_variant(node->best) ? end : end_of_value(lists, run, end);
        Sum set = sum_minus(level->before[end], level->before[run]);
        node->split = split_make(&level->rules, node, sum_minus(node->sum, set), 0);
    } else {
        Sum origin = level->before[first];
        node->split =
            boundary_split(&level->rules, node, sum_minus(level->before[run], origin),
                           sum_minus(level->before[end], origin), trait.direction, node->best);
    }
    node->split.column = segment->feature;
    node->split.between.below = below;
    node->split.between.above = level->distinct[lists->run_rank[run]];
    node->begin = run_begin(lists, node->split.missing_right ? first : run);
    node->end = run_begin(lists, node->split.missing_right ? run : end);
}

/* Every row goes the way of the missing ones, until divert_rows says otherwise. */
PORTABLE void send_rows(const ListLevel *level, Span span)
{
    FOR_EACH_IN_SPAN (row, span) {
        const GrownNode *node = &level->nodes[level->node_of_row[row]];
        level->side_of_row[row] = node->left ? (int)node->split.missing_right : (int)STAYS;
        if (node->left)
            level->node_of_row[row] = node->left + node->split.missing_right;
    }
}

PORTABLE void divert_rows(const ListLevel *level, Span span)
{
    const GrownNode *node =
        level->nodes + node_with_item(level->nodes, level->first_node, level->end_node, span.begin);
    FOR_EACH_IN_SPAN (item, span) {
        while (node->work_end <= item)
            node++;
        uint32_t row = level->lists.rows[node->end - (node->work_end - item)];
        level->side_of_row[row] = !node->split.missing_right;
        level->node_of_row[row] = node->left + !node->split.missing_right;
    }
}

PORTABLE void settle_row(const ListLevel *level, size_t row)
{
    level->gradients[row].leaf = level->node_of_row[row];
}

PORTABLE void flag_entries(const ListLevel *level, Span span)
{
    uint32_t words[2] = {0, 0};
    FOR_EACH_IN_SPAN (entry, span) {
        int side = entry < level->lists.entry_count ? level->side_of_row[level->lists.rows[entry]]
                                                    : (int)STAYS;
        slots_use(&level->entry_slots, entry, side == GOES_LEFT, side == GOES_RIGHT, words);
    }
}

PORTABLE void flag_runs(const ListLevel *level, Span span)
{
    uint32_t words[2] = {0, 0};
    FOR_EACH_IN_SPAN (run, span) {
        uint32_t begin = level->lists.run_begin[LESSER(run, level->lists.run_count)];
        uint32_t end = level->lists.run_begin[LESSER(run + 1, level->lists.run_count)];
        slots_use(&level->run_slots, run, any_used(&level->entry_slots, GOES_LEFT, begin, end),
                  any_used(&level->entry_slots, GOES_RIGHT, begin, end), words);
    }
}

PORTABLE void flag_segments(const ListLevel *level, Span span)
{
    uint32_t words[2] = {0, 0};
    FOR_EACH_IN_SPAN (segment, span) {
        uint32_t begin =
            level->lists.segments[LESSER(segment, level->lists.segment_count)].first_run;
        uint32_t end =
            level->lists.segments[LESSER(segment + 1, level->lists.segment_count)].first_run;
        slots_use(&level->segment_slots, segment,
                  any_used(&level->run_slots, GOES_LEFT, begin, end),
                  any_used(&level->run_slots, GOES_RIGHT, begin, end), words);
    }
}

PORTABLE void move_run(const ListLevel *level, size_t run, int side, uint32_t to)
{
    level->next.run_rank[to] = level->lists.run_rank[run];
    level->next.run_segment[to] =
        slot_number(&level->segment_slots, side, level->lists.run_segment[run]);
}

PORTABLE void move_entries(const ListLevel *level, Span span)
{
    FOR_EACH_IN_SPAN (entry, span) {
        int side = slot_is_used(&level->entry_slots, GOES_RIGHT, entry);
        if (!slot_is_used(&level->entry_slots, side, entry))
            continue;
        uint32_t to = slot_number(&level->entry_slots, side, entry);
        level->next.rows[to] = level->lists.rows[entry];
        if (!level->lists.run_begin)
            move_run(level, entry, side, to);
    }
}

PORTABLE void move_runs(const ListLevel *level, Span span)
{
    FOR_EACH_IN_SPAN (run, span)
        for (int side = GOES_LEFT; side <= GOES_RIGHT; side++)
            if (slot_is_used(&level->run_slots, side, run)) {
                uint32_t to = slot_number(&level->run_slots, side, run);
                level->next.run_begin[to] =
                    slot_number(&level->entry_slots, side, level->lists.run_begin[run]);
                move_run(level, run, side, to);
            }
}

PORTABLE void move_segments(const ListLevel *level, Span span)
{
    const Lists *next = &level->next;
    FOR_EACH_IN_SPAN (number, span) {
        Segment segment = level->lists.segments[number];
        for (int side = GOES_LEFT; side <= GOES_RIGHT; side++)
            if (slot_is_used(&level->segment_slots, side, number)) {
                Segment moved = {slot_number(&level->run_slots, side, segment.first_run),
                                 segment.feature, level->nodes[segment.node].left + side};
                next->segments[slot_number(&level->segment_slots, side, number)] = moved;
            }
        if (number > 0)
            continue;
        Segment end = {next->run_count, 0, 0};
        next->segments[next->segment_count] = end;
        if (next->run_begin)
            next->run_begin[next->run_count] = next->entry_count;
    }
}
