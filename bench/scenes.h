/*
 * Seeded pictures of machined parts, with their exact poses. A part is a polygon with two holes,
 * and each pixel has the share of it that the part covers, from the distance to its outline.
 */
#pragma once

#include <math.h>
#include <stdlib.h>

#include "common/random.h"

#define PART_SIDE 128 /* of its template */
#define PART_RADIUS 56.0
#define MOST_CORNERS 14
#define PART_GREY 35

typedef struct Dice {
    uint64_t seed;
    uint64_t throws;
} Dice;

static inline double between(Dice *dice, double least, double most)
{
    return least +
           (most - least) * ldexp((double)(random_bits(dice->seed, dice->throws++) >> 11), -53);
}

typedef struct Part {
    int corners;
    double corner[MOST_CORNERS][2];
    double hole[2][3]; /* x, y and radius */
} Part;

static inline Part make_part(uint64_t seed)
{
    Dice dice = {seed, 0};
    Part part = {.corners = (int)between(&dice, 7, MOST_CORNERS)};
    for (int i = 0; i < part.corners; i++) {
        double angle = 2 * M_PI * (i + between(&dice, -0.3, 0.3)) / part.corners;
        double radius = PART_RADIUS * (i % 3 ? between(&dice, 0.5, 1) : between(&dice, 0.85, 1));
        part.corner[i][0] = radius * cos(angle);
        part.corner[i][1] = radius * sin(angle);
    }
    for (int i = 0; i < 2; i++) {
        part.hole[i][0] = i ? -12 : 10;
        part.hole[i][1] = between(&dice, -8, 8);
        part.hole[i][2] = i ? between(&dice, 3, 5) : between(&dice, 6, 9);
    }
    return part;
}

/* How far a place is inside the part. */
static inline double depth_in_part(const Part *part, double x, double y)
{
    double least = INFINITY;
    bool is_inside = false;
    for (int i = 0; i < part->corners; i++) {
        const double *a = part->corner[i];
        const double *b = part->corner[(i + 1) % part->corners];
        double dx = b[0] - a[0];
        double dy = b[1] - a[1];
        double along = ((x - a[0]) * dx + (y - a[1]) * dy) / (dx * dx + dy * dy);
        along = LESSER(GREATER(along, 0), 1);
        double apart[2] = {a[0] + along * dx - x, a[1] + along * dy - y};
        least = LESSER(least, apart[0] * apart[0] + apart[1] * apart[1]);
        is_inside ^= (a[1] > y) != (b[1] > y) && x < a[0] + (y - a[1]) * dx / dy;
    }
    double depth = is_inside ? sqrt(least) : -sqrt(least);
    for (int i = 0; i < 2; i++) {
        double apart[2] = {x - part->hole[i][0], y - part->hole[i][1]};
        depth = LESSER(depth, sqrt(apart[0] * apart[0] + apart[1] * apart[1]) - part->hole[i][2]);
    }
    return depth;
}

typedef struct TruePose {
    double x;
    double y;
    double degrees;
    double scale;
} TruePose;

typedef struct Canvas {
    int width;
    int height;
    float *greys;
} Canvas;

static inline Canvas make_canvas(int width, int height, float grey)
{
    Canvas canvas = {width, height, calloc((size_t)width * height, sizeof(float))};
    if (!canvas.greys)
        abort();
    for (int i = 0; i < width * height; i++)
        canvas.greys[i] = grey;
    return canvas;
}

/* With no part, it paints a box of this half-width and half-height, with rounded corners. */
static inline void paint(Canvas *canvas, const Part *part, const double box[3], TruePose at,
                         double grey)
{
    double cosine = cos(at.degrees * M_PI / 180) / at.scale;
    double sine = sin(at.degrees * M_PI / 180) / at.scale;
    double reach = (part ? PART_RADIUS : hypot(box[0], box[1]) + box[2]) * at.scale + 2;
    for (int y = (int)fmax(at.y - reach, 0); y < fmin(at.y + reach, canvas->height); y++)
        for (int x = (int)fmax(at.x - reach, 0); x < fmin(at.x + reach, canvas->width); x++) {
            double u = cosine * (x - at.x) + sine * (y - at.y);
            double v = cosine * (y - at.y) - sine * (x - at.x);
            double out[2] = {part ? 0 : GREATER(fabs(u) - box[0], 0),
                             part ? 0 : GREATER(fabs(v) - box[1], 0)};
            double depth =
                part ? depth_in_part(part, u, v) : box[2] - sqrt(out[0] * out[0] + out[1] * out[1]);
            double cover = LESSER(GREATER(depth * at.scale / 1.4 + 0.5, 0), 1);
            float *pixel = &canvas->greys[y * canvas->width + x];
            *pixel += (float)(cover * (grey - *pixel));
        }
}

/* Wires, discs and boxes, all lighter than a part. */
static inline void paint_clutter(Canvas *canvas, Dice *dice, int pieces)
{
    for (int i = 0; i < pieces; i++) {
        double size = between(dice, 4, 40);
        double boxes[3][3] = {
            {2 * size, 0, between(dice, 1, 3)}, {0, 0, size / 2}, {size, between(dice, 2, 20), 1}};
        TruePose at = {.scale = 1};
        at.x = between(dice, 0, canvas->width);
        at.y = between(dice, 0, canvas->height);
        at.degrees = between(dice, 0, 180);
        paint(canvas, NULL, boxes[i % 3], at, between(dice, 80, 240));
    }
}

/* Lays a box over one side of the part, as far as hides this share of its area. */
static inline void hide_part(Canvas *canvas, Dice *dice, const Part *part, TruePose at,
                             double share)
{
    enum { REACH = (int)PART_RADIUS };
    double side = between(dice, 0, 2 * M_PI);
    int areas[2 * REACH + 1];
    int area = 0;
    for (int u = -REACH; u <= REACH; areas[REACH + u++] = area)
        for (int v = -REACH; v <= REACH; v += 2)
            area += depth_in_part(part, u * cos(side) - v * sin(side),
                                  u * sin(side) + v * cos(side)) > 0;
    int edge = -REACH;
    while (areas[REACH + edge] < (1 - share) * area)
        edge++;
    at.degrees += side * 180 / M_PI;
    at.x += (edge + PART_RADIUS / 2 + 1) * at.scale * cos(at.degrees * M_PI / 180);
    at.y += (edge + PART_RADIUS / 2 + 1) * at.scale * sin(at.degrees * M_PI / 180);
    paint(canvas, NULL, (double[]){PART_RADIUS / 2, PART_RADIUS, 1}, at, between(dice, 80, 240));
}

/* Frees the canvas. The light falls by `shade` from a random place, and then noise is added. */
static inline uint8_t *photograph(Canvas canvas, Dice *dice, double shade, double noise)
{
    uint8_t *pixels = malloc((size_t)canvas.width * canvas.height);
    if (!pixels)
        abort();
    double lamp_x = between(dice, 0, canvas.width);
    double lamp_y = between(dice, 0, canvas.height);
    for (int y = 0; y < canvas.height; y++)
        for (int x = 0; x < canvas.width; x++) {
            double far = 4 * ((x - lamp_x) * (x - lamp_x) + (y - lamp_y) * (y - lamp_y)) /
                         canvas.width / canvas.width;
            /* The sum of four bytes is near enough to normal, with a deviation of 147.8. */
            uint64_t bits = random_bits(dice->seed, dice->throws++);
            double normal = (double)((bits & 255) + (bits >> 8 & 255) + (bits >> 16 & 255) +
                                     (bits >> 24 & 255)) -
                            510;
            double grey = canvas.greys[y * canvas.width + x] * (1 - shade * far / (1 + far)) +
                          noise * normal / 147.8;
            pixels[y * canvas.width + x] = (uint8_t)(LESSER(GREATER(grey, 0), 255) + 0.5);
        }
    free(canvas.greys);
    return pixels;
}

static inline uint8_t *make_template(const Part *part)
{
    Canvas canvas = make_canvas(PART_SIDE, PART_SIDE, 220);
    paint(&canvas, part, NULL, (TruePose){PART_SIDE / 2.0, PART_SIDE / 2.0, 0, 1}, PART_GREY);
    return photograph(canvas, &(Dice){0}, 0, 0);
}

#define SCENE_WIDTH 640
#define SCENE_HEIGHT 480

typedef struct SceneKind {
    int parts;         /* at most 6, and 1 if it is scaled */
    double most_scale; /* the least is its inverse */
    int clutter;
    double hidden;
} SceneKind;

#define HARD_SCENE ((SceneKind){1, 2, 150, 0.25})
#define BELT_SCENE ((SceneKind){3, 1, 60, 0})

static inline uint8_t *make_scene(uint64_t seed, const Part *part, SceneKind kind, TruePose *truth)
{
    Dice dice = {~seed, 0};
    Canvas canvas = make_canvas(SCENE_WIDTH, SCENE_HEIGHT, 170);
    paint_clutter(&canvas, &dice, kind.clutter);
    int columns = LESSER(kind.parts, 3);
    int rows = (kind.parts + 2) / 3;
    for (int i = 0; i < kind.parts; i++) {
        TruePose *at = &truth[i];
        at->scale = pow(kind.most_scale, between(&dice, -1, 1));
        at->degrees = between(&dice, 0, 360);
        int cell[2] = {SCENE_WIDTH / columns, SCENE_HEIGHT / rows};
        int corner[2] = {i % 3 * cell[0], i / 3 * cell[1]};
        double margin = PART_RADIUS * at->scale;
        at->x = corner[0] + between(&dice, margin, cell[0] - margin);
        at->y = corner[1] + between(&dice, margin, cell[1] - margin);
        paint(&canvas, part, NULL, *at, PART_GREY);
        if (kind.hidden > 0)
            hide_part(&canvas, &dice, part, *at, kind.hidden);
    }
    double noise = between(&dice, 2, 8);
    return photograph(canvas, &dice, 0.7, noise);
}
