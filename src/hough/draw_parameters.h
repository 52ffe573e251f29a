/* What gpu_hough_draw is asked for. */
#pragma once

#include "common/portable.h"

#define MAX_MARKS 1000000

/* No number of a mark is larger, so that a product of two still has a finite square. */
#define MAX_MARK_NUMBER 1e60

typedef enum MarkKind { MARK_POINT, MARK_SHAPE, MARK_LINE, MARK_CIRCLE } MarkKind;

typedef struct Mark {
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
} Mark;

/* The job's arguments are the marks, then the image, and then the template. */
typedef struct DrawParameters {
    uint32_t marks;
    uint32_t image_bytes;
    uint32_t template_bytes;
    bool has_template;
} DrawParameters;
