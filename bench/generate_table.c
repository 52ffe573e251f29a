/*
 * Writes rows of 28 standard normal features, and a label that is 1 where
 * x0 x1 + sin 2 x2 + 0.3 (x3 + ... + x9) + noise > 0. The noise is standard normal too.
 *
 *   generate_table copy FIRST END      rows of (label, x0, ..., x27), in COPY's binary format
 *   generate_table floats FIRST END    the same rows' features as float32, and then their labels
 */
#include <math.h>
#include <string.h>

#include "common/random.h"
#include "common/repeatable_math.h"
#include "copy_format.h"

enum { SEED = 3, FEATURES = 28, DRAWS = FEATURES + 2 };

/* Box and Muller's method. Returns the label. */
static double make_row(uint64_t row, double *x)
{
    for (int i = 0; i < DRAWS; i += 2) {
        double radius = sqrt(-2 * log((double)(random_bits(SEED, row * DRAWS + i) | 1) * 0x1p-64));
        double angle = 2 * M_PI * (double)random_bits(SEED, row * DRAWS + i + 1) * 0x1p-64;
        x[i] = radius * cos(angle);
        x[i + 1] = radius * sin(angle);
    }
    double signal = x[0] * x[1] + sin(2 * x[2]) + x[FEATURES];
    for (int i = 3; i <= 9; i++)
        signal += 0.3 * x[i];
    return signal > 0;
}

static int write_copy(uint64_t first, uint64_t end)
{
    copy_begin();
    for (uint64_t row = first; row < end; row++) {
        double x[DRAWS];
        uint64_t values[1 + FEATURES] = {bits_of_double(make_row(row, x))};
        memcpy(values + 1, x, FEATURES * sizeof *x);
        copy_write_row(values, 1 + FEATURES);
    }
    return copy_end();
}

static int write_floats(uint64_t first, uint64_t end)
{
    float *labels = calloc(end - first + 1, sizeof *labels);
    if (!labels)
        return EXIT_FAILURE;
    for (uint64_t row = first; row < end; row++) {
        double x[DRAWS];
        float rounded[FEATURES];
        labels[row - first] = (float)make_row(row, x);
        for (int i = 0; i < FEATURES; i++)
            rounded[i] = (float)x[i];
        fwrite_unlocked(rounded, sizeof rounded, 1, stdout);
    }
    fwrite(labels, sizeof *labels, end - first, stdout);
    free(labels);
    return exit_status();
}

int main(int argc, char **argv)
{
    bool copy = argc == 4 && strcmp(argv[1], "copy") == 0;
    if (!copy && (argc != 4 || strcmp(argv[1], "floats") != 0)) {
        fputs("usage: generate_table copy|floats FIRST END\n", stderr);
        return EXIT_FAILURE;
    }
    return (copy ? write_copy : write_floats)(strtoull(argv[2], NULL, 10),
                                              strtoull(argv[3], NULL, 10));
}
