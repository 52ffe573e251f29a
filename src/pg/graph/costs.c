/*
 * Tables name their costs in many ways. A column is taken only if its name leaves no doubt, because
 * a wrong guess would give wrong routes silently. Otherwise the error says what to pass.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "pg/graph/costs.h"
#include "pg/read/sample.h"
#include "utils/builtins.h"
#include "utils/formatting.h"

#define REVERSE_PREFIX "reverse_"

const Role cost_role = {"cost",
                        USUALLY("cost", "weight", "length", "distance", "w", "dist", "len")};
const Role reverse_cost_role = {.name = "reverse_cost"};
const Role oneway_role = {"oneway", USUALLY("oneway", "one_way", "is_oneway", "is_one_way")};

static const char *const measure_words[] = {
    "cost",  "weight", "length", "distance", "time",   "duration", "seconds", "minutes",
    "hours", "km",     "miles",  "meters",   "metres", "price",    "fare",    NULL};

static bool can_be_cost(Oid type)
{
    return type_is_number(type) || type == INTERVALOID;
}

bool may_be_cost(const InputTable *table, AttrNumber attribute)
{
    Oid type = column_type(table, attribute);
    return type == INTERVALOID ||
           (type_is_number(type) && has_word(column_name(table, attribute), measure_words));
}

int take_cost(InputTable *table, const Role *role, AttrNumber attribute)
{
    if (attribute && column_type(table, attribute) == INTERVALOID)
        return column_add(table, COLUMN_REAL, attribute);
    return take_role(table, role, COLUMN_REAL, attribute);
}

static __attribute__((noreturn)) void refuse_unit_costs(const InputTable *table, const char *advice)
{
    refuse_missing_role(table, &cost_role,
                        psprintf("%s, or pass cost_column => '' for a cost of 1.", advice));
}

/* NULL unless an expression would make a cost of the column. */
static const char *cost_expression(const InputTable *table, AttrNumber attribute)
{
    const char *name = column_name(table, attribute);
    const char *quoted = quote_identifier(name);
    Oid type = column_type(table, attribute);
    if (type == MONEYOID)
        return psprintf("%s::numeric AS cost", quoted);
    if (type == TIMEOID)
        return psprintf("%s::interval AS cost", quoted);
    if (type_is_number_array(type))
        return psprintf("%s[1] AS cost", quoted);
    if (type == PATHOID || type == LSEGOID)
        return psprintf("length(%s) AS cost", quoted);
    /* Without PostGIS, a loader leaves a geometry as bytes or as text. */
    if (type_is_postgis(type) ||
        ((type == BYTEAOID || type_is_string(type)) &&
         is_one_of(name, NAMES("geom", "the_geom", "geometry", "wkb_geometry", "wkb", "wkt"))))
        return psprintf("ST_Length(%s::geography) AS cost, with geometry for geography if it is "
                        "projected",
                        quoted);
    return NULL;
}

AttrNumber find_unnamed_cost(const InputTable *table)
{
    InputTable candidates = narrowed_table(table, can_be_cost);
    AttrNumber first = next_free_column(&candidates, InvalidAttrNumber);
    if (first && !next_free_column(&candidates, first) &&
        column_type(table, first) == INTERVALOID &&
        is_one_of(column_name(table, first), NAMES("duration", "time", "travel_time")))
        return first;
    if (first)
        refuse_unit_costs(table, psprintf("Name one, as in cost_column => %s",
                                          quote_literal_cstr(column_name(table, first))));
    FOR_EACH_FREE_COLUMN (attribute, table) {
        const char *expression = cost_expression(table, attribute);
        if (expression)
            refuse_unit_costs(table, psprintf("Pass a view with %s", expression));
    }
    const char *key;
    AttrNumber json = first_json_with_key(table, measure_words, &key);
    if (json)
        refuse_unit_costs(table, psprintf("Pass a view with (%s ->> '%s')::float8 AS cost",
                                          quote_identifier(column_name(table, json)), key));
    /* The first rows may all be blank. */
    InputTable texts = narrowed_table(table, type_is_string);
    AttrNumber text = first_text_of_quantities(table);
    FOR_EACH_FREE_COLUMN (attribute, &texts)
        if (!text && is_one_of(column_name(table, attribute), measure_words))
            text = attribute;
    if (text)
        refuse_unit_costs(table, psprintf("Pass a view that makes a number or an interval of the "
                                          "text, as in %s::float8 AS cost",
                                          quote_identifier(column_name(table, text))));
    return InvalidAttrNumber;
}

static const char *const forward_words[] = {"forward", "fwd", "fw", "ft", "ab", NULL};
static const char *const backward_words[] = {
    "reverse", "reversed", "rev", "backward", "backwards", "back", "bwd", "bw", "tf", "ba", NULL};
static const char *const doubtful_words[] = {"return", "inverse", "inv", "opposite", NULL};

/* In lower case, and without what separates its words. */
static NameData normalize_name(const char *name)
{
    NameData letters = {0};
    for (size_t length = 0; *name && length < NAMEDATALEN - 1; name++)
        if (!strchr("_- :.", *name))
            NameStr(letters)[length++] = (char)pg_ascii_tolower(*name);
    return letters;
}

/* Whether taking `word` out of `name` at some place leaves `rest`. */
static bool equals_without(const char *name, const char *word, const char *rest)
{
    for (const char *at = name; (at = strstr(at, word)); at++)
        if (strncmp(name, rest, at - name) == 0 &&
            strcmp(at + strlen(word), rest + (at - name)) == 0)
            return true;
    return false;
}

static bool adds_word(const char *name, const char *const *words, const char *stem)
{
    for (const char *const *word = words; *word; word++)
        if (equals_without(name, *word, stem))
            return true;
    return false;
}

/* Matches reverse_cost, rcost or costRev for cost, and time_backward for time_forward. */
static bool names_reverse_of(const char *name, const char *cost)
{
    NameData own = normalize_name(name);
    NameData stem = normalize_name(cost);
    /* A lone r is too common a letter to count anywhere but at the ends. */
    size_t length = strlen(cost);
    if (adds_word(NameStr(own), backward_words, NameStr(stem)) ||
        (NameStr(own)[0] == 'r' && strcmp(NameStr(own) + 1, NameStr(stem)) == 0) ||
        (pg_strncasecmp(name, cost, length) == 0 && pg_strcasecmp(name + length, "_r") == 0))
        return true;
    for (const char *const *word = forward_words; *word; word++) {
        NameData neutral = stem;
        char *at = strstr(NameStr(neutral), *word);
        if (!at)
            continue;
        memmove(at, at + strlen(*word), strlen(at + strlen(*word)) + 1);
        if (adds_word(NameStr(own), backward_words, NameStr(neutral)))
            return true;
    }
    return false;
}

/* Also matches names such as return_cost and inverse_cost, which could mean something else. */
static bool may_name_reverse_of(const char *name, const char *cost)
{
    NameData own = normalize_name(name);
    NameData stem = normalize_name(cost);
    return adds_word(NameStr(own), doubtful_words, NameStr(stem)) || names_reverse_of(name, cost);
}

static AttrNumber find_reverse_of(const InputTable *table, AttrNumber cost)
{
    const char *name = column_name(table, cost);
    AttrNumber found = column_named(table, &reverse_cost_role, psprintf(REVERSE_PREFIX "%s", name));
    if (found)
        return found;
    FOR_EACH_FREE_COLUMN (attribute, table)
        if (column_type(table, attribute) != BOOLOID &&
            names_reverse_of(column_name(table, attribute), name))
            found = sole_candidate(table, &reverse_cost_role, found, attribute);
    return found;
}

/* Lanes and speed limits come in pairs too, but only a cost is negative where the way is closed. */
static bool is_named_like_a_cost(const char *name)
{
    return is_one_of(name, cost_role.usual_names) || has_word(name, measure_words) ||
           strstr(asc_tolower(name, strlen(name)), cost_role.name);
}

/* Such as "cost" and "cost_s". A name such as "bike_cost" may be for other traffic. */
static bool is_for_all_traffic(const char *name)
{
    return is_one_of(name, cost_role.usual_names) ||
           is_one_of(name, NAMES("cost_s", "cost_m", "cost_len", "cost_time"));
}

static bool may_hold_costs(Oid type)
{
    return can_be_cost(type) || type_is_string(type);
}

static bool is_named_like_a_reverse(const InputTable *table, AttrNumber attribute)
{
    const char *name = column_name(table, attribute);
    Oid type = column_type(table, attribute);
    for (const char *const *cost = cost_role.usual_names; *cost; cost++)
        if (may_name_reverse_of(name, *cost))
            return may_hold_costs(type);
    return pg_strncasecmp(name, REVERSE_PREFIX, strlen(REVERSE_PREFIX)) == 0 && can_be_cost(type);
}

bool has_reverse_column(const InputTable *table)
{
    FOR_EACH_FREE_COLUMN (attribute, table)
        if (is_named_like_a_reverse(table, attribute))
            return true;
    return false;
}

AttrNumber find_forward_of(const InputTable *table, AttrNumber reverse_cost)
{
    FOR_EACH_FREE_COLUMN (other, table)
        if (names_reverse_of(column_name(table, reverse_cost), column_name(table, other)) &&
            can_be_cost(column_type(table, other)))
            return other;
    return InvalidAttrNumber;
}

void refuse_to_guess_reverse(const InputTable *table, AttrNumber cost, AttrNumber reverse)
{
    const char *name = column_name(table, reverse);
    const char *measure = cost ? quote_identifier(column_name(table, cost)) : "1";
    ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
            errmsg("could not tell whether \"%s\" is the reverse cost of %s", name,
                   table->source.label),
            errdetail_columns(table),
            errhint("If it is in the unit of the cost, pass reverse_cost_column => %s. If not, "
                    "pass a view with CASE WHEN %s >= 0 THEN %s END AS way_back, and name that. "
                    "If it says nothing about this traffic, pass reverse_cost_column => ''.",
                    quote_literal_cstr(name), quote_identifier(name), measure));
}

void refuse_to_guess_directions(const InputTable *table, AttrNumber reverse, const char *advice)
{
    ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
            errmsg("could not tell whether \"%s\" says which edges of %s run both ways",
                   column_name(table, reverse), table->source.label),
            errdetail_columns(table),
            errhint("%s. If not, pass reverse_cost_column => ''.", advice));
}

/* Another pair of costs may be in any unit, but its signs hold for every one. */
ReverseColumns find_signs(const InputTable *table, AttrNumber cost)
{
    ReverseColumns found = {0};
    AttrNumber doubtful = InvalidAttrNumber;
    FOR_EACH_FREE_COLUMN (forward, table) {
        const char *name = column_name(table, forward);
        AttrNumber backward =
            is_named_like_a_cost(name) && may_hold_costs(column_type(table, forward))
                ? find_reverse_of(table, forward)
                : InvalidAttrNumber;
        if (!backward)
            continue;
        if (pg_strcasecmp(name, cost_role.name) == 0)
            return (ReverseColumns){.signs = {forward, backward}};
        if (found.signs[0] || !is_for_all_traffic(name))
            doubtful = backward;
        found = (ReverseColumns){.signs = {forward, backward}};
    }
    FOR_EACH_FREE_COLUMN (attribute, table)
        if (!found.signs[0] && !doubtful &&
            (is_named_like_a_reverse(table, attribute) ||
             (cost &&
              may_name_reverse_of(column_name(table, attribute), column_name(table, cost)) &&
              can_be_cost(column_type(table, attribute)))))
            doubtful = attribute;
    return doubtful ? (ReverseColumns){.doubtful = doubtful} : found;
}

ReverseColumns find_reverse_columns(const InputTable *table, AttrNumber cost)
{
    AttrNumber reverse = cost ? find_reverse_of(table, cost) : InvalidAttrNumber;
    if (!reverse)
        return find_signs(table, cost);
    /* Beside fwd_cost, rev_cost need not be the reverse of cost. */
    bool is_plain =
        pg_strncasecmp(column_name(table, reverse), REVERSE_PREFIX, strlen(REVERSE_PREFIX)) == 0;
    if (!is_plain && find_forward_of(table, reverse))
        return (ReverseColumns){.doubtful = reverse};
    return (ReverseColumns){.cost = reverse};
}

void check_cost_types(const InputTable *table, AttrNumber cost, AttrNumber reverse_cost)
{
    if (cost && reverse_cost &&
        (column_type(table, cost) == INTERVALOID) !=
            (column_type(table, reverse_cost) == INTERVALOID))
        refuse_role_type(table, &reverse_cost_role, reverse_cost,
                         psprintf("that of the cost, %s", column_type_name(table, cost)),
                         "Give both the same type and unit in a view.");
}

void check_cost_units(const InputTable *table, AttrNumber cost, AttrNumber reverse_cost)
{
    if (!cost || !reverse_cost || cost == reverse_cost ||
        names_reverse_of(column_name(table, reverse_cost), column_name(table, cost)))
        return;
    const char *name = column_name(table, reverse_cost);
    AttrNumber other = find_forward_of(table, reverse_cost);
    if (other)
        ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
                errmsg("\"%s\" goes with \"%s\", and may be in another unit than the cost \"%s\"",
                       name, column_name(table, other), column_name(table, cost)),
                errdetail_columns(table),
                errhint("Leave reverse_cost_column out, and it gives only the directions. If "
                        "the unit is the same, pass a view without \"%s\".",
                        column_name(table, other)));
}
