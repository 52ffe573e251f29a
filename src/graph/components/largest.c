/* The largest of a graph's components. */
#include "graph/components/steps.h"
#include "graph/components/strong.h"

bool largest_component(Workspace *workspace, const uint32_t *component, uint32_t vertex_count,
                       uint32_t *largest, uint32_t *size)
{
    Census census = {component, ALLOCATE_ZEROED(workspace, uint32_t, vertex_count),
                     ALLOCATE_ZEROED(workspace, uint64_t, 1)};
    uint64_t bid;
    if (!census.sizes || !census.largest ||
        !RUN_PASS(workspace, count_members, &census, vertex_count) ||
        !RUN_PASS(workspace, bid_for_largest, &census, vertex_count) ||
        !workspace_copy(workspace, &bid, census.largest, sizeof bid))
        return false;
    RELEASE(workspace, census.sizes, census.largest);
    *largest = bidder_of(bid);
    *size = amount_of(bid);
    return true;
}
