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
 * the smallest colonies on a dish, and the discs inside a pack, which show little edge.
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

/* The sure circles of about one size. */
typedef struct Kin {
    uint32_t count;
    float strengths; /* their sum */
} Kin;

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
    Kin kin[3 * MAX_LEVELS]; /* by half octaves of the radius */
} Choice;

#define FOR_EACH_CLAIM(claim, choice)                                                              \
    FOR_EACH_ITEM (claim, (choice)->claims)                                                        \
        if (is_running((choice)->host))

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

static void keep_claim(Choice *choice, Claim *claim)
{
    claim->is_kept = true;
    FOR_EACH_CELL (y, choice, claim, y)
        FOR_EACH_CELL (x, choice, claim, x)
            if (APPEND(choice->host, choice->entries, (Entry){claim, choice->cells[y][x]}))
                choice->cells[y][x] = choice->entries.count;
}

/* Lists the other kept claims that may touch this one or lie in it, and returns how many. */
static uint32_t find_near(Choice *choice, Claim *claim)
{
    const Entry *entries = choice->entries.items;
    uint32_t count = 0;
    claim->visit = ++choice->visits;
    FOR_EACH_CELL (y, choice, claim, y)
        FOR_EACH_CELL (x, choice, claim, x)
            for (uint32_t at = choice->cells[y][x]; at; at = entries[at - 1].next) {
                Claim *other = entries[at - 1].claim;
                if (other->visit != claim->visit)
                    choice->near[count++] = other;
                other->visit = claim->visit;
            }
    return count;
}

static Kin *kin_by_size(Choice *choice, const Claim *claim)
{
    int32_t size = ilogbf(claim->hoop.radius * claim->hoop.radius);
    return &choice->kin[1 + clamp_index(size, COUNT_OF(choice->kin) - 2)];
}

/* How many sure circles it resembles, or 0 if they are too few to tell. */
static uint32_t kin_of(Choice *choice, const Claim *claim)
{
    Kin kin = *kin_by_size(choice, claim);
    bool is_faint = claim->hoop.strength * (float)kin.count < FAINT_SHARE * kin.strengths;
    return kin.count >= MIN_KIN && !is_faint ? kin.count : 0;
}

static bool is_beyond_chance(const Claim *claim, double tests, double free_samples)
{
    double log_tail = -claim_evidence(claim, free_samples);
    return is_meaningful(significance_of(log(tests * CLAIM_TESTS), log_tail));
}

/*
 * A circle can be fitted to any three samples, so they are no evidence for an unexpected one. An
 * adjacent one has about six places, around its neighbour.
 */
static bool passes_test(Choice *choice, const Claim *claim)
{
    double places = choice->pixels / (4 * claim->hoop.radius * claim->hoop.radius);
    uint32_t kin = kin_of(choice, claim);
    return is_beyond_chance(claim, choice->pixels, CIRCLE_FREEDOMS) ||
           (claim->is_adjacent && is_beyond_chance(claim, RADIANS_PER_TURN, 0)) ||
           (kin > 0 && is_beyond_chance(claim, places / kin, 0));
}

static void meet_neighbours(Choice *choice, Claim *claim)
{
    for (uint32_t k = find_near(choice, claim); k-- > 0;)
        meet_claim(claim, choice->near[k]);
}

/* One round. Returns whether it kept any, since others may then pass in the next. */
static bool keep_meaningful(Choice *choice)
{
    bool gains = false;
    FOR_EACH_CLAIM (claim, choice) {
        if (claim->is_kept || !claim->hits)
            continue;
        Claim before = *claim;
        meet_neighbours(choice, claim);
        if (claim->hits != before.hits || claim->hidden != before.hidden)
            weigh_claim(claim);
        if (passes_test(choice, claim))
            keep_claim(choice, claim);
        gains |= claim->is_kept;
    }
    FOR_EACH_CLAIM (claim, choice)
        if (claim->is_kept) {
            meet_neighbours(choice, claim);
            if (!claim->is_sure && claim_score(claim, false) >= DEFAULT_CURVE_SCORE) {
                claim->is_sure = true;
                Kin *own = kin_by_size(choice, claim);
                for (Kin *kin = own - 1; kin <= own + 1; kin++)
                    *kin = (Kin){kin->count + 1, kin->strengths + claim->hoop.strength};
            }
        }
    return gains;
}

/* Whether it lies on both light and dark, beyond the odd ray. Its sign then tells little. */
static bool is_mixed(const Claim *claim)
{
    return count_long_bits(claim->rim->sets[REVERSED]) > 2 * claim->rim->rays / DIRECTIONS;
}

static double edge_in_all(const Claim *claim)
{
    return claim_score(claim, true) * claim->hoop.strength;
}

/* The nearest rim that could be the other edge of its stroke, or itself. */
static Claim *partner_of(Choice *choice, Claim *claim)
{
    const Hoop *own = &claim->hoop;
    Claim *partner = claim;
    float nearest = INFINITY;
    for (uint32_t k = find_near(choice, claim); k-- > 0;) {
        Claim *other = choice->near[k];
        const Hoop *their = &other->hoop;
        float stroke = fabsf(their->radius - own->radius);
        float blur = own->width + their->width;
        float widest = LESSER(WIDEST_RING + 0.5F, GREATER(own->radius, their->radius) / 2);
        if (stroke < nearest && stroke < GREATER(widest, 2 * blur) &&
            centres_apart(claim, other) <= blur &&
            (their->sign != own->sign || is_mixed(claim) || is_mixed(other)) &&
            edge_in_all(other) > STRENGTH_SHARE * edge_in_all(claim)) {
            partner = other;
            nearest = stroke;
        }
    }
    return partner;
}

static double score_of(Choice *choice, const Claim *claim)
{
    return claim_score(claim, kin_of(choice, claim) > 0);
}

/*
 * Gives a claim its circle, if that is one that the query asks for. A ring's is along the middle of
 * its stroke, and belongs to its outer edge.
 */
static void find_circle(Choice *choice, Claim *claim)
{
    Claim *partner = partner_of(choice, claim);
    if (partner_of(choice, partner) != claim)
        partner = claim;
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
                     GREATER(score_of(choice, claim), score_of(choice, partner))};
    const CircleQuery *query = choice->query;
    if (inner->radius <= outer->radius && circle.score >= query->min_score &&
        radius >= query->min_radius && radius <= query->max_radius &&
        query->polarity != (outer->sign > 0 ? CIRCLES_LIGHT : CIRCLES_DARK))
        claim->circle = circle;
}

/* The score decides, unless two rims are about as clear. Then the outer one does. */
static double prominence(const Circle *circle)
{
    return circle->score * sqrt(sqrt(circle->radius));
}

/*
 * Whether another circle stands for its object. Of rims whose centres are within the middle half of
 * each, that is the most prominent. And among several objects of
 * one size, what lies inside one is a part of it, such as a glint or a hole.
 */
static bool is_part_of_other(Choice *choice, Claim *claim)
{
    const Circle *own = &claim->circle;
    bool is = false;
    for (uint32_t k = find_near(choice, claim); k-- > 0;) {
        const Claim *other = choice->near[k];
        const Circle *their = &other->circle;
        double lead = prominence(their) - prominence(own);
        double apart = centres_apart(claim, other);
        is |= (lead > 0 || (lead == 0 && other < claim)) &&
              (apart < LESSER(own->radius, their->radius) / 2 ||
               (apart + own->radius < their->radius && kin_of(choice, other) > 0));
    }
    return is;
}

/*
 * A disc inside a pack may show too little edge for the vote. But its neighbours lack theirs where
 * it touches them, so one is tried wherever nothing explains a miss. And close rims make one peak,
 * so those within a cell of the vote are tried on the finest level: if all are wanted, or if this
 * one may have strayed between the edges of a stroke.
 */
static void propose_near(Choice *choice, const Claim *claim, Hoops *more)
{
    const Rim *rim = claim->rim;
    for (int32_t ray = 0; claim->hidden && kin_of(choice, claim) && ray < rim->rays; ray++) {
        Hoop hoop = rim->hoop;
        hoop.centre = along_ray(&hoop, ray_direction(ray, rim->rays), hoop.radius);
        hoop.reach *= 2;
        if (!((rim->sets[HIT] | claim->hidden) >> ray & 1))
            (void)APPEND(choice->host, *more, hoop);
    }
    bool has_more_rims = claim->circle.score > 0 && is_mixed(claim);
    has_more_rims |= claim->is_sure && choice->query->rims == RIMS_ALL;
    Hoop hoop = claim->hoop;
    float cell = hoop.radius / FIRST_RADIUS;
    hoop.reach = SLACK;
    for (hoop.radius -= cell; has_more_rims && hoop.radius < claim->hoop.radius + cell;
         hoop.radius += hoop.reach) {
        hoop.sign = -hoop.sign;
        (void)APPEND(choice->host, *more, hoop);
    }
}

static int compare_claims(const void *left, const void *right)
{
    const Claim *a = left;
    const Claim *b = right;
    return COMPARE_OR(b->priority, a->priority,
                      memcmp((const char *)a->rim, (const char *)b->rim, sizeof(Rim)));
}

bool choose_circles(Workspace *host, const Image *scene, Rims rims, const CircleQuery *query,
                    Detections *circles, Hoops *more)
{
    Choice *choice = CREATE(host, Choice, host, query, (double)scene->width * scene->height,
                            (float)GREATER(scene->width, scene->height) / GRID_SIDE,
                            .near = ALLOCATE(host, Claim *, rims.count));
    *circles = (Detections){.items = ALLOCATE(host, Circle, rims.count)};
    if (!choice || !circles->items || !RESERVE(host, choice->claims, rims.count))
        return false;
    for (uint32_t i = 0; i < rims.count && is_running(host); i++) {
        Claim *claim = &choice->claims.items[choice->claims.count];
        *claim = claim_of(&rims.items[i]);
        /* One with less would not pass even if it were expected and mostly hidden. */
        choice->claims.count += claim_evidence(claim, 0) > LEAST_SIGNIFICANCE / 2;
    }
    if (!SORT(host, choice->claims, compare_claims))
        return false;
    while (keep_meaningful(choice))
        continue;
    FOR_EACH_CLAIM (claim, choice)
        if (claim->is_kept)
            find_circle(choice, claim);
    FOR_EACH_CLAIM (claim, choice) {
        if (claim->is_kept && more)
            propose_near(choice, claim, more);
        if (claim->circle.score > 0 &&
            (query->rims == RIMS_ALL || !is_part_of_other(choice, claim)))
            ((Circle *)circles->items)[circles->count++] = claim->circle;
    }
    return is_running(host);
}
