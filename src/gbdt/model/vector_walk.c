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
 * Splits on categories have their answers ready, as a bit for each tree, for each code. The row's
 * codes pick some of those out, and the turns narrow them down in the same way.
 *
 * Whatever does not fit is done as in forest.c: a split on very many categories or on a rarely used
 * bound, and the levels below the eighth. Ranks decide exactly as values do, and the leaves are
 * added in the order of their trees, so the bits are the same.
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
    uint8_t answer_rows[MAX_TABLED_FEATURES];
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

/* Codes are read as step_goes_right reads them. */
PORTABLE void find_answer_rows(RankedRow *row)
{
    for (uint32_t i = 0; i < row->vectors->tabled_count; i++) {
        const TabledFeature *tabled = &row->vectors->tabled[i];
        float value = (float)row->slots[2 * (size_t)tabled->feature];
        bool is_listed = value >= 0 && value < (float)tabled->code_count;
        row->answer_rows[i] =
            tabled->first_row + (is_listed ? (uint32_t)value : tabled->code_count + !!isnan(value));
    }
}

typedef uint32_t AnswerVector __attribute__((vector_size(ANSWERS_PER_VECTOR * sizeof(uint32_t))));

/* The row's answers at all of a group's nodes. */
typedef union Answers {
    uint32_t at[1 << MAX_GROUP_LEVELS];
    AnswerVector vectors[(1 << MAX_GROUP_LEVELS) / ANSWERS_PER_VECTOR];
} Answers;

PORTABLE WITH_AVX2 void gather_answers(const RankedRow *row, const TreeGroup *group,
                                       Answers *answers)
{
    size_t size = answer_row_size(group) / ANSWERS_PER_VECTOR;
    const AnswerVector *rows = (const AnswerVector *)group->answers;
    size_t place = 0;
    do {
        AnswerVector all = {0};
        for (uint32_t i = 0; i < row->vectors->tabled_count; i++)
            all |= rows[row->answer_rows[i] * size + place];
        answers->vectors[place] = all;
    } while (++place < size);
}

/* Each tree's answer at its own node. It halves the level's answers in place, a turn at a time. */
PORTABLE WITH_AVX2 uint32_t pick_answers(Answers *answers, const uint32_t *turns, uint32_t level)
{
    uint32_t *own = answers->at + (1U << level);
    AnswerVector *vectors = answers->vectors + (1U << level) / ANSWERS_PER_VECTOR;
#pragma GCC unroll 8
    for (uint32_t above = level; above > 0; above--) {
        uint32_t half = 1U << (above - 1);
        uint32_t turn = turns[above - 1];
        for (uint32_t i = 0; i < half / ANSWERS_PER_VECTOR; i++)
            vectors[i] ^= (vectors[i] ^ vectors[i + half / ANSWERS_PER_VECTOR]) & turn;
#pragma GCC unroll 4
        for (uint32_t i = 0; i < half % ANSWERS_PER_VECTOR; i++)
            own[i] ^= (own[i] ^ own[i + half]) & turn;
    }
    return *own;
}

/* A byte of ones for each bit. */
PORTABLE WITH_AVX2 __m256i spread_bits(uint32_t bits)
{
    const long long ones = 0x0101010101010101;
    __m256i bytes = _mm256_shuffle_epi8(_mm256_set1_epi32((int)bits),
                                        _mm256_setr_epi64x(0, ones, 2 * ones, 3 * ones));
    __m256i own_bits = _mm256_set1_epi64x((long long)0x8040201008040201);
    return _mm256_cmpeq_epi8(_mm256_and_si256(bytes, own_bits), own_bits);
}

/* Of the trees whose bits are set, those that go right. */
static WITH_AVX2 uint32_t turn_one_by_one(const RankedRow *row, const TreeGroup *group,
                                          uint32_t level, __m256i positions, uint32_t trees)
{
    const Forest *forest = &row->vectors->forest;
    const uint32_t *steps = group->steps + (1U << level);
    uint8_t at[GROUP_TREES];
    uint32_t turns = 0;
    _mm256_storeu_si256((__m256i *)at, positions);
    for (; trees; trees &= trees - 1) {
        uint32_t lane = __builtin_ctz(trees);
        const Step *step = &forest->steps[steps[(2 * lane << group->levels) + at[lane]]];
        double value = row->slots[2 * step_feature(step)];
        turns |= (uint32_t)step_goes_right(step, forest->sets, value) << lane;
    }
    return turns;
}

/* Gives each tree's position below the group's last level. */
PORTABLE WITH_AVX2 __m256i descend(const RankedRow *row, const TreeGroup *group)
{
    __m256i turns[MAX_GROUP_LEVELS];
    uint32_t turn_bits[MAX_GROUP_LEVELS];
    Answers answers;
    bool has_answers = group->answers;
    if (has_answers)
        gather_answers(row, group, &answers);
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
        if (others || has_answers) {
            uint32_t bits = (has_answers ? pick_answers(&answers, turn_bits, level) : 0) |
                            (others ? turn_one_by_one(row, group, level, positions, others) : 0);
            turn = _mm256_or_si256(turn, spread_bits(bits));
        }
        turn_bits[level] = _mm256_movemask_epi8(turn);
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
    RankedRow row = {vectors, slots, {0}, {0}};
    rank_values(vectors, slots, row.ranks);
    find_answer_rows(&row);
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
