/* Decodes pictures that are written here, and compares them with plain formulas. */
#include <float.h>
#include <math.h>
#include <unistd.h>

#include "instrument_files.h"

#define TEXT(literal) file_of(literal, sizeof(literal) - 1)

static const PngForm GREY_PNG = {PNG_COLOR_TYPE_GRAY, .depth = 8};

/* From 0 to 1. */
typedef struct Colour {
    double tones[3];
    double alpha;
} Colour;

typedef struct Truth {
    Recipe recipe;
    Colour (*colour_at)(const struct Truth *truth, uint32_t x, uint32_t y);
    double tolerance; /* in levels of 255 */
    PngForm png;
    JpegForm jpeg;
    bool is_inverted;
} Truth;

static double grey_in(Colour colour)
{
    return 0.299 * colour.tones[0] + 0.587 * colour.tones[1] + 0.114 * colour.tones[2];
}

static bool agrees(const Truth *truth, const Image *image, int channels, double background)
{
    bool has_transparency = false;
    const uint8_t *tone = image->pixels;
    for (uint32_t y = 0; y < image->height; y++)
        for (uint32_t x = 0; x < image->width; x++) {
            Colour colour = truth->colour_at(truth, x, y);
            has_transparency |= colour.alpha < 254.5 / 255;
            for (int c = 0; c < channels; c++) {
                double own = channels == 1 ? grey_in(colour) : colour.tones[c];
                double shown = own * colour.alpha + background * (1 - colour.alpha);
                if (fabs(*tone++ - 255 * shown) > truth->tolerance)
                    return false;
            }
        }
    return has_transparency == image->has_transparency;
}

/* This and the other checks use up the file. */
static const char *check_picture(File file, const Truth *truth)
{
    const char *fault = NULL;
    for (int channels = 1; channels <= 3 && !fault; channels += 2) {
        Decoded got = decode_file(file, channels);
        const Image *image = &got.image;
        if (!image->pixels)
            fault = "it was refused";
        else if (image->width != truth->recipe.width || image->height != truth->recipe.height)
            fault = "another size";
        else if (!agrees(truth, image, channels, 0) && !agrees(truth, image, channels, 1))
            fault = "other pixels";
        else if (got.bytes_kept != (size_t)image->width * image->height * channels)
            fault = "it kept more than the pixels";
        free(image->pixels);
    }
    free(file.bytes);
    return fault;
}

static Colour random_colour(const Truth *truth, uint32_t x, uint32_t y)
{
    Recipe recipe = truth->recipe;
    Colour colour = {.alpha = 1};
    bool is_key = truth->png.has_key;
    for (int c = 0; c < 3; c++) {
        int channel = recipe.channels < 3 ? 0 : c;
        uint32_t sample = sample_of(recipe, x, y, channel);
        colour.tones[c] = fabs(truth->is_inverted - (sample - recipe.least) / (double)recipe.span);
        is_key &= sample == sample_of(recipe, 0, 0, channel);
    }
    if (recipe.channels % 2 == 0)
        colour.alpha = sample_of(recipe, x, y, recipe.channels - 1) / (double)recipe.span;
    return is_key ? (Colour){0} : colour;
}

static Colour indexed_colour(const Truth *truth, uint32_t x, uint32_t y)
{
    uint32_t index = sample_of(truth->recipe, x, y, 0);
    png_color colour = palette_colour(index);
    return (Colour){{colour.red / 255.0, colour.green / 255.0, colour.blue / 255.0},
                    truth->png.has_key ? palette_alpha(index) / 255.0 : 1};
}

static const char *check_png_form(PngForm form)
{
    /* In the small ones, some passes of an interlaced file are empty. */
    static const uint32_t sizes[][2] = {{37, 21}, {1, 1}, {3, 2}, {1, 9}};
    const char *fault = NULL;
    for (size_t i = 0; i < (form.depth == 16 ? 1 : COUNT_OF(sizes)) && !fault; i++) {
        Truth truth = {png_recipe(form, sizes[i][0], sizes[i][1]),
                       form.type == PNG_COLOR_TYPE_PALETTE ? indexed_colour : random_colour,
                       form.type & PNG_COLOR_MASK_ALPHA || form.has_key ? 1.5 : 0.52, .png = form};
        fault = check_picture(png_file(form, truth.recipe, NULL), &truth);
    }
    return fault;
}

static void check_png_type(const char *name, int type, int least_depth, int most_depth)
{
    const char *fault = NULL;
    int variants = type & PNG_COLOR_MASK_ALPHA ? 2 : 4;
    for (int depth = least_depth; depth <= most_depth; depth *= 2)
        for (int variant = 0; variant < variants && !fault; variant++)
            fault = check_png_form((PngForm){type, depth, variant % 2, variant / 2});
    report("PNG at every depth", name, fault);
}

static void check_narrow_range(void)
{
    PngForm form = {PNG_COLOR_TYPE_GRAY, .depth = 16};
    Truth truth = {{30, 30, 1, 31000, 60}, random_colour, .tolerance = 0.51};
    report("16 bits", "a narrow range is stretched",
           check_picture(png_file(form, truth.recipe, NULL), &truth));
    Decoded flat = decode_file((File){(uint8_t *)"P2 2 1 1000 400 400", 19}, 1);
    report("16 bits", "one tone is kept",
           flat.image.pixels && flat.image.pixels[1] == 102 ? NULL : "another tone");
    free(flat.image.pixels);
    char frame[] = "P2 7 1 65535 65535 30000 30000 30060 30060 0 30020";
    Image hot = decode_file((File){(uint8_t *)frame, sizeof frame - 1}, 1).image;
    report("16 bits", "hot and dead pixels do not count",
           hot.pixels && memcmp(hot.pixels, "\xff\0\0\xff\xff\0\x55", 7) == 0 ? NULL
                                                                              : "other tones");
    free(hot.pixels);
}

/* Five pixels in a row, as pairs of grey and alpha. */
static void check_alpha(const char *name, const char *samples, const char *shown, bool is_clear)
{
    PngForm form = {PNG_COLOR_TYPE_GRAY_ALPHA, .depth = 8};
    File file = png_file(form, png_recipe(form, 5, 1), (const uint8_t *)samples);
    Image image = decode_file(file, 1).image;
    bool right =
        image.pixels && memcmp(image.pixels, shown, 5) == 0 && image.has_transparency == is_clear;
    report("alpha", name, right ? NULL : "other pixels");
    free(image.pixels);
    free(file.bytes);
}

static Colour ramp_colour(const Truth *truth, uint32_t x, uint32_t y)
{
    J_COLOR_SPACE space = truth->jpeg.space;
    double through = space == JCS_CMYK || space == JCS_YCCK ? ramp(x, y, 3) / 255.0 : 1;
    Colour colour = {.alpha = 1};
    for (int c = 0; c < 3; c++)
        colour.tones[c] = ramp(x, y, c) / 255.0 * through;
    double grey = grey_in(colour);
    return space == JCS_GRAYSCALE ? (Colour){{grey, grey, grey}, 1} : colour;
}

/* A large file with noise in it, and the ways in which encoders lay out its blocks. */
typedef struct NoisyJpeg {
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
} NoisyJpeg;

static const NoisyJpeg NOISY_JPEGS[] = {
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

static File noisy_jpeg(const NoisyJpeg *form)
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

static const char *compare_with_libjpeg(File file, const NoisyJpeg *form)
{
    Image image = decode_file(file, 1).image;
    if (!image.pixels)
        return "it was refused";
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct jpeg = {.err = jpeg_std_error(&errors)};
    jpeg_create_decompress(&jpeg);
    jpeg_mem_src(&jpeg, file.bytes, file.length);
    jpeg_read_header(&jpeg, TRUE);
    jpeg.out_color_space = JCS_GRAYSCALE;
    jpeg_start_decompress(&jpeg);
    bool same = image.width == form->width && image.height == form->height;
    uint8_t *row = malloc(form->width);
    for (size_t y = 0; same && y < form->height; y++)
        same = jpeg_read_scanlines(&jpeg, &row, 1) &&
               memcmp(row, image.pixels + y * form->width, form->width) == 0;
    jpeg_destroy_decompress(&jpeg);
    free(row);
    free(image.pixels);
    return same ? NULL : "other pixels";
}

static void check_pnm(int kind)
{
    static const uint32_t maxima[] = {1, 15, 255, 256, 4095, 65535};
    const char *fault = NULL;
    for (size_t i = 0; i < COUNT_OF(maxima) && !fault; i++) {
        Truth truth = {pnm_recipe(kind, maxima[i]), random_colour, 1.01,
                       .is_inverted = kind % 3 == 1};
        fault = check_picture(pnm_file(kind, truth.recipe), &truth);
    }
    report("PNM", (char[]){'P', (char)('0' + kind), 0}, fault);
}

/* The standard says on which side of the view the first row lies, and on which the first column. */
static size_t stored_at(int orientation, const Image *view, uint32_t x, uint32_t y)
{
    static const char sides[9][3] = {"", "TL", "TR", "BR", "BL", "LT", "RT", "RB", "LB"};
    size_t from[] = {
        ['T'] = y, ['B'] = view->height - 1 - y, ['L'] = x, ['R'] = view->width - 1 - x};
    return from[(int)sides[orientation][0]] * (orientation <= 4 ? view->width : view->height) +
           from[(int)sides[orientation][1]];
}

static bool is_turned(File plain, File tagged, int orientation, int channels)
{
    Image stored = decode_file(plain, channels).image;
    Image view = decode_file(tagged, channels).image;
    bool right = view.width == (orientation <= 4 ? stored.width : stored.height) &&
                 view.height == (orientation <= 4 ? stored.height : stored.width);
    for (uint32_t y = 0; y < view.height && right; y++)
        for (uint32_t x = 0; x < view.width && right; x++)
            right =
                !memcmp(view.pixels + ((size_t)y * view.width + x) * channels,
                        stored.pixels + stored_at(orientation, &view, x, y) * channels, channels);
    free(stored.pixels);
    free(view.pixels);
    return right;
}

static void check_orientations(bool is_png)
{
    PngForm form = {PNG_COLOR_TYPE_RGB, .depth = 8};
    File plain = is_png ? png_file(form, png_recipe(form, 131, 70), NULL)
                        : jpeg_file(JPEG_FORMS[1], 131, 70);
    bool right = true;
    for (int variant = 0; variant < 40; variant++) {
        int tag = variant / 4;
        File tagged = file_of(plain.bytes, plain.length);
        uint8_t exif[EXIF_BYTES];
        write_exif(exif, tag, variant & 1);
        if (is_png)
            insert_png_chunk(&tagged, variant & 2 ? AFTER_PNG_HEADER : plain.length - PNG_END_BYTES,
                             "eXIf", exif, sizeof exif);
        else
            insert_jpeg_exif(&tagged, tag, variant & 1);
        right &= is_turned(plain, tagged, tag >= 1 && tag <= 8 ? tag : 1, variant & 2 ? 3 : 1);
        free(tagged.bytes);
    }
    report("every orientation", is_png ? "PNG" : "JPEG", right ? NULL : "turned wrongly");
    free(plain.bytes);
}

static const char *judge_refusal(Decoded got, const char *code, const char *words)
{
    free(got.image.pixels);
    if (strcmp(got.error.code, code) != 0 || !strstr(got.error.message, words)) {
        printf("# %s %s\n", got.error.code, got.error.message);
        return "another outcome";
    }
    return got.bytes_kept > 0 ? "it kept memory" : NULL;
}

static void check_refusal(File file, const char *code, const char *words)
{
    Decoded got = decode_file(file, 1);
    const char *fault = judge_refusal(got, code, words);
    report("refused", words, got.peak_bytes > 1 << 20 ? "it took much memory" : fault);
    free(file.bytes);
}

static void check_noisy_jpeg(const NoisyJpeg *form)
{
    File file = noisy_jpeg(form);
    report("JPEG as libjpeg reads it", form->name, compare_with_libjpeg(file, form));
    report("JPEG without its second half", form->name,
           judge_refusal(decode_file((File){file.bytes, file.length / 2}, 1),
                         SQLSTATE_INVALID_BYTES, "truncated JPEG"));
    memcpy(file.bytes + file.length / 2, "\xff\xd9", 2);
    report("JPEG with an end marker in its scan", form->name,
           judge_refusal(decode_file(file, 1), SQLSTATE_INVALID_BYTES, "damaged JPEG"));
    free(file.bytes);
}

/* The first bytes tell the format, and the picture may need none of the last few. */
static void check_truncation(const char *name, File file, size_t signature, size_t spare)
{
    const char *fault = NULL;
    for (size_t length = signature; length < file.length - spare && !fault; length++)
        fault = judge_refusal(decode_file((File){file.bytes, length}, 1), SQLSTATE_INVALID_BYTES,
                              "truncated");
    report("cut at every byte", name, fault);
    free(file.bytes);
}

static void check_other_formats(void)
{
    check_refusal(TEXT("GIF89a\1\0"), SQLSTATE_NOT_SUPPORTED, "GIF");
    check_refusal(TEXT("\0\0\0 ftypheic"), SQLSTATE_NOT_SUPPORTED, "HEIC");
    check_refusal(TEXT("\0\0\0 ftypavif"), SQLSTATE_NOT_SUPPORTED, "AVIF");
    check_refusal(TEXT("\xff\x0a\xfa"), SQLSTATE_NOT_SUPPORTED, "JPEG XL");
    check_refusal(TEXT("\0\0\0\x0cjP  \r\n"), SQLSTATE_NOT_SUPPORTED, "JPEG 2000");
    check_refusal(TEXT("%PDF-1.7"), SQLSTATE_NOT_SUPPORTED, "PDF");
    check_refusal(TEXT("<?xml version='1.0'?>\n<svg/>"), SQLSTATE_NOT_SUPPORTED, "SVG");
    check_refusal(TEXT(""), SQLSTATE_INVALID_BYTES, "empty");
    check_refusal(TEXT("iVBORw0KGgoAAAANSUhEUg"), SQLSTATE_INVALID_BYTES,
                  "with \\x6956424f5277304b");
    check_refusal(TEXT("BMW_0001.jpg"), SQLSTATE_INVALID_BYTES,
                  "not a PNG, JPEG, TIFF, BMP, WebP or PNM file");
    check_refusal(TEXT("GIF8"), SQLSTATE_INVALID_BYTES, "starts with \\x47494638");
    check_refusal(TEXT("hello"), SQLSTATE_INVALID_BYTES, "starts with \\x68656c6c6f");
}

static File png_claiming(uint32_t width, uint32_t height)
{
    File file = png_file(GREY_PNG, png_recipe(GREY_PNG, 8, 8), NULL);
    png_save_uint_32(file.bytes + 16, width);
    png_save_uint_32(file.bytes + 20, height);
    seal_png_chunk(file.bytes + 8);
    return file;
}

static File jpeg_claiming(uint16_t side, uint8_t precision)
{
    File file = jpeg_file(JPEG_FORMS[2], 16, 16);
    uint8_t *frame = memmem(file.bytes, file.length, "\xff\xc2", 2);
    frame[4] = precision;
    png_save_uint_16(frame + 5, side);
    png_save_uint_16(frame + 7, side);
    return file;
}

/* libjpeg takes a first scan again and again without a warning, if it leaves nothing to refine. */
static File jpeg_of_many_scans(void)
{
    File file = jpeg_file(JPEG_FORMS[2], 16, 16);
    uint8_t *scan = memmem(file.bytes, file.length, "\xff\xda", 2);
    scan[1 + scan[3]] = 0;
    uint8_t *end = memmem(scan, file.bytes + file.length - scan, "\xff\xc4", 2);
    File copy = file_of(scan, end - scan);
    file.length = end - file.bytes;
    for (int i = 0; i < 200; i++)
        append(&file, copy.bytes, copy.length);
    append(&file, "\xff\xd9", 2);
    free(copy.bytes);
    return file;
}

static void check_damage_and_limits(void)
{
    check_refusal(png_claiming(60000, 60000), SQLSTATE_LIMIT_EXCEEDED, "60000 x 60000");
    check_refusal(png_claiming(INT32_MAX, 1), SQLSTATE_LIMIT_EXCEEDED, "2147483647 x 1");
    check_refusal(png_claiming(8, 9), SQLSTATE_INVALID_BYTES, "damaged PNG");
    check_refusal(jpeg_claiming(12000, 8), SQLSTATE_LIMIT_EXCEEDED, "12000 x 12000");
    check_refusal(jpeg_claiming(65535, 8), SQLSTATE_LIMIT_EXCEEDED, "65535 x 65535");
    check_refusal(jpeg_claiming(64, 8), SQLSTATE_INVALID_BYTES, "damaged JPEG");
    check_refusal(jpeg_claiming(16, 12), SQLSTATE_NOT_SUPPORTED, "precision 12");
    check_refusal(jpeg_of_many_scans(), SQLSTATE_LIMIT_EXCEEDED, "scans");
    check_refusal(TEXT("P5 32769 1 255 "), SQLSTATE_LIMIT_EXCEEDED, "32769 x 1");
    check_refusal(TEXT("P5 0 4 255 "), SQLSTATE_INVALID_BYTES, "no pixels");
    check_refusal(TEXT("P2 1 1 0 0"), SQLSTATE_INVALID_BYTES, "its maximum is not");
    check_refusal(TEXT("P2 1 1 9 10"), SQLSTATE_INVALID_BYTES, "above its maximum");
    check_refusal(TEXT("P2 2 1 9 1 -1"), SQLSTATE_INVALID_BYTES, "a number is missing");

    File long_stream = png_file(GREY_PNG, png_recipe(GREY_PNG, 800, 800), NULL);
    png_save_uint_32(long_stream.bytes + 20, 1);
    seal_png_chunk(long_stream.bytes + 8);
    check_refusal(long_stream, SQLSTATE_INVALID_BYTES, "far more data");
}

/* Both files must give the same pixels, in grey and in colour, to within so many levels. */
static const char *compare_files(File file, File model, int tolerance)
{
    const char *fault = NULL;
    for (int channels = 1; channels <= 3 && !fault; channels += 2) {
        Decoded got = decode_file(file, channels);
        Image wanted = decode_file(model, channels).image;
        size_t size = (size_t)wanted.width * wanted.height * channels;
        if (!got.image.pixels || !wanted.pixels)
            fault = "it was refused";
        else if (got.image.width != wanted.width || got.image.height != wanted.height)
            fault = "another size";
        else if (got.image.has_transparency != wanted.has_transparency)
            fault = "another transparency";
        else if (got.bytes_kept != size)
            fault = "it kept more than the pixels";
        for (size_t i = 0; i < size && !fault; i++)
            if (abs(got.image.pixels[i] - wanted.pixels[i]) > tolerance)
                fault = "other pixels";
        free(got.image.pixels);
        free(wanted.pixels);
    }
    free(file.bytes);
    free(model.bytes);
    return fault;
}

static File turned_png(PngForm form, Recipe recipe, int orientation)
{
    uint8_t exif[EXIF_BYTES];
    write_exif(exif, orientation, true);
    File file = png_file(form, recipe, NULL);
    insert_png_chunk(&file, AFTER_PNG_HEADER, "eXIf", exif, sizeof exif);
    return file;
}

static void check_missing_end_marker(JpegForm form)
{
    File file = jpeg_file(form, 45, 35);
    file.length -= 2;
    report("JPEG without its end marker", form.name,
           compare_files(file, jpeg_file(form, 45, 35), 0));
}

/* Changes a tag of one number in the first directory. */
static File with_tag(File file, uint16_t tag, uint32_t value)
{
    uint32_t directory;
    memcpy(&directory, file.bytes + 4, sizeof directory);
    uint8_t *entry = file.bytes + directory + 2;
    while (memcmp(entry, &tag, sizeof tag) != 0)
        entry += 12;
    entry[2] = TIFF_LONG;
    memcpy(entry + 8, &value, sizeof value);
    return file;
}

static void check_tiff_pixels(const char *name, TiffVariant variant, const void *samples,
                              size_t size, uint16_t tag, uint32_t value, const char *tones)
{
    size_t width = strlen(tones);
    File file = with_tag(tiff_file(&variant, width, 1), tag, value);
    memcpy(file.bytes + 8, samples, size);
    Image image = decode_file(file, 1).image;
    for (size_t x = 0; image.pixels && x < width; x++)
        image.pixels[x] = '0' + (image.pixels[x] + 25) / 51; /* in fifths of white */
    report("TIFF", name,
           image.pixels && memcmp(image.pixels, tones, width) == 0 ? NULL : "other tones");
    free(image.pixels);
    free(file.bytes);
}

static void check_tiff(void)
{
    for (size_t i = 0; i < COUNT_OF(TIFF_VARIANTS); i++) {
        const TiffVariant *variant = &TIFF_VARIANTS[i];
        File png = turned_png(variant->png, tiff_recipe(variant, 77, 53), variant->orientation);
        /* Grey is taken before or after 16 bits are narrowed, which can round the other way. */
        int tolerance = variant->compression == COMPRESSION_JPEG
                            ? 4
                            : variant->bits && variant->png.type == PNG_COLOR_TYPE_RGB;
        report("TIFF as its PNG", variant->name,
               compare_files(tiff_file(variant, 77, 53), png, tolerance));
    }
    TiffVariant floats = {.png = GREY(8), .format = SAMPLEFORMAT_IEEEFP, .bits = 32};
    float gaps[] = {NAN, -5, -3, INFINITY, -FLT_MAX, 0};
    check_tiff_pixels("missing values do not count", floats, gaps, sizeof gaps, TIFFTAG_IMAGELENGTH,
                      1, "002505");
    float marked[] = {-9999, -9999, -9999, 1, 1, 2, 2, 3, 3, 5, 5};
    check_tiff_pixels("a far mark leaves the rest its tones", floats, marked, sizeof marked,
                      TIFFTAG_IMAGELENGTH, 1, "00033334455");
    float hot[] = {1, 1, 2, 1e6F, 3, 2e6F, 3, 5, 5};
    check_tiff_pixels("so do hot pixels", floats, hot, sizeof hot, TIFFTAG_IMAGELENGTH, 1,
                      "001515133");
    check_tiff_pixels(
        "premultiplied alpha", (TiffVariant){.png = {PNG_COLOR_TYPE_GRAY_ALPHA, .depth = 8}},
        "\0\0\x66\x66\xff\xff", 6, TIFFTAG_EXTRASAMPLES, EXTRASAMPLE_ASSOCALPHA, "025");
    check_tiff_pixels("CMYK", (TiffVariant){.png = RGBA(8)}, "\0\0\0\0\0\0\0\x66\xff\0\xff\0", 12,
                      TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_SEPARATED, "533");

    TiffVariant plain = {.png = GREY(8)};
    TiffVariant tiled = {.png = GREY(8), .compression = COMPRESSION_LZW, .is_tiled = true};
    check_truncation("TIFF", tiff_file(&plain, 9, 19), 4, 0);
    check_refusal(tiff_file(&(TiffVariant){.png = GREY(8), .directories = "ptp"}, 9, 9),
                  SQLSTATE_NOT_SUPPORTED, "several pages");
    page_to_decode = 3;
    check_refusal(tiff_file(&(TiffVariant){.png = GREY(8), .directories = "tptpt"}, 9, 9),
                  SQLSTATE_INVALID_VALUE, "no page 3: its last is 2");
    page_to_decode = 0;
    check_refusal(tiff_file(&(TiffVariant){.png = GREY(8), .directories = "t"}, 9, 9),
                  SQLSTATE_NOT_SUPPORTED, "without a page");
    check_refusal(with_tag(tiff_file(&plain, 9, 8), TIFFTAG_STRIPOFFSETS, 150),
                  SQLSTATE_INVALID_BYTES, "truncated");
    check_refusal(with_tag(tiff_file(&plain, 9, 8), TIFFTAG_IMAGEWIDTH, 40000),
                  SQLSTATE_LIMIT_EXCEEDED, "40000 x 8");
    check_refusal(with_tag(tiff_file(&tiled, 9, 8), TIFFTAG_TILEWIDTH, 1 << 30),
                  SQLSTATE_LIMIT_EXCEEDED, "tiles of 1073741824 x 16");
    check_refusal(with_tag(tiff_file(&tiled, 9, 8), TIFFTAG_COMPRESSION, COMPRESSION_JBIG),
                  SQLSTATE_NOT_SUPPORTED, "JBIG");
    check_refusal(with_tag(tiff_file(&plain, 9, 8), TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_CIELAB),
                  SQLSTATE_NOT_SUPPORTED, "colour space 8");
    for (size_t i = 0; i < COUNT_OF(TIFF_VARIANTS); i++) {
        const TiffVariant *variant = &TIFF_VARIANTS[i];
        uint16_t tag = variant->is_tiled ? TIFFTAG_TILEBYTECOUNTS : TIFFTAG_STRIPBYTECOUNTS;
        if (variant->compression && !variant->mode && !variant->is_planar)
            check_refusal(with_tag(tiff_file(variant, 16, 8), tag, 12), SQLSTATE_INVALID_BYTES,
                          "damaged TIFF");
    }
}

static void check_bmp(void)
{
    for (size_t i = 0; i < COUNT_OF(BMP_VARIANTS); i++) {
        const BmpVariant *variant = &BMP_VARIANTS[i];
        File png = png_file(variant->png, png_recipe(variant->png, 37, 21), NULL);
        report("BMP as its PNG", variant->name,
               compare_files(bmp_file(variant, 37, 21), png, variant->bits == 16 ? 4 : 0));
        check_truncation(variant->name, bmp_file(variant, 32, 2), 10, 0);
    }
    /* Two pixels, a skip to the next row's fourth, and a run that is too long. */
    File file = bmp_file(&BMP_VARIANTS[4], 6, 0);
    file.bytes[22] = 3;
    append(&file, "\2\7\0\2\1\1\x09\5\0\1", 10);
    File plain = bmp_file(&BMP_VARIANTS[2], 6, 3);
    memcpy(plain.bytes + plain.length - 24, (uint8_t[24]){[11] = 5, 5, 5, [16] = 7, 7}, 24);
    report("BMP", "runs that skip", compare_files(file, plain, 0));
    /* One file has alphas of zero, and the other has no bit field for them. */
    file = bmp_file(&BMP_VARIANTS[9], 6, 3);
    for (size_t pixel = 1; pixel <= 18; pixel++)
        file.bytes[file.length - 4 * pixel] = 0;
    plain = bmp_file(&BMP_VARIANTS[9], 6, 3);
    plain.bytes[66] = 0;
    report("BMP", "alpha that is all zero is unused", compare_files(file, plain, 0));
    file = bmp_file(&BMP_VARIANTS[0], 8, 8);
    file.bytes[20] = 1;
    check_refusal(file, SQLSTATE_LIMIT_EXCEEDED, "65544 x 8");
    check_refusal(bmp_file(&(BmpVariant){"", RGB(8), 24, 40, .compression = 4}, 0, 0),
                  SQLSTATE_NOT_SUPPORTED, "compression 4");
}

static Colour veiled_ramp_colour(const Truth *truth, uint32_t x, uint32_t y)
{
    Colour colour = ramp_colour(truth, x, y);
    colour.alpha = sample_of(truth->recipe, x, y, 3) / 255.0;
    return colour;
}

static void check_webp(void)
{
    PngForm forms[] = {RGB(8), RGBA(8)};
    for (int i = 0; i < 2; i++) {
        /* Long enough to be decoded in several steps. */
        Recipe recipe = png_recipe(forms[i], 190, 160);
        report("WebP as its PNG", i ? "with alpha" : "lossless",
               compare_files(webp_file(recipe, false), png_file(forms[i], recipe, NULL), 0));
    }
    Truth truth = {{45, 35, 3, 0, 255}, ramp_colour, 7, .jpeg = JPEG_FORMS[1]};
    report("WebP", "lossy", check_picture(webp_file(truth.recipe, true), &truth));
    truth = (Truth){{45, 35, 4, 0, 255}, veiled_ramp_colour, 7, .jpeg = JPEG_FORMS[1]};
    report("WebP", "lossy with alpha", check_picture(webp_file(truth.recipe, true), &truth));
    Recipe small = png_recipe(forms[0], 9, 7);
    report("WebP as its PNG", "one frame, turned",
           compare_files(webp_animation(small, 1, 6), turned_png(forms[0], small, 6), 0));
    check_refusal(webp_animation(small, 2, 1), SQLSTATE_NOT_SUPPORTED, "several frames");
    check_truncation("WebP", webp_file(small, true), 12, 0);
    File file = webp_file(small, false);
    memcpy(file.bytes + 21, "\xff\xff\xff\x0f", 4);
    check_refusal(file, SQLSTATE_LIMIT_EXCEEDED, "16384 x 16384");
}

static void check_large_text(void)
{
    size_t size = 9000000;
    char *text = memset(malloc(size), 'a', size);
    text[1] = text[2] = 0;
    File file = png_file(GREY_PNG, png_recipe(GREY_PNG, 8, 8), NULL);
    insert_png_chunk(&file, AFTER_PNG_HEADER, "zTXt", text, size);
    Decoded got = decode_file(file, 1);
    report("PNG", "text is passed over",
           got.image.pixels && got.peak_bytes < 100000 ? NULL : "it was read");
    free(got.image.pixels);
    free(file.bytes);
    free(text);
}

static bool cancel(void *context, Progress progress)
{
    (void)context, (void)progress;
    return false;
}

static void check_stopping(const char *name, File file)
{
    Decoded whole = decode_file(file, 1);
    free(whole.image.pixels);
    const char *fault = NULL;
    for (size_t limit = 1; limit < whole.peak_bytes && !fault; limit += limit / 8 + 1) {
        devices_configure(&(Settings){.host_memory_limit = limit});
        fault = judge_refusal(decode_file(file, 1), SQLSTATE_OUT_OF_MEMORY, "memory");
    }
    devices_configure(&(Settings){0});
    report("short of memory", name, fault);

    Monitor *monitor = monitor_create(cancel, NULL);
    while (monitor_running(monitor))
        usleep(1000);
    Decoded got = decode_under(monitor, file.bytes, file.length, 1);
    report("canceled", name, judge_refusal(got, SQLSTATE_CANCELED, "canceled"));
    free(file.bytes);
}

int main(void)
{
    devices_configure(&(Settings){0});
    check_png_type("grey", PNG_COLOR_TYPE_GRAY, 1, 16);
    check_png_type("palette", PNG_COLOR_TYPE_PALETTE, 1, 8);
    check_png_type("RGB", PNG_COLOR_TYPE_RGB, 8, 16);
    check_png_type("grey and alpha", PNG_COLOR_TYPE_GRAY_ALPHA, 8, 16);
    check_png_type("RGBA", PNG_COLOR_TYPE_RGBA, 8, 16);
    check_narrow_range();
    check_alpha("a black shape", "\0\0\0\x80\0\xff\0\xff\0\0", "\xff\x7f\0\0\xff", true);
    check_alpha("a white shape", "\xff\0\xff\x80\xff\xff\xff\xff\xff\0", "\0\x80\xff\xff\0", true);
    check_alpha("a dark rim", "\0\0\x10\xff\xff\xff\xff\xff\xff\xff", "\xff\x10\xff\xff\xff", true);
    check_alpha("all opaque", "a\377b\377c\377d\377e\377", "abcde", false);
    for (size_t i = 0; i < COUNT_OF(JPEG_FORMS); i++) {
        Truth truth = {{45, .height = 35}, ramp_colour, 5, .jpeg = JPEG_FORMS[i]};
        report("JPEG", truth.jpeg.name, check_picture(jpeg_file(truth.jpeg, 45, 35), &truth));
        check_truncation(truth.jpeg.name, jpeg_file(truth.jpeg, 20, 20), 4,
                         truth.jpeg.is_arithmetic ? 0 : 2);
        if (!truth.jpeg.is_arithmetic)
            check_missing_end_marker(truth.jpeg);
    }
    for (size_t i = 0; i < COUNT_OF(NOISY_JPEGS); i++)
        check_noisy_jpeg(&NOISY_JPEGS[i]);
    for (int kind = 1; kind <= 6; kind++)
        check_pnm(kind);
    check_orientations(true);
    check_orientations(false);
    PngForm richest = {PNG_COLOR_TYPE_RGBA, 16, .is_interlaced = true};
    check_truncation("PNG", png_file(richest, png_recipe(richest, 9, 9), NULL), 4, 0);
    check_truncation("PNM", pnm_file(6, pnm_recipe(6, 4095)), 4, 0);
    check_tiff();
    check_bmp();
    check_webp();
    check_other_formats();
    check_damage_and_limits();
    check_large_text();
    check_stopping("PNG", png_file(richest, png_recipe(richest, 90, 90), NULL));
    check_stopping("JPEG", jpeg_file(JPEG_FORMS[COUNT_OF(JPEG_FORMS) - 1], 90, 90));
    check_stopping("PNM", pnm_file(3, pnm_recipe(3, 4095)));
    check_stopping("TIFF", tiff_file(&(TiffVariant){.png = RGBA(16), .is_planar = true}, 90, 90));
    check_stopping("BMP", bmp_file(&BMP_VARIANTS[3], 90, 90));
    check_stopping("WebP", webp_file((Recipe){90, 90, 4, 0, 255}, false));
    return failures > 0;
}
