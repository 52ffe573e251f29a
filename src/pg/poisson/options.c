#include "postgres.h"

#include <float.h>

#include "pg/arguments/options.h"
#include "pg/poisson/options.h"

#define DEFAULT_OVERLAP 4

enum {
    METHOD,
    TOLERANCE,
    MAX_ITERATIONS,
    DX,
    DY,
    INITIAL,
    TILE,
    OVERLAP,
    SUB_ITERATIONS,
    FILL,
    CLAMP,
    NODATA,
    ABSENT, /* last, since arrays go without it */
    OPTION_COUNT
};

typedef enum Fill { FILL_HARMONIC, FILL_BIHARMONIC, FILL_SPLINE } Fill;

static const char *const methods[] = {"auto", POISSON_METHOD_NAMES, NULL};
static const char *const fills[] = {"harmonic", "biharmonic", "spline", NULL};
static const char *const clamps[] = {"auto", "none", "rim", "data", NULL}; /* then as in Clamp */
static const char *const absences[] = {"error", "wall", "solve", NULL};

static const Option defaults[OPTION_COUNT] = {
    [METHOD] = {"method", CHOICE(methods)},
    [TOLERANCE] = {"tolerance", REAL(1e-8, LEAST_TOLERANCE, 1), .excludes_most = true},
    [MAX_ITERATIONS] = {"max_iterations", WHOLE(0, 1, 1e12)},
    [DX] = {"dx", REAL(0, LEAST_SPACING, MOST_SPACING)},
    [DY] = {"dy", REAL(0, LEAST_SPACING, MOST_SPACING)},
    [INITIAL] = {"initial", REAL(0, -MOST_INITIAL, MOST_INITIAL)},
    [TILE] = {"tile", WHOLE(32, 2, MAX_TILE_1D)},
    [OVERLAP] = {"overlap", WHOLE(0, 0, MAX_TILE_1D - 2)},
    [SUB_ITERATIONS] = {"sub_iterations", WHOLE(0, 1, MAX_SUB_ITERATIONS)},
    [FILL] = {"fill", CHOICE(fills)},
    [CLAMP] = {"clamp", CHOICE(clamps)},
    [NODATA] = {"nodata", OPTION_JSON},
    [ABSENT] = {"absent", CHOICE(absences)},
};

static const OptionHint table_options[] = {
    {"absent", "An array has no absent cells. A conductivity of 0 closes a cell."}, {NULL, NULL}};

static double nodata_number(const Option *option)
{
    static const struct {
        const char *name;
        double number;
    } named[] = {{"NaN", NAN}, {"Infinity", INFINITY}, {"-Infinity", -INFINITY}};
    JsonbValue *value = option->json;
    for (size_t i = 0; value->type == jbvString && i < lengthof(named); i++)
        if (pg_strcasecmp(option_text(option, value), named[i].name) == 0)
            return named[i].number;
    if (value->type != jbvNumeric)
        option_refuse(option, value, "Use a number, \"NaN\", \"Infinity\" or \"-Infinity\".");
    return option_number(&(Option){option->key, .least = -DBL_MAX, .most = DBL_MAX}, value);
}

/* A raster's metadata gives JSON null if it has no nodata value. The cells may have passed through
 * float4, so the value is also matched as float4 rounds it. */
static NoData parse_nodata(const Option *option)
{
    if (!option->given || option->json->type == jbvNull)
        return (NoData){0};
    double exact = nodata_number(option);
    float narrowed = (float)exact;
    return (NoData){true, exact, isnormal(narrowed) ? narrowed : exact};
}

static uint32_t parse_overlap(const Option *option, uint32_t tile)
{
    uint32_t most = (tile - 1) / 2 * 2;
    uint32_t overlap = option->given ? (uint32_t)option->number : Min(DEFAULT_OVERLAP, most);
    if (overlap % 2 != 0 || overlap > most)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("invalid value for option \"overlap\": %u", overlap),
                errhint("With a tile of %u, use an even number from 0 to %u.", tile, most));
    return overlap;
}

static void check_plate(Fill fill, uint32_t method, bool has_source)
{
    if (has_source)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("%s fill takes no source", fills[fill]),
                errhint("Leave it out, with source_column => '' for a table, or set the option "
                        "\"fill\" to \"harmonic\"."));
    if (method != POISSON_MULTIGRID)
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("method \"%s\" cannot do a %s fill", methods[method + 1], fills[fill]),
            errhint(
                "Use \"multigrid\", which is the default, or set the option \"fill\" to \"harmonic\"."));
}

/* A biharmonic fill is meant to rise above its rim. But what goes into a band must fit there. */
static Clamp choose_clamp(const Option *option, Fill fill, bool fills_voids)
{
    if (option->choice > 0)
        return option->choice - 1;
    if (fill != FILL_BIHARMONIC)
        return CLAMP_RIM;
    return fills_voids ? CLAMP_DATA : CLAMP_NONE;
}

GridOptions grid_options_parse(NullableDatum argument, bool fills_voids, bool has_source,
                               uint32_t *absent)
{
    Option options[OPTION_COUNT];
    memcpy(options, defaults, sizeof options);
    options_parse(argument, options, absent ? OPTION_COUNT : ABSENT, table_options);
    if (absent)
        *absent = options[ABSENT].choice;
    Fill fill = fills_voids && !options[FILL].given ? FILL_SPLINE : options[FILL].choice;
    uint32_t tile = (uint32_t)options[TILE].number;
    SolverOptions solver = {.method = options[METHOD].choice == 0 ? POISSON_MULTIGRID
                                                                  : options[METHOD].choice - 1,
                            .biharmonic = fill != FILL_HARMONIC,
                            .tolerance = options[TOLERANCE].number,
                            .initial = options[INITIAL].number,
                            .max_iterations = (uint64_t)options[MAX_ITERATIONS].number,
                            .tile = tile,
                            .overlap = parse_overlap(&options[OVERLAP], tile),
                            .sub_iterations = (uint32_t)options[SUB_ITERATIONS].number,
                            .clamp = choose_clamp(&options[CLAMP], fill, fills_voids),
                            .is_taut = fill == FILL_SPLINE};
    if (solver.biharmonic)
        check_plate(fill, solver.method, has_source);
    return (GridOptions){solver, options[DX].number, options[DY].number,
                         parse_nodata(&options[NODATA]),
                         options[NODATA].given && options[NODATA].json->type == jbvNull};
}

SurfaceParameters surface_options_parse(NullableDatum argument)
{
    Option options[] = {{"tension", REAL(0, 0, 1)},
                        defaults[TOLERANCE],
                        defaults[MAX_ITERATIONS],
                        defaults[NODATA]};
    options_parse(argument, options, lengthof(options), NULL);
    const Option *nodata = &options[3];
    return (SurfaceParameters){.tension = options[0].number,
                               .tolerance = options[1].number,
                               .max_iterations = (uint64_t)options[2].number,
                               .nodata = parse_nodata(nodata),
                               .trusts_values = nodata->given && nodata->json->type == jbvNull};
}

void require_both_spacings(const GridOptions *options, bool is_in_degrees)
{
    if ((options->dx > 0) == (options->dy > 0))
        return;
    Spelling given = spell_real(Max(options->dx, options->dy));
    ereport(
        ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
        errmsg("option \"%s\" is given without \"%s\", for a grid of two dimensions",
               options->dx > 0 ? "dx" : "dy", options->dx > 0 ? "dy" : "dx"),
        is_in_degrees
            ? errhint("Leave it out, and longitudes and latitudes are measured on the ground.")
            : errhint("Give both in the same unit. For square cells, pass options => '{\"dx\": %s, "
                      "\"dy\": %s}'.",
                      given.text, given.text));
}
