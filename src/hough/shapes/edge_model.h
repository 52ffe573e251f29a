/* Traces one level of a template's pyramid into an edge model (see edge_model.c). */
#pragma once

#include "hough/shapes/shape.h"

/* A level of a picture that has the template in its middle. */
typedef struct TemplateLevel {
    const GradientField *field;
    float step;        /* the template's pixels per pixel of the level */
    float margin;      /* around the template, in its pixels */
    float overhang;    /* how far beyond the centres of its outermost pixels an edge may lie */
    const Image *size; /* the template, whose pixels are not read */
    const Image *mask; /* its alpha, or NULL if every pixel counts */
    float least;       /* the strength that an edge needs, which the tracing sets */
} TemplateLevel;

/* The places are from the template's corner. */
bool trace_model(Workspace *scratch, Workspace *lasting, TemplateLevel *level, EdgeModel *model);
