/*
 * The few pairs of a source and a target that are nearest to each other.
 *
 * The distances of all pairs come first, since a matrix costs far less than its paths. They come by
 * source, and only the best of each source are kept: whenever twice as many as are wanted have
 * gathered, the worse half goes, and nothing as far as that is looked at again. Paths are then
 * found for the chosen pairs alone.
 *
 * As in pgRouting, a source that is also a target is its own nearest. That takes one of its places,
 * and has no rows.
 */
#include "engine/sort.h"
#include "graph/paths/itinerary.h"

/* The itinerary's waypoints are the pairs so far. Those from `first` on still compete. */
typedef struct Contest {
    Itinerary *itinerary;
    size_t places;
    size_t first;
    Waypoint last_placed; /* at an infinite distance until all places are taken */
} Contest;

static bool is_own(const Waypoint *pair)
{
    return pair->source == pair->target;
}

static int compare_pairs(const void *left, const void *right)
{
    const Waypoint *a = left;
    const Waypoint *b = right;
    if (a->distance != b->distance)
        return COMPARE(a->distance, b->distance);
    if (is_own(a) != is_own(b))
        return is_own(a) ? -1 : 1;
    return a->source != b->source ? COMPARE(a->source, b->source) : COMPARE(a->target, b->target);
}

static bool keep_best(Contest *contest, size_t places)
{
    Itinerary *itinerary = contest->itinerary;
    size_t count = itinerary->waypoint_count - contest->first;
    if (count == 0)
        return true;
    if (!sort_items(itinerary->host, waypoint_at(itinerary, contest->first), count,
                    sizeof(Waypoint), compare_pairs))
        return false;
    itinerary->waypoint_count = contest->first + LESSER(count, places);
    contest->last_placed = *waypoint_at(itinerary, itinerary->waypoint_count - 1);
    return true;
}

static bool end_round(Contest *contest)
{
    Itinerary *itinerary = contest->itinerary;
    if (!keep_best(contest, contest->places))
        return false;
    for (size_t place = contest->first; place < itinerary->waypoint_count; place++)
        if (!is_own(waypoint_at(itinerary, place)))
            *waypoint_at(itinerary, contest->first++) = *waypoint_at(itinerary, place);
    itinerary->waypoint_count = contest->first;
    contest->last_placed.distance = INFINITE_COST;
    return true;
}

static bool enter(void *context, const Waypoint *pair)
{
    Contest *contest = context;
    Itinerary *itinerary = contest->itinerary;
    bool is_next_round = itinerary->query->asked->nearness != NEAREST_TO_THE_TARGET &&
                         itinerary->waypoint_count > contest->first &&
                         waypoint_at(itinerary, contest->first)->source != pair->source;
    if (is_next_round && !end_round(contest))
        return false;
    if (compare_pairs(pair, &contest->last_placed) > 0)
        return true;
    return itinerary_add(itinerary, pair) &&
           (itinerary->waypoint_count - contest->first < 2 * contest->places ||
            keep_best(contest, contest->places));
}

JobResult *nearest_pairs_find(const Query *query)
{
    const PathParameters *asked = query->asked;
    Itinerary *nearest = itinerary_open(query);
    Contest contest = {nearest, asked->path_count, .last_placed.distance = INFINITE_COST};
    if (!nearest || !itinerary_measure(nearest, enter, &contest) || !end_round(&contest))
        return NULL;
    contest.first = 0;
    if (!keep_best(&contest, asked->nearness == NEAREST_OF_ALL ? contest.places : SIZE_MAX))
        return NULL;
    nearest->leg_count = nearest->waypoint_count;
    if (!(nearest->legs = ALLOCATE(nearest->host, Leg, nearest->leg_count)))
        return NULL;
    for (size_t i = 0; i < nearest->leg_count; i++) {
        const Waypoint *pair = waypoint_at(nearest, i);
        nearest->legs[i] = (Leg){pair->source, pair->target, {i, i + 1}};
    }
    return !format_has(&asked->format, FIELD_VERTEX) ||
                   itinerary_route(nearest, nearest->legs, nearest->leg_count, NULL)
               ? &nearest->result
               : NULL;
}
