/* Edges, lines and circles in generated pictures. */
#include "drawn_pictures.h"
#include "hough/edges/edges.h"

enum { EVERY_RIM = 4 };

static void check(const char *name, int kinds)
{
    if (kinds & LINES)
        check_search(name, search_lines, &(LineQuery){.min_score = DEFAULT_CURVE_SCORE},
                     &canvas.known, true);
    if (kinds & CIRCLES)
        check_search(name, search_circles,
                     &(CircleQuery){.min_score = DEFAULT_CURVE_SCORE,
                                    .rims = kinds & EVERY_RIM ? RIMS_ALL : RIMS_ONE},
                     &canvas.known, false);
}

static void check_polygons(void)
{
    static const double widths[] = {0, 1, 2, 3, 5, 8};
    for (size_t i = 0; i < 3 * COUNT_OF(widths); i++) {
        size_t look = i / COUNT_OF(widths);
        double width = widths[i % COUNT_OF(widths)];
        uint32_t size = (uint32_t)uniform(120, 400);
        begin(size + 31, size, i % 2 ? 40 : 220, look == 0 ? 0.6 : 0.5);
        canvas.is_jagged = look == 0;
        double x = size / 2.0 + uniform(0, 30);
        double start = i % 4 ? uniform(0, M_PI) : M_PI / 4;
        draw_polygon(x, size / 2.0, 0.42 * size, 4, start, width, 130);
        blur(look == 2);
        develop(look == 2 ? 3 : 0, look == 2 ? 0.6 : 1);
        check("a square", i % 3 ? LINES : BOTH);
    }
    begin(300, 300, 30, 0.3);
    draw_polygon(150, 150, 120, 6, uniform(0, 1), 0, 200);
    develop(2, 1);
    check("a hexagon", BOTH);
}

static void check_lines(void)
{
    for (int jagged = 0; jagged < 2; jagged++) {
        begin(2000, 1100, 0, 0.2);
        canvas.is_jagged = jagged;
        draw_stroke(0, 1000, 1999, 1017, 1, 255);
        expect_line(0, 1000, 1999, 1017);
        develop(0, 1);
        check("a slight slope", LINES);
    }
    begin(2600, 1800, 200, 0.3);
    canvas.known.end_error = 16;
    draw_polygon(1300, 900, 800, 3, uniform(0, 1), 1, 60);
    develop(0, 0.5);
    check("a picture that is halved", LINES);
    begin(640, 480, 150, 1);
    canvas.known.end_error = 30;
    add_specks(1500);
    for (int i = 0; i < 8; i++) {
        double x = 320 + 210 * cos(M_PI * i / 8);
        double y = 240 + 210 * sin(M_PI * i / 8);
        double shift = uniform(-20, 20);
        draw_stroke(x, y + shift, 640 - x + shift, 480 - y, 1 + i % 3, i % 2 ? 240 : 50);
        expect_line(x, y + shift, 640 - x + shift, 480 - y);
    }
    develop(6, 0.6);
    check("crossing lines in clutter", LINES);
    /* Specks that run together may be as round as a disc of their size. */
    check_search("clutter", search_circles, &(CircleQuery){DEFAULT_CURVE_SCORE, .min_radius = 6},
                 &canvas.known, false);
    begin(500, 200, 255, 0.3);
    for (int x = 20; x < 480; x += 20)
        draw_stroke(x, 30 + x / 10.0, x + 12, 30 + (x + 12) / 10.0, 2, 0);
    expect_line(20, 32, 472, 77.2);
    draw_stroke(20, 150, 180, 150, 3, 0);
    draw_stroke(320, 150, 480, 150, 3, 0);
    expect_line(20, 150, 480, 150);
    develop(1, 1);
    check("a dashed line and a broken one", LINES);
}

static void check_small_squares(void)
{
    for (int i = 0; i < 6; i++) {
        begin(640, 480, 230, 0.6);
        draw_polygon(200 + 11 * i, 150 + 7 * i, 24 + 2 * i, 4, 0.1 + 0.23 * i, 3, 30);
        develop(0, 1);
        check("a small, turned square", LINES);
    }
    static const uint32_t sizes[][2] = {{640, 480}, {1920, 1080}, {2600, 1800}};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        begin(sizes[i][0], sizes[i][1], 255, 0.3);
        draw_polygon(115, 115, 15 * M_SQRT2, 4, M_PI / 4, 3, 0);
        develop(0, 1);
        check("a small square on a large canvas", LINES);
    }
    Monitor *monitor = monitor_create(keep_going, NULL);
    Workspace *host = workspace_open(devices_cpu(), monitor);
    Detections found = {0};
    int upright = 0;
    if (search_lines((Workspaces){host, host}, &(LineQuery){.min_score = DEFAULT_CURVE_SCORE},
                     &found))
        for (uint32_t i = 0; i < found.count; i++)
            upright += ((const Line *)found.items)[i].theta == 0;
    report("upright sides", "cpu", upright == 2 ? NULL : "theta is not 0");
    workspace_close(host);
    monitor_destroy(monitor);
}

static void check_shallow_crossings(void)
{
    for (int rise = 20; rise <= 40; rise += 10) {
        begin(640, 480, 255, 0.5);
        canvas.is_jagged = rise != 30;
        for (int i = 0; i < 2; i++) {
            draw_stroke(0, 200 + i * rise, 639, 200 + !i * rise, 3, 0);
            expect_line(0, 200 + i * rise, 639, 200 + !i * rise);
        }
        develop(0, 1);
        check("a shallow crossing", LINES);
    }
}

static void check_thin_ring(void)
{
    begin(1700, 1700, 187, 0.3);
    canvas.is_jagged = true;
    draw_circle(850, 850, 800, 0.9, 90);
    develop(0, 1);
    check("a large, thin ring", CIRCLES);
}

/* Its lines have no lighter side, so two that are close are not a stroke's edges. */
static void check_chessboard(uint32_t side, uint32_t squares, double noise)
{
    begin(squares * side, squares * side, 220, 0.2);
    FOR_EACH_PIXEL(x, y)
    paint(x, y, (x / side + y / side) % 2 ? 1 : -1, 40);
    for (uint32_t i = 1; i < squares; i++) {
        expect_line(side * i - 0.5, 0, side * i - 0.5, squares * side - 1);
        expect_line(0, side * i - 0.5, squares * side - 1, side * i - 0.5);
    }
    develop(noise, 1);
    check("a chessboard", BOTH);
}

static void check_grids(void)
{
    check_chessboard(30, 8, 2);
    begin(420, 420, 200, 0.4);
    for (int i = 0; i < 10; i++) {
        double at = 30 + 40 * i;
        draw_stroke(at, 30, at + 9, 390, i % 3 ? 1 : 4, i % 3 ? 120 : 40);
        expect_line(at, 30, at + 9, 390);
        draw_stroke(30 + i, at, 390 + i, at, i % 3 ? 1 : 4, i % 3 ? 120 : 40);
        expect_line(30 + i, at, 390 + i, at);
    }
    develop(1.5, 0.3);
    check("a grid under uneven light", BOTH);
}

static void check_small_discs(void)
{
    for (int radius = 3; radius <= 7; radius++) {
        begin(90, 90, 220, 0.3);
        for (int y = 15; y < 90; y += 30)
            for (int x = 15; x < 90; x += 30)
                draw_circle(x + uniform(0, 1), y + uniform(0, 1), radius, 0, 40);
        develop(radius % 2 * 3, 1);
        check("small discs", BOTH);
    }
    /* Around a whole pixel its outline has the longest straight runs, up to half a pixel inside. */
    for (int radius = 4; radius <= 12; radius++) {
        begin(40, 40, 220, 0.5);
        canvas.is_jagged = true;
        draw_circle(20, 20, radius, 0, 40);
        develop(0, 1);
        check("a lone, jagged disc", CIRCLES);
    }
    for (int radius = 8; radius <= 20; radius += 3) {
        begin(14 * radius + 20, 12 * radius + 20, 220, 1);
        for (int row = 0; row < 6; row++)
            for (int column = 0; column < 6; column++)
                draw_circle(10 + radius * (1 + 2 * column + row % 2),
                            10 + radius * (1 + row * sqrt(3)), radius, 0, 40);
        develop(0, 1);
        check("a pack of discs", CIRCLES);
    }
}

/* A dark washer with a light hole, beside a light disc and a dark ring. */
static void check_options(void)
{
    begin(360, 120, 128, 0.3);
    draw_circle(60, 60, 45, 0, 20);
    draw_circle(300, 60, 35, 3, 20);
    draw_circle(180, 60, 30, 0, 240);
    draw_circle(60, 60, 20, 0, 128);
    develop(2, 1);
    check("every rim", CIRCLES | EVERY_RIM);
    Known all = canvas.known;
    static const struct {
        CirclePolarity polarity;
        uint32_t first, count;
    } cases[] = {{CIRCLES_EITHER, 0, 3}, {CIRCLES_DARK, 0, 2}, {CIRCLES_LIGHT, 2, 2}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        canvas.known.circle_count = cases[i].count;
        memcpy(canvas.known.circles, all.circles + cases[i].first, cases[i].count * sizeof(Circle));
        CircleQuery query = {DEFAULT_CURVE_SCORE, .polarity = cases[i].polarity};
        check_search("one rim of a polarity", search_circles, &query, &canvas.known, false);
    }
    begin(120, 120, 200, 1);
    draw_circle(3, 3, 90, 0, 60);
    develop(2, 1);
    check_search("a quarter of a circle", search_circles, &(CircleQuery){.min_score = 0.15},
                 &canvas.known, false);
}

static void check_circles(void)
{
    for (int look = 0; look < 3; look++) {
        begin(480, 360, 120, look == 1 ? 0.2 : 0.4);
        canvas.is_jagged = look == 0;
        add_specks(look == 2 ? 300 : 0);
        for (int i = 0; i < 12; i++) {
            int row = i / 4;
            double x = 60 + 120 * (i % 4) + uniform(-3, 3);
            double y = 60 + 120 * row + uniform(-3, 3);
            draw_circle(x, y, 8 + 4 * i + uniform(0, 2), i % 3 ? 0 : 1 + i / 3.0, i % 2 ? 230 : 20);
        }
        blur(look == 2);
        develop(look * 2, look == 2 ? 0.5 : 1);
        check("discs and rings", BOTH);
    }
    begin(440, 440, 255, 0.2);
    for (int i = 0; i < 12; i++)
        draw_circle(220.3, 219.6, 200 - 16 * i, 2, 0);
    develop(2, 1);
    check("concentric rings", BOTH | EVERY_RIM);
    begin(300, 300, 255, 0.2);
    for (int i = 0; i < 6; i++)
        draw_circle(150.5, 149, 130 - 20 * i, 0, i % 2 ? 200 : 60);
    develop(2, 1);
    check("a target", BOTH | EVERY_RIM);
    begin(400, 300, 90, 0.4);
    draw_circle(130, 150, 60, 0, 160);
    draw_circle(200, 160, 50, 0, 230);
    draw_circle(240, 120, 45, 2, 10);
    draw_circle(385, 200, 50, 0, 20);
    draw_circle(60, 12, 30, 0, 200);
    develop(4, 1);
    check("hidden and cut circles", BOTH);
    begin(1000, 900, 200, 0.2);
    draw_circle(510.2, 440.7, 470, 1, 100);
    develop(0, 0.7);
    check("a ring as large as the picture", BOTH);
    begin(400, 400, 100, 0.7);
    draw_circle(200, 190, 120, 0, 140);
    blur(16);
    develop(5, 1);
    check("a soft, faint disc", CIRCLES);
}

static void check_radii(void)
{
    begin(300, 120, 0, 0.3);
    draw_circle(40, 60, 10, 0, 255);
    draw_circle(230, 60, 45, 0, 255);
    canvas.known.circle_count = 0;
    draw_circle(120, 60, 25, 0, 255);
    develop(0, 1);
    CircleQuery query = {DEFAULT_CURVE_SCORE, .min_radius = 25, .max_radius = 25};
    check_search("one radius", search_circles, &query, &canvas.known, false);
}

static void check_nothing(void)
{
    static const uint32_t sizes[][2] = {{1, 1}, {1, 300}, {5000, 2}, {33, 65}, {400, 300}};
    for (size_t i = 0; i < 2 * COUNT_OF(sizes); i++) {
        begin(sizes[i / 2][0], sizes[i / 2][1], 128, 0);
        develop(i % 2 ? 40 : 0, 1);
        check(i % 2 ? "noise" : "a blank", BOTH);
    }
    for (int passes = 1; passes <= 4; passes *= 4) {
        begin(320, 240, 128, 0);
        FOR_EACH_PIXEL(x, y)
        paint(x, y, 1, 128 + normal(100));
        blur(passes);
        develop(0, 1);
        check("blurred noise", BOTH);
    }
}

/* A stroke that fades is followed from its strong end. One as faint all along is not an edge. */
static void check_edges(Device *device, Monitor *monitor)
{
    begin(301, 60, 0, 0);
    FOR_EACH_PIXEL(x, y)
    paint(x, y, 1, y < 15 ? 100 - GREATER(4, 40 - x / 5.0) : y < 40 ? 100 : 104);
    develop(0, 1);
    Workspaces spaces = {workspace_open(devices_cpu(), monitor), workspace_open(device, monitor)};
    Pyramid pyramid;
    Edges edges;
    const EdgePoint *points = NULL;
    if (pyramid_build(spaces.device, &canvas.image, 0, 1, SMOOTH, &pyramid) &&
        edges_find(spaces.device, pyramid.fields, &edges))
        points = DOWNLOAD(spaces.device, spaces.host, EdgePoint, edges.items, edges.count);
    const char *fault = points && edges.count == canvas.image.width ? NULL : "not one a column";
    for (uint32_t i = 0; !fault && i < edges.count; i++)
        if (fabsf(points[i].place.y - 14.5F) > 0.1F ||
            (i && points[i].bearing < points[i - 1].bearing))
            fault = "out of place or order";
    report("hysteresis", device == devices_cpu() ? "cpu" : "gpu", fault);
    workspace_close(spaces.device);
    workspace_close(spaces.host);
}

/* A number as the argument picks other seeds. */
int main(int count, char **arguments)
{
    bool is_brief = count > 1 && strcmp(arguments[1], "--brief") == 0;
    devices_configure(&(Settings){.threads = 3, .gpus.all = true});
    Monitor *monitor = monitor_create(keep_going, NULL);
    Device *gpu = devices_pick_gpu(&(Error){0});
    check_edges(devices_cpu(), monitor);
    if (gpu)
        check_edges(gpu, monitor);
    monitor_destroy(monitor);
    seed = count > 1 ? 1000 * strtoull(arguments[1], NULL, 10) : 0;
    check_grids();
    check_radii();
    if (!is_brief) {
        check_polygons();
        check_lines();
        check_circles();
        check_nothing();
        check_small_squares();
        check_shallow_crossings();
        check_thin_ring();
        for (uint32_t side = 8; side <= 14; side++)
            check_chessboard(side, 12, side % 2 * 3);
        check_small_discs();
        check_options();
    }
    return failures > 0;
}
