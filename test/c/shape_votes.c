/* The classic and the fast vote on generated edges, on every device and under both schedules. */
#include "hough/votes/pair_join.h"
#include "hough/votes/slices.h"
#include "jobs.h"

#define WIDTH 401
#define HEIGHT 299
#define MOST_EDGES 400000
#define RADIUS 60
#define COPIES 3
#define SLICES 3

typedef struct Recipe {
    const char *name;
    bool is_polygon;
    uint32_t clutter; /* short strokes */
    double hidden;
    ShapeQuery query;
} Recipe;

typedef struct Scene {
    Edges shape;
    Edges edges;
    Pose poses[COPIES];
} Scene;

typedef struct Way {
    const char *name;
    bool on_gpu;
    Schedule schedule;
} Way;

static const Way ways[] = {{"CPU, balanced", false, SCHEDULE_BALANCED},
                           {"CPU, occupancy", false, SCHEDULE_OCCUPANCY},
                           {"GPU, balanced", true, SCHEDULE_BALANCED},
                           {"GPU, occupancy", true, SCHEDULE_OCCUPANCY}};

static Device *gpu;
static uint64_t draws;

static double uniform(void)
{
    return (double)(random_bits(7, draws++) >> 11) * 0x1p-53;
}

static Workspaces open_site(bool on_gpu)
{
    Monitor *monitor = monitor_create(keep_going, NULL);
    return (Workspaces){workspace_open(devices_cpu(), monitor),
                        workspace_open(on_gpu ? gpu : devices_cpu(), monitor)};
}

static void close_site(Workspaces spaces)
{
    Monitor *monitor = workspace_monitor(spaces.host);
    workspace_close(spaces.device);
    workspace_close(spaces.host);
    monitor_destroy(monitor);
}

static Edges send_edges(Workspaces spaces, Edges edges)
{
    return (Edges){UPLOAD(spaces.device, EdgePoint, edges.items, edges.count), edges.count};
}

/* The template's centre is not in the middle of its outline. */
static Vec2f on_outline(bool is_polygon, double turns, Pose pose)
{
    static const Vec2f corners[] = {{-40, -35}, {50, -35}, {50, -5}, {0, 5}, {0, 40}, {-40, 40}};
    double angle = turns * RADIANS_PER_TURN;
    double radius = 42 + 10 * sin(2 * angle) + 8 * cos(3 * angle + 1) + 3 * sin(5 * angle);
    Vec2f point = {(float)(radius * cos(angle)) + 6, (float)(radius * sin(angle)) - 4};
    if (is_polygon) {
        size_t sides = COUNT_OF(corners);
        double side = floor(turns * (double)sides);
        float along = (float)(turns * (double)sides - side);
        Vec2f from = corners[(size_t)side % COUNT_OF(corners)];
        Vec2f to = corners[((size_t)side + 1) % COUNT_OF(corners)];
        point = (Vec2f){from.x + along * (to.x - from.x), from.y + along * (to.y - from.y)};
    }
    point = rotated(point, rotated(direction_of(pose.angle), (Vec2f){pose.scale, 0}));
    return (Vec2f){pose.place.x + point.x, pose.place.y + point.y};
}

/* Places are off by up to 0.2 pixels, and bearings by up to 2 degrees. */
static void add_edge(Edges *edges, Vec2f place, Vec2f along)
{
    place.x += (float)(0.4 * uniform() - 0.2);
    place.y += (float)(0.4 * uniform() - 0.2);
    double noise = 364 * uniform();
    noise -= 364 * uniform();
    edges->items[edges->count++] =
        (EdgePoint){place, (uint16_t)(bearing_of(along.y, -along.x) + (int32_t)noise), 1000};
}

static void trace(Edges *edges, bool is_polygon, Pose pose, double hidden)
{
    double start = uniform();
    for (double turns = start; turns < start + 1 - hidden;) {
        Vec2f place = on_outline(is_polygon, turns, pose);
        Vec2f next = on_outline(is_polygon, turns + 1e-3, pose);
        Vec2f along = {next.x - place.x, next.y - place.y};
        add_edge(edges, place, along);
        turns += 1e-3 / fmaxf(fabsf(along.x), fabsf(along.y));
    }
}

static int by_bearing(const void *first, const void *second)
{
    const EdgePoint *a = first;
    const EdgePoint *b = second;
    return a->bearing != b->bearing ? a->bearing - b->bearing
                                    : (a->place.x > b->place.x) - (a->place.x < b->place.x);
}

static Scene make_scene(Workspace *host, const Recipe *recipe)
{
    const ShapeQuery *query = &recipe->query;
    Scene scene = {.shape.items = ALLOCATE(host, EdgePoint, 1000),
                   .edges.items = ALLOCATE(host, EdgePoint, MOST_EDGES)};
    trace(&scene.shape, recipe->is_polygon, (Pose){.scale = 1}, 0);
    for (int copy = 0; copy < COPIES; copy++) {
        Pose *pose = &scene.poses[copy];
        pose->place.x = (float)(75 + 120 * copy + 10 * uniform());
        pose->place.y = (float)(80 + 140 * uniform());
        pose->angle =
            (float)((query->min_angle + uniform() * (query->max_angle - query->min_angle)) / 360);
        pose->scale = (float)(query->min_scale + uniform() * (query->max_scale - query->min_scale));
        trace(&scene.edges, recipe->is_polygon, *pose, recipe->hidden);
    }
    for (uint32_t stroke = 0; stroke < recipe->clutter; stroke++) {
        float x = (float)(WIDTH * uniform());
        float y = (float)(HEIGHT * uniform());
        Vec2f along = direction_of((float)uniform());
        for (int i = 0; i < 10; i++)
            add_edge(&scene.edges, (Vec2f){x + (float)i * along.x, y + (float)i * along.y}, along);
    }
    qsort(scene.shape.items, scene.shape.count, sizeof(EdgePoint), by_bearing);
    qsort(scene.edges.items, scene.edges.count, sizeof(EdgePoint), by_bearing);
    return scene;
}

static float farthest_miss(bool is_polygon, Pose a, Pose b)
{
    float farthest = 0;
    for (int i = 0; i < 24; i++) {
        Vec2f one = on_outline(is_polygon, i / 24.0, a);
        Vec2f other = on_outline(is_polygon, i / 24.0, b);
        farthest = fmaxf(farthest, hypotf(one.x - other.x, one.y - other.y));
    }
    return farthest;
}

static const char *fault_in(const Recipe *recipe, const Scene *scene, const Detections *found)
{
    const ShapeQuery *query = &recipe->query;
    const Pose *poses = found->items;
    for (int copy = 0; copy < COPIES; copy++) {
        float nearest = INFINITY;
        for (uint32_t i = 0; i < found->count; i++)
            nearest =
                fminf(nearest, farthest_miss(recipe->is_polygon, poses[i], scene->poses[copy]));
        if (nearest > 3)
            return "a copy was missed";
    }
    for (uint32_t i = 0; i < found->count; i++)
        if (poses[i].scale < query->min_scale - 1e-6 || poses[i].scale > query->max_scale + 1e-6 ||
            fabs(remainder(poses[i].angle * 360 - (query->min_angle + query->max_angle) / 2, 360)) >
                (query->max_angle - query->min_angle) / 2 + 1e-3)
            return "a pose out of range";
    return found->votes && found->candidates == found->count ? NULL : "wrong counts";
}

static bool vote_on(Workspaces spaces, const Scene *scene, const ShapeQuery *query,
                    Detections *found)
{
    Edges shape = {UPLOAD(spaces.host, EdgePoint, scene->shape.items, scene->shape.count),
                   scene->shape.count};
    return vote_for_poses(
        (Transform){spaces, query, send_edges(spaces, scene->edges), .shape = shape}, WIDTH, HEIGHT,
        found);
}

static void check_poses(const Recipe *recipe, ShapeMethod method)
{
    Workspaces home = open_site(false);
    Scene scene = make_scene(home.host, recipe);
    Detections first = {0};
    char name[100];
    snprintf(name, sizeof name, "%s, %s", method == SHAPE_FAST ? "fast" : "classic", recipe->name);
    for (size_t i = 0; i < (gpu ? 4 : 2); i += method == SHAPE_FAST ? 1 : 2) {
        Workspaces spaces = i ? open_site(ways[i].on_gpu) : home;
        ShapeQuery query = recipe->query;
        query.method = method;
        query.schedule = ways[i].schedule;
        Detections found;
        bool done = vote_on(spaces, &scene, &query, &found);
        Error error = monitor_error(workspace_monitor(spaces.host));
        const char *fault = done ? fault_in(recipe, &scene, &found) : error.message;
        first = i ? first : found;
        if (!fault && (found.count != first.count || found.votes != first.votes ||
                       memcmp(found.items, first.items, found.count * sizeof(Pose)) != 0))
            fault = "other poses or votes";
        report(name, method == SHAPE_FAST ? ways[i].name : i ? "GPU" : "CPU", fault);
        if (i)
            close_site(spaces);
    }
    close_site(home);
}

static uint32_t plain_pair_count(Edges edges, PairRule rule)
{
    uint32_t count = 0;
    for (const EdgePoint *a = edges.items; a < edges.items + edges.count; a++)
        for (const EdgePoint *b = edges.items; b < edges.items + edges.count; b++) {
            Vec2f span = {b->place.x - a->place.x, b->place.y - a->place.y};
            count += abs((uint16_t)(b->bearing - a->bearing) - 16384) <= PAIR_SLACK &&
                     dot(span, span) >= rule.shortest * rule.shortest &&
                     dot(span, span) <= rule.longest * rule.longest;
        }
    return count;
}

/* Every pair of the template against every pair of the scene, with no use of their order. */
static uint32_t *count_plainly(Workspace *host, const Join *join, Stage stage)
{
    uint32_t *cells = ALLOCATE_ZEROED(host, uint32_t, SLICES * join->slice_cells + PAIR_DEGREES);
    for (const EdgePair *own = join->shape.pairs; own < join->shape.pairs + join->shape.count;
         own++)
        for (const EdgePair *seen = join->scene.pairs; seen < join->scene.pairs + join->scene.count;
             seen++) {
            if (own->alpha != seen->alpha)
                continue;
            int degrees = (seen->heading - own->heading + 360) % 360;
            cells[degrees] += stage == STAGE_ROTATION;
            for (uint32_t i = 0; stage != STAGE_ROTATION && i < SLICES; i++) {
                int32_t cell = stage == STAGE_SCALE ? scale_cell(join, own, seen)
                                                    : position_cell(join->plane, own, seen,
                                                                    join->slices[i].rotation);
                if (cell >= 0 &&
                    fabs(remainder(degrees - join->slices[i].angle * 360.0, 360)) < 1.5)
                    cells[i * join->slice_cells + cell]++;
            }
        }
    return cells;
}

static Join make_join(Workspaces spaces, const Scene *scene, const PairRule rules[2], Stage stage)
{
    Workspace *device = spaces.device;
    Join join = {.slice_count = SLICES, .min_log = -900, .log_step = 5, .plane = {210, 160, 9}};
    Slice slices[SLICES] = {slice_at(scene->poses[0].angle * 360, scene->poses[0].scale, 1),
                            slice_at(-0.3, 1, 1), slice_at(359.2, 0.9, 1)};
    if (!pairs_list(device, send_edges(spaces, scene->shape), rules[0], &join.shape) ||
        !pairs_list(device, send_edges(spaces, scene->edges), rules[1], &join.scene))
        abort();
    uint32_t *keys = DOWNLOAD(device, spaces.host, uint32_t, join.shape.starts, PAIR_KEYS + 1);
    for (uint32_t key = 0; key < PAIR_KEYS; key++)
        if (keys[key] < keys[key + 1])
            keys[join.shape_key_count++] = key;
    join.shape_keys = UPLOAD(device, uint32_t, keys, join.shape_key_count);
    join.slices = UPLOAD(device, Slice, slices, SLICES);
    join.slice_cells = stage == STAGE_POSITION ? plane_cells(join.plane) : PAIR_DEGREES;
    join.replicas = join_replicas(device, stage);
    join.cells = ALLOCATE_ZEROED(device, uint32_t, SLICES * join.slice_cells * join.replicas);
    join.rotations = ALLOCATE_ZEROED(device, int64_t, PAIR_DEGREES);
    join.votes = ALLOCATE_ZEROED(device, int64_t, 1);
    return join;
}

static bool has_votes(Workspaces spaces, const Join *join, Stage stage, const uint32_t *expected)
{
    size_t count = stage == STAGE_ROTATION ? PAIR_DEGREES : SLICES * join->slice_cells;
    int64_t *rotations =
        DOWNLOAD(spaces.device, spaces.host, int64_t, join->rotations, PAIR_DEGREES);
    uint32_t *cells =
        DOWNLOAD(spaces.device, spaces.host, uint32_t, join->cells, SLICES * join->slice_cells);
    int64_t *votes = DOWNLOAD(spaces.device, spaces.host, int64_t, join->votes, 1);
    int64_t sum = 0;
    for (size_t i = 0; i < count; sum += expected[i++])
        if ((stage == STAGE_ROTATION ? rotations[i] : cells[i]) != expected[i])
            return false;
    return sum > 100 && sum == *votes;
}

/* A block of a GPU shares a part among its lanes, which a thread of the CPU never does. */
static void vote_as_blocks(Workspaces spaces, Join *join, Stage stage)
{
    uint32_t groups = join_groups(join, stage);
    join->group_ends = ALLOCATE(spaces.host, int64_t, 2 * groups);
    join->stage = stage;
    for (uint32_t group = 0; group < groups; group++)
        count_group(join, group);
    workspace_accumulate_pairs(spaces.host, join->group_ends, groups);
    for (uint32_t thread = 0; thread < 13 * 256; thread++)
        *join->votes += vote_in_part(join, stage, thread / 256, 13, thread % 256, 256, join->cells);
    for (size_t cell = 0; stage == STAGE_ROTATION && cell < PAIR_DEGREES; cell++)
        join->rotations[cell] = join->cells[cell];
}

static void check_accumulators(const Recipe *recipe)
{
    static const char *const names[] = {"votes for rotations", "votes for scales",
                                        "votes for positions"};
    const PairRule rules[2] = {{15, 2 * RADIUS, 1500, 1}, {15, 2 * RADIUS, 100000, 2}};
    Workspaces home = open_site(false);
    Scene scene = make_scene(home.host, recipe);
    for (Stage stage = STAGE_ROTATION; stage <= STAGE_POSITION; stage++) {
        Join plain = make_join(home, &scene, rules, stage);
        if (stage == STAGE_ROTATION)
            report("pairs", "all, or thinned",
                   plain.scene.count == plain_pair_count(scene.edges, rules[1]) &&
                           plain.shape.stride > 1 && plain.shape.count <= rules[0].most
                       ? NULL
                       : "other counts");
        uint32_t *expected = count_plainly(home.host, &plain, stage);
        vote_as_blocks(home, &plain, stage);
        report(names[stage], "in lanes", has_votes(home, &plain, stage, expected) ? NULL : "other");
        for (size_t i = 0; i < (gpu ? 4 : 2); i++) {
            Workspaces spaces = open_site(ways[i].on_gpu);
            Join join = make_join(spaces, &scene, rules, stage);
            join.schedule = ways[i].schedule;
            bool same =
                join_run(spaces.device, join, stage) && has_votes(spaces, &join, stage, expected);
            report(names[stage], ways[i].name, same ? NULL : "other");
            close_site(spaces);
        }
    }
    close_site(home);
}

/* With `code` empty, the vote has to succeed, and with a notice only if it has the most poses. */
static void check_limit(const char *name, Recipe recipe, ShapeMethod method, uint32_t shape_points,
                        const char *code)
{
    Workspaces spaces = open_site(gpu != NULL);
    Scene scene = make_scene(spaces.host, &recipe);
    scene.shape.count = LESSER(scene.shape.count, shape_points);
    recipe.query.method = method;
    Detections found;
    bool done = vote_on(spaces, &scene, &recipe.query, &found);
    Error error = monitor_error(workspace_monitor(spaces.host));
    bool right = code[0] ? !done && strcmp(error.code, code) == 0 && error.hint[0]
                         : done && found.count == MAX_VOTED_POSES && found.notice.message[0];
    report(name, gpu ? "GPU" : "CPU", right ? NULL : "another outcome");
    close_site(spaces);
}

#define QUERY(score, from, to, least, most)                                                        \
    {                                                                                              \
        .min_score = score, .min_angle = from, .max_angle = to, .min_scale = least,                \
        .max_scale = most                                                                          \
    }

/* Takes `--brief`, or a number of rounds. */
int main(int argc, char **argv)
{
    bool brief = argc > 1 && strcmp(argv[1], "--brief") == 0;
    long rounds = argc > 1 && !brief ? strtol(argv[1], NULL, 10) : 1;
    const Recipe recipes[] = {
        {"angles across zero", true, 100, 0, QUERY(0.6, -20, 15, 0.9, 1.1)},
        {"clutter, a quarter hidden", false, 400, 0.25, QUERY(0.6, 0, 360, 1, 1)},
        {"any scale", false, 50, 0, QUERY(0.6, 0, 360, 0.6, 1.3)},
        {"a polygon", true, 200, 0.15, QUERY(0.6, -180, 180, 1, 1)},
        {"one angle", false, 200, 0, QUERY(0.6, 90, 90, 0.8, 1.2)},
    };
    devices_configure(&(Settings){.gpus.all = true});
    gpu = devices_pick_gpu(&(Error){0});
    check_accumulators(&recipes[0]);
    for (long round = 0; round < rounds; round++)
        for (size_t i = 0; i < (brief ? 1 : COUNT_OF(recipes)); i++) {
            check_poses(&recipes[i], SHAPE_CLASSIC);
            check_poses(&recipes[i], SHAPE_FAST);
        }
    if (!brief) {
        Recipe crowd = {"", false, 30000, 0, QUERY(0.6, 0, 360, 0.05, 20)};
        check_limit("too many slices", crowd, SHAPE_CLASSIC, UINT32_MAX, SQLSTATE_LIMIT_EXCEEDED);
        check_limit("too many pairs", crowd, SHAPE_FAST, UINT32_MAX, SQLSTATE_LIMIT_EXCEEDED);
        check_limit("no right angle", recipes[1], SHAPE_FAST, 30, SQLSTATE_INVALID_VALUE);
        check_limit("too many poses", (Recipe){"", false, 4000, 0, QUERY(0, 0, 360, 1, 1)},
                    SHAPE_CLASSIC, 40, "");
    }
    if (!gpu)
        puts("# no GPU is usable, so the kernels did not run");
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
