/* The job behind gpu_hough_draw, which draws what a search found over its picture. */
#include "engine/algorithm/accept.h"
#include "hough/edges/edges.h"
#include "hough/jobs/common.h"
#include "image/canvas.h"
#include "image/decode.h"
#include "image/encode.h"

#define MAX_OUTLINE_POINTS 50000000

/*
 * The pen's radius and the arms of a cross are shares of the picture's side, so that marks look
 * alike once the picture is fitted to a screen.
 */
#define PEN_SHARE (1 / 1200.0)
#define ARM_SHARE (1 / 70.0)
#define MIN_PEN 0.75
#define MIN_ARM 4.0

/* A pen that is thicker than this share of a mark would hide it. */
#define MAX_PEN_SHARE_OF_RADIUS (1 / 12.0)
#define MAX_PEN_SHARE_OF_SHAPE (1 / 100.0)

/* The template is halved only while it keeps this many pixels a side. */
#define MIN_OUTLINE_SIDE 48

/* An edge point is drawn as a dash of twice this length, which reaches its diagonal neighbour. */
#define EDGE_POINT_REACH 0.71

typedef struct Drawing {
    Canvas canvas;
    double pen_radius;
    double arm;
    const Image *template;
    uint32_t levels;
    Edges outlines[MAX_LEVELS];
} Drawing;

static bool is_running(const Drawing *drawing)
{
    return monitor_running(workspace_monitor(drawing->canvas.host));
}

static Pen limit_pen(Pen pen, double radius)
{
    return (Pen){LESSER(pen.radius, GREATER(radius, MIN_PEN)), pen.colour};
}

/* Coordinates from an origin, with x along `axis` and in units of its length. */
typedef struct Frame {
    Place origin;
    Place axis;
} Frame;

static Frame frame_of(const DrawnMark *mark, double unit)
{
    double radians =
        mark->kind == MARK_SHAPE ? fmod(mark->angle, DEGREES_PER_TURN) * (M_PI / 180) : 0;
    return (Frame){{mark->x, mark->y}, {unit * cos(radians), unit * sin(radians)}};
}

static Place place_in(Frame frame, double x, double y)
{
    return (Place){frame.origin.x + frame.axis.x * x - frame.axis.y * y,
                   frame.origin.y + frame.axis.y * x + frame.axis.x * y};
}

static void draw_cross(const Canvas *canvas, Pen pen, Frame frame)
{
    canvas_segment(canvas, pen, place_in(frame, -1, 0), place_in(frame, 1, 0));
    canvas_segment(canvas, pen, place_in(frame, 0, -1), place_in(frame, 0, 1));
}

static void draw_arrow(const Canvas *canvas, Pen pen, Frame frame)
{
    Place tip = place_in(frame, 3, 0);
    canvas_segment(canvas, pen, frame.origin, tip);
    canvas_segment(canvas, pen, place_in(frame, 2.2, -0.5), tip);
    canvas_segment(canvas, pen, place_in(frame, 2.2, 0.5), tip);
}

/* Detail that is finer than the pen would only blot the picture. */
static uint32_t outline_level(const Drawing *drawing, const DrawnMark *mark)
{
    uint32_t level = 0;
    while (level + 1 < drawing->levels && ldexp(mark->scale, (int)level) <= drawing->pen_radius)
        level++;
    return level;
}

static void draw_outline(const Drawing *drawing, Pen pen, const DrawnMark *mark)
{
    uint32_t level = outline_level(drawing, mark);
    const Edges *outline = &drawing->outlines[level];
    double pixel = 1 << level;
    uint32_t centre_x = drawing->template->width / 2;
    uint32_t centre_y = drawing->template->height / 2;
    Frame frame = frame_of(mark, mark->scale * pixel);
    for (uint32_t i = 0; i < outline->count && is_running(drawing); i++) {
        const EdgePoint *point = &outline->points[i];
        Vec2f normal = direction_of((float)point->bearing / 65536);
        double x = point->place.x + 0.5 - (centre_x + 0.5) / pixel;
        double y = point->place.y + 0.5 - (centre_y + 0.5) / pixel;
        Place half = {-normal.y * EDGE_POINT_REACH, normal.x * EDGE_POINT_REACH};
        canvas_segment(&drawing->canvas, pen, place_in(frame, x - half.x, y - half.y),
                       place_in(frame, x + half.x, y + half.y));
    }
}

static void draw_shape(const Drawing *drawing, Pen pen, const DrawnMark *mark)
{
    double arm = drawing->arm;
    if (drawing->template) {
        double size = mark->scale * GREATER(drawing->template->width, drawing->template->height);
        pen = limit_pen(pen, size * MAX_PEN_SHARE_OF_SHAPE);
        arm = LESSER(arm, size / 12);
        draw_outline(drawing, pen, mark);
    }
    draw_cross(&drawing->canvas, pen, frame_of(mark, arm));
    if (mark->kind == MARK_SHAPE)
        draw_arrow(&drawing->canvas, pen, frame_of(mark, arm));
}

static void draw_mark(const Drawing *drawing, Pen pen, const DrawnMark *mark)
{
    const Canvas *canvas = &drawing->canvas;
    Place place = {mark->x, mark->y};
    if (mark->kind == MARK_LINE) {
        canvas_segment(canvas, pen, place, (Place){mark->x2, mark->y2});
    } else if (mark->kind == MARK_CIRCLE) {
        pen = limit_pen(pen, mark->radius * MAX_PEN_SHARE_OF_RADIUS);
        canvas_circle(canvas, pen, place, mark->radius);
        draw_cross(canvas, pen, frame_of(mark, LESSER(drawing->arm, mark->radius / 5)));
    } else {
        draw_shape(drawing, pen, mark);
    }
}

static bool trace_template(Workspace *host, Drawing *drawing)
{
    uint32_t side = LESSER(drawing->template->width, drawing->template->height);
    drawing->levels = 1;
    while (drawing->levels < MAX_LEVELS && side >> drawing->levels >= MIN_OUTLINE_SIDE)
        drawing->levels++;
    Pyramid pyramid;
    if (!pyramid_build(host, drawing->template, 0, drawing->levels, &pyramid))
        return false;
    for (uint32_t level = 0; level < drawing->levels; level++)
        if (!edges_find((Workspaces){host, host}, &pyramid.fields[level],
                        &drawing->outlines[level]))
            return false;
    return true;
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
    Drawing drawing = {.pen_radius = GREATER(side * PEN_SHARE, MIN_PEN),
                       .arm = GREATER(side * ARM_SHARE, MIN_ARM),
                       .template = template};
    if (template &&
        !(trace_template(host, &drawing) && check_outlines(host, &drawing, marks, count)))
        return false;
    if (!canvas_open(host, picture, 0.25 + drawing.pen_radius / 2, &drawing.canvas))
        return false;
    for (size_t i = 0; i < count && is_running(&drawing); i++) {
        draw_mark(&drawing, (Pen){drawing.pen_radius, (uint32_t)i}, &marks[i]);
        monitor_advance(workspace_monitor(host), (double)i, (double)count);
    }
    return canvas_finish(&drawing.canvas);
}

static JobResult *draw(Assignment *assignment)
{
    const Input *image = &assignment->inputs[HOUGH_SCENE];
    const Input *outline = &assignment->inputs[HOUGH_TEMPLATE];
    const Input *marks = &assignment->inputs[HOUGH_MARKS];
    Workspace *host = assignment->host;
    monitor_enter(workspace_monitor(host), PHASE_COMPUTE);
    Image picture, template = {0};
    Error error;
    if (!image_decode(host, image->value, image->value_bytes, 3, &picture, &error)) {
        image_fail(host, "image", &error);
        return NULL;
    }
    if (outline->value &&
        !decode_or_fail(host, "template", outline->value, outline->value_bytes, &template))
        return NULL;
    bool drawn =
        draw_marks(host, &picture, outline->value ? &template : NULL,
                   (const DrawnMark *)marks->value, marks->value_bytes / sizeof(DrawnMark));
    RELEASE(host, template.pixels);
    return drawn ? image_encode_as_result(host, &picture, PLAIN_RGB) : NULL;
}

static bool accepts_drawing(const JobOrder *order)
{
    return is_result_shape(&order->output, 1, 0);
}

const Algorithm hough_draw = {
    .inputs = {[HOUGH_SCENE] = {"image", .form = ONE_VALUE},
               [HOUGH_TEMPLATE] = {"template", ONE_VALUE, .is_optional = true},
               [HOUGH_MARKS] = {"marks", .form = ONE_VALUE}},
    .accepts = accepts_drawing,
    .run = draw,
    .gpu_pays_from = ONLY_ON_CPU,
};
