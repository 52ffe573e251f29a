/*
 * One task runs down the scan and finds where each band of rows begins. The others follow it, each
 * with a libjpeg of its own, which reads the file's header and is then given a band as its scan.
 * Luma needs nothing of the rows around it, so the pixels are those of one decoder.
 */
#include "image/jpeg_bands.h"

#include <sched.h>
#include <setjmp.h>
#include <stdatomic.h>

#include "engine/threads.h"

#define PIXELS_PER_BAND ((size_t)1 << 18)
#define LEAST_UNIT_ROWS 8 /* of a band, which is decoded with one more */
#define LEAST_BANDS 3
#define MOST_BANDS (MAX_IMAGE_SIDE / DCTSIZE / LEAST_UNIT_ROWS)
#define MOST_HEADER_BYTES (1 << 20) /* each band reads it */
#define MOST_LANES 10               /* more would only wait for the first task */

typedef struct Bands {
    Raster *raster;
    const uint8_t *bytes;
    uint32_t unit_rows; /* rows of MCUs in a band */
    uint32_t count;
    atomic_uint found; /* how many have both ends among the places */
    atomic_bool has_failed;
    ScanPlace places[MOST_BANDS + 1];
    Scan scan;
} Bands;

typedef struct BandReader {
    struct jpeg_decompress_struct jpeg; /* first, since callbacks are given only this */
    struct jpeg_error_mgr errors;
    jmp_buf escape;
    const uint8_t *data;
    size_t length;
    uint32_t leading_rows;
    Range rows;
} BandReader;

static void give_up(j_common_ptr jpeg)
{
    longjmp(((BandReader *)jpeg)->escape, 1);
}

/* The caller has judged the header's warnings. */
static void judge_message(j_common_ptr jpeg, int level)
{
    if (level < 0 && ((BandReader *)jpeg)->jpeg.output_height > 0)
        give_up(jpeg);
}

/* A band's markers are not numbered from 0. Their order has been checked. */
static boolean accept_restart(j_decompress_ptr jpeg, int desired)
{
    (void)desired;
    if (jpeg->unread_marker < JPEG_RST0 || jpeg->unread_marker > JPEG_RST0 + 7)
        give_up((j_common_ptr)jpeg);
    jpeg->unread_marker = 0;
    return TRUE;
}

static void read_rows(const Bands *bands, BandReader *reader)
{
    struct jpeg_decompress_struct *jpeg = &reader->jpeg;
    jpeg_create_decompress(jpeg);
    jpeg_mem_src(jpeg, bands->bytes, bands->scan.end - bands->bytes);
    jpeg_read_header(jpeg, TRUE);
    jpeg->out_color_space = JCS_GRAYSCALE;
    jpeg_start_decompress(jpeg);
    jpeg->src->next_input_byte = reader->data;
    jpeg->src->bytes_in_buffer = reader->length;
    jpeg->src->resync_to_restart = accept_restart;
    size_t width = bands->raster->width;
    JSAMPROW row = bands->raster->tones + reader->rows.begin * width;
    for (uint32_t i = 0; i < reader->leading_rows; i++)
        jpeg_read_scanlines(jpeg, &row, 1);
    for (size_t y = reader->rows.begin; y < reader->rows.end; y++, row += width)
        jpeg_read_scanlines(jpeg, &row, 1);
}

static bool read_catching_errors(const Bands *bands, BandReader *reader)
{
    if (setjmp(reader->escape))
        return false;
    read_rows(bands, reader);
    return true;
}

static bool read_band(const Bands *bands, uint32_t band)
{
    const Scan *scan = &bands->scan;
    ScanPlace from = bands->places[band];
    ScanPlace to = bands->places[band + 1];
    size_t unit_height = (size_t)scan->jpeg->max_v_samp_factor * DCTSIZE;
    BandReader reader = {
        .data = from.next,
        .length = scan->end - from.next,
        .rows = task_range(band, bands->unit_rows * unit_height, bands->raster->height)};
    uint8_t *excerpt = NULL;
    if (band > 0 && scan->jpeg->restart_interval == 0) {
        reader.data = excerpt =
            ALLOCATE(bands->raster->host, uint8_t, scan_excerpt_bytes(scan, from, to));
        reader.length = excerpt ? scan_excerpt(scan, from, to, excerpt) : 0;
        reader.leading_rows = unit_height;
    }
    reader.jpeg.err = jpeg_std_error(&reader.errors);
    reader.errors.error_exit = give_up;
    reader.errors.emit_message = judge_message;
    bool done = reader.length > 0 && read_catching_errors(bands, &reader);
    jpeg_destroy_decompress(&reader.jpeg);
    RELEASE(bands->raster->host, excerpt);
    return done;
}

static bool is_going(const Bands *bands)
{
    return !bands->has_failed && raster_running(bands->raster);
}

static bool find_bands(Bands *bands)
{
    for (uint32_t band = 0; band < bands->count; band++) {
        Range rows = task_range(band, bands->unit_rows, bands->scan.jpeg->MCU_rows_in_scan);
        bands->places[band + 1] = bands->places[band];
        if (!is_going(bands) ||
            !scan_pass_rows(&bands->scan, rows.begin, rows.end, &bands->places[band + 1]))
            return false;
        bands->found++;
    }
    return true;
}

/* Tasks are claimed in order, so the first is under way while the others wait for it. */
static void find_or_read(const void *context, size_t task, unsigned lane)
{
    (void)lane;
    Bands *bands = (Bands *)context;
    while (bands->found < task && is_going(bands))
        sched_yield();
    if (!is_going(bands) || !(task == 0 ? find_bands(bands) : read_band(bands, task - 1)))
        bands->has_failed = true;
}

/* One scan of Huffman codes, with luma first and at the picture's own resolution. */
static bool is_plain(j_decompress_ptr jpeg)
{
    const jpeg_component_info *luma = jpeg->comp_info;
    bool is_grey = jpeg->jpeg_color_space == JCS_GRAYSCALE && luma->v_samp_factor == 1;
    return (is_grey || jpeg->jpeg_color_space == JCS_YCbCr) &&
           jpeg->out_color_space == JCS_GRAYSCALE && jpeg->data_precision == 8 &&
           !jpeg_has_multiple_scans(jpeg) && !jpeg->arith_code && jpeg->Ss == 0 &&
           jpeg->Se == DCTSIZE2 - 1 && jpeg->cur_comp_info[0] == luma &&
           luma->h_samp_factor == jpeg->max_h_samp_factor &&
           luma->v_samp_factor == jpeg->max_v_samp_factor;
}

/* If the scan has restart markers, each band begins at one. */
static uint32_t unit_rows_per_band(j_decompress_ptr jpeg)
{
    size_t pixels_per_row = (size_t)jpeg->image_width * jpeg->max_v_samp_factor * DCTSIZE;
    uint32_t rows = GREATER(divide_up(PIXELS_PER_BAND, pixels_per_row), LEAST_UNIT_ROWS);
    while (jpeg->restart_interval && rows < jpeg->MCU_rows_in_scan &&
           rows * jpeg->MCUs_per_row % jpeg->restart_interval != 0)
        rows++;
    return rows;
}

bool jpeg_read_in_bands(Raster *raster, j_decompress_ptr jpeg, const uint8_t *bytes)
{
    const uint8_t *data = jpeg->src->next_input_byte;
    if (!is_plain(jpeg) || data - bytes > MOST_HEADER_BYTES)
        return false;
    uint32_t unit_rows = unit_rows_per_band(jpeg);
    uint32_t count = divide_up(jpeg->MCU_rows_in_scan, unit_rows);
    /* Alone, finding the bands would only add to the work. */
    if (count < LEAST_BANDS || threads_idle() == 0)
        return false;
    Bands *bands = ALLOCATE_ZEROED(raster->host, Bands, 1);
    if (!bands)
        return false;
    bands->raster = raster;
    bands->bytes = bytes;
    bands->unit_rows = unit_rows;
    bands->count = count;
    bands->places[0].next = data;
    scan_open(&bands->scan, jpeg);
    bool done =
        parallel_for_lanes(workspace_monitor(raster->host), LESSER(threads_limit(), MOST_LANES),
                           count + 1, find_or_read, bands) &&
        !bands->has_failed;
    RELEASE(raster->host, bands);
    return done;
}
