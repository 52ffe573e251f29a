#include "hough/points/mark_cover.h"

#define CELLS_PER_DISTANCE 3 /* finer ones would screen little better */
#define ROUNDING_SLACK 1.01  /* for the error of coordinates that are far from the origin */
#define BITS_PER_MARK 512    /* of which it sets about 40, so that few are set by sharing */

bool mark_cover_build(Workspace *host, Marks marks, double distance, MarkCover *cover)
{
    size_t bits = (size_t)1 << LESSER(bit_length((marks.count + 1ULL) * BITS_PER_MARK), WORD_BITS);
    const double radius = CELLS_PER_DISTANCE * ROUNDING_SLACK;
    /* An irrational share of the bits lies between rows, so that near rows begin far apart. */
    *cover = (MarkCover){ALLOCATE_ZEROED(host, uint32_t, bits / WORD_BITS), bits - 1,
                         (uint32_t)((double)bits * M_SQRT1_2) | 1, CELLS_PER_DISTANCE / distance};
    for (uint32_t i = 0; cover->words && i < marks.count; i++) {
        if (i % MARKS_PER_CHECK == 0 && !is_running(host))
            return false;
        /* Each row is covered as far as the disc reaches at the row's nearer edge. */
        Vec2d at = planar_scaled(marks.items[i].at, cover->cells_per_unit);
        for (int64_t row = (int64_t)(at.y - radius); row <= (int64_t)(at.y + radius); row++) {
            double gap =
                fmax(fmax((double)(row - (row <= 0)) - at.y, at.y - (double)(row + (row >= 0))), 0);
            double half = sqrt(fmax(radius * radius - gap * gap, 0));
            for (int64_t column = (int64_t)(at.x - half); column <= (int64_t)(at.x + half);
                 column++) {
                uint32_t bit = cover_bit(cover, column, row);
                cover->words[bit / WORD_BITS] |= 1U << bit % WORD_BITS;
            }
        }
    }
    return cover->words != NULL;
}
