#include "postgres.h"

#include "catalog/pg_type.h"
#include "graph/edge.h"
#include "pg/graph/layout.h"
#include "pg/graph/weights.h"
#include "pg/read/values.h"
#include "utils/builtins.h"
#include "utils/rel.h"

static const char *const negative_rules[] = {
    [NEGATIVE_ERROR] = "error", [NEGATIVE_SKIP] = "skip", [NEGATIVE_ALLOW] = "allow", NULL};
const Option negative_option = {"negative", CHOICE(negative_rules)};
const Option oneway_option = {.key = "oneway_column", .kind = OPTION_JSON};

const Role end_roles[2] = {
    {"source", USUALLY("source", "src", "from", "from_id", "u", "source_id", "src_id", "from_node",
                       "from_vertex", "start_id", "start_node", "start_vid", "src", "source")},
    {"target", USUALLY("target", "dst", "to", "to_id", "v", "target_id", "dst_id", "to_node",
                       "to_vertex", "end_id", "end_node", "end_vid", "dest", "destination")},
};
static const Role id_role = {"id", USUALLY("id", "gid", "edge_id")};
static const Role loader_id_role = {"id", USUALLY("fid", "ogc_fid")}; /* ogr2ogr's */

/*
 * osmnx saves a row for each street, which runs "from" "to", while "u" and "v" may be either way
 * round. Its graph in memory has a row for each direction, from "u" to "v".
 */
typedef enum OsmnxForm { NOT_OSMNX, OSMNX_STREETS, OSMNX_DIRECTIONS } OsmnxForm;

static bool has_column(const InputTable *table, const char *name)
{
    InputTable whole = whole_table(table);
    FOR_EACH_FREE_COLUMN (attribute, &whole)
        if (pg_strcasecmp(column_name(table, attribute), name) == 0)
            return true;
    return false;
}

static OsmnxForm osmnx_form(const InputTable *table)
{
    if (!has_column(table, "u") || !has_column(table, "v"))
        return NOT_OSMNX;
    bool has_key = has_column(table, "key");
    if (!has_column(table, "from") || !has_column(table, "to"))
        return has_key && has_column(table, "reversed") ? OSMNX_DIRECTIONS : NOT_OSMNX;
    return has_key || has_column(table, "osmid") || has_column(table, "oneway") ? OSMNX_STREETS
                                                                                : NOT_OSMNX;
}

static bool starts_at_u(const InputTable *table)
{
    return is_one_of(NameStr(table->columns.items[EDGE_SOURCE].name), NAMES("u"));
}

static int take_key(InputTable *table, const Role *role, EdgeNeeds needs, AttrNumber attribute)
{
    if (needs.has_places && attribute && !column_can_be(table, attribute, needs.id_kind))
        refuse_role_type(table, role, attribute, types_of_kind(needs.id_kind), NULL);
    return take_role(table, role, needs.id_kind, attribute);
}

static void take_ends(InputTable *table, const NullableDatum *names, EdgeNeeds needs)
{
    InputTable candidates = copy_of_table(table);
    if (osmnx_form(table) == OSMNX_STREETS && names[SOURCE_ROLE].isnull &&
        names[TARGET_ROLE].isnull) {
        column_set_aside(&candidates, find_column(table, "u"));
        column_set_aside(&candidates, find_column(table, "v"));
    }
    AttrNumber ends[2];
    find_pair_of_roles(&candidates, end_roles, names, ends);
    for (int end = SOURCE_ROLE; end <= TARGET_ROLE; end++) {
        if (!ends[end])
            refuse_missing_role(table, &end_roles[end], NULL);
        take_key(table, &end_roles[end], needs, ends[end]);
    }
}

/* Sets aside both the key and the column with a usual name, so that neither passes for a cost. */
static AttrNumber find_id(InputTable *table, EdgeNeeds needs)
{
    AttrNumber key = column_of_primary_key(table);
    InputTable others = copy_of_table(table);
    column_set_aside(&others, key);
    AttrNumber named = key && pg_strcasecmp(column_name(table, key), id_role.name) == 0
                           ? InvalidAttrNumber
                           : column_by_usual_name(&others, &id_role);
    bool key_serves = key && column_can_be(table, key, needs.id_kind);
    bool named_serves = named && column_can_be(table, named, needs.id_kind);
    /* Such an id may well be what exclude_edges means, even if it has to be cast first. */
    if (key_serves && (needs.closes_edges || (needs.shows_ids && named_serves)))
        sole_candidate(table, &id_role, named, key);
    if (named_serves || key_serves) {
        column_set_aside(table, key);
        column_set_aside(table, named);
        return named_serves ? named : key;
    }
    if (needs.has_places) {
        AttrNumber added = column_set_aside(table, column_by_usual_name(table, &loader_id_role));
        return added ? added : named ? named : key;
    }
    if ((named || key) && (needs.shows_ids || needs.cost_use == COSTS_OF_ROUTES))
        ereport(NOTICE,
                errmsg("edge is NULL in the result, since the id column \"%s\" is not %s",
                       column_name(table, named ? named : key), types_of_kind(needs.id_kind)),
                errhint("Name another with id_column, or pass id_column => ''."));
    return InvalidAttrNumber;
}

static void refuse_missing_id(const InputTable *table)
{
    Relation relation = table->source.relation;
    bool is_table = relation && (relation->rd_rel->relkind == RELKIND_RELATION ||
                                 relation->rd_rel->relkind == RELKIND_PARTITIONED_TABLE);
    refuse_missing_role(
        table, &id_role,
        is_table ? psprintf("A place is told by its edge's id. Name one with id_column, or add one "
                            "with ALTER TABLE %s ADD COLUMN id bigserial.",
                            table->source.text)
                 : "A place is told by its edge's id. Name one with id_column, or have the view "
                   "give each row a number of its own as id.");
}

static AttrNumber find_oneway(const InputTable *table, const NullableDatum *names)
{
    /* A reverse cost that is named says all that there is to say about directions. */
    const char *reverse_cost = argument_text_or_null(names[REVERSE_COST_ROLE]);
    if (names[ONEWAY_ROLE].isnull && reverse_cost && *reverse_cost)
        return InvalidAttrNumber;
    return find_role(table, &oneway_role, names[ONEWAY_ROLE]);
}

static int take_oneway(InputTable *table, AttrNumber oneway)
{
    if (!oneway)
        return NO_COLUMN;
    Oid type = column_type(table, oneway);
    if (!type_can_be_direction(type))
        refuse_role_type(table, &oneway_role, oneway, "a boolean, a number or text",
                         "Cast it in a view, or pass options => '{\"oneway_column\": \"\"}'.");
    if (starts_at_u(table) && osmnx_form(table) == OSMNX_STREETS)
        ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
                errmsg("the one-way streets of %s may run from \"u\" to \"v\" or the other way",
                       table->source.label),
                errhint("Pass source_column => 'from', target_column => 'to'."));
    return column_add(table, type == BOOLOID ? COLUMN_INTEGER : COLUMN_DIRECTION, oneway);
}

/* The cost that is named, or else the one with a usual name. */
static AttrNumber find_cost(const InputTable *table, NullableDatum name, EdgeNeeds needs)
{
    if (name.isnull && needs.cost_use != COSTS_OF_ROUTES)
        return find_cost_of_analysis(table, needs.cost_use, needs.takes_weights);
    return find_role(table, &cost_role, name);
}

static ReverseColumns find_way_back(const InputTable *table, AttrNumber cost,
                                    const EdgeLayout *layout)
{
    if (layout->is_weighted)
        return find_reverse_of_weight(table, cost);
    ReverseColumns found = find_reverse_columns(table, cost);
    if (found.doubtful && layout->cost_use == COSTS_ONLY_CLOSE)
        refuse_to_guess_directions(
            table, found.doubtful,
            psprintf(
                "If an edge runs back unless that is negative or NULL, pass reverse_cost_column => %s",
                quote_literal_cstr(column_name(table, found.doubtful))));
    else if (found.doubtful)
        refuse_to_guess_reverse(table, cost, found.doubtful);
    return found;
}

static void find_edge_columns(InputTable *table, const NullableDatum names[EDGE_ROLES],
                              EdgeNeeds needs, EdgeLayout *layout)
{
    const Role roles[EDGE_ROLES] = {end_roles[0], end_roles[1], cost_role,  reverse_cost_role,
                                    id_role,      oneway_role,  weight_role};
    set_aside_named_roles(table, roles, names, EDGE_ROLES);
    take_ends(table, names, needs);
    AttrNumber weight = needs.takes_weights
                            ? find_weight(table, names[WEIGHT_ROLE], names[COST_ROLE])
                            : InvalidAttrNumber;
    layout->is_weighted = weight != InvalidAttrNumber;
    AttrNumber cost =
        column_set_aside(table, weight ? weight : find_cost(table, names[COST_ROLE], needs));
    AttrNumber id =
        names[ID_ROLE].isnull ? find_id(table, needs) : find_role(table, &id_role, names[ID_ROLE]);
    if (!id && needs.has_places)
        refuse_missing_id(table);
    AttrNumber oneway = find_oneway(table, names);
    for (const char *const *name = oneway_role.usual_names; *name; name++)
        column_set_aside(table, column_named(table, &oneway_role, *name));

    /* Counting hops needs no costs, unless they say which way an edge may be traveled. */
    ReverseColumns reverse = {.cost =
                                  find_role(table, &reverse_cost_role, names[REVERSE_COST_ROLE])};
    bool only_closes = needs.cost_use == COSTS_ONLY_CLOSE && !weight;
    if (!cost && names[COST_ROLE].isnull && !only_closes &&
        (needs.adds_costs || reverse.cost || has_reverse_column(table)))
        cost = column_set_aside(table, find_unnamed_cost(table));
    layout->cost_column = take_cost(table, weight ? &weight_role : &cost_role, cost);
    layout->id_column = take_key(table, &id_role, needs, id);
    if (names[REVERSE_COST_ROLE].isnull)
        reverse = find_way_back(table, cost, layout);
    layout->reverse_cost_column = take_cost(table, &reverse_cost_role, reverse.cost);
    if (!only_closes) {
        check_cost_types(table, cost, reverse.cost);
        check_cost_units(table, cost, reverse.cost);
    }
    layout->sign_columns[0] = take_cost(table, &cost_role, reverse.signs[0]);
    layout->sign_columns[1] = take_cost(table, &reverse_cost_role, reverse.signs[1]);
    layout->oneway_column = layout->directed ? take_oneway(table, oneway) : NO_COLUMN;
    if (layout->oneway_column != NO_COLUMN && !names[ONEWAY_ROLE].isnull)
        layout->oneway_rule = ONEWAY_OVERRULES;
    else if (layout->oneway_column != NO_COLUMN && starts_at_u(table) &&
             osmnx_form(table) == OSMNX_DIRECTIONS)
        layout->oneway_rule = ONEWAY_EXPECTS_TWINS;
    /*
     * The directed graph is the one that routes keep. But if it has two arcs for some rows and one
     * for others, the two-way rows would weigh double.
     */
    if (needs.counts_rows_once)
        layout->directed = last_tail_end(layout) == EDGE_SOURCE;
    if (needs.cost_use == COSTS_OF_ROUTES)
        return;
    layout->pairs_weights =
        layout->directed ? is_named_weight(table, reverse.signs[0]) : weight && reverse.cost;
    if (needs.adds_costs && names[COST_ROLE].isnull && is_named_weight(table, cost))
        notice_weight_as_length(table, layout, cost);
}

/* With a reverse cost the table is in pgRouting's layout, where a negative cost means no arc. */
static NegativeCosts negative_rule(const Option *option, const InputTable *table,
                                   const EdgeLayout *layout)
{
    if (layout->is_weighted && option->choice == NEGATIVE_ALLOW)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("option \"negative\" cannot be \"allow\" for weights"),
                errhint("Use \"skip\", or pass weight_column => '' to weigh all edges alike."));
    if (layout->reverse_cost_column == NO_COLUMN)
        return option->choice;
    if (option->given && option->choice != NEGATIVE_SKIP)
        ereport(
            ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("option \"negative\" cannot be \"%s\" for a table with a reverse cost",
                   negative_rules[option->choice]),
            errdetail("In such a table a negative cost means that there is no arc."),
            layout->cost_use == COSTS_OF_FORESTS && option->choice == NEGATIVE_ALLOW &&
                    layout->cost_column != NO_COLUMN
                ? errhint(
                      "For the costliest forest, go back to the costs before any was negated, and pass %s.",
                      view_for_costliest_forest(table, layout))
                : errhint("Leave the option out, or pass reverse_cost_column => ''."));
    return NEGATIVE_SKIP;
}

/* As an argument would name it. */
static NullableDatum column_name_in(const Option *option)
{
    if (!option->given || option->json->type == jbvNull)
        return (NullableDatum){.isnull = true};
    if (option->json->type != jbvString)
        option_refuse(option, option->json, "Use a column's name, or \"\" for none.");
    return (NullableDatum){CStringGetTextDatum(option_text(option, option->json)), false};
}

/* Functions that were released without the argument have only the option. */
static NullableDatum name_of_oneway(const Call *call, const Option *option)
{
    NullableDatum in_options = column_name_in(option);
    if (argument_place(call, option->key) < 0 || argument(call, option->key).isnull)
        return in_options;
    if (!in_options.isnull)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("%s is given both as an argument and as an option", option->key),
                errhint("Leave one out."));
    return argument(call, option->key);
}

EdgeLayout layout_of_edges(const Call *call, InputTable *edges, EdgeNeeds needs, bool directed,
                           const Option *negative, const Option *oneway)
{
    EdgeLayout layout = {.directed = directed,
                         .cost_use = needs.has_places ? COSTS_OF_PLACES : needs.cost_use};
    NullableDatum names[EDGE_ROLES] = {[SOURCE_ROLE] = argument(call, "source_column"),
                                       [TARGET_ROLE] = argument(call, "target_column"),
                                       [COST_ROLE] = argument(call, "cost_column"),
                                       [REVERSE_COST_ROLE] = argument(call, "reverse_cost_column"),
                                       [ID_ROLE] = argument(call, "id_column"),
                                       [ONEWAY_ROLE] = name_of_oneway(call, oneway),
                                       [WEIGHT_ROLE] = {.isnull = true}};
    if (needs.takes_weights)
        names[WEIGHT_ROLE] = argument(call, "weight_column");
    find_edge_columns(edges, names, needs, &layout);
    if (layout.oneway_column != NO_COLUMN)
        strlcpy(layout.oneway_name, NameStr(edges->columns.items[layout.oneway_column].name),
                sizeof layout.oneway_name);
    layout.negative = negative_rule(negative, edges, &layout);
    return layout;
}

AttrNumber by_role_name(const InputTable *table, const Role *role, bool required)
{
    AttrNumber attribute = column_named_exactly(table, role->name);
    if (!attribute && required)
        refuse_missing_role(table, role, psprintf("Give one that name with AS %s.", role->name));
    return attribute;
}

/* In the order of find_edge_columns, so that both ways of asking share one resident graph. */
void find_pgrouting_columns(InputTable *table, bool needs_id, EdgeLayout *layout)
{
    for (const Role *end = end_roles; end < end_roles + lengthof(end_roles); end++)
        take_role(table, end, COLUMN_INTEGER, by_role_name(table, end, true));
    if (!layout)
        return;
    AttrNumber cost = by_role_name(table, &cost_role, true);
    layout->cost_column = take_cost(table, &cost_role, cost);
    layout->id_column =
        needs_id ? take_role(table, &id_role, COLUMN_INTEGER, by_role_name(table, &id_role, true))
                 : NO_COLUMN;
    AttrNumber reverse_cost = by_role_name(table, &reverse_cost_role, false);
    layout->reverse_cost_column = take_cost(table, &reverse_cost_role, reverse_cost);
    check_cost_types(table, cost, reverse_cost);
    layout->sign_columns[0] = layout->sign_columns[1] = layout->oneway_column = NO_COLUMN;
}
