/* Seeded grid problems, their exact solution by elimination, and a way to run the solver on them.
 */
#pragma once

#include <inttypes.h>
#include <math.h>

#include "common/random.h"
#include "jobs.h"
#include "poisson/solve.h"

typedef enum Layout { FRAME, HOLES, POINTS, ONE_POINT, RUBBLE, SERPENTINE, MAZE, LAYOUTS } Layout;
typedef enum Medium { EVEN, SMOOTH, BLOCKS, SPECKLED, SPREAD, MEDIA } Medium;

static const char *const layout_names[LAYOUTS] = {"frame",  "holes",      "points", "one point",
                                                  "rubble", "serpentine", "maze"};
static const char *const medium_names[MEDIA] = {"even", "smooth", "blocks", "speckled", "spread"};

typedef struct Recipe {
    uint32_t grids;
    uint32_t width;
    uint32_t height;
    Layout layout;
    Medium medium;
    double contrast;
    double dx; /* dy is 1 */
    bool has_source;
    uint64_t seed;
} Recipe;

typedef struct Scene {
    Recipe recipe;
    size_t cells;
    uint8_t *roles;
    double *value;
    double *source;
    double *conductivity;
    Spacing *spacings;
} Scene;

typedef struct Solved {
    double *value;
    Outcome outcome;
    Error error;
    double ms;
    size_t peak_bytes;
    double progress; /* the last that was reported */
} Solved;

static inline void *zeroed(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    if (!memory)
        abort();
    return memory;
}

static inline double chance(uint64_t seed, uint64_t kind, uint64_t x, uint64_t y)
{
    return (double)(random_bits(seed * 8 + kind, y << 32 | x) >> 11) * 0x1p-53;
}

/* In the maze, each room at odd coordinates opens to the west or to the north. */
static inline bool is_maze_wall(uint64_t seed, uint32_t x, uint32_t y)
{
    if (x % 2 == y % 2)
        return x % 2 == 0;
    uint32_t room_x = x | 1;
    uint32_t room_y = y | 1;
    bool opens_west = room_y == 1 || (room_x > 1 && chance(seed, 0, room_x, room_y) < 0.5);
    return opens_west != (x % 2 == 0);
}

static inline CellRole role_at(const Recipe *recipe, uint64_t seed, uint32_t x, uint32_t y)
{
    uint32_t width = recipe->width;
    uint32_t height = recipe->height;
    bool at_edge =
        (width > 1 && (x == 0 || x == width - 1)) || (height > 1 && (y == 0 || y == height - 1));
    double roll = chance(seed, 0, x, y);
    switch (recipe->layout) {
    case FRAME:
        return at_edge ? ROLE_FIXED : ROLE_FREE;
    case HOLES:
        return sin(19.0 * x / width + 2 * sin(7.0 * y / height)) + cos(13.0 * y / height) > 0.8
                   ? ROLE_FIXED
                   : ROLE_FREE;
    case POINTS:
        return roll < 0.002 ? ROLE_FIXED : ROLE_FREE;
    case ONE_POINT:
        return x == width / 3 && y == height / 4 ? ROLE_FIXED : ROLE_FREE;
    case RUBBLE:
        return at_edge ? ROLE_FIXED : roll < 0.35 ? ROLE_WALL : ROLE_FREE;
    case SERPENTINE:
        if (y == 0 || y == height - 1)
            return ROLE_FIXED;
        return y % 7 == 3 && x != (y / 7 % 2 ? 0 : width - 1) ? ROLE_WALL : ROLE_FREE;
    default:
        return is_maze_wall(seed, x, y) ? ROLE_WALL
               : x == y && x % 64 == 1  ? ROLE_FIXED
                                        : ROLE_FREE;
    }
}

static inline double conductivity_at(const Recipe *recipe, uint64_t seed, uint32_t x, uint32_t y)
{
    double roll = chance(seed, 1, x, y);
    if (recipe->medium == SMOOTH)
        roll = 0.5 + 0.5 * sin(9.0 * x / recipe->width) * cos(7.0 * y / recipe->height);
    if (recipe->medium == BLOCKS)
        roll = chance(seed, 1, x * 11 / recipe->width, y * 11 / recipe->height);
    bool has_two_values = recipe->medium == BLOCKS || recipe->medium == SPECKLED;
    return pow(recipe->contrast, has_two_values ? roll < 0.4 : roll);
}

/* Fixes the first cell of each region that has no fixed one. */
static inline void anchor_regions(const Scene *scene, size_t first)
{
    const size_t width = scene->recipe.width;
    const size_t count = width * scene->recipe.height;
    uint8_t *roles = scene->roles + first;
    bool *seen = zeroed(count, sizeof *seen);
    uint32_t *queue = zeroed(count, sizeof *queue);
    for (size_t start = 0; start < count; start++) {
        if (seen[start] || roles[start] == ROLE_WALL)
            continue;
        bool anchored = false;
        size_t end = 1;
        queue[0] = start;
        seen[start] = true;
        for (size_t i = 0; i < end; i++) {
            size_t cell = queue[i];
            anchored |= roles[cell] == ROLE_FIXED;
            const size_t around[] = {cell % width ? cell - 1 : cell,
                                     (cell + 1) % width ? cell + 1 : cell, cell - width,
                                     cell + width};
            for (size_t side = 0; side < COUNT_OF(around); side++)
                if (around[side] < count && !seen[around[side]] &&
                    roles[around[side]] != ROLE_WALL) {
                    seen[around[side]] = true;
                    queue[end++] = around[side];
                }
        }
        if (!anchored)
            roles[start] = ROLE_FIXED;
    }
    free(seen);
    free(queue);
}

/* What the solver must not read holds NaN. Later grids have other spacings and smaller values. */
static inline Scene scene_make(Recipe recipe)
{
    size_t grid_cells = (size_t)recipe.width * recipe.height;
    size_t cells = grid_cells * recipe.grids;
    Scene scene = {recipe,
                   cells,
                   zeroed(cells, 1),
                   zeroed(cells, sizeof(double)),
                   recipe.has_source ? zeroed(cells, sizeof(double)) : NULL,
                   recipe.medium != EVEN ? zeroed(cells, sizeof(double)) : NULL,
                   zeroed(recipe.grids, sizeof(Spacing))};
    for (uint32_t grid = 0; grid < recipe.grids; grid++) {
        uint64_t seed = recipe.seed + grid;
        double scale = pow(1e-50, grid % 4);
        scene.spacings[grid] = (Spacing){recipe.dx == 1 ? 1 : recipe.dx * (1 + grid % 2), 1};
        for (size_t i = 0; i < grid_cells; i++)
            scene.roles[grid * grid_cells + i] =
                role_at(&recipe, seed, i % recipe.width, i / recipe.width);
        anchor_regions(&scene, grid * grid_cells);
        for (size_t i = 0, cell = grid * grid_cells; i < grid_cells; i++, cell++) {
            uint32_t x = i % recipe.width;
            uint32_t y = i / recipe.width;
            CellRole role = scene.roles[cell];
            double height = sin(5.0 * x / recipe.width) + 2.0 * y / recipe.height;
            scene.value[cell] =
                role == ROLE_FIXED ? scale * (height + 0.1 * chance(seed, 2, x, y)) : NAN;
            if (scene.source)
                scene.source[cell] = role == ROLE_FREE
                                         ? scale * (chance(seed, 3, x, y) - 0.3) * 50 / grid_cells
                                         : NAN;
            if (scene.conductivity)
                scene.conductivity[cell] =
                    role == ROLE_WALL ? NAN : conductivity_at(&recipe, seed, x, y);
        }
    }
    return scene;
}

static inline void scene_free(const Scene *scene)
{
    free(scene->roles);
    free(scene->value);
    free(scene->source);
    free(scene->conductivity);
    free(scene->spacings);
}

static inline double face_weight(const Scene *scene, size_t cell, size_t other, double spacing)
{
    if (scene->roles[cell] == ROLE_WALL || scene->roles[other] == ROLE_WALL)
        return 0;
    const double *k = scene->conductivity;
    return (k ? 2 * k[cell] * k[other] / (k[cell] + k[other]) : 1) / (spacing * spacing);
}

/* Banded elimination, with each pivot summed from ties and leaks so that no digits cancel. */
static inline void solve_exactly(const Scene *scene, uint32_t grid, double *exact)
{
    const size_t width = scene->recipe.width;
    const size_t count = width * scene->recipe.height;
    const size_t band = scene->recipe.height > 1 ? width : 1;
    const size_t first = grid * count;
    double *ties = zeroed((count + band) * (band + 1), sizeof *ties); /* the leak comes first */
    double *right = zeroed(count + band, sizeof *right);
    for (size_t i = 0; i < count; i++) {
        bool is_free = scene->roles[first + i] == ROLE_FREE;
        right[i] += is_free && scene->source ? scene->source[first + i] : 0;
        for (int down = 0; down < 2; down++) {
            size_t next = i + (down ? width : 1);
            if (down ? next >= count : next % width == 0)
                continue;
            double tie = face_weight(scene, first + i, first + next,
                                     down ? scene->spacings[grid].dy : scene->spacings[grid].dx);
            if (is_free && scene->roles[first + next] == ROLE_FREE) {
                ties[i * (band + 1) + next - i] = tie;
            } else if (tie > 0) {
                ties[(is_free ? i : next) * (band + 1)] += tie;
                right[is_free ? i : next] += tie * scene->value[first + (is_free ? next : i)];
            }
        }
    }
    for (size_t i = 0; i < count; i++) {
        double *row = ties + i * (band + 1);
        double pivot = 0;
        for (size_t j = 0; j <= band; j++)
            pivot += row[j];
        for (size_t j = 1; j <= band; j++) {
            if (row[j] == 0)
                continue;
            double share = row[j] /= pivot;
            double *later = row + j * (band + 1);
            later[0] += share * row[0];
            right[i + j] += share * right[i];
            for (size_t k = j + 1; k <= band; k++)
                later[k - j] += share * row[k];
        }
        right[i] = scene->roles[first + i] == ROLE_FREE ? right[i] / pivot : 0;
    }
    for (size_t i = count; i-- > 0;) {
        for (size_t j = 1; j <= band; j++)
            right[i] += ties[i * (band + 1) + j] * right[i + j];
        exact[first + i] = right[i];
    }
    free(ties);
    free(right);
}

/* The greatest error of any grid, as a share of its greatest value. Fixed cells must not change. */
static inline double worst_error(const Scene *scene, const double *found, const double *exact)
{
    size_t count = scene->cells / scene->recipe.grids;
    double worst = 0;
    for (size_t first = 0; first < scene->cells; first += count) {
        double error = 0, most = 0;
        for (size_t cell = first; cell < first + count; cell++) {
            if ((scene->roles[cell] == ROLE_FIXED && found[cell] != scene->value[cell]) ||
                isnan(found[cell]) != (scene->roles[cell] == ROLE_WALL))
                return INFINITY;
            if (scene->roles[cell] == ROLE_FREE) {
                error = fmax(error, fabs(found[cell] - exact[cell]));
                most = fmax(most, fabs(exact[cell]));
            }
        }
        worst = fmax(worst, error > 0 ? error / most : 0);
    }
    return worst;
}

static inline PlaceName name_cell(const void *context, uint64_t index)
{
    (void)context;
    PlaceName name;
    snprintf(name.text, sizeof name.text, "cell %" PRIu64, index);
    return name;
}

static inline PlaceName name_grid(const void *context, uint32_t grid)
{
    (void)context;
    PlaceName name;
    snprintf(name.text, sizeof name.text, "grid %u", grid);
    return name;
}

static inline Solved solve_on(Device *on, const Scene *scene, SolverOptions options)
{
    Monitor *monitor = monitor_create(keep_going, NULL);
    Workspace *device = monitor ? workspace_open(on, monitor) : NULL;
    Workspace *host = device ? workspace_open(devices_cpu(), monitor) : NULL;
    if (!host)
        abort();
    size_t cells = scene->cells;
    Grids grids = {scene->recipe.grids,
                   scene->recipe.width,
                   scene->recipe.height,
                   UPLOAD(device, uint8_t, scene->roles, cells),
                   UPLOAD(device, double, scene->value, cells),
                   scene->source ? UPLOAD(device, double, scene->source, cells) : NULL,
                   scene->conductivity ? UPLOAD(device, double, scene->conductivity, cells) : NULL,
                   scene->spacings,
                   name_cell,
                   name_grid,
                   .context = NULL};
    Solved solved = {.value = zeroed(cells, sizeof(double))};
    bool done =
        monitor_running(monitor) && poisson_solve(device, host, &grids, &options, &solved.outcome);
    solved.progress = monitor_progress(monitor).fraction;
    monitor_enter(monitor, PHASE_RETURN);
    if (done)
        workspace_copy(device, solved.value, grids.value, cells * sizeof(double));
    solved.error = monitor_error(monitor);
    solved.ms = monitor_phase_ms(monitor, PHASE_COMPUTE);
    solved.peak_bytes = workspace_lap_bytes(device);
    workspace_close(host);
    workspace_close(device);
    monitor_destroy(monitor);
    return solved;
}
