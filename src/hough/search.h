/* What all the searches share: their common quantities, their lists, and the ranking of rows. */
#pragma once

#include "common/ordering.h"
#include "engine/sort.h"
#include "hough/angles.h"
#include "hough/finders.h"

/* A tolerance is so many standard deviations, which hold 99.7% of normal errors. */
#define DEVIATIONS 3

/* A sample of this size measures a share to 3%, and a large one to under 1%. */
#define SAMPLE_SIZE 256
#define LARGE_SAMPLE 4096

/* A vote or a rough fit misses some of an object, so it passes with this share of what is asked. */
#define PASSING_SHARE 0.8F

/* What has this share of another's votes or score is as good, to within the error of either. */
#define RIVAL_SHARE 0.9F

/* Threads add and compare in fixed point, where their order cannot show. This stands for 1. */
#define FIXED_UNIT 4096

#define MAX_FITS 6           /* a fit that has not settled in so many steps is of no object */
#define CIRCLE_FREEDOMS 3    /* so many points fix one, as two fix a line */
#define POINTS_PER_FREEDOM 3 /* with fewer, a fit cannot tell an object from chance */

/* Sets are the bits of a uint64_t, or of a uint32_t, which a GPU reads quickest. */
#define LONG_BITS 64
#define WORD_BITS (LONG_BITS / 2)

/* A circle's score is the share of so many sectors, which is a bit for each. */
#define SECTORS LONG_BITS

/* The middle of the box around some places, which are so many bytes apart. */
static inline Vec2f middle_of(const Vec2f *places, size_t count, size_t stride)
{
    Vec2f low = *places;
    Vec2f high = low;
    for (size_t i = 0; i < count; i++) {
        Vec2f place = *(const Vec2f *)((const char *)places + i * stride);
        low = vec2f(fminf(low.x, place.x), fminf(low.y, place.y));
        high = vec2f(fmaxf(high.x, place.x), fmaxf(high.y, place.y));
    }
    return scaled(moved(low, 1, high), 0.5F);
}

PORTABLE int32_t count_long_bits(uint64_t bits)
{
    return count_bits((uint32_t)bits) + count_bits((uint32_t)(bits >> WORD_BITS));
}

static inline bool is_running(const Workspace *workspace)
{
    return monitor_running(workspace_monitor(workspace));
}

/* A list that grows in a workspace. Its macros give false or NULL if memory runs out. */
#define LIST(Type)                                                                                 \
    struct {                                                                                       \
        union {                                                                                    \
            Type *items;                                                                           \
            Scratch scratch;                                                                       \
        };                                                                                         \
        uint32_t count;                                                                            \
    }
#define RESERVE(workspace, list, more)                                                             \
    EXTEND(workspace, &(list).scratch, __typeof__(*(list).items), (list).count,                    \
           (list).count + (more))
#define APPEND(host, list, ...)                                                                    \
    (RESERVE(host, list, 1) && ((list).items[(list).count++] = (__VA_ARGS__), true))
#define APPEND_FROM_DEVICE(spaces, list, from, more)                                               \
    (RESERVE((spaces).host, list, more) &&                                                         \
     workspace_copy((spaces).device, (list).items + (list).count, from,                            \
                    (more) * sizeof *(from)) &&                                                    \
     ((list).count += (more), true))

/* These take anything that has `items` and a `count`. */
#define FOR_EACH_ITEM(item, list)                                                                  \
    for (__auto_type item = (list).items; (item) < (list).items + (list).count; (item)++)
#define SORT(host, list, compare)                                                                  \
    sort_items(host, (list).items, (list).count, sizeof *(list).items, compare)

/* Sorts rows of so many columns, best first, and keeps those that a query asks for. */
void rank_rows(Detections *rows, size_t columns, double min_score, uint32_t max_matches);
