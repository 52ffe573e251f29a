/* From the samples that libtiff decodes, in any of their forms, to those of a Raster. */
#pragma once

#include "image/raster.h"

/* Four inks and alpha. Any further samples of a pixel are passed over. */
#define MAX_TIFF_PLANES 5

typedef struct TiffForm {
    uint16_t photometric; /* this and the next are libtiff's constants */
    uint16_t format;
    uint16_t bits;
    uint16_t samples; /* of a pixel in the file */
    uint16_t colours; /* how many of them are its colour; alpha comes next */
    bool is_planar;
    bool has_alpha;
    bool is_premultiplied;
    uint16_t *palette[3];
    int palette_shift; /* from its entries to 8 bits */
    double black;      /* the samples that stand for these */
    double white;
} TiffForm;

/* Pixels of one row: a pointer for each plane, or just one if the samples are interleaved. */
typedef struct TiffRow {
    Run run;
    const uint8_t *planes[MAX_TIFF_PLANES];
} TiffRow;

Layout tiff_layout(const TiffForm *form);

/* Whether the form leaves black and white open, so that they have to come from the samples. */
bool tiff_needs_range(const TiffForm *form);

/* The two greatest different numbers so far. */
typedef struct Greatest {
    double first;
    double second;
} Greatest;

/* How far the samples reach, upward and then downward with their signs turned. */
typedef struct TiffRange {
    Greatest seen[2];
    Greatest paired[2]; /* by two neighbours in a row, which leaves out hot and dead pixels */
} TiffRange;

TiffRange tiff_empty_range(void);
void tiff_widen_range(const TiffForm *form, const TiffRow *row, TiffRange *range);

/* Once all rows are seen, chooses black and white. */
void tiff_settle_range(TiffForm *form, const TiffRange *range);

/* `spare` has room for eight bytes a pixel. */
void tiff_store_row(Raster *raster, const TiffForm *form, const TiffRow *row, uint8_t *spare);
