/* The job behind gpu_hough_draw, which draws what a search found over its picture. */
#include "hough/jobs/common.h"
#include "hough/shapes/shape.h"
#include "image/canvas.h"
#include "image/encode.h"

/*
 * The pen's radius is a share of the picture's side, so that marks look alike on any screen. It is
 * at least EDGE_TOLERANCE, to cover the edges that it follows.
 */
#define PEN_SHARE (1 / 1200.0)
#define MIN_ARM 4.0 /* a shorter cross is a blot */

/* A mark is at least so many arms of its cross wide, and an arm as many pens long if it can be. */
#define PROPORTION 12

typedef struct Drawing {
    Canvas canvas;
    double pen_radius;
    double arm;
    const Outline *outline; /* of the template, or NULL */
} Drawing;

/* Draws a segment whose ends are from the mark's place, in its direction and in this unit. */
static void stroke(const Canvas *canvas, Pen pen, const DrawnMark *mark, double unit, Vec2f from,
                   Vec2f to)
{
    double radians =
        mark->kind == MARK_SHAPE ? fmod(mark->angle, DEGREES_PER_TURN) * (M_PI / 180) : 0;
    double c = unit * cos(radians);
    double s = unit * sin(radians);
    canvas_segment(canvas, pen,
                   (Place){mark->x + c * from.x - s * from.y, mark->y + s * from.x + c * from.y},
                   (Place){mark->x + c * to.x - s * to.y, mark->y + s * to.x + c * to.y});
}

/* Each edge point is a dash that reaches its diagonal neighbours. */
static void draw_outline(const Drawing *drawing, Pen pen, const DrawnMark *mark)
{
    const EdgeModels *models = &drawing->outline->on_host;
    /* Detail that is finer than the pen would blot the picture, and a sample would leave gaps. */
    uint32_t level = 0;
    while (level + 1 < models->count && (ldexp(mark->scale, (int)level) <= drawing->pen_radius ||
                                         models->items[level].count == LARGE_SAMPLE))
        level++;
    FOR_EACH_ITEM (point, models->items[level]) {
        Vec2f at = moved(point->edge.place, -1, drawing->outline->centre);
        Vec2f half = rotated(point->edge.normal, vec2f(0, ldexpf(M_SQRT1_2, (int)level)));
        if (is_running(drawing->canvas.host))
            stroke(&drawing->canvas, pen, mark, mark->scale, moved(at, -1, half),
                   moved(at, 1, half));
    }
}

static void draw_mark(const Drawing *drawing, Pen pen, const DrawnMark *mark)
{
    /* A cross, and for a shape an arrow. */
    static const Vec2f strokes[][2] = {{{-1, 0}, {1, 0}},
                                       {{0, -1}, {0, 1}},
                                       {{0, 0}, {3, 0}},
                                       {{2.2F, -0.5F}, {3, 0}},
                                       {{2.2F, 0.5F}, {3, 0}}};
    const Canvas *canvas = &drawing->canvas;
    if (mark->kind == MARK_LINE) {
        canvas_segment(canvas, pen, (Place){mark->x, mark->y}, (Place){mark->x2, mark->y2});
        return;
    }
    double size = mark->kind == MARK_CIRCLE ? 2 * mark->radius
                  : drawing->outline        ? 2 * mark->scale * drawing->outline->on_host.radius
                                            : INFINITY;
    double arm = fmin(drawing->arm, size / PROPORTION);
    /* An outline has detail, which a pen that suits a circle would hide. */
    pen.radius =
        fmin(pen.radius, fmax(arm / (mark->kind == MARK_CIRCLE ? 2 : PROPORTION), EDGE_TOLERANCE));
    if (mark->kind == MARK_CIRCLE)
        canvas_circle(canvas, pen, (Place){mark->x, mark->y}, mark->radius);
    else if (drawing->outline)
        draw_outline(drawing, pen, mark);
    for (size_t i = 0; i < (mark->kind == MARK_SHAPE ? COUNT_OF(strokes) : 2); i++)
        stroke(canvas, pen, mark, arm, strokes[i][0], strokes[i][1]);
}

static JobResult *draw(Assignment *assignment)
{
    const Shape *shape = assignment->prepared[HOUGH_TEMPLATE];
    const DrawnMark *marks = (const DrawnMark *)assignment->inputs[HOUGH_MARKS].value;
    size_t count = assignment->inputs[HOUGH_MARKS].value_bytes / sizeof(DrawnMark);
    Workspace *host = assignment->host;
    monitor_enter(workspace_monitor(host), PHASE_COMPUTE);
    Image picture;
    if (!image_decode(host, "image", scene_file(assignment), 3, &picture, NULL))
        return NULL;
    /* A long strip is viewed by scrolling along it, so its whole length does not count. */
    double side =
        LESSER(GREATER(picture.width, picture.height), 3 * LESSER(picture.width, picture.height));
    double pen = GREATER(side * PEN_SHARE, EDGE_TOLERANCE);
    Drawing drawing = {.pen_radius = pen,
                       .arm = GREATER(PROPORTION * side * PEN_SHARE, MIN_ARM),
                       .outline = shape ? &shape->outlines[AS_SHOWN] : NULL};
    if (!canvas_open(host, &picture, 0.25 + pen / 2, &drawing.canvas))
        return NULL;
    for (size_t i = 0; i < count && is_running(host); i++) {
        draw_mark(&drawing, (Pen){pen, (uint32_t)i}, &marks[i]);
        monitor_advance(workspace_monitor(host), (double)i, (double)count);
    }
    return canvas_finish(&drawing.canvas) ? image_encode_as_result(host, &picture, PLAIN_RGB)
                                          : NULL;
}

const Algorithm hough_draw = {
    .inputs = {[HOUGH_SCENE] = {"image", .form = ONE_VALUE},
               [HOUGH_TEMPLATE] = {"template", ONE_VALUE, .prepared_as = &shape_type,
                                   .is_optional = true},
               [HOUGH_MARKS] = {"marks", .form = ONE_VALUE}},
    .accepts = accepts_picture_result,
    .run = draw,
    .gpu_pays_from = ONLY_ON_CPU,
};
