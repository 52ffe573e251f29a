/* The passes that move rows, entries, runs and segments to a level's children. */
#pragma once

#include "gbdt/boosting/list_steps.h"

/*
 * The lists have no entries for missing values. So every row is first sent the way that those go,
 * and send_other_rows then corrects the rows whose entries are on the other side.
 */
PORTABLE void send_rows_by_default(const ListLevel *level, Span span)
{
    FOR_EACH_IN_SPAN (row, span) {
        const GrownNode *node = &level->nodes[level->node_of_row[row]];
        level->side_of_row[row] = node->left ? (int)node->split.missing_right : (int)STAYS;
        if (node->left)
            level->node_of_row[row] = node->left + node->split.missing_right;
    }
}

PORTABLE bool is_in_nodes_set(const ListLevel *level, const GrownNode *node, uint32_t entry)
{
    const Lists *lists = &level->lists;
    uint32_t code = (uint32_t)level->distinct[lists->run_rank[run_of_entry(lists, entry)]];
    return level->sets.of_node[(size_t)node->split.position * level->sets.words + code / 32] >>
               code % 32 &
           1;
}

PORTABLE void send_other_rows(const ListLevel *level, Span span)
{
    const GrownNode *node =
        level->nodes + node_with_item(level->nodes, level->first_node, level->end_node, span.begin);
    FOR_EACH_IN_SPAN (item, span) {
        while (node->work_end <= item)
            node++;
        uint32_t entry = node->end - (node->work_end - (uint32_t)item);
        if (level->rules.feature_info[node->split.column].is_category &&
            !is_in_nodes_set(level, node, entry))
            continue;
        uint32_t row = level->lists.rows[entry];
        level->side_of_row[row] = !node->split.missing_right;
        level->node_of_row[row] = node->left + !node->split.missing_right;
    }
}

PORTABLE void record_leaf(const ListLevel *level, size_t row)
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
