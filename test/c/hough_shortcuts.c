/*
 * The CPU has quicker ways to some steps that a GPU takes as they are written, and a cover stands
 * in for distances. Each must give what the plain way gives.
 */
#include "engine/threads.h"
#include "hough/circles/circle_steps.h"
#include "hough/points/mark_cover.h"
#include "jobs.h"

#define WIDTH 333
#define HEIGHT 611
#define MOST_PEAKS 20000
#define RIMS 2000
#define MARKS 200
#define PLACES_PER_MARK 200

static uint64_t draws;

static double uniform(double from, double to)
{
    return from + (to - from) * (double)(random_bits(1, draws++) >> 11) * 0x1p-53;
}

/* Discs of many sizes that overlap, and cross the border. */
static bool map_discs(Workspace *host, EdgeMap *map)
{
    static uint8_t pixels[HEIGHT][WIDTH];
    for (int disc = 0; disc < 500; disc++) {
        int column = (int)uniform(0, WIDTH);
        int row = (int)uniform(0, HEIGHT);
        int radius = (int)uniform(4, 5 + (500 - disc) / 12.0);
        uint8_t tone = (uint8_t)uniform(0, 256);
        for (int y = GREATER(row - radius, 0); y < LESSER(row + radius, HEIGHT); y++)
            for (int x = GREATER(column - radius, 0); x < LESSER(column + radius, WIDTH); x++)
                if (hypot(x - column, y - row) < radius)
                    pixels[y][x] = tone;
    }
    Pyramid pyramid;
    return pyramid_build(host, &(Image){WIDTH, HEIGHT, pixels[0], false}, 0, 1, &pyramid) &&
           edge_map_find(host, pyramid.fields, DEFAULT_CONTRAST, map);
}

static int by_bytes(const void *first, const void *second)
{
    return memcmp(first, second, sizeof(Rim));
}

static const char *check_band(Workspace *host, const EdgeMap *map, int32_t cell, float radius)
{
    static Rim peaks[2][MOST_PEAKS];
    uint32_t counts[2] = {0};
    CentreVote vote = {*map,
                       0,
                       (float)cell,
                       radius,
                       WIDTH / cell + 2 * CENTRE_MARGIN,
                       HEIGHT / cell + 2 * CENTRE_MARGIN,
                       .peaks = {peaks[0], &counts[0], MOST_PEAKS}};
    size_t cells = (size_t)vote.columns * vote.rows;
    if (!cpu_vote_in_bands(host, &vote, 1))
        return "it failed";
    vote.peaks = (RimList){peaks[1], &counts[1], MOST_PEAKS};
    vote.cells = ALLOCATE_ZEROED(host, uint32_t, cells);
    for (size_t ridge = 0; ridge < map->ridge_count; ridge++)
        vote_for_centres(&vote, ridge);
    for (size_t index = 0; index < cells; index++)
        find_centres(&vote, index);
    if (counts[0] != counts[1] || counts[0] == 0 || counts[0] > MOST_PEAKS)
        return "another number of peaks, or none";
    qsort(peaks[0], counts[0], sizeof(Rim), by_bytes);
    qsort(peaks[1], counts[1], sizeof(Rim), by_bytes);
    for (uint32_t i = 0; i < counts[0]; i++)
        if (by_bytes(&peaks[0][i], &peaks[1][i]) != 0)
            return "other peaks";
    return NULL;
}

static bool is_same_hit(RayHit a, RayHit b)
{
    return a.bearing == b.bearing &&
           (a.bearing < 0 || (a.offset == b.offset && a.direction.x == b.direction.x &&
                              a.direction.y == b.direction.y));
}

static const char *check_rays(const EdgeMap *map)
{
    uint32_t found = 0;
    for (int i = 0; i < RIMS; i++) {
        Rim rim = {.sign = i % 2 ? 1 : -1};
        rim.centre.x = (float)uniform(-20, WIDTH + 20);
        rim.centre.y = (float)uniform(-20, HEIGHT + 20);
        rim.radius = (float)uniform(2, 90);
        rim.reach = (float)uniform(0.6, i % 16 ? 4 : 40);
        int32_t rays = (int32_t)rays_of(&rim);
        RayHit hits[MAX_RAYS];
        cpu_cast_rays(map, &rim, rays, hits);
        for (int32_t ray = 0; ray < rays; ray++) {
            if (!is_same_hit(hits[ray], cast_ray(map, &rim, ray, rays)))
                return "another hit";
            found += hits[ray].bearing >= 0;
        }
    }
    return found > RIMS ? NULL : "too few hits to tell";
}

static const char *check_cover(Workspace *host, double offset, double width)
{
    const double distance = 0.01;
    Mark marks[MARKS] = {0};
    for (int i = 0; i < MARKS; i++) {
        marks[i].at.x = uniform(-width, width) - offset;
        marks[i].at.y = uniform(-width, width) + offset;
    }
    /* One at a time, so that no other hides a gap. */
    uint32_t far_but_covered = 0;
    for (Mark *mark = marks; mark < marks + MARKS; mark++) {
        MarkCover cover;
        if (!mark_cover_build(host, (Marks){mark, 1}, distance, &cover))
            return "it failed";
        for (int i = 0; i < PLACES_PER_MARK; i++) {
            double angle = uniform(0, RADIANS_PER_TURN);
            double length = distance * (i % 2 ? uniform(0.9, 1) : uniform(3, 100));
            Vec2d at = planar(mark->at.x + length * cos(angle), mark->at.y + length * sin(angle));
            if (squared_distance(at, mark->at) <= distance * distance && !is_covered(&cover, at))
                return "a near place is not covered";
            far_but_covered += i % 2 == 0 && is_covered(&cover, at);
        }
    }
    return far_but_covered < MARKS * PLACES_PER_MARK / 20 ? NULL : "it covers too much";
}

int main(void)
{
    devices_configure(&(Settings){.threads = 3});
    Monitor *monitor = monitor_create(keep_going, NULL);
    Workspace *host = workspace_open(devices_cpu(), monitor);
    EdgeMap map;
    if (!map_discs(host, &map))
        return 1;
    report("centres in strips", "small circles", check_band(host, &map, 1, 3));
    report("centres in strips", "long votes", check_band(host, &map, 1, 15.5F));
    report("centres in strips", "large cells", check_band(host, &map, 2, 8.25F));
    report("rays", "all at once", check_rays(&map));
    report("a cover", "on the axes", check_cover(host, 0, 0.02));
    report("a cover", "off them", check_cover(host, 0, 100));
    report("a cover", "far away", check_cover(host, 1e11, 100));
    workspace_close(host);
    monitor_destroy(monitor);
    return failures > 0;
}
