/* The backend's side of common/cancel.h. */
#include "postgres.h"

#include "common/cancel.h"
#include "miscadmin.h"

const volatile sig_atomic_t *const backend_is_interrupted = &InterruptPending;

void backend_take_interrupts(void)
{
    CHECK_FOR_INTERRUPTS();
}

/* Most sorts are of pointers, and a copy of a known size needs no call. */
static inline void copy_item(char *to, const char *from, size_t size)
{
    if (size == sizeof(void *))
        memcpy(to, from, sizeof(void *));
    else
        memcpy(to, from, size);
}

/* `spare` has room for half of the items. */
static void merge_sort(char *items, size_t count, size_t size, Comparison compare, char *spare)
{
    if (count < 2)
        return;
    size_t half = count / 2;
    char *right = items + half * size;
    const char *right_end = items + count * size;
    merge_sort(items, half, size, compare, spare);
    merge_sort(right, count - half, size, compare, spare);
    cancellable_copy(spare, items, half * size);
    for (const char *left = spare; left < spare + half * size; items += size) {
        CHECK_FOR_INTERRUPTS();
        if (right < right_end && compare(left, right) > 0) {
            copy_item(items, right, size);
            right += size;
        } else {
            copy_item(items, left, size);
            left += size;
        }
    }
}

/*
 * A merge sort, because neither qsort will do. A cancel would leak the memory that the C library's
 * takes. PostgreSQL's takes none, but it is not stable, and any role could make it quadratic with a
 * model whose names are in a chosen order.
 */
void backend_sort(void *items, size_t count, size_t size, Comparison compare)
{
    char *spare = palloc_extended(count / 2 * size, MCXT_ALLOC_HUGE);
    merge_sort(items, count, size, compare, spare);
    pfree(spare);
}
