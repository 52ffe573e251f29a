/* The flow through each face of a grid (see flux.c), for both devices. */
#pragma once

#include "common/atomics.h"
#include "engine/pass.h"
#include "poisson/stencil.h"

typedef struct Flux {
    uint32_t width;
    uint32_t height;
    Spacing spacing;
    const uint8_t *roles;
    const double *value;
    const double *conductivity; /* NULL for 1 */
    double *along_x;            /* `width - 1` for each row */
    double *along_y;            /* `width` for each row but the last */
    uint32_t *has_overflowed;
} Flux;

/* `shape` is the face's length over the distance between the two centres. NaN stands for NULL. */
PORTABLE double flow_between(const Flux *flux, size_t from, size_t to, double shape)
{
    double one = flux->conductivity ? READ(flux->conductivity[from]) : 1;
    double other = flux->conductivity ? READ(flux->conductivity[to]) : 1;
    if (one == 0 || other == 0)
        return 0;
    if (is_free_cell(READ(flux->roles[from])) || is_free_cell(READ(flux->roles[to])))
        return NAN;
    /* In this form, the harmonic mean neither overflows nor vanishes. */
    double least = LESSER(one, other);
    double mean = least * (2 / (1 + least / GREATER(one, other)));
    double flow = (READ(flux->value[from]) - READ(flux->value[to])) * mean * shape;
    if (!(fabs(flow) < INFINITY))
        atomic_raise_flag(flux->has_overflowed);
    return flow;
}

PORTABLE void flow_from_cell(const Flux *flux, size_t cell)
{
    uint32_t y = (uint32_t)cell / flux->width;
    uint32_t x = (uint32_t)cell - y * flux->width;
    Spacing spacing = flux->spacing;
    if (x + 1 < flux->width)
        flux->along_x[cell - y] = flow_between(flux, cell, cell + 1, spacing.dy / spacing.dx);
    if (y + 1 < flux->height)
        flux->along_y[cell] = flow_between(flux, cell, cell + flux->width, spacing.dx / spacing.dy);
}

#define FLUX_PASSES(PASS) PASS(INDEX, flow_from_cell, Flux)
FLUX_PASSES(DECLARE_PASS)
