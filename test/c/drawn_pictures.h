/* Draws a picture, and keeps the lines and circles that a search must find in it. */
#pragma once

#include "lines_and_circles.h"

typedef struct Canvas {
    Image image;
    float *greys;
    bool is_jagged;
    Known known;
} Canvas;

static Canvas canvas;

static inline void begin(uint32_t width, uint32_t height, double grey, double error)
{
    seed++;
    free(canvas.greys);
    free(canvas.image.pixels);
    size_t pixels = (size_t)width * height;
    canvas = (Canvas){{width, height, .pixels = malloc(pixels)},
                      calloc(pixels, sizeof(float)),
                      .known = {.error = error, .end_error = 8}};
    if (!canvas.greys || !canvas.image.pixels)
        abort();
    for (size_t i = 0; i < pixels; i++)
        canvas.greys[i] = (float)grey;
}

/* A pixel at a distance inside a shape's outline. */
static inline void paint(uint32_t x, uint32_t y, double depth, double grey)
{
    double cover = canvas.is_jagged ? depth > 0 : LESSER(GREATER(depth + 0.5, 0), 1);
    float *pixel = &canvas.greys[(size_t)y * canvas.image.width + x];
    *pixel += (float)(cover * (grey - *pixel));
}

#define FOR_EACH_PIXEL(x, y)                                                                       \
    for (uint32_t y = 0; (y) < canvas.image.height; (y)++)                                         \
        for (uint32_t x = 0; (x) < canvas.image.width; (x)++)

#define FOR_EACH_PIXEL_NEAR(x, y, cx, cy, reach)                                                   \
    for (uint32_t y = (uint32_t)fmax((cy) - (reach), 0);                                           \
         (y) < LESSER((cy) + (reach), canvas.image.height); (y)++)                                 \
        for (uint32_t x = (uint32_t)fmax((cx) - (reach), 0);                                       \
             (x) < LESSER((cx) + (reach), canvas.image.width); (x)++)

static inline void expect_line(double x1, double y1, double x2, double y2)
{
    canvas.known.lines[canvas.known.line_count++] = (Line){.x1 = x1, .y1 = y1, .x2 = x2, .y2 = y2};
}

static inline void expect_circle(double x, double y, double radius)
{
    canvas.known.circles[canvas.known.circle_count++] = (Circle){x, y, radius, 1};
}

static inline void draw_stroke(double x1, double y1, double x2, double y2, double width,
                               double grey)
{
    double length = hypot(x2 - x1, y2 - y1);
    double dx = (x2 - x1) / length;
    double dy = (y2 - y1) / length;
    FOR_EACH_PIXEL_NEAR(x, y, (x1 + x2) / 2, (y1 + y2) / 2, length / 2 + width + 1)
    {
        double depth = width / 2 - fabs((x - x1) * dy - (y - y1) * dx);
        double along = (x - x1) * dx + (y - y1) * dy;
        if (depth > -1 && along > -width / 2 && along < length + width / 2)
            paint(x, y, depth, grey);
    }
}

/* A width of 0 fills it. */
static inline void draw_polygon(double cx, double cy, double radius, int sides, double start,
                                double width, double grey)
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
    FOR_EACH_PIXEL_NEAR(x, y, cx, cy, radius + width + 2)
    {
        double depth = INFINITY;
        for (int i = 0; i < sides; i++)
            depth = LESSER(depth, inner - (x - cx) * normals[i][0] - (y - cy) * normals[i][1]);
        paint(x, y, width > 0 ? width / 2 - fabs(depth) : depth, grey);
    }
}

static inline void draw_circle(double cx, double cy, double radius, double width, double grey)
{
    expect_circle(cx, cy, radius);
    FOR_EACH_PIXEL_NEAR(x, y, cx, cy, radius + width + 1)
    {
        double depth = radius - sqrt((x - cx) * (x - cx) + (y - cy) * (y - cy));
        paint(x, y, width > 0 ? width / 2 - fabs(depth) : depth, grey);
    }
}

/* Each pass adds a half to the variance both ways. */
static inline void blur(int passes)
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

static inline void add_specks(int count)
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
static inline void develop(double noise, double shade)
{
    FOR_EACH_PIXEL(x, y)
    {
        size_t i = (size_t)y * canvas.image.width + x;
        double grey = canvas.greys[i] * (shade + (1 - shade) * x / canvas.image.width);
        grey += noise > 0 ? normal(noise) : 0;
        canvas.image.pixels[i] = (uint8_t)LESSER(GREATER(grey + 0.5, 0), 255);
    }
}

static inline bool search_lines(Workspaces spaces, const void *input, Detections *lines)
{
    return find_lines(spaces, &canvas.image, input, lines);
}

static inline bool search_circles(Workspaces spaces, const void *input, Detections *circles)
{
    return find_circles(spaces, &canvas.image, input, circles);
}
