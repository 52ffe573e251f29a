/*
 * What the lines tell about each other.
 *
 * A table does not say where its vertices are, so only a line's neighbours can show which of its
 * two tips is at its source. A neighbour's own direction is not known either, but one of its tips
 * is at the shared vertex. So each direction is given a misfit: how far the line's tips then are
 * from the nearer tip of a neighbour at each end. That needs no tolerance, and lines need not meet
 * exactly. A neighbour must lead somewhere else, since a parallel one fits both ways. Lines that
 * have no such neighbour go the way of most others, and those between the same two vertices agree.
 *
 * Twins are found by a hash of a line as it is traveled, which for the twin traveled backward is
 * the same.
 */
#include "common/random.h"
#include "graph/places/making.h"

/* End 2l is the source of line l, and end 2l + 1 its target. */
static int64_t vertex_at(const Lines *lines, uint32_t end)
{
    const Line *line = &lines->lines[end / 2];
    return end % 2 ? line->target : line->source;
}

static Vector tip_of(const Lines *lines, uint32_t line, bool is_last)
{
    return lines->shapes.positions[lines->shapes.first_corner[line + is_last] - is_last];
}

static double distance_to_tips(const Lines *lines, Vector from, uint32_t line)
{
    return sqrt(fmin(squared_distance(from, tip_of(lines, line, false)),
                     squared_distance(from, tip_of(lines, line, true))));
}

/* Gives each of a vertex's ends an end there that leads elsewhere, or failing that the first. */
static void choose_neighbours(const Lines *lines, const uint32_t *ends, size_t count,
                              uint32_t *neighbours)
{
    int64_t first_goal = vertex_at(lines, ends[0] ^ 1);
    size_t other = 0;
    while (other < count && vertex_at(lines, ends[other] ^ 1) == first_goal)
        other++;
    for (size_t i = 0; i < count; i++)
        neighbours[ends[i]] =
            other < count && vertex_at(lines, ends[i] ^ 1) == first_goal ? ends[other] : ends[0];
}

static uint32_t *list_neighbours(Workspace *host, const Lines *lines)
{
    uint32_t count = 2 * lines->count;
    uint64_t *keys = ALLOCATE(host, uint64_t, count);
    uint32_t *ends = ALLOCATE(host, uint32_t, count);
    uint32_t *neighbours = ALLOCATE(host, uint32_t, count);
    if (!keys || !ends || !neighbours)
        return NULL;
    int64_t least = INT64_MAX;
    uint64_t bits = 1;
    for (uint32_t end = 0; end < count; end++)
        least = LESSER(least, vertex_at(lines, end));
    for (uint32_t end = 0; end < count; end++) {
        bits |= keys[end] = id_above(vertex_at(lines, end), least);
        ends[end] = end;
    }
    if (!workspace_sort_pairs(host, keys, ends, count, bit_length(bits)))
        return NULL;
    for (uint32_t first = 0, next = 0; first < count; first = next) {
        while (next < count && keys[next] == keys[first])
            next++;
        choose_neighbours(lines, ends + first, next - first, neighbours);
    }
    RELEASE(host, keys, ends);
    return neighbours;
}

static bool is_parallel(const Lines *lines, uint32_t end, uint32_t neighbour)
{
    return vertex_at(lines, end ^ 1) == vertex_at(lines, neighbour ^ 1);
}

/* Positive if the line fits its neighbours better when it is reversed, and 0 if they cannot tell.
 */
static double gain_of_reversing(const Lines *lines, const uint32_t *neighbours, uint32_t line)
{
    double gain = 0;
    for (uint32_t end = 2 * line; end < 2 * line + 2; end++)
        if (!is_parallel(lines, end, neighbours[end]))
            gain += distance_to_tips(lines, tip_of(lines, line, end % 2), neighbours[end] / 2) -
                    distance_to_tips(lines, tip_of(lines, line, !(end % 2)), neighbours[end] / 2);
    return gain;
}

/* By the first line at its source, if that is parallel to it and has been decided. */
static bool is_reversed_in_doubt(const Lines *lines, uint32_t line, uint32_t neighbour,
                                 bool are_most_reversed)
{
    if (neighbour / 2 >= line || !is_parallel(lines, 2 * line, neighbour))
        return are_most_reversed;
    Vector source =
        tip_of(lines, neighbour / 2, neighbour % 2 != lines->lines[neighbour / 2].is_reversed);
    double to_first = squared_distance(source, tip_of(lines, line, false));
    double to_last = squared_distance(source, tip_of(lines, line, true));
    return to_first == to_last ? are_most_reversed : to_last < to_first;
}

bool find_reversed_lines(Workspace *host, Lines *lines)
{
    uint32_t *neighbours = list_neighbours(host, lines);
    bool *is_decided = ALLOCATE(host, bool, lines->count);
    if (!neighbours || !is_decided)
        return false;
    int64_t balance = 0;
    for (uint32_t line = 0; line < lines->count; line++) {
        Line *own = &lines->lines[line];
        double gain = own->source == own->target ? 0 : gain_of_reversing(lines, neighbours, line);
        own->is_reversed = gain > 0;
        is_decided[line] = gain != 0 || own->source == own->target;
        balance += COMPARE(gain, 0);
    }
    for (uint32_t line = 0; line < lines->count; line++)
        if (!is_decided[line])
            lines->lines[line].is_reversed =
                is_reversed_in_doubt(lines, line, neighbours[2 * (size_t)line], balance > 0);
    RELEASE(host, neighbours, is_decided);
    return monitor_running(workspace_monitor(host));
}

/* A line as it is traveled from one of its ends. */
typedef struct Trip {
    int64_t from;
    int64_t to;
    const Point *start;
    ptrdiff_t step;
    uint32_t count;
} Trip;

static Trip trip_from(const Lines *lines, uint32_t end)
{
    const uint32_t *first = &lines->shapes.first_corner[end / 2];
    bool runs_against = end % 2 != lines->lines[end / 2].is_reversed;
    return (Trip){vertex_at(lines, end), vertex_at(lines, end ^ 1),
                  lines->shapes.points + (runs_against ? first[1] - 1 : first[0]),
                  runs_against ? -1 : 1, first[1] - first[0]};
}

static uint64_t hash_trip(Trip trip)
{
    uint64_t hash = random_bits(random_bits(trip.from, 0), trip.to);
    for (uint32_t i = 0; i < trip.count; i++) {
        Point point = trip.start[i * trip.step];
        hash = random_bits(random_bits(hash, bits_of_double(point.x)), bits_of_double(point.y));
    }
    return hash;
}

static bool are_same_trip(Trip a, Trip b)
{
    bool are_same = a.from == b.from && a.to == b.to && a.count == b.count;
    for (uint32_t i = 0; are_same && i < a.count; i++)
        are_same = points_equal(a.start[i * a.step], b.start[i * b.step]);
    return are_same;
}

/* These ends begin trips with one hash. Sources are paired with targets, in the lines' order. */
static void pair_twins(Lines *lines, const uint32_t *ends, uint32_t count)
{
    for (uint32_t source = 0, target = 0;; source++, target++) {
        while (source < count && ends[source] % 2 == 1)
            source++;
        while (target < count && ends[target] % 2 == 0)
            target++;
        if (source == count || target == count)
            return;
        if (are_same_trip(trip_from(lines, ends[source]), trip_from(lines, ends[target]))) {
            lines->lines[ends[source] / 2].twin = ends[target] / 2;
            lines->lines[ends[target] / 2].twin = ends[source] / 2;
        }
    }
}

bool find_twins(Workspace *host, Lines *lines)
{
    uint64_t *keys = ALLOCATE(host, uint64_t, lines->count);
    uint32_t *ends = ALLOCATE(host, uint32_t, lines->count);
    if (!keys || !ends)
        return false;
    for (uint32_t line = 0; line < lines->count; line++) {
        uint64_t forward = hash_trip(trip_from(lines, 2 * line));
        uint64_t backward = hash_trip(trip_from(lines, 2 * line + 1));
        keys[line] = LESSER(forward, backward);
        ends[line] = 2 * line + (backward < forward);
    }
    if (!workspace_sort_pairs(host, keys, ends, lines->count, 64))
        return false;
    for (uint32_t first = 0, next = 0; first < lines->count; first = next) {
        while (next < lines->count && keys[next] == keys[first])
            next++;
        pair_twins(lines, ends + first, next - first);
    }
    RELEASE(host, keys, ends);
    return true;
}
