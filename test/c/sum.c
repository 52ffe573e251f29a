/* Sums of doubles on every device, against exact sums of integers, with any number of threads. */
#include <float.h>

#include "common/random.h"
#include "engine/cpu_sum.h"
#include "jobs.h"
#include "sum_steps.h"

/* No term passes through more additions than this, at the sizes that are tried. */
#define LONGEST_CHAIN 500

TEST_PASSES(DEFINE_CPU_PASS)

/* A whole number that a double holds exactly. Signs and sizes vary, so nearly every sum rounds. */
static double number_at(size_t item)
{
    uint64_t bits = random_bits(1, item);
    return ldexp((double)((int64_t)bits >> 11), (int)(bits % 32));
}

static const char *judge_segment(const SumTerms *found, size_t first, size_t end)
{
    __int128 exact = 0;
    double sizes = 0;
    double greatest = 0;
    for (size_t item = first; item < end; item++) {
        exact += (__int128)number_at(item);
        sizes += fabs(number_at(item));
        greatest = fmax(greatest, fabs(number_at(item)));
    }
    if (!(fabs(found->of[OF_NUMBERS] - (double)exact) <= LONGEST_CHAIN * DBL_EPSILON * sizes))
        return "more error than rounding explains";
    size_t places = (end * (end + 1) - first * (first + 1)) / 2;
    if (found->of[OF_PLACES] != (double)places)
        return "other items";
    return found->of[GREATEST_NUMBER] == greatest ? NULL : "another maximum";
}

static const char *check(Workspace *device, Workspace *host, uint32_t segments, uint32_t items)
{
    size_t count = (size_t)segments * items;
    double *values = ALLOCATE(host, double, count);
    for (size_t item = 0; values && item < count; item++)
        values[item] = number_at(item);
    Numbers numbers = {values ? UPLOAD(device, double, values, count) : NULL};
    const SumTerms *first = NULL;
    for (unsigned threads = 1; threads <= 7; threads += 2) {
        threads_set_limit(threads);
        Sums sums;
        SumTerms *totals = ALLOCATE(host, SumTerms, segments);
        if (!numbers.values || !totals || !sums_open(device, segments, items, &sums))
            return "it failed";
        /* So that a total that is never written is not a number. */
        size_t bytes = segments * sizeof *totals;
        if (!workspace_copy(device, sums.totals, memset(totals, 0xff, bytes), bytes) ||
            !RUN_PASS(device, test_terms, &numbers, sums) ||
            !workspace_copy(device, totals, sums.totals, bytes))
            return "it failed";
        for (size_t i = 0; i < segments; i++) {
            const char *fault = !first ? judge_segment(&totals[i], i * items, (i + 1) * items)
                                : first[i].of[OF_NUMBERS] != totals[i].of[OF_NUMBERS] ? "other bits"
                                                                                      : NULL;
            if (fault)
                return fault;
        }
        first = totals;
    }
    return NULL;
}

int main(void)
{
    /* Segments and their items: about the sizes of runs and blocks, and more blocks than threads.
     */
    static const uint32_t shapes[][2] = {{2, 0},    {1, 1},    {5000, 3}, {3, 257},  {2, 1023},
                                         {2, 2048}, {3, 2049}, {2, 8192}, {3, 8193}, {2, 600011}};
    devices_configure(&(Settings){.gpus.all = true});
    Error why;
    Device *devices[] = {devices_cpu(), devices_pick_gpu(&why)};
    for (size_t d = 0; d < COUNT_OF(devices) && devices[d]; d++)
        for (size_t i = 0; i < COUNT_OF(shapes); i++) {
            Monitor *monitor = monitor_create(keep_going, NULL);
            Workspace *device = workspace_open(devices[d], monitor);
            Workspace *host = workspace_open(devices_cpu(), monitor);
            char name[64];
            snprintf(name, sizeof name, "%u x %u items", shapes[i][0], shapes[i][1]);
            report(name, d ? "gpu" : "cpu", check(device, host, shapes[i][0], shapes[i][1]));
            workspace_close(host);
            workspace_close(device);
            monitor_destroy(monitor);
        }
    return failures > 0;
}
