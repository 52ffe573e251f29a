/*
 * Families of generated pictures of discs, and of things that are not circles. A scene is right if
 * each disc has one row and there is no other.
 */
#include "drawn_pictures.h"
#include "scene_families.h"

/* The densest clutter covers about half of the ground. */
#define PIXELS_PER_PIECE 1000

/* In greys, before the light falls off. The noise has a deviation of up to 6. */
#define LEAST_CONTRAST 40
#define LEAST_CLUTTER_CONTRAST 20

typedef struct Tones {
    double ground;
    double disc;
} Tones;

static Tones begin_scene(double width, double height, double contrast)
{
    begin((uint32_t)width, (uint32_t)height, 0, 1.5);
    Tones tones = {.disc = uniform(40, 215)};
    while (fabs((tones.ground = uniform(0, 255)) - tones.disc) < contrast) {
    }
    FOR_EACH_PIXEL(x, y)
    paint(x, y, 1, tones.ground);
    canvas.is_jagged = uniform(0, 4) < 1;
    return tones;
}

static void photograph(void)
{
    blur(uniform(0, 2) < 1);
    double noise = uniform(0, 6);
    develop(noise, uniform(0.6, 1));
}

/* Bars, strokes, triangles, squares and specks, half lighter than the discs and half darker. */
static void draw_clutter(Tones tones)
{
    double pixels = canvas.image.width * canvas.image.height;
    for (int i = (int)uniform(2, 2 + pixels / PIXELS_PER_PIECE); i > 0; i--) {
        double x = uniform(0, canvas.image.width);
        double y = uniform(0, canvas.image.height);
        double angle = uniform(0, 2 * M_PI);
        double length = uniform(20, 120);
        double grey = i % 2 ? uniform(tones.disc + LEAST_CLUTTER_CONTRAST, 255)
                            : uniform(0, tones.disc - LEAST_CLUTTER_CONTRAST);
        if (i % 3)
            draw_stroke(x, y, x + length * cos(angle), y + length * sin(angle), uniform(1, 12),
                        grey);
        else
            draw_polygon(x, y, length / 2.5, (int)uniform(3, 5), angle, 0, grey);
    }
    add_specks((int)uniform(0, 40));
}

/* Whether a disc would be within the picture, and at least so far from the others. */
static bool has_room(double x, double y, double radius, double gap)
{
    bool has = fmin(x, y) > radius + 1 && x < canvas.image.width - radius - 2 &&
               y < canvas.image.height - radius - 2;
    for (uint32_t i = 0; i < canvas.known.circle_count; i++) {
        const Circle *other = &canvas.known.circles[i];
        has &= hypot(x - other->x, y - other->y) > radius + other->radius + gap - 1e-6;
    }
    return has;
}

/* Six by six at most, in a square or a hexagonal lattice at any angle. Two in three touch. */
static void draw_lattice(double radius, double grey)
{
    double first = uniform(0, M_PI);
    double second = first + (uniform(0, 3) < 1 ? M_PI / 2 : M_PI / 3);
    double pitch = 2 * radius + fmax(uniform(-4, 2), 0);
    for (int row = -3; row < 3; row++)
        for (int column = -3; column < 3; column++) {
            double x = canvas.image.width / 2.0 + pitch * (column * cos(first) + row * cos(second));
            double y =
                canvas.image.height / 2.0 + pitch * (column * sin(first) + row * sin(second));
            if (has_room(x, y, radius, 0))
                draw_circle(x, y, radius, 0, grey);
        }
}

/* Discs of unequal size and grey, each of which touches an earlier one. */
static void draw_heap(double radius, double grey)
{
    draw_circle(canvas.image.width / 2.0, canvas.image.height / 2.0, radius, 0, grey);
    for (int tries = 0; tries < 300 && canvas.known.circle_count < 30; tries++) {
        Circle other = canvas.known.circles[(int)uniform(0, canvas.known.circle_count)];
        double own = radius * uniform(0.8, 1.25);
        double angle = uniform(0, 2 * M_PI);
        double x = other.x + (own + other.radius) * cos(angle);
        double y = other.y + (own + other.radius) * sin(angle);
        if (has_room(x, y, own, 0))
            draw_circle(x, y, own, 0, grey + uniform(-10, 10));
    }
}

static void draw_on_clutter(void (*draw)(double radius, double grey))
{
    double radius = 8 * pow(4, uniform(0, 1));
    Tones tones = begin_scene(12 * radius + uniform(40, 80), 10 * radius + 40, LEAST_CONTRAST);
    draw_clutter(tones);
    draw(radius, tones.disc);
    photograph();
}

static void draw_packed(void)
{
    draw_on_clutter(draw_lattice);
}

static void draw_touching(void)
{
    draw_on_clutter(draw_heap);
}

/* They are clean: in focus, on a plain ground and with little noise. */
static void draw_small(void)
{
    double radius = uniform(5, 8);
    Tones tones = begin_scene(14 * radius + 20, 12 * radius + 20, 2 * LEAST_CONTRAST);
    (seed % 2 ? draw_lattice : draw_heap)(radius, tones.disc);
    develop(uniform(0, 2), 1);
}

/* Up to 12, each of its own size. */
static void draw_apart(double least_radius, bool are_rings)
{
    Tones tones = begin_scene(320, 240, LEAST_CONTRAST);
    draw_clutter(tones);
    for (int tries = (int)uniform(1, 13); tries > 0; tries--) {
        double radius = least_radius * pow(48 / least_radius, uniform(0, 1));
        double x = uniform(0, canvas.image.width);
        double y = uniform(0, canvas.image.height);
        double width = are_rings ? uniform(2, 5) : 0;
        if (has_room(x, y, radius + width, 3))
            draw_circle(x, y, radius, width, tones.disc);
    }
    photograph();
}

static void draw_separate(void)
{
    draw_apart(6, false);
}

static void draw_rings(void)
{
    draw_apart(12, true);
}

/* Out of focus and faint, with noise of up to a third of their contrast. */
static void draw_soft(void)
{
    begin(320, 240, 110, 2);
    double contrast = uniform(20, 60) * (seed % 2 ? 1 : -1);
    for (int tries = 0; tries < 8; tries++) {
        double radius = uniform(20, 60);
        double x = uniform(0, canvas.image.width);
        double y = uniform(0, canvas.image.height);
        if (has_room(x, y, radius, 10))
            draw_circle(x, y, radius, 0, 110 + contrast);
    }
    blur((int)uniform(2, 17));
    develop(fabs(contrast) * uniform(0, 1.0 / 3), 1);
}

/* Packed balls, which darken towards their rims and have a glint. */
static void draw_balls(void)
{
    double radius = uniform(14, 28);
    begin((uint32_t)(10 * radius + 20), (uint32_t)(8 * radius + 20), uniform(20, 60), 2.5);
    draw_lattice(radius, 0);
    double dome = uniform(0.2, 0.55);
    for (uint32_t i = 0; i < canvas.known.circle_count; i++) {
        Circle ball = canvas.known.circles[i];
        double grey = uniform(170, 200);
        FOR_EACH_PIXEL_NEAR(x, y, ball.x, ball.y, radius + 1)
        {
            double out = hypot(x - ball.x, y - ball.y) / radius;
            double to_glint = hypot(x - ball.x + radius / 3, y - ball.y + radius / 3);
            paint(x, y, radius * (1 - out), grey * (1 - dome * out * out));
            paint(x, y, (radius / 5 - to_glint) / 2, 255);
        }
    }
    photograph();
}

static void draw_only_clutter(void)
{
    draw_clutter(begin_scene(320, 240, LEAST_CONTRAST));
    photograph();
}

/* Each is from 1.4 to 2.5 times as long as it is wide. */
static void draw_ovals(void)
{
    Tones tones = begin_scene(270, 180, LEAST_CONTRAST);
    for (int row = 0; row < 2; row++)
        for (int column = 0; column < 3; column++) {
            double cx = 90 * column + uniform(43, 47);
            double cy = 90 * row + uniform(43, 47);
            double wide = uniform(6, 16);
            double length = wide * uniform(1.4, 2.5);
            double angle = uniform(0, M_PI);
            FOR_EACH_PIXEL_NEAR(x, y, cx, cy, length + 1)
            {
                double u = ((x - cx) * cos(angle) + (y - cy) * sin(angle)) / length;
                double v = ((y - cy) * cos(angle) - (x - cx) * sin(angle)) / wide;
                double level = sqrt(u * u + v * v) + 1e-9;
                paint(x, y, (1 - level) * level / (hypot(u / length, v / wide) + 1e-9), tones.disc);
            }
        }
    photograph();
}

static void draw_hexagons(void)
{
    Tones tones = begin_scene(240, 160, LEAST_CONTRAST);
    for (int x = 40; x < 240; x += 80)
        for (int y = 40; y < 160; y += 80) {
            double radius = uniform(12, 36);
            draw_polygon(x, y, radius, 6, uniform(0, M_PI), 0, tones.disc);
        }
    photograph();
}

/* A sieve, or the lines of a counting chamber. */
static void draw_mesh(void)
{
    Tones tones = begin_scene(160, 120, LEAST_CONTRAST);
    double pitch = uniform(8, 30);
    double wire = pitch * uniform(0.1, 0.3);
    double angle = seed % 2 ? uniform(0, M_PI) : 0;
    FOR_EACH_PIXEL(x, y)
    {
        double u = fabs(remainder(x * cos(angle) + y * sin(angle), pitch));
        double v = fabs(remainder(y * cos(angle) - x * sin(angle), pitch));
        paint(x, y, wire / 2 - fmin(u, v), tones.disc);
    }
    photograph();
}

/* Its walls are thin enough for one circle to reach both of their edges. */
static void draw_honeycomb(void)
{
    Tones tones = begin_scene(320, 240, LEAST_CONTRAST);
    double inner = uniform(12, 36) * sqrt(3) / 2; /* as large as the lone hexagons */
    double pitch = 2 * inner + uniform(1, 6);
    double angle = seed % 2 ? uniform(0, M_PI) : 0;
    FOR_EACH_PIXEL(x, y)
    for (int row = 0; row < 2; row++) {
        double u = fabs(remainder(x * cos(angle) + y * sin(angle) + row * pitch / 2, pitch));
        double v =
            fabs(remainder((y * cos(angle) - x * sin(angle)) / sqrt(3) + row * pitch / 2, pitch));
        paint(x, y, inner - fmax(u, (u + 3 * v) / 2), tones.disc);
    }
    photograph();
}

/* A pen's path through pairs of digits, x and y. A small letter is from y = 2 to y = 8. */
static const char *const LETTERS[] = {
    "132242535855251617283856",
    "1555544332221314161728384857",
    "5342221314161728384857",
    "534222131425455657482817",
    "1218142332425358",
    "1217283847565258",
    "1018142332425354565748382716",
    "5058544332221314161728384756",
    "202738",
};

/* Lines of small print, in which a small letter is 6 to 10 pixels high. */
static void draw_print(void)
{
    Tones tones = begin_scene(240, 120, 2 * LEAST_CONTRAST);
    canvas.is_jagged = false;
    double unit = uniform(6, 10) / 6;
    double pen = unit * uniform(0.7, 1.2);
    for (double top = 4; top + 10 * unit < canvas.image.height; top += 13 * unit)
        for (double left = 4; left + 7 * unit < canvas.image.width; left += 6.5 * unit) {
            size_t letter = random_bits(seed, draws++) % (COUNT_OF(LETTERS) + 2); /* or a space */
            for (const char *at = letter < COUNT_OF(LETTERS) ? LETTERS[letter] : "00"; at[2];
                 at += 2)
                draw_stroke(left + 1.1 * unit * (at[0] - '0'), top + unit * (at[1] - '0'),
                            left + 1.1 * unit * (at[2] - '0'), top + unit * (at[3] - '0'), pen,
                            tones.disc);
        }
    photograph();
}

/* White, or blurred to grains of a few pixels. */
static void draw_noise(void)
{
    uint32_t width = (uint32_t)uniform(40, 240);
    begin(width, (uint32_t)uniform(40, 180), 128, 0);
    int passes = (int)pow(16, uniform(0, 1)) - 1;
    double deviation = uniform(2, 40) * (1 + passes / 2.0);
    FOR_EACH_PIXEL(x, y)
    paint(x, y, 1, 128 + normal(deviation));
    blur(passes);
    develop(0, 1);
}

static const Family FAMILIES[] = {
    {"packed discs", draw_packed, 0.01}, {"touching discs", draw_touching, 0.02},
    {"small discs", draw_small, 0.01},   {"separate discs", draw_separate, 0.01},
    {"rings", draw_rings, 0.03},         {"faint, soft discs", draw_soft, 0.01},
    {"balls", draw_balls, 0.01},         {"clutter alone", draw_only_clutter, 0.01},
    {"ovals", draw_ovals, 0.01},         {"hexagons", draw_hexagons, 0.01},
    {"meshes", draw_mesh, 0.01},         {"honeycombs", draw_honeycomb, 0.01},
    {"letters", draw_print, 0.01},       {"noise", draw_noise, 0.001},
};

static bool finds_known(Search search, const void *query, bool are_lines)
{
    Monitor *monitor = monitor_create(keep_going, NULL);
    Workspace *host = workspace_open(devices_cpu(), monitor);
    Detections found;
    bool is = search((Workspaces){host, host}, query, &found) &&
              !fault_in(&found, &canvas.known, are_lines);
    workspace_close(host);
    monitor_destroy(monitor);
    return is;
}

/* Noise must have no lines either. */
static bool is_right(const Family *family)
{
    family->make();
    return finds_known(search_circles, &(CircleQuery){.min_score = DEFAULT_CURVE_SCORE}, false) &&
           (family->make != draw_noise ||
            finds_known(search_lines, &(LineQuery){.min_score = DEFAULT_CURVE_SCORE}, true));
}

int main(int count, char **arguments)
{
    devices_configure(&(Settings){.threads = 1});
    run_families(count, arguments, 40, FAMILIES, COUNT_OF(FAMILIES), is_right);
    return failures > 0;
}
