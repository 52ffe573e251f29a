/* Edges, lines and circles in generated pictures. */
#include "hough/edges/edges.h"
#include "lines_and_circles.h"

typedef struct Canvas {
    Image image;
    float *greys;
    bool is_jagged;
    Known known;
} Canvas;

static Canvas canvas;

static void begin(uint32_t width, uint32_t height, double grey, double error)
{
    seed++;
    free(canvas.greys);
    free(canvas.image.pixels);
    size_t pixels = (size_t)width * height;
    canvas = (Canvas){{width, height, .pixels = malloc(pixels)},
                      malloc(pixels * sizeof(float)),
                      .known = {.error = error, .end_error = 8}};
    if (!canvas.greys || !canvas.image.pixels)
        abort();
    for (size_t i = 0; i < pixels; i++)
        canvas.greys[i] = (float)grey;
}

/* A pixel at a distance inside a shape's outline. */
static void paint(uint32_t x, uint32_t y, double depth, double grey)
{
    double cover = canvas.is_jagged ? depth > 0 : LESSER(GREATER(depth + 0.5, 0), 1);
    float *pixel = &canvas.greys[(size_t)y * canvas.image.width + x];
    *pixel += (float)(cover * (grey - *pixel));
}

#define FOR_EACH_PIXEL(x, y)                                                                       \
    for (uint32_t y = 0; (y) < canvas.image.height; (y)++)                                         \
        for (uint32_t x = 0; (x) < canvas.image.width; (x)++)

static void expect_line(double x1, double y1, double x2, double y2)
{
    canvas.known.lines[canvas.known.line_count++] = (Line){.x1 = x1, .y1 = y1, .x2 = x2, .y2 = y2};
}

static void expect_circle(double x, double y, double radius)
{
    canvas.known.circles[canvas.known.circle_count++] = (Circle){x, y, radius, 1};
}

static void draw_stroke(double x1, double y1, double x2, double y2, double width, double grey)
{
    double length = hypot(x2 - x1, y2 - y1);
    double dx = (x2 - x1) / length;
    double dy = (y2 - y1) / length;
    FOR_EACH_PIXEL(x, y)
    {
        double depth = width / 2 - fabs((x - x1) * dy - (y - y1) * dx);
        double along = (x - x1) * dx + (y - y1) * dy;
        if (depth > -1 && along > -width / 2 && along < length + width / 2)
            paint(x, y, depth, grey);
    }
}

/* A width of 0 fills it. */
static void draw_polygon(double cx, double cy, double radius, int sides, double start, double width,
                         double grey)
{
    double normals[8][2];
    for (int i = 0; i < sides; i++) {
        double a = start + 2 * M_PI * i / sides;
        double b = a + 2 * M_PI / sides;
        expect_line(cx + radius * cos(a), cy + radius * sin(a), cx + radius * cos(b),
                    cy + radius * sin(b));
        normals[i][0] = cos((a + b) / 2);
        normals[i][1] = sin((a + b) / 2);
    }
    double inner = radius * cos(M_PI / sides);
    FOR_EACH_PIXEL(x, y)
    {
        double depth = INFINITY;
        for (int i = 0; i < sides; i++)
            depth = LESSER(depth, inner - (x - cx) * normals[i][0] - (y - cy) * normals[i][1]);
        paint(x, y, width > 0 ? width / 2 - fabs(depth) : depth, grey);
    }
}

static void draw_circle(double cx, double cy, double radius, double width, double grey)
{
    expect_circle(cx, cy, radius);
    FOR_EACH_PIXEL(x, y)
    {
        double depth = radius - sqrt((x - cx) * (x - cx) + (y - cy) * (y - cy));
        paint(x, y, width > 0 ? width / 2 - fabs(depth) : depth, grey);
    }
}

/* Each pass adds a half to the variance both ways. */
static void blur(int passes)
{
    size_t width = canvas.image.width;
    size_t pixels = width * canvas.image.height;
    for (int pass = 0; pass < 4 * passes; pass++) {
        size_t step = pass % 4 < 2 ? 1 : width;
        for (size_t k = 0; k + step < pixels; k++) {
            size_t i = pass % 2 ? pixels - 1 - k : k;
            if (step > 1 || (k + 1) % width)
                canvas.greys[i] =
                    (canvas.greys[i] + canvas.greys[pass % 2 ? i - step : i + step]) / 2;
        }
    }
}

static void add_specks(int count)
{
    for (int i = 0; i < count; i++) {
        uint32_t left = (uint32_t)uniform(0, canvas.image.width - 5);
        uint32_t top = (uint32_t)uniform(0, canvas.image.height - 5);
        uint32_t width = (uint32_t)uniform(2, 5);
        double grey = uniform(0, 255);
        for (uint32_t k = 0; k < width * (6 - width); k++)
            paint(left + k % width, top + k / width, 1, grey);
    }
}

/* The light falls from the right, to `shade` at the left. */
static void develop(double noise, double shade)
{
    FOR_EACH_PIXEL(x, y)
    {
        size_t i = (size_t)y * canvas.image.width + x;
        double grey = canvas.greys[i] * (shade + (1 - shade) * x / canvas.image.width);
        grey += noise > 0 ? normal(noise) : 0;
        canvas.image.pixels[i] = (uint8_t)LESSER(GREATER(grey + 0.5, 0), 255);
    }
}

static bool search_lines(Workspaces spaces, const void *input, Detections *lines)
{
    return find_lines(spaces, &canvas.image, input, lines);
}

static bool search_circles(Workspaces spaces, const void *input, Detections *circles)
{
    return find_circles(spaces, &canvas.image, input, circles);
}

static void check(const char *name, int kinds)
{
    if (kinds & LINES)
        check_search(name, search_lines, &(LineQuery){.min_score = DEFAULT_LINE_SCORE},
                     &canvas.known, true);
    if (kinds & CIRCLES)
        check_search(name, search_circles, &(CircleQuery){.min_score = DEFAULT_CIRCLE_SCORE},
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
    begin(640, 480, 150, 0.7);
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
    check("crossing lines in clutter", BOTH);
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
    if (search_lines((Workspaces){host, host}, &(LineQuery){.min_score = DEFAULT_LINE_SCORE},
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

static void check_grids(void)
{
    begin(240, 240, 0, 0.2);
    FOR_EACH_PIXEL(x, y)
    paint(x, y, (x / 30 + y / 30) % 2 ? 1 : -1, 255);
    for (int i = 1; i < 8; i++) {
        expect_line(30 * i - 0.5, 0, 30 * i - 0.5, 239);
        expect_line(0, 30 * i - 0.5, 239, 30 * i - 0.5);
    }
    develop(2, 1);
    check("a chessboard", BOTH);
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
    check("concentric rings", BOTH);
    begin(300, 300, 255, 0.2);
    for (int i = 0; i < 6; i++)
        draw_circle(150.5, 149, 130 - 20 * i, 0, i % 2 ? 200 : 60);
    develop(2, 1);
    check("a target", BOTH);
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
    CircleQuery query = {DEFAULT_CIRCLE_SCORE, .min_radius = 25, .max_radius = 25};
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
    if (pyramid_build(spaces.device, &canvas.image, 0, 1, &pyramid) &&
        edges_find(spaces, pyramid.fields, &edges))
        points = DOWNLOAD(spaces.device, spaces.host, EdgePoint, edges.points, edges.count);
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
    }
    return failures > 0;
}
