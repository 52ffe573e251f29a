#include "hough/points/mark_cover.h"

#define CELLS_PER_DISTANCE 3
#define BITS_PER_MARK 512 /* of which it sets about 40 */
#define MOST_INDEX_BITS 30
#define MARKS_PER_CHECK 4096
#define ROUNDING_SLACK 1.001

/* The golden section, so that rows which are near each other begin far apart. */
#define ROW_STRIDE_SHARE 0.6180339887

static size_t word_count(const MarkCover *cover)
{
    return cover->mask / 32 + 1;
}

static void cover_disc(const MarkCover *cover, Vec2d centre, double radius)
{
    int64_t own = cover_line(cover, centre.y);
    int64_t last_row = cover_line(cover, centre.y + radius);
    /* Far from the origin, coordinates are too coarse to tell the disc from its square. */
    bool is_exact = fabs(centre.y) * cover->cells_per_unit < 0x1p40;
    for (int64_t row = cover_line(cover, centre.y - radius); row <= last_row; row++) {
        int64_t side = row > own ? row - (row <= 0) : row + (row >= 0);
        double gap = row != own && is_exact ? (double)side / cover->cells_per_unit - centre.y : 0;
        double half = sqrt(fmax(radius * radius - gap * gap, 0));
        int64_t last = cover_line(cover, centre.x + half);
        for (int64_t column = cover_line(cover, centre.x - half); column <= last; column++) {
            uint32_t bit = cover_bit(cover, column, row);
            cover->words[bit / 32] |= 1U << bit % 32;
        }
    }
}

bool mark_cover_build(Workspace *host, Marks marks, double distance, MarkCover *cover)
{
    uint32_t bits = 1U << LESSER(bit_length((marks.count + 1ULL) * BITS_PER_MARK), MOST_INDEX_BITS);
    *cover = (MarkCover){NULL, bits - 1, (uint32_t)(bits * ROW_STRIDE_SHARE) | 1,
                         CELLS_PER_DISTANCE / distance};
    cover->words = ALLOCATE_ZEROED(host, uint32_t, word_count(cover));
    for (uint32_t i = 0; cover->words && i < marks.count; i++) {
        if (i % MARKS_PER_CHECK == 0 && !monitor_running(workspace_monitor(host)))
            return false;
        cover_disc(cover, marks.items[i].at, distance * ROUNDING_SLACK);
    }
    return cover->words != NULL;
}

bool mark_cover_send(Workspaces spaces, const MarkCover *cover, MarkCover *sent)
{
    *sent = *cover;
    if (!cover->words || !workspace_is_gpu(spaces.device))
        return true;
    sent->words = UPLOAD(spaces.device, uint32_t, cover->words, word_count(cover));
    return sent->words != NULL;
}
