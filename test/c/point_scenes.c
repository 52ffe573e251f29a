/*
 * Families of generated point scenes. Each scene comes from its seed alone, and is right only if
 * every line and circle has one row and there is no other. The arguments are the first seed and
 * the number of seeds, and then any one family to keep to.
 */
#include "hough/axis.h"
#include "lines_and_circles.h"

#define SIDE 1000.0
#define MOST_OBJECTS 12
#define MOST_POINTS 20000

typedef struct Scene {
    Point points[MOST_POINTS];
    uint32_t count;
    double scatter;
    double step;
    double most_outliers;
    double density;  /* scales the number of points on a curve */
    bool is_even;    /* points are evenly spaced along a curve, and not at random */
    double sparsest; /* the longest mean spacing on a line */
    Known known;
} Scene;

static Scene scene;

static void add_point(double x, double y)
{
    x += normal(scene.scatter);
    y += normal(scene.scatter);
    if (scene.step > 0) {
        x = round(x / scene.step) * scene.step;
        y = round(y / scene.step) * scene.step;
    }
    scene.points[scene.count++] = (Point){x, y, NAN};
}

static double share_at(int i, int count)
{
    return scene.is_even ? (i + 0.5) / count : uniform(0, 1);
}

/*
 * No method can find a curve that outliers would make too. So they are kept to a density at which
 * count * ln(count / outliers in the curve's band) is about three times what is just meaningful.
 */
static void limit_outliers(double length, int count)
{
    double area = length * (6 * scene.scatter + scene.step);
    scene.most_outliers =
        fmin(scene.most_outliers, count * exp(-70.0 / count) / area * SIDE * SIDE);
}

static Vec2d on_line(const Line *line, double share)
{
    return (Vec2d){line->x1 + share * (line->x2 - line->x1),
                   line->y1 + share * (line->y2 - line->y1)};
}

/* What can be known of its ends is its outermost points. */
static void add_line(Line line, int count)
{
    double first = 1;
    double last = 0;
    for (int i = 0; i < count; i++) {
        double share = share_at(i, count);
        add_point(on_line(&line, share).x, on_line(&line, share).y);
        first = fmin(first, share);
        last = fmax(last, share);
    }
    limit_outliers(hypot(line.x2 - line.x1, line.y2 - line.y1), count);
    scene.sparsest = fmax(scene.sparsest, hypot(line.x2 - line.x1, line.y2 - line.y1) / count);
    scene.known.lines[scene.known.line_count++] = (Line){.x1 = on_line(&line, first).x,
                                                         .y1 = on_line(&line, first).y,
                                                         .x2 = on_line(&line, last).x,
                                                         .y2 = on_line(&line, last).y};
}

static Vec2d on_circle(const Circle *circle, double turns)
{
    return (Vec2d){circle->x + circle->radius * cos(2 * M_PI * turns),
                   circle->y + circle->radius * sin(2 * M_PI * turns)};
}

static void add_circle(Circle circle, int count)
{
    for (int i = 0; i < count; i++) {
        Vec2d at = on_circle(&circle, share_at(i, count));
        add_point(at.x, at.y);
    }
    limit_outliers(2 * M_PI * circle.radius, count);
    scene.known.circles[scene.known.circle_count++] = circle;
}

static void add_outliers(int count)
{
    for (int i = 0; i < count && i < scene.most_outliers; i++) {
        double x = uniform(0, SIDE);
        add_point(x, uniform(0, SIDE));
    }
}

static double distance_to_line(const Line *line, Vec2d at, bool has_ends)
{
    double dx = line->x2 - line->x1;
    double dy = line->y2 - line->y1;
    double share = ((at.x - line->x1) * dx + (at.y - line->y1) * dy) / (dx * dx + dy * dy);
    Vec2d foot = on_line(line, has_ends ? fmin(fmax(share, 0), 1) : share);
    return hypot(at.x - foot.x, at.y - foot.y);
}

static bool is_near_another(Vec2d at, uint32_t self)
{
    const Known *known = &scene.known;
    double nearest = INFINITY;
    for (uint32_t i = 0; i < known->line_count; i++)
        if (i != self)
            nearest = fmin(nearest, distance_to_line(&known->lines[i], at, true));
    for (uint32_t i = 0; i < known->circle_count; i++) {
        const Circle *circle = &known->circles[i];
        if (known->line_count + i != self)
            nearest =
                fmin(nearest, fabs(hypot(at.x - circle->x, at.y - circle->y) - circle->radius));
    }
    return nearest < 4 * scene.scatter + scene.step;
}

/* Whether some line through an end of each passes close to their other ends. */
static bool are_in_line(const Line *a, const Line *b)
{
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++) {
            Line both = {.x1 = on_line(a, i).x,
                         .y1 = on_line(a, i).y,
                         .x2 = on_line(b, j).x,
                         .y2 = on_line(b, j).y};
            if (fmax(distance_to_line(&both, on_line(a, !i), false),
                     distance_to_line(&both, on_line(b, !j), false)) < 2 + 6 * scene.scatter)
                return true;
        }
    return false;
}

/*
 * Curves may cross and touch, but each must be clear of the others for two thirds of its length, or
 * its points could be theirs. No two lines may be parts of one, which would rightly give one row.
 */
static bool are_curves_distinct(void)
{
    const Known *known = &scene.known;
    const int samples = 40;
    for (uint32_t i = 0; i < known->line_count + known->circle_count; i++) {
        int hidden = 0;
        for (int k = 0; k < samples; k++) {
            double share = (k + 0.5) / samples;
            hidden += is_near_another(
                i < known->line_count ? on_line(&known->lines[i], share)
                                      : on_circle(&known->circles[i - known->line_count], share),
                i);
        }
        if (3 * hidden > samples)
            return false;
    }
    for (uint32_t i = 0; i < known->line_count; i++)
        for (uint32_t j = 0; j < i; j++)
            if (are_in_line(&known->lines[i], &known->lines[j]))
                return false;
    return true;
}

static void add_random_line(void)
{
    Line line = {0};
    while (hypot(line.x2 - line.x1, line.y2 - line.y1) < 200) {
        double *ends[] = {&line.x1, &line.y1, &line.x2, &line.y2};
        for (size_t i = 0; i < COUNT_OF(ends); i++)
            *ends[i] = uniform(0, SIDE);
        if (uniform(0, 1) < 0.1)
            line.y2 = line.y1;
    }
    add_line(line, (int)(scene.density * uniform(50, 200)));
}

static Circle random_circle(double least_radius)
{
    double radius = uniform(least_radius, 200);
    double x = uniform(radius, SIDE - radius);
    return (Circle){x, uniform(radius, SIDE - radius), radius, 1};
}

static void add_random_circle(void)
{
    Circle circle = random_circle(30);
    add_circle(circle, (int)(scene.density * uniform(60, 250)));
}

/* A regular polygon of three to eight sides. */
static void add_random_polygon(void)
{
    Circle round = random_circle(100);
    int sides = (int)uniform(3, 9);
    double start = uniform(0, 1) < 0.2 ? 0.5 : uniform(0, 1);
    int count = (int)(scene.density * uniform(30, 80));
    for (int i = 0; i < sides; i++) {
        Vec2d from = on_circle(&round, (start + i) / sides);
        Vec2d to = on_circle(&round, (start + i + 1) / sides);
        add_line((Line){.x1 = from.x, .y1 = from.y, .x2 = to.x, .y2 = to.y}, count);
    }
}

static void add_objects(double density, double most_scatter, double most_outliers)
{
    static Scene before;
    void (*const kinds[])(void) = {add_random_line, add_random_circle, add_random_polygon};
    scene.density = density;
    scene.scatter = uniform(0, 1) < 0.15 ? 0 : uniform(0.05, most_scatter);
    scene.step = uniform(0, 1) < 0.5;
    scene.is_even = uniform(0, 1) < 0.3;
    for (int left = (int)uniform(1, MOST_OBJECTS + 1); left > 0;) {
        before = scene;
        kinds[(int)uniform(0, 3)]();
        if (are_curves_distinct())
            left--;
        else
            scene = before;
    }
    add_outliers((int)(scene.count * fmax(uniform(-0.2, 1), 0) * most_outliers));
}

static void make_objects(void)
{
    add_objects(1, 1, 1);
}

static void make_sparse_objects(void)
{
    add_objects(0.5, 0.6, 0.4);
}

/* Two to four parallel lines or concentric circles, 10 to 20 deviations apart. */
static void make_neighbours(void)
{
    scene.scatter = uniform(0.5, 1.5);
    scene.step = uniform(0, 1) < 0.5;
    double apart = hypot(scene.scatter, scene.step / sqrt(12)) * uniform(10, 20);
    double angle = uniform(0, 1) < 0.3 ? 0 : uniform(0, M_PI);
    bool are_lines = uniform(0, 1) < 0.6;
    for (int i = (int)uniform(2, 5); i > 0; i--) {
        double x = SIDE / 2 - i * apart * sin(angle);
        double y = SIDE / 2 + i * apart * cos(angle);
        double back = uniform(100, 450);
        double on = uniform(100, 450);
        if (are_lines)
            add_line((Line){.x1 = x - back * cos(angle),
                            .y1 = y - back * sin(angle),
                            .x2 = x + on * cos(angle),
                            .y2 = y + on * sin(angle)},
                     (int)uniform(60, 200));
        else
            add_circle((Circle){SIDE / 2, SIDE / 2, 100 + i * apart, 1}, (int)uniform(80, 250));
    }
    add_outliers((int)(scene.count * uniform(0, 1)));
}

/* A circle that is up to 2% out of round is one circle, and a clear ellipse is nothing. */
static void make_oval(void)
{
    Circle circle = random_circle(80);
    bool is_round = uniform(0, 1) < 0.6;
    double wobble = is_round ? uniform(0, 0.02) : uniform(0.2, 0.35);
    int lobes = is_round ? (int)uniform(2, 4) : 2;
    double start = uniform(0, 2 * M_PI);
    int count = (int)(200 * pow(10, uniform(0, 1)));
    scene.scatter = uniform(0.05, 1);
    scene.step = uniform(0, 1) < 0.5;
    for (int i = 0; i < count; i++) {
        double angle = uniform(0, 2 * M_PI);
        double other = start - (lobes - 1) * angle;
        add_point(circle.x + circle.radius * (cos(angle) + wobble * cos(other)),
                  circle.y + circle.radius * (sin(angle) + wobble * sin(other)));
    }
    scene.known.circles[0] = circle;
    scene.known.circle_count = is_round;
    scene.known.error = wobble * circle.radius;
    add_outliers((int)(count * uniform(0, 0.5)));
}

/* Even noise or clumps, of 10 to 5,000 points, on a lattice of 10 to 1,000 steps a side or none. */
static void make_noise(void)
{
    int count = (int)(10 * pow(500, uniform(0, 1)));
    scene.step = uniform(0, 1) < 0.7 ? SIDE / 10 / pow(100, uniform(0, 1)) : 0;
    if (uniform(0, 1) < 0.7) {
        add_outliers(count);
        return;
    }
    int clumps = (int)uniform(1, 20);
    for (int i = 0; i < clumps; i++) {
        scene.scatter = uniform(3, 60);
        Circle clump = random_circle(0);
        for (int j = 0; j <= count / clumps; j++)
            add_point(clump.x, clump.y);
    }
}

static int compare_points(const void *left, const void *right)
{
    const Point *a = left;
    const Point *b = right;
    return a->x != b->x ? (a->x > b->x) - (a->x < b->x) : (a->y > b->y) - (a->y < b->y);
}

static bool is_right(void (*make)(void))
{
    draws = 0;
    scene = (Scene){.most_outliers = INFINITY};
    make();
    /* Random points leave gaps of several spacings, and an outlier as near cannot be told apart. */
    scene.known.error += 0.01 + 2 * scene.scatter + scene.step;
    scene.known.end_error = 10 * (scene.sparsest + scene.scatter);
    qsort(scene.points, scene.count, sizeof(Point), compare_points);
    Points points = {scene.points, scene.count};
    Monitor *monitor = monitor_create(keep_going, NULL);
    Workspace *host = workspace_open(devices_cpu(), monitor);
    Workspaces spaces = {host, host};
    Detections lines;
    Detections circles;
    bool right =
        find_point_lines(spaces, points, &(LineQuery){.min_score = DEFAULT_LINE_SCORE}, &lines) &&
        !fault_in(&lines, &scene.known, true) &&
        find_point_circles(spaces, points, &(CircleQuery){.min_score = DEFAULT_CIRCLE_SCORE},
                           &circles) &&
        !fault_in(&circles, &scene.known, false);
    if (!right)
        printf("# seed %d is wrong: %u points, scatter %.2f, step %.2f, ends %.0f\n", (int)seed,
               scene.count, scene.scatter, scene.step, scene.known.end_error);
    workspace_close(host);
    monitor_destroy(monitor);
    return right;
}

int main(int count, char **arguments)
{
    const struct {
        const char *name;
        void (*make)(void);
    } families[] = {{"objects", make_objects},
                    {"sparse", make_sparse_objects},
                    {"neighbours", make_neighbours},
                    {"ovals", make_oval},
                    {"noise", make_noise}};
    uint64_t first = count > 2 ? strtoull(arguments[1], NULL, 10) : 1;
    uint64_t seeds = count > 2 ? strtoull(arguments[2], NULL, 10) : 8;
    devices_configure(&(Settings){.threads = 1});
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        if (count > 3 && strcmp(arguments[3], families[i].name) != 0)
            continue;
        uint64_t wrong = 0;
        for (seed = first; seed < first + seeds; seed++)
            wrong += !is_right(families[i].make);
        char tally[64];
        snprintf(tally, sizeof tally, "%d of %d scenes right", (int)(seeds - wrong), (int)seeds);
        /* One in a hundred may be wrong, so any small sample may hold one. */
        report(families[i].name, tally, wrong <= divide_up(seeds, 100) ? NULL : "too few");
    }
    return failures > 0;
}
