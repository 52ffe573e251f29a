/*
 * Antialiased strokes, drawn by a distance field. A stroke does not paint. For each pixel that it
 * reaches, it records how deep within the stroke the pixel lies, unless another stroke has it
 * deeper. At the end one pass turns the depths into colours: a dark rim at the outside, and the
 * pen's colour within.
 */
#include "image/canvas.h"

#include <math.h>

#define RIM_OPACITY 0.6

static const uint8_t COLOURS[][3] = {{255, 48, 48}, {0, 230, 64},   {0, 200, 255},
                                     {255, 214, 0}, {255, 80, 255}, {255, 140, 0}};

bool canvas_open(Workspace *host, const Image *image, double rim, Canvas *canvas)
{
    size_t pixels = (size_t)image->width * image->height;
    *canvas = (Canvas){host, *image, rim, ALLOCATE_ZEROED(host, uint8_t, pixels),
                       ALLOCATE(host, uint8_t, pixels)};
    return canvas->depths && canvas->colours;
}

/* A depth is a byte, whose greatest value means that the pixel is wholly inside the rim. */
static double pixels_per_depth(const Canvas *canvas)
{
    return (canvas->rim + 1) / UINT8_MAX;
}

/* From the middle of a stroke to the last pixel that it touches. */
static double reach_of(const Canvas *canvas, Pen pen)
{
    return pen.radius + canvas->rim + 0.5;
}

static void cover_pixel(const Canvas *canvas, Pen pen, int32_t x, int32_t y, double distance)
{
    size_t pixel = (size_t)y * canvas->image.width + x;
    double depth = (reach_of(canvas, pen) - distance) / pixels_per_depth(canvas);
    depth = LESSER(depth, UINT8_MAX);
    if (depth >= canvas->depths[pixel] + 1) {
        canvas->depths[pixel] = (uint8_t)depth;
        canvas->colours[pixel] = pen.colour % COUNT_OF(COLOURS);
    }
}

typedef struct Interval {
    int32_t first;
    int32_t last;
} Interval;

static Interval interval_within(double from, double to, uint32_t count)
{
    if (!(to >= 0 && from <= count - 1.0))
        return (Interval){0, -1};
    return (Interval){(int32_t)ceil(GREATER(from, 0)), (int32_t)LESSER(to, count - 1.0)};
}

/* Cuts a segment to a range of x, and then swaps x and y. False if nothing is left. */
static bool clip_and_swap(Place ends[2], double least, double most)
{
    Place a = ends[0];
    Place b = ends[1];
    if (GREATER(a.x, b.x) < least || LESSER(a.x, b.x) > most)
        return false;
    Place nearer = fabs(a.x) < fabs(b.x) ? a : b;
    for (int i = 0; i < 2; i++) {
        double x = LESSER(GREATER(ends[i].x, least), most);
        double y = ends[i].y;
        if (x != ends[i].x)
            y = nearer.y + (x - nearer.x) / (b.x - a.x) * (b.y - a.y);
        ends[i] = (Place){y, x};
    }
    return true;
}

void canvas_segment(const Canvas *canvas, Pen pen, Place from, Place to)
{
    double reach = reach_of(canvas, pen);
    Place ends[2] = {from, to};
    if (!clip_and_swap(ends, -reach, canvas->image.width + reach) ||
        !clip_and_swap(ends, -reach, canvas->image.height + reach))
        return;
    Place start = ends[0];
    Place step = {ends[1].x - start.x, ends[1].y - start.y};
    double length = sqrt(step.x * step.x + step.y * step.y);
    Place along = length > 0 ? (Place){step.x / length, step.y / length} : (Place){1, 0};
    Interval rows = interval_within(start.y + LESSER(step.y, 0) - reach,
                                    start.y + GREATER(step.y, 0) + reach, canvas->image.height);
    for (int32_t y = rows.first; y <= rows.last; y++) {
        double down = y - start.y;
        double left = LESSER(step.x, 0) - reach;
        double right = GREATER(step.x, 0) + reach;
        if (fabs(step.y) > reach) {
            double middle = down * along.x / along.y;
            left = GREATER(left, middle - reach / fabs(along.y));
            right = LESSER(right, middle + reach / fabs(along.y));
        }
        Interval columns = interval_within(start.x + left, start.x + right, canvas->image.width);
        for (int32_t x = columns.first; x <= columns.last; x++) {
            double ahead = (x - start.x) * along.x + down * along.y;
            double aside = (x - start.x) * along.y - down * along.x;
            double beyond = ahead < 0 ? ahead : GREATER(ahead - length, 0);
            cover_pixel(canvas, pen, x, y, sqrt(aside * aside + beyond * beyond));
        }
    }
}

static double half_chord(double radius, double offset)
{
    return radius > fabs(offset) ? sqrt((radius - offset) * (radius + offset)) : 0;
}

void canvas_circle(const Canvas *canvas, Pen pen, Place centre, double radius)
{
    double reach = reach_of(canvas, pen);
    Interval rows =
        interval_within(centre.y - radius - reach, centre.y + radius + reach, canvas->image.height);
    for (int32_t y = rows.first; y <= rows.last; y++) {
        double down = y - centre.y;
        double outer = half_chord(radius + reach, down);
        double inner = half_chord(radius - reach, down);
        Interval sides[2] = {
            interval_within(centre.x - outer, centre.x - inner, canvas->image.width),
            interval_within(centre.x + inner, centre.x + outer, canvas->image.width)};
        for (int side = 0; side < 2; side++)
            for (int32_t x = sides[side].first; x <= sides[side].last; x++) {
                double across = x - centre.x;
                cover_pixel(canvas, pen, x, y, fabs(sqrt(across * across + down * down) - radius));
            }
    }
}

static void paint(const Canvas *canvas, size_t pixel)
{
    double depth = canvas->depths[pixel] * pixels_per_depth(canvas);
    double shade = RIM_OPACITY * LESSER(depth, 1);
    double ink = GREATER(depth - canvas->rim, 0);
    const uint8_t *colour = COLOURS[canvas->colours[pixel]];
    uint8_t *tones = canvas->image.pixels + 3 * pixel;
    for (int c = 0; c < 3; c++)
        tones[c] = (uint8_t)lround(tones[c] * (1 - shade) * (1 - ink) + colour[c] * ink);
}

bool canvas_finish(const Canvas *canvas)
{
    size_t width = canvas->image.width;
    for (size_t y = 0; y < canvas->image.height; y++) {
        if (!monitor_running(workspace_monitor(canvas->host)))
            return false;
        for (size_t pixel = y * width; pixel < (y + 1) * width; pixel++)
            if (canvas->depths[pixel])
                paint(canvas, pixel);
    }
    RELEASE(canvas->host, canvas->depths, canvas->colours);
    return true;
}
