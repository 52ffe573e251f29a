/* sort_items, about the lengths at which it begins to merge. */
#include "engine/sort.h"

#include "jobs.h"

#define KEYS 1000

typedef struct Item {
    uint32_t key;
    uint32_t place;
    uint32_t padding;
} Item;

static int by_key_and_place(const void *left, const void *right)
{
    const Item *a = left;
    const Item *b = right;
    return a->key != b->key ? (int)a->key - (int)b->key : (int)a->place - (int)b->place;
}

static uint32_t key_at(uint32_t place)
{
    return (place * 2654435761U >> 7) % KEYS;
}

/* Items that ascend strictly, and that each come from the input, are all of it. */
static const char *check(Workspace *host, uint32_t count)
{
    Item *items = ALLOCATE(host, Item, count);
    for (uint32_t i = 0; items && i < count; i++)
        items[i] = (Item){key_at(i), i, 0};
    if (!items || !sort_items(host, items, count, sizeof *items, by_key_and_place))
        return "it failed";
    for (uint32_t i = 0; i < count; i++)
        if (items[i].place >= count || items[i].key != key_at(items[i].place) ||
            (i > 0 && by_key_and_place(&items[i - 1], &items[i]) >= 0))
            return "an item is out of place";
    RELEASE(host, items);
    return devices_cpu()->used == 0 ? NULL : "it kept memory";
}

int main(void)
{
    devices_configure(&(Settings){.threads = 3});
    Monitor *monitor = monitor_create(keep_going, NULL);
    Workspace *host = workspace_open(devices_cpu(), monitor);
    const uint32_t counts[] = {0, 1, 2, 16384, 16385, 32768, 32769, 300001};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        char variant[NAME_BYTES];
        snprintf(variant, sizeof variant, "%u items", counts[i]);
        report("sort", variant, check(host, counts[i]));
    }
    workspace_close(host);
    monitor_destroy(monitor);
    return failures != 0;
}
