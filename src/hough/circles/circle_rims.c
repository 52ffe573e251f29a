/*
 * Chooses the rims that are circles, by the test and the exclusion principle of significance.h.
 *
 * Rims take their edges in turn, the sharpest and most surprising first, and one is kept if what
 * is left to it is meaningful. That also drops repeats, and circles made of the arcs of others.
 *
 * The choice is made twice. A picture that surely shows several circles of one kind, by size,
 * contrast and sign, is likely to show more, and a rim of that kind is not one of every circle that
 * could have been tried. So the second time, such a rim is tested only against the places where
 * one could lie, and the bound on false alarms grows with the kind's count, as it does in Benjamini
 * and Hochberg's test. That finds the smallest colonies on a dish, but not the gleam on a sweet.
 *
 * Last, the two edges of a drawn ring become one circle, and the rims of one object one row.
 */
#include "hough/circles/circle_rims.h"

#include <stdlib.h>
#include <string.h>

#include "common/ordering.h"
#include "engine/sort.h"
#include "hough/circles/claims.h"
#include "hough/significance.h"

/* A circle can be fitted to any three samples, so they are no evidence for one of unknown kind. */
#define FREE_SAMPLES 3

#define MIN_KIN 3            /* two alike may be a coincidence, such as the holes of an 8 */
#define KIND_CLASSES 36      /* half octaves, of a radius or a strength, with a margin */
#define MIN_RING_BALANCE 0.6 /* a stroke's two edges are seen about as well as each other */

/* Neighbours are found by a grid, of which even the largest circle enters only so many cells. */
#define GRID_SIDE 64

typedef struct Entry {
    Claim *claim;
    uint32_t next; /* in its cell. Entries count from 1, and 0 ends a list. */
} Entry;

typedef struct Choice {
    Workspace *host;
    double pixels;
    float cell;
    Claim *kept;
    uint32_t kept_count;
    Claim **near; /* what find_near found */
    uint32_t visits;
    Scratch entries;
    uint32_t entry_count;
    uint32_t cells[GRID_SIDE][GRID_SIDE];
    /* How many sure circles are within a class of each sign, radius and strength. */
    uint32_t kin[2][KIND_CLASSES][KIND_CLASSES];
} Choice;

typedef struct CellBox {
    int32_t left, top, right, bottom;
} CellBox;

static CellBox cells_of(const Choice *choice, const Hoop *hoop)
{
    float reach = hoop->radius + hoop->reach + hoop->width;
    return (CellBox){clamp_index((int32_t)((hoop->centre.x - reach) / choice->cell), GRID_SIDE),
                     clamp_index((int32_t)((hoop->centre.y - reach) / choice->cell), GRID_SIDE),
                     clamp_index((int32_t)((hoop->centre.x + reach) / choice->cell), GRID_SIDE),
                     clamp_index((int32_t)((hoop->centre.y + reach) / choice->cell), GRID_SIDE)};
}

static bool keep_claim(Choice *choice, Claim claim)
{
    CellBox box = cells_of(choice, &claim.hoop);
    uint32_t most = choice->entry_count + (box.right - box.left + 1) * (box.bottom - box.top + 1);
    Entry *entries = EXTEND(choice->host, &choice->entries, Entry, choice->entry_count, most);
    Claim *kept = &choice->kept[choice->kept_count++];
    *kept = claim;
    for (int32_t y = box.top; entries && y <= box.bottom; y++)
        for (int32_t x = box.left; x <= box.right; x++) {
            entries[choice->entry_count] = (Entry){kept, choice->cells[y][x]};
            choice->cells[y][x] = ++choice->entry_count;
        }
    return entries != NULL;
}

/* Lists the other kept claims that may touch this one or lie in it, and returns how many. */
static uint32_t find_near(Choice *choice, Claim *claim)
{
    const Entry *entries = choice->entries.memory;
    CellBox box = cells_of(choice, &claim->hoop);
    uint32_t count = 0;
    claim->visit = ++choice->visits;
    for (int32_t y = box.top; y <= box.bottom; y++)
        for (int32_t x = box.left; x <= box.right; x++)
            for (uint32_t at = choice->cells[y][x]; at; at = entries[at - 1].next) {
                Claim *other = entries[at - 1].claim;
                if (other->visit != claim->visit)
                    choice->near[count++] = other;
                other->visit = claim->visit;
            }
    return count;
}

static int32_t class_of(float number)
{
    return clamp_index(floor_of_log2(GREATER(number * number, 1)), KIND_CLASSES - 2) + 1;
}

/* The count of its own kind, or of one that is some classes away. */
static uint32_t *kin_of(Choice *choice, const Claim *claim, int32_t larger, int32_t stronger)
{
    return &choice->kin[claim->hoop.sign > 0][class_of(claim->hoop.radius) + larger]
                       [class_of(claim->rim->strength) + stronger];
}

static bool has_kin(Choice *choice, const Claim *claim)
{
    return *kin_of(choice, claim, 0, 0) >= MIN_KIN;
}

static bool passes_test(Choice *choice, const Claim *claim)
{
    double log_tests = repeatable_log(choice->pixels * CLAIM_TESTS);
    if (is_meaningful(significance_of(log_tests, -claim_evidence(claim, FREE_SAMPLES))))
        return true;
    double places = choice->pixels / (claim->hoop.radius * claim->hoop.radius);
    return has_kin(choice, claim) &&
           is_meaningful(significance_of(repeatable_log(places / *kin_of(choice, claim, 0, 0)),
                                         -claim_evidence(claim, 0)));
}

static bool is_running(const Choice *choice)
{
    return monitor_running(workspace_monitor(choice->host));
}

/*
 * The claims are in the order in which they take their edges. One that has lost a third of its hits
 * no longer deserves its place, and joins the end of the queue, which has room for each twice.
 */
static bool keep_meaningful(Choice *choice, Claim *queue, uint32_t count)
{
    choice->kept_count = choice->entry_count = 0;
    memset(choice->cells, 0, sizeof choice->cells);
    for (uint32_t i = 0, end = count; i < end; i++) {
        Claim claim = queue[i];
        if (!passes_test(choice, &claim))
            continue;
        for (uint32_t k = find_near(choice, &claim); k-- > 0;)
            claim.hits &= ~hits_shared(&claim, choice->near[k]);
        claim_keep_hits(&claim, claim.hits);
        if (!is_running(choice))
            return false;
        if (!claim.hits || !passes_test(choice, &claim))
            continue;
        if (i < count && 3 * count_rays(claim.hits) < 2 * count_rays(claim.rim->hits))
            queue[end++] = claim;
        else if (!keep_claim(choice, claim))
            return false;
    }
    for (Claim *claim = choice->kept;
         claim < choice->kept + choice->kept_count && is_running(choice); claim++) {
        for (uint32_t k = find_near(choice, claim); k-- > 0;)
            claim->hidden |= rays_in_contact(claim, choice->near[k]) & ~claim->hits;
        claim->score = claim_score(claim, has_kin(choice, claim) ? 0 : FREE_SAMPLES);
    }
    return is_running(choice);
}

static void count_kin(Choice *choice)
{
    for (const Claim *claim = choice->kept; claim < choice->kept + choice->kept_count; claim++)
        for (int32_t larger = -1; larger <= 1 && claim->score >= DEFAULT_CIRCLE_SCORE; larger++)
            for (int32_t stronger = -1; stronger <= 1; stronger++)
                ++*kin_of(choice, claim, larger, stronger);
}

static bool are_seen_alike(const Claim *a, const Claim *b)
{
    int32_t first = count_rays(a->hits) * b->rim->rays;
    int32_t second = count_rays(b->hits) * a->rim->rays;
    return LESSER(first, second) > MIN_RING_BALANCE * GREATER(first, second);
}

/* Moves a rim to the middle of its stroke, if it has another edge. A ring has its outer sign. */
static void join_ring(Choice *choice, Claim *claim)
{
    Hoop *hoop = &claim->hoop;
    Claim *partner = NULL;
    float nearest = GREATER(LESSER(WIDEST_RING + 0.5F, hoop->radius / 2), 4 * hoop->width);
    for (uint32_t k = find_near(choice, claim); k-- > 0;) {
        Claim *other = choice->near[k];
        float stroke = fabsf(other->hoop.radius - hoop->radius);
        if (other->hoop.sign != hoop->sign && !other->is_ring && stroke < nearest &&
            distance_between(hoop->centre, other->hoop.centre) <= hoop->width + other->hoop.width &&
            are_seen_alike(claim, other)) {
            partner = other;
            nearest = stroke;
        }
    }
    if (!partner)
        return;
    const Hoop *other = &partner->hoop;
    hoop->sign = (hoop->radius > other->radius ? hoop : other)->sign;
    hoop->centre =
        (Vec2f){(hoop->centre.x + other->centre.x) / 2, (hoop->centre.y + other->centre.y) / 2};
    /* Blur moves each edge of a thin stroke away from its middle, by about its width. */
    float excess =
        (hoop->width * hoop->width - other->width * other->width) / (hoop->radius - other->radius);
    hoop->radius =
        (hoop->radius + other->radius - LESSER(GREATER(1.5F * excess, -nearest), nearest)) / 2;
    claim->score = GREATER(claim->score, partner->score);
    partner->score = 0;
    claim->is_ring = partner->is_ring = true;
}

/* Blur draws a curved edge inwards, by its variance over the diameter. The width overstates it. */
static Circle circle_of(const Claim *claim)
{
    const Hoop *hoop = &claim->hoop;
    double radius = hoop->radius + hoop->width * hoop->width / (3 * hoop->radius);
    return (Circle){hoop->centre.x, hoop->centre.y, radius, claim->score};
}

static bool is_asked_for(const Claim *claim, const CircleQuery *query)
{
    Circle circle = circle_of(claim);
    return circle.score > 0 && circle.score >= query->min_score &&
           circle.radius >= query->min_radius && circle.radius <= query->max_radius &&
           query->polarity != (claim->hoop.sign > 0 ? CIRCLES_LIGHT : CIRCLES_DARK);
}

/*
 * Rims are of one object if their centres are within the middle half of each. The one with the
 * most evidence stands for it, which of equally clear ones is the outermost.
 */
static bool has_better_rim(Choice *choice, Claim *claim, const CircleQuery *query)
{
    bool has = false;
    for (uint32_t k = find_near(choice, claim); k-- > 0;) {
        const Claim *other = choice->near[k];
        double lead = other->surprise * other->samples - claim->surprise * claim->samples;
        has |= (lead > 0 || (lead == 0 && other < claim)) && is_asked_for(other, query) &&
               distance_between(claim->hoop.centre, other->hoop.centre) <
                   LESSER(claim->hoop.radius, other->hoop.radius) / 2;
    }
    return has;
}

static int compare_claims(const void *left, const void *right)
{
    const Claim *a = left;
    const Claim *b = right;
    return COMPARE_OR(b->priority, a->priority,
                      memcmp((const char *)a->rim, (const char *)b->rim, sizeof(Rim)));
}

bool choose_circles(Workspace *host, const Image *scene, Rims rims, const CircleQuery *query,
                    Detections *circles)
{
    Choice *choice =
        CREATE(host, Choice, host, (double)scene->width * scene->height,
               (float)GREATER(scene->width, scene->height) / GRID_SIDE,
               ALLOCATE(host, Claim, rims.count), .near = ALLOCATE(host, Claim *, rims.count));
    Claim *claims = ALLOCATE(host, Claim, 2 * (size_t)rims.count);
    Circle *items = ALLOCATE(host, Circle, rims.count);
    if (!choice || !claims || !items)
        return false;
    uint32_t count = 0;
    for (uint32_t i = 0; i < rims.count && is_running(choice); i++) {
        claims[count] = claim_of(&rims.items[i]);
        count += is_meaningful(claim_evidence(&claims[count], 0));
    }
    if (!sort_items(host, claims, count, sizeof *claims, compare_claims) ||
        !keep_meaningful(choice, claims, count))
        return false;
    count_kin(choice);
    if (!keep_meaningful(choice, claims, count))
        return false;
    Claim *end = choice->kept + choice->kept_count;
    for (Claim *claim = choice->kept; claim < end && is_running(choice); claim++)
        if (!claim->is_ring)
            join_ring(choice, claim);
    *circles = (Detections){.items = items};
    for (Claim *claim = choice->kept; claim < end && is_running(choice); claim++)
        if (is_asked_for(claim, query) &&
            (query->rims == RIMS_ALL || !has_better_rim(choice, claim, query)))
            items[circles->count++] = circle_of(claim);
    return is_running(choice);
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
