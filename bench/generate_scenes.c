/*
 * Writes pictures of parts as rows for COPY: an id, the template, the scene, and the pose of its
 * first part as x, y, angle and scale.
 *
 *   generate_scenes hard FIRST END    each has a part of its own: scaled, and a quarter hidden
 *   generate_scenes belt FIRST END    each has the same part, three times
 */
#include <stdio.h>
#include <string.h>

#include <jpeglib.h>

#include "copy_format.h"
#include "scenes.h"

#define JPEG_QUALITY 90

/* Frees the pixels. */
static void write_jpeg(uint8_t *pixels, unsigned width, unsigned height)
{
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors)};
    unsigned char *bytes = NULL;
    unsigned long length = 0;
    jpeg_create_compress(&jpeg);
    jpeg_mem_dest(&jpeg, &bytes, &length);
    jpeg.image_width = width;
    jpeg.image_height = height;
    jpeg.input_components = 1;
    jpeg.in_color_space = JCS_GRAYSCALE;
    jpeg_set_defaults(&jpeg);
    jpeg_set_quality(&jpeg, JPEG_QUALITY, TRUE);
    jpeg_start_compress(&jpeg, TRUE);
    for (JSAMPROW row = pixels; jpeg.next_scanline < height; row += width)
        jpeg_write_scanlines(&jpeg, &row, 1);
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    fputs("\t\\\\x", stdout);
    for (unsigned long i = 0; i < 2 * length; i++)
        putchar_unlocked("0123456789abcdef"[bytes[i / 2] >> (i % 2 ? 0 : 4) & 15]);
    free(bytes);
    free(pixels);
}

int main(int argc, char **argv)
{
    if (argc != 4 || (strcmp(argv[1], "hard") != 0 && strcmp(argv[1], "belt") != 0)) {
        fputs("usage: generate_scenes hard|belt FIRST END\n", stderr);
        return EXIT_FAILURE;
    }
    bool is_hard = argv[1][0] == 'h';
    for (uint64_t id = strtoull(argv[2], NULL, 10); id < strtoull(argv[3], NULL, 10); id++) {
        Part part = make_part(is_hard ? id : 1);
        Placement truth[3] = {{0}};
        printf("%llu", (unsigned long long)id);
        write_jpeg(make_template(&part), PART_SIDE, PART_SIDE);
        write_jpeg(make_scene(id, &part, is_hard ? HARD_SCENE : BELT_SCENE, truth), SCENE_WIDTH,
                   SCENE_HEIGHT);
        printf("\t%.4f\t%.4f\t%.4f\t%.5f\n", truth->x, truth->y, truth->degrees, truth->scale);
    }
    return exit_status();
}
