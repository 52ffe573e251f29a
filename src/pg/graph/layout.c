#include "postgres.h"

#include "pg/graph/layout.h"
#include "utils/builtins.h"

const char *const negative_rules[] = {
    [NEGATIVE_ERROR] = "error", [NEGATIVE_SKIP] = "skip", [NEGATIVE_ALLOW] = "allow", NULL};

/* With a reverse cost the table is in pgRouting's layout, where a negative cost means no arc. */
static NegativeCosts negative_rule(const Option *option, const EdgeLayout *layout)
{
    if (layout->reverse_cost_column == NO_COLUMN)
        return option->choice;
    if (option->given && option->choice != NEGATIVE_SKIP)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("option \"negative\" cannot be \"%s\" for a table with a reverse cost",
                       negative_rules[option->choice]),
                errdetail("In such a table a negative cost means that there is no arc."),
                errhint("Leave the option out, or pass reverse_cost_column => ''."));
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

EdgeLayout layout_of_edges(const Call *call, InputTable *edges, EdgeNeeds needs, bool directed,
                           const Option *negative, const Option *oneway)
{
    EdgeLayout layout = {.directed = directed};
    NullableDatum names[EDGE_ROLES] = {[SOURCE_ROLE] = argument(call, "source_column"),
                                       [TARGET_ROLE] = argument(call, "target_column"),
                                       [COST_ROLE] = argument(call, "cost_column"),
                                       [REVERSE_COST_ROLE] = argument(call, "reverse_cost_column"),
                                       [ID_ROLE] = argument(call, "id_column"),
                                       [ONEWAY_ROLE] = column_name_in(oneway)};
    find_edge_columns(edges, names, needs, &layout);
    if (layout.oneway_column != NO_COLUMN)
        strlcpy(layout.oneway_name, NameStr(edges->columns.items[layout.oneway_column].name),
                sizeof layout.oneway_name);
    layout.negative = negative_rule(negative, &layout);
    return layout;
}
