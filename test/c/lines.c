/* What the lines tell about each other, and their tree against a trial of every segment. */
#include "common/random.h"
#include "common/wkb.h"
#include "graph/places/snap.h"
#include "graph/places/steps.h"
#include "jobs.h"

#define SIDE 24
#define MOST_ROWS (6 * SIDE * SIDE)
#define CORNERS 3
#define POINTS 400

/* A row of the table. Its id is its place. */
typedef struct Street {
    int64_t ends[2];
    Point course[CORNERS]; /* from the source */
    bool is_reversed;
    uint32_t twin;
} Street;

typedef struct Town {
    uint64_t seed;
    uint64_t draws;
    bool is_on_earth;
    double block;
    double looseness; /* by how much of a block a tip may miss its vertex */
    Street streets[MOST_ROWS];
    uint32_t count;
} Town;

static double draw(Town *town)
{
    return random_share(town->seed, town->draws++);
}

/* The blocks grow towards the north-east, and on the Earth they cross the antimeridian. */
static Point spot(const Town *town, double x, double y)
{
    Point point = {179.9 + town->block * x * fabs(x) / SIDE, 40 + town->block * y * fabs(y) / SIDE};
    point.x -= town->is_on_earth && point.x > 180 ? 360 : 0;
    return point;
}

static void add_street(Town *town, int from, int to, bool has_twin)
{
    Street street = {{from, to}, .is_reversed = from != to && draw(town) < 0.4, NO_LINE};
    for (int i = 0; i < CORNERS; i++) {
        double sway = i == 1 ? 0.4 : town->looseness;
        int rows = from / SIDE * (2 - i) + to / SIDE * i;
        int columns = from % SIDE * (2 - i) + to % SIDE * i;
        double x = 1 + columns / 2.0 + sway * draw(town);
        street.course[i] = spot(town, x, 1 + rows / 2.0 + sway * draw(town));
    }
    street.twin = has_twin ? town->count + 1 : NO_LINE;
    town->streets[town->count++] = street;
    if (has_twin) {
        town->streets[town->count] =
            (Street){{to, from},
                     {street.course[2], street.course[1], street.course[0]},
                     draw(town) < 0.4,
                     town->count - 1};
        town->count++;
    }
}

/* A grid with parallel streets, loops, and some streets right across it. */
static void build_town(Town *town)
{
    for (int vertex = 0; vertex < SIDE * SIDE; vertex++) {
        if (vertex % SIDE < SIDE - 1)
            add_street(town, vertex, vertex + 1, draw(town) < 0.5);
        if (vertex / SIDE < SIDE - 1)
            add_street(town, vertex + SIDE, vertex, draw(town) < 0.5);
        if (vertex % 7 == 1 && vertex % SIDE > 0)
            add_street(town, vertex, vertex - 1, false);
        if (vertex % 50 == 3)
            add_street(town, vertex, vertex, false);
        if (vertex % 40 == 0)
            add_street(town, vertex, SIDE * SIDE - 1 - vertex, false);
    }
}

static const Blob *blob_of(Workspace *host, const Street *street)
{
    const uint32_t header[] = {WKB_LINE, CORNERS};
    uint32_t length = 1 + sizeof header + sizeof street->course;
    Blob *blob = workspace_allocate(host, blob_size(length));
    char *bytes = (char *)(blob + 1);
    blob->length = length;
    bytes[0] = WKB_OWN_ORDER;
    memcpy(bytes + 1, header, sizeof header);
    for (int i = 0; i < CORNERS; i++)
        memcpy(bytes + 1 + sizeof header + i * sizeof(Point),
               &street->course[street->is_reversed ? CORNERS - 1 - i : i], sizeof(Point));
    return blob;
}

static Lines *prepare(Assignment *assignment, const Town *town)
{
    Chunk chunk = workspace_allocate_chunk(assignment->host, town->count, LINE_INPUT_COLUMNS);
    for (uint32_t row = 0; row < town->count; row++) {
        uint32_t id = town->count - 1 - row;
        const Street *street = &town->streets[id];
        const Value cells[] = {[LINE_SOURCE].integer = street->ends[0],
                               [LINE_TARGET].integer = street->ends[1],
                               [LINE_ID].integer = id,
                               [LINE_GEOMETRY].blob = blob_of(assignment->host, street)};
        for (int column = 0; column < LINE_INPUT_COLUMNS; column++)
            chunk_put(&chunk, column, row, cells[column], false);
    }
    return lines_type.prepare(assignment,
                              &(Input){.rows = town->count, .chunks = &chunk, .chunk_count = 1});
}

static const char *check_meeting(const Lines *lines, const Town *town)
{
    for (uint32_t line = 0; line < town->count; line++) {
        if (lines->lines[line].is_reversed != town->streets[line].is_reversed)
            return "a direction is wrong";
        if (lines->lines[line].twin != town->streets[line].twin)
            return "a twin is wrong";
    }
    return NULL;
}

static Place try_every_segment(const Lines *lines, const uint8_t *is_open, Point point)
{
    const Shapes *shapes = &lines->shapes;
    Vector from = position_of(shapes->is_on_earth, point);
    Nearest best = {INFINITY, {0, 0}};
    for (uint32_t line = 0; line < lines->count; line++)
        for (uint32_t at = line * CORNERS; is_open[line] && at < (line + 1) * CORNERS - 1; at++) {
            double distance = squared_distance(nearest_on_segment(shapes, at, from), from);
            if (distance < best.squared_distance)
                best = (Nearest){distance, {line, at}};
        }
    return place_on(shapes, best, from);
}

/* The south is not eligible, and every third edge is closed. Points go singly, and all at once. */
static const char *check_tree(Assignment *assignment, Town *town, SnapTarget target)
{
    static uint8_t is_eligible[MOST_ROWS], is_open[MOST_ROWS];
    static int64_t ids[MOST_ROWS];
    Exclusions closed = {INFINITY, ids, 0};
    ids[closed.edge_count++] = -1;
    for (uint32_t line = 0; line < town->count; line++) {
        is_eligible[line] = line > town->count / 2;
        is_open[line] = line % 3 > 0 && (is_eligible[line] || target == SNAP_TO_ANY);
        if (line % 3 == 0)
            ids[closed.edge_count++] = line;
    }
    Point points[POINTS];
    Place places[POINTS];
    for (int i = 0; i < POINTS; i++) {
        double x = SIDE * (1.6 * draw(town) - 0.3);
        points[i] = i % 4 ? spot(town, x, SIDE * (1.6 * draw(town) - 0.3))
                          : town->streets[i].course[i % CORNERS];
    }
    const SnapRules rules = {target, 1e9};
    if (!snap_points(assignment, &rules, is_eligible, &closed, points, POINTS, places))
        return "the points are refused";
    for (int i = 0; i < POINTS; i++) {
        Place expected = try_every_segment(assignment->prepared[GRAPH_LINES], is_open, points[i]);
        Place alone;
        if (!snap_points(assignment, &rules, is_eligible, &closed, &points[i], 1, &alone))
            return "a point is refused";
        if (places[i].line != expected.line || places[i].fraction != expected.fraction ||
            places[i].gap != expected.gap || alone.line != expected.line)
            return "a place is not the nearest";
    }
    return NULL;
}

static void check_town(const char *name, Town *town)
{
    build_town(town);
    Monitor *monitor = monitor_create(NULL, NULL);
    Workspace *host = workspace_open(devices_cpu(), monitor);
    PlaceParameters asked = {.coordinates =
                                 town->is_on_earth ? COORDINATES_DEGREES : COORDINATES_PLANAR};
    Assignment assignment = {&asked, .host = host, .device = host};
    const Lines *lines = assignment.prepared[GRAPH_LINES] = prepare(&assignment, town);
    report(name, "directions and twins", lines ? check_meeting(lines, town) : "it is refused");
    if (lines) {
        report(name, "eligible lines", check_tree(&assignment, town, SNAP_TO_MAIN));
        report(name, "any line", check_tree(&assignment, town, SNAP_TO_ANY));
    }
    workspace_close(host);
    monitor_destroy(monitor);
}

static const char *check_angles(void)
{
    for (int step = -3600; step <= 3600; step++) {
        double degrees = step / 10.0;
        double cosine = cos(degrees * RADIANS_PER_DEGREE);
        double sine = sin(degrees * RADIANS_PER_DEGREE);
        Point unit = unit_at(degrees);
        if (fabs(unit.x - cosine) > 2e-15 || fabs(unit.y - sine) > 2e-15 ||
            fabs(degrees_toward(cosine, sine) - atan2(sine, cosine) / RADIANS_PER_DEGREE) > 1e-13)
            return "they differ from the C library's";
    }
    return NULL;
}

int main(void)
{
    static Town plane = {1, .block = 100};
    static Town loose = {2, .block = 100, .looseness = 0.02};
    static Town city = {3, .is_on_earth = true, .block = 0.01};
    static Town continent = {4, .is_on_earth = true, .block = 1};
    devices_configure(&(Settings){0});
    report("angles", "every tenth of a degree", check_angles());
    check_town("a plane", &plane);
    check_town("lines that do not quite meet", &loose);
    check_town("a city", &city);
    check_town("a continent", &continent);
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
