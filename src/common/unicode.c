#include "common/unicode.h"

#include <string.h>

/* Every `step`th code from `first` to `first + span` folds to the one as far from `to`. */
typedef struct FoldRange {
    uint32_t first;
    uint16_t span;
    uint16_t step;
    uint32_t to;
} FoldRange;

typedef struct Expansion {
    uint32_t code;
    uint32_t to[MAX_FOLDED_CODES];
} Expansion;

typedef struct Composition {
    uint32_t code;
    uint32_t base;
    uint32_t mark;
} Composition;

/* An item of kind_runs is the run's first code, its marks' order, and its kind. */
enum { KIND_BITS = 3, ORDER_BITS = 8, PROPERTY_BITS = KIND_BITS + ORDER_BITS };

#include "common/ordering.h"
#include "common/unicode_tables.h"

#define MAX_PARTS 4

/* Hangul syllables are composed by arithmetic. */
enum { SYLLABLE = 0xac00, LEAD = 0x1100, VOWEL = 0x1161, NO_TAIL = 0x11a7 };
enum { LEADS = 19, VOWELS = 21, TAILS = 28 };

/* The last item that starts with a number up to `key`, or else the first. */
static const void *find_item(const void *table, size_t count, size_t size, uint32_t key)
{
    const char *low = table;
    for (size_t half; (half = count / 2) > 0; count -= half) {
        uint32_t first;
        memcpy(&first, low + half * size, sizeof first);
        if (first <= key)
            low += half * size;
    }
    return low;
}

#define FIND(table, key) find_item(table, COUNT_OF(table), sizeof *(table), key)

static bool is_before(const Composition *entry, uint32_t base, uint32_t mark)
{
    return entry->mark < mark || (entry->mark == mark && entry->base < base);
}

/* The first composition with this mark and at least this base, or NULL. */
static const Composition *find_composition(uint32_t base, uint32_t mark)
{
    uint32_t low = 0;
    BISECT(low, COUNT_OF(compositions), middle,
           is_before(&compositions[compositions_by_mark[middle]], base, mark));
    bool found =
        low < COUNT_OF(compositions) && compositions[compositions_by_mark[low]].mark == mark;
    return found ? &compositions[compositions_by_mark[low]] : NULL;
}

static uint32_t run_of(uint32_t code)
{
    return *(const uint32_t *)FIND(kind_runs, code << PROPERTY_BITS | ((1U << PROPERTY_BITS) - 1));
}

CharacterKind unicode_kind(uint32_t code)
{
    return code == NOT_A_CHARACTER ? KIND_SEPARATOR : run_of(code) % (1U << KIND_BITS);
}

static uint8_t mark_order(uint32_t code)
{
    return code < 0x300 ? 0 : (uint8_t)(run_of(code) >> KIND_BITS);
}

static bool is_vowel(uint32_t code)
{
    return code - VOWEL < VOWELS;
}

static bool is_tail(uint32_t code)
{
    return code > NO_TAIL && code < NO_TAIL + TAILS;
}

CharInfo unicode_info(uint32_t code)
{
    CharacterKind kind = unicode_kind(code);
    if (kind == KIND_MARK || kind == KIND_POINT)
        return (CharInfo){kind, mark_order(code), find_composition(0, code) != NULL};
    return (CharInfo){kind, 0, is_vowel(code) || is_tail(code)};
}

static int fold_by(const Expansion *expansion, const FoldRange *range, uint32_t code,
                   uint32_t folded[MAX_FOLDED_CODES])
{
    if (expansion->code == code) {
        memcpy(folded, expansion->to, sizeof expansion->to);
        return expansion->to[2] ? 3 : 2;
    }
    uint32_t offset = code - range->first;
    folded[0] = offset <= range->span && offset % range->step == 0 ? range->to + offset : code;
    return 1;
}

int unicode_fold(uint32_t code, uint32_t folded[MAX_FOLDED_CODES])
{
    return fold_by(FIND(fold_expansions, code), FIND(fold_ranges, code), code, folded);
}

int unicode_fold_case(uint32_t code, uint32_t folded[MAX_FOLDED_CODES])
{
    return fold_by(FIND(case_expansions, code), FIND(case_ranges, code), code, folded);
}

static const Composition *parts_of(uint32_t code)
{
    const Composition *entry =
        code < compositions[0].code ? compositions : FIND(compositions, code);
    return entry->code == code ? entry : NULL;
}

uint32_t unicode_base(uint32_t code)
{
    for (const Composition *parts; (parts = parts_of(code));)
        code = parts->base;
    return code;
}

/* Returns 0 if the two do not compose. */
static uint32_t composite(uint32_t base, uint32_t mark)
{
    if (is_vowel(mark))
        return base - LEAD < LEADS ? SYLLABLE + ((base - LEAD) * VOWELS + mark - VOWEL) * TAILS : 0;
    if (is_tail(mark)) {
        bool is_open = base - SYLLABLE < LEADS * VOWELS * TAILS && (base - SYLLABLE) % TAILS == 0;
        return is_open ? base + mark - NO_TAIL : 0;
    }
    const Composition *entry = mark < 0x300 ? NULL : find_composition(base, mark);
    return entry && entry->base == base ? entry->code : 0;
}

typedef struct Decomposition {
    size_t count;
    uint32_t codes[MAX_COMPOSED_CODES * MAX_PARTS];
    uint8_t orders[MAX_COMPOSED_CODES * MAX_PARTS];
} Decomposition;

/* Keeps the marks of each letter in their canonical order. */
static void add_parts(Decomposition *parts, uint32_t code)
{
    const Composition *entry = parts_of(code);
    if (entry) {
        add_parts(parts, entry->base);
        code = entry->mark;
    }
    uint8_t order = mark_order(code);
    size_t place = parts->count++;
    for (; order > 0 && place > 0 && parts->orders[place - 1] > order; place--) {
        parts->codes[place] = parts->codes[place - 1];
        parts->orders[place] = parts->orders[place - 1];
    }
    parts->codes[place] = code;
    parts->orders[place] = order;
}

size_t unicode_compose(const uint32_t *codes, size_t count, uint32_t composed[MAX_COMPOSED_CODES])
{
    Decomposition parts;
    parts.count = 0;
    for (size_t i = 0; i < count; i++)
        add_parts(&parts, codes[i]);
    size_t kept = 0;
    size_t base = 0;
    int blocking_order = UINT8_MAX; /* of the last mark that stayed after the base, or -1 */
    for (size_t i = 0; i < parts.count && kept < MAX_COMPOSED_CODES; i++) {
        uint32_t code = parts.codes[i];
        /* The dot that a decomposed capital I brings along is the one that i has anyway. */
        if (code == 0x307 && blocking_order < 0 && composed[base] == 'i')
            continue;
        uint32_t joined = blocking_order < parts.orders[i] ? composite(composed[base], code) : 0;
        if (joined) {
            composed[base] = joined;
            continue;
        }
        if (parts.orders[i] == 0) {
            base = kept;
            blocking_order = -1;
        } else if (blocking_order != UINT8_MAX) {
            blocking_order = parts.orders[i];
        }
        composed[kept++] = code;
    }
    return kept;
}
