#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "pg/graph/places.h"
#include "utils/array.h"
#include "utils/geo_decls.h"
#include "utils/rel.h"

StaticAssertDecl(sizeof(Point) == POINT_BYTES, "points are sent as they are stored");

static const Role geometry_role = {"geometry",
                                   USUALLY("geom", "geometry", "the_geom", "wkb_geometry", "wkb",
                                           "geog", "geom_way", "way", "shape", "path")};

void list_place_options(Option options[PLACE_OPTION_COUNT])
{
    static const char *const targets[] = {[SNAP_TO_MAIN] = "main", [SNAP_TO_ANY] = "any", NULL};
    static const char *const kinds[] = {[COORDINATES_AUTO] = "auto",
                                        [COORDINATES_DEGREES] = "degrees",
                                        [COORDINATES_PLANAR] = "planar",
                                        NULL};
    options[PLACE_NEGATIVE] = negative_option;
    options[PLACE_ONEWAY] = oneway_option;
    options[PLACE_SNAP] = (Option){"snap", CHOICE(targets)};
    options[PLACE_MAX_GAP] = (Option){"max_gap", REAL(INFINITY, 0, INFINITY)};
    options[PLACE_COORDINATES] = (Option){"coordinates", CHOICE(kinds)};
}

/* Text may hold a geometry too, but only a name can say so. */
static bool is_geometry_type(Oid type)
{
    return type == PATHOID || type == BYTEAOID || OidIsValid(postgis_cast_to_bytes(type));
}

static AttrNumber find_geometry(const InputTable *table, NullableDatum name)
{
    AttrNumber found = name.isnull ? find_typed_role(table, &geometry_role, is_geometry_type)
                                   : require_role(table, &geometry_role, name);
    if (!found)
        return require_only_column(table, &geometry_role, is_geometry_type, "geometry",
                                   "Name one with geometry_column, or pass a view that makes a "
                                   "line of each edge, as a PostGIS geometry or a path.");
    Oid type = column_type(table, found);
    if (!is_geometry_type(type) && !type_is_string(type))
        refuse_role_type(table, &geometry_role, found,
                         "a PostGIS geometry or geography, a path, or WKB as bytea or text", NULL);
    return found;
}

PlaceParameters network_open(Network *network, const Call *call, const Option *options,
                             bool adds_costs)
{
    InputTable *edges = &network->edges;
    *edges = argument_table(call, "edges");
    EdgeNeeds needs = {COLUMN_INTEGER, adds_costs, .shows_ids = true, .has_places = true};
    PlaceParameters asked = {
        layout_of_edges(call, edges, needs, true, &options[PLACE_NEGATIVE], &options[PLACE_ONEWAY]),
        options[PLACE_COORDINATES].choice,
        {options[PLACE_SNAP].choice, options[PLACE_MAX_GAP].number}};

    /* A job closes each of its tables, so the relation is opened again. */
    InputTable *lines = &network->lines;
    *lines = (InputTable){source_of_relation(RelationGetRelid(edges->source.relation)), edges->keys,
                          .is_in_any_order = true};
    const int shared[] = {[LINE_SOURCE] = EDGE_SOURCE,
                          [LINE_TARGET] = EDGE_TARGET,
                          [LINE_ID] = asked.layout.id_column};
    for (size_t i = 0; i < lengthof(shared); i++)
        column_add(lines, COLUMN_INTEGER, edges->columns.items[shared[i]].attribute);
    column_add(lines, COLUMN_GEOMETRY, find_geometry(edges, argument(call, "geometry_column")));
    return asked;
}

uint32_t append_points(StringInfo value, const Call *call, const char *name)
{
    ArrayType *array = DatumGetArrayTypeP(argument_required(call, name));
    if (ARR_ELEMTYPE(array) != POINTOID)
        refuse_declaration();
    int count = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
    if (count > MAX_POINTS)
        ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
                errmsg("%s has %d points, and may have at most %d", name, count, MAX_POINTS),
                errhint("Split it over several calls."));
    char *next = append_space(value, count * sizeof(Point));
    const Point *stored = (const Point *)ARR_DATA_PTR(array);
    const bits8 *present = ARR_NULLBITMAP(array);
    for (int i = 0; i < count; i++, next += sizeof(Point)) {
        CHECK_FOR_INTERRUPTS();
        bool is_null = present && att_isnull(i, present);
        Point point = is_null ? (Point){NAN, NAN} : *stored++;
        if (!is_null && !(isfinite(point.x) && isfinite(point.y)))
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("element %d of %s is (%s,%s), which is no place", i + 1, name,
                           spell_real(point.x).text, spell_real(point.y).text),
                    errhint("Leave it out. Except as a stop of a route, it may also be NULL."));
        memcpy(next, &point, sizeof point);
    }
    return count;
}
