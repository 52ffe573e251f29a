/*
 * Each leg is one search, in a corridor if there is a hierarchy (corridor.c).
 *
 * A stop does not excuse a turn. If it lies on a junction, or within a long restriction, how the
 * route may go on depends on how it arrived, and the cheapest arrival need not be the best. So each
 * past that a route can have at a stop gets a visit of its own, and the next leg sets out from all
 * of them. That is Viterbi's algorithm. Nearly every stop has just one visit.
 */
#include "graph/routes/route.h"

#include "engine/growing_list.h"
#include "engine/sort.h"
#include "graph/routes/trace.h"

/* The best way to one stop with one past. */
typedef struct Visit {
    uint32_t past;
    uint32_t previous; /* the visit of the stop before */
    double distance;
    Range stretches; /* of its last leg */
} Visit;

typedef struct Trip {
    const Streets *streets;
    Workspace *host;
    Route *route;
    uint32_t leg;
    Scratch visits; /* of Visit, by stop */
    size_t visit_count;
    Scratch stretches; /* of Stretch, for all visits */
    size_t stretch_count;

    Links departures;  /* from all visits of the stop at hand */
    Scratch seeds;     /* of Reached: their states, and the totals there */
    Scratch visits_of; /* of uint32_t: the visit that each sets out from */
    Links arrivals;
    Scratch finishes; /* of Finish */
    Scratch goals;    /* of Reached */
    Corridor corridor;
} Trip;

/* One way to finish a leg. They are sorted, so that those with one past lie together. */
typedef struct Finish {
    int64_t past_name;
    int64_t state_name;
    uint32_t past;
    uint32_t arrival; /* NO_ARC for one that stays on the arc of its departure */
    uint32_t departure;
    uint32_t passage; /* of the next stop, for that */
} Finish;

static Visit *visit_at(const Trip *trip, size_t place)
{
    return (Visit *)trip->visits.memory + place;
}

static bool add_visit(Trip *trip, Visit visit)
{
    size_t count = trip->visit_count;
    if (!ROOM_FOR_ONE(trip->host, &trip->visits, Visit, count))
        return false;
    *visit_at(trip, trip->visit_count++) = visit;
    return true;
}

static bool set_out(Trip *trip, const Site *stop, Range visits)
{
    Links *departures = &trip->departures;
    departures->count = 0;
    for (size_t place = visits.begin; place < visits.end; place++) {
        size_t first = departures->count;
        if (!list_departures(trip->streets, stop, visit_at(trip, place)->past, departures))
            return false;
        Reached *seeds = EXTEND(trip->host, &trip->seeds, Reached, first, departures->count);
        uint32_t *visits_of =
            EXTEND(trip->host, &trip->visits_of, uint32_t, first, departures->count);
        if (!seeds || !visits_of)
            return false;
        for (size_t i = first; i < departures->count; i++) {
            seeds[i] = ends_of(departures).items[i];
            seeds[i].distance += visit_at(trip, place)->distance;
            visits_of[i] = (uint32_t)place;
        }
    }
    return true;
}

static uint32_t visit_of(const Trip *trip, size_t departure)
{
    return ((const uint32_t *)trip->visits_of.memory)[departure];
}

static int64_t name_of(const Trip *trip, uint32_t state)
{
    return state == NO_PAST ? 0 : trip->streets->terrain.adjacency.graph.vertex_ids[state];
}

static int compare_finishes(const void *left, const void *right)
{
    const Finish *a = left;
    const Finish *b = right;
    return COMPARE_OR(a->past_name, b->past_name,
                      COMPARE_OR(a->past, b->past, COMPARE(a->state_name, b->state_name)));
}

/* At the last stop the past does not matter. */
static bool list_finishes(Trip *trip, const Site *stop, bool is_last, size_t *count)
{
    const Streets *streets = trip->streets;
    trip->arrivals.count = *count = 0;
    if (!list_arrivals(streets, stop, &trip->arrivals))
        return false;
    Finish *finishes = SCRATCH(trip->host, &trip->finishes, Finish,
                               trip->arrivals.count + trip->departures.count * stop->passage_count);
    if (!finishes)
        return false;
    for (uint32_t departure = 0; departure < trip->departures.count; departure++)
        for (uint32_t passage = 0; passage < stop->passage_count; passage++) {
            const Passage *from = &link_at(&trip->departures, departure)->along;
            uint32_t state = ends_of(&trip->departures).items[departure].vertex;
            if (cost_along(streets, from, &stop->passages[passage]) != INFINITE_COST)
                finishes[(*count)++] =
                    (Finish){.past = streets->turns && state != from->arc ? state : NO_PAST,
                             NO_ARC,
                             departure,
                             passage};
        }
    for (uint32_t arrival = 0; arrival < trip->arrivals.count; arrival++)
        finishes[(*count)++] =
            (Finish){.state_name = name_of(trip, ends_of(&trip->arrivals).items[arrival].vertex),
                     link_at(&trip->arrivals, arrival)->past,
                     arrival};
    for (Finish *finish = finishes; finish < finishes + *count; finish++) {
        finish->past = is_last ? NO_PAST : finish->past;
        finish->past_name = name_of(trip, finish->past);
    }
    return sort_items(trip->host, finishes, *count, sizeof *finishes, compare_finishes);
}

static Stretch *add_stretches(Trip *trip, size_t count)
{
    size_t first = trip->stretch_count;
    Stretch *all = EXTEND(trip->host, &trip->stretches, Stretch, first, first + count);
    trip->stretch_count += count;
    return all ? all + first : NULL;
}

static double total_along(const Trip *trip, const Site *stop, const Finish *finish, double *cost)
{
    *cost = cost_along(trip->streets, &link_at(&trip->departures, finish->departure)->along,
                       &stop->passages[finish->passage]);
    return visit_at(trip, visit_of(trip, finish->departure))->distance + *cost;
}

static bool write_along(Trip *trip, const Site *stop, const Finish *finish, Visit *visit)
{
    const Passage *from = &link_at(&trip->departures, finish->departure)->along;
    Stretch *stretch = add_stretches(trip, 1);
    if (!stretch)
        return false;
    *stretch = (Stretch){trip->leg, from->arc, from->fraction,
                         .to_fraction = stop->passages[finish->passage].fraction};
    stretch->distance = total_along(trip, stop, finish, &stretch->cost);
    visit->previous = visit_of(trip, finish->departure);
    return true;
}

/* The path is written from its end. */
static bool write_path(Trip *trip, const Finish *finish, Visit *visit)
{
    const Corridor *corridor = &trip->corridor;
    Parent *parents = choose_parents(trip->streets, corridor,
                                     (ReachedList){trip->seeds.memory, trip->departures.count});
    if (!parents)
        return false;
    Reached goal = ends_of(&trip->arrivals).items[finish->arrival];
    const Parent *last = parent_of(corridor, parents, goal.vertex);
    const Parent *first = last;
    while (first->moves > 0)
        first = parent_of(corridor, parents, first->tail);
    uint32_t departure = first->move.arc;
    const Passage *from = &link_at(&trip->departures, departure)->along;
    const Passage *to = &link_at(&trip->arrivals, finish->arrival)->along;
    Stretch *stretch =
        add_stretches(trip, (from->arc != NO_ARC) + last->moves + (to->arc != NO_ARC));
    if (!stretch)
        return false;
    if (from->arc != NO_ARC)
        *stretch++ = (Stretch){trip->leg,
                               from->arc,
                               from->fraction,
                               NAN,
                               ends_of(&trip->departures).items[departure].distance,
                               ((const Reached *)trip->seeds.memory)[departure].distance};
    for (const Parent *step = last; step != first; step = parent_of(corridor, parents, step->tail))
        stretch[step->moves - 1] =
            (Stretch){trip->leg,       arc_of_move(trip->streets, step->move),      NAN, NAN,
                      step->move.cost, corridor_distance(corridor, step->move.head)};
    if (to->arc != NO_ARC)
        stretch[last->moves] =
            (Stretch){trip->leg, to->arc, NAN, to->fraction, goal.distance, visit->distance};
    visit->previous = visit_of(trip, departure);
    RELEASE(trip->host, parents);
    return true;
}

/* Adds a visit by the best of the finishes, which have one past, if any of them can be reached. */
static bool visit_stop(Trip *trip, const Site *stop, const Finish *finishes, size_t count)
{
    Reached *goals = SCRATCH(trip->host, &trip->goals, Reached, count);
    if (!goals)
        return false;
    Terrain terrain = trip->streets->terrain;
    Visit visit = {finishes->past, .distance = INFINITE_COST, {.begin = trip->stretch_count}};
    const Finish *best = NULL;
    size_t goal_count = 0;
    for (const Finish *finish = finishes; finish < finishes + count; finish++) {
        double total = finish->arrival == NO_ARC ? total_along(trip, stop, finish, &(double){0})
                                                 : INFINITE_COST;
        best = total < visit.distance ? finish : best;
        visit.distance = LESSER(total, visit.distance);
        if (finish->arrival != NO_ARC)
            goals[goal_count++] = ends_of(&trip->arrivals).items[finish->arrival];
    }
    if (goal_count > 0) {
        terrain.max_distance = LESSER(terrain.max_distance, visit.distance);
        CorridorEnds ends = {
            {trip->seeds.memory, trip->departures.count}, {goals, goal_count}, false};
        if (!corridor_find(trip->host, &terrain, ends, &trip->corridor))
            return false;
        trip->route->settled += trip->corridor.count;
    }
    for (const Finish *finish = finishes; finish < finishes + count; finish++) {
        if (finish->arrival == NO_ARC)
            continue;
        double total = corridor_distance(&trip->corridor, goals->vertex) + goals->distance;
        best = total < visit.distance ? finish : best;
        visit.distance = LESSER(total, visit.distance);
        goals++;
    }
    if (!best || visit.distance > trip->streets->terrain.max_distance)
        return true;
    if (!(best->arrival == NO_ARC ? write_along(trip, stop, best, &visit)
                                  : write_path(trip, best, &visit)))
        return false;
    visit.stretches.end = trip->stretch_count;
    return add_visit(trip, visit);
}

/* Adds the visits of the next stop. */
static bool find_leg(Trip *trip, const Site *from, const Site *to, Range visits, bool is_last)
{
    if (from->vertex != NO_VERTEX && from->vertex == to->vertex) {
        for (size_t place = visits.begin; place < visits.end; place++)
            if (!add_visit(trip, (Visit){visit_at(trip, place)->past, place,
                                         .distance = visit_at(trip, place)->distance}))
                return false;
        return true;
    }
    size_t count;
    if (!set_out(trip, from, visits) || !list_finishes(trip, to, is_last, &count))
        return false;
    const Finish *finishes = trip->finishes.memory;
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        while (end < count && finishes[end].past == finishes[begin].past)
            end++;
        if (!visit_stop(trip, to, finishes + begin, end - begin))
            return false;
    }
    return true;
}

static bool write_route(const Trip *trip, Range last_visits)
{
    Route *route = trip->route;
    const Visit *last = visit_at(trip, last_visits.begin);
    for (size_t place = last_visits.begin; place < last_visits.end; place++)
        last = visit_at(trip, place)->distance < last->distance ? visit_at(trip, place) : last;
    const Visit *start = visit_at(trip, 0);
    for (const Visit *visit = last; visit != start; visit = visit_at(trip, visit->previous))
        route->count += visit->stretches.end - visit->stretches.begin;
    Stretch *stretches = SCRATCH(trip->host, &route->stretches, Stretch, route->count);
    size_t next = route->count;
    for (const Visit *visit = last; stretches && visit != start;
         visit = visit_at(trip, visit->previous))
        for (size_t place = visit->stretches.end; place > visit->stretches.begin;)
            stretches[--next] = ((const Stretch *)trip->stretches.memory)[--place];
    return stretches != NULL;
}

bool route_find(const Streets *streets, SiteList stops, Route *route)
{
    *route = (Route){.stretches = route->stretches};
    Trip trip = {streets, streets->assignment->host, .route = route};
    Range visits = {0, 1};
    bool done = add_visit(&trip, (Visit){.past = NO_PAST});
    for (; done && visits.begin < visits.end && trip.leg + 1 < stops.count; trip.leg++) {
        done = find_leg(&trip, &stops.items[trip.leg], &stops.items[trip.leg + 1], visits,
                        trip.leg + 2 == stops.count) &&
               monitor_running(workspace_monitor(trip.host));
        visits = (Range){visits.end, trip.visit_count};
        route->legs_found += visits.begin < visits.end;
    }
    done = done && (visits.begin == visits.end || write_route(&trip, visits));
    RELEASE(trip.host, trip.visits.memory, trip.stretches.memory, trip.seeds.memory,
            trip.visits_of.memory, trip.finishes.memory, trip.goals.memory);
    links_release(streets, &trip.departures);
    links_release(streets, &trip.arrivals);
    corridor_release(trip.host, &trip.corridor);
    return done;
}
