/* The steps of brandes.c, which deal a lane's rounds out to teams, and their vertices to groups. */
#pragma once

#include "common/random.h"
#include "engine/pass.h"
#include "graph/betweenness/schedule.h"
#include "graph/betweenness/vertex_steps.h"

/* A thread takes a vertex with up to 4 batches of links, and a warp one with up to 8 of its own. */
#define MOST_LINKS_FOR_THREAD (4 * LINKS_AT_ONCE)
#define MOST_LINKS_FOR_WARP (8 * LINKS_AT_ONCE * WARP_THREADS)

/* About a millisecond's worth, between two looks at the monitor. */
#define VERTICES_PER_CHECK 1024

/* However small a round is, a GPU's team spends as long on it as on a full batch of links. */
#define WORK_PER_ROUND GPU_OR_CPU((LINKS_AT_ONCE * TEAM_THREADS), LINKS_AT_ONCE)

/* Roughly the vertices and links that a round looks at. */
PORTABLE uint64_t work_of(const Brandes *brandes, const Round *round)
{
    return WORK_PER_ROUND +
           round->count * (follows_links(round->stage) ? brandes->work_per_vertex : 1);
}

PORTABLE bool is_wide_round(const Brandes *brandes, const Round *round)
{
    uint64_t most_links = (uint64_t)round->count * brandes->links.largest_degree;
    most_links = follows_links(round->stage) ? LESSER(most_links, brandes->links.out.arc_count) : 0;
    return GREATER(most_links, round->count) >= brandes->wide_from;
}

PORTABLE uint32_t vertex_in_round(const Round *round, uint32_t place)
{
    return round->vertices ? round->vertices[place] : place;
}

#ifdef __CUDA_ARCH__
/* Each thread of the team brings a vertex, or NO_VERTEX. */
static __device__ __forceinline__ void visit_in_groups(const Brandes *brandes, const LaneView *view,
                                                       uint32_t vertex)
{
    const Links *links = &brandes->links;
    bool all_are_small = links->largest_degree <= MOST_LINKS_FOR_THREAD;
    uint32_t degree = vertex == NO_VERTEX || all_are_small ? 0 : links_at(links, vertex);
    if (vertex != NO_VERTEX && degree <= MOST_LINKS_FOR_THREAD)
        visit_vertex(brandes, view, vertex, Group{0, 1});

    bool is_hub = degree > MOST_LINKS_FOR_WARP;
    for (unsigned owners = __ballot_sync(~0U, degree > MOST_LINKS_FOR_THREAD && !is_hub); owners;
         owners &= owners - 1)
        visit_vertex(brandes, view, __shfl_sync(~0U, vertex, __ffs((int)owners) - 1),
                     Group{threadIdx.x % WARP_THREADS, WARP_THREADS});
    if (links->largest_degree <= MOST_LINKS_FOR_WARP)
        return;

    __shared__ uint32_t hubs[TEAM_THREADS];
    hubs[threadIdx.x] = is_hub ? vertex : NO_VERTEX;
    if (!__syncthreads_or(is_hub))
        return;
    for (unsigned owner = 0; owner < TEAM_THREADS; owner++)
        if (hubs[owner] != NO_VERTEX)
            visit_vertex(brandes, view, hubs[owner], Group{threadIdx.x, TEAM_THREADS});
    __syncthreads();
}
#endif

/*
 * Hubs tend to be neighbours in a list, so its vertices are dealt out in turn, to the teams and
 * then to a team's warps. False if the job has stopped.
 */
PORTABLE bool visit_share(const Brandes *brandes, const LaneView *view, uint32_t team,
                          uint32_t teams)
{
    const Round *round = &view->round;
#ifdef __CUDA_ARCH__
    uint32_t turn = brandes->links.largest_degree <= MOST_LINKS_FOR_THREAD
                        ? threadIdx.x
                        : threadIdx.x % WARP_THREADS * (TEAM_THREADS / WARP_THREADS) +
                              threadIdx.x / WARP_THREADS;
    for (uint32_t first = team; first < round->count; first += teams * TEAM_THREADS) {
        uint32_t place = first + turn * teams;
        visit_in_groups(brandes, view,
                        place < round->count ? vertex_in_round(round, place) : NO_VERTEX);
    }
#else
    Group alone = {0, 1};
    for (uint32_t place = team, visited = 0; place < round->count; place += teams, visited++) {
        if (visited % VERTICES_PER_CHECK == 0 && !monitor_running(brandes->monitor))
            return false;
        visit_vertex(brandes, view, vertex_in_round(round, place), alone);
    }
#endif
    return true;
}

/* Does one team's share of a round. False if the job has stopped. */
PORTABLE bool run_round(const Brandes *brandes, const LaneView *view, uint32_t team, uint32_t teams)
{
    const Round *round = &view->round;
    if (follows_links(round->stage))
        return visit_share(brandes, view, team, teams);
    uint32_t share = (round->count + teams - 1) / teams;
    uint32_t begin = LESSER(team * share, round->count);
    uint32_t count = LESSER(share, round->count - begin);
    double least_far = INFINITE_COST;
    FOR_EACH_IN_TEAM (i, count) {
        uint32_t vertex = vertex_in_round(round, begin + i);
        if (round->stage == STAGE_CLEAR) {
            clear_vertex(view, vertex);
        } else {
            double label = refill_with(view, vertex);
            least_far = LESSER(least_far, label);
        }
    }
    if (least_far != INFINITE_COST)
        lower_in_lane(view, &view->tallies->least_far, least_far);
    return true;
}

PORTABLE void open_lane(const Brandes *brandes, size_t number)
{
    Lane lane = {{STAGE_CLEAR, brandes->links.out.vertex_count, NULL, 0, 0, 0, 0, 0, 0},
                 {0, 0, 0, true, INFINITE_COST},
                 0,
                 0,
                 0,
                 false};
    brandes->lanes[number] = lane;
}

/* One team takes a lane's rounds, until its turn is over or it comes to a wide one. */
PORTABLE void run_narrow_rounds(const Brandes *brandes, size_t number)
{
    TEAM_SHARED Lane lane;
    if (leads_team()) {
        lane = brandes->lanes[number];
        lane.tallies.is_shared = false;
    }
    team_wait();
    uint64_t work = 0;
    while (work < brandes->work_per_turn && lane.round.stage != STAGE_DONE &&
           !is_wide_round(brandes, &lane.round)) {
        LaneView view = view_of_lane(brandes, number, &lane);
        work += work_of(brandes, &view.round);
        if (!run_round(brandes, &view, 0, 1))
            return;
        team_wait();
        if (leads_team())
            plan_next_round(brandes, &view, &lane);
        team_wait();
    }
    if (leads_team()) {
        lane.tallies.is_shared = true;
        brandes->lanes[number] = lane;
        atomic_add64(&brandes->status->work, (int64_t)work);
    }
}

/* A lane's teams are numbered together, so that they run together and share what is in cache. */
PORTABLE void share_wide_round(const Brandes *brandes, size_t team)
{
    uint32_t teams = brandes->teams_per_lane;
    Lane *lane = &brandes->lanes[team / teams];
    LaneView view = view_of_lane(brandes, team / teams, lane);
    if (is_wide_round(brandes, &view.round))
        run_round(brandes, &view, team % teams, teams);
}

PORTABLE void end_wide_round(const Brandes *brandes, size_t number)
{
    Lane *lane = &brandes->lanes[number];
    LaneView view = view_of_lane(brandes, number, lane);
    if (!is_wide_round(brandes, &view.round))
        return;
    atomic_add64(&brandes->status->work, (int64_t)work_of(brandes, &view.round));
    atomic_add32(&brandes->status->wide_rounds, 1);
    plan_next_round(brandes, &view, lane);
}

typedef struct SourceDraw {
    uint64_t seed;
    uint64_t *keys;
    uint32_t *vertices;
} SourceDraw;

PORTABLE void draw_source_key(const SourceDraw *draw, size_t vertex)
{
    draw->keys[vertex] = random_bits(draw->seed, vertex);
    draw->vertices[vertex] = vertex;
}

#define LANE_PASSES(PASS)                                                                          \
    PASS(INDEX, draw_source_key, SourceDraw)                                                       \
    PASS(INDEX, open_lane, Brandes)                                                                \
    PASS(TEAM, run_narrow_rounds, Brandes)                                                         \
    PASS(TEAM, share_wide_round, Brandes)                                                          \
    PASS(INDEX, end_wide_round, Brandes)
LANE_PASSES(DECLARE_PASS)
