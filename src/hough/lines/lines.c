/*
 * Straight lines in a picture, by a Hough transform in tiles.
 *
 * With one accumulator for the whole picture, a short line is drowned by the votes of everything
 * else, and a peak does not tell where its line ends. So the vote is local, and its results are
 * joined:
 *
 * 1. Canny's method finds the edges, in a picture that is halved first if it is large.
 * 2. Each tile votes in its own (theta, rho) accumulator. The edge points of a peak are a piece of
 *    a line, of which only a few sums are kept (line_steps.h).
 * 3. The host chains pieces across tiles, longest first, and fits each chain by least squares. It
 *    drops chains that curve (line_chains.c).
 * 4. The two edges of a stroke become one segment, as do segments on one line, and those of a line
 *    that bends a little (line_merging.c).
 *
 * A segment's support L is the length that has an edge, less a share of its gaps. Its score is L /
 * (L + H), where H grows with the picture and its edges, and is never a length that chance gives.
 *
 * The vote's sums are integers, and the host takes pieces and segments in a fixed order, so neither
 * the device nor the number of threads changes the result.
 */
#include "engine/cpu.h"
#include "hough/lines/line_segments.h"
#include "hough/significance.h"

/* A larger picture is halved. Its lines are longer and softer, and the host's work is bounded. */
#define MAX_LINE_PIXELS ((size_t)1 << 22)

/*
 * H, the support that scores 0.5, is a multiple of the root of the diagonal or of the number of
 * edges, whichever gives less. The first is the chord that bows by half the tolerance on a circle
 * as large as the picture. The second is half the side of a square that the edges would fill.
 */
#define HALF_SCORE_BY_SIZE sqrt(8.0 * EDGE_TOLERANCE / 2)
#define HALF_SCORE_BY_EDGES 0.5
#define MIN_HALF_SCORE 20.0 /* a shorter edge is straight in many a letter */

LINE_PASSES(DEFINE_CPU_PASS)

/* Leaves the vote's tiles and pieces on the host. */
static bool find_pieces(Workspaces spaces, const GradientField *field, LineVote *vote,
                        Detections *lines)
{
    Workspace *device = spaces.device;
    *vote = (LineVote){.columns = (int32_t)divide_up(field->width, LINE_TILE),
                       .rows = (int32_t)divide_up(field->height, LINE_TILE)};
    if (!edge_map_find(device, field, DISTINCT_EDGES, &vote->map))
        return false;
    size_t tiles = (size_t)vote->columns * vote->rows;
    vote->tiles = ALLOCATE(device, TilePieces, tiles);
    vote->piece_count = ALLOCATE_ZEROED(device, uint32_t, 1);
    vote->sums = ALLOCATE_ZEROED(device, PieceSums, vote->map.edge_count / MIN_INLIERS);
    uint32_t count = 0;
    if (!vote->tiles || !vote->piece_count || !vote->sums ||
        !RUN_PASS(device, vote_in_tile, vote, tiles) ||
        !workspace_copy(device, &count, vote->piece_count, sizeof count))
        return false;
    vote->pieces = ALLOCATE(device, Segment, count);
    if (!vote->pieces || !RUN_PASS(device, fit_piece, vote, count))
        return false;
    vote->tiles = DOWNLOAD(device, spaces.host, TilePieces, vote->tiles, tiles);
    vote->pieces = DOWNLOAD(device, spaces.host, Segment, vote->pieces, count);
    vote->ahead = ALLOCATE(spaces.host, Segment *, count);
    lines->edges = vote->map.edge_count;
    lines->votes = (uint64_t)vote->map.edge_count * (2 * ROW_REACH + 1);
    lines->candidates = count;
    return vote->tiles && vote->pieces && vote->ahead;
}

/* Shortens a span along an axis to the part where one coordinate is within the picture. */
static void clip_span(double centre, double direction, uint32_t size, double span[2])
{
    /* A line that runs along the border is not cut where it strays over it. */
    if (fabs(direction) < 2 * MAX_BEND)
        return;
    double first = -centre / direction;
    double last = (size - 1 - centre) / direction;
    span[0] = GREATER(span[0], LESSER(first, last));
    span[1] = LESSER(span[1], GREATER(first, last));
}

static Line line_of_segment(const Segment *segment, const Image *scene, double zoom, double score)
{
    Axis axis = segment->axis;
    double span[2] = {zoom * along_axis(&axis, segment->ends[0]),
                      zoom * along_axis(&axis, segment->ends[1])};
    /* A line whose ends differ by under half a pixel in x cannot be told from an upright one. */
    if (fabs(axis.direction.x * (span[1] - span[0])) < zoom / 2)
        axis.direction = (Vec2d){0, copysign(1, axis.direction.y)};
    axis.centre = (Vec2d){(axis.centre.x + 0.5) * zoom - 0.5, (axis.centre.y + 0.5) * zoom - 0.5};
    clip_span(axis.centre.x, axis.direction.x, scene->width, span);
    clip_span(axis.centre.y, axis.direction.y, scene->height, span);
    return line_along(&axis, span[0], span[1], score);
}

/*
 * The least support that passes the test of significance.h. A line may begin at any edge. By
 * chance, each further sample has an edge within a pixel of it that is parallel within the vote's
 * reach. Samples are independent if the gradient's taps hardly overlap.
 */
static double meaningful_support(const EdgeMap *map)
{
    double edges = map->edge_count + 1.0;
    double density = LESSER(edges / ((double)map->width * map->height), 1);
    double chance = density * 2 * (4.0 * ROW_REACH / THETA_ROWS);
    return (2 * TAP_REACH - 1) * (log(edges) + LEAST_SIGNIFICANCE) / -log(chance);
}

static bool find_at_level(Workspaces spaces, const Image *scene, const LineQuery *query,
                          uint32_t level, Detections *lines)
{
    *lines = (Detections){0};
    Pyramid pyramid;
    const GradientField *field = &pyramid.fields[level];
    LineVote vote;
    if (!pyramid_build(spaces.device, scene, level, level + 1, SMOOTH, &pyramid) ||
        !find_pieces(spaces, field, &vote, lines))
        return false;
    /* Few edges seldom line up by chance, however large the picture around them is. */
    double by_size = HALF_SCORE_BY_SIZE * sqrt(hypot(field->width, field->height));
    double by_edges = HALF_SCORE_BY_EDGES * sqrt((double)lines->edges);
    double half_score =
        fmax(GREATER(LESSER(by_size, by_edges), MIN_HALF_SCORE), meaningful_support(&vote.map));
    double sure = half_score < by_size ? by_size : 0;
    /* A part of a line needs the share of H that a seed has of the least H, or what is asked. */
    double share =
        fmin(MIN_SEED_LENGTH / MIN_HALF_SCORE, query->min_score / (1 - query->min_score));
    double least = GREATER(half_score * share, MIN_SEED_LENGTH);
    Segments segments = {0};
    if (!chain_pieces(spaces.host, &vote, (uint32_t)lines->candidates, least, sure, &segments) ||
        !merge_segments(spaces.host, &segments))
        return false;
    Line *items = lines->items = ALLOCATE(spaces.host, Line, segments.count);
    if (!items)
        return false;
    FOR_EACH_ITEM (segment, segments)
        items[lines->count++] = line_of_segment(segment, scene, 1 << level,
                                                segment->support / (segment->support + half_score));
    rank_rows(lines, LINE_COLUMNS, query->min_score, 0);
    return true;
}

bool find_lines(Workspaces spaces, const Image *scene, const LineQuery *query, Detections *lines)
{
    uint32_t level = 0;
    while ((size_t)scene->width * scene->height >> 2 * level > MAX_LINE_PIXELS)
        level++;
    if (!find_at_level(spaces, scene, query, level, lines))
        return false;
    /* If its edges do not raise H, the subject is small, and halving may have spoilt its lines. */
    Detections finer = {0};
    bool is_small = HALF_SCORE_BY_EDGES * sqrt((double)lines->edges) < MIN_HALF_SCORE;
    if (level > 0 && lines->edges > 0 && is_small &&
        !find_at_level(spaces, scene, query, level - 1, &finer))
        return false;
    *lines = finer.count > lines->count ? finer : *lines;
    rank_rows(lines, LINE_COLUMNS, 0, query->max_matches);
    return true;
}
