/* The pyramid's filters on the CPU: down the columns and then along the row, a stretch at a time.
 */
#include "engine/cpu.h"
#include "hough/edges/pyramid.h"

#define STRETCH 1024
#define PIXELS_PER_TASK 65536

typedef struct Filtering {
    Field from;
    Field to;
} Filtering;

static size_t rows_per_task(const Field *field)
{
    return divide_up(PIXELS_PER_TASK, field->width);
}

/* Rows beyond the picture repeat its first and last. */
static inline void find_rows(const Field *field, int32_t y, const uint8_t *rows[2 * TAP_REACH + 1])
{
    for (int32_t i = -TAP_REACH; i <= TAP_REACH; i++)
        rows[TAP_REACH + i] =
            field->grey + (size_t)clamp_index(y + i, field->height) * field->width;
}

/* So do columns. `sums` has those from `begin` to `end`, and gets TAP_REACH more on each side. */
static inline void repeat_ends(int16_t *sums, ptrdiff_t begin, ptrdiff_t end)
{
    for (int i = 0; i < TAP_REACH; i++) {
        sums[begin - 1 - i] = sums[begin];
        sums[end + i] = sums[end - 1];
    }
}

#define DOWN(i) rows[TAP_REACH + (i)][first + x]

static VECTORIZED void halve_rows(const void *context, size_t task, unsigned lane)
{
    (void)lane;
    const Filtering pass = *(const Filtering *)context;
    int16_t room[STRETCH + 4 * TAP_REACH] = {0};
    int16_t *sums = room + 2L * TAP_REACH;
    Range range = task_range(task, rows_per_task(&pass.to), pass.to.height);
    for (size_t y = range.begin; y < range.end; y++)
        for (ptrdiff_t first = 0; first < pass.from.width; first += STRETCH) {
            const uint8_t *rows[2 * TAP_REACH + 1];
            find_rows(&pass.from, 2 * (int32_t)y, rows);
            ptrdiff_t begin = first ? -TAP_REACH : 0;
            ptrdiff_t end = LESSER(STRETCH + TAP_REACH, pass.from.width - first);
            for (ptrdiff_t x = begin; x < end; x++)
                sums[x] = (int16_t)HALVING_TAPS(DOWN);
            repeat_ends(sums, begin, end);
            uint8_t *halves = pass.to.grey + y * pass.to.width + first / 2;
#define ALONG(i) sums[2 * x + (i)]
            for (ptrdiff_t x = 0; x < (LESSER(end, STRETCH) + 1) / 2; x++)
                halves[x] = (uint8_t)((HALVING_TAPS(ALONG) + 32) >> 6);
        }
}

bool cpu_halve(Workspace *workspace, const Field *from, const Field *to)
{
    return parallel_for(workspace_monitor(workspace), divide_up(to->height, rows_per_task(to)),
                        halve_rows, &(Filtering){*from, *to});
}

static VECTORIZED void take_rows(const void *context, size_t task, unsigned lane)
{
    (void)lane;
    const Field field = *(const Field *)context;
    int16_t room[2][STRETCH + 4 * TAP_REACH] = {{0}};
    int16_t *blurred = room[0] + 2L * TAP_REACH;
    int16_t *sloped = room[1] + 2L * TAP_REACH;
    Range range = task_range(task, rows_per_task(&field), field.height);
    for (size_t y = range.begin; y < range.end; y++)
        for (ptrdiff_t first = 0; first < field.width; first += STRETCH) {
            const uint8_t *rows[2 * TAP_REACH + 1];
            find_rows(&field, (int32_t)y, rows);
            ptrdiff_t begin = first ? -TAP_REACH : 0;
            ptrdiff_t end = LESSER(STRETCH + TAP_REACH, field.width - first);
            for (ptrdiff_t x = begin; x < end; x++) {
                blurred[x] = (int16_t)BLUR_TAPS(DOWN);
                sloped[x] = (int16_t)SLOPE_TAPS(DOWN);
            }
            repeat_ends(blurred, begin, end);
            repeat_ends(sloped, begin, end);
            Gradient *gradients = field.gradients + y * field.width + first;
#define BLURRED(i) blurred[x + (i)]
#define SLOPED(i) sloped[x + (i)]
            for (ptrdiff_t x = 0; x < LESSER(end, STRETCH); x++)
                gradients[x] = gradient_of_sums(SLOPE_TAPS(BLURRED), BLUR_TAPS(SLOPED));
        }
}

bool cpu_take_gradients(Workspace *workspace, const Field *field)
{
    return parallel_for(workspace_monitor(workspace),
                        divide_up(field->height, rows_per_task(field)), take_rows, field);
}
