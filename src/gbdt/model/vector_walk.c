/*
 * Prediction for one row, down 32 trees at a time, with a byte of a vector for each tree.
 *
 * First each value is ranked among the bounds that its feature's splits have, so a split becomes
 * two bytes: which rank it reads, and the greatest that goes left. Then the trees descend together.
 * Loading each tree's node from its own address would cost as much as a plain walk. So all of a
 * level's nodes are read in order, and the turns taken so far blend them down to the one that each
 * tree is at. That is 2^depth blends for 32 trees, and memory is read as a stream. The ranks are
 * few enough to be looked up by shuffles.
 *
 * Whatever does not fit is done as in forest.c: a split on categories or on a rarely used bound,
 * and the levels below the eighth. Ranks decide exactly as values do, and the leaves are added in
 * the order of their trees, so the bits are the same.
 */
#include "gbdt/model/vector_forest.h"

#ifdef __x86_64__

#include <immintrin.h>

#define WITH_AVX2 __attribute__((target("avx2,popcnt")))

/* A shuffle looks up among so many bytes. */
#define RANKS_PER_TABLE 16

/* The leaves of a larger forest come from memory, which is worth asking for them early. */
#define LEAVES_IN_CACHE (1 << 17)

bool cpu_walks_vectors(void)
{
    return __builtin_cpu_supports("avx2");
}

PORTABLE WITH_AVX2 __m256i reaches(double value, const double *bounds)
{
    return _mm256_castpd_si256(
        _mm256_cmp_pd(_mm256_set1_pd(value), _mm256_load_pd(bounds), _CMP_GE_OQ));
}

/* Packing leaves two bytes of each comparison. */
PORTABLE WITH_AVX2 uint32_t count_reached(double value, const double *run)
{
    __m256i low = _mm256_packs_epi32(reaches(value, run), reaches(value, run + 4));
    __m256i high = _mm256_packs_epi32(reaches(value, run + 8), reaches(value, run + 12));
    return (uint32_t)count_bits(_mm256_movemask_epi8(_mm256_packs_epi16(low, high))) / 2;
}

/*
 * Ranks are kept less 128, since bytes compare only with their signs. The two halves of the search
 * are apart, so that the loads of different scales overlap.
 */
PORTABLE WITH_AVX2 void rank_values(const VectorForest *vectors, const double *slots, int8_t *ranks)
{
    const Scale *scales = vectors->scales;
    uint32_t count = vectors->scale_count;
    uint32_t passed[MAX_SCALES];
    for (uint32_t i = 0; i < count; i++) {
        double value = slots[2 * (size_t)vectors->scale_features[i]];
        passed[i] = SCALE_RUN * count_reached(value, scales[i].run_ends);
    }
    for (uint32_t i = 0; i < count; i++) {
        double value = slots[2 * (size_t)vectors->scale_features[i]];
        uint32_t rank = passed[i] + count_reached(value, scales[i].bounds + passed[i]);
        ranks[i] = (int8_t)(INT8_MIN + (int)rank + !isnan(value));
    }
}

/* One field of the node that each tree is at, from that of the level's first. */
PORTABLE WITH_AVX2 __m256i pick_0(const char *first, const __m256i *turns)
{
    (void)turns;
    return _mm256_load_si256((const __m256i *)first);
}

#define DEFINE_PICK(level, above)                                                                  \
    PORTABLE WITH_AVX2 __m256i pick_##level(const char *first, const __m256i *turns)               \
    {                                                                                              \
        return _mm256_blendv_epi8(pick_##above(first, turns),                                      \
                                  pick_##above(first + (sizeof(NodeVector) << (above)), turns),    \
                                  turns[above]);                                                   \
    }
DEFINE_PICK(1, 0)
DEFINE_PICK(2, 1)
DEFINE_PICK(3, 2)
DEFINE_PICK(4, 3)

/* Further down, a loop keeps the code small. Each pick of 16 is blended in as soon as it can be. */
PORTABLE WITH_AVX2 __m256i pick(const void *first, const __m256i *turns, uint32_t level)
{
    if (level < 4)
        return level == 0   ? pick_0(first, turns)
               : level == 1 ? pick_1(first, turns)
               : level == 2 ? pick_2(first, turns)
                            : pick_3(first, turns);
    __m256i picked[1 << (MAX_GROUP_LEVELS - 5)];
    size_t count = (size_t)1 << (level - 4);
    for (size_t i = 0; i < count; i++)
        picked[i] = pick_4((const char *)first + 16 * i * sizeof(NodeVector), turns);
    for (const __m256i *turn = turns + 4; (count /= 2) > 0; turn++)
        for (size_t i = 0; i < count; i++)
            picked[i] = _mm256_blendv_epi8(picked[2 * i], picked[2 * i + 1], *turn);
    return picked[0];
}

typedef struct RankedRow {
    const VectorForest *vectors;
    const double *slots;
    int8_t ranks[MAX_SCALES + 1];
} RankedRow;

PORTABLE WITH_AVX2 __m256i look_up_ranks(const RankedRow *row, __m256i scales)
{
    __m256i ranks = _mm256_setzero_si256();
    for (uint32_t first = 0; first < row->vectors->scale_count; first += RANKS_PER_TABLE) {
        __m256i table =
            _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)(row->ranks + first)));
        /* This sets the top bit of any place outside the table, for which a shuffle gives 0. */
        __m256i places = _mm256_adds_epu8(scales, _mm256_set1_epi8(0x80 - RANKS_PER_TABLE));
        ranks = _mm256_or_si256(ranks, _mm256_shuffle_epi8(table, places));
        scales = _mm256_sub_epi8(scales, _mm256_set1_epi8(RANKS_PER_TABLE));
    }
    return ranks;
}

/* The turns of the trees whose bits are set, one by one. */
static WITH_AVX2 __m256i turn_without_scales(const RankedRow *row, const TreeGroup *group,
                                             uint32_t level, __m256i positions, uint32_t trees)
{
    const Forest *forest = &row->vectors->forest;
    const uint32_t *steps = group->steps + (1U << level);
    uint8_t at[GROUP_TREES];
    uint8_t turns[GROUP_TREES] = {0};
    _mm256_storeu_si256((__m256i *)at, positions);
    for (; trees; trees &= trees - 1) {
        uint32_t lane = __builtin_ctz(trees);
        const Step *step = &forest->steps[steps[(2 * lane << group->levels) + at[lane]]];
        turns[lane] = -step_goes_right(step, forest->sets, row->slots[2 * step_feature(step)]);
    }
    return _mm256_loadu_si256((const __m256i *)turns);
}

/* Gives each tree's position below the group's last level. */
PORTABLE WITH_AVX2 __m256i descend(const RankedRow *row, const TreeGroup *group)
{
    __m256i turns[MAX_GROUP_LEVELS];
    __m256i positions = _mm256_setzero_si256();
#pragma GCC unroll 8
    for (uint32_t level = 0; level < MAX_GROUP_LEVELS; level++) {
        if (level == group->levels)
            break;
        const NodeVector *nodes = group->nodes + (1U << level);
        __m256i scales = pick(nodes->scales, turns, level);
        __m256i missing_right = _mm256_cmpgt_epi8(_mm256_setzero_si256(), scales);
        scales = _mm256_and_si256(scales, _mm256_set1_epi8(MISSING_GOES_RIGHT - 1));
        /* Taking one from the ranks wraps that of a missing value around to the greatest. */
        __m256i ranks = _mm256_add_epi8(look_up_ranks(row, scales), missing_right);
        __m256i turn = _mm256_cmpgt_epi8(ranks, pick(nodes->limits, turns, level));
        uint32_t others =
            _mm256_movemask_epi8(_mm256_cmpeq_epi8(scales, _mm256_set1_epi8(NO_SCALE)));
        if (others)
            turn = _mm256_or_si256(turn, turn_without_scales(row, group, level, positions, others));
        turns[level] = turn;
        positions = _mm256_or_si256(positions,
                                    _mm256_and_si256(turn, _mm256_set1_epi8((char)(1 << level))));
    }
    return positions;
}

/* For a group that has all its trees. */
PORTABLE void prefetch_leaves(const TreeGroup *group, const uint8_t *positions)
{
    for (size_t i = 0; group->leaves && i < GROUP_TREES; i++)
        __builtin_prefetch(group->leaves + (i << group->levels) + positions[i]);
}

PORTABLE void add_leaves(const RankedRow *row, const TreeGroup *group, uint32_t first,
                         const uint8_t *positions, double *margins)
{
    const Forest *forest = &row->vectors->forest;
    const Root *roots = forest->roots + first;
    uint32_t count = LESSER(forest->tree_count - first, GROUP_TREES);
    size_t width = (size_t)1 << group->levels;
    const double *leaves = group->leaves;
    if (!leaves) {
        uint32_t at[GROUP_TREES];
        for (uint32_t i = 0; i < count; i++)
            at[i] = group->steps[(2 * i + 1) * width + positions[i]];
        forest_finish_trees(forest, roots, count, at, group->levels, row->slots, margins);
    } else if (group->has_one_output) {
        double margin = margins[roots->output];
#pragma GCC unroll 8
        for (uint32_t i = 0; i < count; i++, leaves += width)
            margin += leaves[positions[i]];
        margins[roots->output] = margin;
    } else {
        for (uint32_t i = 0; i < count; i++, leaves += width)
            margins[roots[i].output] += leaves[positions[i]];
    }
}

static WITH_AVX2 void walk_groups(const VectorForest *vectors, const double *slots, double *margins)
{
    RankedRow row = {vectors, slots, {0}};
    rank_values(vectors, slots, row.ranks);
    const TreeGroup *groups = vectors->groups;
    uint32_t count = divide_up(vectors->forest.tree_count, GROUP_TREES);
    /* A group's leaves are added one turn later, when their positions need not be waited for. */
    uint8_t positions[2][GROUP_TREES];
    for (uint32_t i = 0; i <= count; i++) {
        if (i < count) {
            _mm256_storeu_si256((__m256i *)positions[i % 2], descend(&row, &groups[i]));
            if (vectors->leaf_count > LEAVES_IN_CACHE && i + 1 < count)
                prefetch_leaves(&groups[i], positions[i % 2]);
        }
        if (i > 0)
            add_leaves(&row, &groups[i - 1], (i - 1) * GROUP_TREES, positions[(i - 1) % 2],
                       margins);
    }
}

#else

bool cpu_walks_vectors(void)
{
    return false;
}

#endif

void vector_forest_add_margins(const VectorForest *vectors, const double *slots, double *margins)
{
#ifdef __x86_64__
    if (vectors->groups) {
        walk_groups(vectors, slots, margins);
        return;
    }
#endif
    forest_add_margins(&vectors->forest, slots, margins);
}
