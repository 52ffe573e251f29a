/*
 * Families of generated pictures with straight lines. Each comes from its seed alone, and is right
 * only if every line has one row and there is no other.
 */
#include "drawn_pictures.h"
#include "scene_families.h"

#define WIDTH 480
#define HEIGHT 360

/* A grey that is lighter or darker than the ground. */
static double some_grey(void)
{
    double contrast = uniform(60, 120);
    return 128 + (uniform(0, 1) < 0.5 ? contrast : -contrast);
}

static void draw_line_through(double x, double y, double radians, double half, double width,
                              double grey)
{
    double dx = half * cos(radians);
    double dy = half * sin(radians);
    draw_stroke(x - dx, y - dy, x + dx, y + dy, width, grey);
    expect_line(x - dx, y - dy, x + dx, y + dy);
}

/* Up to eight strokes, which cross at 10 degrees or more, among specks. */
static void draw_strokes(void)
{
    int count = (int)uniform(1, 9);
    double start = uniform(0, M_PI);
    canvas.known.end_error = 30;
    add_specks((int)uniform(0, 800));
    for (int i = 0; i < count; i++) {
        double x = uniform(170, WIDTH - 170);
        double y = uniform(150, HEIGHT - 150);
        double radians = start + M_PI * (i + uniform(0, 0.5)) / count;
        double half = uniform(80, 140);
        double width = uniform(1, 5);
        draw_line_through(x, y, radians, half, width, some_grey());
    }
}

/* Two strokes that cross at 3 to 10 degrees. */
static void draw_crossing(void)
{
    double radians = uniform(-0.3, 0.3);
    double apart = uniform(3, 10) * M_PI / 180;
    double width = uniform(1, 4);
    double grey = some_grey();
    for (int i = 0; i < 2; i++)
        draw_line_through(WIDTH / 2.0, HEIGHT / 2.0, radians + i * apart, 230, width, grey);
}

/* One polygon, filled or drawn, whose sides are 35 pixels or more. */
static void draw_one_polygon(void)
{
    int sides = (int)uniform(3, 9);
    double radius = uniform(18 / sin(M_PI / sides), 160);
    double x = uniform(radius + 10, WIDTH - radius - 10);
    double start = uniform(0, M_PI);
    double width = uniform(0, 1) < 0.5 ? 0 : uniform(1, 5);
    canvas.known.end_error = 12;
    draw_polygon(x, HEIGHT / 2.0, radius, sides, start, width, some_grey());
}

/* Discs and rings, which have no lines. */
static void draw_curves(void)
{
    for (int i = (int)uniform(1, 6); i > 0; i--) {
        double x = uniform(0, WIDTH);
        double y = uniform(0, HEIGHT);
        double radius = uniform(8, 170);
        double width = uniform(0, 1) < 0.5 ? 0 : uniform(1, 5);
        draw_circle(x, y, radius, width, some_grey());
    }
}

static bool is_right(const Family *family)
{
    begin(WIDTH, HEIGHT, 128, 1);
    canvas.is_jagged = uniform(0, 1) < 0.25;
    family->make();
    blur(uniform(0, 1) < 0.4);
    double noise = uniform(0, 5);
    develop(noise, uniform(0.6, 1));
    Monitor *monitor = monitor_create(keep_going, NULL);
    Workspace *host = workspace_open(devices_cpu(), monitor);
    Detections lines;
    bool right = search_lines((Workspaces){host, host},
                              &(LineQuery){.min_score = DEFAULT_CURVE_SCORE}, &lines) &&
                 !fault_in(&lines, &canvas.known, true);
    workspace_close(host);
    monitor_destroy(monitor);
    return right;
}

int main(int count, char **arguments)
{
    static const Family families[] = {{"strokes", draw_strokes, 0.05},
                                      {"crossings", draw_crossing, 0.01},
                                      {"polygons", draw_one_polygon, 0.01},
                                      {"curves", draw_curves, 0.07}};
    devices_configure(&(Settings){.threads = 1});
    run_families(count, arguments, 8, families, COUNT_OF(families), is_right);
    return failures > 0;
}
