/* The grid solvers on every device, against elimination and against a plain model of the tiles. */
#include "engine/threads.h"
#include "grid_scenes.h"

#define MOST_ERROR 5e-7

static const SolverOptions multigrid = {.tolerance = 1e-8};

static Device *devices[DEVICE_KINDS];
static size_t device_count;

static void report_scene(const char *what, const Recipe *recipe, size_t device, const char *fault)
{
    char name[200];
    snprintf(name, sizeof name, "%s, %u of %u x %u, %s, %s to %g, dx %g", what, recipe->grids,
             recipe->width, recipe->height, layout_names[recipe->layout],
             medium_names[recipe->medium], recipe->contrast, recipe->dx);
    report(name, device ? "gpu" : "cpu", fault);
}

static const char *multigrid_fault(size_t device, const Scene *scene, const double *exact,
                                   const Solved *solved, uint64_t most_iterations)
{
    if (solved->error.code[0])
        return solved->error.message;
    if (!(worst_error(scene, solved->value, exact) <= MOST_ERROR))
        return "other values";
    if (solved->outcome.iterations > most_iterations)
        return "too many iterations";
    if (scene->cells / scene->recipe.grids > 10000 && solved->peak_bytes > 100 * scene->cells)
        return "too much memory";
    threads_set_limit(1);
    Solved again = solve_on(devices[device], scene, multigrid);
    threads_set_limit(3);
    bool same = memcmp(again.value, solved->value, scene->cells * sizeof(double)) == 0;
    free(again.value);
    return same ? NULL : "other bits on a second run";
}

static void check_multigrid(Recipe recipe, uint64_t most_iterations)
{
    Scene scene = scene_make(recipe);
    double *exact = zeroed(scene.cells, sizeof *exact);
    for (uint32_t grid = 0; grid < recipe.grids; grid++)
        solve_exactly(&scene, grid, exact);
    for (size_t device = 0; device < device_count; device++) {
        Solved solved = solve_on(devices[device], &scene, multigrid);
        report_scene("multigrid", &recipe, device,
                     multigrid_fault(device, &scene, exact, &solved, most_iterations));
        free(solved.value);
    }
    free(exact);
    scene_free(&scene);
}

typedef struct Rectangle {
    int left, top, right, bottom;
} Rectangle;

static Rectangle around_free_cells(const Scene *scene)
{
    Rectangle box = {INT32_MAX, INT32_MAX, 0, 0};
    for (size_t cell = 0; cell < scene->cells; cell++) {
        int x = (int)(cell % scene->recipe.width);
        int y = (int)(cell / scene->recipe.width % scene->recipe.height);
        if (scene->roles[cell] == ROLE_FREE)
            box = (Rectangle){LESSER(box.left, x), LESSER(box.top, y), GREATER(box.right, x + 1),
                              GREATER(box.bottom, y + 1)};
    }
    return box;
}

static void sweep_rectangle(const Scene *scene, Rectangle box, const double *from, double *to)
{
    const int width = (int)scene->recipe.width;
    const int height = (int)scene->recipe.height;
    for (int grid = 0; grid < (int)scene->recipe.grids; grid++)
        for (int y = box.top; y < box.bottom; y++)
            for (int x = box.left; x < box.right; x++) {
                int cell = (grid * height + y) * width + x;
                if (scene->roles[cell] != ROLE_FREE)
                    continue;
                const bool inside[] = {x > 0, x + 1 < width, y > 0, y + 1 < height};
                const int others[] = {cell - 1, cell + 1, cell - width, cell + width};
                double pull = scene->source ? scene->source[cell] : 0, sum = 0;
                for (int side = 0; side < 4; side++) {
                    Spacing spacing = scene->spacings[grid];
                    double tie = inside[side] ? face_weight(scene, cell, others[side],
                                                            side < 2 ? spacing.dx : spacing.dy)
                                              : 0;
                    pull += tie > 0 ? tie * from[others[side]] : 0;
                    sum += tie;
                }
                to[cell] = pull / sum;
            }
}

/* Sweeps one tile of every grid, and copies what lies inside its overlap to `next`. */
static void model_tile(const Scene *scene, SolverOptions options, Rectangle box, Rectangle tile,
                       const double *values, double *next)
{
    size_t bytes = scene->cells * sizeof(double);
    double *planes[2] = {memcpy(zeroed(bytes, 1), values, bytes),
                         memcpy(zeroed(bytes, 1), values, bytes)};
    for (uint32_t sweep = 0; sweep < options.sub_iterations; sweep++)
        sweep_rectangle(scene, tile, planes[sweep % 2], planes[(sweep + 1) % 2]);
    int half = (int)options.overlap / 2;
    for (size_t grid = 0; grid < scene->recipe.grids; grid++)
        for (int y = tile.top + half * (tile.top > box.top);
             y < tile.bottom - half * (tile.bottom < box.bottom); y++)
            for (int x = tile.left + half * (tile.left > box.left);
                 x < tile.right - half * (tile.right < box.right); x++) {
                size_t cell = (grid * scene->recipe.height + y) * scene->recipe.width + x;
                next[cell] = planes[options.sub_iterations % 2][cell];
            }
    free(planes[0]);
    free(planes[1]);
}

static double *model_jacobi(const Scene *scene, SolverOptions options, uint64_t iterations)
{
    if (options.method == POISSON_JACOBI)
        options = (SolverOptions){.tile = 1 << 20, .sub_iterations = 1};
    const Rectangle box = around_free_cells(scene);
    const int size = (int)options.tile;
    const int stride = size - (int)options.overlap;
    double *values = zeroed(scene->cells, sizeof *values);
    double *next = zeroed(scene->cells, sizeof *next);
    for (size_t cell = 0; cell < scene->cells; cell++)
        next[cell] = scene->roles[cell] == ROLE_FIXED ? scene->value[cell] : 0;
    while (iterations-- > 0) {
        memcpy(values, next, scene->cells * sizeof *values);
        for (int top = box.top, bottom = 0; bottom < box.bottom; top += stride) {
            bottom = LESSER(top + size, box.bottom);
            for (int left = box.left, right = 0; right < box.right; left += stride) {
                right = LESSER(left + size, box.right);
                model_tile(scene, options, box, (Rectangle){left, top, right, bottom}, values,
                           next);
            }
        }
    }
    free(values);
    return next;
}

/* Stops early, when the values still show every detail of the method. */
static void check_jacobi(Recipe recipe, SolverOptions options)
{
    Scene scene = scene_make(recipe);
    /* The residual of a source falls slowly, and the model is slow too. */
    for (size_t cell = 0; scene.source && cell < scene.cells; cell++)
        scene.source[cell] /= 1000;
    options.max_iterations = 3000;
    char what[64];
    snprintf(what, sizeof what, "%s %u/%u/%u",
             options.method == POISSON_JACOBI ? "jacobi" : "hierarchical", options.tile,
             options.overlap, options.sub_iterations);
    for (size_t device = 0; device < device_count; device++) {
        Solved solved = solve_on(devices[device], &scene, options);
        double *modelled = model_jacobi(&scene, options, solved.outcome.iterations);
        report_scene(what, &recipe, device,
                     solved.error.code[0]                                     ? solved.error.message
                     : solved.outcome.iterations == 0                         ? "no iterations"
                     : !(worst_error(&scene, solved.value, modelled) < 1e-11) ? "other values"
                                                                              : NULL);
        free(modelled);
        free(solved.value);
    }
    scene_free(&scene);
}

static void check_tiles(bool is_brief)
{
    static const Recipe recipes[] = {
        {1, 131, 97, FRAME, EVEN, 1, 1, true, 1},     {2, 75, 70, HOLES, EVEN, 1, 1, false, 2},
        {3, 99, 66, FRAME, EVEN, 1, 1.5, true, 3},    {2, 45, 77, RUBBLE, SPREAD, 9, 0.7, false, 4},
        {1, 70, 41, SERPENTINE, EVEN, 1, 2, true, 5}, {7, 1301, 1, FRAME, EVEN, 1, 1, true, 6},
        {3, 555, 1, RUBBLE, SPREAD, 9, 1, true, 7},   {2, 300, 1, HOLES, EVEN, 1, 1, false, 8},
        {9, 4, 3, FRAME, EVEN, 1, 1, true, 9}};
    static const uint32_t tiles[][3] = {{32, 4, 16}, {64, 10, 7},  {5, 0, 3},
                                        {2, 0, 1},   {200, 30, 9}, {1024, 2, 5}};
    for (size_t i = 0; i < COUNT_OF(recipes); i++) {
        Recipe recipe = recipes[i];
        check_jacobi(recipe, (SolverOptions){.method = POISSON_JACOBI, .tolerance = 0.02});
        for (size_t t = 0; t < COUNT_OF(tiles); t++) {
            bool is_costly = tiles[t][0] < 32 && (is_brief || recipe.width * recipe.height > 3000);
            if (!is_costly && (recipe.height == 1 || tiles[t][0] <= MAX_TILE_2D))
                check_jacobi(recipe, (SolverOptions){.method = POISSON_HIERARCHICAL,
                                                     .tolerance = tiles[t][0] < 32 ? 0.2 : 0.02,
                                                     .tile = tiles[t][0],
                                                     .overlap = tiles[t][1],
                                                     .sub_iterations = tiles[t][2]});
        }
    }
    check_jacobi((Recipe){1, 100, 40, FRAME, EVEN, 1, 1, false, 10},
                 (SolverOptions){POISSON_HIERARCHICAL, .tolerance = 1e-3, .tile = 32, .overlap = 4,
                                 .sub_iterations = 2});
}

/* Adds the forces of one term of a thin plate's energy, unless one of its cells is a wall. */
static void add_term(const Scene *scene, const double *values, double *forces, double weight,
                     const size_t cells[4])
{
    static const double signs[4] = {1, -1, -1, 1};
    double difference = 0;
    for (int i = 0; i < 4; i++) {
        if (scene->roles[cells[i]] == ROLE_WALL)
            return;
        difference += signs[i] * values[cells[i]];
    }
    for (int i = 0; i < 4; i++)
        forces[cells[i]] += weight * signs[i] * difference;
}

/* The plate's force is 0 at each free cell. */
static double biharmonic_imbalance(const Scene *scene, const double *values)
{
    const size_t width = scene->recipe.width;
    const double across = 1 / (scene->recipe.dx * scene->recipe.dx);
    double *forces = zeroed(scene->cells, sizeof(double));
    for (size_t at = 0; at < scene->cells; at++) {
        size_t below = at + width;
        if (at % width + 2 < width)
            add_term(scene, values, forces, across * across,
                     (size_t[]){at, at + 1, at + 1, at + 2});
        if (below + width < scene->cells)
            add_term(scene, values, forces, 1, (size_t[]){at, below, below, below + width});
        if (at % width + 1 < width && below < scene->cells)
            add_term(scene, values, forces, 2 * across, (size_t[]){at, at + 1, below, below + 1});
    }
    double worst = 0;
    for (size_t cell = 0; cell < scene->cells; cell++)
        if (scene->roles[cell] == ROLE_FREE && !(fabs(forces[cell]) <= worst))
            worst = fabs(forces[cell]);
    free(forces);
    return worst;
}

static void check_biharmonic(Recipe recipe)
{
    Scene scene = scene_make(recipe);
    for (size_t device = 0; device < device_count; device++) {
        Solved solved = solve_on(devices[device], &scene,
                                 (SolverOptions){.biharmonic = true, .tolerance = 1e-11});
        report_scene("biharmonic", &recipe, device,
                     solved.error.code[0]                                   ? solved.error.message
                     : !(biharmonic_imbalance(&scene, solved.value) < 1e-8) ? "out of balance"
                                                                            : NULL);
        free(solved.value);
    }
    scene_free(&scene);
}

/* A solve that is cut short shows what progress it had reported by then. */
static void check_plate_progress(Recipe recipe)
{
    Scene scene = scene_make(recipe);
    for (size_t device = 0; device < device_count; device++) {
        SolverOptions options = {.biharmonic = true, .tolerance = 1e-8};
        Solved whole = solve_on(devices[device], &scene, options);
        const char *fault = whole.error.code[0] ? whole.error.message : NULL;
        for (uint64_t quarters = 1; quarters < 4; quarters++) {
            options.max_iterations = whole.outcome.iterations * quarters / 4;
            Solved part = solve_on(devices[device], &scene, options);
            if (part.progress > 0.99 || fabs(part.progress - (double)quarters / 4) > 0.3)
                fault = "far from the share of the iterations";
            free(part.value);
        }
        report_scene("a plate's progress", &recipe, device, fault);
        free(whole.value);
    }
    scene_free(&scene);
}

/* Between two ends of a slope, a long gap has a tiny residual well before it is straight. */
static void check_long_gap(uint32_t length, double tolerance)
{
    Scene scene = scene_make((Recipe){1, length, 1, FRAME, EVEN, 1, 1, false, 1});
    double *exact = zeroed(length, sizeof *exact);
    scene.roles[1] = scene.roles[length - 2] = ROLE_FIXED;
    for (size_t cell = 0; cell < length; cell++)
        scene.value[cell] = exact[cell] = 7 + 7.0 * (double)cell / length;
    for (size_t device = 0; device < device_count; device++) {
        Solved solved = solve_on(devices[device], &scene,
                                 (SolverOptions){.biharmonic = true, .tolerance = tolerance});
        report_scene("a long biharmonic gap", &scene.recipe, device,
                     solved.error.code[0] ? solved.error.message
                     : !(worst_error(&scene, solved.value, exact) < 10 * tolerance) ? "not straight"
                                                                                    : NULL);
        free(solved.value);
    }
    free(exact);
    scene_free(&scene);
}

/* The only free cell lies between tiny values, next to a huge one or from a huge first guess. */
static void check_extremes(double neighbour, double initial)
{
    Scene scene = scene_make((Recipe){1, 4, 1, FRAME, EVEN, 1, 1, false, 1});
    const double exact[] = {neighbour, 1e-250, 2e-250, 3e-250};
    scene.roles[1] = ROLE_FIXED;
    memcpy(scene.value, exact, sizeof exact);
    for (size_t device = 0; device < device_count; device++) {
        Solved solved = solve_on(devices[device], &scene,
                                 (SolverOptions){.tolerance = 1e-8, .initial = initial});
        report_scene("extreme magnitudes", &scene.recipe, device,
                     worst_error(&scene, solved.value, exact) < MOST_ERROR ? NULL : "other values");
        free(solved.value);
    }
    scene_free(&scene);
}

/* Frees each fixed cell that anchors a region alone, in turn. */
static void check_regions(Recipe recipe)
{
    Scene scene = scene_make(recipe);
    for (size_t device = 0; device < device_count; device++) {
        const char *fault = "no region";
        for (size_t cell = 0, tried = 0; cell < scene.cells && tried < 12; cell++) {
            if (scene.roles[cell] != ROLE_FIXED ||
                role_at(&recipe, recipe.seed, cell % recipe.width, cell / recipe.width) ==
                    ROLE_FIXED)
                continue;
            scene.roles[cell] = ROLE_FREE;
            Solved solved = solve_on(devices[device], &scene, multigrid);
            scene.roles[cell] = ROLE_FIXED;
            free(solved.value);
            char expected[64];
            snprintf(expected, sizeof expected, "cell %zu is in a region", cell);
            fault = strstr(solved.error.message, expected) ? NULL : "another outcome";
            tried += fault ? 12 : 1;
        }
        report_scene("a region without a fixed cell", &recipe, device, fault);
    }
    scene_free(&scene);
}

static void check_shapes(void)
{
    static const uint32_t shapes[][3] = {{1, 37, 1000}, {5, 3, 700}, {2, 190, 2}, {4, 5000, 1},
                                         {1, 1, 2100},  {50, 2, 2},  {3, 2, 1},   {40, 9, 13}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        Recipe recipe = {shapes[i][0], shapes[i][1], shapes[i][2], ONE_POINT, EVEN, 1, 1, true, i};
        check_multigrid(recipe, 10);
        recipe.medium = SPECKLED;
        recipe.contrast = 1e6;
        recipe.dx = 3;
        check_multigrid(recipe, 50);
    }
}

/* On lattices, unequal spacings take hardly more iterations than equal ones. */
static void check_spacings(void)
{
    static const double spacings[] = {1e-4, 0.003, 0.07, 0.3, 2, 10, 30, 1e4};
    for (size_t i = 0; i < COUNT_OF(spacings); i++)
        for (int layout = FRAME; layout <= ONE_POINT; layout++) {
            double dx = spacings[i];
            bool suits_lattices = layout <= HOLES && dx >= 0.07 && dx <= 10;
            check_multigrid((Recipe){1, 120 + layout, 101 + i, layout, EVEN, 1, dx, true, 3},
                            suits_lattices ? 9 : 40);
        }
    check_multigrid((Recipe){3, 3, 900, ONE_POINT, SMOOTH, 10, 0.1, true, 4}, 40);
    check_multigrid((Recipe){3, 190, 3, ONE_POINT, SMOOTH, 10, 5, true, 5}, 40);
}

int main(int count, char **arguments)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    bool is_brief = count > 1 && strcmp(arguments[1], "--brief") == 0;
    devices_configure(&(Settings){.threads = 3, .gpus.all = true});
    Error why;
    devices[0] = devices_cpu();
    devices[1] = devices_pick_gpu(&why);
    device_count = devices[1] ? 2 : 1;

    check_multigrid((Recipe){2, 201, 150, HOLES, EVEN, 1, 1, true, 1}, 9);
    check_multigrid((Recipe){1, 150, 97, RUBBLE, BLOCKS, 1e6, 2, true, 1}, 50);
    check_multigrid((Recipe){2, 4500, 1, FRAME, SMOOTH, 1e3, 1, true, 1}, 12);
    check_biharmonic((Recipe){1, 90, 70, HOLES, EVEN, 1, 1.5, false, 1});
    check_biharmonic((Recipe){1, 41, 50, MAZE, EVEN, 1, 1, false, 3});
    check_multigrid((Recipe){1, 201, 99, HOLES, EVEN, 1, 0.2, true, 1}, 9);
    check_multigrid((Recipe){1, 201, 99, HOLES, SMOOTH, 9, 5, true, 1}, 9);
    check_tiles(is_brief);
    if (is_brief)
        return failures > 0;
    check_shapes();
    for (int layout = 0; layout < LAYOUTS; layout++)
        for (int medium = 0; medium < MEDIA; medium++)
            check_multigrid((Recipe){1, 101 + layout, 110 + medium, layout, medium,
                                     (layout + medium) % 3 ? 1e6 : 1e12, 1, layout != POINTS, 2},
                            layout < RUBBLE && medium == EVEN ? 9 : 50);
    check_spacings();
    check_biharmonic((Recipe){1, 80, 81, POINTS, EVEN, 1, 1, false, 2});
    check_biharmonic((Recipe){1, 300, 1, FRAME, EVEN, 1, 1, false, 4});
    check_plate_progress((Recipe){1, 90, 70, HOLES, EVEN, 1, 1.5, false, 1});
    check_plate_progress((Recipe){1, 40, 30, RUBBLE, EVEN, 1, 1, false, 5});
    check_plate_progress((Recipe){1, 80, 81, POINTS, EVEN, 1, 1, false, 2});
    check_long_gap(300, 1e-3);
    check_long_gap(10000, 1e-4);
    check_extremes(1e300, 0);
    check_extremes(0, 1e100);
    check_regions((Recipe){1, 60, 50, RUBBLE, EVEN, 1, 1, false, 5});
    return failures > 0;
}
