/*
 * The pyramid's filters on the CPU. For each block of a row, they sum down the columns and then
 * along the row.
 */
#include "engine/cpu.h"
#include "hough/edges/pyramid.h"

#define BLOCK_PIXELS 1024 /* whose sums stay in the nearest cache */

static size_t rows_per_task(const GradientField *field)
{
    return divide_up(PIXELS_PER_TASK, field->width);
}

/* Rows beyond the picture repeat its first and last. */
static inline void find_rows(const GradientField *field, int32_t plane, int32_t y,
                             const uint8_t *rows[2 * TAP_REACH + 1])
{
    for (int32_t i = -TAP_REACH; i <= TAP_REACH; i++)
        rows[TAP_REACH + i] =
            plane_of(field, plane) + (size_t)clamp_index(y + i, field->height) * field->width;
}

/* Repeats the outermost of the sums from `begin` to `end`, TAP_REACH times on each side. */
static inline void repeat_ends(int16_t *sums, ptrdiff_t begin, ptrdiff_t end)
{
    for (int i = 0; i < TAP_REACH; i++) {
        sums[begin - 1 - i] = sums[begin];
        sums[end + i] = sums[end - 1];
    }
}

#define DOWN(i) rows[TAP_REACH + (i)][first + x]

static VECTORIZED void halve_rows(const void *context, size_t task)
{
    const Halving pass = *(const Halving *)context;
    int16_t buffer[BLOCK_PIXELS + 4 * TAP_REACH] = {0};
    int16_t *sums = buffer + 2L * TAP_REACH;
    Range range = task_range(task, rows_per_task(&pass.to), pass.to.height);
    for (size_t y = range.begin; y < range.end; y++)
        for (ptrdiff_t first = 0; first < pass.from.width; first += BLOCK_PIXELS) {
            const uint8_t *rows[2 * TAP_REACH + 1];
            find_rows(&pass.from, 0, 2 * (int32_t)y, rows);
            ptrdiff_t begin = first ? -TAP_REACH : 0;
            ptrdiff_t end = LESSER(BLOCK_PIXELS + TAP_REACH, pass.from.width - first);
            for (ptrdiff_t x = begin; x < end; x++)
                sums[x] = (int16_t)HALVING_TAPS(DOWN);
            repeat_ends(sums, begin, end);
            uint8_t *halves = pass.to.grey + y * pass.to.width + first / 2;
#define ALONG(i) sums[2 * x + (i)]
            for (ptrdiff_t x = 0; x < (LESSER(end, BLOCK_PIXELS) + 1) / 2; x++)
                halves[x] = (uint8_t)((HALVING_TAPS(ALONG) + 32) >> 6);
        }
}

bool cpu_halve(Workspace *workspace, const GradientField *from, const GradientField *to)
{
    bool done = true;
    for (int32_t plane = 0; done && plane < colour_planes(to->planes); plane++) {
        Halving halving = {*from, *to};
        halving.from.grey = plane_of(from, plane);
        halving.to.grey = plane_of(to, plane);
        done = parallel_for(workspace_monitor(workspace), divide_up(to->height, rows_per_task(to)),
                            halve_rows, &halving);
    }
    return done;
}

PORTABLE void differentiate_block(GradientField field, bool is_sharp, int32_t plane, size_t y,
                                  ptrdiff_t first)
{
    int16_t buffer[2][BLOCK_PIXELS + 4 * TAP_REACH];
    int16_t *blurred = buffer[0] + 2L * TAP_REACH;
    int16_t *sloped = buffer[1] + 2L * TAP_REACH;
    const uint8_t *rows[2 * TAP_REACH + 1];
    find_rows(&field, plane, (int32_t)y, rows);
    ptrdiff_t begin = first ? -TAP_REACH : 0;
    ptrdiff_t end = LESSER(BLOCK_PIXELS + TAP_REACH, field.width - first);
    for (ptrdiff_t x = begin; x < end; x++) {
        blurred[x] = (int16_t)BLUR_TAPS(is_sharp, DOWN);
        sloped[x] = (int16_t)SLOPE_TAPS(is_sharp, DOWN);
    }
    repeat_ends(blurred, begin, end);
    repeat_ends(sloped, begin, end);
    Gradient *gradients = field.gradients + y * field.width + first;
#define BLURRED(i) blurred[x + (i)]
#define SLOPED(i) sloped[x + (i)]
    Gradient more[BLOCK_PIXELS];
    Gradient *own = plane == 0 ? gradients : more;
    ptrdiff_t count = LESSER(end, BLOCK_PIXELS);
    for (ptrdiff_t x = 0; x < count; x++)
        own[x] = gradient_of_sums(SLOPE_TAPS(is_sharp, BLURRED), BLUR_TAPS(is_sharp, SLOPED));
    for (ptrdiff_t x = 0; plane > 0 && x < count; x++)
        gradients[x] = with_plane(field.planes, plane, gradients[x], more[x]);
}

static VECTORIZED void differentiate_rows(const void *context, size_t task)
{
    const GradientField field = *(const GradientField *)context;
    Range range = task_range(task, rows_per_task(&field), field.height);
    for (size_t y = range.begin; y < range.end; y++)
        for (ptrdiff_t first = 0; first < field.width; first += BLOCK_PIXELS)
            for (int32_t turn = 0; turn < plane_count(field.planes); turn++)
                if (field.is_sharp) /* so that each filter's loops are compiled without a branch */
                    differentiate_block(field, true, plane_in_turn(field.planes, turn), y, first);
                else
                    differentiate_block(field, false, plane_in_turn(field.planes, turn), y, first);
}

bool cpu_filter_gradients(Workspace *workspace, const GradientField *field)
{
    return parallel_for(workspace_monitor(workspace),
                        divide_up(field->height, rows_per_task(field)), differentiate_rows, field);
}
