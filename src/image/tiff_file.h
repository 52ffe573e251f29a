/* A TIFF file in memory, as libtiff opens it. */
#pragma once

#include <tiffio.h>

#include "image/raster.h"

typedef struct TiffFile {
    TIFF *tiff;
    Raster *raster;
    const uint8_t *bytes;
    size_t length;
    uint64_t position;
    uint64_t allowance; /* how many more bytes libtiff may read */
    bool was_cut;       /* libtiff wanted bytes past the end */
    char problem[160];  /* its first complaint since the last step that went well */
} TiffFile;

/* Opens it at the raster's page. Close it even if this fails. */
bool tiff_open(TiffFile *file, Raster *raster, const uint8_t *bytes, size_t length);
void tiff_close(TiffFile *file);

/* Each decodes one row of the strips or one tile, and sets the raster's error if it cannot. */
bool tiff_read_row(TiffFile *file, uint32_t y, uint16_t plane, void *samples);
bool tiff_read_tile(TiffFile *file, uint32_t x, uint32_t y, uint16_t plane, void *samples);
