/*
 * Families of generated point scenes. Each scene comes from its seed alone, and is right only if
 * every line and circle has one row and there is no other.
 *
 * The points are like measured ones. Each curve has a scatter of its own, which may have heavy
 * tails, and a density that may vary along it. Coordinates may be rounded on any axes. A scene is
 * limited only so that it has one right answer.
 */
#include "hough/axis.h"
#include "point_tables.h"
#include "scene_families.h"

#define SIDE 1000.0
#define MOST_OBJECTS 12
#define MOST_POINTS 40000

typedef enum Errors { NORMAL_ERRORS, EVEN_ERRORS, HEAVY_ERRORS } Errors;
typedef enum Spacing { RANDOM_SPACING, EVEN_SPACING, THINNING_SPACING } Spacing;

typedef struct Scene {
    Point points[MOST_POINTS];
    uint32_t count;
    double most_scatter;
    double scatter; /* of the curve that is being drawn */
    double step;
    double squeeze; /* the other axis's step over that, or 0 if that axis is not rounded */
    double turn;    /* of the axes that it was rounded on, in radians */
    double most_outliers;
    double density; /* scales the number of points on a curve */
    double outliers;
    double rates[MOST_KNOWN]; /* of each line's points, where they are sparsest */
    Errors errors;
    Spacing spacing;
    Known known;
} Scene;

static Scene scene;

static double error_of_point(void)
{
    if (scene.errors == EVEN_ERRORS)
        return scene.scatter * sqrt(3) * uniform(-1, 1);
    /* One in ten is three times as far off, and the variance is the same. */
    if (scene.errors == HEAVY_ERRORS)
        return normal(scene.scatter / sqrt(1.8) * (uniform(0, 1) < 0.1 ? 3 : 1));
    return normal(scene.scatter);
}

static double rounded(double value, double step)
{
    return step > 0 ? round(value / step) * step : value;
}

static void add_point(double x, double y)
{
    x += error_of_point();
    y += error_of_point();
    double c = cos(scene.turn);
    double s = sin(scene.turn);
    double u = rounded(c * x + s * y, scene.step * scene.squeeze);
    double v = rounded(c * y - s * x, scene.step);
    scene.points[scene.count++] = (Point){c * u - s * v, s * u + c * v, NAN};
}

/* Half of the scenes are rounded, and half of those were so in another projection. */
static void choose_rounding(double step)
{
    scene.step = uniform(0, 1) < 0.5 ? step : 0;
    scene.turn = uniform(0, 1) < 0.5 ? uniform(0, M_PI) : 0;
    scene.squeeze = uniform(0, 1) < 0.7 ? 1 : fmax(uniform(-0.5, 1), 0);
}

static double deviation_of(double scatter)
{
    return hypot(scatter, scene.step / sqrt(12));
}

/* A curve whose scatter is over `most` is a smudge, or its corners do not show. */
static void choose_scatter(double most)
{
    scene.scatter = fmin(scene.most_scatter * uniform(0.5, 1), most);
}

/* Thinning points are four times as dense at one end, as a scanner's are on a wall. */
static double share_at(int i, int count)
{
    double share = scene.spacing == EVEN_SPACING ? (i + 0.5) / count : uniform(0, 1);
    return scene.spacing == THINNING_SPACING ? share / (2 - share) : share;
}

/*
 * No method can find a curve that outliers would make too. So they are kept to a density at which
 * count * ln(count / outliers in the curve's band) is 70. Its evidence is then 1.5 to 3 times
 * what is just meaningful.
 */
static void limit_outliers(double length, int count)
{
    double area = length * 6 * deviation_of(scene.scatter);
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
    scene.rates[scene.known.line_count] = (scene.spacing == THINNING_SPACING ? 0.5 : 1) * count /
                                          hypot(line.x2 - line.x1, line.y2 - line.y1);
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

/* Its score is the share of it that is drawn. */
static void add_circle(Circle circle, int count)
{
    double start = uniform(0, 1);
    for (int i = 0; i < count; i++) {
        Vec2d at = on_circle(&circle, start + circle.score * share_at(i, count));
        add_point(at.x, at.y);
    }
    limit_outliers(2 * M_PI * circle.radius * circle.score, count);
    scene.known.circles[scene.known.circle_count++] = circle;
}

static void add_outliers(int count)
{
    for (int i = 0; i < count && i < scene.most_outliers; i++) {
        double x = uniform(0, SIDE);
        scene.outliers++;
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
    return nearest < 4 * deviation_of(scene.most_scatter);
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
                     distance_to_line(&both, on_line(b, !j), false)) <
                2 + 6 * deviation_of(scene.most_scatter))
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
    choose_scatter(INFINITY);
    add_line(line, (int)(scene.density * uniform(40, 200)));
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
    circle.score = fmin(uniform(0.75, 1.75), 1);
    choose_scatter(circle.radius / 12);
    add_circle(circle, (int)(scene.density * uniform(60, 250)));
}

/* A regular polygon of three to eight sides. */
static void add_random_polygon(void)
{
    Circle round = random_circle(100);
    int sides = (int)uniform(3, 9);
    double start = uniform(0, 1) < 0.2 ? 0.5 : uniform(0, 1);
    int count = (int)(scene.density * uniform(30, 80));
    choose_scatter(2 * round.radius * sin(M_PI / sides) / 60);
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
    scene.most_scatter = uniform(0, 1) < 0.1 ? 0 : uniform(0.05, most_scatter);
    choose_rounding(uniform(0, 1) < 0.5 ? 1 : uniform(0.1, most_scatter));
    scene.errors = (Errors)fmax(uniform(-1, 3), 0);
    scene.spacing = (Spacing)fmax(uniform(-1, 3), 0);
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
    add_objects(1, 3, 1);
}

static void make_crowded_objects(void)
{
    add_objects(1, 3, 3);
}

static void make_sparse_objects(void)
{
    add_objects(0.5, 2, 1);
}

/* Two to four parallel lines or concentric circles, 8 to 20 deviations apart. */
static void make_neighbours(void)
{
    scene.scatter = scene.most_scatter = uniform(0.5, 1.5);
    choose_rounding(1);
    double apart = deviation_of(scene.scatter) * uniform(8, 20);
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
    scene.scatter = scene.most_scatter = uniform(0.05, 2);
    choose_rounding(1);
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

/* A surveyor takes a few even shots of each thing, good to 3 cm in a site of 100 m. */
static void start_survey(void)
{
    scene.scatter = scene.most_scatter = 0.3;
    scene.step = 0.1;
    scene.squeeze = 1;
    scene.spacing = EVEN_SPACING;
}

static void add_strays(int count)
{
    scene.most_outliers = INFINITY;
    add_outliers(count);
}

static void make_tanks(void)
{
    start_survey();
    for (int row = 0; row < 2; row++)
        for (int column = 0; column < 3; column++) {
            double x = 200 + 300 * column + uniform(-40, 40);
            double y = 300 + 400 * row + uniform(-40, 40);
            add_circle((Circle){x, y, uniform(40, 90), 1}, 8);
        }
    add_strays(30);
}

/* Each wall has six shots, from corner to corner, so its ends are half a spacing beyond them. */
static void make_house(void)
{
    start_survey();
    Vec2d way = on_circle(&(Circle){.radius = 1}, uniform(0, 1));
    double half[] = {90, 55};
    for (int i = 0; i < 4; i++, way = planar(-way.y, way.x)) {
        Vec2d from = planar_times(planar(-1.2 * half[i % 2], half[1 - i % 2]), way);
        Vec2d to = planar_times(planar(1.2 * half[i % 2], half[1 - i % 2]), way);
        add_line((Line){.x1 = SIDE / 2 + from.x,
                        .y1 = SIDE / 2 + from.y,
                        .x2 = SIDE / 2 + to.x,
                        .y2 = SIDE / 2 + to.y},
                 6);
    }
    add_strays(20);
}

/* 10 to 5,000 points, of which most scenes have 10 to 1,000 steps a side. */
static int choose_noise(void)
{
    choose_rounding(1);
    scene.step = uniform(0, 1) < 0.75 ? SIDE / 10 / pow(100, uniform(0, 1)) : 0;
    /* A few rows that are far apart, and whose points are close, are lines to anyone. */
    if (scene.step > SIDE / 40)
        scene.squeeze = fmax(scene.squeeze, 0.6);
    return (int)(10 * pow(500, uniform(0, 1)));
}

static void make_noise(void)
{
    add_outliers(choose_noise());
}

static void make_clumps(void)
{
    int count = choose_noise();
    int clumps = (int)uniform(1, 20);
    for (int i = 0; i < clumps; i++) {
        scene.scatter = uniform(3, 60);
        Circle clump = random_circle(0);
        for (int j = 0; j <= count / clumps; j++)
            add_point(clump.x, clump.y);
    }
}

/*
 * A gap in a line looks like its end, and outliers beyond the end look like more of it. By
 * Chernoff's bound, even the true model errs by more than this at up to one end in 20,000.
 */
static double end_error_at(double rate)
{
    double stray = scene.outliers / (SIDE * SIDE) * 4 * deviation_of(scene.most_scatter);
    return 10 / pow(sqrt(rate + stray) - sqrt(stray), 2);
}

static bool is_right(const Family *family)
{
    scene = (Scene){.most_outliers = INFINITY};
    family->make();
    scene.known.error += 0.01 + 2 * scene.most_scatter + M_SQRT1_2 * scene.step;
    scene.known.end_error = 6 * deviation_of(scene.most_scatter);
    for (uint32_t i = 0; i < scene.known.line_count; i++)
        scene.known.end_errors[i] = end_error_at(scene.rates[i]);
    sort_points(scene.points, scene.count);
    Points points = {scene.points, scene.count};
    Monitor *monitor = monitor_create(keep_going, NULL);
    Workspace *host = workspace_open(devices_cpu(), monitor);
    Workspaces spaces = {host, host};
    Detections lines;
    Detections circles;
    bool right =
        find_point_lines(spaces, points, &(LineQuery){.min_score = DEFAULT_CURVE_SCORE}, &lines) &&
        !fault_in(&lines, &scene.known, true) &&
        find_point_circles(spaces, points, &(CircleQuery){.min_score = DEFAULT_CURVE_SCORE},
                           &circles) &&
        !fault_in(&circles, &scene.known, false);
    workspace_close(host);
    monitor_destroy(monitor);
    return right;
}

int main(int count, char **arguments)
{
    static const Family families[] = {{"objects", make_objects, 0.02},
                                      {"crowded", make_crowded_objects, 0.03},
                                      {"sparse", make_sparse_objects, 0.05},
                                      {"neighbours", make_neighbours, 0.02},
                                      {"ovals", make_oval, 0.04},
                                      {"tanks", make_tanks, 0.1},
                                      {"house", make_house, 0.25},
                                      {"noise", make_noise, 0.001},
                                      {"clumps", make_clumps, 0.02}};
    devices_configure(&(Settings){.threads = 1});
    run_families(count, arguments, 8, families, COUNT_OF(families), is_right);
    return failures > 0;
}
