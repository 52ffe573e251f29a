#include "postgres.h"

#include "catalog/pg_type.h"
#include "hough/parameters.h"
#include "pg/arguments/roles.h"
#include "pg/hough/roles.h"
#include "utils/builtins.h"

static const Role image_role = {"image", USUALLY("image", "picture", "photo", "img", "frame")};
static const Role point_roles[POINT_COLUMNS] = {
    {"x", USUALLY("x", "easting"), " of numbers"},
    {"y", USUALLY("y", "northing"), " of numbers"},
    {"angle", USUALLY("angle", "normal")},
};

static bool is_bytea(Oid type)
{
    return type == BYTEAOID;
}

static AttrNumber find_image_column(const InputTable *table, AttrNumber id, NullableDatum name)
{
    if (!name.isnull)
        return require_role(table, &image_role, name);
    InputTable candidates = whole_table(table);
    column_set_aside(&candidates, id);
    AttrNumber found = find_typed_role(&candidates, &image_role, is_bytea);
    if (found)
        return found;
    return require_only_column(&candidates, &image_role, is_bytea, "images",
                               "Images are bytea. A view can make them of other types, with "
                               "pg_read_binary_file, lo_get or decode.");
}

void take_scanned_columns(InputTable *table, const Call *call)
{
    AttrNumber id = require_id_column(table, argument(call, "id_column"));
    take_role(table, &image_role, COLUMN_BYTES,
              find_image_column(table, id, argument(call, "image_column")));
    column_add_key(table, COLUMN_TEXT, id);
}

/* NULL unless the column holds both coordinates in one value. */
static const char *hint_to_split(const InputTable *table, AttrNumber attribute)
{
    Oid type = column_type(table, attribute);
    const char *name = quote_identifier(column_name(table, attribute));
    if (type == POINTOID)
        return psprintf("Pass a view with %s[0] AS x, %s[1] AS y.", name, name);
    if (type_is_postgis(type))
        return psprintf("Pass a view with ST_X(%s::geometry) AS x, ST_Y(%s::geometry) AS y, in a "
                        "projection that has the same unit on both axes.",
                        name, name);
    return NULL;
}

static AttrNumber require_coordinate(const InputTable *table, const Role *role, AttrNumber found)
{
    const char *hint = found ? hint_to_split(table, found) : NULL;
    if (found && !hint)
        return found;
    InputTable whole = whole_table(table);
    FOR_EACH_FREE_COLUMN (attribute, &whole)
        hint = hint ? hint : hint_to_split(table, attribute);
    refuse_missing_role(table, role, hint);
}

static void take_named_columns(InputTable *table, const NullableDatum *names)
{
    set_aside_named_roles(table, point_roles, names, POINT_COLUMNS);
    AttrNumber axes[2];
    find_pair_of_roles(table, point_roles, names, axes);
    for (int axis = POINT_X; axis <= POINT_Y; axis++) {
        AttrNumber found = require_coordinate(table, &point_roles[axis], axes[axis]);
        column_skip_nulls(table, take_role(table, &point_roles[axis], COLUMN_REAL, found));
    }
    const Role *angle = &point_roles[POINT_ANGLE];
    take_role(table, angle, COLUMN_REAL, find_role(table, angle, names[POINT_ANGLE]));
}

void take_point_columns(InputTable *table, const Call *call)
{
    take_named_columns(table, role_arguments(call, point_roles, POINT_COLUMNS));
}

void take_template_columns(InputTable *table, const Call *call)
{
    const NullableDatum *names = role_arguments(call, point_roles, POINT_COLUMNS);
    NullableDatum own_names[POINT_COLUMNS];
    for (int i = 0; i < POINT_COLUMNS; i++) {
        const char *name = argument_text_or_null(names[i]);
        own_names[i] = names[i];
        own_names[i].isnull = !name || (*name && !column_named(table, &point_roles[i], name));
    }
    take_named_columns(table, own_names);
}
