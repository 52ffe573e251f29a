/*
 * XGBoost has one kind of split on a number: it rounds the value to float32, and compares. Two of
 * ours cannot be put that way, so each is moved to an extra feature, a small whole number that the
 * user computes from the column.
 *
 * - A split on a time's hour, weekday or month is moved to that part.
 * - A split that needs all of float8, such as one between two seconds of a day, is moved to the
 *   value's bin: how many of such splits' thresholds it has reached. That is exact for every value.
 *   Subtracting an origin would not be, as float32 has too few digits for a week in milliseconds.
 *
 * An attribute lists the extra features as JSON, both for the user's program and for an import,
 * which moves the splits back.
 */
#include "gbdt/exchange/xgboost_extras.h"

#include "common/merge_sort.h"
#include "common/ordering.h"

#define EXTRAS_IN_NOTICE 20

static const char *kind_name(ExtraKind kind)
{
    return kind == EXTRA_BIN ? "bin" : time_part_name((DerivedKind)kind);
}

/* Levels count from 1, but people count hours from 0. */
static int level_offset(ExtraKind kind)
{
    return kind == EXTRA_HOUR;
}

/* What one split needs. */
typedef struct Need {
    uint32_t source;
    ExtraKind kind; /* EXTRA_KINDS for nothing */
    double cut;
} Need;

/* XGBoost takes no value beyond float32's range, so an infinite threshold serves as it is. */
static Need need_of(const Model *model, const TreeNode *node)
{
    if (node->kind == NODE_PRECISE && isfinite(node->value))
        return (Need){node->feature, EXTRA_BIN, node->value};
    if (node->kind == NODE_LEVEL && model->derived[node->derived].kind != DERIVED_LOOKUP)
        return (Need){node->feature, (ExtraKind)model->derived[node->derived].kind, 0};
    return (Need){.kind = EXTRA_KINDS};
}

static int compare_needs(const void *left, const void *right)
{
    const Need *a = left;
    const Need *b = right;
    return COMPARE_OR(a->source, b->source, COMPARE_OR(a->kind, b->kind, COMPARE(a->cut, b->cut)));
}

static int compare_to_need(const Extra *extra, Need need)
{
    return COMPARE_OR(extra->source, need.source, COMPARE(extra->kind, need.kind));
}

static Need *sorted_needs(Attempt *attempt, const Model *model, size_t *count)
{
    *count = 0;
    FOR_EACH_NODE (node, model)
        *count += need_of(model, node).kind != EXTRA_KINDS;
    Need *needs = ATTEMPT_ARRAY(attempt, Need, *count);
    Need *next = needs;
    FOR_EACH_NODE (node, model)
        if (need_of(model, node).kind != EXTRA_KINDS)
            *next++ = need_of(model, node);
    merge_sort(needs, ATTEMPT_ARRAY(attempt, Need, *count), *count, sizeof *needs, compare_needs);
    return needs;
}

Extras extras_of_model(Attempt *attempt, const Model *model)
{
    size_t count;
    const Need *needs = sorted_needs(attempt, model, &count);
    Extras extras = {ATTEMPT_ARRAY(attempt, Extra, count), 0, model_feature_count(model)};
    double *cuts = ATTEMPT_ARRAY(attempt, double, count);
    for (size_t i = 0; i < count; i++) {
        allow_cancel();
        if (i == 0 || compare_to_need(&extras.items[extras.count - 1], needs[i]) != 0)
            extras.items[extras.count++] = (Extra){needs[i].source, needs[i].kind, cuts + i, 0};
        else if (needs[i].cut == needs[i - 1].cut)
            continue;
        Extra *extra = &extras.items[extras.count - 1];
        if (extra->kind == EXTRA_BIN)
            extra->cuts[extra->cut_count++] = needs[i].cut;
        if (extra->cut_count > MAX_CATEGORY_CODE || extras.count > MAX_FEATURES - extras.first)
            GIVE_UP(attempt, SQLSTATE_LIMIT_EXCEEDED, "Cast the columns to real, and train again.",
                    "too many splits are finer than XGBoost's float32");
    }
    return extras;
}

void extras_move_split(const Extras *extras, const Model *model, TreeNode *node)
{
    Need need = need_of(model, node);
    if (need.kind == EXTRA_KINDS)
        return;
    uint32_t place = 0;
    BISECT(place, extras->count, middle, compare_to_need(&extras->items[middle], need) < 0);
    const Extra *extra = &extras->items[place];
    uint32_t reached = 0;
    BISECT(reached, extra->cut_count, middle, extra->cuts[middle] <= need.cut);
    node->kind = NODE_ROUNDED;
    node->feature = extras->first + place;
    node->value = need.kind == EXTRA_BIN ? reached : node->value - level_offset(need.kind);
}

Names extras_add_names(Attempt *attempt, const Extras *extras, Names names)
{
    if (names.count == 0 || extras->count == 0)
        return names;
    NameIndex taken = attempt_name_index(attempt, names);
    Names all = {ATTEMPT_ARRAY(attempt, const char *, names.count + extras->count), names.count};
    memcpy(all.items, names.items, names.count * sizeof *all.items);
    for (const Extra *extra = extras->items; extra < extras->items + extras->count; extra++) {
        char *name =
            attempt_format(attempt, "%s_%s", names.items[extra->source], kind_name(extra->kind));
        for (allow_cancel(); name_index_find(&taken, name, strlen(name)) >= 0; allow_cancel())
            name = attempt_format(attempt, "%s_", name);
        all.items[all.count++] = name;
    }
    return all;
}

void extras_write(JsonWriter *writer, const Extras *extras)
{
    if (extras->count == 0)
        return;
    JsonWriter list = {.attempt = writer->attempt};
    json_open(&list, NULL, '[');
    for (const Extra *extra = extras->items; extra < extras->items + extras->count; extra++) {
        json_open(&list, NULL, '{');
        json_put_integer(&list, "source", extra->source);
        json_put_string(&list, "kind", kind_name(extra->kind));
        if (extra->kind == EXTRA_BIN)
            JSON_PUT_ARRAY(&list, "cuts", extra->cut_count, json_put_double, extra->cuts[i]);
        json_close(&list, '}');
    }
    json_close(&list, ']');
    json_put_string(writer, EXTRAS_ATTRIBUTE, json_written(&list));
}

static const char *description(Attempt *attempt, const Extra *extra, const Model *model)
{
    static const char *const ranges[] = {[EXTRA_HOUR] = "from 0 to 23",
                                         [EXTRA_WEEKDAY] = "from 1 for Monday to 7",
                                         [EXTRA_MONTH] = "from 1 to 12"};
    const Field *field = model_field_of(model, extra->source);
    const char *column = field_is_list(field->kind)
                             ? attempt_format(attempt, "%.64s[%u]", field->name,
                                              field_subscript(field, extra->source))
                             : field->name;
    if (extra->kind == EXTRA_BIN)
        return attempt_format(attempt, "how many of its %u \"cuts\" are at most \"%.80s\"%s",
                              extra->cut_count, column,
                              field_is_time(field->kind) ? " in seconds since 1970" : "");
    return attempt_format(attempt, "the %s of \"%.80s\"%s, %s", kind_name(extra->kind), column,
                          field->kind == FIELD_LOCAL_TIME ? "" : " in UTC", ranges[extra->kind]);
}

void extras_describe(Attempt *attempt, const Extras *extras, const Model *model, Names names,
                     Diagnostics *diagnostics)
{
    if (extras->count == 0)
        return;
    const char *lines = "";
    for (uint32_t i = 0; i < LESSER(extras->count, EXTRAS_IN_NOTICE); i++) {
        uint32_t feature = extras->first + i;
        const char *name =
            names.count ? attempt_format(attempt, ", \"%.80s\",", names.items[feature]) : "";
        lines = attempt_format(attempt, "%sFeature %u%s is %s.\n", lines, feature, name,
                               description(attempt, &extras->items[i], model));
    }
    diagnostics->notice_detail =
        attempt_format(attempt, "%s%sAn extra feature is missing where its column is.", lines,
                       extras->count > EXTRAS_IN_NOTICE ? "More follow. " : "");
    diagnostics->notice =
        error_make(SQLSTATE_SUCCESS, "XGBoost must be given %u extra %s after the model's %u",
                   extras->count, extras->count == 1 ? "feature" : "features", extras->first);
    error_hint(&diagnostics->notice,
               "The file's attribute \"%s\" lists them as JSON. The manual's page on XGBoost has a "
               "function that adds them.",
               EXTRAS_ATTRIBUTE);
}

static bool read_extra(Attempt *attempt, Json entry, const Model *schema, Extra *extra)
{
    Json source, kind, cuts;
    JSON_FIND(entry, {"source", &source}, {"kind", &kind}, {"cuts", &cuts});
    extra->source = json_integer(source, 0, MAX_FEATURES);
    const char *name = json_string(kind);
    while (extra->kind < EXTRA_KINDS && strcmp(name, kind_name(extra->kind)) != 0)
        extra->kind++;
    extra->cut_count = json_count(cuts);
    extra->cuts = ATTEMPT_ARRAY(attempt, double, extra->cut_count);
    Json cut = cuts.is_there ? json_first(cuts) : cuts;
    for (uint32_t i = 0; i < extra->cut_count; i++, cut = json_next(cut))
        if (!((extra->cuts[i] = json_double(cut)) > (i ? extra->cuts[i - 1] : -INFINITY)))
            return false;
    if (extra->kind == EXTRA_KINDS || extra->source >= model_feature_count(schema))
        return false;
    FieldKind column = model_field_of(schema, extra->source)->kind;
    return extra->kind == EXTRA_BIN ? !field_is_categorical(column) : field_is_time(column);
}

bool extras_read(Attempt *attempt, Json attribute, const Model *schema, Extras *extras)
{
    *extras = (Extras){.first = model_feature_count(schema)};
    if (!attribute.is_there)
        return true;
    Json list = json_parse_string(attribute);
    extras->items = ATTEMPT_ARRAY(attempt, Extra, json_count(list));
    for (Json entry = json_first(list); entry.is_there; entry = json_next(entry))
        if (!read_extra(attempt, entry, schema, &extras->items[extras->count++]))
            return false;
    return true;
}

/* NULL for a leaf, or a split on another feature. */
static const Extra *extra_of(const Extras *extras, const TreeNode *node)
{
    bool is_extra = node->kind != NODE_LEAF && node->feature >= extras->first;
    return is_extra ? &extras->items[node->feature - extras->first] : NULL;
}

/* If training went on in XGBoost, it may have made splits that no split on the source matches. */
bool extras_can_fold(const Extras *extras, const Model *model)
{
    FOR_EACH_NODE (node, model) {
        const Extra *extra = extra_of(extras, node);
        if (extra &&
            (node->kind != NODE_ROUNDED ||
             (extra->kind == EXTRA_BIN ? node->value > extra->cut_count : node->missing_right)))
            return false;
    }
    return true;
}

void extras_fold(Attempt *attempt, const Extras *extras, Model *model)
{
    uint32_t *places = ATTEMPT_ARRAY(attempt, uint32_t, extras->count);
    model->derived = ATTEMPT_ARRAY(attempt, Derived, extras->count);
    for (uint32_t i = 0; i < extras->count; i++) {
        allow_cancel();
        const Extra *extra = &extras->items[i];
        places[i] = model->derived_count;
        if (extra->kind != EXTRA_BIN)
            model->derived[model->derived_count++] =
                (Derived){.kind = (DerivedKind)extra->kind, .source = extra->source};
    }
    FOR_EACH_NODE (node, model) {
        const Extra *extra = extra_of(extras, node);
        if (!extra)
            continue;
        double least_right = ceil(node->value);
        node->feature = extra->source;
        node->kind = extra->kind == EXTRA_BIN ? NODE_PRECISE : NODE_LEVEL;
        if (extra->kind == EXTRA_BIN) {
            node->value = least_right < 1 ? -INFINITY : extra->cuts[(uint32_t)least_right - 1];
        } else {
            node->derived = places[extra - extras->items];
            node->value =
                LESSER(GREATER(least_right + level_offset(extra->kind), 1), MAX_LEVELS - 1);
        }
    }
}
