/*
 * A site in the middle of an edge is not made a vertex, since the graph and its hierarchy are
 * shared and must not change. Instead a search begins at the states where the arcs through the site
 * end, with the cost of the rest of those arcs. It ends at the states from which such an arc can be
 * entered, and adds the cost of its first part. Those are the site's links.
 *
 * That leaves out one route: that which stays on one arc, from a site to another further along.
 * Callers look at it separately, with cost_along.
 */
#include "graph/routes/streets.h"

#include "engine/algorithm/accept.h"
#include "engine/growing_list.h"
#include "graph/paths/upkeep.h"
#include "graph/prepared.h"

bool accepts_travel(const JobOrder *order, const TravelRules *rules)
{
    const EdgeLayout *layout = (const EdgeLayout *)order->parameters;
    return accepts_edges(order) && accepts_restrictions(order) && layout->id_column != NO_COLUMN &&
           !is_text_column(input_shape(order, GRAPH_EDGES), EDGE_SOURCE) &&
           layout->negative != NEGATIVE_ALLOW && rules->u_turn_cost >= 0 &&
           rules->max_distance >= 0 && is_flag(&rules->skips_stray_restrictions);
}

bool streets_open(Streets *streets, Assignment *assignment, const TravelRules *rules,
                  const int64_t *excluded)
{
    const Restrictions *restrictions = assignment->prepared[GRAPH_RESTRICTIONS];
    *streets =
        (Streets){assignment, rules, graph_on_host(assignment), .hierarchy_price_ms = INFINITY};
    if (!streets->plain)
        return false;
    if (restrictions && restrictions->prefixes[NO_PREFIX].child_count > 0 &&
        !((streets->turns = turn_graph_of(assignment, rules)) &&
          report_strays(assignment, &streets->turns->strays, rules->skips_stray_restrictions)))
        return false;
    streets->terrain =
        (Terrain){.drift = &no_drift,
                  .adjacency.graph = streets->turns ? streets->turns->states : *streets->plain,
                  .exclusions = {INFINITE_COST, excluded, rules->excluded_count},
                  .max_distance = rules->max_distance,
                  .budget = UINT64_MAX};
    return true;
}

bool streets_find_hierarchy(Streets *streets, SearchMethod method)
{
    Terrain found = {0};
    if (!terrain_find(streets->assignment, method, &found, &streets->hierarchy_price_ms))
        return false;
    streets->hierarchy = found.hierarchy;
    streets->has_its_costs =
        found.hierarchy && found.drift->count == 0 && streets->rules->excluded_count == 0;
    /* A ban that has been lifted may shorten a route by any amount. */
    bool can_guide = found.hierarchy && found.drift->count <= MAX_DRIFTED_ARCS &&
                     found.drift->slack != INFINITE_COST;
    streets->terrain.hierarchy = can_guide ? found.hierarchy : NULL;
    streets->terrain.drift = can_guide ? found.drift : &no_drift;
    return true;
}

void streets_count_time(const Streets *streets, double ms, uint64_t settled)
{
    if (streets->hierarchy_price_ms < INFINITY &&
        (streets->assignment->index || settled > STATES_PER_GUIDED_ROUTE))
        assignment_owe_index(streets->assignment, &hierarchy_type, ms, streets->hierarchy_price_ms);
}

static bool is_closed(const Streets *streets, uint32_t arc)
{
    return excludes_edge_of(streets->plain, &streets->terrain.exclusions, arc);
}

/* Of several rows with one id and the same ends, the cheapest counts. */
void site_add_passage(Site *site, const Streets *streets, EdgePoint point, bool is_backward)
{
    const Graph *plain = streets->plain;
    uint32_t tail = point.ends[is_backward];
    uint32_t best = NO_ARC;
    if (tail == NO_VERTEX)
        return;
    for (uint32_t arc = plain->first_arc[tail]; arc < plain->first_arc[tail + 1]; arc++)
        if (arc_has_id(plain, arc) && plain->edge_ids[arc] == point.id &&
            plain->heads[arc] == point.ends[!is_backward] &&
            arc_has_flag(plain, arc, ARC_RUNS_BACKWARD) == is_backward &&
            (best == NO_ARC || arc_cost(plain, arc) < arc_cost(plain, best)))
            best = arc;
    if (best != NO_ARC && site->passage_count < MAX_PASSAGES && !is_closed(streets, best))
        site->passages[site->passage_count++] =
            (Passage){tail, best, is_backward ? 1 - point.share : point.share, point.fraction, 0};
}

static bool add_link(const Streets *streets, Links *links, Reached end, Link link)
{
    Workspace *host = streets->assignment->host;
    size_t count = links->count;
    if (!ROOM_FOR_ONE(host, &links->ends, Reached, count) ||
        !ROOM_FOR_ONE(host, &links->links, Link, count))
        return false;
    ((Reached *)links->ends.memory)[count] = end;
    ((Link *)links->links.memory)[links->count++] = link;
    return true;
}

static bool link_in_place(const Streets *streets, Links *links, uint32_t state)
{
    return add_link(streets, links, (Reached){state, 0},
                    (Link){{.arc = NO_ARC}, streets->turns ? state : NO_PAST});
}

static double cost_ahead(const Streets *streets, const Passage *passage)
{
    return (1 - passage->share) * arc_cost(streets->plain, passage->arc);
}

static bool link_ahead(const Streets *streets, Links *links, Passage along, uint32_t past)
{
    const TurnGraph *turns = streets->turns;
    uint32_t state = !turns ? streets->plain->heads[along.arc]
                     : past != NO_PAST && arc_of_state(turns, past) == along.arc ? past
                                                                                 : along.arc;
    return add_link(streets, links, (Reached){state, along.detour + cost_ahead(streets, &along)},
                    (Link){along, NO_PAST});
}

/* A route may turn round at a stop, and then begins afresh. */
static bool leave_vertex(const Streets *streets, uint32_t vertex, uint32_t past, Links *links)
{
    const Graph *plain = streets->plain;
    const TurnGraph *turns = streets->turns;
    if (!turns)
        return link_in_place(streets, links, vertex);
    for (uint32_t arc = plain->first_arc[vertex]; arc < plain->first_arc[vertex + 1]; arc++) {
        bool is_fresh = past == NO_PAST ||
                        arc_has_flag(&turns->states, turn_onto(turns, plain, past, vertex, arc),
                                     TURN_IS_U_TURN);
        if (is_fresh && !is_closed(streets, arc) &&
            !link_ahead(streets, links, (Passage){vertex, arc, 0, NAN, 0}, NO_PAST))
            return false;
    }
    return past == NO_PAST || link_in_place(streets, links, past);
}

bool list_departures(const Streets *streets, const Site *site, uint32_t past, Links *links)
{
    for (uint32_t i = 0; i < site->passage_count; i++)
        if (!link_ahead(streets, links, site->passages[i], past))
            return false;
    return site->vertex == NO_VERTEX || leave_vertex(streets, site->vertex, past, links);
}

static bool enter_passage(const Streets *streets, Passage along, Links *links)
{
    const TurnGraph *turns = streets->turns;
    double cost = along.share * arc_cost(streets->plain, along.arc) + along.detour;
    if (!turns)
        return add_link(streets, links, (Reached){along.tail, cost}, (Link){along, NO_PAST});
    for (uint32_t i = turns->first_arrival[along.tail]; i < turns->first_arrival[along.tail + 1];
         i++) {
        uint32_t turn = turn_onto(turns, streets->plain, turns->arrivals[i], along.tail, along.arc);
        uint32_t after = turns->states.heads[turn];
        double penalty = penalty_of(turns, turn);
        if (penalty != INFINITE_COST &&
            !add_link(streets, links, (Reached){turns->arrivals[i], penalty + cost},
                      (Link){along, after == along.arc ? NO_PAST : after}))
            return false;
    }
    return true;
}

bool list_arrivals(const Streets *streets, const Site *site, Links *links)
{
    const TurnGraph *turns = streets->turns;
    uint32_t vertex = site->vertex;
    for (uint32_t i = 0; i < site->passage_count; i++)
        if (!enter_passage(streets, site->passages[i], links))
            return false;
    if (vertex == NO_VERTEX || !turns)
        return vertex == NO_VERTEX || link_in_place(streets, links, vertex);
    for (uint32_t i = turns->first_arrival[vertex]; i < turns->first_arrival[vertex + 1]; i++)
        if (!link_in_place(streets, links, turns->arrivals[i]))
            return false;
    return true;
}

bool list_overshoots(const Streets *streets, const Site *site, Links *links)
{
    const TurnGraph *turns = streets->turns;
    for (const Passage *own = site->passages; own < site->passages + site->passage_count; own++) {
        const uint32_t *first = &turns->first_arrival[streets->plain->heads[own->arc]];
        for (uint32_t i = first[0]; i < first[1]; i++)
            if (arc_of_state(turns, turns->arrivals[i]) == own->arc &&
                !add_link(streets, links,
                          (Reached){turns->arrivals[i], own->detour - cost_ahead(streets, own)},
                          (Link){*own, NO_PAST}))
                return false;
    }
    return true;
}

void links_release(const Streets *streets, const Links *links)
{
    RELEASE(streets->assignment->host, links->ends.memory, links->links.memory);
}
