#include "postgres.h"

#include "catalog/pg_type.h"
#include "pg/poisson/columns.h"
#include "utils/builtins.h"

const Role grid_roles[GRID_COLUMNS] = {
    {"x", USUALLY("x", "lon", "lng", "longitude", "easting", "col", "column")},
    {"y", USUALLY("y", "lat", "lat", "latitude", "northing", "row", "row")},
    {"value", USUALLY("value", "val", "z", "elevation", "elev", "height", "temperature", "head")},
    {"source", USUALLY("source")},
    {"conductivity", USUALLY("conductivity")},
    {.name = "grid"},
};

void refuse_missing_column(const InputTable *table, int role)
{
    const char *hint = NULL;
    FOR_EACH_FREE_COLUMN (attribute, table) {
        Oid type = column_type(table, attribute);
        if (role < AXES && (type == POINTOID || type_is_postgis(type))) {
            const char *name = quote_identifier(column_name(table, attribute));
            hint = psprintf(type == POINTOID ? "Pass a view that has %s[0] AS x and %s[1] AS y."
                                             : "Pass a view that has ST_X(%s::geometry) AS x and "
                                               "ST_Y(%s::geometry) AS y.",
                            name, name);
            hint = psprintf("%s If they are degrees, call them lon and lat.", hint);
            break;
        }
    }
    refuse_missing_role(table, &grid_roles[role], hint);
}

bool names_are_degrees(const InputTable *table, const char *x, const char *y,
                       const char *for_a_plane)
{
    const char *const *longitudes = NAMES("lon", "lons", "lng", "long", "longitude", "longitudes");
    const char *const *latitudes = NAMES("lat", "lats", "latitude", "latitudes");
    if (has_word(x, longitudes) && has_word(y, latitudes))
        return true;
    if (has_word(x, longitudes) || has_word(y, latitudes) || has_word(y, longitudes) ||
        has_word(x, latitudes))
        ereport(
            ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
            errmsg("could not tell whether \"%s\" and \"%s\" of %s are a longitude and a latitude",
                   x, y, table->source.label),
            errhint("If they are, call them lon and lat in a view, with the longitude as x. If "
                    "not, %s.",
                    for_a_plane));
    return false;
}
