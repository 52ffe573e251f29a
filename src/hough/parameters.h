/* What a search or a drawing is asked for. Angles are in degrees. */
#pragma once

#include <float.h>

#include "image/box.h"

typedef enum ShapeMethod { SHAPE_AUTO, SHAPE_CLASSIC, SHAPE_FAST, SHAPE_METHODS } ShapeMethod;
typedef enum Schedule { SCHEDULE_AUTO, SCHEDULE_BALANCED, SCHEDULE_OCCUPANCY, SCHEDULES } Schedule;

/*
 * Whether dark on light also matches light on dark. With auto it does if a picture has
 * transparency.
 */
typedef enum Polarity { POLARITY_AUTO, POLARITY_SAME, POLARITY_EITHER, POLARITIES } Polarity;

/* Whether a template's transparency draws the shape, or marks pixels that do not count. */
typedef enum AlphaUse { ALPHA_SHAPE, ALPHA_MASK, ALPHA_USES } AlphaUse;

#define DEFAULT_SHAPE_SCORE 0.6 /* a part may be a quarter hidden, and the rest imperfect */

/* Parts of one kind differ so much with their height under a camera. */
#define DEFAULT_SCALE_TOLERANCE 0.05
#define MAX_SCALE_TOLERANCE 0.5 /* more is a range of scales */

/* A template has little detail in common with a view that is twenty times smaller or larger. */
#define MIN_SHAPE_SCALE 0.05
#define MAX_SHAPE_SCALE 20.0

/* In each query, a `max_matches` of 0 asks for all. */
typedef struct ShapeQuery {
    double min_score;
    uint32_t max_matches;
    double min_angle; /* from -360 to 360; the range is at most a full turn */
    double max_angle;
    double min_scale;
    double max_scale;
    double scale_tolerance; /* in pictures, the share by which a scale may lie beyond those */
    ShapeMethod method;
    Schedule schedule;
    Polarity polarity;
    AlphaUse alpha;
    double tolerance; /* for points only, in their units; 0 leaves it to the engine */
} ShapeQuery;

#define DEFAULT_CURVE_SCORE 0.5 /* half of a circle, or a line that is just beyond doubt */

typedef struct LineQuery {
    double min_score;
    uint32_t max_matches;
    double tolerance; /* as for shapes */
} LineQuery;

/* Which circles of a picture are wanted, by their inside against what is around them. */
typedef enum CirclePolarity {
    CIRCLES_EITHER,
    CIRCLES_DARK,
    CIRCLES_LIGHT,
    CIRCLE_POLARITIES
} CirclePolarity;

/* Whether an object with several concentric rims gets one row, or one for each. */
typedef enum RimChoice { RIMS_ONE, RIMS_ALL, RIM_CHOICES } RimChoice;

typedef struct CircleQuery {
    double min_score;
    uint32_t max_matches;
    double min_radius; /* these three are 0 to leave them to the engine */
    double max_radius;
    double tolerance;
    CirclePolarity polarity;
    RimChoice rims;
} CircleQuery;

/* A job's parameters. A search uses one of the queries, and the others are zero. */
typedef struct HoughParameters {
    ShapeQuery shapes;
    LineQuery lines;
    CircleQuery circles;
    PixelBox region; /* of a picture; its width is 0 for the whole */
    uint32_t page;   /* of a picture, from 1; 0 refuses a file of several */
} HoughParameters;

/* The inputs. A scene is a picture, or rows of pictures or of points. Only drawing takes marks. */
enum { HOUGH_SCENE, HOUGH_TEMPLATE, HOUGH_MARKS };

/* The columns of the inputs, of which the last is optional, and then of the results. */
enum { POINT_X, POINT_Y, POINT_ANGLE, POINT_COLUMNS };
enum { SCANNED_IMAGE, SCANNED_ID };
enum { MATCH_COLUMNS = 5, LINE_COLUMNS = 7, CIRCLE_COLUMNS = 4 };
enum { SCAN_ID, SCAN_DETECTION }; /* the last column, after a detection's, is the error */

/* Ends with NULL. */
static inline const char *const *shape_method_names(void)
{
    static const char *const names[SHAPE_METHODS + 1] = {"auto", "classic", "fast"};
    return names;
}

#define MAX_MARKS 1000000 /* more would cover any picture */

/* A mark's numbers are at most this, so that a product of two still has a finite square. */
#define MAX_MARK_NUMBER FLT_MAX

typedef enum MarkKind { MARK_POINT, MARK_SHAPE, MARK_LINE, MARK_CIRCLE } MarkKind;

typedef struct DrawnMark {
    MarkKind kind;
    double x; /* the centre, or a line's first end */
    double y;
    union {
        struct {
            double angle;
            double scale;
        };
        struct {
            double x2;
            double y2;
        };
        double radius;
    };
} DrawnMark;
