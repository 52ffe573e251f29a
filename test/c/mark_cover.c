/* A cover stands in for distances, and must give what they give. */
#include "engine/threads.h"
#include "hough/angles.h"
#include "hough/points/mark_cover.h"
#include "jobs.h"

#define MARKS 200
#define PLACES_PER_MARK 200

static uint64_t draws;

static double uniform(double from, double to)
{
    return from + (to - from) * random_share(1, draws++);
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
    report("a cover", "on the axes", check_cover(host, 0, 0.02));
    report("a cover", "off them", check_cover(host, 0, 100));
    report("a cover", "far away", check_cover(host, 1e11, 100));
    workspace_close(host);
    monitor_destroy(monitor);
    return failures > 0;
}
