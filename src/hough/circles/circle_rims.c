/*
 * Merges rims, so that each circle gets one row. The better rim absorbs the worse, whose score
 * becomes 0.
 */
#include "hough/circles/circle_rims.h"

#include <stdlib.h>
#include <string.h>

#include "common/ordering.h"
#include "engine/sort.h"

/* The two edges of a ring are at most this far apart, in pixels and as a share of its radius. */
#define WIDEST_RING 8.0F
#define WIDEST_RING_SHARE 0.45F
#define THIN_RING 3.5F        /* how wide a line of one pixel looks after the blur */
#define MIN_RING_BALANCE 0.7F /* the least ratio of the coverages of a ring's two edges */

/* The share of a rim's edge that must not belong to better rims. It is more if the rim is weak. */
#define MIN_OWN_SHARE 0.4F
#define WEAK_COVERAGE 0.75F
#define MIN_WEAK_OWN_SHARE 0.75F

typedef struct RankedRim {
    float priority;
    uint32_t rim;
} RankedRim;

typedef void (*Absorb)(Rim *better, Rim *worse);

static float distance_between(Vec2f a, Vec2f b)
{
    Vec2f apart = {a.x - b.x, a.y - b.y};
    return sqrtf(dot(apart, apart));
}

/* The sectors of a rim's edge that lie within a distance of another circle. */
static uint32_t sectors_near(const Rim *rim, const Rim *other, float distance)
{
    uint32_t near = 0;
    for (uint32_t bits = rim->sectors; bits; bits &= bits - 1) {
        Vec2f direction = direction_of((float)lowest_bit(bits) / SECTORS);
        Vec2f on = {rim->centre.x + rim->radius * direction.x,
                    rim->centre.y + rim->radius * direction.y};
        if (fabsf(distance_between(on, other->centre) - other->radius) <= distance)
            near |= 1U << lowest_bit(bits);
    }
    return near;
}

static void absorb_repeat(Rim *better, Rim *worse)
{
    float distance = GREATER(better->reach, worse->reach) * 1.5F;
    if ((better->sign == worse->sign || better->level < worse->level) &&
        2 * count_bits(sectors_near(worse, better, distance)) > count_bits(worse->sectors))
        worse->score = 0;
}

static float widest_ring(const Rim *a, const Rim *b)
{
    float blur = (float)(1 << GREATER(a->level, b->level));
    return GREATER(LESSER(WIDEST_RING, WIDEST_RING_SHARE * GREATER(a->radius, b->radius)),
                   THIN_RING * blur);
}

/*
 * Makes a ring of two concentric rims of opposite sign. It has no sign, and its reach covers both.
 */
static void absorb_other_edge(Rim *better, Rim *worse)
{
    float width = fabsf(better->radius - worse->radius);

    if (better->sign != -worse->sign || width > widest_ring(better, worse) ||
        distance_between(better->centre, worse->centre) > better->reach + worse->reach ||
        worse->coverage < MIN_RING_BALANCE * better->coverage)
        return;
    better->centre.x = (better->centre.x + worse->centre.x) / 2;
    better->centre.y = (better->centre.y + worse->centre.y) / 2;
    better->radius = (better->radius + worse->radius) / 2;
    better->reach += width / 2;
    better->sign = 0;
    worse->score = 0;
}

/*
 * Drops a rim whose edge is mostly that of better ones, such as the inner edge of a coin's border,
 * or a circle made of arcs of others.
 */
static void absorb_shared_edge(Rim *better, Rim *worse)
{
    float distance = better->reach + worse->reach;
    bool is_weak = worse->coverage < WEAK_COVERAGE;
    bool is_concentric = distance_between(better->centre, worse->centre) <= distance;
    if (is_weak && (!is_concentric || worse->coverage < MIN_RING_BALANCE * better->coverage))
        distance = GREATER(distance, widest_ring(better, worse));
    worse->sectors &= ~sectors_near(worse, better, distance);
    float own = (float)count_bits(worse->sectors) / SECTORS;
    if (own < (is_weak ? MIN_WEAK_OWN_SHARE : MIN_OWN_SHARE) * worse->coverage)
        worse->score = 0;
}

static int compare_rims(const void *left, const void *right)
{
    const Rim *a = left;
    const Rim *b = right;
    return COMPARE_OR(a->centre.x, b->centre.x, memcmp(left, right, sizeof(Rim)));
}

static int compare_ranked(const void *left, const void *right)
{
    return COMPARE(((const RankedRim *)right)->priority, ((const RankedRim *)left)->priority);
}

/* Of two rims that score alike, the one from the finer level is more exact. */
static float priority_of(const Rim *rim)
{
    return rim->score / (1 + 0.2F * (float)rim->level);
}

/*
 * Compares a rim with the worse ones near it, which are sorted by x. If several would make a ring
 * with it, only the nearest does.
 */
static void absorb_neighbours(const Rims *rims, const bool *is_done, uint32_t index, Absorb absorb)
{
    Rim *rim = &rims->items[index];
    const Rim before = *rim;
    float reach = before.radius / 2 + WIDEST_RING / 2;
    uint32_t first = index;
    while (first > 0 && rims->items[first - 1].centre.x >= before.centre.x - reach)
        first--;
    Rim *partner = NULL;
    Rim merged = before;
    for (uint32_t i = first; i < rims->count && rims->items[i].centre.x <= before.centre.x + reach;
         i++) {
        Rim *other = &rims->items[i];
        if (fabsf(other->centre.y - before.centre.y) > reach || is_done[i] || other->score == 0 ||
            fabsf(other->radius - before.radius) > reach)
            continue;
        Rim better = before;
        Rim worse = *other;
        absorb(&better, &worse);
        if (better.sign == before.sign)
            *other = worse;
        else if (!partner || better.reach < merged.reach) {
            partner = other;
            merged = better;
        }
    }
    if (partner)
        partner->score = 0;
    *rim = merged;
}

static bool absorb_each(Workspace *host, Rims *rims, Absorb absorb)
{
    RankedRim *ranked = ALLOCATE(host, RankedRim, rims->count);
    bool *is_done = ALLOCATE_ZEROED(host, bool, rims->count);
    if (!ranked || !is_done ||
        !sort_items(host, rims->items, rims->count, sizeof(Rim), compare_rims))
        return false;
    for (uint32_t i = 0; i < rims->count; i++)
        ranked[i] = (RankedRim){priority_of(&rims->items[i]), i};
    if (!sort_items(host, ranked, rims->count, sizeof *ranked, compare_ranked))
        return false;
    for (uint32_t i = 0; i < rims->count; i++) {
        if (i % 256 == 0 && !monitor_running(workspace_monitor(host)))
            return false;
        is_done[ranked[i].rim] = true;
        if (rims->items[ranked[i].rim].score > 0)
            absorb_neighbours(rims, is_done, ranked[i].rim, absorb);
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < rims->count; i++)
        if (rims->items[i].score > 0)
            rims->items[kept++] = rims->items[i];
    rims->count = kept;
    RELEASE(host, is_done, ranked);
    return true;
}

bool drop_repeated_rims(Workspace *host, Rims *rims)
{
    return absorb_each(host, rims, absorb_repeat);
}

bool merge_rings(Workspace *host, Rims *rims)
{
    return absorb_each(host, rims, absorb_other_edge) &&
           absorb_each(host, rims, absorb_shared_edge);
}

static int compare_circles(const void *left, const void *right)
{
    const Circle *a = left;
    const Circle *b = right;
    int by_place = COMPARE_OR(a->x, b->x, COMPARE(a->y, b->y));
    return COMPARE_OR(b->score, a->score, COMPARE_OR(b->radius, a->radius, by_place));
}

void rank_circles(Detections *circles, const CircleQuery *query)
{
    Circle *items = circles->items;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < circles->count; i++)
        if (items[i].score >= query->min_score)
            items[kept++] = items[i];
    if (kept > 0)
        qsort(items, kept, sizeof *items, compare_circles);
    circles->count = query->max_matches ? LESSER(kept, query->max_matches) : kept;
}
