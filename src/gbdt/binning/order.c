#include "gbdt/binning/order.h"

bool order_items(Workspace *device, Ordering *ordering, size_t count)
{
    ordering->keys = ALLOCATE(device, uint64_t, count);
    ordering->order = ALLOCATE(device, uint32_t, count);
    if (!ordering->keys || !ordering->order || !RUN_PASS(device, key_by_value, ordering, count) ||
        !workspace_sort_pairs(device, ordering->keys, ordering->order, count, 64))
        return false;
    return !ordering->groups || (RUN_PASS(device, key_by_group, ordering, count) &&
                                 workspace_sort_pairs(device, ordering->keys, ordering->order,
                                                      count, bit_length(ordering->group_count)));
}

bool count_present(const Input *input, const Values *values, uint64_t *count)
{
    Workspace *device = input->workspace;
    Listing listing = {*values, draws_for_share(1), ALLOCATE(device, uint32_t, input->rows + 1),
                       .total = ALLOCATE_ZEROED(device, int64_t, 1)};
    bool done = listing.first && listing.total && RUN_PASS(device, count_values, &listing, input) &&
                RUN_PASS(device, total_counts, &listing, input->rows) &&
                workspace_copy(device, count, listing.total, sizeof *count);
    RELEASE(device, listing.first, listing.total);
    return done;
}

static bool list_present(const Input *input, Listing *listing, uint32_t *count)
{
    Workspace *device = input->workspace;
    listing->first = ALLOCATE_ZEROED(device, uint32_t, input->rows + 1);
    if (!listing->first || !RUN_PASS(device, count_values, listing, input) ||
        !workspace_accumulate(device, listing->first, input->rows + 1, count))
        return false;
    listing->values = ALLOCATE(device, double, *count);
    listing->features = ALLOCATE(device, uint32_t, *count);
    listing->rows = ALLOCATE(device, uint32_t, *count);
    return listing->values && listing->features && listing->rows &&
           RUN_PASS(device, list_values, listing, input);
}

bool sort_values(const Input *input, const Values *values, uint32_t feature_count, double share,
                 SortedValues *sorted)
{
    Workspace *device = input->workspace;
    Listing listing = {.source = *values, .draws_below = draws_for_share(share)};
    uint32_t count;
    if (!list_present(input, &listing, &count))
        return false;
    Ordering ordering = {listing.values, 1, listing.features, .group_count = feature_count};
    if (!order_items(device, &ordering, count))
        return false;
    /* The sort's keys hold the features, so the listing's array can take them in sorted order. */
    *sorted = (SortedValues){count, ALLOCATE(device, uint32_t, feature_count + 1),
                             ALLOCATE(device, double, count), ALLOCATE(device, uint32_t, count),
                             listing.features};
    Sorting sorting = {listing, ordering, *sorted};
    bool done = sorted->first && sorted->values && sorted->rows &&
                RUN_PASS(device, gather_sorted, &sorting, count) &&
                RUN_PASS(device, find_feature, &sorting, feature_count + 1);
    RELEASE(device, listing.first, listing.values, listing.rows, ordering.keys, ordering.order);
    return done;
}
