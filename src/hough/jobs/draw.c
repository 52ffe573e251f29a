/* The job behind gpu_hough_draw, which draws what a search found over its picture. */
#include "hough/jobs/common.h"
#include "hough/shapes/shape.h"
#include "image/canvas.h"
#include "image/encode.h"

#define MAX_OUTLINE_POINTS 50000000 /* which bounds the time of a drawing */

/* The pen's radius is a share of the picture's side, so that marks look alike on any screen. */
#define PEN_SHARE (1 / 1200.0)
#define MIN_PEN EDGE_TOLERANCE /* so that it covers the edges that it follows */
#define MIN_ARM 4.0            /* a shorter cross is a blot */

/* A mark is at least so many arms of its cross wide, and an arm as many pens long if it can be. */
#define PROPORTION 12

typedef struct Drawing {
    Canvas canvas;
    double pen_radius;
    double arm;
    const Image *template;
    uint32_t levels;
    Edges outlines[MAX_LEVELS];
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

/* Detail that is finer than the pen would only blot the picture. */
static uint32_t outline_level(const Drawing *drawing, const DrawnMark *mark)
{
    uint32_t level = 0;
    while (level + 1 < drawing->levels && ldexp(mark->scale, (int)level) <= drawing->pen_radius)
        level++;
    return level;
}

/* Each edge point is a dash that reaches its diagonal neighbours. */
static void draw_outline(const Drawing *drawing, Pen pen, const DrawnMark *mark)
{
    uint32_t level = outline_level(drawing, mark);
    float pixel = (float)(1 << level);
    Vec2f centre = magnified(centre_of(drawing->template), 1 / pixel);
    FOR_EACH_ITEM (point, drawing->outlines[level]) {
        Vec2f at = moved(point->place, -1, centre);
        Vec2f half =
            rotated(normal_of(point), vec2f(0, M_SQRT1_2));
        if (is_running(drawing->canvas.host))
            stroke(&drawing->canvas, pen, mark, mark->scale * pixel, moved(at, -1, half),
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
    const Image *template = drawing->template;
    if (mark->kind == MARK_LINE) {
        canvas_segment(canvas, pen, (Place){mark->x, mark->y}, (Place){mark->x2, mark->y2});
        return;
    }
    double size = mark->kind == MARK_CIRCLE ? 2 * mark->radius
                  : template ? mark->scale * GREATER(template->width, template->height)
                             : INFINITY;
    double arm = fmin(drawing->arm, size / PROPORTION);
    /* An outline has detail, which a pen that suits a circle would hide. */
    pen.radius =
        fmin(pen.radius, fmax(arm / (mark->kind == MARK_CIRCLE ? 2 : PROPORTION), MIN_PEN));
    if (mark->kind == MARK_CIRCLE)
        canvas_circle(canvas, pen, (Place){mark->x, mark->y}, mark->radius);
    else if (template)
        draw_outline(drawing, pen, mark);
    for (size_t i = 0; i < (mark->kind == MARK_SHAPE ? COUNT_OF(strokes) : 2); i++)
        stroke(canvas, pen, mark, arm, strokes[i][0], strokes[i][1]);
}

/* The template is halved as far as a search would halve it. */
static bool trace_template(Workspace *host, Drawing *drawing)
{
    uint32_t side = LESSER(drawing->template->width, drawing->template->height);
    drawing->levels = level_for((float)side, SCORED_RADIUS) + 1;
    Pyramid pyramid;
    bool done = pyramid_build(host, drawing->template, 0, drawing->levels, SMOOTH, &pyramid);
    for (uint32_t level = 0; done && level < drawing->levels; level++)
        done = edges_find(host, &pyramid.fields[level], &drawing->outlines[level]);
    return done;
}

static bool check_outlines(Workspace *host, const Drawing *drawing, const DrawnMark *marks,
                           size_t count)
{
    size_t points = 0;
    for (size_t i = 0; i < count; i++)
        if (marks[i].kind == MARK_SHAPE || marks[i].kind == MARK_POINT)
            points += drawing->outlines[outline_level(drawing, &marks[i])].count;
    return points <= MAX_OUTLINE_POINTS ||
           monitor_refuse(workspace_monitor(host), SQLSTATE_LIMIT_EXCEEDED,
                          "Draw fewer matches, or leave out the template.",
                          "the outlines of %zu matches have more than %d points in all", count,
                          MAX_OUTLINE_POINTS);
}

/* The picture is in colour. The template is optional, and in grey. */
static bool draw_marks(Workspace *host, const Image *picture, const Image *template,
                       const DrawnMark *marks, size_t count)
{
    /* A long strip is viewed by scrolling along it, so its whole length does not count. */
    double side = LESSER(GREATER(picture->width, picture->height),
                         3 * LESSER(picture->width, picture->height));
    double pen = GREATER(side * PEN_SHARE, MIN_PEN);
    Drawing drawing = {.pen_radius = pen,
                       .arm = GREATER(PROPORTION * side * PEN_SHARE, MIN_ARM),
                       .template = template};
    if (template &&
        !(trace_template(host, &drawing) && check_outlines(host, &drawing, marks, count)))
        return false;
    if (!canvas_open(host, picture, 0.25 + pen / 2, &drawing.canvas))
        return false;
    for (size_t i = 0; i < count && is_running(host); i++) {
        draw_mark(&drawing, (Pen){pen, (uint32_t)i}, &marks[i]);
        monitor_advance(workspace_monitor(host), (double)i, (double)count);
    }
    return canvas_finish(&drawing.canvas);
}

static JobResult *draw(Assignment *assignment)
{
    const Input *outline = &assignment->inputs[HOUGH_TEMPLATE];
    const Input *marks = &assignment->inputs[HOUGH_MARKS];
    Workspace *host = assignment->host;
    monitor_enter(workspace_monitor(host), PHASE_COMPUTE);
    Image picture, template = {0};
    if (!decode_input(host, "image", &assignment->inputs[HOUGH_SCENE], 3, &picture, NULL) ||
        (outline->value && !decode_input(host, "template", outline, AS_PLANES, &template, NULL)))
        return NULL;
    bool drawn =
        draw_marks(host, &picture, outline->value ? &template : NULL,
                   (const DrawnMark *)marks->value, marks->value_bytes / sizeof(DrawnMark));
    RELEASE(host, template.pixels);
    return drawn ? image_encode_as_result(host, &picture, PLAIN_RGB) : NULL;
}

const Algorithm hough_draw = {
    .inputs = {[HOUGH_SCENE] = {"image", .form = ONE_VALUE},
               [HOUGH_TEMPLATE] = {"template", ONE_VALUE, .is_optional = true},
               [HOUGH_MARKS] = {"marks", .form = ONE_VALUE}},
    .accepts = accepts_picture_result,
    .run = draw,
    .gpu_pays_from = ONLY_ON_CPU,
};
