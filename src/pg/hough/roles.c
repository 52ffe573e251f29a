#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "hough/parameters.h"
#include "pg/arguments/arguments.h"
#include "pg/hough/roles.h"
#include "utils/builtins.h"
#include "utils/syscache.h"

static const char *const image_names[] = {"image", "picture", "photo", "img", "frame", NULL};
static const char *const x_names[] = {"x", "easting", NULL};
static const char *const y_names[] = {"y", "northing", NULL};
static const char *const angle_names[] = {"angle", "normal", NULL};

static const Role image_role = {"image", image_names};
static const Role point_roles[POINT_COLUMNS] = {
    {"x", x_names}, {"y", y_names}, {"angle", angle_names}};

static AttrNumber find_image_column(const Discovery *discovery, AttrNumber id)
{
    Discovery candidates = {.source = discovery->source};
    FOR_EACH_FREE_COLUMN (attribute, discovery)
        if (attribute == id || !column_can_be(discovery, attribute, COLUMN_BYTES))
            candidates.taken = bms_add_member(candidates.taken, attribute);
    AttrNumber found = column_by_usual_name(&candidates, &image_role);
    if (found)
        return found;
    FOR_EACH_FREE_COLUMN (attribute, &candidates)
        found = sole_candidate(&candidates, &image_role, found, attribute);
    if (!found)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                errmsg("%s has no column of images", discovery->source->label),
                errdetail_columns(discovery),
                errhint("Images are bytea. A view can make them of other types, with "
                        "pg_read_binary_file, lo_get or decode."));
    return found;
}

void take_scanned_columns(Discovery *discovery, const NullableDatum *names)
{
    const char *name = argument_text_or_null(names[IMAGE_NAME]);
    AttrNumber id = require_id_column(discovery, argument_text_or_null(names[ID_NAME]));
    column_take(discovery, &image_role, COLUMN_BYTES,
                name ? column_from_argument(discovery, &image_role, name)
                     : find_image_column(discovery, id));
    if (id)
        take_key_column(discovery, id, COLUMN_TEXT);
}

static bool is_postgis_type(Oid type)
{
    HeapTuple entry = SearchSysCache1(TYPEOID, ObjectIdGetDatum(type));
    if (!entry)
        return false;
    const char *name = NameStr(((Form_pg_type)GETSTRUCT(entry))->typname);
    bool is_postgis = strcmp(name, "geometry") == 0 || strcmp(name, "geography") == 0;
    ReleaseSysCache(entry);
    return is_postgis;
}

/* NULL unless the column holds both coordinates in one value. */
static const char *hint_to_split(const Discovery *discovery, AttrNumber attribute)
{
    Oid type = column_type(discovery, attribute);
    const char *name = quote_identifier(column_name(discovery, attribute));
    if (type == POINTOID)
        return psprintf("Pass a view with %s[0] AS x, %s[1] AS y.", name, name);
    if (is_postgis_type(type))
        return psprintf("Pass a view with ST_X(%s::geometry) AS x, ST_Y(%s::geometry) AS y, in a "
                        "projection that has the same unit on both axes.",
                        name, name);
    return NULL;
}

static void refuse_coordinate(const Discovery *discovery, const Role *role, const char *hint)
{
    FOR_EACH_FREE_COLUMN (attribute, discovery)
        hint = hint ? hint : hint_to_split(discovery, attribute);
    ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
            errmsg("%s has no %s column of numbers", discovery->source->label, role->name),
            errdetail_columns(discovery),
            hint ? errhint("%s", hint) : errhint("Name one with %s_column.", role->name));
}

static void take_columns(Discovery *discovery, const NullableDatum *names, bool names_are_optional)
{
    AttrNumber found[POINT_COLUMNS] = {0};
    bool named[POINT_COLUMNS];
    /* The named ones come first, so that the usual names pass over them. */
    Discovery rest = {.source = discovery->source};
    for (int i = 0; i < POINT_COLUMNS; i++) {
        const Role *role = &point_roles[i];
        const char *name = argument_text_or_null(names[i]);
        named[i] = name && (!*name || !names_are_optional || column_named(discovery, role, name));
        if (named[i] && *name)
            found[i] = column_from_argument(discovery, role, name);
        rest.taken = bms_add_member(rest.taken, found[i]);
    }
    for (int i = 0; i < POINT_COLUMNS; i++) {
        const Role *role = &point_roles[i];
        if (!named[i])
            found[i] = column_by_usual_name(&rest, role);
        const char *hint = found[i] ? hint_to_split(discovery, found[i]) : NULL;
        if (i != POINT_ANGLE && (!found[i] || hint))
            refuse_coordinate(discovery, role, hint);
        if (!found[i])
            continue;
        int place = column_take(discovery, role, COLUMN_REAL, found[i]);
        discovery->list.columns[place].is_required = i != POINT_ANGLE;
    }
}

void take_point_columns(Discovery *discovery, const NullableDatum *names)
{
    take_columns(discovery, names, false);
}

void take_template_columns(Discovery *discovery, const NullableDatum *names)
{
    take_columns(discovery, names, true);
}
