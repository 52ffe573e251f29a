/*
 * Gives libtiff a file's bytes, finds its page, and turns libtiff's messages into errors.
 *
 * Before version 4.5, which Red Hat 9 and Ubuntu 22.04 lack, libtiff has one handler of messages
 * for the whole process. So each thread notes which file it is working on.
 */
#include "image/tiff_file.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

/* A pyramid of thumbnails and masks that halves the longest side has half as many. */
#define MAX_THUMBNAILS 64

/*
 * libtiff keeps a copy of every tag's data, and thousands of tags can point at the same bytes. A
 * sound file has each byte read once to find the page, and once more on going back to it.
 */
#define READINGS_OF_TAGS 3

static _Thread_local TiffFile *current_file;

static void note_error(const char *module, const char *format, va_list arguments)
{
    (void)module;
    if (current_file && !current_file->problem[0])
        vsnprintf(current_file->problem, sizeof current_file->problem, format, arguments);
}

/* These codecs only warn where they make up pixels. Other warnings are about harmless quirks. */
static void note_warning(const char *module, const char *format, va_list arguments)
{
    static const char *const codecs[] = {"Fax", "JPEGLib", "PackBits"};
    for (size_t i = 0; module && i < COUNT_OF(codecs); i++)
        if (strncmp(module, codecs[i], strlen(codecs[i])) == 0)
            note_error(module, format, arguments);
}

static void set_handlers(void)
{
    TIFFSetErrorHandler(note_error);
    TIFFSetWarningHandler(note_warning);
}

static tmsize_t read_bytes(thandle_t handle, void *to, tmsize_t wanted)
{
    TiffFile *file = handle;
    size_t start = LESSER(file->position, file->length);
    size_t count = LESSER((size_t)wanted, file->length - start);
    file->was_cut |= count < (size_t)wanted;
    if (count > file->allowance || !raster_running(file->raster)) {
        file->allowance = 0;
        return 0;
    }
    memcpy(to, file->bytes + start, count);
    file->allowance -= count;
    file->position += count;
    return (tmsize_t)count;
}

static tmsize_t write_nothing(thandle_t handle, void *from, tmsize_t count)
{
    (void)handle, (void)from, (void)count;
    return 0;
}

static toff_t seek(thandle_t handle, toff_t offset, int whence)
{
    TiffFile *file = handle;
    uint64_t origin = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? file->position : file->length;
    return file->position = origin + offset;
}

static int close_nothing(thandle_t handle)
{
    (void)handle;
    return 0;
}

static toff_t size_of_file(thandle_t handle)
{
    return ((TiffFile *)handle)->length;
}

static TIFF *begin_step(TiffFile *file)
{
    current_file = file;
    file->problem[0] = '\0';
    file->was_cut = false;
    return file->tiff;
}

static bool fail(TiffFile *file)
{
    if (file->was_cut)
        return raster_truncated(file->raster, "TIFF", file->length);
    /* A message may quote the file, whose bytes need not be text. */
    for (char *letter = file->problem; *letter; letter++)
        if (*letter < ' ' || *letter > '~')
            *letter = ' ';
    return raster_damaged(file->raster, "TIFF",
                          file->allowance == 0 ? "its tags hold far more data than it does"
                          : file->problem[0]   ? file->problem
                                               : "its data is invalid");
}

static bool is_page(TIFF *tiff)
{
    uint32_t kind = 0;
    TIFFGetField(tiff, TIFFTAG_SUBFILETYPE, &kind);
    return !(kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK));
}

/* If no page is asked for, it reads on to make sure that there is no second one. */
static bool go_to_page(TiffFile *file)
{
    Raster *raster = file->raster;
    uint64_t offset = 0;
    uint32_t pages = 0;
    for (int thumbnails = 0;;) {
        uint32_t depth = 1;
        TIFFGetField(file->tiff, TIFFTAG_IMAGEDEPTH, &depth);
        if (depth > 1)
            return raster_unsupported(raster, "TIFF", "a volume of %u slices", depth);
        thumbnails = is_page(file->tiff) ? 0 : thumbnails + 1;
        if (thumbnails == 0 && ++pages > 1 && raster->page == 0)
            return raster_ambiguous(
                raster, "TIFF file of several pages, and \"page\" chooses none",
                "Choose one with the option \"page\", from 1. For a template or "
                "a drawing, pass that option to gpu_image_crop.");
        offset = thumbnails == 0 ? TIFFCurrentDirOffset(file->tiff) : offset;
        if (TIFFLastDirectory(file->tiff) || (pages > 0 && pages == raster->page))
            break;
        if (thumbnails == MAX_THUMBNAILS)
            return raster_unsupported(raster, "TIFF", "%d or more thumbnails", thumbnails);
        if (!TIFFReadDirectory(begin_step(file)))
            return fail(file);
    }
    if (pages == 0)
        return raster_unsupported(raster, "TIFF", "thumbnails without a page");
    if (pages < raster->page)
        return raster_lacks_page(raster, pages);
    return offset == TIFFCurrentDirOffset(file->tiff) ||
           TIFFSetSubDirectory(begin_step(file), offset) || fail(file);
}

bool tiff_open(TiffFile *file, Raster *raster, const uint8_t *bytes, size_t length)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_handlers);
    *file = (TiffFile){.raster = raster,
                       .bytes = bytes,
                       .length = length,
                       .allowance = READINGS_OF_TAGS * (uint64_t)length};
    begin_step(file);
    /* Without mapping, every read passes through read_bytes. */
    file->tiff = TIFFClientOpen("TIFF", "rm", file, read_bytes, write_nothing, seek, close_nothing,
                                size_of_file, NULL, NULL);
    if (!file->tiff)
        return fail(file);
    if (!go_to_page(file))
        return false;
    /* libtiff passes over a tag that it cannot read, which may be one that the pixels need. */
    if (file->allowance == 0 || file->was_cut)
        return fail(file);
    file->allowance = UINT64_MAX;
    return true;
}

void tiff_close(TiffFile *file)
{
    if (file->tiff)
        TIFFClose(begin_step(file));
    current_file = NULL;
}

static bool end_step(TiffFile *file, bool went_well)
{
    return ((went_well && !file->problem[0]) || fail(file)) && raster_running(file->raster);
}

bool tiff_read_row(TiffFile *file, uint32_t y, uint16_t plane, void *samples)
{
    return end_step(file, TIFFReadScanline(begin_step(file), samples, y, plane) > 0);
}

bool tiff_read_tile(TiffFile *file, uint32_t x, uint32_t y, uint16_t plane, void *samples)
{
    return end_step(file, TIFFReadTile(begin_step(file), samples, x, y, 0, plane) > 0);
}
