/* Templates of points, planted at known poses in generated tables, on every usable device. */
#include "common/random.h"
#include "hough/angles.h"
#include "hough/finders.h"
#include "jobs.h"
#include "point_tables.h"

#define MOST_COPIES 8
#define RADIANS_PER_DEGREE (RADIANS_PER_TURN / DEGREES_PER_TURN)

typedef enum Form { CONSTELLATION, BLOB, SQUARE } Form;

/* Lengths are in the template's size, which is `unit` in the tables. */
typedef struct Recipe {
    const char *name;
    Form form;
    uint32_t points;
    uint32_t scene_points; /* of a copy of an outline */
    uint32_t copies;
    uint32_t clutter;
    double width;
    double noise;
    double missing;
    bool normals;
    double max_scale; /* the least is its inverse */
    double unit;
    double offset;
    double error; /* the most that is allowed, at the template's rim */
} Recipe;

typedef struct Table {
    Point *items;
    uint32_t count;
} Table;

typedef struct Trial {
    Table shape;
    Table scene;
    Match poses[MOST_COPIES];
    Point centre;
    ShapeQuery query;
} Trial;

typedef struct Answer {
    Match matches[4 * MOST_COPIES];
    uint32_t count;
    Error error;
} Answer;

static Device *gpu;
static uint64_t seed;
static uint64_t draws;

static double uniform(void)
{
    return random_share(seed, draws++);
}

static double gaussian(void)
{
    double length = sqrt(-2 * log(1 - uniform()));
    return length * cos(RADIANS_PER_TURN * uniform());
}

static Point on_outline(Form form, double turns)
{
    double angle = turns * RADIANS_PER_TURN;
    double radius = form == SQUARE ? 0.7 / fmax(fabs(cos(angle)), fabs(sin(angle)))
                                   : 0.7 + 0.17 * sin(2 * angle) + 0.13 * cos(3 * angle + 1) +
                                         0.06 * sin(5 * angle);
    return (Point){radius * cos(angle), radius * sin(angle), NAN};
}

/* A point of the form, `share` of the way through it. */
static Point form_point(const Recipe *recipe, double share, uint32_t number)
{
    if (recipe->form == CONSTELLATION) {
        double angle = (share + (double)(random_bits(~seed, number) % 1000) / 2e3 / recipe->points);
        double radius = sqrt(0.1 + 0.9 * (double)(random_bits(seed + 99, number) % 1000) / 1000);
        return (Point){radius * cos(angle * RADIANS_PER_TURN),
                       radius * sin(angle * RADIANS_PER_TURN),
                       recipe->normals ? 77.0 * number : NAN};
    }
    Point point = on_outline(recipe->form, share);
    Point next = on_outline(recipe->form, share + 1e-6);
    if (recipe->normals)
        point.angle = atan2(point.x - next.x, next.y - point.y) / RADIANS_PER_DEGREE;
    return point;
}

static Point posed(Match pose, Point centre, Point point)
{
    double cosine = pose.scale * cos(pose.angle * RADIANS_PER_DEGREE);
    double sine = pose.scale * sin(pose.angle * RADIANS_PER_DEGREE);
    double x = point.x - centre.x;
    double y = point.y - centre.y;
    return (Point){pose.x + cosine * x - sine * y, pose.y + sine * x + cosine * y,
                   point.angle + pose.angle};
}

/* The template lies far from the origin too. */
static Point in_units(const Recipe *recipe, Point point)
{
    return (Point){point.x * recipe->unit - recipe->offset, point.y * recipe->unit + recipe->offset,
                   point.angle};
}

/* An even copy loses points here and there, and an odd one a whole stretch. */
static void plant(const Recipe *recipe, Trial *trial, uint32_t copy)
{
    double across = recipe->width * recipe->unit;
    double x = recipe->offset / 10 + across * (copy + 0.4 + 0.2 * uniform()) / recipe->copies;
    double y = recipe->offset + across * (0.1 + 0.8 * uniform());
    double angle = 360 * uniform();
    trial->poses[copy] = (Match){x, y, angle, pow(recipe->max_scale, 2 * uniform() - 1), 0};
    uint32_t count = recipe->form == CONSTELLATION ? recipe->points : recipe->scene_points;
    double phase = recipe->form == CONSTELLATION ? 0 : uniform();
    uint32_t start = (uint32_t)(uniform() * count);
    for (uint32_t i = 0; i < count; i++) {
        if ((start + i * (copy % 2 ? 1 : 7919)) % count + 1 <= recipe->missing * count)
            continue;
        Point point = posed(trial->poses[copy], trial->centre,
                            in_units(recipe, form_point(recipe, (i + phase) / count, i)));
        point.x += recipe->noise * recipe->unit * gaussian();
        point.y += recipe->noise * recipe->unit * gaussian();
        point.angle += 5 * gaussian();
        trial->scene.items[trial->scene.count++] = point;
    }
}

static Trial make_trial(const Recipe *recipe)
{
    draws = 0;
    size_t room = recipe->clutter + MOST_COPIES * (recipe->points + recipe->scene_points);
    Trial trial = {.shape = {calloc(recipe->points, sizeof(Point)), recipe->points},
                   .scene = {calloc(room, sizeof(Point)), 0},
                   .query = {.min_score = 0.6,
                             .max_angle = 360,
                             .min_scale = 1 / recipe->max_scale,
                             .max_scale = recipe->max_scale}};
    if (!trial.shape.items || !trial.scene.items)
        abort();
    Point low = {INFINITY, INFINITY, 0};
    Point high = {-INFINITY, -INFINITY, 0};
    for (uint32_t i = 0; i < recipe->points; i++) {
        Point point = in_units(recipe, form_point(recipe, (double)i / recipe->points, i));
        low = (Point){fmin(low.x, point.x), fmin(low.y, point.y), 0};
        high = (Point){fmax(high.x, point.x), fmax(high.y, point.y), 0};
        trial.shape.items[i] = point;
    }
    trial.centre = (Point){(low.x + high.x) / 2, (low.y + high.y) / 2, 0};
    for (uint32_t copy = 0; copy < recipe->copies; copy++)
        plant(recipe, &trial, copy);
    for (uint32_t i = 0; i < recipe->clutter; i++) {
        Point *point = &trial.scene.items[trial.scene.count++];
        point->x = recipe->offset / 10 + recipe->width * recipe->unit * uniform();
        point->y = recipe->offset + recipe->width * recipe->unit * uniform();
        point->angle = recipe->normals ? 360 * uniform() : NAN;
    }
    sort_points(trial.shape.items, trial.shape.count);
    sort_points(trial.scene.items, trial.scene.count);
    return trial;
}

static void free_trial(const Trial *trial)
{
    free(trial->shape.items);
    free(trial->scene.items);
}

static Answer search_on(Device *device, const Trial *trial)
{
    Monitor *monitor = monitor_create(keep_going, NULL);
    Workspaces spaces = {workspace_open(devices_cpu(), monitor), workspace_open(device, monitor)};
    Answer answer = {0};
    Detections found;
    if (find_point_shapes(spaces, (Points){trial->shape.items, trial->shape.count},
                          (Points){trial->scene.items, trial->scene.count}, &trial->query, &found))
        for (; answer.count < LESSER(found.count, COUNT_OF(answer.matches)); answer.count++)
            answer.matches[answer.count] = ((Match *)found.items)[answer.count];
    else
        answer.error = monitor_error(monitor);
    workspace_close(spaces.device);
    workspace_close(spaces.host);
    monitor_destroy(monitor);
    return answer;
}

static double distance_at_rim(const Recipe *recipe, Match a, Match b)
{
    double degrees = remainder(a.angle - b.angle, recipe->form == SQUARE ? 90 : 360);
    return hypot(a.x - b.x, a.y - b.y) / recipe->unit +
           hypot(a.scale * degrees * RADIANS_PER_DEGREE, a.scale - b.scale);
}

static const char *fault_in(const Recipe *recipe, const Trial *trial, const Answer *answer)
{
    if (answer->error.code[0])
        return answer->error.message;
    for (uint32_t copy = 0; copy < recipe->copies; copy++) {
        double nearest = INFINITY;
        for (uint32_t i = 0; i < answer->count; i++)
            nearest =
                fmin(nearest, distance_at_rim(recipe, answer->matches[i], trial->poses[copy]));
        if (nearest > recipe->error)
            return nearest > 0.2 ? "a copy was missed" : "a pose is not accurate";
    }
    for (uint32_t i = 1; i < answer->count; i++)
        if (answer->matches[i].score > answer->matches[i - 1].score)
            return "not best first";
    return answer->count == recipe->copies ? NULL : "a false or repeated match";
}

static void check_recipe(const Recipe *recipe)
{
    Trial trial = make_trial(recipe);
    Answer answer = search_on(devices_cpu(), &trial);
    report(recipe->name, "CPU", fault_in(recipe, &trial, &answer));
    if (gpu) {
        Answer other = search_on(gpu, &trial);
        size_t bytes = answer.count * sizeof(Match);
        bool same = other.count == answer.count && !memcmp(other.matches, answer.matches, bytes);
        report(recipe->name, "GPU",
               other.error.code[0] ? other.error.message
               : same              ? NULL
                                   : "other rows");
    }
    free_trial(&trial);
}

static double plain_score(const Trial *trial, Match pose)
{
    uint32_t matched = 0;
    for (uint32_t i = 0; i < trial->shape.count; i++) {
        Point own = posed(pose, trial->centre, trial->shape.items[i]);
        bool found = false;
        for (const Point *seen = trial->scene.items; seen < trial->scene.items + trial->scene.count;
             seen++)
            found |= hypot(seen->x - own.x, seen->y - own.y) <= trial->query.tolerance &&
                     fabs(remainder(seen->angle - own.angle, 360)) <= 30;
        matched += found;
    }
    return (double)matched / trial->shape.count;
}

static void expect(const char *name, bool holds)
{
    report(name, gpu ? "GPU" : "CPU", holds ? NULL : "it does not hold");
}

static void check_arguments(Device *device)
{
    const Recipe recipe = {"", CONSTELLATION, 40, 0, 3, 500, 20, 0.004, 0.2, true, 1, 10, 0, 0.02};
    Trial trial = make_trial(&recipe);
    trial.query.tolerance = 0.1;
    Answer answer = search_on(device, &trial);
    bool same = !fault_in(&recipe, &trial, &answer);
    for (uint32_t i = 0; i < answer.count; i++)
        same &= answer.matches[i].score == plain_score(&trial, answer.matches[i]);
    expect("scores are those of a plain count", same);

    trial.query.max_matches = 2;
    expect("max_matches", search_on(device, &trial).count == 2);
    trial.query.min_angle = trial.poses[1].angle - 360.5;
    trial.query.max_angle = trial.poses[1].angle - 360.05;
    answer = search_on(device, &trial);
    expect("a range of angles",
           answer.count == 1 && answer.matches[0].angle <= trial.poses[1].angle - 0.0499);
    for (uint32_t i = 0; i < trial.scene.count; i++)
        trial.scene.items[i].angle += 180;
    expect("opposite normals do not agree", search_on(device, &trial).count == 0);
    trial.query.polarity = POLARITY_EITHER;
    expect("unless either polarity is allowed", search_on(device, &trial).count == 1);

    trial.query.tolerance = 50;
    expect("a tolerance as large as the template",
           !strcmp(search_on(device, &trial).error.code, SQLSTATE_INVALID_VALUE));
    trial.query.tolerance = 0;
    trial.scene.items[trial.scene.count - 1].x = 1e300;
    expect("a point beyond measure",
           !strcmp(search_on(device, &trial).error.code, SQLSTATE_OUT_OF_RANGE));
    for (trial.scene.count = 2; trial.scene.count != UINT32_MAX; trial.scene.count--) {
        answer = search_on(device, &trial);
        expect("a scene of too few points", answer.count == 0 && !answer.error.code[0]);
    }
    trial.scene.count = 0;
    trial.query.method = SHAPE_FAST;
    expect("another method", !strcmp(search_on(device, &trial).error.code, SQLSTATE_NOT_SUPPORTED));
    trial.query.method = SHAPE_AUTO;
    trial.shape.items[2] = trial.shape.items[1];
    trial.shape.count = 3;
    expect("two distinct points",
           !strcmp(search_on(device, &trial).error.code, SQLSTATE_INVALID_VALUE));
    free_trial(&trial);
}

/* Whole coordinates repeat any small pattern exactly, and also blur a copy that is turned. */
static void check_rounded(Device *device, const Recipe *recipe)
{
    Trial trial = make_trial(recipe);
    const Table tables[] = {trial.scene, trial.shape};
    for (int table = 0; table < (recipe->copies > 0 ? 1 : 2); table++) {
        Point *points = tables[table].items;
        for (uint32_t i = 0; i < tables[table].count; i++)
            points[i] = (Point){round(points[i].x), round(points[i].y), NAN};
        sort_points(points, tables[table].count);
    }
    Answer answer = search_on(device, &trial);
    report(recipe->name, "rounded", fault_in(recipe, &trial, &answer));
    free_trial(&trial);
}

static const Recipe rounded_recipes[] = {
    {"only clutter, 5 points", CONSTELLATION, 5, 0, 0, 5000, 25, 0, 0, false, 1, 20, 0, 0},
    {"20 points in a crowd", CONSTELLATION, 20, 0, 4, 2000, 25, 0, 0, false, 1, 20, 0, 0.04},
};

static const Recipe recipes[] = {
    {"12 points on a map", CONSTELLATION, 12, 0, 6, 3000, 40, 0.001, 0.25, false, 1, 20, 5e6,
     0.004},
    {"an outline with normals", BLOB, 150, 170, 3, 500, 14, 0.002, 0.25, true, 1.3, 1, 0, 0.01},
    {"4 points", CONSTELLATION, 4, 0, 6, 300, 40, 0.0005, 0.25, false, 1, 20, 5e6, 0.004},
    {"4 points of a survey", CONSTELLATION, 4, 0, 3, 60, 12, 0.002, 0, false, 1, 10, 5e6, 0.02},
    {"7 points at any scale", CONSTELLATION, 7, 0, 6, 1000, 50, 0.001, 0.25, false, 2, 1e-9, 0,
     0.01},
    {"50 points in a crowd", CONSTELLATION, 50, 0, 4, 4000, 20, 0.004, 0.25, false, 1, 1e9, 0,
     0.01},
    {"a wide scene", CONSTELLATION, 9, 0, 8, 100000, 5000, 0.001, 0.25, false, 1.2, 10, 5e6, 0.005},
    {"an outline on a map", BLOB, 200, 163, 4, 3000, 16, 0.003, 0.25, false, 1, 30, 5e6, 0.01},
    {"an outline at any scale", BLOB, 120, 260, 3, 400, 18, 0.003, 0.25, false, 2, 3, 100, 0.015},
    {"a coarse template", BLOB, 40, 500, 3, 200, 14, 0.002, 0.25, false, 1, 1, 0, 0.02},
    {"a coarse scene", BLOB, 2000, 110, 3, 200, 14, 0.002, 0.2, false, 1, 1, 0, 0.015},
    {"a very coarse scene", BLOB, 60, 26, 3, 60, 14, 0.002, 0, false, 1, 10, 0, 0.03},
    {"fine outlines", BLOB, 3000, 4000, 2, 0, 10, 0.001, 0.25, false, 1, 1, 0, 0.003},
    {"a square, once", SQUARE, 100, 131, 3, 300, 14, 0.002, 0, false, 1, 1, 0, 0.01},
    {"only clutter, 5 points", CONSTELLATION, 5, 0, 0, 5000, 30, 0, 0, false, 1.2, 1, 0, 0},
    {"only clutter, an outline", BLOB, 100, 0, 0, 2000, 6, 0, 0, false, 1, 1, 0, 0},
};

/* Takes `--brief`, or a number of seeds. */
int main(int argc, char **argv)
{
    bool brief = argc > 1 && strcmp(argv[1], "--brief") == 0;
    uint64_t seeds = argc > 1 && !brief ? strtoull(argv[1], NULL, 10) : 1;
    devices_configure(&(Settings){.gpus.all = true});
    gpu = devices_pick_gpu(&(Error){0});
    for (seed = 1; seed <= seeds; seed++) {
        for (size_t i = 0; i < (brief ? 2 : COUNT_OF(recipes)); i++)
            check_recipe(&recipes[i]);
        for (size_t i = 0; !brief && i < COUNT_OF(rounded_recipes); i++)
            check_rounded(gpu ? gpu : devices_cpu(), &rounded_recipes[i]);
    }
    seed = 0;
    check_arguments(gpu ? gpu : devices_cpu());
    if (!gpu)
        puts("# no GPU is usable, so the kernels did not run");
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
