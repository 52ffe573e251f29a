/* sort_items, about the lengths at which it begins to merge. */
#include "engine/sort.h"

#include "jobs.h"

#define KEYS 1000

typedef struct Item {
    uint32_t key;
    uint32_t place;
} Item;

static int by_key(const void *left, const void *right)
{
    return (int)((const Item *)left)->key - (int)((const Item *)right)->key;
}

static int by_key_and_place(const void *left, const void *right)
{
    const Item *a = left;
    const Item *b = right;
    return a->key != b->key ? (int)a->key - (int)b->key : (int)a->place - (int)b->place;
}

typedef enum Order { SHUFFLED, ASCENDING, DESCENDING, ORDERS } Order;

static uint32_t key_at(Order order, uint32_t place)
{
    return order == SHUFFLED    ? (place * 2654435761U >> 7) % KEYS
           : order == ASCENDING ? place
                                : INT32_MAX - place;
}

/* Items that ascend strictly and come from the input are all of it, with ties in their order. */
static const char *check(Workspace *host, uint32_t count, size_t size, Order order)
{
    char *items = workspace_allocate_zeroed(host, count * size);
    for (uint32_t i = 0; items && i < count; i++)
        *(Item *)(items + i * size) = (Item){key_at(order, i), i};
    if (!items || !sort_items(host, items, count, size, by_key))
        return "it failed";
    for (uint32_t i = 0; i < count; i++) {
        const Item *item = (const Item *)(items + i * size);
        if (item->place >= count || item->key != key_at(order, item->place) ||
            (i > 0 && by_key_and_place(items + (i - 1) * size, item) >= 0))
            return "an item is out of place";
    }
    RELEASE(host, items);
    return devices_cpu()->used == 0 ? NULL : "it kept memory";
}

int main(void)
{
    devices_configure(&(Settings){.threads = 3});
    Monitor *monitor = monitor_create(keep_going, NULL);
    Workspace *host = workspace_open(devices_cpu(), monitor);
    const uint32_t counts[] = {0, 1, 2, 3, 7, 1000, 16384, 16385, 32768, 32769, 65537, 300001};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        char variant[NAME_BYTES];
        snprintf(variant, sizeof variant, "%u items", counts[i]);
        const char *fault = NULL;
        /* Items of whole words are copied in another way. */
        for (size_t size = sizeof(Item); size <= 2 * sizeof(Item); size += sizeof(uint32_t))
            for (Order order = 0; order < ORDERS && !fault; order++)
                fault = check(host, counts[i], size, order);
        report("sort", variant, fault);
    }
    workspace_close(host);
    monitor_destroy(monitor);
    return failures != 0;
}
