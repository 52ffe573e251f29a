/* The pyramid's filters on the CPU. For each row, they sum down the columns and then along it. */
#include "engine/cpu.h"
#include "hough/edges/pyramid.h"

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

/* So do the columns. The sums have room for TAP_REACH more on each side. */
static inline void repeat_ends(int16_t *sums, ptrdiff_t width)
{
    for (int i = 0; i < TAP_REACH; i++) {
        sums[-1 - i] = sums[0];
        sums[width + i] = sums[width - 1];
    }
}

#define DOWN(i) rows[TAP_REACH + (i)][x]
#define ALONG(i) sums[TAP_REACH + 2 * x + (i)]
#define BLURRED(i) blurred[TAP_REACH + x + (i)]
#define SLOPED(i) sloped[TAP_REACH + x + (i)]

static VECTORIZED void halve_rows(const void *context, size_t task)
{
    const Halving pass = *(const Halving *)context;
    int16_t sums[MAX_IMAGE_SIDE + 2 * TAP_REACH] = {0};
    Range range = task_range(task, rows_per_task(&pass.to), pass.to.height);
    for (int32_t plane = 0; plane < colour_planes(pass.to.planes); plane++)
        for (size_t y = range.begin; y < range.end; y++) {
            const uint8_t *rows[2 * TAP_REACH + 1];
            find_rows(&pass.from, plane, 2 * (int32_t)y, rows);
            for (ptrdiff_t x = 0; x < pass.from.width; x++)
                sums[TAP_REACH + x] = (int16_t)HALVING_TAPS(DOWN);
            repeat_ends(sums + TAP_REACH, pass.from.width);
            uint8_t *halves = plane_of(&pass.to, plane) + y * pass.to.width;
            for (ptrdiff_t x = 0; x < pass.to.width; x++)
                halves[x] = (uint8_t)((HALVING_TAPS(ALONG) + 32) >> 6);
        }
}

bool cpu_halve(Workspace *workspace, const GradientField *from, const GradientField *to)
{
    return parallel_for(workspace_monitor(workspace), divide_up(to->height, rows_per_task(to)),
                        halve_rows, &(Halving){*from, *to});
}

PORTABLE void differentiate_row(GradientField field, bool is_sharp, int32_t plane, size_t y)
{
    int16_t blurred[MAX_IMAGE_SIDE + 2 * TAP_REACH];
    int16_t sloped[MAX_IMAGE_SIDE + 2 * TAP_REACH];
    const uint8_t *rows[2 * TAP_REACH + 1];
    if (field.width < 1)
        return;
    find_rows(&field, plane, (int32_t)y, rows);
    for (ptrdiff_t x = 0; x < field.width; x++) {
        BLURRED(0) = (int16_t)BLUR_TAPS(is_sharp, DOWN);
        SLOPED(0) = (int16_t)SLOPE_TAPS(is_sharp, DOWN);
    }
    repeat_ends(blurred + TAP_REACH, field.width);
    repeat_ends(sloped + TAP_REACH, field.width);
    Gradient *gradients = field.gradients + y * field.width;
    Gradient more[MAX_IMAGE_SIDE];
    Gradient *own = plane == 0 ? gradients : more;
    for (ptrdiff_t x = 0; x < field.width; x++)
        own[x] = gradient_of_sums(SLOPE_TAPS(is_sharp, BLURRED), BLUR_TAPS(is_sharp, SLOPED));
    for (ptrdiff_t x = 0; plane > 0 && x < field.width; x++)
        gradients[x] = with_plane(field.planes, plane, gradients[x], more[x]);
}

static VECTORIZED void differentiate_rows(const void *context, size_t task)
{
    const GradientField field = *(const GradientField *)context;
    Range range = task_range(task, rows_per_task(&field), field.height);
    for (size_t y = range.begin; y < range.end; y++)
        for (int32_t turn = 0; turn < plane_count(field.planes); turn++)
            if (field.is_sharp) /* so that each filter's loops are compiled without a branch */
                differentiate_row(field, true, plane_in_turn(field.planes, turn), y);
            else
                differentiate_row(field, false, plane_in_turn(field.planes, turn), y);
}

bool cpu_filter_gradients(Workspace *workspace, const GradientField *field)
{
    return parallel_for(workspace_monitor(workspace),
                        divide_up(field->height, rows_per_task(field)), differentiate_rows, field);
}
