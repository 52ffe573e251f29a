/* Which round of a lane follows which. One thread does this, between the rounds. */
#pragma once

#include "graph/betweenness/lane.h"

/* If a search has reached one vertex in this many, reading them all in order is the quicker way. */
#define SWEEP_FROM_ONE_IN 4

PORTABLE void plan_round(Lane *lane, Stage stage, const uint32_t *vertices, uint32_t count)
{
    lane->round.stage = stage;
    lane->round.vertices = vertices;
    lane->round.count = count;
}

PORTABLE void plan_sweep(const Brandes *brandes, const LaneView *view, Lane *lane, Stage stage)
{
    uint32_t vertices = brandes->links.out.vertex_count;
    if (lane->tallies.reached >= vertices / SWEEP_FROM_ONE_IN)
        plan_round(lane, stage, NULL, vertices);
    else
        plan_round(lane, stage, list_of(view, LIST_REACHED), lane->tallies.reached);
}

PORTABLE void plan_from_source(const LaneView *view, Lane *lane, Stage stage)
{
    list_of(view, LIST_REACHED)[0] = lane->round.source;
    lane->tallies.reached = 1;
    plan_round(lane, stage, list_of(view, LIST_REACHED), 1);
}

/* Arcs are counted in ones, so that is their window. */
PORTABLE double least_window_of(const Brandes *brandes, const Lane *lane)
{
    return lane->round.counts_free_arcs ? 1 : brandes->least_window;
}

PORTABLE void begin_relaxing(const Brandes *brandes, const LaneView *view, Lane *lane,
                             bool counts_free_arcs)
{
    uint32_t source = lane->round.source;
    *(counts_free_arcs ? &view->free_arcs[source] : &view->visits[source].distance) = 0;
    lane->round.counts_free_arcs = counts_free_arcs;
    lane->round.number++;
    lane->round.near_limit = lane->window = least_window_of(brandes, lane);
    lane->relaxed = 0;
    plan_from_source(view, lane, STAGE_RELAX);
}

PORTABLE void begin_counting(const LaneView *view, Lane *lane)
{
    list_of(view, LIST_LEVELS)[0] = lane->level = 0;
    plan_from_source(view, lane, STAGE_COUNT_PATHS);
}

PORTABLE void take_source(const Brandes *brandes, const LaneView *view, Lane *lane)
{
    if (lane->has_source)
        atomic_add32(&brandes->status->finished, 1);
    uint32_t place = atomic_add32(&brandes->status->taken, 1);
    lane->has_source = place < brandes->source_count;
    if (!lane->has_source) {
        plan_round(lane, STAGE_DONE, NULL, 0);
        return;
    }
    lane->round.source = brandes->sources[place];
    lane->round.number = 0;
    if (view->depths) {
        view->depths[lane->round.source] = 0;
        begin_counting(view, lane);
    } else {
        begin_relaxing(brandes, view, lane, false);
    }
}

/*
 * The window widens while reading the far list costs more than the work that it yields. After a
 * refill that has found nothing, the next one starts from the nearest vertex.
 */
PORTABLE void plan_refill(const Brandes *brandes, const LaneView *view, Lane *lane)
{
    Round *round = &lane->round;
    Tallies *tallies = &lane->tallies;
    bool found_nothing = round->stage == STAGE_REFILL;
    if (!found_nothing)
        lane->window = tallies->far > 2 * lane->relaxed
                           ? 2 * lane->window
                           : GREATER(lane->window / 2, least_window_of(brandes, lane));
    round->settled_limit = round->near_limit;
    round->near_limit = (found_nothing ? tallies->least_far : round->near_limit) + lane->window;
    plan_round(lane, STAGE_REFILL, next_far_list(view), tallies->far);
    round->far_side ^= 1;
    tallies->far = 0;
    tallies->least_far = INFINITE_COST;
    lane->relaxed = 0;
}

PORTABLE void go_on_relaxing(const Brandes *brandes, const LaneView *view, Lane *lane)
{
    Tallies *tallies = &lane->tallies;
    if (tallies->near > 0) {
        plan_round(lane, STAGE_RELAX, next_near_list(view), tallies->near);
        lane->round.number++;
        lane->relaxed += tallies->near;
        tallies->near = 0;
    } else if (tallies->far > 0) {
        plan_refill(brandes, view, lane);
    } else if (view->free_arcs && !lane->round.counts_free_arcs) {
        begin_relaxing(brandes, view, lane, true);
    } else {
        plan_sweep(brandes, view, lane, STAGE_COUNT_PREDECESSORS);
    }
}

/* The view is that of the round that has just ended. */
PORTABLE void plan_next_round(const Brandes *brandes, const LaneView *view, Lane *lane)
{
    const uint32_t *reached = list_of(view, LIST_REACHED);
    uint32_t *level_starts = list_of(view, LIST_LEVELS);
    switch (lane->round.stage) {
    case STAGE_CLEAR:
        take_source(brandes, view, lane);
        break;
    case STAGE_RELAX:
    case STAGE_REFILL:
        go_on_relaxing(brandes, view, lane);
        break;
    case STAGE_COUNT_PREDECESSORS:
        begin_counting(view, lane);
        break;
    case STAGE_COUNT_PATHS: {
        uint32_t end = (uint32_t)(lane->round.vertices - reached) + lane->round.count;
        if (end == lane->tallies.reached) {
            lane->round.stage = STAGE_ADD_DEPENDENCIES;
            break;
        }
        level_starts[++lane->level] = end;
        plan_round(lane, STAGE_COUNT_PATHS, reached + end, lane->tallies.reached - end);
        break;
    }
    default:
        if (lane->level == 0) {
            plan_sweep(brandes, view, lane, STAGE_CLEAR);
            break;
        }
        const uint32_t *level = reached + level_starts[--lane->level];
        plan_round(lane, STAGE_ADD_DEPENDENCIES, level, (uint32_t)(lane->round.vertices - level));
    }
}
