/* Shapes in generated pictures, whose poses are known. Every device has to give the same bits. */
#include "../../bench/scenes.h"
#include "hough/edges/pyramid.h"
#include "jobs.h"

#define ANY_ANGLE .min_score = DEFAULT_SHAPE_SCORE, .max_angle = 360
#define ONE_SIZE .min_scale = 1, .max_scale = 1
#define MOST_MATCHES 8

typedef struct Result {
    Match matches[MOST_MATCHES];
    uint32_t count;
    Error error;
} Result;

static Device *gpu;
static const char *difference_of_devices;

static Result search_on(Device *device, const Image *picture, const Image *scene, ShapeQuery query)
{
    Monitor *monitor = monitor_create(keep_going, NULL);
    Workspaces spaces = {workspace_open(devices_cpu(), monitor), workspace_open(device, monitor)};
    const Shape *shape = shape_prepare(spaces, picture, NULL);
    Detections detections;
    Result result = {0};
    if (shape && find_shapes(spaces, shape, scene, &query, &detections))
        memcpy(result.matches, detections.items,
               LESSER(result.count = detections.count, MOST_MATCHES) * sizeof(Match));
    result.error = monitor_error(monitor);
    workspace_close(spaces.device);
    workspace_close(spaces.host);
    monitor_destroy(monitor);
    return result;
}

static bool are_equal(const Match *a, const Match *b)
{
    return a->x == b->x && a->y == b->y && a->angle == b->angle && a->scale == b->scale &&
           a->score == b->score;
}

static Result search(const Part *part, const Image *scene, ShapeQuery query)
{
    Image picture = {PART_SIDE, PART_SIDE, .pixels = make_template(part)};
    Result result = search_on(devices_cpu(), &picture, scene, query);
    Result other = gpu ? search_on(gpu, &picture, scene, query) : result;
    for (int i = 0; i < MOST_MATCHES; i++)
        if (other.count != result.count || !are_equal(&other.matches[i], &result.matches[i]))
            difference_of_devices = "other matches";
    free(picture.pixels);
    return result;
}

/* The farther of its errors in pixels and in degrees, for the nearest match. */
static double error_at(const Result *result, TruePose truth)
{
    double least = INFINITY;
    for (const Match *match = result->matches;
         match < result->matches + LESSER(result->count, MOST_MATCHES); match++)
        if (fabs(match->scale / truth.scale - 1) < 0.01)
            least = fmin(least, fmax(hypot(match->x - truth.x, match->y - truth.y),
                                     fabs(remainder(match->angle - truth.degrees, 360))));
    return least;
}

static const char *fault_in(const Result *result, const TruePose *truth, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (error_at(result, truth[i]) > 0.3)
            return "a part was missed";
    for (uint32_t i = 1; i < LESSER(result->count, MOST_MATCHES); i++)
        if (result->matches[i].score > result->matches[i - 1].score)
            return "not best first";
    return result->count == count && !result->error.code[0] ? NULL : "other rows";
}

static void expect(const char *name, const Part *part, const Image *scene, ShapeQuery query,
                   const TruePose *truth, uint32_t count)
{
    Result result = search(part, scene, query);
    report("shapes", name, fault_in(&result, truth, count));
}

static void check_hard_scenes(uint32_t scenes)
{
    uint32_t found = 0;
    uint32_t exact = 0;
    for (uint32_t seed = 0; seed < scenes; seed++) {
        Part part = make_part(seed);
        TruePose truth;
        Image scene = {SCENE_WIDTH, SCENE_HEIGHT,
                       .pixels = make_scene(seed, &part, HARD_SCENE, &truth)};
        Result result =
            search(&part, &scene,
                   (ShapeQuery){ANY_ANGLE, .max_matches = 1, .min_scale = 0.5, .max_scale = 2});
        found += error_at(&result, truth) < 1;
        exact += error_at(&result, truth) < 0.1;
        free(scene.pixels);
    }
    report("shapes", "scaled and partly hidden",
           found == scenes && 2 * exact >= scenes ? NULL : "missed, or not exact");
}

static void check_queries(void)
{
    Part part = make_part(1);
    Part other = make_part(2);
    const TruePose truth[] = {
        {50, 60, 350.5, 1}, {345.25, 240.5, 20, 1}, {190, 150, 200, 1}, {265, 115.75, 131, 1}};
    Canvas canvas = make_canvas(401, 299, 170);
    Dice dice = {7, 0};
    paint_clutter(&canvas, &dice, 20);
    for (size_t i = 0; i < COUNT_OF(truth); i++)
        paint(&canvas, &part, NULL, truth[i], PART_GREY);
    Image scene = {401, 299, .pixels = photograph(canvas, &dice, 0.5, 3)};

    expect("touching the border and each other", &part, &scene, (ShapeQuery){ANY_ANGLE, ONE_SIZE},
           truth, 4);
    expect("classic", &part, &scene, (ShapeQuery){ANY_ANGLE, ONE_SIZE, .method = SHAPE_CLASSIC},
           truth, 4);
    expect("fast", &part, &scene, (ShapeQuery){ANY_ANGLE, ONE_SIZE, .method = SHAPE_FAST}, truth,
           4);
    expect("another part", &other, &scene, (ShapeQuery){ANY_ANGLE, ONE_SIZE}, truth, 0);
    ShapeQuery some = {DEFAULT_SHAPE_SCORE, .min_angle = -30, .max_angle = 20, ONE_SIZE};
    expect("a range of angles around 0", &part, &scene, some, truth, 2);
    some.min_angle = some.max_angle = 200;
    expect("one angle", &part, &scene, some, truth + 2, 1);
    expect("larger than the scene", &part, &(Image){3, 2, .pixels = scene.pixels},
           (ShapeQuery){ANY_ANGLE, .min_scale = 0.1, .max_scale = 20}, truth, 0);

    for (uint32_t i = 0; i < scene.width * scene.height; i++)
        scene.pixels[i] = 255 - scene.pixels[i];
    expect("a negative", &part, &scene, (ShapeQuery){ANY_ANGLE, ONE_SIZE}, truth, 0);
    scene.has_transparency = true;
    expect("a negative with transparency", &part, &scene, (ShapeQuery){ANY_ANGLE, ONE_SIZE}, truth,
           4);
    free(scene.pixels);
}

static int grey_at(const uint8_t *grey, const GradientField *field, int x, int y)
{
    return grey[clamp_index(y, field->height) * field->width + clamp_index(x, field->width)];
}

static bool filters_agree(const GradientField *field, const uint8_t *grey,
                          const Gradient *gradients, const uint8_t *halved, int x, int y)
{
    static const int blur[] = {1, 6, 15, 20, 15, 6, 1};
    static const int slope[] = {-1, -4, -5, 0, 5, 4, 1};
    static const int halving[] = {0, 0, 1, 3, 3, 1, 0};
    double sums[3] = {0};
    for (int i = 0; i < 7; i++)
        for (int j = 0; j < 7; j++) {
            int value = grey_at(grey, field, x + j - 3, y + i - 3);
            sums[0] += value * blur[i] * slope[j] / 16.0;
            sums[1] += value * slope[i] * blur[j] / 16.0;
            sums[2] += value * halving[i] * halving[j] / 64.0;
        }
    Gradient gradient = gradients[y * field->width + x];
    int half = y / 2 * field[1].width + x / 2;
    return fabs(gradient.x - sums[0]) <= 0.5 && fabs(gradient.y - sums[1]) <= 0.5 &&
           (x % 2 || y % 2 || fabs(halved[half] - sums[2]) <= 0.5);
}

static const char *check_pyramid(Device *device, int width, int height)
{
    Monitor *monitor = monitor_create(keep_going, NULL);
    Workspaces spaces = {workspace_open(devices_cpu(), monitor), workspace_open(device, monitor)};
    Image image = {width, height,
                   .pixels = photograph(make_canvas(width, height, 128), &(Dice){0}, 0, 200)};
    Pyramid pyramid;
    bool agree = pyramid_build(spaces.device, &image, 0, 3, SMOOTH, &pyramid);
    for (const GradientField *field = pyramid.fields; agree && field < pyramid.fields + 2;
         field++) {
        int pixels = field->width * field->height;
        const uint8_t *grey = DOWNLOAD(spaces.device, spaces.host, uint8_t, field->grey, pixels);
        const Gradient *gradients =
            DOWNLOAD(spaces.device, spaces.host, Gradient, field->gradients, pixels);
        const uint8_t *halved = DOWNLOAD(spaces.device, spaces.host, uint8_t, field[1].grey,
                                         field[1].width * field[1].height);
        for (int i = 0; i < pixels; i++)
            agree &=
                filters_agree(field, grey, gradients, halved, i % field->width, i / field->width);
    }
    workspace_close(spaces.device);
    workspace_close(spaces.host);
    monitor_destroy(monitor);
    free(image.pixels);
    return agree ? NULL : "not the convolution";
}

int main(int argc, char **argv)
{
    bool brief = argc > 1 && strcmp(argv[1], "--brief") == 0;
    devices_configure(&(Settings){.gpus.all = true});
    gpu = devices_pick_gpu(&(Error){0});
    for (Device *device = devices_cpu(); device; device = device == gpu ? NULL : gpu) {
        const char *fault = check_pyramid(device, 1, 1);
        for (int width = 1023; width < 1029 && !fault; width++)
            fault = check_pyramid(device, width, width % 20);
        report("the pyramid", device == gpu ? "GPU" : "CPU", fault);
    }
    check_queries();
    check_hard_scenes(brief ? 0 : 8);
    if (gpu)
        report("shapes", "the same on the GPU", difference_of_devices);
    else
        puts("# no GPU is usable, so the kernels did not run");
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
