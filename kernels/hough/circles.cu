/* The search for a picture's circles on a GPU. */
#include "common/launch.cuh"
#include "hough/circles/circle_steps.h"

CIRCLE_PASSES(DEFINE_GPU_PASS)

DEFINE_STEP(vote_for_centres, CentreVote)
DEFINE_STEP(find_centres, CentreVote)

bool gpu_vote_in_bands(Workspace *workspace, const CentreVote *bands, size_t count)
{
    Scratch cells = {};
    for (size_t band = 0; band < count; band++) {
        CentreVote vote = bands[band];
        size_t cell_count = static_cast<size_t>(vote.columns) * vote.rows;
        vote.cells = SCRATCH(workspace, &cells, uint32_t, cell_count);
        if (!vote.cells ||
            !workspace_zero(workspace, vote.cells, cell_count * sizeof *vote.cells) ||
            !index_pass<vote_for_centres_step>(workspace, &vote, vote.map.ridge_count) ||
            !index_pass<find_centres_step>(workspace, &vote, cell_count))
            return false;
    }
    workspace_release(workspace, cells.memory);
    return true;
}
