/*
 * Families of generated scenes, in each of which the defaults have to find every part and nothing
 * else. With two arguments it tries that many seeds from the first, and not only a sample.
 */
#include "hough/finders.h"
#include "hough/significance.h"
#include "jobs.h"
#include "part_scenes.h"

/* How far any point of a part may be from its true place, by its position, angle or scale. */
#define MOST_PIXELS_OFF 1.5

#define SAMPLE_SEEDS 20

/* A family fails if under this share of all choices of seeds would have so many wrong scenes. */
#define MOST_BAD_LUCK 1e-4

static bool is_at(const PartScene *scene, const Match *match, TruePose truth)
{
    double radians = match->angle * M_PI / 180;
    double u = (scene->in_template.x - floor(scene->template.width / 2.0)) * match->scale;
    double v = (scene->in_template.y - floor(scene->template.height / 2.0)) * match->scale;
    double moved = hypot(match->x + u * cos(radians) - v * sin(radians) - truth.x,
                         match->y + u * sin(radians) + v * cos(radians) - truth.y);
    double period = period_of(&scene->body);
    double degrees = match->angle + scene->in_template.degrees - truth.degrees;
    double turned = period > 0 ? fabs(remainder(degrees, period)) * M_PI / 180 : 0;
    return fmax(moved, scene->body.radius * fmax(turned, fabs(match->scale - truth.scale))) <
           MOST_PIXELS_OFF;
}

static Detections search(Workspaces spaces, const PartScene *scene)
{
    ShapeQuery defaults = {DEFAULT_SHAPE_SCORE, .max_angle = 360, .min_scale = 1, .max_scale = 1,
                           .scale_tolerance = DEFAULT_SCALE_TOLERANCE};
    const Shape *shape = shape_prepare(spaces, &scene->template, NULL);
    Detections found;
    if (!shape || !find_shapes(spaces, shape, &scene->image, &defaults, &found))
        abort();
    return found;
}

static bool is_right(const PartScene *scene, Device *gpu, bool *devices_differ)
{
    Monitor *monitor = monitor_create(keep_going, NULL);
    Workspace *host = workspace_open(devices_cpu(), monitor);
    Workspace *devices[] = {workspace_open(devices_cpu(), monitor),
                            gpu ? workspace_open(gpu, monitor) : NULL};
    Detections found = search((Workspaces){host, devices[0]}, scene);
    Detections other = gpu ? search((Workspaces){host, devices[1]}, scene) : found;
    const Match *matches = found.items;
    *devices_differ |=
        other.count != found.count ||
        (found.count && memcmp(found.items, other.items, found.count * sizeof *matches) != 0);
    bool right = found.count == scene->count;
    for (uint32_t part = 0; right && part < scene->count; part++) {
        right = false;
        for (uint32_t i = 0; i < found.count; i++)
            right |= is_at(scene, &matches[i], scene->truth[part]);
    }
    workspace_close(devices[1]);
    workspace_close(devices[0]);
    workspace_close(host);
    monitor_destroy(monitor);
    return right;
}

int main(int argc, char **argv)
{
    bool brief = argc == 2 && strcmp(argv[1], "--brief") == 0;
    uint64_t first = argc > 2 ? strtoull(argv[1], NULL, 10) : 0;
    uint64_t seeds = argc > 2 ? strtoull(argv[2], NULL, 10) : brief ? 1 : SAMPLE_SEEDS;
    devices_configure(&(Settings){.gpus.all = true});
    Device *gpu = devices_pick_gpu(&(Error){0});
    bool devices_differ = false;
    for (size_t family = 0; family < COUNT_OF(FAMILIES); family++) {
        uint64_t wrong = 0;
        for (uint64_t seed = first; seed < first + seeds; seed++) {
            PartScene scene = {.dice = {seed * 16 + family, 0}};
            FAMILIES[family].make(&scene);
            if (!is_right(&scene, gpu, &devices_differ)) {
                printf("# seed %llu is wrong\n", (unsigned long long)seed);
                wrong++;
            }
            free(scene.image.pixels);
            free(scene.template.pixels);
        }
        printf("# %llu of %llu are right\n", (unsigned long long)(seeds - wrong),
               (unsigned long long)seeds);
        double log_luck = log_binomial_tail((double)seeds, (double)wrong, FAMILIES[family].wrong);
        report("parts", FAMILIES[family].name,
               log_luck > log(MOST_BAD_LUCK) ? NULL : "too many scenes are wrong");
    }
    if (gpu)
        report("parts", "the same on the GPU", devices_differ ? "other matches" : NULL);
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
