/* Families of seeded scenes of parts, each with a template and the true poses. */
#pragma once

#include <string.h>

#include "../../bench/scenes.h"
#include "image/image.h"

#define MOST_PARTS 64
#define BACKGROUND 170

/* A piece of clutter for so many pixels, so that it covers about two thirds of the background. */
#define PIXELS_PER_PIECE 800

typedef enum Form { POLYGON, ELL, NUT, BOX, DISC, TEE, WEDGE, WAFER, GEAR, DIE } Form;

typedef struct Body {
    Form form;
    double radius;
    double ratio; /* of its width to its length, or of a mark to its radius */
    int teeth;
    Part polygon;
    double band[2];   /* beyond this place, seen from the middle, it has a second tone */
    double band_grey; /* or 0 if it has only one */
} Body;

typedef struct PartScene {
    Dice dice;
    Body body;
    double grey; /* of the parts */
    Canvas canvas;
    TruePose truth[MOST_PARTS];
    uint32_t count;
    Image image;
    Image template;
    TruePose in_template;
} PartScene;

static PartScene scene;

/* A lamp to one side. It has no depth in most families. */
static struct Shadow {
    double x; /* how far it falls from a part */
    double y;
    double depth;    /* the share of the light that it takes */
    double penumbra; /* in pixels */
} shadow;

static int pick(int count)
{
    return (int)between(&scene.dice, 0, count);
}

static double depth_in_box(double x, double y, double length, double width)
{
    return fmin(length - fabs(x), width - fabs(y));
}

static double depth_in_body(const Body *body, double x, double y)
{
    double radius = body->radius;
    double length = radius / sqrt(1 + body->ratio * body->ratio);
    double width = length * body->ratio;
    double box = depth_in_box(x, y, length, width);
    double out = sqrt(x * x + y * y);
    double mark = body->ratio * radius;
    switch (body->form) {
    case POLYGON:
        return depth_in_part(&body->polygon, x * PART_RADIUS / radius, y * PART_RADIUS / radius) *
               radius / PART_RADIUS;
    case ELL:
        return fmin(box, fmax(0.7 * width - length - x, y - 0.3 * width));
    case NUT:
        return fmin(radius * sqrt(0.75) - fmax(fabs(y), fabs(x) * sqrt(0.75) + fabs(y) / 2),
                    out - 0.45 * radius);
    case BOX:
        return box;
    case DISC:
        return radius - out;
    case TEE:
        return fmin(box, fmax(0.7 * width - length - x, 0.35 * width - fabs(y)));
    case WEDGE:
        return fmin(box, (y * length - x * width) / radius);
    case WAFER:
        return fmin(radius - out, hypot(x - radius, y) - mark);
    case GEAR:
        return fmin(
            fmin(radius * (0.95 + 0.05 * cos(body->teeth * atan2(y, x))) - out, out - 0.4 * radius),
            -depth_in_box(x - 0.4 * radius, y, mark, mark));
    default:
        return fmin(depth_in_box(x, y, 0.7 * radius, 0.7 * radius),
                    hypot(x - radius / 2, y - radius / 2) - mark);
    }
}

/* The least turn that leaves a body as it was, in degrees; 0 if any does. */
static double period_of(const Body *body)
{
    if (body->band_grey > 0)
        return 360;
    if (body->form == BOX)
        return body->ratio == 1 ? 90 : 180;
    return body->form == DISC ? 0 : body->form == NUT ? 60 : 360;
}

static double depth_at(const Body *body, TruePose at, double x, double y)
{
    double cosine = cos(at.degrees * M_PI / 180) / at.scale;
    double sine = sin(at.degrees * M_PI / 180) / at.scale;
    return at.scale * depth_in_body(body, cosine * (x - at.x) + sine * (y - at.y),
                                    cosine * (y - at.y) - sine * (x - at.x));
}

static double grey_at(const Body *body, TruePose at, double x, double y, double grey)
{
    if (body->band_grey == 0)
        return grey;
    double radians = at.degrees * M_PI / 180 + atan2(body->band[1], body->band[0]);
    double beyond = (x - at.x) * cos(radians) + (y - at.y) * sin(radians) -
                    at.scale * hypot(body->band[0], body->band[1]);
    return grey + fmin(fmax(beyond / 1.4 + 0.5, 0), 1) * (body->band_grey - grey);
}

static void paint_body(Canvas *canvas, const Body *body, TruePose at, double grey)
{
    double reach = body->radius * at.scale + 2;
    for (int y = (int)fmax(at.y - reach, 0); y < fmin(at.y + reach, canvas->height); y++)
        for (int x = (int)fmax(at.x - reach, 0); x < fmin(at.x + reach, canvas->width); x++) {
            float *pixel = &canvas->greys[y * canvas->width + x];
            double cover = fmin(fmax(depth_at(body, at, x, y) / 1.4 + 0.5, 0), 1);
            *pixel += (float)(cover * (grey_at(body, at, x, y, grey) - *pixel));
        }
}

/* Darkens the ground, before the parts are laid on it. */
static void cast_shadows(Canvas *canvas, const TruePose *parts, uint32_t count)
{
    for (int y = 0; shadow.depth > 0 && y < canvas->height; y++)
        for (int x = 0; x < canvas->width; x++) {
            double depth = -INFINITY;
            for (const TruePose *at = parts; at < parts + count; at++)
                if (hypot(x - shadow.x - at->x, y - shadow.y - at->y) < 1.5 * scene.body.radius)
                    depth = fmax(depth, depth_at(&scene.body, *at, x - shadow.x, y - shadow.y));
            double cover = (1 + erf(depth / shadow.penumbra / M_SQRT2)) / 2;
            canvas->greys[y * canvas->width + x] = (float)(BACKGROUND * (1 - shadow.depth * cover));
        }
}

static void choose_body(Form form, double least, double most)
{
    scene.body = (Body){.form = form, .radius = between(&scene.dice, least, most)};
    scene.body.ratio = form == BOX && pick(3) == 0 ? 1 : between(&scene.dice, 0.35, 0.8);
    scene.body.polygon = make_part(scene.dice.seed + 1);
    scene.grey = pick(3) ? between(&scene.dice, 20, 100) : 240;
}

static void add_part(TruePose at)
{
    paint_body(&scene.canvas, &scene.body, at, scene.grey);
    scene.truth[scene.count++] = at;
}

/* The box of the pixels that a part covers: left, top, right and bottom. */
static void find_box(const Body *body, TruePose at, int box[4])
{
    int reach = (int)body->radius + 2;
    memcpy(box, (int[]){INT16_MAX, INT16_MAX, INT16_MIN, INT16_MIN}, 4 * sizeof(int));
    for (int y = (int)at.y - reach; y <= at.y + reach; y++)
        for (int x = (int)at.x - reach; x <= at.x + reach; x++)
            if (depth_at(body, at, x, y) > 0)
                memcpy(box,
                       (int[]){LESSER(box[0], x), LESSER(box[1], y), GREATER(box[2], x),
                               GREATER(box[3], y)},
                       4 * sizeof(int));
}

static void cut_template(const Image *from, TruePose at, int margin)
{
    int box[4];
    find_box(&scene.body, at, box);
    Image *cut = &scene.template;
    *cut = (Image){.width = box[2] - box[0] + 1 + 2 * margin,
                   .height = box[3] - box[1] + 1 + 2 * margin};
    cut->pixels = malloc((size_t)cut->width * cut->height);
    for (size_t y = 0; cut->pixels && y < cut->height; y++)
        memcpy(cut->pixels + y * cut->width,
               from->pixels + (box[1] - margin + y) * from->width + box[0] - margin, cut->width);
    scene.in_template = (TruePose){at.x - box[0] + margin, at.y - box[1] + margin, at.degrees, 1};
}

/* Mixes each pixel with this share of each neighbour, twice in each direction. */
static void blur(Canvas canvas, float share)
{
    for (int pass = 0; pass < 4; pass++) {
        int step = pass % 2 ? canvas.width : 1;
        int length = pass % 2 ? canvas.height : canvas.width;
        for (int line = 0; line < canvas.width * canvas.height / length; line++) {
            float *pixel = canvas.greys + (size_t)line * (pass % 2 ? 1 : canvas.width);
            float before = *pixel;
            for (int i = 0; i < length; i++, pixel += step) {
                float here = *pixel;
                *pixel += share * (before + pixel[i + 1 < length ? step : 0] - 2 * here);
                before = here;
            }
        }
    }
}

/* Each picture has its own focus, which blurs it with a deviation of up to a pixel. */
static Image take_picture(Canvas canvas, double shade, double noise)
{
    blur(canvas, (float)between(&scene.dice, 0, 0.25));
    return (Image){.width = canvas.width,
                   .height = canvas.height,
                   .pixels = photograph(canvas, &scene.dice, shade, noise)};
}

/* A picture of one part alone, cut with this margin. */
static void draw_template(int margin)
{
    int half = (int)scene.body.radius + margin + 3;
    Canvas canvas = make_canvas(2 * half, 2 * half, BACKGROUND);
    TruePose at = {half + 0.3, half - 0.4, 0, 1};
    cast_shadows(&canvas, &at, 1);
    paint_body(&canvas, &scene.body, at, scene.grey);
    Image picture = take_picture(canvas, 0, pick(3));
    cut_template(&picture, at, margin);
    free(picture.pixels);
}

static void finish_scene(int margin)
{
    scene.image = take_picture(scene.canvas, 0.4, between(&scene.dice, 0, 5));
    draw_template(margin);
}

/* Parts at any angle, each in its own cell of a row. */
static void add_row_of_parts(int count, double off_scale)
{
    int cell = scene.canvas.width / count;
    double margin = scene.body.radius * (1 + off_scale) + 3;
    for (int i = 0; i < count; i++) {
        TruePose at = {.x = i * cell + between(&scene.dice, margin, cell - margin)};
        at.y = between(&scene.dice, margin, scene.canvas.height - margin);
        at.degrees = between(&scene.dice, 0, 360);
        at.scale = 1 + between(&scene.dice, -off_scale, off_scale);
        add_part(at);
    }
}

static void open_row(int count)
{
    int cell = (int)(2.2 * scene.body.radius) + 30;
    scene.canvas = make_canvas(count * cell, cell, BACKGROUND);
}

/* A turned lattice with narrow gaps and some empty places. Half the templates are cut from it. */
static void make_packed(void)
{
    choose_body(pick(DISC + 1), 16, 30);
    const Body *body = &scene.body;
    bool is_hexagonal = body->form == DISC || body->form == NUT;
    int box[4];
    find_box(body, (TruePose){.scale = 1}, box);
    double gap = between(&scene.dice, body->form == DISC ? 0 : 2, 6);
    double down = (body->form == DISC ? 2 * body->radius : box[3] - box[1] + 2) + gap;
    double across = is_hexagonal ? down * sqrt(0.75) : box[2] - box[0] + 2 + gap;
    double degrees = pick(2) ? between(&scene.dice, 0, 360) : 0;
    int side = (int)(hypot(4 * across, 4 * down) + 2 * body->radius) + 8;
    scene.canvas = make_canvas(side, side, BACKGROUND);
    double cosine = cos(degrees * M_PI / 180);
    double sine = sin(degrees * M_PI / 180);
    for (int i = 0; i < 20; i++) {
        int column = (i + 2) % 5;
        int row = (i / 5 + 1) % 4;
        double x = (column - 2) * across;
        double y = (row - 1.75 + (is_hexagonal ? column % 2 / 2.0 : 0)) * down;
        if (i == 0 || pick(8))
            add_part((TruePose){side / 2.0 + x * cosine - y * sine,
                                side / 2.0 + x * sine + y * cosine, degrees, 1});
    }
    int margin = 3 + pick(6);
    finish_scene(margin);
    if (pick(2)) {
        free(scene.template.pixels);
        cut_template(&scene.image, scene.truth[0], margin);
    }
}

static bool overlaps_another(TruePose at)
{
    const Body *body = &scene.body;
    for (const TruePose *other = scene.truth; other < scene.truth + scene.count; other++) {
        double reach = body->radius + 1;
        for (int y = (int)(fmax(at.y, other->y) - reach); y < fmin(at.y, other->y) + reach; y++)
            for (int x = (int)(fmax(at.x, other->x) - reach); x < fmin(at.x, other->x) + reach; x++)
                if (depth_at(body, at, x, y) > 0 && depth_at(body, *other, x, y) > 0)
                    return true;
    }
    return false;
}

/* Each part slides towards the first until half a pixel more would overlap one. */
static void make_touching(void)
{
    choose_body(pick(DISC + 1), 18, 30);
    double middle = 6 * scene.body.radius;
    scene.canvas = make_canvas(2 * (int)middle, 2 * (int)middle, BACKGROUND);
    add_part((TruePose){middle, middle, between(&scene.dice, 0, 360), 1});
    for (int i = 0; i < 6; i++) {
        double from = i + between(&scene.dice, 0, 0.5);
        TruePose at = {0, 0, between(&scene.dice, 0, 360), 1};
        for (int halves = (int)(9.6 * scene.body.radius);; halves--) {
            TruePose next = {middle + halves * cos(from) / 2, middle + halves * sin(from) / 2,
                             at.degrees, 1};
            if (at.x > 0 && overlaps_another(next))
                break;
            at = next;
        }
        add_part(at);
    }
    finish_scene(3 + pick(6));
}

/* Every piece is at least `step` lighter or darker than the parts. */
static void add_clutter(double step)
{
    Canvas *canvas = &scene.canvas;
    Dice *dice = &scene.dice;
    for (int i = 0; i < canvas->width * canvas->height / PIXELS_PER_PIECE; i++) {
        double size = between(dice, 4, 40);
        double boxes[3][3] = {
            {2 * size, 0, between(dice, 1, 3)}, {0, 0, size / 2}, {size, between(dice, 2, 20), 1}};
        TruePose at = {.x = between(dice, 0, canvas->width), .scale = 1};
        at.y = between(dice, 0, canvas->height);
        at.degrees = between(dice, 0, 180);
        double grey = between(dice, 0, 255 - 2 * step);
        paint(canvas, NULL, boxes[i % 3], at, grey < scene.grey - step ? grey : grey + 2 * step);
    }
}

/* Grey parts on wires, discs and boxes of every tone. */
static void lay_on_clutter(double step)
{
    choose_body(pick(NUT + 1), 30, 56);
    scene.grey = between(&scene.dice, 90, 130);
    scene.canvas = make_canvas(400, 240, BACKGROUND);
    add_clutter(step);
    add_row_of_parts(3, 0);
    finish_scene(3 + pick(6));
}

/* In the shade, the faintest step is under twice the deviation of the worst noise. */
static void make_cluttered(void)
{
    lay_on_clutter(15);
}

/* Where a piece has a part's own tone, nothing shows their boundary. */
static void make_camouflaged(void)
{
    lay_on_clutter(0);
}

/* A large box comes from one side until it hides this share of the first part's area. */
static void hide_first_part(double share)
{
    const Body *body = &scene.body;
    TruePose at = scene.truth[0];
    double side = between(&scene.dice, 0, 2 * M_PI);
    int reach = (int)(body->radius * at.scale) + 1;
    int areas[2 * (int)PART_RADIUS + 16] = {0};
    for (int u = -reach; u <= reach; u++) {
        areas[reach + u + 1] = areas[reach + u];
        for (int v = -reach; v <= reach; v++)
            areas[reach + u + 1] += depth_at(body, at, at.x + u * cos(side) - v * sin(side),
                                             at.y + u * sin(side) + v * cos(side)) > 0;
    }
    int edge = 0;
    while (areas[edge] < (1 - share) * areas[2 * reach + 1])
        edge++;
    TruePose box = {at.x + edge * cos(side), at.y + edge * sin(side), side * 180 / M_PI, 1};
    paint(&scene.canvas, NULL, (double[]){reach - 1, reach, 1}, box, between(&scene.dice, 80, 240));
}

/* Up to a quarter of one dark part is hidden, on clutter that is lighter. */
static void make_partly_hidden(void)
{
    choose_body(pick(WEDGE + 1), 30, PART_RADIUS);
    scene.grey = PART_GREY;
    scene.canvas = make_canvas(240, 200, BACKGROUND);
    paint_clutter(&scene.canvas, &scene.dice, pick(30));
    add_row_of_parts(1, 0.05);
    hide_first_part(between(&scene.dice, 0.1, 0.25));
    finish_scene(3 + pick(6));
}

static void make_off_scale(void)
{
    choose_body(pick(WEDGE + 1), 20, 100);
    open_row(2);
    add_row_of_parts(2, 0.05);
    finish_scene(3 + pick(6));
}

/* Only a small notch, keyway or dot tells the angle. */
static void make_nearly_symmetric(void)
{
    choose_body(WAFER + pick(3), 40, 130);
    scene.body.ratio = between(&scene.dice, 3.5, 7) / scene.body.radius;
    scene.body.teeth = 8 + pick((int)scene.body.radius / 3);
    open_row(1);
    add_row_of_parts(1, 0.02);
    finish_scene(3 + pick(6));
}

/* A part is lighter than the ground, or darker than its shadow. */
static void place_lamp(void)
{
    double length = between(&scene.dice, 4, 8);
    double radians = between(&scene.dice, 0, 2 * M_PI);
    shadow = (struct Shadow){.x = length * cos(radians), .y = length * sin(radians)};
    shadow.depth = between(&scene.dice, 0.25, 0.5);
    shadow.penumbra = between(&scene.dice, 1.5, 2.5);
    scene.grey = pick(2) ? between(&scene.dice, 215, 250) : between(&scene.dice, 10, 40);
}

/* The template is taken under the same lamp. */
static void finish_under_lamp(void)
{
    cast_shadows(&scene.canvas, scene.truth, scene.count);
    for (uint32_t i = 0; i < scene.count; i++)
        paint_body(&scene.canvas, &scene.body, scene.truth[i], scene.grey);
    finish_scene(6 + pick(8));
    shadow.depth = 0;
}

/* Nearly symmetric parts at any angle, or a pack of boxes. */
static void make_shadowed(void)
{
    bool is_packed = pick(3) == 0;
    choose_body(is_packed ? BOX : WAFER + pick(3), is_packed ? 22 : 30, is_packed ? 34 : 60);
    place_lamp();
    open_row(3);
    if (is_packed) {
        int box[4];
        find_box(&scene.body, (TruePose){.scale = 1}, box);
        double gap = between(&scene.dice, 3, 6);
        free(scene.canvas.greys);
        scene.canvas = make_canvas(320, 240, BACKGROUND);
        for (int row = 0; row < 3; row++)
            for (int column = 0; column < 4; column++)
                add_part((TruePose){50 + column * (box[2] - box[0] + 1 + gap),
                                    50 + row * (box[3] - box[1] + 1 + gap), 0, 1});
    } else {
        scene.body.ratio = between(&scene.dice, 3.5, 7) / scene.body.radius;
        scene.body.teeth = 8 + pick((int)scene.body.radius / 3);
        add_row_of_parts(3, 0.02);
    }
    finish_under_lamp();
}

/* Only a grey end or side tells which way a box lies, and it may have the shadow's very tone. */
static void make_two_toned(void)
{
    choose_body(BOX, 28, 45);
    Body *body = &scene.body;
    int axis = pick(2);
    double half = body->radius / hypot(1, body->ratio) * (axis ? body->ratio : 1);
    body->band[axis] = half * between(&scene.dice, 0.05, 0.5);
    body->band_grey = between(&scene.dice, 70, 120);
    place_lamp();
    open_row(3);
    add_row_of_parts(3, 0.02);
    finish_under_lamp();
}

static void make_tightly_cropped(void)
{
    const Form forms[] = {POLYGON, ELL, NUT, DISC, TEE, WEDGE};
    choose_body(forms[pick(COUNT_OF(forms))], 24, 60);
    open_row(3);
    add_row_of_parts(3, 0);
    finish_scene(pick(3) == 0);
}

/* One rectangle, among bars that are as wide and longer, or as long and wider. */
static void make_among_bars(void)
{
    choose_body(BOX, 20, 40);
    double length = scene.body.radius / hypot(1, scene.body.ratio);
    double width = length * scene.body.ratio;
    int cell = (int)(7 * scene.body.radius);
    scene.canvas = make_canvas(3 * cell, cell, BACKGROUND);
    for (int i = 0; i < 3; i++) {
        TruePose at = {(i + 0.5) * cell, cell / 2.0, between(&scene.dice, 0, 360), 1};
        double stretch = between(&scene.dice, 1.5, 3);
        double sides[] = {length * (i == 1 ? stretch : 1), width * (i == 2 ? stretch : 1)};
        Body bar = {.form = BOX, .radius = hypot(sides[0], sides[1]), .ratio = sides[1] / sides[0]};
        if (i == 0)
            add_part(at);
        else if (fabs(sides[1] / length - 1) > 0.2 || fabs(sides[0] / width - 1) > 0.2)
            paint_body(&scene.canvas, &bar, at, scene.grey);
    }
    finish_scene(3 + pick(6));
}

/* Grains of 1 to 8 pixels, smoothed so that they have no corners, and no part. */
static void make_noise(void)
{
    choose_body(pick(WEDGE + 1), 10, 40);
    Canvas canvas = scene.canvas = make_canvas(200, 150, 0);
    int passes = pick(4) * pick(8);
    double spread = between(&scene.dice, 5, 60) * (1 + sqrt(passes));
    int pixels = canvas.width * canvas.height;
    for (int i = 0; i < pixels; i++)
        canvas.greys[i] = (float)(128 + between(&scene.dice, -spread, spread));
    for (int pass = 0; pass < 4 * passes; pass++)
        for (int i = 0, step = pass % 2 ? canvas.width : 1; i < pixels; i++)
            canvas.greys[i] = (canvas.greys[i] + canvas.greys[(i + step) % pixels]) / 2;
    finish_scene(4);
}

static void make_only_clutter(void)
{
    choose_body(pick(NUT + 1), 20, 56);
    scene.canvas = make_canvas(320, 240, BACKGROUND);
    add_clutter(0);
    finish_scene(4);
}

/* One part, and four of other forms and about its size. */
static void make_among_others(void)
{
    Form form = pick(WEDGE + 1);
    choose_body(form, 24, 50);
    Body sought = scene.body;
    double grey = scene.grey;
    open_row(5);
    add_row_of_parts(1, 0);
    for (int i = 0; i < 5; i++) {
        choose_body((form + 1 + pick(WEDGE)) % (WEDGE + 1), 0.7 * sought.radius,
                    1.1 * sought.radius);
        TruePose at = {(i + 0.5) * scene.canvas.height, scene.canvas.height / 2.0,
                       between(&scene.dice, 0, 360), 1};
        if (fabs(at.x - scene.truth->x) > 2.2 * sought.radius)
            paint_body(&scene.canvas, &scene.body, at, grey);
    }
    scene.body = sought;
    scene.grey = grey;
    finish_scene(3 + pick(6));
}

/* Lines of words in made-up letters of two strokes each. The template is a piece of the page. */
static void make_printed(void)
{
    Canvas *page = &scene.canvas;
    *page = make_canvas(300, 200, BACKGROUND);
    for (int y = 10; y < page->height; y += 18)
        for (int x = 5; x < page->width; x += pick(5) ? 9 : 18)
            for (int stroke = 0; stroke < 2; stroke++) {
                bool is_upright = stroke == 0 || pick(3) == 0;
                TruePose at = {.x = x + (is_upright ? 2 * pick(3) - 2 : 0), .scale = 1};
                at.y = y + (is_upright ? 0 : 4 * pick(3) - 4);
                at.degrees = is_upright ? 90 : 0;
                paint(page, NULL, (double[]){is_upright ? 4 : 2, 0, 1}, at, PART_GREY);
            }
    scene.image = take_picture(*page, 0.4, between(&scene.dice, 0, 5));
    scene.body = (Body){.form = BOX, .radius = between(&scene.dice, 40, 55), .ratio = 0.7};
    TruePose at = {.x = between(&scene.dice, 50, 250), .scale = 1};
    at.y = between(&scene.dice, 50, 150);
    cut_template(&scene.image, scene.truth[scene.count++] = at, 0);
}
