/*
 * Writes pictures of parts as rows for COPY: an id, the template, the scene, and the pose of its
 * first part as x, y, angle and scale.
 *
 *   generate_scenes hard FIRST END    each has a part of its own: scaled, and a quarter hidden
 *   generate_scenes belt FIRST END    each has the same part, three times
 *   generate_scenes discs FIRST END   each has 12 dark discs among wires and boxes, and no pose
 *   generate_scenes sized PIXELS      one scene of about that size, as cluttered as the belt's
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

/* Frees the scene. */
static void write_row(uint64_t id, const Part *part, uint8_t *scene, unsigned width,
                      unsigned height, TruePose pose)
{
    printf("%llu", (unsigned long long)id);
    write_jpeg(make_template(part), PART_SIDE, PART_SIDE);
    write_jpeg(scene, width, height);
    printf("\t%.4f\t%.4f\t%.4f\t%.5f\n", pose.x, pose.y, pose.degrees, pose.scale);
}

static void write_series(bool is_hard, uint64_t first, uint64_t end)
{
    for (uint64_t id = first; id < end; id++) {
        Part part = make_part(is_hard ? id : 1);
        TruePose truth[3] = {{0}};
        uint8_t *scene = make_scene(id, &part, is_hard ? HARD_SCENE : BELT_SCENE, truth);
        write_row(id, &part, scene, SCENE_WIDTH, SCENE_HEIGHT, truth[0]);
    }
}

static void write_discs(uint64_t first, uint64_t end)
{
    Part part = make_part(1);
    for (uint64_t id = first; id < end; id++) {
        Dice dice = {id, 0};
        Canvas canvas = make_canvas(SCENE_WIDTH, SCENE_HEIGHT, 170);
        for (int i = 0; i < 20; i++) {
            double box[3] = {between(&dice, 20, 80), i % 2 ? between(&dice, 4, 20) : 0, 1};
            TruePose at = {.scale = 1};
            at.x = between(&dice, 0, SCENE_WIDTH);
            at.y = between(&dice, 0, SCENE_HEIGHT);
            at.degrees = between(&dice, 0, 180);
            paint(&canvas, NULL, box, at, between(&dice, 110, 240));
        }
        for (int row = 0; row < 3; row++)
            for (int column = 0; column < 4; column++) {
                TruePose at = {.scale = 1};
                at.x = 160 * column + between(&dice, 45, 115);
                at.y = 160 * row + between(&dice, 45, 115);
                paint(&canvas, NULL, (double[]){0, 0, between(&dice, 8, 40)}, at, PART_GREY);
            }
        uint8_t *scene = photograph(canvas, &dice, 0.7, between(&dice, 2, 8));
        write_row(id, &part, scene, SCENE_WIDTH, SCENE_HEIGHT, (TruePose){0});
    }
}

static void write_sized(double pixels)
{
    double share = pixels / (SCENE_WIDTH * SCENE_HEIGHT);
    int width = (int)(SCENE_WIDTH * sqrt(share));
    int height = (int)(SCENE_HEIGHT * sqrt(share));
    Dice dice = {0};
    Part part = make_part(1);
    TruePose pose = {width / 2.0, height / 2.0, 37, 1};
    Canvas canvas = make_canvas(width, height, 170);
    paint_clutter(&canvas, &dice, (int)(BELT_SCENE.clutter * share));
    paint(&canvas, &part, NULL, pose, PART_GREY);
    write_row(0, &part, photograph(canvas, &dice, 0.7, 5), width, height, pose);
}

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], "sized") == 0)
        write_sized(strtod(argv[2], NULL));
    else if (argc == 4 && (strcmp(argv[1], "hard") == 0 || strcmp(argv[1], "belt") == 0))
        write_series(argv[1][0] == 'h', strtoull(argv[2], NULL, 10), strtoull(argv[3], NULL, 10));
    else if (argc == 4 && strcmp(argv[1], "discs") == 0)
        write_discs(strtoull(argv[2], NULL, 10), strtoull(argv[3], NULL, 10));
    else {
        fputs("usage: generate_scenes hard|belt|discs FIRST END | sized PIXELS\n", stderr);
        return EXIT_FAILURE;
    }
    return exit_status();
}
