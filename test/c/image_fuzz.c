/* Changes pictures at random. Each must decode or be refused clearly, and leave no memory behind.
 */
#include "fuzz.h"
#include "instrument_files.h"

#define MAX_SEEDS 80
#define MEMORY_LIMIT ((size_t)4 << 20)

static File seeds[MAX_SEEDS];
static size_t seed_count;

static void write_seeds(void)
{
    static const PngForm forms[] = {
        {PNG_COLOR_TYPE_GRAY, 2, true, true},        {PNG_COLOR_TYPE_GRAY, 16, false, true},
        {PNG_COLOR_TYPE_PALETTE, 4, true, true},     {PNG_COLOR_TYPE_RGB, 8, false, true},
        {PNG_COLOR_TYPE_GRAY_ALPHA, 8, true, false}, {PNG_COLOR_TYPE_RGBA, 16, true, false},
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        uint8_t exif[EXIF_BYTES];
        write_exif(exif, (int)i + 3, i % 2);
        seeds[seed_count] = png_file(forms[i], png_recipe(forms[i], 6, 5), NULL);
        insert_png_chunk(&seeds[seed_count++], AFTER_PNG_HEADER, "eXIf", exif, sizeof exif);
    }
    for (size_t i = 0; i < COUNT_OF(JPEG_FORMS); i++) {
        seeds[seed_count] = jpeg_file(JPEG_FORMS[i], 21, 18);
        insert_jpeg_exif(&seeds[seed_count++], (int)i, i % 2);
    }
    for (int kind = 1; kind <= 6; kind++)
        seeds[seed_count++] = pnm_file(kind, pnm_recipe(kind, kind % 2 ? 200 : 65535));
    for (size_t i = 0; i < COUNT_OF(TIFF_VARIANTS); i++)
        seeds[seed_count++] = tiff_file(&TIFF_VARIANTS[i], 5, 9);
    for (size_t i = 0; i < COUNT_OF(BMP_VARIANTS); i++)
        seeds[seed_count++] = bmp_file(&BMP_VARIANTS[i], 9, 5);
    for (int variant = 0; variant < 4; variant++)
        seeds[seed_count++] = webp_file((Recipe){9, 7, 3 + variant % 2, 0, 255}, variant / 2);
    seeds[seed_count++] = webp_animation((Recipe){9, 7, 3, 0, 255}, 1, 6);
}

/* Or the checksums would refuse nearly every change. */
static void seal_png_chunks(File file)
{
    if (file.length == 0 || file.bytes[0] != 0x89)
        return;
    for (size_t at = 8, end; at + PNG_END_BYTES <= file.length; at = end) {
        end = at + PNG_END_BYTES + png_get_uint_32(file.bytes + at);
        if (end <= file.length)
            seal_png_chunk(file.bytes + at);
    }
}

static const char *try_picture(Trial *trial)
{
    File seed = seeds[roll(&trial->dice, seed_count)];
    Bytes bytes = mutated(trial, (Bytes){(char *)seed.bytes, seed.length});
    File file = {(uint8_t *)bytes.start, bytes.length};
    seal_png_chunks(file);
    int channels = (int[]){1, 3, AS_PLANES}[roll(&trial->dice, 3)];
    Decoded got = decode_file(file, channels);
    trial->accepted = got.image.pixels != NULL;
    free(got.image.pixels);
    /* Planes that turn out to be constant are left out, but keep their room. */
    size_t pixels = (size_t)got.image.width * got.image.height;
    size_t planes = channels == AS_PLANES ? plane_count(got.image.planes) : channels;
    if (got.bytes_kept != pixels * planes &&
        !(channels == AS_PLANES && got.bytes_kept == pixels * (planes + 2)))
        return "it kept other memory than the pixels";
    if (strcmp(got.error.code, SQLSTATE_OUT_OF_MEMORY) == 0)
        return NULL;
    return trial->accepted ? NULL : check_error(&got.error);
}

int main(int argc, char **argv)
{
    devices_configure(&(Settings){.host_memory_limit = MEMORY_LIMIT});
    write_seeds();
    Trials trials = trials_asked(argc, argv);
    run_trials("changed pictures", try_picture, trials.first, trials.count);
    return failures > 0;
}
