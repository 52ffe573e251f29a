/*
 * A weight is a strength, where a cost is a length, so no other name passes for it. It takes the
 * cost's place in the graph. Without one the graph is that of a route, whose costs only close
 * edges. Routes take a column named "weight" for a length, and so do betweenness and forests. But
 * those are used beside PageRank and communities, on the same tables, so they say that they do.
 */
#include "postgres.h"

#include "pg/graph/weights.h"
#include "utils/builtins.h"

const Role weight_role = {"weight", USUALLY("weight")};

bool is_named_weight(const InputTable *table, AttrNumber attribute)
{
    return attribute && is_one_of(column_name(table, attribute), weight_role.usual_names);
}

AttrNumber find_weight(const InputTable *table, NullableDatum name, NullableDatum cost_name)
{
    AttrNumber weight = find_role(table, &weight_role, name);
    const char *cost = argument_text_or_null(cost_name);
    if (!cost || !*cost)
        return weight;
    if (weight)
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("the cost column \"%s\" cannot be used beside the weight column \"%s\"",
                       cost, column_name(table, weight)),
                errhint("Leave cost_column out, or pass weight_column => ''."));
    if (name.isnull)
        ereport(NOTICE, errmsg("all edges weigh the same, since a cost is not a weight"),
                errhint("To weigh them by that column, pass weight_column => %s instead.",
                        quote_literal_cstr(cost)));
    return InvalidAttrNumber;
}

/* Nothing is guessed from the weight's name, since "amount_reversed" may well be a refund. */
ReverseColumns find_reverse_of_weight(const InputTable *table, AttrNumber weight)
{
    AttrNumber reverse = column_named(table, &reverse_cost_role, "reverse_weight");
    if (reverse && !find_forward_of(table, reverse))
        return (ReverseColumns){.cost = reverse};
    ReverseColumns found = find_signs(table, weight);
    if (!found.doubtful)
        return found;
    const char *name = column_name(table, found.doubtful);
    if (find_forward_of(table, found.doubtful))
        refuse_to_guess_directions(
            table, found.doubtful,
            "If so, pass a view that names its pair \"cost\" and \"reverse_cost\"");
    ereport(
        NOTICE, errmsg("\"%s\" is not taken for the weight of the way back", name),
        errhint(
            "If it is that, pass reverse_cost_column => %s. If not, reverse_cost_column => '' ends this notice.",
            quote_literal_cstr(name)));
    return (ReverseColumns){0};
}

/* Where no cost is added up, the cure is to do without, and not to choose. */
static void refuse_two_costs(const InputTable *table, AttrNumber first, AttrNumber last,
                             bool takes_weights)
{
    ereport(
        ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
        errmsg("both \"%s\" and \"%s\" could be the cost column of %s", column_name(table, first),
               column_name(table, last), table->source.label),
        errdetail_columns(table),
        takes_weights
            ? errhint(
                  "Pass cost_column => '' to weigh all edges alike, or name a weight, as in weight_column => %s.",
                  quote_literal_cstr(column_name(table, last)))
            : errhint(
                  "Pass cost_column => '' to count every edge. Name one only if its NULLs close edges."));
}

AttrNumber find_cost_of_analysis(const InputTable *table, CostUse use, bool takes_weights)
{
    AttrNumber found = column_named(table, &cost_role, cost_role.name);
    if (found)
        return found;
    for (const char *const *name = cost_role.usual_names; *name; name++) {
        AttrNumber next = column_named(table, &cost_role, *name);
        if (!next || (takes_weights && is_named_weight(table, next)))
            continue;
        if (found && use == COSTS_ONLY_CLOSE)
            refuse_two_costs(table, found, next, takes_weights);
        /* The error offers the first of the two, which should be the likelier length. */
        found = is_named_weight(table, found) ? sole_candidate(table, &cost_role, next, found)
                                              : sole_candidate(table, &cost_role, found, next);
    }
    return found;
}

static const char *quoted_name(const InputTable *table, int column)
{
    return quote_identifier(NameStr(table->columns.items[column].name));
}

const char *view_for_costliest_forest(const InputTable *table, const EdgeLayout *layout)
{
    const char *cost = quoted_name(table, layout->cost_column);
    if (layout->reverse_cost_column == NO_COLUMN)
        return psprintf("a view with -%s AS cost", cost);
    const char *greater =
        psprintf("greatest(%s, %s)", cost, quoted_name(table, layout->reverse_cost_column));
    return psprintf("a view with -%s AS cost in place of both, WHERE %s >= 0", greater, greater);
}

void notice_weight_as_length(const InputTable *table, const EdgeLayout *layout, AttrNumber cost)
{
    const char *name = column_name(table, cost);
    const char *cure =
        layout->cost_use == COSTS_OF_FORESTS
            ? psprintf(
                  "keep the strongest ties with %s, and options => '{\"negative\": \"allow\"}'",
                  view_for_costliest_forest(table, layout))
            : "count hops with cost_column => ''";
    ereport(NOTICE, errmsg("\"%s\" is taken for a length, so more of it is farther apart", name),
            errhint("If it is a strength, %s. If not, cost_column => %s ends this notice.", cure,
                    quote_literal_cstr(name)));
}
