#include "hough/points/mark_cover.h"

#include "engine/cpu.h"

#define CELLS_PER_DISTANCE 3 /* finer ones would screen little better */

bool mark_cover_build(Workspace *host, Marks marks, double distance, MarkCover *cover)
{
    size_t bits = (size_t)1 << LESSER(bit_length((marks.count + 1ULL) * BITS_PER_MARK), WORD_BITS);
    /* An irrational share of the bits lies between rows, so that near rows begin far apart. */
    *cover = (MarkCover){ALLOCATE_ZEROED(host, uint32_t, bits / WORD_BITS), bits - 1,
                         (uint32_t)((double)bits * M_SQRT1_2) | 1, CELLS_PER_DISTANCE / distance};
    for (uint32_t i = 0; cover->words && i < marks.count && !STOPS_AT(i, host); i++) {
        /* Each row is covered as far as the disc, with its error, reaches at the nearer edge. */
        Vec2d at = planar_scaled(marks.items[i].at, cover->cells_per_unit);
        double radius = CELLS_PER_DISTANCE + fmin(FLT_EPSILON + DBL_EPSILON * planar_length(at), 1);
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
    return is_running(host);
}
