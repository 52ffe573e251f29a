/* Sorted lists, and the passes that make the root's. grow_lists.c explains the method. */
#pragma once

#include "common/atomics.h"
#include "gbdt/boosting/category_split.h"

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

PORTABLE uint32_t run_of_entry(const Lists *lists, uint32_t entry)
{
    return lists->run_begin ? first_not_below(lists->run_begin, lists->run_count, entry + 1) - 1
                            : entry;
}

typedef struct Encoding {
    SortedValues sorted;
    Bounds bounds; /* optional: the values become their bins */
    const FeatureInfo *feature_info;
    uint32_t *distinct_through; /* for each entry */
    double *distinct;
    Lists lists;
} Encoding;

PORTABLE void bin_entry(const Encoding *encoding, size_t entry)
{
    uint32_t feature = encoding->sorted.features[entry];
    if (encoding->feature_info[feature].is_category)
        return;
    uint32_t bin;
    find_bins(&encoding->bounds, feature, &encoding->sorted.values[entry], 1, &bin);
    encoding->sorted.values[entry] = bin;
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

/* Sorts the derived features' entries of the root by their levels. */
typedef struct LevelListing {
    const uint8_t *levels;
    uint32_t rows;
    uint32_t first_feature;
    uint32_t first_entry;
    uint32_t first_rank;
    Lists lists;
    uint64_t *keys;
} LevelListing;

PORTABLE void key_by_level(const LevelListing *listing, size_t item)
{
    listing->keys[item] = item / listing->rows << 8 | listing->levels[item];
    listing->lists.rows[listing->first_entry + item] = (uint32_t)(item % listing->rows);
}

PORTABLE void list_level(const LevelListing *listing, size_t item)
{
    listing->lists.run_rank[listing->first_entry + item] =
        listing->first_rank + (uint8_t)listing->keys[item];
}

/* These stay the same whatever the levels. The last item is the end. */
PORTABLE void list_derived(const LevelListing *listing, size_t item)
{
    const Lists *lists = &listing->lists;
    Segment segment = {(uint32_t)(listing->first_entry + item),
                       (uint32_t)(listing->first_feature + item / listing->rows), 0};
    if (segment.first_run < lists->run_count)
        lists->run_segment[segment.first_run] = segment.feature;
    if (item % listing->rows == 0)
        lists->segments[segment.feature] = segment;
}

/*
 * A stable partition. Each item has a slot in each child, and a bit says whether it uses it. A
 * prefix sum of the bits numbers the used slots, all the left ones first, which gives the new
 * places.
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

/*
 * Records which slots an item uses. It must be called for all 32 items of a word: on a GPU by a
 * whole warp, and on a CPU in order, with `words` gathering the bits.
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

/* The key of a segment's best set, and how many of its categories have any weight. */
typedef struct SetChoice {
    uint64_t key;
    uint32_t count;
} SetChoice;

/* Used only if there are categories. An item is one category of one segment. */
typedef struct CategorySets {
    uint32_t *first;    /* for each segment and the end, its first item */
    SetChoice *choices; /* for each segment */
    uint32_t *segments; /* these three for each item */
    ListRange *runs;
    double *ratios;
    uint32_t *order; /* the items, by segment and then by ratio */
    Sum *before;     /* for each place in that order, and the end */
    uint32_t words;
    uint32_t *of_node; /* so many words each */
} CategorySets;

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
    CategorySets sets;
    Lists lists;
    Lists next;
    Slots entry_slots;
    Slots run_slots;
    Slots segment_slots;
} ListLevel;

PORTABLE Sum sum_between(const ListLevel *level, uint32_t run, uint32_t end)
{
    return sum_minus(level->before[end], level->before[run]);
}
