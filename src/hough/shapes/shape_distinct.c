/*
 * One row an object. Real parts overlap and interlock, so boxes cannot tell a second object from a
 * second pose of the first. Edges can: a pose that mostly rests on those of better ones is dropped.
 */
#include <string.h>

#include "engine/sort.h"
#include "hough/shapes/shape.h"

#define MOST_SHARED 0.4
#define NO_MATCH UINT32_MAX
#define LEAST_BUCKET 16
#define CANDIDATES_PER_HEARTBEAT 256

/* The kept candidates, by square buckets as wide as the largest of them. */
typedef struct Kept {
    const Shape *shape;
    const Candidate *items;
    uint32_t *next;
    uint32_t *buckets;
    float bucket_size;
    int32_t columns;
    int32_t rows;
} Kept;

static int best_first(const void *a, const void *b)
{
    const Candidate *pair[] = {a, b};
    float keys[2][6];
    for (int i = 0; i < 2; i++) {
        const Pose *pose = &pair[i]->pose;
        memcpy(keys[i],
               (float[]){-pair[i]->score, pose->place.y, pose->place.x, pose->angle, pose->scale,
                         pair[i]->sign},
               sizeof keys[i]);
    }
    for (size_t i = 0; i < COUNT_OF(keys[0]); i++)
        if (keys[0][i] != keys[1][i])
            return keys[0][i] < keys[1][i] ? -1 : 1;
    return memcmp(pair[0]->support, pair[1]->support, sizeof pair[0]->support);
}

/* Takes the points that lie on the other's outline out of the support. */
static void yield_edges(const Shape *shape, const Candidate *other, const Candidate *own,
                        uint64_t support[2])
{
    float radius = shape->on_host.radius;
    Vector apart = {own->pose.place.x - other->pose.place.x,
                    own->pose.place.y - other->pose.place.y};
    if (sqrtf(dot(apart, apart)) > radius * (own->pose.scale + other->pose.scale))
        return;
    float cells = (float)OUTLINE_RADIUS / (radius * other->pose.scale);
    Vector shift = turned(apart, direction_of(-other->pose.angle));
    Vector turn = direction_of(own->pose.angle - other->pose.angle);
    float sign = own->sign * other->sign;
    for (int half = 0; half < 2; half++)
        for (uint64_t bits = support[half]; bits; bits &= bits - 1) {
            int bit = __builtin_ctzll(bits);
            StencilPoint point = shape->on_host.items[own->stencil].points[2 * bit + half];
            Vector place = turned(point.place, turn);
            Vector normal = turned(point.normal, (Vector){sign * turn.x, sign * turn.y});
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

static int32_t bucket_along(const Kept *kept, float place, int32_t count)
{
    return clamp_index((int32_t)(place / kept->bucket_size), count);
}

static int supported(const uint64_t support[2])
{
    return __builtin_popcountll(support[0]) + __builtin_popcountll(support[1]);
}

static bool is_distinct(const Kept *kept, const Candidate *candidate)
{
    uint64_t own[2] = {candidate->support[0], candidate->support[1]};
    int32_t column = bucket_along(kept, candidate->pose.place.x, kept->columns);
    int32_t row = bucket_along(kept, candidate->pose.place.y, kept->rows);
    for (int32_t y = GREATER(row - 1, 0); y <= LESSER(row + 1, kept->rows - 1); y++)
        for (int32_t x = GREATER(column - 1, 0); x <= LESSER(column + 1, kept->columns - 1); x++)
            for (uint32_t i = kept->buckets[y * kept->columns + x]; i != NO_MATCH;
                 i = kept->next[i])
                yield_edges(kept->shape, &kept->items[i], candidate, own);
    return supported(own) > (1 - MOST_SHARED) * supported(candidate->support);
}

static Match match_of(const Shape *shape, const Candidate *candidate, const ShapeQuery *query)
{
    const Pose *pose = &candidate->pose;
    Vector centre = turned(shape->centre, direction_of(pose->angle));
    double degrees =
        query->min_angle == query->max_angle ? query->min_angle : pose->angle * DEGREES_PER_TURN;
    degrees -= DEGREES_PER_TURN * floor(degrees / DEGREES_PER_TURN);
    double scale = fmin(fmax(pose->scale, query->min_scale), query->max_scale);
    return (Match){pose->place.x + scale * centre.x, pose->place.y + scale * centre.y,
                   degrees < DEGREES_PER_TURN ? degrees : 0, scale,
                   fmin(fmax(candidate->score, query->min_score), 1)};
}

bool keep_distinct(Workspace *host, const Shape *shape, const Image *scene, Candidate *candidates,
                   uint32_t count, const ShapeQuery *query, Findings *matches)
{
    if (!sort_items(host, candidates, count, sizeof *candidates, best_first))
        return false;
    Kept kept = {shape, candidates, ALLOCATE(host, uint32_t, count), .bucket_size = LEAST_BUCKET};
    for (uint32_t i = 0; i < count; i++)
        kept.bucket_size =
            fmaxf(kept.bucket_size, 2 * shape->on_host.radius * candidates[i].pose.scale);
    kept.columns = count ? (int32_t)((float)scene->width / kept.bucket_size) + 1 : 1;
    kept.rows = count ? (int32_t)((float)scene->height / kept.bucket_size) + 1 : 1;
    kept.buckets = ALLOCATE(host, uint32_t, kept.columns * kept.rows);
    Match *found = matches->items = ALLOCATE(host, Match, count);
    if (!kept.next || !kept.buckets || !found)
        return false;
    memset(kept.buckets, 0xff, sizeof *kept.buckets * kept.columns * kept.rows);

    for (uint32_t i = 0; i < count && (!query->max_matches || matches->count < query->max_matches);
         i++) {
        if (i % CANDIDATES_PER_HEARTBEAT == 0 && !monitor_running(workspace_monitor(host)))
            return false;
        if (!is_distinct(&kept, &candidates[i]))
            continue;
        Vector place = candidates[i].pose.place;
        uint32_t *bucket = &kept.buckets[bucket_along(&kept, place.y, kept.rows) * kept.columns +
                                         bucket_along(&kept, place.x, kept.columns)];
        kept.next[i] = *bucket;
        *bucket = i;
        found[matches->count++] = match_of(shape, &candidates[i], query);
    }
    return true;
}
