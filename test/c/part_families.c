/*
 * Families of generated scenes, in each of which the defaults have to find every part and nothing
 * else.
 */
#include "part_scenes.h"
#include "scene_families.h"

/* How far any point of a part may be from its true place, by its position, angle or scale. */
#define MOST_PIXELS_OFF 1.5

static const Family FAMILIES[] = {{"packed", make_packed, 0.01},
                                  {"touching", make_touching, 0.01},
                                  {"in light and dark clutter", make_cluttered, 0.01},
                                  {"off scale by up to 5%", make_off_scale, 0.01},
                                  {"nearly symmetric", make_nearly_symmetric, 0.01},
                                  {"tightly cropped", make_tightly_cropped, 0.01},
                                  {"a rectangle among bars", make_among_bars, 0.01},
                                  {"noise", make_noise, 0.001},
                                  {"clutter alone", make_only_clutter, 0.01},
                                  {"among other parts", make_among_others, 0.01},
                                  {"partly hidden", make_partly_hidden, 0.07},
                                  {"in clutter of any tone", make_camouflaged, 0.06},
                                  {"a piece of a printed page", make_printed, 0.25},
                                  {"with shadows", make_shadowed, 0.01},
                                  {"two tones and a shadow", make_two_toned, 0.17}};

static Device *gpu;
static bool devices_differ;

static bool is_at(const Match *match, TruePose truth)
{
    double radians = match->angle * M_PI / 180;
    double u = (scene.in_template.x - floor(scene.template.width / 2.0)) * match->scale;
    double v = (scene.in_template.y - floor(scene.template.height / 2.0)) * match->scale;
    double moved = hypot(match->x + u * cos(radians) - v * sin(radians) - truth.x,
                         match->y + u * sin(radians) + v * cos(radians) - truth.y);
    double period = period_of(&scene.body);
    double degrees = match->angle + scene.in_template.degrees - truth.degrees;
    double turned = period > 0 ? fabs(remainder(degrees, period)) * M_PI / 180 : 0;
    return fmax(moved, scene.body.radius * fmax(turned, fabs(match->scale - truth.scale))) <
           MOST_PIXELS_OFF;
}

static Detections search(Workspaces spaces)
{
    ShapeQuery defaults = {DEFAULT_SHAPE_SCORE, .max_angle = 360, .min_scale = 1, .max_scale = 1,
                           .scale_tolerance = DEFAULT_SCALE_TOLERANCE};
    const Shape *shape = shape_prepare(spaces, &scene.template, NULL);
    Detections found;
    if (!shape || !find_shapes(spaces, shape, &scene.image, &defaults, &found))
        abort();
    return found;
}

static bool is_right(const Family *family)
{
    scene = (PartScene){.dice = {seed * 16 + (family - FAMILIES), 0}};
    family->make();
    Monitor *monitor = monitor_create(keep_going, NULL);
    Workspace *host = workspace_open(devices_cpu(), monitor);
    Workspace *devices[] = {workspace_open(devices_cpu(), monitor),
                            gpu ? workspace_open(gpu, monitor) : NULL};
    Detections found = search((Workspaces){host, devices[0]});
    Detections other = gpu ? search((Workspaces){host, devices[1]}) : found;
    const Match *matches = found.items;
    devices_differ |=
        other.count != found.count ||
        (found.count && memcmp(found.items, other.items, found.count * sizeof *matches) != 0);
    bool right = found.count == scene.count;
    for (uint32_t part = 0; right && part < scene.count; part++) {
        right = false;
        for (uint32_t i = 0; i < found.count; i++)
            right |= is_at(&matches[i], scene.truth[part]);
    }
    workspace_close(devices[1]);
    workspace_close(devices[0]);
    workspace_close(host);
    monitor_destroy(monitor);
    free(scene.image.pixels);
    free(scene.template.pixels);
    return right;
}

int main(int argc, char **argv)
{
    bool brief = argc == 2 && strcmp(argv[1], "--brief") == 0;
    devices_configure(&(Settings){.gpus.all = true});
    gpu = devices_pick_gpu(&(Error){0});
    run_families(argc, argv, brief ? 1 : 20, FAMILIES, COUNT_OF(FAMILIES), is_right);
    if (gpu)
        report("parts", "the same on the GPU", devices_differ ? "other matches" : NULL);
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
