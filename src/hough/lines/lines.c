/* Lines in a picture: edges, a vote in each tile, chains of the tiles' pieces, and merging. */
#include "engine/cpu.h"
#include "hough/lines/line_segments.h"

/* A larger picture is halved. Its lines are longer and softer, and the host's work is bounded. */
#define MOST_LINE_PIXELS ((size_t)1 << 22)

/* So few edges are of something small, which the halving may have left too short. */
#define FEW_EDGES 1024

/* The evidence that scores a half, over the roots of the diagonal and of the number of edges. */
#define HALF_SCORE_PER_ROOT 1.75
#define HALF_SCORE_PER_ROOT_EDGE 0.5
#define LEAST_HALF_SCORE 20.0
#define LEAST_SEGMENT 0.6 /* of that evidence */

/* A line whose ends are nearer in x, in a level's pixels, cannot be told from an upright one. */
#define UPRIGHT_DRIFT 0.5

#define LINE_CONTRAST 0.12F /* a hairline is faint beside the bold rules of its table */

LINE_PASSES(DEFINE_CPU_PASS)

/* Leaves the vote's tiles and pieces on the host. */
static bool find_pieces(Site site, const Field *field, LineVote *vote, Findings *lines)
{
    Workspace *device = site.device;
    *vote = (LineVote){.columns = (int32_t)divide_up(field->width, LINE_TILE),
                       .rows = (int32_t)divide_up(field->height, LINE_TILE)};
    if (!edge_map_find(device, field, LINE_CONTRAST, &vote->map))
        return false;
    size_t tiles = (size_t)vote->columns * vote->rows;
    vote->tiles = ALLOCATE(device, TilePieces, tiles);
    vote->piece_count = ALLOCATE_ZEROED(device, uint32_t, 1);
    vote->sums = ALLOCATE_ZEROED(device, PieceSums, vote->map.edge_count / LEAST_BACKERS);
    uint32_t count = 0;
    if (!vote->tiles || !vote->piece_count || !vote->sums ||
        !RUN_PASS(device, vote_in_tile, vote, tiles) ||
        !workspace_copy(device, &count, vote->piece_count, sizeof count))
        return false;
    vote->pieces = ALLOCATE(device, Piece, count);
    if (!vote->pieces || !RUN_PASS(device, shape_piece, vote, count))
        return false;
    vote->tiles = DOWNLOAD(device, site.host, TilePieces, vote->tiles, tiles);
    vote->pieces = DOWNLOAD(device, site.host, Piece, vote->pieces, count);
    lines->edges = vote->map.edge_count;
    lines->votes = (uint64_t)vote->map.edge_count * (2 * ROW_REACH + 1);
    lines->candidates = count;
    return vote->tiles && vote->pieces;
}

/* Shortens a span along an axis to the part where one coordinate is within the picture. */
static void clip_span(double centre, double direction, uint32_t size, double span[2])
{
    if (fabs(direction) < 0.1)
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
    if (fabs(axis.direction.x * (span[1] - span[0])) < UPRIGHT_DRIFT * zoom)
        axis.direction = (Place){0, copysign(1, axis.direction.y)};
    axis.centre = (Place){(axis.centre.x + 0.5) * zoom - 0.5, (axis.centre.y + 0.5) * zoom - 0.5};
    clip_span(axis.centre.x, axis.direction.x, scene->width, span);
    clip_span(axis.centre.y, axis.direction.y, scene->height, span);
    return line_along(&axis, span[0], span[1], score);
}

static bool find_at_level(Site site, const Image *scene, const LineQuery *query, uint32_t level,
                          Findings *lines)
{
    *lines = (Findings){0};
    Pyramid pyramid;
    const Field *field = &pyramid.fields[level];
    LineVote vote;
    if (!pyramid_build(site.device, scene, level, level + 1, &pyramid) ||
        !find_pieces(site, field, &vote, lines))
        return false;
    /* Few edges seldom line up by chance, however large the picture around them is. */
    double by_size = HALF_SCORE_PER_ROOT * sqrt(hypot(field->width, field->height));
    double by_edges = HALF_SCORE_PER_ROOT_EDGE * sqrt((double)lines->edges);
    double half_score = GREATER(LESSER(by_size, by_edges), LEAST_HALF_SCORE);
    double sure = half_score < by_size ? by_size : 0;
    /* A query for low scores gets short segments too. */
    double asked = query->min_score < 0.5 ? query->min_score / (1 - query->min_score) : 1;
    double least =
        GREATER(half_score * LESSER(LEAST_SEGMENT, asked), LEAST_SEGMENT * LEAST_HALF_SCORE);
    Segments segments;
    if (!chain_pieces(site.host, &vote, (uint32_t)lines->candidates, least, sure, &segments) ||
        !merge_segments(site.host, &segments))
        return false;
    Line *items = lines->items = ALLOCATE(site.host, Line, segments.count);
    if (!items)
        return false;
    for (; lines->count < segments.count; lines->count++) {
        const Segment *segment = &segments.items[lines->count];
        items[lines->count] = line_of_segment(segment, scene, 1 << level,
                                              segment->evidence / (segment->evidence + half_score));
    }
    rank_lines(lines, &(LineQuery){.min_score = query->min_score});
    return true;
}

bool find_lines(Site site, const Image *scene, const LineQuery *query, Findings *lines)
{
    uint32_t level = 0;
    while ((size_t)scene->width * scene->height >> 2 * level > MOST_LINE_PIXELS)
        level++;
    if (!find_at_level(site, scene, query, level, lines))
        return false;
    if (level > 0 && lines->edges > 0 && lines->edges < FEW_EDGES) {
        Findings finer;
        if (!find_at_level(site, scene, query, level - 1, &finer))
            return false;
        if (finer.count > lines->count)
            *lines = finer;
    }
    if (query->max_matches)
        lines->count = LESSER(lines->count, query->max_matches);
    return true;
}
