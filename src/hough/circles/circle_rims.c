/*
 * Chooses the rims that are circles, by the test and the exclusion principle of significance.h.
 *
 * Rims take their edges in turn, the sharpest and most surprising first, and one is kept if what is
 * left to it is meaningful. That also drops repeats, and circles made of the arcs of others.
 *
 * A circle that is sure makes others expected: those that touch it or share its centre, and, once
 * there are several, any of their size. Such a rim is not one of every circle that could have been
 * tried. So in later rounds it is tested only against the places where it could lie, and the bound
 * on false alarms grows with the count of its size, as in Benjamini and Hochberg's test. That finds
 * the smallest colonies on a dish, and the discs inside a pack, which show little edge. Those are
 * then sure in their turn, so a pack is found from its border inwards.
 *
 * Last, the two edges of a drawn ring become one circle, and the rims of one object one row.
 */
#include "hough/circles/circle_rims.h"

#include "hough/circles/claims.h"
#include "hough/significance.h"

#define MIN_KIN 5 /* a busy picture has a few round things of any size by chance */

/* Neighbours are found by a grid, of which even the largest circle enters only so many cells. */
#define GRID_SIDE 64

typedef struct Entry {
    Claim *claim;
    uint32_t next; /* in its cell. Entries count from 1, and 0 ends a list. */
} Entry;

typedef struct Choice {
    Workspace *host;
    const CircleQuery *query;
    double pixels;
    float cell;
    LIST(Claim) claims;
    Claim **near; /* what find_near found */
    uint32_t visits;
    LIST(Entry) entries;
    uint32_t cells[GRID_SIDE][GRID_SIDE];
    uint32_t kin[5 * MAX_LEVELS]; /* the sure circles of about each size */
} Choice;

#define FOR_EACH_CLAIM(claim, choice)                                                              \
    FOR_EACH_ITEM (claim, (choice)->claims)                                                        \
        if ((claim)->hits && is_running((choice)->host))

/* The column or row of the grid in which a claim begins, for a `side` of -1, or ends, for 1. */
static int32_t cell_of(const Choice *choice, const Claim *claim, float middle, float side)
{
    float reach = claim->hoop.radius + claim->hoop.reach + claim->hoop.width;
    return clamp_index((int32_t)((middle + side * reach) / choice->cell), GRID_SIDE);
}

#define FOR_EACH_CELL(i, choice, claim, axis)                                                      \
    for (int32_t i = cell_of(choice, claim, (claim)->hoop.centre.axis, -1),                        \
                 last_##i = cell_of(choice, claim, (claim)->hoop.centre.axis, 1);                  \
         (i) <= last_##i; (i)++)

/*
 * Lists the other claims that may touch this one or lie in it, and returns how many. Most are
 * repeats, which leave the grid once they have lost their hits.
 */
static uint32_t find_near(Choice *choice, Claim *claim)
{
    uint32_t count = 0;
    claim->visit = ++choice->visits;
    FOR_EACH_CELL (y, choice, claim, y)
        FOR_EACH_CELL (x, choice, claim, x)
            for (uint32_t *link = &choice->cells[y][x]; *link;) {
                Entry *entry = &choice->entries.items[*link - 1];
                if (entry->claim->visit != claim->visit)
                    choice->near[count++] = entry->claim;
                entry->claim->visit = claim->visit;
                if (entry->claim->hits)
                    link = &entry->next;
                else
                    *link = entry->next;
            }
    return count;
}

/* Sizes are a quarter of an octave apart. A circle counts at its own, and at the two beside it. */
static uint32_t *kin_of(Choice *choice, const Claim *claim)
{
    int32_t size = ilogb(pow(claim->hoop.radius, 4));
    return &choice->kin[1 + clamp_index(size, COUNT_OF(choice->kin) - 2)];
}

/* Among its kin, a circle may be rough. It may have little evidence too only if it is in a pack. */
static bool is_expected(Choice *choice, const Claim *claim)
{
    return *kin_of(choice, claim) >= MIN_KIN &&
           (claim->is_adjacent || is_beyond_chance(claim, choice->pixels, CIRCLE_FREEDOMS));
}

/*
 * The tests are the places where it could have been: about six for an adjacent one, around its
 * neighbour. A circle fits any three samples, so those are no evidence for an unexpected one.
 */
static bool passes_test(Choice *choice, const Claim *claim)
{
    double places = choice->pixels / (4 * claim->hoop.radius * claim->hoop.radius);
    uint32_t kin = *kin_of(choice, claim);
    return is_beyond_chance(claim, choice->pixels, CIRCLE_FREEDOMS) ||
           (claim->is_adjacent && is_beyond_chance(claim, RADIANS_PER_TURN, 0)) ||
           (kin >= MIN_KIN && is_beyond_chance(claim, places / kin, 0));
}

/* Returns whether it has just become kept or sure, of which its neighbours then take account. */
static bool review_claim(Choice *choice, Claim *claim)
{
    bool becomes_kept = !claim->is_kept && passes_test(choice, claim);
    claim->is_kept |= becomes_kept;
    bool becomes_sure = claim->is_kept && !claim->is_sure &&
                        claim_score(claim, is_expected(choice, claim)) >= DEFAULT_CURVE_SCORE;
    claim->is_sure |= becomes_sure;
    for (int32_t size = -1; size <= 1; size++)
        kin_of(choice, claim)[size] += becomes_sure;
    for (uint32_t k = becomes_kept || becomes_sure ? find_near(choice, claim) : 0; k-- > 0;)
        meet_claim(choice->near[k], claim);
    return becomes_kept || becomes_sure;
}

/*
 * The nearest rim that could be the other edge of its stroke, or itself. The two have opposite
 * signs along some stretch at least, since the ground may differ inside a ring and outside it.
 * One with under half of the strength or of the hits is something else, such as a coin's relief.
 *
 * The two share their centre, or else their radius: on a ring that lies half on light and half on
 * dark, each may follow one sign from the inner edge to the outer. Their mean is the ring even so.
 */
static Claim *partner_of(Choice *choice, Claim *claim)
{
    const Hoop *own = &claim->hoop;
    Claim *partner = claim;
    float nearest = INFINITY;
    for (uint32_t k = find_near(choice, claim); k-- > 0;) {
        Claim *other = choice->near[k];
        const Hoop *their = &other->hoop;
        float wider = fabsf(their->radius - own->radius);
        float stroke = GREATER(wider, centres_apart(claim, other));
        float blur = own->width + their->width;
        float widest = LESSER(WIDEST_RING + 0.5F, GREATER(own->radius, their->radius) / 2);
        uint64_t differ = claim->rim->sets[RISING] ^ other->rim->sets[RISING];
        if (other->is_kept && stroke < nearest && stroke < GREATER(widest, 2 * blur) &&
            LESSER(wider, centres_apart(claim, other)) <= blur &&
            count_long_bits(claim->hits & other->hits & differ) >= MIN_VOTES &&
            2 * their->strength > own->strength &&
            2 * count_long_bits(other->hits) > count_long_bits(claim->hits)) {
            partner = other;
            nearest = stroke;
        }
    }
    return partner;
}

/*
 * Gives a claim its circle, if that is one that the query asks for. A ring's is along the middle of
 * its stroke, and belongs to its outer edge.
 */
static void find_circle(Choice *choice, Claim *claim)
{
    Claim *nearest = partner_of(choice, claim);
    const Claim *partner = partner_of(choice, nearest) == claim ? nearest : claim;
    const Hoop *outer = &claim->hoop;
    const Hoop *inner = &partner->hoop;
    /* Blur moves each edge of a thin stroke away from its middle, by about its own width. */
    double stroke = GREATER(outer->radius - inner->radius, outer->width + inner->width);
    double excess = (outer->width * outer->width - inner->width * inner->width) / stroke;
    double radius = (outer->radius + inner->radius) / 2 - excess;
    /* Blur draws a curved edge inwards by its variance over the diameter. The width errs high. */
    radius += outer->width * outer->width / (3 * radius);
    Circle circle = {(outer->centre.x + inner->centre.x) / 2,
                     (outer->centre.y + inner->centre.y) / 2, radius,
                     fmax(claim_score(claim, is_expected(choice, claim)),
                          claim_score(partner, is_expected(choice, partner)))};
    const CircleQuery *query = choice->query;
    if (inner->radius <= outer->radius && circle.score >= query->min_score &&
        radius >= query->min_radius && radius <= query->max_radius &&
        query->polarity != (outer->sign > 0 ? CIRCLES_LIGHT : CIRCLES_DARK))
        claim->circle = circle;
}

/*
 * Whether another circle stands for its object. Of rims whose centres are within the middle half of
 * each, that is the one with the best score, or the outer if they are about as clear. And among
 * several objects of one size, what lies inside one is a part of it, such as a glint or a hole.
 */
static bool is_part_of_other(Choice *choice, Claim *claim)
{
    const Circle *own = &claim->circle;
    bool is = false;
    for (uint32_t k = find_near(choice, claim); k-- > 0;) {
        const Claim *other = choice->near[k];
        const Circle *their = &other->circle;
        double lead = pow(their->score, 4) * their->radius - pow(own->score, 4) * own->radius;
        double apart = centres_apart(claim, other);
        is |= (lead > 0 || (lead == 0 && other < claim)) &&
              (apart < LESSER(own->radius, their->radius) / 2 ||
               (apart + own->radius < their->radius && *kin_of(choice, other) >= MIN_KIN));
    }
    return is;
}

/*
 * A disc inside a pack may show too little edge for the vote. But its neighbours' edges fade where
 * it touches them, so one of either sign is tried wherever nothing else explains that. Its reach is
 * three tolerances, since it may differ from its neighbour by a quarter of the radius.
 *
 * And close rims make one peak, so those within a cell of the vote are tried too: if all are
 * wanted, or if this one lies on both light and dark. It may then be one edge of a stroke, or have
 * strayed between the two, which only a search for the nearest edge of either sign tells.
 */
static void propose_near(Choice *choice, const Claim *claim, Hoops *more)
{
    const uint64_t *sets = claim->rim->sets;
    const Hoop *own = &claim->rim->hoop;
    for (uint32_t ray = 0; is_expected(choice, claim) && ray < SECTORS; ray += 2)
        if (!((sets[STRONG] | claim->hidden) >> ray & 1))
            (void)APPEND(choice->host, *more,
                         (Hoop){along_ray(own, ray_direction(ray, SECTORS), own->radius),
                                own->radius, 3 * own->reach, .level = own->level});
    int32_t fewer = count_long_bits(claim->hoop.sign > 0 ? sets[HIT] ^ sets[RISING] : sets[RISING]);
    float cell = claim->hoop.radius / FIRST_RADIUS;
    if (fewer >= MIN_VOTES || choice->query->rims == RIMS_ALL)
        for (Hoop hoop = {claim->hoop.centre, claim->hoop.radius - cell, .reach = SLACK};
             hoop.radius < claim->hoop.radius + cell; hoop.radius += SLACK)
            (void)APPEND(choice->host, *more, hoop);
}

static int compare_claims(const void *left, const void *right)
{
    const Claim *a = left;
    const Claim *b = right;
    return COMPARE_OR(b->priority, a->priority,
                      memcmp((const char *)a->rim, (const char *)b->rim, sizeof(Rim)));
}

bool choose_circles(Workspace *host, const Image *scene, Rims rims, uint32_t fresh,
                    const CircleQuery *query, Detections *circles, Hoops *more)
{
    Choice *choice = CREATE(host, Choice, host, query, (double)scene->width * scene->height,
                            (float)GREATER(scene->width, scene->height) / GRID_SIDE,
                            .near = ALLOCATE(host, Claim *, rims.count));
    circles->items = ALLOCATE(host, Circle, rims.count);
    circles->count = more->count = 0;
    if (!choice || !circles->items || !RESERVE(host, choice->claims, rims.count))
        return false;
    for (uint32_t i = 0; i < rims.count && is_running(host); i++)
        choice->claims.items[choice->claims.count++] = claim_of(&rims.items[i]);
    if (!SORT(host, choice->claims, compare_claims))
        return false;
    FOR_EACH_CLAIM (claim, choice)
        FOR_EACH_CELL (y, choice, claim, y)
            FOR_EACH_CELL (x, choice, claim, x)
                if (APPEND(host, choice->entries, (Entry){claim, choice->cells[y][x]}))
                    choice->cells[y][x] = choice->entries.count;
    /* Each round that gains a circle may let others pass in the next. */
    for (bool gains = true; gains;) {
        gains = false;
        FOR_EACH_CLAIM (claim, choice)
            gains |= review_claim(choice, claim);
    }
    FOR_EACH_CLAIM (claim, choice)
        if (claim->is_kept)
            find_circle(choice, claim);
    FOR_EACH_CLAIM (claim, choice) {
        if (claim->is_kept && claim->rim >= rims.items + fresh)
            propose_near(choice, claim, more);
        if (claim->circle.score > 0 &&
            (query->rims == RIMS_ALL || !is_part_of_other(choice, claim)))
            ((Circle *)circles->items)[circles->count++] = claim->circle;
    }
    return is_running(host);
}
