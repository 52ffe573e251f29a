/*
 * Non-maximum suppression of poses, so that each object gets one row.
 *
 * Real parts overlap and interlock, so bounding boxes cannot tell a second object from a second
 * pose of the first. Edges can: a pose is dropped if too many of its edges belong to better ones.
 */
#include <string.h>

#include "common/ordering.h"
#include "engine/sort.h"
#include "hough/shapes/shape.h"

#define MAX_SHARED 0.4
#define NO_MATCH UINT32_MAX
#define MIN_BUCKET_SIZE 16
#define CANDIDATES_PER_HEARTBEAT 256

/* The kept candidates, by square buckets as wide as the largest of them. */
typedef struct MatchGrid {
    const Shape *shape;
    const Candidate *items;
    uint32_t *next;
    uint32_t *buckets;
    float bucket_size;
    int32_t columns;
    int32_t rows;
} MatchGrid;

static int best_first(const void *left, const void *right)
{
    const Candidate *a = left;
    const Candidate *b = right;
    int by_place =
        COMPARE_OR(a->pose.place.y, b->pose.place.y, COMPARE(a->pose.place.x, b->pose.place.x));
    int by_turn = COMPARE_OR(a->pose.angle, b->pose.angle, COMPARE(a->pose.scale, b->pose.scale));
    int by_edges = COMPARE_OR(a->sign, b->sign, memcmp(a->support, b->support, sizeof a->support));
    return COMPARE_OR(b->score, a->score, by_place ? by_place : by_turn ? by_turn : by_edges);
}

/* Removes from a candidate's support the points that lie on the other's outline. */
static void remove_shared_support(const Shape *shape, const Candidate *other, const Candidate *own,
                                  uint64_t support[2])
{
    float radius = shape->on_host.radius;
    Vec2f apart = {own->pose.place.x - other->pose.place.x,
                   own->pose.place.y - other->pose.place.y};
    if (sqrtf(dot(apart, apart)) > radius * (own->pose.scale + other->pose.scale))
        return;
    float cells = (float)OUTLINE_RADIUS / (radius * other->pose.scale);
    Vec2f shift = rotated(apart, direction_of(-other->pose.angle));
    Vec2f rotation = direction_of(own->pose.angle - other->pose.angle);
    float sign = own->sign * other->sign;
    for (int half = 0; half < 2; half++)
        for (uint64_t bits = support[half]; bits; bits &= bits - 1) {
            int bit = __builtin_ctzll(bits);
            ModelPoint point = shape->on_host.items[own->model].points[2 * bit + half];
            Vec2f place = rotated(point.place, rotation);
            Vec2f normal = rotated(point.normal, (Vec2f){sign * rotation.x, sign * rotation.y});
            long x = lroundf((shift.x + place.x * own->pose.scale) * cells) + OUTLINE_RADIUS;
            long y = lroundf((shift.y + place.y * own->pose.scale) * cells) + OUTLINE_RADIUS;
            if (x >= -1 && y >= -1 && x <= OUTLINE_SIDE && y <= OUTLINE_SIDE &&
                shape->outline[clamp_index((int32_t)y, OUTLINE_SIDE)]
                              [clamp_index((int32_t)x, OUTLINE_SIDE)] >>
                        nearest_direction(normal) &
                    1)
                support[half] &= ~((uint64_t)1 << bit);
        }
}

static int32_t bucket_along(const MatchGrid *grid, float place, int32_t count)
{
    return clamp_index((int32_t)(place / grid->bucket_size), count);
}

static int count_support(const uint64_t support[2])
{
    return __builtin_popcountll(support[0]) + __builtin_popcountll(support[1]);
}

static bool is_distinct(const MatchGrid *grid, const Candidate *candidate)
{
    uint64_t own[2] = {candidate->support[0], candidate->support[1]};
    int32_t column = bucket_along(grid, candidate->pose.place.x, grid->columns);
    int32_t row = bucket_along(grid, candidate->pose.place.y, grid->rows);
    for (int32_t y = GREATER(row - 1, 0); y <= LESSER(row + 1, grid->rows - 1); y++)
        for (int32_t x = GREATER(column - 1, 0); x <= LESSER(column + 1, grid->columns - 1); x++)
            for (uint32_t i = grid->buckets[y * grid->columns + x]; i != NO_MATCH;
                 i = grid->next[i])
                remove_shared_support(grid->shape, &grid->items[i], candidate, own);
    return count_support(own) > (1 - MAX_SHARED) * count_support(candidate->support);
}

static Match match_of(const Shape *shape, const Candidate *candidate, const ShapeQuery *query)
{
    const Pose *pose = &candidate->pose;
    Vec2f centre = rotated(shape->centre, direction_of(pose->angle));
    double degrees =
        query->min_angle == query->max_angle ? query->min_angle : pose->angle * DEGREES_PER_TURN;
    degrees -= DEGREES_PER_TURN * floor(degrees / DEGREES_PER_TURN);
    double scale = fmin(fmax(pose->scale, query->min_scale), query->max_scale);
    return (Match){pose->place.x + scale * centre.x, pose->place.y + scale * centre.y,
                   degrees < DEGREES_PER_TURN ? degrees : 0, scale,
                   fmin(fmax(candidate->score, query->min_score), 1)};
}

bool keep_distinct(Workspace *host, const Shape *shape, const Image *scene, Candidate *candidates,
                   uint32_t count, const ShapeQuery *query, Detections *matches)
{
    if (!sort_items(host, candidates, count, sizeof *candidates, best_first))
        return false;
    MatchGrid grid = {shape, candidates, ALLOCATE(host, uint32_t, count),
                      .bucket_size = MIN_BUCKET_SIZE};
    for (uint32_t i = 0; i < count; i++)
        grid.bucket_size =
            fmaxf(grid.bucket_size, 2 * shape->on_host.radius * candidates[i].pose.scale);
    grid.columns = count ? (int32_t)((float)scene->width / grid.bucket_size) + 1 : 1;
    grid.rows = count ? (int32_t)((float)scene->height / grid.bucket_size) + 1 : 1;
    grid.buckets = ALLOCATE(host, uint32_t, grid.columns * grid.rows);
    Match *found = matches->items = ALLOCATE(host, Match, count);
    if (!grid.next || !grid.buckets || !found)
        return false;
    memset(grid.buckets, 0xff, sizeof *grid.buckets * grid.columns * grid.rows);

    for (uint32_t i = 0; i < count && (!query->max_matches || matches->count < query->max_matches);
         i++) {
        if (i % CANDIDATES_PER_HEARTBEAT == 0 && !monitor_running(workspace_monitor(host)))
            return false;
        if (!is_distinct(&grid, &candidates[i]))
            continue;
        Vec2f place = candidates[i].pose.place;
        uint32_t *bucket = &grid.buckets[bucket_along(&grid, place.y, grid.rows) * grid.columns +
                                         bucket_along(&grid, place.x, grid.columns)];
        grid.next[i] = *bucket;
        *bucket = i;
        found[matches->count++] = match_of(shape, &candidates[i], query);
    }
    return true;
}
