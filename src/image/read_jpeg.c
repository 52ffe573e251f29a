/*
 * Reads JPEG with libjpeg. Where data is missing or damaged, libjpeg only warns and makes up
 * pixels, in which a search would find edges. So nearly every warning is an error here.
 *
 * Some cameras leave out the end marker. At the end of the bytes libjpeg supplies one, and it warns
 * again if a scan then lacks data. Whether whole scans are missing is checked afterwards.
 */
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include <jpeglib.h>

#include <jerror.h>

#include "image/raster.h"

/* Encoders write about ten scans. Each costs a pass over the picture, however few its bytes. */
#define MAX_SCANS 100
#define ROWS_AT_ONCE 16
#define SIMD_ALIGNMENT 64
#define EXIF_START "Exif\0"

typedef struct JpegReader {
    struct jpeg_decompress_struct jpeg; /* first, since callbacks are given only this */
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    jmp_buf escape;
    Raster *raster;
    size_t length;
    bool has_run_out;
    uint8_t *cmyk_row;
    const void *coefficients[MAX_COMPONENTS];
    int coefficient_arrays;
} JpegReader;

static void fail(j_common_ptr jpeg)
{
    JpegReader *reader = (JpegReader *)jpeg;
    Raster *raster = reader->raster;
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    switch (reader->has_run_out ? JWRN_JPEG_EOF : jpeg->err->msg_code) {
    case JWRN_JPEG_EOF:
        raster_truncated(raster, "JPEG", reader->length);
        break;
    case JERR_OUT_OF_MEMORY:
        monitor_fail_for_memory(workspace_monitor(raster->host));
        break;
    case JERR_IMAGE_TOO_BIG:
        raster_open(raster, reader->jpeg.image_width, reader->jpeg.image_height, (Layout){0});
        break;
    case JERR_BAD_PRECISION:
    case JERR_SOF_UNSUPPORTED:
    case JERR_CONVERSION_NOTIMPL:
        *raster->error =
            error_make(SQLSTATE_NOT_SUPPORTED,
                       "the picture is a kind of JPEG file that is not supported: %s", message);
        error_hint(raster->error, "Convert it to PNG, or to a baseline JPEG of 8 bits.");
        break;
    default:
        raster_damaged(raster, "JPEG", message);
    }
    longjmp(reader->escape, 1);
}

/* The warnings that are allowed are about quirks of real cameras. */
static void fail_on_warning(j_common_ptr jpeg, int level)
{
    int code = jpeg->err->msg_code;
    JpegReader *reader = (JpegReader *)jpeg;
    /* Arithmetic coding may end a scan early on purpose, so there a cut cannot be told. */
    if (code == JWRN_JPEG_EOF && reader->jpeg.input_scan_number > 0 && !reader->jpeg.arith_code)
        reader->has_run_out = true;
    else if (level < 0 && code != JWRN_EXTRANEOUS_DATA && code != JWRN_JFIF_MAJOR &&
             code != JWRN_ADOBE_XFORM && code != JWRN_NOT_SEQUENTIAL)
        fail(jpeg);
}

static void check_progress(j_common_ptr jpeg)
{
    JpegReader *reader = (JpegReader *)jpeg;
    if (reader->jpeg.input_scan_number > MAX_SCANS) {
        *reader->raster->error = error_make(
            SQLSTATE_LIMIT_EXCEEDED, "the picture is a JPEG file of more than %d scans", MAX_SCANS);
        error_hint(reader->raster->error, "Save it again, as a baseline JPEG.");
        longjmp(reader->escape, 1);
    }
    if (!raster_running(reader->raster))
        longjmp(reader->escape, 1);
}

/*
 * The coefficients of a progressive file are libjpeg's only large allocation. They come from the
 * workspace, so that the memory limit counts them.
 */
static jvirt_barray_ptr allocate_coefficients(j_common_ptr jpeg, int pool, boolean zeroed,
                                              JDIMENSION columns, JDIMENSION rows,
                                              JDIMENSION rows_at_once)
{
    (void)pool;
    (void)zeroed;
    (void)rows_at_once;
    JpegReader *reader = (JpegReader *)jpeg;
    size_t bytes = rows * (sizeof(JBLOCKROW) + columns * sizeof(JBLOCK)) + SIMD_ALIGNMENT;
    JBLOCKARRAY array = workspace_allocate_zeroed(reader->raster->host, bytes);
    if (!array)
        longjmp(reader->escape, 1);
    reader->coefficients[reader->coefficient_arrays++] = array;
    char *blocks = (char *)(array + rows);
    blocks += -(uintptr_t)blocks % SIMD_ALIGNMENT;
    for (size_t row = 0; row < rows; row++)
        array[row] = (JBLOCKROW)blocks + row * columns;
    return (jvirt_barray_ptr)array;
}

static JBLOCKARRAY access_coefficients(j_common_ptr jpeg, jvirt_barray_ptr array, JDIMENSION row,
                                       JDIMENSION rows, boolean writable)
{
    (void)jpeg;
    (void)rows;
    (void)writable;
    return (JBLOCKARRAY)array + row;
}

/* The whole file is in the source's buffer, so the segment is read where it lies. */
static boolean read_exif_segment(j_decompress_ptr jpeg)
{
    Raster *raster = ((JpegReader *)jpeg)->raster;
    struct jpeg_source_mgr *source = jpeg->src;
    const uint8_t *segment = source->next_input_byte;
    size_t size = source->bytes_in_buffer < 2 ? 0 : (size_t)segment[0] << 8 | segment[1];
    size = GREATER(size, 2);
    if (size > source->bytes_in_buffer)
        ERREXIT(jpeg, JWRN_JPEG_EOF);
    size_t header = 2 + sizeof EXIF_START;
    if (raster->orientation == 0 && size > header &&
        memcmp(segment + 2, EXIF_START, sizeof EXIF_START) == 0)
        raster->orientation = exif_orientation(segment + header, size - header);
    source->next_input_byte += size;
    source->bytes_in_buffer -= size;
    return TRUE;
}

static void read_tones(JpegReader *reader)
{
    Raster *raster = reader->raster;
    while (reader->jpeg.output_scanline < raster->height) {
        size_t first = reader->jpeg.output_scanline;
        JDIMENSION count = LESSER(ROWS_AT_ONCE, raster->height - first);
        JSAMPROW rows[ROWS_AT_ONCE];
        for (size_t i = 0; i < count; i++)
            rows[i] = raster->tones + (first + i) * raster->width * raster->channels;
        jpeg_read_scanlines(&reader->jpeg, rows, count);
    }
}

static bool read_cmyk(JpegReader *reader)
{
    Raster *raster = reader->raster;
    uint8_t *row = reader->cmyk_row = ALLOCATE(raster->host, uint8_t, 4 * raster->width);
    if (!row)
        return false;
    /* Adobe's files store CMYK inverted: how much light each ink lets through. */
    uint32_t flip = reader->jpeg.saw_Adobe_marker ? 0 : 255;
    for (uint32_t y = 0; y < raster->height; y++) {
        jpeg_read_scanlines(&reader->jpeg, &row, 1);
        for (size_t x = 0; x < raster->width; x++) {
            uint32_t through_black = row[4 * x + 3] ^ flip;
            for (size_t c = 0; c < 3; c++)
                row[3 * x + c] = (uint8_t)(((row[4 * x + c] ^ flip) * through_black + 127) / 255);
        }
        raster_store(raster, (Run){.y = y, .step = 1, .count = raster->width}, row);
    }
    return true;
}

/* Whether each component has had a scan, and in a progressive file each coefficient its last bit.
 */
static bool has_all_scans(const struct jpeg_decompress_struct *jpeg)
{
    for (int c = 0; c < jpeg->num_components; c++) {
        if (!jpeg->comp_info[c].quant_table)
            return false;
        for (int i = 0; jpeg->progressive_mode && i < DCTSIZE2; i++)
            if (jpeg->coef_bits[c][i] != 0)
                return false;
    }
    return true;
}

static bool read_picture(JpegReader *reader, const uint8_t *bytes)
{
    struct jpeg_decompress_struct *jpeg = &reader->jpeg;
    Raster *raster = reader->raster;
    jpeg_create_decompress(jpeg);
    jpeg->progress = &reader->progress;
    jpeg->mem->request_virt_barray = allocate_coefficients;
    jpeg->mem->access_virt_barray = access_coefficients;
    jpeg_mem_src(jpeg, bytes, reader->length);
    jpeg_set_marker_processor(jpeg, JPEG_APP0 + 1, read_exif_segment);
    jpeg_read_header(jpeg, TRUE);

    Layout layout = {.has_colour = jpeg->num_components > 1, .white = UINT8_MAX};
    if (!raster_open(raster, jpeg->image_width, jpeg->image_height, layout))
        return false;
    bool is_cmyk = jpeg->out_color_space == JCS_CMYK;
    if (!is_cmyk)
        jpeg->out_color_space = raster->channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_start_decompress(jpeg); /* reads all the scans, if there are several */
    if (reader->has_run_out && !has_all_scans(jpeg))
        return raster_truncated(raster, "JPEG", reader->length);
    if (is_cmyk)
        return read_cmyk(reader);
    read_tones(reader);
    return true;
}

static bool read_catching_errors(JpegReader *reader, const uint8_t *bytes)
{
    if (setjmp(reader->escape))
        return false;
    return read_picture(reader, bytes);
}

bool read_jpeg(Raster *raster, const uint8_t *bytes, size_t length)
{
    JpegReader reader = {.raster = raster, .length = length};
    reader.jpeg.err = jpeg_std_error(&reader.errors);
    reader.errors.error_exit = fail;
    reader.errors.emit_message = fail_on_warning;
    reader.progress.progress_monitor = check_progress;
    bool done = read_catching_errors(&reader, bytes);
    jpeg_destroy_decompress(&reader.jpeg);
    workspace_release_each(raster->host, reader.coefficients, reader.coefficient_arrays);
    RELEASE(raster->host, reader.cmyk_row);
    return done;
}
