/*
 * A JPEG that is decoded in bands, whole or damaged, gives what libjpeg gives from the top. It
 * takes a number of damaged files for each form.
 */
#include "engine/threads.h"
#include "image/jpeg_bands.h"
#include "picture_files.h"

#define DAMAGED_FILES 12

typedef struct Form {
    const char *name;
    uint32_t width;
    uint32_t height;
    int luma_columns; /* its blocks in an MCU, or 0 for a grey file */
    int luma_rows;
    int quality;
    int noise;
    unsigned restart_interval;
    bool is_optimized;
    bool is_progressive;
} Form;

static const Form FORMS[] = {
    {"grey", 1021, 771, .quality = 90, .noise = 30},
    {"every coefficient", 1021, 771, .quality = 100, .noise = 256, .is_optimized = true},
    {"few codes", 1021, 771, .quality = 20, .noise = 1, .is_optimized = true},
    {"4:2:0", 1021, 771, 2, 2, 85, 40, .is_optimized = true},
    {"4:2:2", 1021, 771, 2, 1, 75, .noise = 10},
    {"4:4:4", 9001, 130, 1, 1, 95, .noise = 10},
    {"a restart a row", 1021, 771, 2, 2, 85, 40, .restart_interval = 64},
    {"restarts within rows", 1021, 771, .quality = 85, .noise = 40, .restart_interval = 7},
    {"progressive", 1021, 771, 2, 2, 50, 4, .is_progressive = true},
};

static File noisy_jpeg(const Form *form)
{
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors)};
    jpeg_create_compress(&jpeg);
    File file = {0};
    jpeg_mem_dest(&jpeg, &file.bytes, &file.length);
    jpeg.input_components = form->luma_columns ? 3 : 1;
    jpeg.in_color_space = form->luma_columns ? JCS_RGB : JCS_GRAYSCALE;
    jpeg.image_width = form->width;
    jpeg.image_height = form->height;
    jpeg_set_defaults(&jpeg);
    jpeg_set_quality(&jpeg, form->quality, TRUE);
    jpeg.comp_info->h_samp_factor = GREATER(form->luma_columns, 1);
    jpeg.comp_info->v_samp_factor = GREATER(form->luma_rows, 1);
    jpeg.restart_interval = form->restart_interval;
    jpeg.optimize_coding = form->is_optimized;
    if (form->is_progressive)
        jpeg_simple_progression(&jpeg);
    jpeg_start_compress(&jpeg, TRUE);
    size_t samples = (size_t)form->width * jpeg.input_components;
    uint8_t *row = malloc(samples);
    for (uint32_t y = 0; y < form->height; y++) {
        for (size_t i = 0; i < samples; i++)
            row[i] = (uint8_t)(i / 23 + y / 2 + random_bits(y, i) % form->noise);
        jpeg_write_scanlines(&jpeg, &row, 1);
    }
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    free(row);
    return file;
}

/* Directly, since the decoder would hide a failure by reading the file again. */
static const char *compare_with_libjpeg(File file, const Form *form)
{
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct jpeg = {.err = jpeg_std_error(&errors)};
    jpeg_create_decompress(&jpeg);
    jpeg_mem_src(&jpeg, file.bytes, file.length);
    jpeg_read_header(&jpeg, TRUE);
    jpeg.out_color_space = JCS_GRAYSCALE;
    jpeg_start_decompress(&jpeg);
    Monitor *monitor = monitor_create(keep_going, NULL);
    Error error;
    Raster raster = {workspace_open(devices_cpu(), monitor), &error, .channels = 1};
    threads_set_limit(MAX_THREADS);
    bool is_read = raster_open(&raster, form->width, form->height, (Layout){0}) &&
                   jpeg_read_in_bands(&raster, &jpeg, file.bytes);
    const char *fault = is_read == form->is_progressive ? "the wrong way to read it" : NULL;
    uint8_t *row = ALLOCATE(raster.host, uint8_t, form->width);
    for (size_t y = 0; is_read && y < form->height; y++)
        if (!jpeg_read_scanlines(&jpeg, &row, 1) ||
            memcmp(row, raster.tones + y * form->width, form->width) != 0)
            fault = "other pixels";
    jpeg_destroy_decompress(&jpeg);
    workspace_close(raster.host);
    monitor_destroy(monitor);
    return fault;
}

static const char *compare_with_one_thread(File file)
{
    threads_set_limit(1);
    Decoded alone = decode_file(file, 1);
    threads_set_limit(MAX_THREADS);
    Decoded shared = decode_file(file, 1);
    size_t pixels = (size_t)alone.image.width * alone.image.height;
    const char *fault = NULL;
    if (!alone.image.pixels != !shared.image.pixels ||
        strcmp(alone.error.message, shared.error.message) != 0)
        fault = "another error";
    else if (alone.image.pixels && memcmp(alone.image.pixels, shared.image.pixels, pixels) != 0)
        fault = "other pixels";
    free(alone.image.pixels);
    free(shared.image.pixels);
    return fault;
}

/* A changed byte in the tables or anywhere, a marker, or an early end. */
static const char *compare_damaged(File whole, uint64_t trial)
{
    File file = file_of(whole.bytes, whole.length);
    uint64_t bits = random_bits(whole.length, trial);
    size_t at = (bits >> 16) % (trial % 6 == 0 ? 600 : GREATER(file.length, 2) - 1);
    file.bytes[at] = trial % 6 == 1 ? 0xff : (uint8_t)bits;
    if (trial % 6 == 1)
        file.bytes[at + 1] = (uint8_t)(JPEG_RST0 + bits % 10);
    if (trial % 6 == 2)
        file.length = trial % 12 == 2 ? file.length - 1 - bits % 4 : at;
    const char *fault = compare_with_one_thread(file);
    free(file.bytes);
    return fault;
}

int main(int argc, char **argv)
{
    uint64_t trials = argc > 1 ? strtoull(argv[1], NULL, 10) : DAMAGED_FILES;
    devices_configure(&(Settings){0});
    for (const Form *form = FORMS; form < FORMS + COUNT_OF(FORMS); form++) {
        File file = noisy_jpeg(form);
        report(form->name, "whole", compare_with_libjpeg(file, form));
        const char *fault = NULL;
        for (uint64_t trial = 0; trial < trials && !fault; trial++)
            fault = compare_damaged(file, trial);
        report(form->name, "damaged", fault);
        free(file.bytes);
    }
    return failures > 0;
}
