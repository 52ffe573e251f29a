/*
 * Reads TIFF with libtiff, a row or a tile at a time. libtiff's own conversion to RGBA would keep
 * only the high 8 bits and take no floats, so the samples are read as they are.
 *
 * A compressed strip can only be read in order. So where each sample has a plane of its own, the
 * file is opened once for each plane, and they are read side by side.
 */
#include "image/tiff_file.h"
#include "image/tiff_samples.h"

/* A tile is decoded in one step, which cannot be canceled. Usual ones are under a megabyte. */
#define MAX_TILE_BYTES ((uint64_t)128 << 20)

/* Each costs time to decode, though only colour and alpha are used. */
#define MAX_SAMPLES 8

typedef struct Plane {
    TiffFile file;
    uint8_t *encoded; /* room for a strip or a tile */
    uint8_t *samples; /* a row or a tile */
} Plane;

typedef struct TiffReader {
    Raster *raster;
    TiffForm form;
    Plane planes[MAX_TIFF_PLANES];
    uint16_t plane_count;
    bool is_tiled;
    uint32_t block_width; /* of a tile, or of one row */
    uint32_t block_height;
    size_t row_bytes;
    uint8_t *spare;
} TiffReader;

static uint16_t short_tag(TIFF *tiff, uint32_t tag)
{
    uint16_t value = 0;
    TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

static uint32_t long_tag(TIFF *tiff, uint32_t tag)
{
    uint32_t value = 0;
    TIFFGetField(tiff, tag, &value);
    return value;
}

/* libtiff's other codecs take as much memory as a file tells them to, or end the process. */
static bool check_compression(Raster *raster, uint16_t compression)
{
    static const uint16_t known[] = {
        COMPRESSION_NONE,     COMPRESSION_LZW,       COMPRESSION_ADOBE_DEFLATE,
        COMPRESSION_DEFLATE,  COMPRESSION_PACKBITS,  COMPRESSION_JPEG,
        COMPRESSION_CCITTRLE, COMPRESSION_CCITTFAX3, COMPRESSION_CCITTFAX4};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (compression == known[i])
            return true;
    const TIFFCodec *codec = TIFFFindCODEC(compression);
    return raster_unsupported(raster, "TIFF", "compression %u (%s)", compression,
                              codec ? codec->name : "unknown");
}

static bool is_known_type(const TiffForm *form)
{
    if (form->format == SAMPLEFORMAT_IEEEFP)
        return form->bits == 16 || form->bits == 32 || form->bits == 64;
    return (form->format == SAMPLEFORMAT_UINT || form->format == SAMPLEFORMAT_INT) &&
           ((form->bits >= 1 && form->bits <= 16) || form->bits == 32 || form->bits == 64);
}

/* 0 for a colour space that is not supported. */
static uint16_t colours_of(uint16_t photometric)
{
    if (photometric == PHOTOMETRIC_RGB || photometric == PHOTOMETRIC_SEPARATED)
        return photometric == PHOTOMETRIC_RGB ? 3 : 4;
    return photometric == PHOTOMETRIC_MINISBLACK || photometric == PHOTOMETRIC_MINISWHITE ||
           photometric == PHOTOMETRIC_PALETTE;
}

static bool read_palette(Raster *raster, TIFF *tiff, TiffForm *form)
{
    uint16_t **palette = form->palette;
    if (tiff_needs_range(form) ||
        !TIFFGetField(tiff, TIFFTAG_COLORMAP, &palette[0], &palette[1], &palette[2]))
        return raster_damaged(raster, "TIFF", "its palette is invalid");
    /* Entries should have 16 bits, but some writers give them 8. */
    for (size_t i = 0; i < (size_t)1 << form->bits; i++)
        if ((palette[0][i] | palette[1][i] | palette[2][i]) > UINT8_MAX)
            form->palette_shift = 8;
    return true;
}

static bool read_form(Raster *raster, TIFF *tiff, TiffForm *form)
{
    *form = (TiffForm){.format = short_tag(tiff, TIFFTAG_SAMPLEFORMAT),
                       .bits = short_tag(tiff, TIFFTAG_BITSPERSAMPLE),
                       .samples = short_tag(tiff, TIFFTAG_SAMPLESPERPIXEL)};
    form->is_planar =
        form->samples > 1 && short_tag(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    if (form->format == SAMPLEFORMAT_VOID)
        form->format = SAMPLEFORMAT_UINT;
    if (!TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &form->photometric))
        form->photometric = form->samples < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB;
    uint16_t compression = short_tag(tiff, TIFFTAG_COMPRESSION);
    if (!check_compression(raster, compression))
        return false;
    if (form->photometric == PHOTOMETRIC_YCBCR && compression == COMPRESSION_JPEG &&
        !form->is_planar && TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB))
        form->photometric = PHOTOMETRIC_RGB;
    form->colours = colours_of(form->photometric);
    if (form->colours == 0 || form->samples < form->colours || form->samples > MAX_SAMPLES)
        return raster_unsupported(raster, "TIFF", "colour space %u with %u samples a pixel",
                                  form->photometric, form->samples);
    if (!is_known_type(form))
        return raster_unsupported(raster, "TIFF", "samples of format %u with %u bits", form->format,
                                  form->bits);
    uint16_t extras = 0;
    const uint16_t *kinds = NULL;
    if (TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &extras, &kinds) && extras > 0 &&
        form->samples == form->colours + extras) {
        form->has_alpha = kinds[0] != EXTRASAMPLE_UNSPECIFIED;
        form->is_premultiplied = kinds[0] == EXTRASAMPLE_ASSOCALPHA;
    }
    return form->photometric != PHOTOMETRIC_PALETTE || read_palette(raster, tiff, form);
}

static bool measure_blocks(TiffReader *reader, TIFF *tiff)
{
    Raster *raster = reader->raster;
    reader->is_tiled = TIFFIsTiled(tiff);
    reader->block_width = reader->is_tiled ? long_tag(tiff, TIFFTAG_TILEWIDTH) : raster->width;
    reader->block_height = reader->is_tiled ? long_tag(tiff, TIFFTAG_TILELENGTH) : 1;
    reader->row_bytes = reader->is_tiled ? TIFFTileRowSize64(tiff) : TIFFScanlineSize64(tiff);
    if (reader->row_bytes == 0 || reader->block_height == 0)
        return raster_damaged(raster, "TIFF", "its tiles are empty");
    if (GREATER(reader->block_width, reader->block_height) <= MAX_IMAGE_SIDE &&
        reader->row_bytes * reader->block_height <= MAX_TILE_BYTES)
        return true;
    *raster->error = error_make(SQLSTATE_LIMIT_EXCEEDED,
                                "the picture is a TIFF file with tiles of %u x %u pixels, which "
                                "are too large",
                                reader->block_width, reader->block_height);
    error_hint(raster->error, "Save it again, in strips or in smaller tiles.");
    return false;
}

/* libtiff reads into memory of the workspace, so that the limit counts it. */
static bool allocate_plane(const TiffReader *reader, Plane *plane)
{
    TIFF *tiff = plane->file.tiff;
    Raster *raster = reader->raster;
    const uint64_t *sizes = NULL;
    TIFFGetField(tiff, TIFFTAG_STRIPBYTECOUNTS, &sizes);
    uint32_t count = reader->is_tiled ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    uint64_t largest = 1;
    for (uint32_t i = 0; sizes && i < count; i++)
        largest = GREATER(largest, sizes[i]);
    if (largest > plane->file.length)
        return raster_truncated(raster, "TIFF", plane->file.length);
    plane->samples =
        ALLOCATE_ZEROED(raster->host, uint8_t, reader->row_bytes * reader->block_height);
    plane->encoded = ALLOCATE(raster->host, uint8_t, largest);
    return plane->encoded && TIFFReadBufferSetup(tiff, plane->encoded, (tmsize_t)largest);
}

static bool open_picture(TiffReader *reader, const uint8_t *bytes, size_t length)
{
    Raster *raster = reader->raster;
    TiffForm *form = &reader->form;
    if (!tiff_open(&reader->planes[0].file, raster, bytes, length))
        return false;
    TIFF *tiff = reader->planes[0].file.tiff;
    if (!read_form(raster, tiff, form) ||
        !raster_open(raster, long_tag(tiff, TIFFTAG_IMAGEWIDTH),
                     long_tag(tiff, TIFFTAG_IMAGELENGTH), tiff_layout(form)) ||
        !measure_blocks(reader, tiff))
        return false;
    raster->orientation = short_tag(tiff, TIFFTAG_ORIENTATION);
    reader->plane_count = form->is_planar ? form->colours + form->has_alpha : 1;
    for (uint16_t i = 0; i < reader->plane_count; i++)
        if ((i > 0 && !tiff_open(&reader->planes[i].file, raster, bytes, length)) ||
            !allocate_plane(reader, &reader->planes[i]))
            return false;
    reader->spare = ALLOCATE(raster->host, uint8_t, 4 * sizeof(uint16_t) * raster->width);
    return reader->spare != NULL;
}

static bool read_block(TiffReader *reader, uint32_t x, uint32_t y, TiffRange *range)
{
    Raster *raster = reader->raster;
    for (uint16_t i = 0; i < reader->plane_count; i++) {
        Plane *plane = &reader->planes[i];
        if (!(reader->is_tiled ? tiff_read_tile(&plane->file, x, y, i, plane->samples)
                               : tiff_read_row(&plane->file, y, i, plane->samples)))
            return false;
    }
    uint32_t rows = LESSER(reader->block_height, raster->height - y);
    for (uint32_t down = 0; down < rows && raster_running(raster); down++) {
        TiffRow row = {.run = {y + down, x, 1, LESSER(reader->block_width, raster->width - x)}};
        for (uint16_t i = 0; i < reader->plane_count; i++)
            row.planes[i] = reader->planes[i].samples + down * reader->row_bytes;
        if (range)
            tiff_widen_range(&reader->form, &row, range);
        else
            tiff_store_row(raster, &reader->form, &row, reader->spare);
    }
    return raster_running(raster);
}

/* With a range, it only widens that. */
static bool read_blocks(TiffReader *reader, TiffRange *range)
{
    for (uint32_t y = 0; y < reader->raster->height; y += reader->block_height)
        for (uint32_t x = 0; x < reader->raster->width; x += reader->block_width)
            if (!read_block(reader, x, y, range))
                return false;
    return true;
}

static bool find_black_and_white(TiffReader *reader)
{
    TiffForm *form = &reader->form;
    if (!tiff_needs_range(form)) {
        form->white = (1 << form->bits) - 1;
        return true;
    }
    TiffRange range = tiff_empty_range();
    if (!read_blocks(reader, &range))
        return false;
    tiff_settle_range(form, &range);
    return true;
}

bool read_tiff(Raster *raster, const uint8_t *bytes, size_t length)
{
    TiffReader reader = {.raster = raster};
    bool done = open_picture(&reader, bytes, length) && find_black_and_white(&reader) &&
                read_blocks(&reader, NULL);
    for (Plane *plane = reader.planes; plane < reader.planes + MAX_TIFF_PLANES; plane++) {
        tiff_close(&plane->file);
        RELEASE(raster->host, plane->encoded, plane->samples);
    }
    RELEASE(raster->host, reader.spare);
    return done;
}
