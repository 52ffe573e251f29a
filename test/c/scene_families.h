/*
 * Runs families of generated scenes. The arguments are the first seed and the number of seeds, and
 * then perhaps the start of the name of the families to keep to. Without them it tries a sample.
 */
#pragma once

#include "hough/significance.h"
#include "lines_and_circles.h"

typedef struct Family {
    const char *name;
    void (*make)(void);
    double share_wrong; /* about what has been measured */
} Family;

/*
 * `is_right` makes a scene from `seed`, and searches it. A family fails if chance would seldom make
 * so many wrong, so that any seeds will do.
 */
static inline void run_families(int count, char **arguments, int sample, const Family *families,
                                size_t kinds, bool (*is_right)(const Family *family))
{
    uint64_t first = count > 2 ? strtoull(arguments[1], NULL, 10) : 1;
    int seeds = count > 2 ? (int)strtol(arguments[2], NULL, 10) : sample;
    for (const Family *family = families; family < families + kinds; family++) {
        if (count > 3 && strncmp(arguments[3], family->name, strlen(arguments[3])) != 0)
            continue;
        int wrong = 0;
        for (uint64_t number = first; number < first + seeds; number++) {
            seed = number;
            draws = 0;
            if (!is_right(family)) {
                wrong++;
                printf("# seed %d is wrong\n", (int)number);
            }
        }
        char tally[64];
        snprintf(tally, sizeof tally, "%d of %d scenes right", seeds - wrong, seeds);
        bool is_worse = is_meaningful(-log_binomial_tail(seeds, wrong, family->share_wrong));
        report(family->name, tally, is_worse ? "too few" : NULL);
    }
}
