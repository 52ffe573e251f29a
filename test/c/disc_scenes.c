/*
 * Families of generated pictures of discs, and of noise. Every scene must be wholly right, but for
 * one in a hundred of discs, and one in a thousand of noise. The arguments are the first seed and
 * the number of seeds.
 */
#include "drawn_pictures.h"
#include "hough/significance.h"

#define USUAL_SEEDS 100

#define PIXELS_PER_PIECE 4000 /* of clutter, at the least */

/* No blur or noise hides a step of this many greys. */
#define LEAST_CONTRAST 40

typedef struct Tones {
    double ground;
    double disc;
} Tones;

/* A grey that can be told from both. */
static double third_tone(Tones tones, bool is_lighter)
{
    for (;;) {
        double grey = is_lighter ? uniform(tones.disc, 255) : uniform(0, tones.disc);
        if (fabs(grey - tones.disc) > LEAST_CONTRAST && fabs(grey - tones.ground) > 10)
            return grey;
    }
}

/* Bars, strokes, polygons and specks, half of them lighter than the discs and half darker. */
static void draw_clutter(Tones tones)
{
    double pixels = canvas.image.width * canvas.image.height;
    for (int i = (int)uniform(2, 2 + pixels / PIXELS_PER_PIECE); i > 0; i--) {
        double x = uniform(0, canvas.image.width);
        double y = uniform(0, canvas.image.height);
        double angle = uniform(0, 2 * M_PI);
        double length = uniform(20, 120);
        double grey = third_tone(tones, i % 2);
        if (i % 3)
            draw_stroke(x, y, x + length * cos(angle), y + length * sin(angle), uniform(1, 12),
                        grey);
        else
            draw_polygon(x, y, length / 2.5, (int)uniform(3, 5), angle, 0, grey);
    }
    add_specks((int)uniform(0, 40));
}

static bool has_room(double x, double y, double radius)
{
    bool has = fmin(x, y) > radius + 1 && x < canvas.image.width - radius - 2 &&
               y < canvas.image.height - radius - 2;
    for (uint32_t i = 0; i < canvas.known.circle_count; i++) {
        const Circle *other = &canvas.known.circles[i];
        has &= hypot(x - other->x, y - other->y) > radius + other->radius - 1e-6;
    }
    return has;
}

/* Six by six at most, in a square or a hexagonal lattice at any angle. */
static void draw_pack(double radius, double grey)
{
    double first = uniform(0, M_PI);
    double second = first + (uniform(0, 3) < 1 ? M_PI / 2 : M_PI / 3);
    double pitch = 2 * radius + fmax(uniform(-4, 2), 0);
    for (int row = -3; row < 3; row++)
        for (int column = -3; column < 3; column++) {
            double x = canvas.image.width / 2.0 + pitch * (column * cos(first) + row * cos(second));
            double y =
                canvas.image.height / 2.0 + pitch * (column * sin(first) + row * sin(second));
            if (has_room(x, y, radius))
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
        if (has_room(x, y, own))
            draw_circle(x, y, own, 0, grey + uniform(-10, 10));
    }
}

static void draw_discs(void)
{
    double radius = 8 * pow(4, uniform(0, 1));
    begin((uint32_t)(12 * radius + uniform(40, 80)), (uint32_t)(10 * radius + 40), 0, 1.5);
    Tones tones = {.disc = uniform(60, 195)};
    while (fabs((tones.ground = uniform(0, 255)) - tones.disc) < 1.5 * LEAST_CONTRAST) {
    }
    FOR_EACH_PIXEL(x, y)
    paint(x, y, 1, tones.ground);
    canvas.is_jagged = seed % 8 < 2;
    draw_clutter(tones);
    (seed % 2 ? draw_pack : draw_heap)(radius, tones.disc);
    blur(radius > 10 && uniform(0, 2) < 1);
    develop(uniform(0, 5), uniform(0.7, 1));
}

/* White, or blurred to grains of a few pixels. */
static void draw_noise(void)
{
    begin((uint32_t)uniform(40, 240), (uint32_t)uniform(40, 180), 128, 0);
    int passes = (int)pow(16, uniform(0, 1)) - 1;
    double deviation = uniform(2, 40) * (1 + passes / 2.0);
    FOR_EACH_PIXEL(x, y)
    paint(x, y, 1, 128 + normal(deviation));
    blur(passes);
    develop(0, 1);
}

static bool is_right(Search search, const void *query, bool are_lines)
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

static void check_family(const char *name, void (*draw)(void), int kinds, int first, int count)
{
    int wrong = 0;
    for (int number = first; number < first + count; number++) {
        seed = number;
        draws = 0;
        draw();
        if (is_right(search_circles, &(CircleQuery){.min_score = DEFAULT_CIRCLE_SCORE}, false) &&
            (kinds == CIRCLES ||
             is_right(search_lines, &(LineQuery){.min_score = DEFAULT_LINE_SCORE}, true)))
            continue;
        printf("# %s: seed %d is wrong\n", name, number);
        wrong++;
    }
    printf("# %s: %d of %d scenes are wholly right\n", name, count - wrong, count);
    /* No choice of seeds has to be lucky: only a count that chance does not explain fails. */
    bool is_worse =
        is_meaningful(-log_binomial_tail(count, wrong, kinds == CIRCLES ? 0.01 : 0.001));
    report(name, "all defaults", is_worse ? "too many wrong scenes" : NULL);
}

int main(int argc, char **argv)
{
    devices_configure(&(Settings){.threads = 1});
    int first = argc > 2 ? (int)strtol(argv[1], NULL, 10) : 0;
    int count = argc > 2 ? (int)strtol(argv[2], NULL, 10) : USUAL_SEEDS;
    check_family("discs that touch", draw_discs, CIRCLES, first, count);
    check_family("noise", draw_noise, BOTH, first, count);
    return failures > 0;
}
