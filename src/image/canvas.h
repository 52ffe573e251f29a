/* Smooth strokes over a picture in colour, each with a dark rim that shows on any background. */
#pragma once

#include "engine/workspace.h"
#include "image/image.h"

/* Pixel centres are integers. A place may be any distance away whose square is finite. */
typedef struct Place {
    double x;
    double y;
} Place;

typedef struct Pen {
    double radius;
    uint32_t colour; /* any number; the colours repeat */
} Pen;

/* Each pixel remembers the nearest stroke, so strokes that overlap do not darken each other. */
typedef struct Canvas {
    Workspace *host;
    Image image;
    double rim;
    uint8_t *depths; /* how far within a stroke's rim a pixel lies */
    uint8_t *colours;
} Canvas;

bool canvas_open(Workspace *host, const Image *image, double rim, Canvas *canvas);

/* These take time only for the part that lies on the picture. */
void canvas_segment(const Canvas *canvas, Pen pen, Place from, Place to);
void canvas_circle(const Canvas *canvas, Pen pen, Place centre, double radius);

/* Paints the strokes on the image, and releases the canvas. */
bool canvas_finish(const Canvas *canvas);
