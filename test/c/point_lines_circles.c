/* Lines and circles among generated points, in several units. */
#include "lines_and_circles.h"
#include "point_tables.h"

#define MOST_POINTS 100000

/* Cases are laid out in a square of 100, and then moved into the frame. */
typedef struct Frame {
    const char *name;
    double x;
    double y;
    double unit;
} Frame;

typedef struct Table {
    Frame frame;
    Point points[MOST_POINTS];
    uint32_t count;
    double noise;
    bool has_normals;
    double tolerance;
    Known known;
} Table;

static Table table;

static void add_point(double x, double y, double radians)
{
    x += normal(table.noise);
    y += normal(table.noise);
    table.points[table.count++] =
        (Point){table.frame.x + x * table.frame.unit, table.frame.y + y * table.frame.unit,
                table.has_normals ? radians * 180 / M_PI + normal(4) : NAN};
}

/* Where the i-th of so many points lies, from 0 to 1. */
static double share_at(uint32_t i, uint32_t count)
{
    return i == 0 ? 0 : i + 1 == count ? 1 : (i + uniform(-0.4, 0.4)) / (count - 1);
}

static void add_line(double x1, double y1, double x2, double y2, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        double share = share_at(i, count);
        add_point(x1 + share * (x2 - x1), y1 + share * (y2 - y1), atan2(x1 - x2, y2 - y1));
    }
    Frame f = table.frame;
    table.known.lines[table.known.line_count++] = (Line){.x1 = f.x + x1 * f.unit,
                                                         .y1 = f.y + y1 * f.unit,
                                                         .x2 = f.x + x2 * f.unit,
                                                         .y2 = f.y + y2 * f.unit};
}

static void add_arc(double x, double y, double radius, double turns, uint32_t count)
{
    double start = uniform(0, 2 * M_PI);
    for (uint32_t i = 0; i < count; i++) {
        double angle = start + 2 * M_PI * turns * share_at(i, count + 1);
        add_point(x + radius * cos(angle), y + radius * sin(angle), angle);
    }
    Frame f = table.frame;
    table.known.circles[table.known.circle_count++] =
        (Circle){f.x + x * f.unit, f.y + y * f.unit, radius * f.unit, turns};
}

static void add_outliers(uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        double x = uniform(0, 100);
        double y = uniform(0, 100);
        add_point(x, y, uniform(0, 2 * M_PI));
    }
}

/* Every case starts the random numbers afresh, so that it does not depend on those before it. */
static void begin(Frame frame, double noise, double error, double end_error)
{
    draws = 0;
    table.frame = frame;
    table.count = 0;
    table.noise = noise;
    table.has_normals = false;
    table.tolerance = 0;
    table.known = (Known){.error = error * frame.unit, .end_error = end_error * frame.unit};
}

static bool search_lines(Workspaces spaces, const void *input, Detections *lines)
{
    LineQuery query = {DEFAULT_CURVE_SCORE, .tolerance = table.tolerance * table.frame.unit};
    return find_point_lines(spaces, *(const Points *)input, &query, lines);
}

static bool search_circles(Workspaces spaces, const void *input, Detections *circles)
{
    CircleQuery query = {DEFAULT_CURVE_SCORE, .tolerance = table.tolerance * table.frame.unit};
    return find_point_circles(spaces, *(const Points *)input, &query, circles);
}

static void check(const char *what, int kinds)
{
    char name[100];
    snprintf(name, sizeof name, "%s in %s", what, table.frame.name);
    sort_points(table.points, table.count);
    Points points = {table.points, table.count};
    if (kinds & LINES)
        check_search(name, search_lines, &points, &table.known, true);
    if (kinds & CIRCLES)
        check_search(name, search_circles, &points, &table.known, false);
}

static void round_points(double x_step, double y_step)
{
    for (Point *point = table.points; point < table.points + table.count; point++) {
        point->x = x_step > 0 ? round(point->x / x_step) * x_step : point->x;
        point->y = y_step > 0 ? round(point->y / y_step) * y_step : point->y;
    }
}

static void check_few(Frame frame)
{
    begin(frame, 0, 1e-6, 1e-6);
    add_line(3, 7, 90, 55, 12);
    check("a dozen on a line", BOTH);
    begin(frame, 0, 1e-6, 0);
    add_arc(40, 50, 30, 1, 12);
    check("a dozen on a circle", BOTH);
    begin(frame, 0.1, 0.3, 0.6);
    add_line(20, 5, 20, 95, 12);
    add_point(3e9, -1e9, 0);
    check("a noisy dozen and a far outlier", BOTH);
    begin(frame, 0, 1e-6, 1e-6);
    add_line(10, 10, 90, 10, 9);
    add_line(90, 10, 90, 90, 9);
    add_line(90, 90, 10, 90, 9);
    add_line(10, 90, 10, 10, 9);
    check("a square", BOTH);
}

static void check_mixed(Frame frame, bool has_normals, double tolerance)
{
    begin(frame, 0.02, 0.02, 8);
    table.has_normals = has_normals;
    table.tolerance = tolerance;
    add_line(5, 10, 95, 30, 300);
    add_line(5, 11, 95, 31, 200);
    add_line(70, 5, 70, 95, 80);
    add_line(10, 90, 30, 70, 60);
    add_arc(40, 55, 20, 1, 300);
    add_arc(40, 55, 18, 1, 200);
    add_arc(62, 60, 12, 0.7, 100);
    add_arc(85, 85, 2, 1, 40);
    add_outliers(1000);
    check(has_normals ? "a mix with normals"
          : tolerance ? "a mix with a tolerance"
                      : "a mix",
          BOTH);
}

static void check_many(Frame frame)
{
    begin(frame, 0.005, 0.01, 0);
    for (int i = 0; i < 400; i++) {
        int row = i / 20;
        double x = 5 * (i % 20) + uniform(1, 4);
        double y = 5 * row + uniform(1, 4);
        add_arc(x, y, uniform(0.15, 0.6), 1, 40);
    }
    add_outliers(4000);
    check("400 trunks", CIRCLES);
    begin(frame, 0.01, 0.01, 8);
    add_line(2, 20, 97, 71, 250);
    add_outliers(30000);
    check("a faint line", LINES);
    begin(frame, 0.05, 0.01, 1);
    add_line(0, 0, 100, 80, 40000);
    add_line(0, 90, 100, 10, 15000);
    add_arc(50, 50, 35, 1, 40000);
    add_outliers(5000);
    check("100,000 points", BOTH);
}

static void check_outlines(void)
{
    const Frame pixels = {"whole pixels", 0, 0, 10};
    begin(pixels, 0, 0.02, 0.5);
    add_line(0, 5, 100, 7, 1500);
    add_arc(50, 50, 20, 1, 2000);
    round_points(1, 1);
    check("rounded points", BOTH);
    begin(pixels, 0.02, 0, 0);
    for (int i = 0; i < 500; i++)
        add_point(50 + 40 * cos(i * M_PI / 250), 50 + 25 * sin(i * M_PI / 250), 0);
    check("an ellipse", BOTH);
    begin(pixels, 0.01, 0.05, 8);
    add_line(0, 5, 100, 7, 500);
    for (int circle = 0; circle < 3; circle++) {
        uint32_t first = table.count;
        add_arc(20 + 30 * circle, 50, 12, 1, 1500);
        for (uint32_t i = first; i < table.count; i++)
            table.points[i].y = 500 + 1.004 * (table.points[i].y - 500);
    }
    add_outliers(600);
    check("circles that are slightly oval", BOTH);
}

/* Near the corner the two bands overlap, the further the more noise there is. */
static void check_bend(const char *what, double noise, double error, double end_error)
{
    begin((Frame){"tenths", 0, 0, 10}, noise, error, end_error);
    add_line(0, 50, 50, 48, 5000);
    add_line(50, 48, 100, 50, 5000);
    add_outliers(600);
    check(what, BOTH);
}

static void check_lattices(void)
{
    const Frame metres = {"whole metres", 448000, 5411000, 5};
    const double steps[][2] = {{1, 1}, {0.1, 0.1}, {1, 0}, {0.6, 1}};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        begin(metres, 0, 0.1, 8);
        add_outliers(5000);
        round_points(steps[i][0], steps[i][1]);
        check("rounded noise", LINES);
        add_line(10, 20, 90, 70, 300);
        check("an exact line in rounded noise", LINES);
    }
    /* Even samples of a drawing lie on a lattice too, but they are exact. */
    begin((Frame){"a drawing", 0, 0, 1}, 0, 1e-6, 1e-6);
    for (int i = 0; i < 6; i++)
        add_point(i, 2 * i, 0);
    table.known.lines[table.known.line_count++] = (Line){.x2 = 5, .y2 = 10};
    check("six whole points", BOTH);
    begin(table.frame, 0, 1e-6, 1e-6);
    const double corners[] = {0, 0, 80, 80, 0, 0};
    for (int side = 0; side < 4; side++) {
        Line line = {.x1 = corners[side + 1],
                     .y1 = corners[side],
                     .x2 = corners[side + 2],
                     .y2 = corners[side + 1]};
        for (int i = 0; i < 8; i++)
            add_point(line.x1 + (line.x2 - line.x1) * i / 8, line.y1 + (line.y2 - line.y1) * i / 8,
                      0);
        table.known.lines[table.known.line_count++] = line;
    }
    check("a square of whole points", BOTH);
}

/* Degrees with five decimals, by the transverse Mercator of a sphere, and then in centimetres. */
static void check_projected_noise(void)
{
    begin((Frame){"another projection", 0, 0, 1}, 0, 0, 0);
    for (int i = 0; i < 5000; i++) {
        double east = round(uniform(200000, 201000)) * 1e-5 * M_PI / 180;
        double north = round(uniform(6010000, 6010500)) * 1e-5 * M_PI / 180;
        add_point(6378137 * atanh(sin(east) * cos(north)), 6378137 * atan2(tan(north), cos(east)),
                  0);
    }
    round_points(0.01, 0.01);
    check("rounded noise", LINES);
    begin((Frame){"dense rows", 0, 0, 1}, 0, 0, 0);
    add_outliers(10000);
    round_points(0, 2);
    check("rounded noise", LINES);
}

/* Its crossings are on a lattice, but it was not rounded. */
static void check_ruled_grid(void)
{
    begin((Frame){"a drawing", 0, 0, 1}, 0, 1e-6, 1e-6);
    for (int at = 0; at <= 40; at += 10) {
        for (int along = 0; along <= 40; along += 2) {
            add_point(at, along, 0);
            add_point(along, at, 0);
        }
        table.known.lines[table.known.line_count++] = (Line){.x1 = at, .x2 = at, .y2 = 40};
        table.known.lines[table.known.line_count++] = (Line){.y1 = at, .x2 = 40, .y2 = at};
    }
    check("a ruled grid", BOTH);
}

static void check_close_lines(void)
{
    begin((Frame){"tenths", 0, 0, 10}, 0.087, 0.15, 8);
    add_line(0, 0, 90, 0, 60);
    add_line(40, 1, 70, 1, 60);
    check("a short line beside a long one", BOTH);
}

static void check_nothing(Frame frame)
{
    static const uint32_t counts[] = {0, 1, 2, 3, 12, 100, 5000};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        begin(frame, 0, 0, 0);
        add_outliers(counts[i]);
        check("scattered points", BOTH);
    }
    begin(frame, 0, 0, 0);
    for (int i = 0; i < 100; i++)
        add_point(5, 5, 0);
    check("one point many times", BOTH);
    begin(frame, 2, 0, 0);
    for (int i = 0; i < 3000; i++)
        add_point(i % 2 * 90, 5, 0);
    check("two clumps", BOTH);
    begin((Frame){"the largest numbers", 0, 0, 1.7e306}, 0, 0, 0);
    for (int i = 0; i < 50; i++) {
        double x = uniform(-100, 100);
        add_point(x, uniform(-100, 100), 0);
    }
    check("scattered points", BOTH);
}

/* A number as the argument picks other seeds. */
int main(int count, char **arguments)
{
    static const Frame frames[] = {{"map metres", 448000, 5411000, 1},
                                   {"degrees", -73.99, 40.73, 1e-5},
                                   {"microns", 0, 0, 1e-6}};
    bool is_brief = count > 1 && strcmp(arguments[1], "--brief") == 0;
    seed = count > 1 && !is_brief ? strtoull(arguments[1], NULL, 10) : 1;
    devices_configure(&(Settings){.threads = 3, .gpus.all = true});
    check_mixed(frames[0], false, 0);
    if (is_brief)
        return failures > 0;
    check_mixed(frames[1], true, 0);
    check_mixed(frames[2], false, 0.06);
    /* Only one seed in four is also run on a single thread, and the mixes are enough for that. */
    seed++;
    for (size_t i = 0; i < COUNT_OF(frames); i++)
        check_few(frames[i]);
    check_many(frames[0]);
    check_outlines();
    check_lattices();
    check_projected_noise();
    check_ruled_grid();
    check_close_lines();
    check_bend("a slight bend", 0.004, 0.02, 2);
    check_nothing(frames[0]);
    check_bend("a noisy bend", 0.03, 0.2, 10);
    return failures > 0;
}
